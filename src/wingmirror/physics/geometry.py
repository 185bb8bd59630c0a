"""The parts of a world that never move, as plain arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True)
class Heightfield:
    """Ground as a grid of heights.

    `heights[row, column]` stands at `origin + (column, row) * cell`. Each cell is two triangles,
    split from its south-west to its north-east corner.
    """

    origin: tuple[float, float]
    cell: float
    heights: NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Mesh:
    """A hollow surface: vertices (n, 3), and triangles (m, 3), anticlockwise from outside."""

    vertices: NDArray[np.float64]
    triangles: NDArray[np.int64]


@dataclass(frozen=True, slots=True)
class Geometry:
    """Everything static. Each hull is the solid convex hull of its points (n, 3)."""

    ground: Heightfield
    hulls: tuple[NDArray[np.float64], ...] = ()
    meshes: tuple[Mesh, ...] = ()
