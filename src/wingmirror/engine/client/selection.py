"""Selecting the prediction set from a snapshot, by the rule in `sim/prediction_set.py`."""

from math import inf
from typing import NamedTuple

import numpy as np

from wingmirror.columns import copy_into
from wingmirror.engine.client.replica import Replica
from wingmirror.engine.client.settings import ClientSettings
from wingmirror.engine.client.spheres import Bodies
from wingmirror.engine.kernels import Flags1, Floats1, Floats2, Ints1, Ints2, kernel
from wingmirror.engine.protocol.rows import CARRIER, DORMANT, KIND, OWNER, SEAT
from wingmirror.engine.sim.prediction_set import (
    RADIUS,
    REACH,
    SPEED,
    SPHERE_COLUMNS,
    gap,
    rank_second_hand,
    reach,
    take_best,
)


class PredictionSet(NamedTuple):
    """The ids that a client simulates, and those around them, until the next snapshot."""

    simulated: set[int]
    # Remotes that belong in the present, or will by the time that a blend is over.
    present: set[int]
    # All that is near enough to need a body. A moving twin that is further off is guided.
    near: set[int]
    # The dormant and fixed bodies that the player owns, or could touch as soon.
    obstacles: set[int]


NO_TWINS = PredictionSet(set(), set(), set(), set())
_SIMULATED, _PRESENT, _NEAR, _OBSTACLES = range(4)


class _Player(NamedTuple):
    character: int
    # The character's carrier, or else the character itself.
    body: int
    # The seconds to look ahead, and those that a change of timeline takes.
    horizon: float
    blend: float
    # Metres within which a moving twin keeps its body.
    body_distance: float


class _Search(NamedTuple):
    """Scratch space for `rank_second_hand`, in the order of the replica's ids."""

    spheres: Floats2
    ranks: Floats1
    found: Ints1


def other_players(replica: Replica, character: int) -> set[int]:
    """Return the other players, or the vehicles that they are in, unless this one drives that."""
    ids = replica.ids
    players = ids[(replica.rows[ids, OWNER] == ids + 1) & (ids != character)]
    carriers = replica.rows[players, CARRIER]
    bodies = set(np.where(carriers > 0, carriers - 1, players).tolist())
    if replica.rows[character, SEAT] == 0:
        bodies.discard(replica.rows[character, CARRIER] - 1)
    return bodies


def select(
    replica: Replica,
    character: int,
    horizon: float,
    blend: float,
    excluded: set[int],
    settings: ClientSettings,
) -> PredictionSet:
    """Select around the body that the character is, or rides in, and never one of the `excluded`.

    `horizon` is the seconds to look ahead, and `blend` those that a change of timeline takes.
    """
    carrier = replica.rows.item(character, CARRIER) - 1
    body = character if carrier < 0 else carrier
    if body not in replica or replica.rows.item(body, CARRIER):
        return NO_TWINS
    player = _Player(character, body, horizon, blend, settings.body_distance)
    bodies, is_movable, count = replica.bodies, replica.layout.is_movable, len(replica.ids)
    is_excluded = np.isin(bodies.ids, list(excluded)) if excluded else np.zeros(count, bool)
    search = _Search(np.empty((count, SPHERE_COLUMNS)), np.empty(count), np.empty(count, np.int64))
    lists = np.empty((len(PredictionSet._fields), count), np.int64)
    sizes = _select(lists, search, bodies, is_movable, is_excluded, player)
    chosen = PredictionSet(*[set(lists[at, :size].tolist()) for at, size in enumerate(sizes)])
    chosen.present.update(chosen.simulated)
    if settings.simulate_everything:
        rows = replica.rows[bodies.ids]
        is_free = is_movable[rows[:, KIND]] & ((rows[:, DORMANT] | rows[:, CARRIER]) == 0)
        return chosen._replace(simulated=set(bodies.ids[is_free & ~is_excluded].tolist()))
    return chosen


@kernel
def _select(
    lists: Ints2,
    search: _Search,
    bodies: Bodies,
    is_movable: Flags1,
    is_excluded: Flags1,
    player: _Player,
) -> tuple[int, int, int, int]:
    """Write the ids of a `PredictionSet` in a row of `lists` for each part, and count them.

    A body is free if it may be simulated. A dormant one is not, but it can be pushed, so what is
    in its reach can be chosen. `is_movable` is by kind, and `is_excluded` in the order of the ids.
    """
    own, first = bodies.spheres[player.body], 0
    simulated = present = near = obstacles = 0
    for index, number in enumerate(bodies.ids):
        row, sphere = bodies.rows[number], bodies.spheres[number]
        copy_into(search.spheres[index], sphere)
        search.ranks[index] = inf
        if row[CARRIER]:
            continue
        if not is_movable[row[KIND]]:
            search.spheres[index, RADIUS] = -inf
        is_free = is_movable[row[KIND]] and not row[DORMANT] and not is_excluded[index]
        # What the player owns, such as a shot in flight, stays in the present wherever it goes.
        is_owned = row[OWNER] == player.character + 1
        between = gap(own, sphere)
        in_reach = between < reach(own[SPEED], sphere[SPEED], player.horizon)
        is_soon = between < reach(own[SPEED], sphere[SPEED], player.horizon + player.blend)
        if (in_reach and is_movable[row[KIND]]) or (is_owned and is_free):
            search.ranks[index], search.found[first], first = 0.0, index, first + 1
            if is_free:
                lists[_SIMULATED, simulated], simulated = number, simulated + 1
        if is_free and (is_soon or is_owned):
            lists[_PRESENT, present], present = number, present + 1
        elif is_soon or is_owned:
            lists[_OBSTACLES, obstacles], obstacles = number, obstacles + 1
        if not row[DORMANT] and (is_soon or between < player.body_distance):
            lists[_NEAR, near], near = number, near + 1

    # All that is in the reach of the player's own body is among the first already.
    is_alone = first == 1 and bodies.ids[search.found[0]] == player.body
    count = first
    if not is_alone:
        count = rank_second_hand(search.spheres, search.ranks, search.found, first, player.horizon)
    for _ in range(count - first):
        index = take_best(search.ranks, search.found[first:count])
        number = bodies.ids[index]
        is_free = not bodies.rows[number, DORMANT] and not is_excluded[index]
        if is_free and simulated < REACH.simulated_cap:
            lists[_SIMULATED, simulated], simulated = number, simulated + 1
    return simulated, present, near, obstacles
