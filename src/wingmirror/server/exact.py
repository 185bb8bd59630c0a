"""Which bodies a client is sent at full precision.

Contact between boxes amplifies rounding, so what a client is about to touch must start its replay
from the very state that the server had. This follows the client's own choice of what to simulate,
for all the viewers of a tick at once.
"""

import numpy as np
from numpy.typing import NDArray

from wingmirror.columns import Floats, Ints
from wingmirror.server.interest import Interest
from wingmirror.server.table import Table
from wingmirror.wire.rows import KIND, OWNER
from wingmirror.world import reach
from wingmirror.world.reach import REACH

# Added to a gap for each step from the player, so that the order is by step and then by gap.
_STEP = 1e6


def _ranks(viewers: Floats, every: Floats, owned: NDArray[np.bool_], horizons: Floats) -> Floats:
    """For each viewer and each body, a number that orders those of note, or else infinity."""
    between = reach.gaps(viewers, every)
    near = reach.in_reach(viewers, every, between, horizons[:, None])
    ranks = np.where(near | np.isfinite(between) & owned, between, np.inf)
    rows, last = np.divmod(np.flatnonzero(ranks < np.inf), len(every))
    shoving = np.zeros(len(viewers), bool)
    shoving[rows[every[last, 4] > REACH.pushing_speed]] = True
    # What is in reach of the viewer's own body is known already.
    others = (every[last] != viewers[rows]).any(axis=1)
    rows, last = rows[others], last[others]
    for step in range(1, REACH.simulated_cap):
        if not len(rows):
            break
        some, seconds = every[last], horizons[rows, None]
        between = reach.gaps(some, every)
        links = (reach.in_reach if step == 1 else reach.in_a_row)(some, every, between, seconds)
        pair, found = np.divmod(np.flatnonzero(links), len(every))
        new = ranks[rows[pair], found] == np.inf
        pair, found = pair[new], found[new]
        np.minimum.at(ranks, (rows[pair], found), step * _STEP + between[pair, found])
        going_on = shoving & ((ranks < np.inf).sum(axis=1) < REACH.simulated_cap)
        rows, last = np.divmod(np.unique(rows[pair] * len(every) + found), len(every))
        rows, last = rows[going_on[rows]], last[going_on[rows]]
    return ranks


def choose_exact(
    table: Table, interest: Interest, slots: Ints, characters: Ints, horizons: Floats, most: int
) -> list[list[int]]:
    """For each viewer: its body, and the nearest that it owns or has in reach, if it lacks them."""
    awake, own = table.awake, table.anchors(characters)
    viewers, ids, order = np.arange(len(slots)), own, np.full(len(slots), -np.inf)
    if len(awake):
        layout, kinds = table.layout, table.rows[awake, KIND]
        ranks = _ranks(
            reach.spheres(table.states[own], layout.radii[table.rows[own, KIND]]),
            reach.spheres(table.states[awake], layout.radii[kinds]),
            table.rows[awake, OWNER] == characters[:, None] + 1,
            horizons,
        )
        rows, found = np.divmod(np.flatnonzero(ranks < np.inf), len(awake))
        others = awake[found] != own[rows]
        rows, found = rows[others], found[others]
        # What yields cannot move the player, so it comes last.
        late = layout.yields[kinds[found]] * REACH.simulated_cap * _STEP
        viewers, ids = np.concatenate((viewers, rows)), np.concatenate((ids, awake[found]))
        order = np.concatenate((order, ranks[rows, found] + late))

    visible, (flipped_at, _, _, exact_acked) = interest.standing(slots[viewers], ids)
    is_own = order == -np.inf
    lacking = (visible | is_own) & (exact_acked < np.maximum(table.moved_at[ids], flipped_at))
    picks = np.flatnonzero(lacking)
    picks = picks[np.argsort(order[picks], kind="stable")]
    chosen: list[list[int]] = [[] for _ in slots]
    room = (most + lacking[: len(slots)]).tolist()
    for viewer, number in zip(viewers[picks].tolist(), ids[picks].tolist(), strict=True):
        if len(chosen[viewer]) < room[viewer]:
            chosen[viewer].append(number)
    return chosen
