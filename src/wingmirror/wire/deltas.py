"""The body of a snapshot: a list of entities, each left out, removed, or a delta.

A server writes one in a kernel, entry by entry. A client reads one with NumPy.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from wingmirror.columns import Ints
from wingmirror.errors import ProtocolError
from wingmirror.kernels import Bytes1, Flags1, Ints1, Ints2
from wingmirror.wire import nibbles
from wingmirror.wire.baselines import MAX_AGE_TICKS, Baselines
from wingmirror.wire.nibbles import length, put, zigzag
from wingmirror.world.ids import MAX_ENTITIES
from wingmirror.world.time import SNAPSHOT_INTERVAL_TICKS

# An entry's code. That of a delta is the mask of its changed columns plus FIRST_DELTA.
LEFT_OUT, REMOVED, FIRST_DELTA = 0, 1, 2


class Entries(NamedTuple):
    """Room for what could be said in one body, in order of id."""

    ids: Ints1
    codes: Ints1
    # In nibbles, apart from the id.
    costs: Ints1
    # What follows the code: the baseline's age, and then the differences.
    numbers: Ints2
    counts: Ints1
    # Listed but not sent is left out.
    listed: Flags1
    sent: Flags1

    @classmethod
    def room(cls, count: int, width: int) -> Self:
        ids, codes, costs, counts = np.zeros((4, count), np.int64)
        listed, sent = np.zeros((2, count), bool)
        return cls(ids, codes, costs, np.zeros((count, width + 1), np.int64), counts, listed, sent)


def enter_removal(entries: Entries, at: int) -> None:
    entries.codes[at], entries.costs[at], entries.counts[at] = REMOVED, 1, 0
    entries.listed[at] = entries.sent[at] = True


def enter_delta(entries: Entries, at: int, row: Ints1, expected: Ints1, age: int) -> None:
    numbers = entries.numbers[at]
    numbers[0] = age // SNAPSHOT_INTERVAL_TICKS
    code, count, cost = FIRST_DELTA, 1, length(numbers[0])
    for column in range(len(row)):
        if row[column] != expected[column]:
            number = numbers[count] = zigzag(row[column] - expected[column])
            code, count, cost = code + (1 << column), count + 1, cost + length(number)
    entries.codes[at], entries.costs[at], entries.counts[at] = code, cost + length(code), count
    entries.listed[at] = entries.sent[at] = True


def size_of(entries: Entries, count: int) -> int:
    """In nibbles, with the first so many entries."""
    size, last = 0, -1
    for at in range(count):
        if entries.listed[at]:
            size += length(entries.ids[at] - last - 1)
            size += entries.costs[at] if entries.sent[at] else 1
            last = entries.ids[at]
    return size


def encode(entries: Entries, count: int, out: Bytes1) -> tuple[int, int]:
    """Write the first so many entries. Returns how many are listed, and how many bytes it took."""
    end, listed, last = 0, 0, -1
    for at in range(count):
        if entries.listed[at]:
            end = put(out, end, entries.ids[at] - last - 1)
            listed, last = listed + 1, entries.ids[at]
    for at in range(count):
        if entries.listed[at]:
            end = put(out, end, entries.codes[at] if entries.sent[at] else LEFT_OUT)
    for at in range(count):
        if entries.sent[at] and entries.counts[at]:
            end = put(out, end, entries.numbers[at, 0])
    for at in range(count):
        if entries.sent[at]:
            for place in range(1, entries.counts[at]):
                end = put(out, end, entries.numbers[at, place])
    return listed, (end + 1) // 2


@dataclass(frozen=True, slots=True)
class Changes:
    """A decoded body. An entity that it does not mention is as the client last heard."""

    left_out: Ints
    removed: Ints
    ids: Ints
    rows: Ints


def decode(tick: int, count: int, body: bytes, baselines: Baselines, width: int) -> Changes:
    numbers = nibbles.unpack(body)
    if len(numbers) < 2 * count:
        raise ProtocolError("a snapshot is shorter than its list of entities")
    listed = np.cumsum(np.minimum(numbers[:count], MAX_ENTITIES) + 1) - 1
    codes = numbers[count : 2 * count]
    is_delta = codes >= FIRST_DELTA
    ids, masks = listed[is_delta], codes[is_delta] - FIRST_DELTA
    ages = numbers[2 * count : 2 * count + len(ids)] * SNAPSHOT_INTERVAL_TICKS
    changed = (masks[:, None] >> np.arange(width) & 1).astype(bool)
    values = numbers[2 * count + len(ids) :]
    wanted = np.count_nonzero(changed)
    if len(ages) < len(ids) or not wanted <= len(values) <= wanted + 1:
        raise ProtocolError("a snapshot's length does not match its masks")
    if count and (listed[-1] >= MAX_ENTITIES or (ages > MAX_AGE_TICKS).any()):
        raise ProtocolError("a snapshot names an id or a baseline that is out of range")
    rows = baselines.expected(tick, ids, ages)
    rows[changed] += nibbles.unzigzag(values[:wanted])
    return Changes(listed[codes == LEFT_OUT], listed[codes == REMOVED], ids, rows)
