"""How the traffic treats traffic lights and closed roads."""

import math
from itertools import pairwise

import numpy as np
import pytest
from stories import new_world, run

from wingmirror.city.ambient.scheduler import AmbientLife
from wingmirror.level import Road, Signal
from wingmirror.level.signals import Aspect, SignalTimes


def block(**south):
    """Return a one-way ring, anticlockwise, whose south side ends at (100, -100)."""
    corners = [(-100, -100), (100, -100), (100, 100), (-100, 100), (-100, -100)]
    first, *others = pairwise(corners)
    return (Road(first, 2, 0, **south), *(Road(ends, 2, 0) for ends in others))


def test_a_light_shows_green_amber_and_red_in_turn():
    times = SignalTimes([Signal((0, 0), cycle=20, start=5, green=8)])
    seen = [Aspect(times.aspects(60 * second)[0]).name[0] for second in range(25)]
    assert "".join(seen) == "RRRRRGGGGGGGGAAARRRRRRRRR"


@pytest.mark.parametrize("y", [-101.75, -98.25], ids=["kerb lane", "outer lane"])
def test_a_car_waits_at_a_red_light_and_leaves_at_green(y):
    light = Signal((90, -104), math.pi, cycle=60, start=14, green=20)
    world = new_world(roads=block(), traffic=1, signals=(light,))
    world.entities.mark_player(world[world.spawn("person", (70, -80))])
    cars = world.part(AmbientLife).cars
    car = cars.entities[0]
    world.teleport(car.id, (50, y), 0)
    cars.start_routes(np.array([0]), cars.tracks.nearest(complex(50, y), 1))
    run(world, 13.5)
    assert 84 < car.position[0] < 89
    assert math.hypot(*car.velocity[:2]) < 0.1
    run(world, 5)
    assert car.position[0] > 93


def test_a_closed_road_gets_no_traffic():
    assert len(new_world(roads=block(), traffic=5).part(AmbientLife).cars) == 5
    assert not new_world(roads=block(use="closed"), traffic=5).part(AmbientLife).cars
