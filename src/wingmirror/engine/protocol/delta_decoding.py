"""Reading the body of a snapshot, which undoes what `delta_compression.py` did to it."""

from typing import NamedTuple

import numpy as np

from wingmirror.columns import copy_into
from wingmirror.engine.kernels import Bytes1, Ints1, Ints2, kernel
from wingmirror.engine.protocol.baselines import (
    MAX_AGE_TICKS,
    PLANE,
    Baselines,
    StoredRows,
    drift,
    extrapolate,
    find_row,
)
from wingmirror.engine.protocol.delta_compression import (
    FIRST_DELTA,
    GAP_SHIFT,
    IN_A_BYTE,
    LEAD_BYTES,
    LEFT_OUT,
    MASK_BITS,
    MAX_NIBBLES,
    NEW_AGE,
    REMOVED,
)
from wingmirror.engine.sim.ids import MAX_ENTITIES
from wingmirror.engine.sim.time import SNAPSHOT_INTERVAL_TICKS
from wingmirror.errors import ProtocolError


class Changes(NamedTuple):
    """A decoded body. An entity that it does not mention is as the client last heard."""

    left_out: Ints1
    removed: Ints1
    ids: Ints1
    rows: Ints2


def decode(tick: int, count: int, body: bytes, baselines: Baselines, width: int) -> Changes:
    """Read the body of the snapshot of a tick, which lists `count` entries of rows so wide."""
    start = LEAD_BYTES + int.from_bytes(body[:LEAD_BYTES], "big")
    data, numbers = np.frombuffer(bytearray(body), np.uint8), np.empty(2 * len(body), np.int64)
    numbers = numbers[: read_varints(data[start:], numbers)]
    lists = np.empty((3, count), np.int64)
    out = Changes(lists[0], lists[1], lists[2], np.zeros((count, width), np.int64))
    try:
        left_out, removed, deltas = _read_entries(
            out, data[LEAD_BYTES:start], numbers, baselines.stored, tick
        )
    except LookupError:
        raise ProtocolError("a delta is against a row that was never stored") from None
    return Changes(
        out.left_out[:left_out], out.removed[:removed], out.ids[:deltas], out.rows[:deltas]
    )


def unzigzag(value: int) -> int:
    return (value >> 1) ^ -(value & 1)


@kernel
def read_varints(data: Bytes1, numbers: Ints1) -> int:
    """Write all the varints in some bytes into `numbers`, and return how many there are."""
    count = value = length = 0
    for at in range(2 * len(data)):
        nibble = int(np.int64(data[at >> 1])) >> (0 if at & 1 else 4) & 15
        if length == MAX_NIBBLES:
            raise ProtocolError("a number is too long")
        value, length = value | (nibble & 7) << 3 * length, length + 1
        if nibble < 8:
            numbers[count], count = value, count + 1
            value = length = 0
    if length:
        raise ProtocolError("a number is cut short")
    return count


@kernel
def _read_entries(
    out: Changes, masks: Bytes1, numbers: Ints1, baselines: StoredRows, tick: int
) -> tuple[int, int, int]:
    """Fill in an entry for each row of `out`. Return the counts of its three lists."""
    count = len(out.rows)
    # Each of these moves along one section of the body.
    next_mask, next_code = 0, count
    next_age, next_value = _find_sections(numbers, count, len(masks))
    left_out = removed = deltas = age_ticks = 0
    number = -1
    for at in range(count):
        head = int(numbers[at])
        number += (head >> GAP_SHIFT) + 1
        if head & IN_A_BYTE:
            code, next_mask = FIRST_DELTA + int(np.int64(masks[next_mask])), next_mask + 1
        else:
            code, next_code = int(numbers[next_code]), next_code + 1
        if head & NEW_AGE:
            age_ticks, next_age = int(numbers[next_age]) * SNAPSHOT_INTERVAL_TICKS, next_age + 1
        if number >= MAX_ENTITIES or age_ticks > MAX_AGE_TICKS:
            raise ProtocolError("a snapshot names an id or a baseline that is out of range")
        if code == LEFT_OUT:
            out.left_out[left_out], left_out = number, left_out + 1
        elif code == REMOVED:
            out.removed[removed], removed = number, removed + 1
        else:
            row = out.rows[deltas]
            out.ids[deltas], deltas = number, deltas + 1
            if age_ticks:
                baseline = baselines.rows[find_row(baselines, tick - age_ticks, number)]
                copy_into(row, baseline)
                extrapolate(row, age_ticks)
            next_value = _add_differences(row, code - FIRST_DELTA, numbers, next_value, age_ticks)
    # What is left of the last byte reads as one more number.
    if len(numbers) > next_value + 1:
        raise ProtocolError("a snapshot's length does not match its masks")
    return left_out, removed, deltas


def _find_sections(numbers: Ints1, count: int, mask_count: int) -> tuple[int, int]:
    """Return where the ages and the differences start, which the heads say."""
    in_bytes = new_ages = 0
    for head in numbers[:count]:
        in_bytes += int(head & IN_A_BYTE != 0)
        new_ages += int(head & NEW_AGE != 0)
    if in_bytes != mask_count:
        raise ProtocolError("a snapshot's bytes of masks do not match its entities")
    first_age = 2 * count - in_bytes
    if len(numbers) < first_age + new_ages:
        raise ProtocolError("a snapshot is shorter than its list of entities")
    return first_age, first_age + new_ages


def _add_differences(row: Ints1, mask: int, numbers: Ints1, at: int, age_ticks: int) -> int:
    """Add to a row the differences from `at` on, and return where the next row's start."""
    for column in range(len(row)):
        if not mask:
            break
        bit = 1 << int(MASK_BITS[column])
        if mask & bit:
            if at == len(numbers):
                raise ProtocolError("a snapshot's length does not match its masks")
            difference = unzigzag(numbers[at] + 1)
            row[column] += difference
            if PLANE <= column < 2 * PLANE:
                row[column - PLANE] += drift(difference, age_ticks, column - PLANE)
            mask, at = mask ^ bit, at + 1
    return at
