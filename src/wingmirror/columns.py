"""Helpers for columns: NumPy arrays that are indexed by entity id, and grow as ids are added."""

from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
A = TypeVar("A", bound=NDArray[Any])


def room_for(count: int) -> int:
    """Return a capacity for `count` items, with enough to spare that growing is rare."""
    return 64 + count + count // 4


def distinct(values: Ints) -> Ints:
    """Return the values sorted and without repeats. `np.unique` takes several times as long."""
    values = np.sort(values)
    keep = np.ones(len(values), bool)
    keep[1:] = values[1:] != values[:-1]
    return values[keep]


def copy_into(target: NDArray[Any], source: Any) -> None:
    """Copy numbers to the start of a row. This is for kernels, which cannot assign to a slice."""
    for column in range(len(source)):
        target[column] = source[column]


def binary_search(values: Ints, value: int) -> int:
    """Return the index of the last of some sorted values that is at most `value`, or else 0.

    This is for kernels, in which `np.searchsorted` would load 6 MB more of numba.
    """
    at, span = 0, len(values)
    while span > 1:
        half = span // 2
        at += half * (values[at + half] <= value)
        span -= half
    return at


def grown(array: A, *shape: int) -> A:
    """Return a copy whose leading axes have the larger sizes in `shape`, padded with zeros."""
    larger = np.zeros_like(array, shape=shape + array.shape[len(shape) :])
    larger[tuple(map(slice, array.shape))] = array
    return cast("A", larger)
