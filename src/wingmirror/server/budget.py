"""Fitting more news than a datagram holds into one, by priority."""

import numpy as np

from wingmirror.columns import Floats, Ints
from wingmirror.wire import nibbles
from wingmirror.wire.deltas import Flags, id_gaps

# Priority is the time waited over the distance, plus this, so that the very nearest cannot starve
# the rest.
NEAR_METRES = 10.0
# What a client has yet to hear of counts as having waited this long: more than usual, so that it
# gets its turn, but not so long that a car park holds up what is already being drawn.
NEWS_TICKS = 16
# At most this share of a datagram goes to naming what was left out of it.
LEFT_OUT_SHARE = 0.25


def priorities(distances: Floats, waited_ticks: Ints, known: Flags, vital: Flags) -> Floats:
    scores = np.where(known, waited_ticks, NEWS_TICKS) / (NEAR_METRES + distances)
    return np.where(vital, np.inf, scores)


def _id_cost(ids: Ints) -> int:
    return int(nibbles.lengths(id_gaps(np.zeros_like(ids), ids)).sum())


def fit(
    ids: Ints, costs: Ints, scores: Floats, known: Flags, room: int
) -> tuple[Flags, Flags, bool]:
    """Which entries to list and which to send within `room` nibbles, and if the list is complete.

    Complete means that every known entity that is not sent is listed as left out.
    """
    order = np.argsort(-scores, kind="stable")
    reserved = _id_cost(ids[known]) + int(known.sum())
    complete = reserved <= room * LEFT_OUT_SHARE
    always = known & complete
    # An id's cost depends on its neighbours in the list: guess, measure, and trim if need be.
    spent = np.cumsum((costs + np.where(always, -1, 2))[order])
    allowed = room - reserved * complete
    while True:
        sent = np.zeros(len(ids), bool)
        sent[order[spent <= allowed]] = True
        listed = sent | always
        size = _id_cost(ids[listed]) + int(np.where(sent, costs, 1)[listed].sum())
        if size <= room:
            return listed, sent, complete
        allowed -= size - room
