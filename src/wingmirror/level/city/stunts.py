"""The ramps, and the starting block that holds the first of them."""

import math

from wingmirror.level.city import parking
from wingmirror.level.city.block import Block
from wingmirror.level.city.draft import Draft, spawn_facing
from wingmirror.level.format import Piece, Ramp

_STARTING_CARS = 8
# Leaves room for a player to stand between the paths of two cars.
_STARTING_PITCH = 4.4
# The middle of the strip that is kept clear for the ramp, and its half width.
_STRIP, _STRIP_HALF = 23.0, 7.0
# A ramp in a park needs this much level grass before its foot and after it.
_PARK_RUN = 70.0


def build_start(draft: Draft, block: Block) -> None:
    """From the shore road inwards: a line of cars, a strip with a ramp, and a big car park."""
    side = next(side for side in block.sides if side.along[0] > 0.9)
    far = next(other for other in block.sides if other.along[0] < -0.9)
    depth = side.local(far.at(0, 0))[1] - 4
    start, end = side.straight
    middle = (start + end) / 2

    line = middle - 34
    for place in range(_STARTING_CARS):
        u = line + place * _STARTING_PITCH
        (bay,) = parking.park(draft, side, u, 12, parking.OUTWARD, {"car": 1})
        draft.starting_cars.append(bay)
        draft.first_spawns.append(spawn_facing(side.at(u + _STARTING_PITCH / 2, 5), bay.at))
    front = _STRIP + _STRIP_HALF + parking.AISLE
    bays = parking.rows(draft, side, (start, end), (front, depth), parking.EVERYDAY)
    bays += draft.starting_cars
    gates = [(line - 4, line + _STARTING_CARS * _STARTING_PITCH), (end - 22, end - 10)]
    parking.lay_lot(draft, block, side, (start, end), depth, gates, "car_park", bays)

    foot = middle - 8
    draft.ramps.append(Ramp(side.at(foot, _STRIP), side.heading(0), 12.0, 6.0, 2.0))
    draft.pieces += [
        Piece("cone", side.at(foot - 5 * step, _STRIP + edge))
        for step in range(8)
        for edge in (-4.5, 4.5)
    ]


def build_park(draft: Draft, block: Block) -> None:
    """Puts a ramp along the middle of a park that is two blocks long and on the plain."""
    if len(block.sides) < 6:
        return
    # Of the three pairs of sides that lie opposite each other, the ends are furthest apart.
    middles = [side.at(side.length / 2, 0) for side in block.sides]
    pairs = zip(middles[:3], middles[3:], strict=True)
    (x0, y0), (x1, y1) = max(pairs, key=lambda pair: math.dist(*pair))
    foot = (round((x0 + x1) / 2, 2), round((y0 + y1) / 2, 2))
    if math.hypot(x1 - x0, y1 - y0) > 2 * _PARK_RUN and draft.land.uphill(foot) < -_PARK_RUN:
        draft.ramps.append(Ramp(foot, round(math.atan2(y1 - y0, x1 - x0), 3), 14.0, 7.0, 3.0))
