"""Records: structs of named numbers that kernels change in place, and that Python can read.

A kernel cannot touch Python objects, so state that both need is declared as a `Record` class and
kept in a NumPy structured array. Either side reads a field as an attribute, as in `record.count`.
"""

import struct
from array import array
from collections.abc import Callable, Hashable, Iterable
from functools import cache
from itertools import starmap
from operator import attrgetter
from typing import Any, Protocol, TypeVar, cast, get_type_hints

import numpy as np


class Record:
    """The base of a record's declaration, which is never instantiated.

    A field is a number, another record, or an array of fixed length, as `Annotated[Ints1, 3]`.
    It starts with the value that the class gives it, or else as zero.
    """


R = TypeVar("R", bound=Record)


class Records(Protocol[R]):
    """An array of records of one class."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int) -> R: ...

    def __setitem__(self, index: int, record: R) -> None: ...


@cache
def dtype_of(cls: type) -> np.dtype[Any]:
    """Return the NumPy type of a record class."""
    parts: list[tuple[Any, ...]] = []
    for name, hint in get_type_hints(cls, include_extras=True).items():
        if hasattr(hint, "__metadata__"):
            number, _, length = hint.__metadata__
            parts.append((name, number, length))
        else:
            parts.append((name, dtype_of(hint) if issubclass(hint, Record) else hint))
    return np.dtype((np.record, np.dtype(parts, align=True)))


def zeroed(cls: type[R], count: int) -> Records[R]:
    """Return an array of records that are all zeros, and take no memory until they are written."""
    return cast("Records[R]", np.zeros(count, dtype_of(cast("Hashable", cls))))


def fresh(cls: type[R]) -> R:
    """Return one record with the starting values that its class declares."""
    records: Any = zeroed(cls, 1)
    for name, hint in get_type_hints(cls).items():
        if isinstance(hint, type) and issubclass(hint, Record):
            records[name] = fresh(hint)
        elif hasattr(cls, name):
            records[name] = getattr(cls, name)
    return cast("R", records[0])


def from_ints(cls: type[R], values: list[int]) -> Records[R]:
    """Return records whose fields are all `int`, given the values of one after another."""
    return cast("Records[R]", np.frombuffer(array("q", values), dtype_of(cast("Hashable", cls))))


def from_attributes(cls: type[R], objects: Iterable[object]) -> Records[R]:
    """Return a record for each object, whose fields are copies of its attributes of those names."""
    dtype, read, pack = _copier(cast("Hashable", cls))
    data = bytearray().join(starmap(pack, map(read, objects)))
    return cast("Records[R]", np.frombuffer(data, dtype))


@cache
def _copier(cls: type) -> tuple[np.dtype[Any], Callable[[object], Any], Callable[..., bytes]]:
    dtype, names = dtype_of(cls), get_type_hints(cls)
    # Both NumPy and `struct` lay the numbers out as C does, if the last is as wide as any.
    layout = struct.Struct("".join(dtype[name].char for name in names))
    assert layout.size == dtype.itemsize
    return dtype, attrgetter(*names), layout.pack


def first(records: Records[R], count: int) -> Records[R]:
    """Return a view of the first so many records."""
    return cast("Records[R]", cast("Any", records)[:count])


def as_tuples(records: Records[R], count: int) -> list[tuple[Any, ...]]:
    """Return the first so many records as plain tuples, which Python reads far faster."""
    tuples: list[tuple[Any, ...]] = cast("Any", first(records, count)).tolist()
    return tuples
