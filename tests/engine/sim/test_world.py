import math
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stories import dormant_car, driven, new_match, new_world, run, until

from wingmirror import Input, Level, WingmirrorError
from wingmirror.city.rules.vehicles.vehicle import hitch
from wingmirror.engine.sim.entity_states import Change
from wingmirror.engine.sim.invariants import check_invariants
from wingmirror.lab import Link, Match
from wingmirror.level.format import Building, Piece


def test_the_lowest_free_id_is_reused_under_a_new_generation():
    world = new_world()
    first, second, third = (world.spawn("car", (10 * i, 0)) for i in range(3))
    world.despawn(second)
    world.despawn(first)
    assert first not in world
    assert list(world) == [third]
    assert world.spawn("person", (0, 0)) == first
    assert (world[first].kind, world[first].generation) == ("person", 1)
    assert world.spawn("dog", (5, 5)) == second


def test_a_spawned_car_stands_on_a_slope_and_moves_along_its_heading():
    world = new_world(Level.flat(grade=0.2))
    car = world[world.spawn("car", (100, 0), heading=math.pi, speed=10)]
    assert car.position == pytest.approx((100, 0, 20.51), abs=0.01)
    assert car.velocity == pytest.approx((-9.806, 0, -1.961), abs=0.01)


def test_a_teleport_leaves_the_entity_at_rest_and_takes_its_riders():
    world = new_world()
    car = driven(world, (0, 0), speed=20)
    world.teleport(car.id, (50, 60), heading=math.pi / 2)
    assert car.position[:2] == (50, 60)
    assert car.velocity == (0, 0, 0)
    assert car.rotation == pytest.approx((0, 0, 0.5**0.5, 0.5**0.5), abs=1e-6)
    assert math.dist(car.riders[0].position, car.position) < 1


def test_seats_fill_from_the_drivers_and_a_full_car_says_so():
    world = new_world()
    car = world.spawn("coupe", (0, 0))
    people = [world.spawn("person", (5, i)) for i in range(3)]
    world.seat(people[0], car)
    world.seat(people[1], car)
    assert [world[person].seat for person in people[:2]] == [0, 1]
    with pytest.raises(WingmirrorError, match="no free seat"):
        world.seat(people[2], car)


def test_despawning_a_vehicle_leaves_its_riders_standing():
    world = new_world()
    car = driven(world, (30, 0))
    rider = car.riders[0]
    world.despawn(car.id)
    run(world, 1)
    assert rider.carrier is None
    assert rider.position == pytest.approx((30, 0, 0.9), abs=0.5)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"kind": "tank", "at": (0, 0)}, "no kind 'tank'"),
        ({"kind": "car", "at": (0, math.nan)}, "finite"),
        ({"kind": "car", "at": (0,)}, r"\(x, y\)"),
        ({"kind": "car", "at": (0, 0), "colour": 1}, "no field 'colour'"),
        ({"kind": "car", "at": (0, 0), "paint": 99}, "from 0 to 15"),
    ],
)
def test_a_bad_spawn_names_the_mend_and_leaves_nothing(arguments, words):
    world = new_world()
    with pytest.raises(WingmirrorError, match=words):
        world.spawn(**arguments)
    assert len(world) == 0
    assert world.spawn("car", (0, 0)) == 0


def test_a_held_body_that_becomes_dynamic_in_mid_air_falls_on_the_next_step():
    world = new_world()
    car = dormant_car(world, (0, 0))
    aloft = (0.0, 0.0, 5.0, *car.state[3:])
    world.entities.place(car, aloft, Change.DOZE)
    run(world, 1)
    assert car.position[2] == 5
    world.seat(world.spawn("person", (9, 9)), car.id)
    world.step()
    assert car.position[2] < 5
    assert car.velocity[2] == pytest.approx(-9.81 / 60, rel=0.01)


def test_what_falls_off_the_level_is_brought_back():
    world = new_world(Level.flat(size=60))
    car = driven(world, (0, 0), speed=20)
    until(world, lambda: car.position[2] < -20)
    until(world, lambda: car.position[2] > 0)
    assert math.hypot(*car.position[:2]) < 30


HASHED_RUN = """
from wingmirror import Level
from wingmirror.lab import Link, Match
from wingmirror.city.bots.bot import Bot
match = Match(Level.city(blocks=2), seed=1)
bots = [Bot(match.join("bot", Link(150, 20, 0.05)).client, i) for i in range(2)]
for step in range(420):
    for bot in bots:
        bot.think()
    match.step()
assert any(bot.driving for bot in bots)
print(match.world.state_hash())
"""


