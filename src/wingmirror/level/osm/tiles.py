"""Cuts the map into tiles, so that no shape ever spans the whole town.

A town's streets are one polygon with a hole for every block, and the cost of buffering or joining
such a polygon grows faster than its size. Each tile is worked on alone, with a margin around it,
and only the results, which are small, are joined again.
"""

import math
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
import shapely
from shapely import Polygon

from wingmirror.level.osm.shape_ops import Shape, ShapeIndex, valid

# The longest side of a tile, and the overlap that lets neighbours be joined, in metres.
_TILE = 500.0
_LAP = 0.1


@dataclass(frozen=True, slots=True)
class Tile:
    """A rectangle of the map, within a larger `window` that holds all that can affect it."""

    box: Shape
    window: Polygon

    def near(self, index: ShapeIndex) -> list[Shape]:
        """Return what the window holds of the indexed shapes."""
        shapes = index.tree.geometries[np.sort(index.tree.query(self.window))]
        boxes, (west, south, east, north) = shapely.bounds(shapes), self.window.bounds
        is_cut = ((boxes[:, :2] < (west, south)) | (boxes[:, 2:] > (east, north))).any(axis=1)
        return [*shapes[~is_cut], *(_clipped(shape, self.window) for shape in shapes[is_cut])]

    def own(self, shape: Shape) -> Shape:
        """Return the part of a shape that is this tile's."""
        return _clipped(shape, self.box)


def _clipped(shape: Shape, box: Shape) -> Shape:
    return valid(shape).intersection(box)


def tiles_of(land: Polygon, reach: float) -> list[Tile]:
    """Return tiles that cover the land, whose windows are `reach` metres larger on every side."""

    def spans(low: float, high: float) -> list[tuple[float, float]]:
        return list(pairwise(np.linspace(low, high, math.ceil((high - low) / _TILE) + 1).tolist()))

    west, south, east, north = land.bounds
    return [
        Tile(
            shapely.box(x0 - _LAP, y0 - _LAP, x1 + _LAP, y1 + _LAP).intersection(land),
            shapely.box(x0 - reach, y0 - reach, x1 + reach, y1 + reach),
        )
        for (x0, x1), (y0, y1) in product(spans(west, east), spans(south, north))
    ]
