"""When ambient life is real, when it comes and goes, and what players can do to it."""

import gc
import weakref
from itertools import pairwise
from math import dist, remainder, tau

import numpy as np
import pytest
from msgspec import structs
from stories import driven, flat, new_world, run, steps, tap, until

from wingmirror import Input, Level
from wingmirror.bench import scenes
from wingmirror.city.ambient.crowd import walker_spawner
from wingmirror.city.ambient.scheduler import AmbientLife
from wingmirror.city.ambient.traffic import car_spawner
from wingmirror.city.rules.input import CONTROL_STEP
from wingmirror.city.rules.vehicles import locks
from wingmirror.engine.sim.invariants import check_invariants
from wingmirror.engine.sim.time import DT
from wingmirror.lab import Match
from wingmirror.level.format import Building, Footway, Road
from wingmirror.vectors import compose, heading_of


def square(half):
    return (-half, -half), (half, -half), (half, half), (-half, half)


def ring(part, half):
    return tuple(map(part, pairwise((*square(half), square(half)[0]))))


def watcher(world, at):
    player = world[world.spawn("person", at)]
    world.entities.mark_player(player)
    return player


def members(world):
    life = world.part(AmbientLife)
    return life.cars.entities + life.walkers.entities


@pytest.fixture
def short_lives(monkeypatch):
    monkeypatch.setattr(
        car_spawner, "TRAFFIC", car_spawner.TrafficSettings(lifetime=5, abandoned_ticks=300)
    )
    monkeypatch.setattr(walker_spawner, "CROWD", walker_spawner.CrowdSettings(lifetime=5))


@pytest.mark.parametrize(
    "level",
    [
        Level.city(blocks=2),
        structs.replace(
            Level.flat(400, 0.08),
            roads=ring(Road, 60),
            footways=ring(Footway, 50),
            traffic=5,
            crowd=5,
        ),
    ],
    ids=["city", "slope"],
)
def test_nothing_jumps_between_guided_and_real(level):
    world = new_world(level)
    life = world.part(AmbientLife)
    run(world, 1)
    last, switches = {}, {True: 0, False: 0}
    for step in steps(world, 24):
        if step % 150 == 0:
            life.cars.real_until[:] = life.walkers.real_until[:] = world.tick + 80
        now = {entity: (entity.state, entity.id in world.guided) for entity in members(world)}
        for entity in now.keys() & last.keys():
            (a, was_guided), (b, is_guided) = last[entity], now[entity]
            switches[is_guided] += was_guided != is_guided
            # People change their pace at once, turn on the spot, and step up kerbs.
            rise, push, turn = (0.045, 0.5, 0.21) if entity.spec.on_foot else (0.03, 0.2, 0.02)
            assert dist(np.add(a[:2], np.multiply(b[7:9], DT)), b[:2]) < 0.003
            assert abs(a[2] - b[2]) < rise
            assert dist(a[7:9], b[7:9]) < push
            assert abs(remainder(heading_of(a[3:7]) - heading_of(b[3:7]), tau)) < turn
            if was_guided and not is_guided and not entity.spec.on_foot:
                ground = world.ground_z(*b[:2])
                assert b[2] - ground == pytest.approx(entity.spec.stand_height, abs=0.03)
        last = now
    assert min(switches.values()) > 50
    check_invariants(world)


def test_guided_cars_lean_with_the_slope():
    world = new_world(structs.replace(Level.flat(400, 0.1), roads=ring(Road, 60), traffic=6))
    run(world, 15)
    for car in members(world):
        assert car.id in world.guided
        up = np.subtract(compose(car.state, (0, 0, 1, 0, 0, 0, 1))[:3], car.position)
        assert up[:2] == pytest.approx((-0.1, 0), abs=0.005)


def test_whatever_a_fast_client_simulates_is_already_real_and_the_rest_is_not():
    level = flat(roads=ring(Road, 300), footways=ring(Footway, 290), traffic=60, crowd=150)
    match = Match(level)
    player, car = scenes.driver(match, (-280, -295), scenes.poor_link())
    player.input = Input(throttle=1)
    life, met = match.world.part(AmbientLife), set()
    match.run(1)
    for _ in steps(match, 15):
        twins = player.client.world
        for entity in members(match.world):
            if entity.id in twins and twins[entity.id].mode == "simulated":
                met.add(entity.kind)
                assert entity.mode == "simulated"
        assert life.cars.real.sum() + life.walkers.real.sum() < 35
    assert match.world[car].speed > 30
    assert {"car", "person"} <= met


def test_a_real_car_runs_on_controls_that_clients_can_predict():
    world = new_world(roads=ring(Road, 60), traffic=1)
    car = members(world)[0]
    world.part(AmbientLife).cars.real_until[:] = 10**9
    watcher(world, (0, 0))
    controls = [(car.throttle, car.brake, car.steer) for _ in steps(world, 20)]
    assert all(value % CONTROL_STEP == 0 for each in controls for value in each)
    assert 10 < sum(a != b for a, b in pairwise(controls)) <= len(controls) / 10


