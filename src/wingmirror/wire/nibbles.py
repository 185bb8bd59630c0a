"""Whole numbers as runs of nibbles, many at a time.

Each nibble holds three bits of a number, the lowest first, and its top bit says that more follow.
Most of what a snapshot says is a small difference, for which a whole byte would be a waste.
"""

from binascii import unhexlify
from itertools import pairwise

import numpy as np

from wingmirror.columns import Ints
from wingmirror.errors import ProtocolError

MAX_NIBBLES = 18
_THRESHOLDS = 8 ** np.arange(1, MAX_NIBBLES, dtype=np.int64)
_HEX = np.frombuffer(b"0123456789abcdef", np.uint8)


def zigzag(values: Ints) -> Ints:
    """0, -1, 1, -2, ... become 0, 1, 2, 3, ..."""
    return (values << 1) ^ (values >> 63)


def unzigzag(values: Ints) -> Ints:
    return (values >> 1) ^ -(values & 1)


def lengths(values: Ints) -> Ints:
    """How many nibbles each of these non-negative numbers takes."""
    return np.searchsorted(_THRESHOLDS, values, side="right") + 1


def spell(values: Ints, cuts: Ints) -> list[bytes]:
    """The numbers between each two cuts as hexadecimal digits, which can be joined at any digit."""
    counts = lengths(values)
    bounds = np.concatenate(([0], np.cumsum(counts)))
    shifts = 3 * (np.arange(bounds[-1]) - np.repeat(bounds[:-1], counts))
    rest = np.repeat(values, counts) >> shifts
    digits = _HEX[(rest & 7) | ((rest > 7) << 3)].tobytes()
    at = bounds[cuts].tolist()
    return [digits[start:end] for start, end in pairwise(at)]


def pack(digits: bytes) -> bytes:
    """Two nibbles to a byte. Padding reads as one more number, a zero."""
    return unhexlify(digits + b"0" * (len(digits) % 2))


def unpack(data: bytes) -> Ints:
    if not data:
        return np.zeros(0, np.int64)
    octets = np.frombuffer(data, np.uint8)
    nibbles = np.empty(2 * len(octets), np.int64)
    nibbles[0::2], nibbles[1::2] = octets >> 4, octets & 15
    ends = np.flatnonzero(nibbles < 8) + 1
    if nibbles[-1] >= 8:
        raise ProtocolError("a number is cut short")
    starts = np.concatenate(([0], ends[:-1]))
    counts = ends - starts
    if counts.max() > MAX_NIBBLES:
        raise ProtocolError("a number is too long")
    shifts = 3 * (np.arange(len(nibbles)) - np.repeat(starts, counts))
    return np.add.reduceat((nibbles & 7) << shifts, starts)
