"""Whole numbers as runs of nibbles, many at a time.

Each nibble holds three bits of a number, the lowest first, and its top bit says that more follow.
Most of what a snapshot says is a small difference, for which a whole byte would be a waste.
"""

from binascii import unhexlify
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from wingmirror.columns import Ints
from wingmirror.errors import ProtocolError

MAX_NIBBLES = 18
_THRESHOLDS = 8 ** np.arange(1, MAX_NIBBLES, dtype=np.int64)
_SHORT_LENGTHS = np.searchsorted(_THRESHOLDS, np.arange(8**4), side="right") + 1
_HEX = np.frombuffer(b"0123456789abcdef", np.uint8)


def zigzag(values: Ints) -> Ints:
    """0, -1, 1, -2, ... become 0, 1, 2, 3, ..."""
    return (values << 1) ^ (values >> 63)


def unzigzag(values: Ints) -> Ints:
    return (values >> 1) ^ -(values & 1)


def lengths(values: Ints) -> Ints:
    """How many nibbles each of these non-negative numbers takes."""
    counts: Ints = _SHORT_LENGTHS.take(values, mode="clip")
    if len(long := np.flatnonzero(values >= len(_SHORT_LENGTHS))):
        counts[long] = np.searchsorted(_THRESHOLDS, values[long], side="right") + 1
    return counts


def digits(values: Ints) -> tuple[NDArray[np.uint8], Ints]:
    """The numbers as hexadecimal digits, and where each starts and the last one ends."""
    counts = lengths(values)
    bounds = np.concatenate(([0], counts.cumsum()))
    spelt, at = np.empty(bounds[-1], np.uint8), bounds[:-1]
    # Most are short, so each round has far fewer than the last.
    while len(values):
        more = values > 7
        spelt[at] = _HEX.take(values & 7 | more << 3)
        longer = np.flatnonzero(more)
        values, at = values[longer] >> 3, at[longer] + 1
    return spelt, bounds


def cut(spelt: NDArray[np.uint8], at: Ints) -> list[bytes]:
    text = spelt.tobytes()
    return [text[start:end] for start, end in pairwise(at.tolist())]


def spell(values: Ints, cuts: Ints) -> list[bytes]:
    """The digits of the numbers between each two cuts, which can be joined at any digit."""
    spelt, bounds = digits(values)
    return cut(spelt, bounds[cuts])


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
