"""A body with a path carries and pushes, is never mispredicted, and is drawn in the present."""

from dataclasses import dataclass
from math import cos, dist, sin
from random import Random

import pytest
from playground import match_with, p99, poor_link, prediction_errors, spawned, world_with
from stories import driven, run

from wingmirror import Input, WingmirrorError
from wingmirror.engine import (
    DT,
    Box,
    Capsule,
    Entity,
    Kind,
    Solid,
    press,
    real,
    records,
    reference,
    vector,
)
from wingmirror.engine.sim.invariants import check_invariants
from wingmirror.lab import DrawProbe
from wingmirror.vectors import NO_TURN, between, from_heading, relative


class Deck(Entity):
    pace: float = real(0, 10, 0.01, default=1.0)
    y: float = real(-500, 500)


def shuttle(deck, tick):
    return (4 * sin(deck.pace * tick * DT), deck.y, 1.0, *NO_TURN)


def roundabout(deck, tick):
    return (0, deck.y, 1.0, *from_heading(0.5 * tick * DT))


def lift(deck, tick):
    return (0, deck.y, 3 - 2 * cos(deck.pace * tick * DT), *NO_TURN)


def deck_kind(path):
    return Kind("deck", Deck, Solid([Box((4, 3, 0.2))], 1), path=path)


def sweeper_kind(rate):
    def path(_, tick):
        return (0, 0, 0.9, *from_heading(rate * tick * DT))

    return Kind("sweeper", solid=Solid([Box((5, 0.15, 0.3))], 1), path=path)


def place_on(deck, entity):
    return relative(deck.state, entity.state)[:3]


def test_a_mover_is_at_its_paths_pose_in_every_tick_whatever_hits_it():
    world = world_with(deck_kind(shuttle))
    deck = spawned(world, "deck", (50, 50))
    spawned(world, "car", (0, -12), heading=1.57, speed=25)
    for _ in range(90):
        assert deck.state[:7] == pytest.approx(shuttle(deck, world.tick))
        deck.body.push((1e5, 0, 0))
        world.step()
        check_invariants(world)


@pytest.mark.parametrize("path", [shuttle, roundabout, lift])
def test_a_rider_stays_put_and_is_predicted_and_drawn_with_the_platform(path):
    match = match_with(deck_kind(path))
    deck = spawned(match.world, "deck", (0, 0))
    ann = match.join("ann", poor_link())
    match.world.teleport(ann.character, (deck.position[0] + 2, 1, deck.position[2] + 1.3))
    match.run(1.5)
    rider = match.world[ann.character]
    start, probe, behind = place_on(deck, rider), DrawProbe(match, ann), []

    def look():
        probe.observe()
        drawn = ann.client.frame()[deck.id]
        behind.append(dist(drawn.position, path(deck, ann.client.tick)[:3]))

    errors = prediction_errors(match, ann, [rider, deck], 8, look)
    assert dist(place_on(deck, rider), start) < 0.05
    assert p99(errors[rider.id]) < 0.002
    assert max(errors[deck.id]) < 1e-9
    assert max(behind) < 0.1
    assert max(probe.gap, probe.pop, probe.overlap) < 0.05


@pytest.mark.parametrize("path", [shuttle, roundabout, lift])
@pytest.mark.parametrize(("kind", "height"), [("crate", 0.75), ("car", 0.9)])
def test_a_platform_carries_what_stands_on_it(path, kind, height):
    world = world_with(deck_kind(path))
    deck = spawned(world, "deck", (0, 0), pace=0.5)
    load = spawned(world, kind, (0.5, 0.5, 1 + height))
    run(world, 2)
    start = place_on(deck, load)
    run(world, 8)
    assert dist(place_on(deck, load), start) < 0.2


def test_a_car_brakes_on_a_fixed_body_however_light_that_is_said_to_be():
    world = world_with(Kind("stage", solid=Solid([Box((40, 5, 0.2))], 1), fixed=True))
    world.spawn("stage", (0, 0))
    car = driven(world, (0, 0, 1.1), speed=10, brake=1)
    run(world, 2)
    assert car.speed < 0.1


@pytest.mark.parametrize("remotes", ["predicted", "interpolated"])
def test_a_far_mover_is_drawn_in_the_present(remotes):
    match = match_with(deck_kind(shuttle))
    deck = spawned(match.world, "deck", (0, 0), y=150)
    ann = match.join("ann", poor_link(), remotes=remotes)
    match.run(1)
    for _ in range(120):
        match.step()
        drawn = ann.client.frame()[deck.id]
        assert drawn.timeline == "predicted"
        assert dist(drawn.position, shuttle(deck, ann.client.tick)[:3]) < 0.1
    assert ann.client.world[deck.id].mode == "proxy"


