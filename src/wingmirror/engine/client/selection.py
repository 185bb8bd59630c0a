"""Selecting the prediction set from a snapshot, by the rule in `sim/prediction_set.py`."""

from typing import NamedTuple

import numpy as np

from wingmirror.engine.client.replica import Replica
from wingmirror.engine.client.settings import ClientSettings
from wingmirror.engine.protocol.rows import CARRIER, OWNER, SEAT
from wingmirror.engine.sim import prediction_set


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
    table = replica.sphere_table
    carrier = int(replica.rows[character, CARRIER]) - 1
    if (focus := table.find(character if carrier < 0 else carrier)) is None:
        return NO_TWINS
    ids, every, movable = table.ids, table.spheres, table.is_movable
    between = prediction_set.gaps(every[focus, None], every)[0]
    speeds = every[:, prediction_set.SPEED]
    # A dormant twin is never chosen, but it can be pushed, so what is in its reach can be.
    free = table.is_awake & movable
    if excluded:
        free &= ~np.isin(ids, list(excluded))

    # What the player owns, such as a shot in flight, stays in the present wherever it goes.
    owned = table.owners == character + 1
    first = (between < prediction_set.reach(speeds[focus], speeds, horizon)) & movable
    first |= free & owned
    simulated = first & free
    # All that is in the reach of the player's own body is among the first already.
    if np.count_nonzero(first) > int(first[focus]):
        pushable = every.copy(order="K")
        pushable[:, prediction_set.RADIUS][~movable] = -np.inf
        more = prediction_set.second_hand(pushable, first, horizon)
        room = max(prediction_set.REACH.simulated_cap - np.count_nonzero(simulated), 0)
        simulated[more[free[more]][:room]] = True

    soon = between < prediction_set.reach(speeds[focus], speeds, horizon + blend)
    present = simulated | free & soon
    near = table.is_awake & (soon | (between < settings.body_distance))
    obstacles = (soon | owned) & ~free
    if settings.simulate_everything:
        simulated = free
    masks = simulated, present, near, obstacles
    return PredictionSet(*[set(ids[mask].tolist()) for mask in masks])