@pytest.mark.slow
def test_the_same_seed_and_inputs_give_the_same_hash_in_different_processes():
    runs = [
        subprocess.Popen([sys.executable, "-c", HASHED_RUN], stdout=subprocess.PIPE, text=True)
        for _ in range(2)
    ]
    first, again = (int(process.communicate(timeout=200)[0]) for process in runs)
    assert first == again


def test_another_seed_gives_another_hash():
    level = Level.city(blocks=2)
    matches = [Match(level, seed) for seed in (1, 1, 2)]
    for match in matches:
        match.join("ann")
        match.run(0.2)
    first, again, other = (match.world.state_hash() for match in matches)
    assert first == again != other


@pytest.mark.parametrize(("name", "value"), [("paint", 3), ("still_ticks", 7), ("dozes", True)])
def test_the_hash_covers_fields_and_dormancy(name, value):
    world = new_world()
    car = world[world.spawn("car", (0, 0))]
    before = world.state_hash()
    setattr(car, name, value)
    assert world.state_hash() != before


PLACES = st.tuples(st.integers(-12, 12), st.integers(-12, 12))
PICKS = st.integers(0, 1000)
ACTIONS = st.one_of(
    st.tuples(
        st.just("spawn"),
        st.sampled_from(["car", "truck", "trailer", "person", "dog", "cone"]),
        PLACES,
        st.sampled_from([0, 0, 15]),
    ),
    st.tuples(
        st.sampled_from(["despawn", "seat", "teleport", "hitch", "act"]), PICKS, PICKS, PLACES
    ),
    st.tuples(st.just("wait"), st.sampled_from([1, 7, 40])),
)


def act(match, players, action, *arguments):
    world = match.world
    if action == "spawn":
        kind, at, speed = arguments
        world.spawn(kind, at, heading=at[0], speed=speed, dozes=kind not in ("person", "dog"))
    elif action == "wait":
        match.run(arguments[0] / 60)
    else:
        ids, at = list(world), arguments[2]
        a, b = (world[ids[pick % len(ids)]] for pick in arguments[:2])
        trailers = [world[n] for n in ids if world[n].kind == "trailer" and not world[n].coupling]
        if action == "despawn":
            world.despawn(a.id)
        elif action == "teleport":
            world.teleport(a.id, at)
        elif action == "seat" and a.spec.on_foot and len(b.riders) < len(b.spec.seats):
            world.seat(a.id, b.id)
        elif action == "hitch" and trailers and a.spec.seats and not a.coupling:
            hitch(world, a, trailers[0])
        elif action == "act":
            x, y = at[0] / 12, at[1] / 12
            wish = Input(throttle=x, steer=y, move_x=x, move_y=y, use=bool(arguments[1] % 2))
            players[arguments[0] % 2].input = wish


@pytest.mark.slow
@settings(max_examples=15)
@given(st.lists(ACTIONS, min_size=15, max_size=40))
def test_no_sequence_of_actions_breaks_a_world_or_its_mirrors(actions):
    match = new_match(
        pieces=tuple(Piece("cone", (x, 3)) for x in range(-12, 12, 4)),
        buildings=(Building(((14, -20), (20, -20), (20, 20), (14, 20))),),
    )
    players = [
        match.join("ann", Link(80, 60, 0.2, 0.1), at=(0, 0)),
        match.join("bob", Link(), at=(3, 0), remotes="interpolated"),
    ]
    for action in actions:
        act(match, players, *action)
        match.step()
        check_invariants(match.world)
        for player in players:
            check_invariants(player.client.world)
            assert all(math.isfinite(sum(d.position)) for d in player.client.frame().values())
    for player in players:
        player.input = Input()
    match.run(1)
    truth = {n: (match.world[n].kind, match.world[n].generation) for n in match.world}
    for player in players:
        twins = player.client.world
        assert player.client.stats.malformed == 0
        mirrored = {n: (twins[n].kind, twins[n].generation) for n in twins if n < 1 << 16}
        # A piece may have come loose within the last round trip.
        assert mirrored.items() <= truth.items()
        assert all(truth[n][0] == "cone" for n in truth.keys() - mirrored.keys())


def test_a_body_keeps_its_mass_through_being_absent():
    world = new_world()
    car = world[world.spawn("car", (0, 0))]
    world.guide(car)
    assert world.bodies_within(world[world.spawn("person", (0, 2))], 3) == []
    car.body.look_ahead(1.0)
    run(world, 0.1)
    world.place(car, car.state)
    run(world, 1)
    assert car.position == pytest.approx((0, 0, 0.5), abs=0.01)


def test_a_reset_forgets_each_part_and_keeps_each_fixture():
    def make(_):
        return []

    world = new_world()
    part, fixture = world.part(make), world.fixture(make)
    world.reset()
    assert world.part(make) is not part
    assert world.fixture(make) is fixture
