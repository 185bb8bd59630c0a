"""Geometry on the ground plan, for many things at once. Points and directions are complex."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wingmirror.columns import Floats, Ints

Points = NDArray[np.complex128]
Mask = NDArray[np.bool_]


def unit(vectors: Points) -> Points:
    """Zero stays zero."""
    return vectors / np.maximum(np.abs(vectors), 1e-9)


def close_pairs(some: Points, others: Points, radius: float) -> tuple[Ints, Ints]:
    """The indices of each two that are within a radius, in the order of `some`."""
    order = np.argsort(others.real, kind="stable")
    eastings = others.real[order]
    low = eastings.searchsorted(some.real - radius)
    counts = eastings.searchsorted(some.real + radius) - low
    first = np.repeat(np.arange(len(some)), counts)
    second = order[np.arange(len(first)) + (low + counts - counts.cumsum())[first]]
    close = np.abs(some[first] - others[second]) < radius
    return first[close], second[close]


def marked(count: int, indices: Ints) -> Mask:
    mask = np.zeros(count, bool)
    mask[indices] = True
    return mask


class Boxes(NamedTuple):
    """The footprints of entities, as columns."""

    ids: Ints
    at: Points
    facing: Points
    velocity: Points
    half_length: Floats
    half_width: Floats

    @staticmethod
    def of(ids: Ints, states: Floats, half_length: Floats, half_width: Floats) -> Boxes:
        east, north, _, x, y, z, w, vx, vy = states.T[:9]
        facing = unit(0.5 - y * y - z * z + 1j * (x * y + w * z))
        return Boxes(ids, east + 1j * north, facing, vx + 1j * vy, half_length, half_width)

    @staticmethod
    def join(*parts: Boxes) -> Boxes:
        return Boxes(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, which: Ints | Mask) -> Boxes:
        return Boxes._make(column[which] for column in self)

    def swept(self, seconds: float | Floats) -> Boxes:
        """Lengthened over the ground that each is about to cover, forwards or backwards."""
        half_travel = (self.velocity * self.facing.conj()).real * seconds / 2
        return self._replace(
            at=self.at + self.facing * half_travel,
            half_length=self.half_length + np.abs(half_travel),
        )

    def distances(self, points: Points) -> Floats:
        """From each box to each point in its row of points, or in one row that all share."""
        local = (points - self.at[:, None]) * self.facing.conj()[:, None]
        x = np.maximum(np.abs(local.real) - self.half_length[:, None], 0)
        y = np.maximum(np.abs(local.imag) - self.half_width[:, None], 0)
        distances: Floats = np.sqrt(x * x + y * y)
        return distances
