"""Delta compression: sending each entity as its difference from a row that the client has.

That row is the baseline: the newest that the client has acknowledged (`baselines.py`). Both ends
move it on as it was going, so a body that moves steadily differs from it in few columns, and by
little. Only those columns are sent, after a mask that says which they are.

The body of a snapshot is a list of entries in order of id. Each is a delta, a removal, or a note
that the entity has changed but was left out. Its numbers are varints made of nibbles, because most
are too small to deserve a byte. docs/protocol.md gives the format, with an example.

A server writes a body in a kernel: `set_delta` for each entity, and then `encode`. A client reads
it in `delta_decoding.py`.
"""

from typing import NamedTuple, Self

import numpy as np

from wingmirror.engine.kernels import Bytes1, Flags1, Ints1, Ints2
from wingmirror.engine.protocol.baselines import PLANE, drift
from wingmirror.engine.sim.time import SNAPSHOT_INTERVAL_TICKS

# The longest varint, which holds 54 bits.
MAX_NIBBLES = 18
# An entry's code says what it is. That of a delta is `FIRST_DELTA` plus its mask.
LEFT_OUT, REMOVED, FIRST_DELTA = 0, 1, 2
# An entry's head is the number of ids skipped since the entry before, shifted by `GAP_SHIFT`, plus
# two flags. `IN_A_BYTE`: it is a delta whose mask is a plain byte, in place of a code. `NEW_AGE`:
# its baseline's age is not that of the delta before it.
IN_A_BYTE, NEW_AGE, GAP_SHIFT = 1, 2, 2
# A body that is not empty starts with the number of masks that are bytes, in this many bytes.
LEAD_BYTES = 2
# By column, its bit in a mask. The first byte holds all that changes as a body corners on level
# ground. Then come its height, the first three fields, and the motion that a far row rounds.
MASK_BITS = np.r_[0:6, 8, 6, 7, 12:15, 9:12, 15 : 3 * MAX_NIBBLES]


# Varints


def zigzag(value: int) -> int:
    """Return 0, 1, 2, 3, ... for 0, -1, 1, -2, ..., so that a small number stays small."""
    return (value << 1) ^ (value >> 63)


def varint_nibbles(value: int) -> int:
    """Return how many nibbles a number takes, which must not be negative."""
    # The usual lengths take no branch, because a processor cannot predict them.
    count = 1 + int(value > 7) + int(value > 63)
    while value >> 3 * count:
        count += 1
    return count


def write_varint(out: Bytes1, at: int, value: int) -> int:
    """Write a number from the nibble `at` on, and return the nibble after it.

    Each nibble holds three bits of the number, the lowest first, and its top bit says that more
    follow. What is left of the last byte reads as one more number, a zero.
    """
    while True:
        nibble = value & 7 | 8 * (value > 7)
        out[at >> 1] = out[at >> 1] | nibble if at & 1 else nibble << 4
        at, value = at + 1, value >> 3
        if not value:
            return at


# Writing a body


class Entries(NamedTuple):
    """Scratch space for all that one snapshot could say, with an item for each entity."""

    ids: Ints1
    codes: Ints1
    # The nibbles that the entry takes, apart from its head and its age.
    costs: Ints1
    # Of a delta: its baseline's age in snapshot intervals, and the differences that are not zero.
    ages: Ints1
    differences: Ints2
    difference_counts: Ints1
    # An entry that is listed but not sent is written as left out.
    listed: Flags1
    sent: Flags1

    @classmethod
    def allocate(cls, count: int, width: int) -> Self:
        ids, codes, costs, ages, counts = np.zeros((5, count), np.int64)
        listed, sent = np.zeros((2, count), bool)
        return cls(
            ids, codes, costs, ages, np.zeros((count, width), np.int64), counts, listed, sent
        )


def set_removal(entries: Entries, at: int) -> None:
    """Make an entry tell the client to forget its entity."""
    entries.codes[at], entries.costs[at], entries.difference_counts[at] = REMOVED, 1, 0
    entries.listed[at] = entries.sent[at] = True


