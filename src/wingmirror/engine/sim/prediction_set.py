"""The prediction set: the one rule for which bodies a client simulates.

A client predicts only what its player could touch before the next snapshot. It looks ahead over a
horizon, which is the time that it resimulates plus one snapshot interval, and takes each body as
a sphere that may move at its present speed in any direction. It simulates:

1. at first hand, the player's body, what the player owns, and all that is in the body's `reach`;
2. at second hand, all that is in reach of those, since the car ahead must not stop dead against
   a proxy of the car ahead of it;
3. while any of the first is moving, the rest of a row that stands bumper to bumper (`row_reach`).

Three places need this to agree, and call it: the client (`client/selection.py`), the server, which
sends those bodies at full precision (`server/exact_states.py`), and any game whose guided entities
must be real bodies by the time that a client simulates them.

`reach` and `row_reach` are the rule, for numbers and arrays alike. A client runs no compiled code,
so the search through a world is here in two forms, which a test holds to the same result:
`second_hand` on arrays, and `rank_second_hand` for the server's kernels.
"""

from math import inf, sqrt
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from wingmirror.columns import Floats, Ints
from wingmirror.engine.kernels import Floats1, Floats2, Ints1

N = TypeVar("N", float, Floats)


class ReachSettings(NamedTuple):
    # Metres. Covers what speeding up and turning add to the travel within a horizon.
    near_margin: float = 2.0
    # Bodies at second hand are added only up to this many in all, which bounds a rollback's cost.
    simulated_cap: int = 32
    # m/s. A slower body is not pushing anything along.
    pushing_speed: float = 0.002
    # Metres. Bodies this close stand in a row, through which a shove passes within a horizon.
    row_gap: float = 0.5


REACH = ReachSettings()
# The columns of a sphere are x, y, z and these.
RADIUS, SPEED, SPHERE_COLUMNS = 3, 4, 5
# This is added to a body's gap for each step between it and the player, to give its rank.
RANK_STEP = 1e6


def reach(speed: N, other_speed: N, seconds: float) -> N:
    """Return the gap in metres within which two bodies at these speeds could meet in so long."""
    return REACH.near_margin + (speed + other_speed) * seconds


def row_reach(speed: N, other_speed: N, seconds: float) -> N:
    """Return the gap in metres within which a shove could pass between two bodies in a row."""
    return REACH.row_gap + abs(speed - other_speed) * seconds


# On arrays, for the client


def spheres(states: Floats, radii: Floats) -> Floats:
    """Return the sphere of each body, given its state and radius."""
    # Each column is contiguous, which is how the searches read it.
    columns = np.empty((SPHERE_COLUMNS, len(states)))
    columns[:3], columns[RADIUS], columns[SPEED] = states[:, :3].T, radii, speeds_of(states)
    return columns.T


def speeds_of(states: Floats) -> Floats:
    x, y, z = states[:, 7], states[:, 8], states[:, 9]
    speeds: Floats = np.sqrt(x * x + y * y + z * z)
    return speeds


def gaps(some: Floats, others: Floats) -> Floats:
    """Return the gap between each of some spheres (rows) and each of the others (columns)."""
    squares = np.subtract(some[:, :3, None], others.T[:3], order="C")
    squares *= squares
    between: Floats = np.sqrt(np.add.reduce(squares, axis=1))
    between -= some[:, RADIUS, None] + others[:, RADIUS]
    return between


def in_reach(some: Floats, others: Floats, between: Floats, seconds: float) -> NDArray[np.bool_]:
    """Return which pairs of spheres are in reach of each other, given their `gaps`."""
    return between < reach(some[:, SPEED, None], others[:, SPEED], seconds)


def second_hand(every: Floats, first: NDArray[np.bool_], seconds: float) -> Ints:
    """Return the indices of the spheres in reach of any of the `first`, nearest first.

    After them come the rows that these are being shoved into.
    """
    chosen, left = every.compress(first, axis=0), ~first
    between = gaps(chosen, every)
    (found,) = (in_reach(chosen, every, between, seconds).any(axis=0) & left).nonzero()
    if not len(found):
        return found
    found = last = found[between[:, found].min(axis=0).argsort(kind="stable")]
    shoving = chosen[:, SPEED].max() > REACH.pushing_speed
    while shoving and len(last) and len(found) < REACH.simulated_cap:
        left[last] = False
        some = every[last]
        in_a_row = gaps(some, every) < row_reach(some[:, SPEED, None], every[:, SPEED], seconds)
        last = np.flatnonzero(in_a_row.any(axis=0) & left)
        found = np.concatenate((found, last))
    return found


# On numbers, for the server's kernels


def measure(sphere: Floats1, state: Floats1, radius: float) -> None:
    """Fill in the sphere of a body, given its state and radius."""
    sphere[0], sphere[1], sphere[2], sphere[RADIUS] = state[0], state[1], state[2], radius
    sphere[SPEED] = sqrt(state[7] * state[7] + state[8] * state[8] + state[9] * state[9])


def gap(a: Floats1, b: Floats1) -> float:
    """Return the gap between two spheres."""
    x, y, z = a[0] - b[0], a[1] - b[1], a[2] - b[2]
    between: float = sqrt(x * x + y * y + z * z) - (a[RADIUS] + b[RADIUS])
    return between


def rank_second_hand(
    every: Floats2, ranks: Floats1, found: Ints1, count: int, seconds: float
) -> int:
    """Add to the first `count` indices in `found` what `second_hand` would, and return the count.

    `ranks` is infinity for each sphere that has not been found. Each that is added gets a rank
    that orders it by its steps from the player, and then by its gap.
    """
    shoving, start = False, 0
    for index in found[:count]:
        shoving = shoving or every[index, SPEED] > REACH.pushing_speed
    for step in range(1, REACH.simulated_cap):
        last, start = found[start:count], count
        for index in last:
            a = every[index]
            for other in range(len(ranks)):
                b = every[other]
                if step == 1:
                    limit = reach(a[SPEED], b[SPEED], seconds)
                else:
                    limit = row_reach(a[SPEED], b[SPEED], seconds)
                # The first test is only a quick way to fail the second.
                if abs(a[0] - b[0]) < limit + a[RADIUS] + b[RADIUS] and gap(a, b) < limit:
                    if ranks[other] == inf:
                        found[count] = other
                        count += 1
                    ranks[other] = min(ranks[other], step * RANK_STEP + gap(a, b))
        if not shoving or count >= REACH.simulated_cap:
            break
    return count
