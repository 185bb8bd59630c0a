"""Which twins to simulate, and which to draw in the present: chosen once for each snapshot."""

from dataclasses import dataclass

import numpy as np

from wingmirror.client.replica import Replica
from wingmirror.client.settings import ClientSettings, Remotes
from wingmirror.wire.rows import CARRIER, DORMANT, KIND, PLAYER
from wingmirror.world import reach
from wingmirror.world.grid import Ints


@dataclass(frozen=True, slots=True)
class Choice:
    simulated: set[int]
    # Remotes that belong in the present, or will by the time that a blend is over.
    present: set[int]


def _other_players(replica: Replica, character: int) -> Ints:
    """The bodies of the other players: their vehicles, or themselves."""
    ids = replica.ids
    players = ids[(replica.rows[ids, PLAYER] > 0) & (ids != character)]
    carriers = replica.rows[players, CARRIER]
    bodies: Ints = np.where(carriers > 0, carriers - 1, players)
    return bodies


def choose(
    replica: Replica,
    character: int,
    horizon: float,
    blend: float,
    remotes: Remotes,
    settings: ClientSettings,
) -> Choice:
    """Choose around the body that the character is, or rides in. Times are in seconds."""
    ids = replica.ids[replica.rows[replica.ids, CARRIER] == 0]
    focus = int(replica.rows[character, CARRIER]) - 1
    is_focus = ids == (character if focus < 0 else focus)
    if not is_focus.any():
        return Choice(set(), set())
    kinds = replica.rows[ids, KIND]
    every = reach.spheres(replica.states[ids], replica.layout.radii[kinds])
    own = every[is_focus]
    between = reach.gaps(own, every)
    # A dormant twin is never chosen, but it can be pushed, so what is in its reach can be.
    free = replica.rows[ids, DORMANT] == 0
    if remotes == "interpolated":
        free &= ~np.isin(ids, _other_players(replica, character))

    first = reach.in_reach(own, every, between, horizon)[0]
    simulated = first & free
    more = reach.second_hand(every, first, horizon)
    room = max(reach.REACH.simulated_cap - int(simulated.sum()), 0)
    simulated[more[free[more]][:room]] = True
    if remotes == "interpolated":
        return Choice(set(ids[simulated].tolist()), set())

    present = simulated | free & reach.in_reach(own, every, between, horizon + blend)[0]
    on_foot = np.array([kind.on_foot for kind in replica.layout.kinds])[kinds]
    if on_foot[is_focus][0] or own[0, 4] < settings.harmful_speed:
        present &= ~on_foot
    return Choice(set(ids[simulated].tolist()), set(ids[present].tolist()))
