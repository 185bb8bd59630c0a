"""Exact states: which bodies a client is sent at full precision, beside their quantised rows.

Contact between boxes amplifies rounding, so whatever a client is about to touch must be resimulated
from the very state that the server had. The server finds those bodies by the same rule as the
client does (`sim/prediction_set.py`), and sends the nearest few. Kernels call the functions here.
"""

from math import inf
from typing import NamedTuple, Self

import numpy as np

from wingmirror.engine.kernels import Floats1, Floats2, Ints1
from wingmirror.engine.protocol.rows import KIND, OWNER, RowLayout
from wingmirror.engine.server.capture import EntityColumns, anchor_of
from wingmirror.engine.server.connection_state import Uplink
from wingmirror.engine.server.interest_management import InterestSets, is_visible, lacks_exact_state
from wingmirror.engine.sim.entity import Kind
from wingmirror.engine.sim.prediction_set import (
    RADIUS,
    RANK_STEP,
    REACH,
    SPEED,
    SPHERE_COLUMNS,
    gap,
    measure,
    rank_second_hand,
    reach,
    take_best,
)
from wingmirror.engine.sim.time import DT, SNAPSHOT_INTERVAL_TICKS, TICK_RATE


class Viewer(NamedTuple):
    """The client that a snapshot is being written for."""

    slot: int
    character: int
    # The character's carrier, or else the character itself.
    body: int
    # How many seconds the client looks ahead when it chooses what to simulate.
    horizon: float
    # The tick of the snapshot.
    tick: int


def viewer_of(
    slot: int, character: int, uplink: Uplink, entities: EntityColumns, tick: int
) -> Viewer:
    """Return a client as a viewer, with the horizon that its input packets show it to have."""
    horizon = (min(uplink.lead_ticks, TICK_RATE) + SNAPSHOT_INTERVAL_TICKS) * DT
    return Viewer(slot, character, anchor_of(entities, character), horizon, tick)


class ExactChoice(NamedTuple):
    """The bodies whose exact states one client is sent."""

    ids: Ints1
    # Metres to the furthest body that the client is likely to simulate, and does not own.
    simulated_extent: float


class ExactSearch(NamedTuple):
    """Scratch space for `choose_exact`. The first arrays are by index among the awake bodies."""

    # Each one's sphere, with one more for the viewer's own body.
    spheres: Floats2
    # Each one's rank, where lower comes first. It is infinity for those that were not found.
    ranks: Floats1
    # The indices of those that were found, and the ids of those that were chosen.
    found: Ints1
    chosen: Ints1
    # These two are by kind.
    radii: Floats1
    handicaps: Floats1

    @classmethod
    def allocate(cls, layout: RowLayout, count: int, most_others: int) -> Self:
        """Return space to choose the viewer's body and `most_others` from among `count` bodies."""
        spheres, ranks = np.empty((count + 1, SPHERE_COLUMNS)), np.empty(count)
        found, chosen = np.empty(count, np.int64), np.empty(most_others + 1, np.int64)
        handicaps = np.array(list(map(_handicap, layout.kinds)))
        return cls(spheres, ranks, found, chosen, layout.radii, handicaps)


def _handicap(kind: Kind) -> float:
    """Return what is added to the rank of a body of some kind.

    One that yields cannot move the player, so it comes last. A client works a mover's state out.
    """
    return inf if kind.path else kind.solid.yields * REACH.simulated_cap * RANK_STEP


def measure_awake(search: ExactSearch, entities: EntityColumns, awake: Ints1) -> None:
    """Work out the spheres of the awake bodies. Call this once in a tick, before `choose_exact`."""
    for index in range(len(awake)):
        number, search.ranks[index] = awake[index], inf
        radius = search.radii[entities.rows[number, KIND]]
        measure(search.spheres[index], entities.states[number], radius)


def leave_out_unseen(search: ExactSearch, awake: Ints1, sets: InterestSets, slot: int) -> None:
    """Put the bodies that a client does not see out of all reach, until they are measured again.

    Otherwise a hidden one would show in which of the others are sent exactly, or as far rows.
    """
    for index in range(len(awake)):
        if not is_visible(sets, slot, awake[index]):
            search.spheres[index, RADIUS] = -inf


def choose_exact(
    search: ExactSearch, viewer: Viewer, entities: EntityColumns, awake: Ints1, sets: InterestSets
) -> ExactChoice:
    """Choose the viewer's own body, and the nearest that it simulates, if it lacks their states."""
    spheres, ranks, found = search.spheres, search.ranks[: len(awake)], search.found
    slot, body, owner, own = viewer.slot, viewer.body, viewer.character + 1, spheres[len(awake)]
    measure(own, entities.states[body], search.radii[entities.rows[body, KIND]])

    # Find what the client simulates: what it owns or has in reach, and what is in reach of those.
    count = 0
    for index in range(len(awake)):
        between = gap(own, spheres[index])
        if between < reach(own[SPEED], spheres[index, SPEED], viewer.horizon) or (
            entities.rows[awake[index], OWNER] == owner and between < inf
        ):
            ranks[index], found[count] = between, index
            count += 1
    count = rank_second_hand(spheres, ranks, found, count, viewer.horizon)

    # Leave out those that it needs no exact state of.
    extent = 0.0
    for index in found[:count]:
        number = awake[index]
        if entities.rows[number, OWNER] != owner:
            extent = max(extent, gap(own, spheres[index]) + own[RADIUS] + spheres[index, RADIUS])
        if (
            number != body
            and is_visible(sets, slot, number)
            and lacks_exact_state(sets, slot, number, entities.moved_at[number])
        ):
            ranks[index] += search.handicaps[entities.rows[number, KIND]]
        else:
            ranks[index] = inf

    # Take its own body, and then the best of the rest.
    ids, chosen = search.chosen, int(lacks_exact_state(sets, slot, body, entities.moved_at[body]))
    ids[0] = body
    for _ in range(min(len(ids) - 1, count)):
        best = take_best(ranks, found[:count])
        if best >= 0:
            ids[chosen], chosen = awake[best], chosen + 1
    for index in found[:count]:
        ranks[index] = inf
    return ExactChoice(ids[:chosen], extent)
