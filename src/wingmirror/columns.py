"""NumPy columns, and growing them with the ids that index them."""

from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
A = TypeVar("A", bound=NDArray[Any])


def room_for(count: int) -> int:
    """A capacity with enough to spare that growing is rare."""
    return 64 + count + count // 4


def distinct(values: Ints) -> Ints:
    """In order, each once. `np.unique` takes several times as long."""
    values = np.sort(values)
    keep = np.ones(len(values), bool)
    keep[1:] = values[1:] != values[:-1]
    return values[keep]


def grown(array: A, *shape: int) -> A:
    """A copy with larger leading axes, whose new cells are zero."""
    larger = np.zeros_like(array, shape=shape + array.shape[len(shape) :])
    larger[tuple(map(slice, array.shape))] = array
    return cast("A", larger)
