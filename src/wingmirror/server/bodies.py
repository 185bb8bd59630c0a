"""Writes the body of a snapshot for each client whose turn it is."""

from math import inf, isnan, sqrt
from typing import NamedTuple, Self

import numpy as np

from wingmirror.kernels import Bytes2, Flags1, Floats1, Ints1, Ints2, Ints3, kernel
from wingmirror.server.budget import fit, priority
from wingmirror.server.exact import Exact
from wingmirror.server.interest import (
    EXACT_STATE,
    FLIPPED_AT,
    SENT_AT,
    WAYS,
    Pairs,
    is_visible,
    owed,
)
from wingmirror.server.table import Columns
from wingmirror.wire.baselines import MAX_AGE_TICKS, Stored, find_row, move_on
from wingmirror.wire.deltas import Entries, encode, enter_delta, enter_removal, size_of
from wingmirror.wire.rows import CARRIER, OWNER, veil

# A viewer is sent the far row of a body that moves faster than this (m/s), and is further off than
# these metres, than anything that the viewer simulates, and than both can go in so many of its
# horizons. A client brings a remote into the present about three and a half horizons ahead.
FAR_SPEED, FAR_METRES, FAR_HORIZONS = 1.0, 25.0, 4.5
# Metres for the size of the two bodies, and for the client's near margin.
_FAR_MARGIN = 10.0


class Viewers(NamedTuple):
    slots: Ints1
    characters: Ints1
    horizons: Floats1
    # The nibbles that each one's body may take.
    rooms: Ints1


class Bodies(NamedTuple):
    """By viewer."""

    data: Bytes2
    # Rows of: its bytes, how many entries it lists, whether that list is complete, and where its
    # loads end. Those of all viewers follow one another.
    facts: Ints2
    loads: Ints1


class Desk(NamedTuple):
    """Room to work on one body."""

    entries: Entries
    is_far: Flags1
    known: Flags1
    scores: Floats1
    undecided: Ints1
    # As `owed` gives them, and the rows that they stand for.
    bases: Ints1
    expected: Ints2
    row: Ints1
    # By id: whether any of this tick's bodies has a delta for it.
    carried: Flags1

    @classmethod
    def room(cls, count: int, width: int) -> Self:
        is_far, known, carried = np.zeros((3, count), bool)
        undecided, bases = np.zeros((2, count), np.int64)
        expected, row = np.zeros((count, width), np.int64), np.zeros(width, np.int64)
        entries, scores = Entries.room(count, width), np.zeros(count)
        return cls(entries, is_far, known, scores, undecided, bases, expected, row, carried)


def _anchor(table: Columns, number: int) -> int:
    carrier: int = table.rows[number, CARRIER]
    return carrier - 1 if carrier else number


def _distance(a: Floats1, b: Floats1) -> float:
    return sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2)


def _speed(state: Floats1) -> float:
    return sqrt(state[7] ** 2 + state[8] ** 2 + state[9] ** 2)


def _fetch_baselines(desk: Desk, count: int, tick: int, baselines: Stored) -> None:
    """All at once, so that the waits for memory overlap. One that is too old becomes none."""
    places = desk.undecided
    for at in range(count):
        acked = desk.bases[at] >> 1
        if acked < 0 or tick - acked > MAX_AGE_TICKS:
            desk.bases[at] = places[at] = -1
        else:
            places[at] = find_row(baselines, acked, desk.entries.ids[at])
    for at in range(count):
        expected, row = desk.expected[at], baselines.rows[places[at]]
        for column in range(min(len(expected), len(row))):
            expected[column] = row[column] * (places[at] >= 0)


def _rank(
    desk: Desk, count: int, tick: int, table: Columns, stamps: Ints2, own: int, exact: Ints1
) -> None:
    for at in range(count):
        number = desk.entries.ids[at]
        anchor, removed = _anchor(table, number), not desk.entries.counts[at]
        # NaN is everywhere.
        is_vital = anchor == own or isnan(table.where[0, number])
        for each in exact:
            is_vital = is_vital or anchor == each
        distance = 0.0 if removed else _distance(table.states[anchor], table.states[own])
        sent_at = stamps[number, SENT_AT]
        desk.known[at] = removed or sent_at >= stamps[number, FLIPPED_AT]
        desk.scores[at] = inf if is_vital else priority(distance, tick - sent_at, desk.known[at])


@kernel
def write_bodies(
    out: Bodies,
    desk: Desk,
    tick: int,
    viewers: Viewers,
    exact: Exact,
    table: Columns,
    pairs: Pairs,
    baselines: Stored,
    veils: Ints3,
) -> None:
    entries, loads = desk.entries, 0
    for viewer in range(len(viewers.slots)):
        slot, owner = viewers.slots[viewer], viewers.characters[viewer] + 1
        stamps, own = pairs.stamps[slot], _anchor(table, owner - 1)
        seconds, own_speed = FAR_HORIZONS * viewers.horizons[viewer], _speed(table.states[own])
        near = max(FAR_METRES, exact.extents[viewer] + _FAR_MARGIN)
        count = owed(pairs, slot, table.changed_at, entries.ids, desk.bases)
        _fetch_baselines(desk, count, tick, baselines)
        for at in range(count):
            number, base = entries.ids[at], desk.bases[at]
            desk.is_far[at] = False
            if not is_visible(pairs, slot, number):
                enter_removal(entries, at)
                continue
            speed = _speed(table.states[number])
            if speed > FAR_SPEED and table.changed_at[number] == tick:
                reach = max(near, (own_speed + speed) * seconds + _FAR_MARGIN)
                is_far = _distance(table.states[number], table.states[own]) > reach
                desk.is_far[at] = is_far and table.rows[number, OWNER] != owner
            row, expected = desk.row, desk.expected[at]
            for column in range(len(row)):
                row[column] = table.rows[number, column]
            veil(row, owner, desk.is_far[at], veils)
            age = 0
            if base >= 0:
                age = tick - (base >> 1)
                veil(expected, owner, base & 1 == 1, veils)
                move_on(expected, age)
            enter_delta(entries, at, row, expected, age)

        complete, exact_ids = True, exact.ids[viewer, : exact.counts[viewer]]
        room = viewers.rooms[viewer]
        if size_of(entries, count) > room:
            _rank(desk, count, tick, table, stamps, own, exact_ids)
            complete = fit(entries, count, desk.scores, desk.known, room, desk.undecided)
        listed, size = encode(entries, count, out.data[viewer])

        for at in range(count):
            if entries.sent[at]:
                number = entries.ids[at]
                stamps[number, SENT_AT] = tick
                desk.carried[number] |= entries.counts[at] > 0
                out.loads[loads] = number * WAYS + desk.is_far[at]
                loads += 1
        for number in exact_ids:
            out.loads[loads] = number * WAYS + EXACT_STATE
            loads += 1
        facts = out.facts[viewer]
        facts[0], facts[1], facts[2], facts[3] = size, listed, complete, loads
