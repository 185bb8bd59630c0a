"""Which bodies a client is sent at full precision.

Contact between boxes amplifies rounding, so what a client is about to touch must start its replay
from the very state that the server had.
"""

import numpy as np

from wingmirror.columns import Floats, Ints
from wingmirror.server.interest import Interest
from wingmirror.server.table import Table
from wingmirror.wire.rows import KIND, OWNER
from wingmirror.world import reach


def choose_exact(
    table: Table, interest: Interest, slots: Ints, characters: Ints, horizons: Floats, most: int
) -> list[list[int]]:
    """For each viewer: its body, and the nearest that it owns or has in reach, if it lacks them."""
    awake, own = table.awake, table.anchors(characters)
    every = reach.spheres(table.states[awake], table.layout.radii[table.rows[awake, KIND]])
    viewers = reach.spheres(table.states[own], table.layout.radii[table.rows[own, KIND]])
    between = reach.gaps(viewers, every)
    near = reach.in_reach(viewers, every, between, horizons[:, None])
    near |= (table.rows[awake, OWNER] == characters[:, None] + 1) & np.isfinite(between)
    crowded = (near.sum(axis=1) > 1).tolist()

    def lacking(slot: int | Ints, ids: Ints) -> Ints:
        news_at = np.maximum(table.moved_at[ids], interest.flipped_at[slot, ids])
        return np.flatnonzero(interest.exact_acked[slot, ids] < news_at)

    chosen: list[list[int]] = [[] for _ in slots]
    for i in lacking(slots, own).tolist():
        chosen[i].append(int(own[i]))
    for i, slot in enumerate(slots.tolist()):
        if crowded[i]:
            first = np.flatnonzero(near[i])
            first = first[np.argsort(between[i, first], kind="stable")]
            ids = awake[np.concatenate((first, reach.second_hand(every, near[i], horizons[i])))]
            ids = ids[(ids != own[i]) & interest.visible[slot, ids]]
            ids = ids[lacking(slot, ids)]
            # What yields cannot move the player, so it comes last.
            ids = ids[np.argsort(table.layout.yields[table.rows[ids, KIND]], kind="stable")]
            chosen[i] += ids[:most].tolist()
    return chosen
