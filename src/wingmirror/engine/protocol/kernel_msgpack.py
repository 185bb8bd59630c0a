"""The little of MessagePack that kernels need to write snapshots and to read input packets.

Everything else is encoded and decoded by msgspec. These are not, because that takes a round of
Python for each client, which adds 2 to 3 % to a tick for either.

A writer writes at the index `at`, and returns the index after what it wrote. A reader returns the
value there and the index after it. That index is `FAILED` if there is no such value, or if `at` was
`FAILED` already, so a series of reads needs only one check.
"""

import numpy as np

from wingmirror.engine.kernels import Bytes1

# The byte that each type starts with. The next wider form of a type is one higher.
_SHORT_ARRAY, _FALSE, _BYTES_8, _UINT_8, _ARRAY_16 = 0x90, 0xC2, 0xC4, 0xCC, 0xDC
_INT_8, _NEGATIVE = 0xD0, 0xE0
FAILED = -1


def _write(out: Bytes1, at: int, first_byte: int, value: int, size: int) -> int:
    """Write one byte, and then a value as `size` big-endian bytes."""
    out[at] = first_byte
    for index in range(size):
        out[at + size - index] = value >> 8 * index & 255
    return at + 1 + size


def write_uint(out: Bytes1, at: int, value: int) -> int:
    if value < 128:
        return _write(out, at, value, 0, 0)
    form = int(value >= 1 << 8) + int(value >= 1 << 16) + int(value >= 1 << 32)
    return _write(out, at, _UINT_8 + form, value, 1 << form)


def write_bool(out: Bytes1, at: int, value: bool) -> int:
    return _write(out, at, _FALSE + int(value), 0, 0)


def start_array(out: Bytes1, at: int, length: int) -> int:
    """Write the header of an array, whose items must follow."""
    if length < 16:
        return _write(out, at, _SHORT_ARRAY + length, 0, 0)
    return _write(out, at, _ARRAY_16, length, 2)


def start_bytes(out: Bytes1, at: int, length: int) -> int:
    """Write the header of a string of fewer than 65,536 bytes, which must follow."""
    form = int(length >= 1 << 8)
    return _write(out, at, _BYTES_8 + form, length, 1 << form)


def write_raw_float32(out: Bytes1, at: int, value: float) -> int:
    """Write the four little-endian bytes of a float32, as part of a string of bytes."""
    bits = np.int64(np.float32(value).view(np.uint32))
    for index in range(4):
        out[at + index] = bits >> 8 * index & 255
    return at + 4


def _read(data: Bytes1, at: int, size: int) -> tuple[int, int]:
    """Read `size` big-endian bytes. Eight that start with a set bit give a negative number."""
    if at + size > len(data):
        return 0, FAILED
    value = np.int64(0)
    for index in range(size):
        value = value << 8 | np.int64(data[at + index])
    return int(value), at + size


def read_int(data: Bytes1, at: int, low: int, beyond: int) -> tuple[int, int]:
    """Read a whole number in any of its forms, which must be from `low` and under `beyond`."""
    if not 0 <= at < len(data):
        return 0, FAILED
    value, end = int(data[at]), at + 1
    if value >= _NEGATIVE:
        value -= 256
    elif _UINT_8 <= value < _UINT_8 + 4:
        value, end = _read(data, end, 1 << value - _UINT_8)
        low = max(low, 0)
    elif _INT_8 <= value < _INT_8 + 4:
        size = 1 << value - _INT_8
        value, end = _read(data, end, size)
        if size < 8 and value >> 8 * size - 1:
            value -= 1 << 8 * size
    elif value >= 128:
        return 0, FAILED
    return (value, end) if low <= value < beyond else (0, FAILED)


def read_array_length(data: Bytes1, at: int) -> tuple[int, int]:
    """Read the header of an array. Its length is never more than the bytes that are left."""
    if not 0 <= at < len(data):
        return 0, FAILED
    first_byte = int(data[at])
    length, end = first_byte - _SHORT_ARRAY, at + 1
    if _ARRAY_16 <= first_byte < _ARRAY_16 + 2:
        length, end = _read(data, end, 2 << first_byte - _ARRAY_16)
    elif not 0 <= length < 16:
        return 0, FAILED
    return (length, end) if length <= len(data) - end else (0, FAILED)
