"""Recovering a stuck car, and the horn."""

from math import dist, pi

import pytest
from stories import ask, new_match, notices, settle

from wingmirror import Input
from wingmirror.city.rules.vehicles.unsticking import Recover
from wingmirror.lab import Link
from wingmirror.level.format import Building, Road
from wingmirror.vectors import heading_of, rotate

CORNERS = ((-90, 0), (90, 0), (90, 150), (-90, 150))
RING = tuple(Road((a, b)) for a, b in zip(CORNERS, CORNERS[1:] + CORNERS[:1], strict=True))


def at_the_wheel(match, at, heading=0.0):
    ann, world = match.join("ann", Link(rtt_ms=60)), match.world
    car = world[world.spawn("car", at, heading)]
    world.seat(ann.character, car)
    return ann, car


def test_a_car_on_a_roof_is_put_on_the_lane_that_goes_its_way_and_must_then_wait():
    shed = Building(((-9, -30), (9, -30), (9, -12), (-9, -12)), height=6)
    match = new_match(roads=RING, buildings=(shed,))
    ann, car = at_the_wheel(match, (0, -20), 3.0)
    ask(match, ann, Recover())
    x, y, z = car.position
    assert (abs(x) < 1, 0 < y < 3.5, z < 1) == (True, True, True)
    assert abs(heading_of(car.rotation)) == pytest.approx(pi, abs=0.01)
    ask(match, ann, Recover())
    assert notices(ann) == ["You have only just been recovered: wait 10 s."]


def test_with_no_lane_an_overturned_car_is_stood_on_open_ground_but_a_moving_one_is_not():
    match = new_match()
    ann, car = at_the_wheel(match, (20, 0))
    car.body.set_velocity((15, 0, 0))
    car.parked = False
    ask(match, ann, Recover())
    assert notices(ann) == ["Stop first."]
    match.world.place(car, (50, 0, 1, 1, 0, 0, 0, *[0] * 6))
    match.run(1)
    ask(match, ann, Recover())
    assert rotate(car.rotation, (0, 0, 1))[2] > 0.99
    assert 2 < dist(car.position[:2], (50, 0)) < 5


def test_others_hear_a_horn_for_as_long_as_a_driver_holds_it():
    match = new_match()
    ann, car = at_the_wheel(match, (5, 0))
    bob = match.join("bob", Link(rtt_ms=60), at=(5, 3))
    ann.input = Input(horn=True)
    settle(match)
    for _ in range(20):
        match.step()
        frame = bob.client.frame()
        assert frame.field("horn")[list(frame).index(car.id)]
    match.leave(ann)
    settle(match)
    assert not bob.client.world[car.id].horn
