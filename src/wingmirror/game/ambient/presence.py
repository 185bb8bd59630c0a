"""Which members must be real bodies: those that a client may soon simulate, or that may be hit."""

from dataclasses import dataclass

import numpy as np

from wingmirror.game.ambient.plane import Boxes, Mask, close_pairs, marked


@dataclass(frozen=True, slots=True)
class PresenceSettings:
    # Seconds of travel. A client on a poor link looks 0.35 ahead, 0.3 more can pass
    # before the next decision takes effect, and the rest is for a worse link.
    seconds: float = 0.75
    # Metres around a player, beside that travel: a client's near margin twice over, and between
    # the two a parked car, through which the client's choice takes its second hop.
    player_margin: float = 10.0
    # Metres around any other body: a client's near margin, and one to spare.
    body_margin: float = 3.0
    # In a tighter bend than this (1/m) a car's corners swing out of the strip that it watches.
    swinging: float = 0.02
    # A body stays real this long after the need has passed, so that none flickers at the edge.
    linger_ticks: int = 60


PRESENCE = PresenceSettings()


def in_reach(members: Boxes, bodies: Boxes, margin: float) -> Mask:
    if not len(bodies.ids):
        return np.zeros(len(members.ids), bool)
    ours, theirs = (
        np.hypot(boxes.half_length, boxes.half_width) + np.abs(boxes.velocity) * PRESENCE.seconds
        for boxes in (members, bodies)
    )
    body, member = close_pairs(bodies.at, members.at, margin + theirs.max() + ours.max(initial=0))
    reached = np.abs(bodies.at[body] - members.at[member]) < margin + theirs[body] + ours[member]
    return marked(len(members.ids), member[reached])


def needs_body(members: Boxes, players: Boxes, loose: Boxes) -> Mask:
    """`loose` are the simulated bodies that do not keep out of the members' way."""
    first = in_reach(members, players, PRESENCE.player_margin)
    return first | in_reach(members, Boxes.join(members.take(first), loose), PRESENCE.body_margin)
