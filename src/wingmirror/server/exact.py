"""Which bodies a client is sent at full precision.

Contact between boxes amplifies rounding, so what a client is about to touch must start its replay
from the very state that the server had. This follows the client's own choice of what to simulate.
"""

from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from wingmirror.columns import Floats, Ints
from wingmirror.kernels import Flags1, Floats1, Floats2, Ints1, Ints2, kernel
from wingmirror.server.interest import EXACT_ACKED, FLIPPED_AT, Pairs, is_visible
from wingmirror.server.table import Columns, Table
from wingmirror.wire.rows import KIND, OWNER
from wingmirror.world.reach import REACH

# Added to a gap for each step from the player, so that the order is by step and then by gap.
_STEP = 1e6
_MARGIN, _ROW_GAP = REACH.near_margin, REACH.row_gap
_PUSHING, _CAP = REACH.pushing_speed, REACH.simulated_cap


class Exact(NamedTuple):
    """By viewer."""

    # Its body, and the nearest that it owns or has in reach, if it lacks them.
    ids: Ints2
    counts: Ints1
    # Metres to the furthest body that it is likely to simulate and does not own.
    extents: Floats1


class _Search(NamedTuple):
    """By place among the awake."""

    # Rows of x, y, z, radius and speed, with one more for the viewer's own body.
    spheres: Floats2
    # A number that orders those of note, or else infinity; and the places of those.
    ranks: Floats1
    found: Ints1


def choose_exact(
    table: Table, pairs: Pairs, slots: Ints, characters: Ints, horizons: Floats, most: int
) -> Exact:
    count, viewers, layout = len(table.awake), len(slots), table.layout
    exact = Exact(
        np.empty((viewers, most + 1), np.int64), np.empty(viewers, np.int64), np.empty(viewers)
    )
    search = _Search(np.empty((count + 1, 5)), np.full(count, inf), np.empty(count, np.int64))
    bodies = table.anchors(characters)
    _choose(
        exact,
        search,
        table.columns,
        pairs,
        table.awake,
        layout.radii,
        layout.yields,
        slots,
        characters,
        bodies,
        horizons,
    )
    return exact


def _measure(sphere: Floats1, state: Floats1, radius: float) -> None:
    sphere[0], sphere[1], sphere[2], sphere[3] = state[0], state[1], state[2], radius
    sphere[4] = sqrt(state[7] ** 2 + state[8] ** 2 + state[9] ** 2)


def _gap(a: Floats1, b: Floats1) -> float:
    gap: float = sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2) - (a[3] + b[3])
    return gap


def _spread(search: _Search, count: int, horizon: float) -> int:
    """Add what is in reach of the first so many found, and the rows that those are shoving."""
    spheres, ranks, found = search
    shoving, start = False, 0
    for place in found[:count]:
        shoving = shoving or spheres[place, 4] > _PUSHING
    for step in range(1, _CAP):
        last, start = found[start:count], count
        for place in last:
            a = spheres[place]
            for other in range(len(ranks)):
                b = spheres[other]
                if step == 1:
                    reach = _MARGIN + (a[4] + b[4]) * horizon
                else:
                    reach = _ROW_GAP + abs(a[4] - b[4]) * horizon
                if abs(a[0] - b[0]) < reach + a[3] + b[3] and _gap(a, b) < reach:
                    if ranks[other] == inf:
                        found[count] = other
                        count += 1
                    ranks[other] = min(ranks[other], step * _STEP + _gap(a, b))
        if not shoving or count >= _CAP:
            break
    return count


def _lacks(table: Columns, pairs: Pairs, slot: int, number: int) -> bool:
    stamps = pairs.stamps[slot, number]
    return bool(stamps[EXACT_ACKED] < max(table.moved_at[number], stamps[FLIPPED_AT]))


@kernel
def _choose(
    exact: Exact,
    search: _Search,
    table: Columns,
    pairs: Pairs,
    awake: Ints1,
    radii: Floats1,
    yields: Flags1,
    slots: Ints1,
    characters: Ints1,
    bodies: Ints1,
    horizons: Floats1,
) -> None:
    spheres, ranks, found = search
    own = spheres[len(awake)]
    for place in range(len(awake)):
        _measure(spheres[place], table.states[awake[place]], radii[table.rows[awake[place], KIND]])
    for viewer in range(len(slots)):
        slot, body, owner = slots[viewer], bodies[viewer], characters[viewer] + 1
        _measure(own, table.states[body], radii[table.rows[body, KIND]])
        count = 0
        for place in range(len(awake)):
            gap = _gap(own, spheres[place])
            if gap < _MARGIN + (own[4] + spheres[place, 4]) * horizons[viewer] or (
                table.rows[awake[place], OWNER] == owner and gap < inf
            ):
                ranks[place], found[count] = gap, place
                count += 1
        count = _spread(search, count, horizons[viewer])

        extent = 0.0
        for place in found[:count]:
            number = awake[place]
            if table.rows[number, OWNER] != owner:
                extent = max(extent, _gap(own, spheres[place]) + own[3] + spheres[place, 3])
            if number == body or not is_visible(pairs, slot, number):
                ranks[place] = inf
            elif _lacks(table, pairs, slot, number):
                # What yields cannot move the player, so it comes last.
                ranks[place] += yields[table.rows[number, KIND]] * _CAP * _STEP
            else:
                ranks[place] = inf
        chosen = int(_lacks(table, pairs, slot, body))
        exact.ids[viewer, 0] = body
        for _ in range(min(exact.ids.shape[1] - 1, count)):
            best = found[0]
            for place in found[:count]:
                if ranks[place] < ranks[best]:
                    best = place
            if ranks[best] < inf:
                exact.ids[viewer, chosen], ranks[best] = awake[best], inf
                chosen += 1
        for place in found[:count]:
            ranks[place] = inf
        exact.counts[viewer], exact.extents[viewer] = chosen, extent