def test_a_guided_car_turns_real_before_a_stray_one_hits_it():
    world = new_world(roads=ring(Road, 200), traffic=1)
    car = members(world)[0]
    run(world, 1)
    x, y = compose(car.state, (-40, 0, 0, 0, 0, 0, 1))[:2]
    driven(world, (x, y), heading_of(car.rotation), speed=40)
    until(world, lambda: ("crash", car.id) in [event[:2] for event in world.effects], 2)


def comings_and_goings(world, seconds):
    """Return the positions at which entities appeared or vanished."""
    places, before = [], {}
    for step in steps(world, seconds):
        now = {entity: entity.position[:2] for entity in members(world)}
        if step:
            places += [{**before, **now}[entity] for entity in now.keys() ^ before.keys()]
        before = now
    return places


def test_life_comes_and_goes_beyond_sight_and_recycles_ids(short_lives):
    world = new_world(roads=ring(Road, 200), footways=ring(Footway, 190), traffic=12, crowd=12)
    watcher(world, (-150, -150))
    places = comings_and_goings(world, 20)
    assert len(places) > 40
    assert min(dist(place, (-150, -150)) for place in places) > 224
    assert {world[n].kind == "person" for n in world if world[n].generation > 1} == {True, False}
    assert len(world.part(AmbientLife).cars) >= 11
    assert max(world) < 1 + 2 * 12 + 2 * 12
    check_invariants(world)


def test_in_a_small_town_life_comes_and_goes_only_behind_buildings(short_lives):
    parts = {"roads": ring(Road, 90), "footways": ring(Footway, 80), "traffic": 8, "crowd": 8}
    screen = Building(((20, -40), (30, -40), (30, 40), (20, 40)), height=20)
    bare, built = new_world(**parts), new_world(**parts, buildings=(screen,))
    for world in (bare, built):
        watcher(world, (0, 0))
    assert comings_and_goings(bare, 8) == []
    places = comings_and_goings(built, 8)
    assert places
    assert all(abs(y) < 2 * x for x, y in places)


def test_a_car_that_cannot_recover_is_replaced_once_nobody_sees(monkeypatch):
    monkeypatch.setattr(car_spawner, "TRAFFIC", car_spawner.TrafficSettings(lifetime=1e9))
    world = new_world(roads=ring(Road, 60), traffic=1)
    player, cars = watcher(world, (0, 0)), world.part(AmbientLife).cars
    car, cars.dazed_until[:] = cars.entities[0], 10**9
    run(world, 62)
    assert cars.entities == [car]
    world.teleport(player.id, (400, 400))
    run(world, 1)
    assert len(cars) == 1
    assert cars.entities != [car]
    assert len(world) == 3


def test_a_carjacked_car_is_the_players_and_its_driver_runs_off(short_lives):
    match = Match(flat(roads=ring(Road, 100), footways=ring(Footway, 90), traffic=1))
    world = match.world
    cars = world.part(AmbientLife).cars
    car, driver = cars.entities[0], cars.drivers[0]
    cars.dazed_until[:] = 10**9
    lookout = watcher(world, (0, 0))
    ann = match.join("ann", at=compose(car.state, (0, 2.2, 0, 0, 0, 0, 1))[:2])
    match.run(0.5)
    tap(ann, "use")
    until(match, lambda: ann.client.controlled == car.id, 2)
    match.run(1.5)
    assert dist(driver.position, car.position) > 6
    assert car.dozes
    assert car not in cars.entities

    ann.input = Input(throttle=-1)
    match.run(1)
    assert car.speed > 3
    # It would be kept for her while she is away, unless she gave it up.
    locks.give_up_car(world, world[ann.character])
    match.leave(ann)
    run(world, 7)
    assert world.get(car.id) is car, "not while anyone could see"
    assert world.get(driver.id) is driver
    world.teleport(lookout.id, (450, 450))
    run(world, 2)
    assert world.get(car.id) is not car
    assert world.get(driver.id) is not driver
    assert len(cars) == 1
    check_invariants(world)


def test_members_that_something_else_despawns_are_replaced():
    world = new_world(roads=ring(Road, 100), footways=ring(Footway, 90), traffic=3, crowd=3)
    life = world.part(AmbientLife)
    for wait in range(12):
        run(world, 1 + wait * DT)
        world.despawn(life.cars.entities[0].id)
        world.despawn(life.walkers.entities[0].id)
    run(world, 6)
    assert all(world.get(entity.id) is entity for entity in members(world))
    assert len(life.cars) == 3
    assert len(world) == 2 * 3 + len(life.walkers) < 12
    check_invariants(world)


def test_a_body_that_is_touching_another_is_not_guided():
    world = new_world(roads=ring(Road, 100), traffic=1)
    cars = world.part(AmbientLife).cars
    car = cars.entities[0]
    world.spawn("cone", compose(car.state, (0, cars.half_width[0] + 0.3, 0, 0, 0, 0, 1))[:2])
    world.step()
    cars.switch(needs_body=np.array([False]), fits_columns=np.array([True]))
    assert car.mode == "simulated"


def test_a_reset_frees_the_old_ambient_life_with_no_help_from_the_collector():
    match = Match(Level.city(blocks=2))
    match.run(0.5)
    old = weakref.ref(match.world.part(AmbientLife))
    gc.disable()
    try:
        match.server.reset()
        assert old() is None
    finally:
        gc.enable()