def test_someone_on_a_far_platform_is_drawn_on_it():
    match = match_with(deck_kind(shuttle))
    deck = spawned(match.world, "deck", (0, 0), y=80)
    ann = match.join("ann", poor_link())
    rider = spawned(match.world, "person", (deck.position[0], 80, 2.3))
    match.run(3)
    probe = DrawProbe(match, ann, [deck, rider])
    probe.run(6)
    assert probe.gap < 0.3


@pytest.mark.parametrize("rate", [1.5, 5])
def test_a_sweeper_shoves_a_player_just_as_predicted_and_never_passes_through(rate):
    match = match_with(sweeper_kind(rate))
    sweeper = spawned(match.world, "sweeper", (0, 0))
    ann = match.join("ann", poor_link(), at=(0, -9))
    match.run(1)
    ann.input = Input(move_y=1)
    player, speeds, sides = match.world[ann.character], [], []

    def look():
        speeds.append(abs(player.velocity[0]))
        x, y, _ = place_on(sweeper, player)
        sides.append(abs(y) if abs(x) < 4.8 else 1)

    errors = prediction_errors(match, ann, [player], 5, look)
    assert max(speeds) > 2 * rate
    assert min(sides) > 0.1
    assert p99(errors[player.id]) < 0.02


def test_a_mover_wakes_what_it_is_about_to_push_and_what_dozed_on_it():
    def late_lift(deck, tick):
        return (max(tick - 200, 0) * DT, 0, 0.3, *NO_TURN)

    world = world_with(deck_kind(late_lift))
    world.spawn("deck", (0, 0))
    carried = spawned(world, "crate", (0, 0, 1.01), dozes=True)
    pushed = spawned(world, "crate", (5.5, 0), dozes=True)
    run(world, 3)
    assert (carried.mode, pushed.mode) == ("dormant", "dormant")
    run(world, 3)
    assert carried.position[0] > 2.4
    assert pushed.position[0] > 7


def test_a_path_that_jumps_throws_nobody():
    def belt(deck, tick):
        return (tick % 120 * DT, 0, 0.3, *NO_TURN)

    world = world_with(deck_kind(belt))
    deck = spawned(world, "deck", (0, 0))
    person, fastest = spawned(world, "person", (0, 0, 1.5)), 0
    for _ in range(200):
        world.step()
        fastest = max(fastest, abs(person.velocity[0]))
    assert deck.teleports == 1
    assert 0.9 < fastest < 1.1


def test_a_field_that_the_wire_rounds_does_not_part_the_two_ends_in_a_long_game():
    match = match_with(deck_kind(shuttle))
    match.world.tick = 500_000
    deck = spawned(match.world, "deck", (0, 0), pace=1.2345)
    ann = match.join("ann", poor_link(), at=(0, 5))
    assert max(prediction_errors(match, ann, [deck], 1)[deck.id]) < 1e-9


def test_a_ball_bounces_off_a_bat_that_hits_it():
    bat = Kind(
        "bat", solid=Solid([Box((0.2, 2, 2))], 1), path=lambda _, t: (t / 12, 0, 5, *NO_TURN)
    )
    world = world_with(bat, Kind("ball", solid=Solid([Capsule(0.3)], 1, bounce=0.8, falls=False)))
    world.spawn("bat", (0, 0))
    ball = spawned(world, "ball", (2, 0, 5))
    run(world, 1)
    assert 8 < ball.velocity[0] < 10


@pytest.mark.parametrize(
    ("attempt", "advice"),
    [
        (lambda world, deck: world.teleport(deck, (1, 1)), "change the fields"),
        (lambda world, deck: world.doze(deck), "change the fields"),
        (lambda world, deck: world.guide(deck), "change the fields"),
        (lambda world, deck: deck.body.set_velocity((1, 0, 0)), "what the path returns"),
        (lambda world, deck: world.spawn("deck", (0, 0), dozes=True), "has a path"),
        (lambda world, deck: setattr(deck, "position", (1, 2, 3)), "world.teleport"),
        (lambda world, deck: setattr(deck, "velocity", (1, 2, 3)), "set_motion"),
        (lambda world, deck: world.spawn("post", (0, 0), speed=1), "is fixed"),
        (lambda world, deck: Kind("x", solid=deck.spec.solid, path=lift, fixed=True), "leave out"),
        (
            lambda world, deck: world_with(deck_kind(lambda *_: (0, 0, 0))).spawn("deck", (0, 0)),
            "7",
        ),
    ],
)
def test_what_cannot_work_is_refused_with_advice(attempt, advice):
    world = world_with(deck_kind(shuttle))
    with pytest.raises(WingmirrorError, match=advice):
        attempt(world, spawned(world, "deck", (0, 0)))


