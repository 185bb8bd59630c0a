"""Searches by distance through the newest snapshot, in which each body is a bounding sphere."""

from math import inf
from typing import NamedTuple

from wingmirror.engine.kernels import Floats1, Floats2, Ints1, Ints2, kernel
from wingmirror.engine.protocol.rows import CARRIER, DORMANT, KIND
from wingmirror.engine.sim.prediction_set import RADIUS, SPEED, gap, measure, reach


class Bodies(NamedTuple):
    """A replica as a kernel takes it."""

    # The ids that are known, in order. The other arrays are by id.
    ids: Ints1
    rows: Ints2
    # The radius is minus infinity for a rider, or what has no body, so that nothing reaches it.
    spheres: Floats2


@kernel
def update_spheres(bodies: Bodies, ids: Ints1, states: Floats2, radii: Floats1) -> None:
    """Work out the spheres of some entities again, given states by id and radii by kind."""
    for number in ids:
        row = bodies.rows[number]
        measure(bodies.spheres[number], states[number], -inf if row[CARRIER] else radii[row[KIND]])


@kernel
def any_in_reach(bodies: Bodies, ours: Ints1, others: Ints1, seconds: float) -> bool:
    """Return whether any of the others rides on one of ours, or could meet it in so long."""
    for other in others:
        b = bodies.spheres[other]
        for number in ours:
            a = bodies.spheres[number]
            rides = bodies.rows[other, CARRIER] == number + 1
            if rides or gap(a, b) < reach(a[SPEED], b[SPEED], seconds):
                return True
    return False


@kernel
def find_close_pairs(
    pairs: Ints2, bodies: Bodies, seeds: Ints1, radii: Floats1, least_speed: float
) -> int:
    """List each seed with each body that its sphere meets, and return the count of such `pairs`.

    Both must be awake and ride nothing, and one must be faster than the least speed. The spheres
    take these `radii`, by kind.
    """
    count = 0
    for other in bodies.ids:
        if not _is_free(bodies, other):
            continue
        b, its_radius = bodies.spheres[other], radii[bodies.rows[other, KIND]]
        for seed in seeds:
            a = bodies.spheres[seed]
            apart = gap(a, b) + a[RADIUS] + b[RADIUS]
            is_close = apart < radii[bodies.rows[seed, KIND]] + its_radius and seed != other
            if is_close and _is_free(bodies, seed) and max(a[SPEED], b[SPEED]) > least_speed:
                pairs[count, 0], pairs[count, 1] = seed, other
                count += 1
    return count


def _is_free(bodies: Bodies, number: int) -> bool:
    return not (bodies.rows[number, DORMANT] or bodies.rows[number, CARRIER])