def set_delta(entries: Entries, at: int, row: Ints1, expected: Ints1, age_ticks: int) -> None:
    """Make an entry the difference between a row and its extrapolated baseline, `expected`.

    With no baseline, the age is 0 and `expected` is zeros. This changes `expected`.
    """
    # x, y and the heading come first in a row, and then their three rates. A rate that has changed
    # since the baseline says how far its pose has drifted from the extrapolation, so expect that.
    for axis in range(PLANE):
        expected[axis] += drift(row[PLANE + axis] - expected[PLANE + axis], age_ticks, axis)
    differences, code, count, cost = entries.differences[at], FIRST_DELTA, 0, 0
    # This loop has no branch, because a processor cannot predict which columns differ.
    for column in range(len(row)):
        difference = differences[count] = row[column] - expected[column]
        code += int(difference != 0) << MASK_BITS[column]
        count += int(difference != 0)
    for index in range(count):
        number = differences[index] = zigzag(differences[index]) - 1
        cost += varint_nibbles(number)
    cost += 2 if _is_best_in_a_byte(code) else varint_nibbles(code)
    entries.codes[at], entries.costs[at], entries.difference_counts[at] = code, cost, count
    entries.ages[at] = age_ticks // SNAPSHOT_INTERVAL_TICKS
    entries.listed[at] = entries.sent[at] = True


def _is_best_in_a_byte(code: int) -> bool:
    """Return whether a code would take three nibbles, and its mask has no more than eight bits."""
    return 64 <= code < FIRST_DELTA + 256


def body_nibbles(entries: Entries, count: int) -> int:
    """Return the size in nibbles of what `encode` would write for the first so many entries."""
    size, last_id, age = 0, -1, 0
    for at in range(count):
        if entries.listed[at]:
            size += varint_nibbles((entries.ids[at] - last_id - 1) << GAP_SHIFT)
            size += entries.costs[at] if entries.sent[at] else 1
            last_id = entries.ids[at]
            if entries.sent[at] and entries.codes[at] != REMOVED and entries.ages[at] != age:
                age = entries.ages[at]
                size += varint_nibbles(age)
    return size + 2 * LEAD_BYTES if size else 0


def encode(entries: Entries, count: int, out: Bytes1) -> tuple[int, int]:
    """Write a body of the first so many entries. Return how many it lists, and its bytes."""
    codes, ages, sent, listed, in_bytes = entries.codes, entries.ages, entries.sent, 0, 0
    # The masks that are bytes.
    for at in range(count):
        listed += int(entries.listed[at])
        if sent[at] and _is_best_in_a_byte(codes[at]):
            out[LEAD_BYTES + in_bytes] = codes[at] - FIRST_DELTA
            in_bytes += 1
    if not listed:
        return 0, 0
    out[0], out[1] = in_bytes >> 8, in_bytes & 255
    # The heads.
    end, last_id, age = 2 * (LEAD_BYTES + in_bytes), -1, 0
    for at in range(count):
        if entries.listed[at]:
            head, last_id = (entries.ids[at] - last_id - 1) << GAP_SHIFT, entries.ids[at]
            if sent[at] and codes[at] != REMOVED:
                head += IN_A_BYTE * _is_best_in_a_byte(codes[at]) + NEW_AGE * (ages[at] != age)
                age = ages[at]
            end = write_varint(out, end, head)
    # The other entries' codes.
    for at in range(count):
        if entries.listed[at] and not (sent[at] and _is_best_in_a_byte(codes[at])):
            end = write_varint(out, end, codes[at] if sent[at] else LEFT_OUT)
    # Each age that differs from the one before.
    age = 0
    for at in range(count):
        if sent[at] and codes[at] != REMOVED and ages[at] != age:
            age = ages[at]
            end = write_varint(out, end, age)
    # The differences.
    for at in range(count):
        if sent[at]:
            for index in range(entries.difference_counts[at]):
                end = write_varint(out, end, entries.differences[at, index])
    return listed, (end + 1) // 2
