from dataclasses import replace
from math import nan

import pytest
from arena import ARENA

from wingmirror.engine import STATIC, Box, Kind, Solid, Suspension, Wheel, Wheels, WingmirrorError
from wingmirror.lab import Match

WHEEL = Wheel(0.6, 0.5, 0.15, 0.25, 1.5)
SPRINGS = Suspension(150, 12, 0.15, 0.25)


def wheels_of(wheel=WHEEL, springs=SPRINGS):
    kart = Kind("kart", solid=Solid([Box((0.9, 0.6, 0.15))], 180, falls=False))
    world = Match(game=replace(ARENA, kinds=[*ARENA.kinds, kart])).world
    four = [replace(wheel, x=a * wheel.x, y=b * wheel.y) for a in (1, -1) for b in (1, -1)]
    return Wheels(world.space, world[world.spawn("kart", (0, 0))].body, four, springs, STATIC)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: replace(WHEEL, load=441), "its share of the body's weight, from 0 to 1"),
        (lambda: replace(WHEEL, radius=-0.2), "radius cannot be -0.2: give metres"),
        (lambda: replace(WHEEL, x=nan), "x cannot be nan"),
        (lambda: replace(WHEEL, grip=-1), "friction coefficient"),
        (lambda: replace(SPRINGS, stiffness=30_000), "N/m for each kilogram"),
        (lambda: replace(SPRINGS, stiffness=0), "N/m for each kilogram"),
        (lambda: replace(SPRINGS, damping=2_000), "N s/m for each kilogram"),
        (lambda: replace(SPRINGS, travel=150), "give metres"),
        (lambda: wheels_of(replace(WHEEL, load=1)), "add up to 4"),
        (lambda: wheels_of(springs=replace(SPRINGS, stiffness=20)), "more than their travel"),
        (lambda: wheels_of(replace(WHEEL, x=6)), "shake its body"),
        (lambda: wheels_of().push(30, 0, 0), "radians"),
        (lambda: wheels_of().push(0, 0, -500), "braking of 0 or more"),
    ],
)
def test_an_absurd_value_is_refused_with_its_unit(mistake, words):
    wheels_of().push(0.3, -500, 0)
    with pytest.raises(WingmirrorError, match=words):
        mistake()