def test_a_fixed_kind_may_be_put_elsewhere_but_not_moved_along():
    world = world_with()
    post = spawned(world, "post", (0, 0))
    for x in (5, 10, 10):
        world.teleport(post, (x, 0))
        world.step()
    with pytest.raises(WingmirrorError, match="give the kind a path"):
        world.teleport(post, (10.05, 0))
    with pytest.raises(WingmirrorError, match="give the kind a path"):
        world.place(post, (20, 0, 1, *NO_TURN, 1, 0, 0, 0, 0, 0))
    with pytest.raises(WingmirrorError, match=r"Kind\(path=\)"):
        post.body.set_motion((0, 0, 0), (0, 0, 1))
    assert post.position[0] == 10


@dataclass(frozen=True)
class Stop:
    at: tuple[float, ...] = vector(-500, 500)


class Tram(Entity):
    stops: tuple[Stop, ...] = records(Stop, 200)
    depot: Entity | None = reference()
    secret: float = real(0, 9, seen_by="server")
    fare: float = real(0, 9, seen_by="owner")

    def on_spawn(self, world):
        self.home = self.position


def tram_kind(path):
    return Kind("tram", Tram, Solid([Box((1, 1, 0.2))], 1), path=path)


def from_stop_to_stop(tram, tick):
    first, second = (tram.stops[(tick // 600 + i) % len(tram.stops)].at for i in range(2))
    return between(first + NO_TURN, second + NO_TURN, tick % 600 / 600)


def or_far_off(tram, tick):
    return from_stop_to_stop(tram, tick) if tram.stops else (99, 99, 0, *NO_TURN)


@pytest.mark.parametrize("path", [from_stop_to_stop, or_far_off])
def test_a_mover_is_drawn_in_its_place_before_the_list_that_its_path_reads_has_come(path):
    match, random = match_with(tram_kind(path)), Random(1)
    ann = match.join("ann", poor_link(), at=(5, -2))
    trams = []
    for y in (0, 5, 10, 90):
        stops = [Stop((i % 2 * 20 + random.random(), y, 0.2)) for i in range(200)]
        trams.append(spawned(match.world, "tram", (0, 0), stops=stops))
    lacking = 0
    for _ in range(100):
        match.step()
        frame = ann.client.frame()
        for tram in (each for each in trams if each.id in frame):
            lacking += not ann.client.world[tram.id].stops
            assert dist(frame[tram.id].position, path(tram, ann.client.tick)[:3]) < 0.15
    assert lacking > 20
    assert max(prediction_errors(match, ann, trams[:1], 0.5)[trams[0].id]) < 1e-9


@pytest.mark.parametrize(
    "x",
    [
        lambda tram: tram.position[0] + 0.01,
        lambda tram: tram.home[0],
        lambda tram: tram.depot.position[0],
        lambda tram: tram.secret,
        lambda tram: tram.fare,
    ],
    ids=["own pose", "on_spawn", "reference", "server's field", "owner's field"],
)
def test_a_path_that_clients_could_not_follow_is_refused(x):
    def play():
        tram = spawned(world, "tram", (0, 0), depot=world.spawn("post", (5, 5)))
        tram.secret = tram.fare = 0.5
        world.step()

    world = world_with(tram_kind(lambda tram, tick: (x(tram), 0, 1, *NO_TURN)))
    with pytest.raises(WingmirrorError, match="fields that everyone sees"):
        play()


@dataclass(frozen=True)
class Aim:
    fire: bool = press(aimed=True)
    x: float = real(-100, 100)
    y: float = real(-100, 100)


@pytest.mark.parametrize("is_passenger", [False, True])
def test_a_shot_at_a_drawn_mover_or_its_rider_hits_however_many_are_in_view(is_passenger):
    def shoot_down(world, character, aim):
        if aim.fire and world.authoritative:
            hit = world.ray_as_seen(character, (aim.x, aim.y, 9), (0, 0, -1), 9)
            hits.append(hit and hit.key)

    def flight(duck, tick):
        return (duck.pace * tick * DT, duck.y, 3, *NO_TURN)

    duck_kind = Kind("duck", Deck, Solid([Box((0.3, 0.3, 0.3))], 1), path=flight)
    match = match_with(duck_kind, deck_kind(flight), input=Aim, apply_input=shoot_down)
    world, hits = match.world, []
    ducks = [spawned(world, "duck", (0, 0), y=y, pace=9) for y in range(30)]
    world.spawn("deck", (0, 0), y=50, pace=6)
    rider = spawned(world, "person", (0, 50, 4.1), speed=6)
    ann = match.join("ann", poor_link())
    if is_passenger:
        car = world.spawn("car", (-20, -30))
        for each in (world.spawn("person", (0, -30)), ann.character):
            world.seat(each, car)
    match.run(1.2 + is_passenger)  # Until all has blended into its timeline
    for target in (targets := [ducks[0], ducks[-1], rider]):
        x, y, _ = ann.client.frame()[target.id].position
        for aim in (Aim(True, x, y), Aim()):
            ann.input = aim
            match.run(2 * DT)
    match.run(0.3)
    assert hits == [target.id for target in targets]
