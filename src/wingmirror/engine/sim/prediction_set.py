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

`reach` and `row_reach` are the rule. Kernels on both ends call the functions here.
"""

from math import inf, sqrt
from typing import NamedTuple, TypeVar

from wingmirror.columns import Floats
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


def row_reach(speed: float, other_speed: float, seconds: float) -> float:
    """Return the gap in metres within which a shove could pass between two bodies in a row."""
    return REACH.row_gap + abs(speed - other_speed) * seconds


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
    """Add to the first `count` indices in `found` those at second hand, and return the count.

    Those are the spheres in reach of the first, and then the rows that they are being shoved into.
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


def take_best(ranks: Floats1, among: Ints1) -> int:
    """Return the index with the lowest rank among some, and unrank it. With none left it is -1."""
    best, lowest = -1, inf
    for index in among:
        if ranks[index] < lowest:
            best, lowest = index, ranks[index]
    if best >= 0:
        ranks[best] = inf
    return best
