"""Sensors report each entry and each exit once, on the same tick on both ends."""

import pytest
from playground import match_with, poor_link, spawned, world_with
from stories import run

from wingmirror import Input, WingmirrorError
from wingmirror.engine import DT, EVERYTHING, Box, Capsule, Kind, Solid, System, whole
from wingmirror.parts import Person, person_kind
from wingmirror.vectors import NO_TURN

GATE = Kind("gate", solid=Solid([Box((0.05, 3, 3))], 1, sensor=True), fixed=True)
ZONE = Kind("zone", solid=Solid([Box((2, 2, 2))], 1, sensor=True), fixed=True)
BULLET = Kind("bullet", solid=Solid([Capsule(0.05)], 0.1, falls=False))


def logged(*kinds):
    log = []

    def note(world):
        log.extend(("enter", each.entity.kind) for each in world.entered)
        log.extend(("leave", each.entity.kind) for each in world.left)

    return world_with(*kinds, after=[System(note, predicted=False)]), log


@pytest.mark.parametrize(("kind", "speed"), [("car", 10), ("bullet", 5), ("bullet", 300)])
def test_what_passes_through_enters_once_and_leaves_once_unhindered(kind, speed):
    world, log = logged(GATE, BULLET)
    world.spawn("gate", (0, 0))
    body = spawned(world, kind, (-3.3, 0, 0.7), speed=speed)
    run(world, 1.5)
    assert log == [("enter", kind), ("leave", kind)]
    assert body.position[0] > 3


def test_a_ball_that_bounces_off_a_wall_does_not_enter_what_is_behind_it():
    wall = Kind("wall", solid=Solid([Box((0.05, 3, 3))], 1), fixed=True)
    ball = Kind("ball", solid=Solid([Capsule(0.1)], 1, bounce=0.9, falls=False))
    world, log = logged(GATE, wall, ball)
    world.spawn("wall", (0, 0))
    world.spawn("gate", (0.15, 0))
    body = spawned(world, "ball", (-3, 0, 1), speed=30)
    run(world, 0.5)
    assert body.velocity[0] < -20
    assert log == []


@pytest.mark.parametrize("way_out", ["teleport", "despawn", "remove the sensor", "move the sensor"])
def test_a_dormant_body_stays_inside_until_it_or_the_sensor_goes(way_out):
    world, log = logged(ZONE)
    crate = spawned(world, "crate", (0, 0), dozes=True)
    run(world, 1)
    zone = spawned(world, "zone", (0, 0))
    run(world, 1)
    assert (crate.mode, world.inside(zone), log) == ("dormant", [crate], [("enter", "crate")])
    {
        "teleport": lambda: world.teleport(crate, (9, 9)),
        "despawn": lambda: (world.despawn(crate), world.spawn("person", (50, 50))),
        "remove the sensor": lambda: world.despawn(zone),
        "move the sensor": lambda: world.teleport(zone, (9, 9)),
    }[way_out]()
    run(world, 0.1)
    assert log[1:] == [("leave", "crate")]


def test_a_sensor_notices_only_its_layers_and_stops_no_ray_or_foot():
    picky = Kind("zone", solid=Solid([Box((2, 2, 0.2))], 1, sensor=True, hits=2), fixed=True)
    world = world_with(picky)
    zone = spawned(world, "zone", (0, 0, 0.3))
    person, crate = spawned(world, "person", (1, 1)), spawned(world, "crate", (-1, -1))
    height = person.position[2]
    run(world, 1)
    assert world.inside(zone) == [crate]
    assert person.position[2] == pytest.approx(height, abs=0.01)
    assert world.space.ray((0, 1.5, 5), (0, 0, -1), 9, EVERYTHING).key is None


def test_a_moving_sensor_finds_what_lies_dormant():
    beam = Kind("beam", solid=GATE.solid, path=lambda _, tick: (tick * DT * 3 - 6, 0, 1, *NO_TURN))
    world, log = logged(beam)
    crate = spawned(world, "crate", (0, 0), dozes=True)
    world.spawn("beam", (0, 0))
    run(world, 3)
    assert log == [("enter", "crate"), ("leave", "crate")]
    assert crate.position[0] == pytest.approx(0, abs=0.01)


class Runner(Person):
    entries: int = whole(0, 99)
    exits: int = whole(0, 99)


def count(world):
    for _, runner in world.entered:
        runner.entries += 1
    for _, runner in world.left:
        runner.exits += 1


def test_a_client_predicts_each_crossing_on_the_servers_tick_through_every_rollback():
    match = match_with(
        ZONE,
        person_kind("runner", Runner),
        after=[System(count, predicted=True)],
        join=lambda world, name: world.spawn("runner", (-6, 0)),
    )
    match.world.spawn("zone", (0, 0))
    other = spawned(match.world, "crate", (0, 4))
    ann, predicted, true = match.join("ann", poor_link()), {}, {}
    match.run(1)
    ann.input, replays = Input(move_x=1), ann.client.stats.replays
    for _ in range(240):
        # The client cannot foresee this, so every snapshot is a rollback.
        other.body.push((0, 0, 3))
        match.step()
        for world, counts in ((match.world, true), (ann.client.world, predicted)):
            counts[world.tick] = world[ann.character].entries, world[ann.character].exits
    assert ann.client.stats.replays - replays > 30
    assert true[match.world.tick] == (1, 1)
    assert all(true[tick] == counts for tick, counts in predicted.items() if tick in true)


@pytest.mark.parametrize("read", [lambda w: w.entered, lambda w: w.left, lambda w: w.contacts()])
def test_reading_a_ticks_touches_before_its_physics_is_refused(read):
    world = world_with(ZONE, before=[System(read, predicted=True)])
    with pytest.raises(WingmirrorError, match="after_physics"):
        world.step()
