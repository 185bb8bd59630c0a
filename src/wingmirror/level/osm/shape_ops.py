"""The importer's operations on Shapely shapes, and their conversion to a level's rings and lines.

The operations always return valid shapes. They are slow on a polygon the size of a town, which
`tiles` exists to avoid.
"""

import cmath
from collections.abc import Iterable, Iterator

import numpy as np
import shapely
from shapely import LineString, Polygon
from shapely.geometry.base import BaseGeometry

from wingmirror.level.format import MAX_LINE_POINTS, Point, Ring

Shape = BaseGeometry
# Every coordinate is rounded to a multiple of this many metres.
GRID = 0.01
# Offcuts of fewer square metres than this are dropped, and such holes are filled.
SCRAP = 1.0


def _members(shape: Shape) -> Iterator[Shape]:
    for part in getattr(shape, "geoms", ()):
        yield from _members(part)
    if not hasattr(shape, "geoms") and not shape.is_empty:
        yield shape


def polygons(shape: Shape) -> list[Polygon]:
    """Return the polygons in a shape, however deeply it is nested."""
    return [part for part in _members(shape) if isinstance(part, Polygon)]


def lines(shape: Shape) -> list[LineString]:
    """Return the lines in a shape, however deeply it is nested."""
    return [part for part in _members(shape) if isinstance(part, LineString)]


def union(shapes: Iterable[Shape]) -> Shape:
    """Return the union of the shapes' polygons, which is an empty polygon if there are none."""
    parts = [part for shape in shapes for part in polygons(shape)]
    if not parts:
        return Polygon()
    if len(parts) == 1 and parts[0].is_valid:
        return parts[0]
    # This joins each cluster of touching parts alone, so scattered ones take linear time.
    return shapely.disjoint_subset_union_all(parts)


def valid(shape: Shape) -> Shape:
    """Return a shape repaired, since buffering and simplifying can make an outline cross itself."""
    if shape.is_valid:
        return shape
    return shapely.make_valid(shape, method="structure", keep_collapsed=False)


def simplified(shape: Shape, tolerance: float) -> Shape:
    return valid(shape.simplify(tolerance))


def grown(shape: Shape, metres: float) -> Shape:
    """Return a shape buffered by `metres`, or shrunk if that is negative."""
    return _buffered(shape, metres)


def closed(shape: Shape, radius: float) -> Shape:
    """Return the morphological closing: gaps too narrow for a disc of `radius` are filled."""
    return _buffered(shape, radius, -radius)


def opened(shape: Shape, radius: float) -> Shape:
    """Return the morphological opening: slivers too thin for a disc of `radius` are removed."""
    return _buffered(shape, -radius, radius, mitred=True)


def _buffered(shape: Shape, *distances: float, mitred: bool = False) -> Shape:
    for metres in distances:
        shape = valid(shape.buffer(metres, quad_segs=3, join_style="mitre" if mitred else "round"))
    return shape


class ShapeIndex:
    """A list of shapes with a spatial index, so that a query visits only the nearby ones."""

    def __init__(self, shapes: Iterable[Shape]) -> None:
        self.shapes = list(shapes)
        self.tree = shapely.STRtree(self.shapes)
        shapely.prepare(self.shapes)

    def touching(self, shape: Shape) -> list[Shape]:
        """Return the indexed shapes that intersect `shape`, in their original order."""
        near = (self.shapes[n] for n in sorted(self.tree.query(shape)))
        return [other for other in near if other.intersects(shape)]

    def cut_from(self, shape: Shape) -> Shape:
        """Return `shape` minus the indexed shapes."""
        near = self.touching(shape)
        return shape.difference(union(near)) if near else shape


def rings(
    shape: Shape, tolerance: float = 0.04, least: float = SCRAP
) -> Iterator[tuple[Ring, tuple[Ring, ...]]]:
    """Yield the outline and the holes of each polygon, simplified and rounded to the grid.

    A polygon with too many points for a level is split in halves. One of under `least` square
    metres is left out.
    """
    for rough in polygons(shape):
        holes = [hole for hole in rough.interiors if Polygon(hole).area >= SCRAP]
        simple = simplified(Polygon(rough.exterior, holes), tolerance)
        for part in polygons(shapely.set_precision(simple, GRID)):
            outline, *inner = (points_of(ring)[:-1] for ring in (part.exterior, *part.interiors))
            if max(map(len, (outline, *inner))) > MAX_LINE_POINTS:
                for half in _halves(part):
                    yield from rings(half, 0)
            elif part.area >= least:
                yield outline, tuple(inner)


def _halves(shape: Shape) -> list[Shape]:
    west, south, east, north = shape.bounds
    if east - west > north - south:
        half = shapely.box(west, south, round((west + east) / 2, 2), north)
    else:
        half = shapely.box(west, south, east, round((south + north) / 2, 2))
    return [shape.intersection(half), shape.difference(half)]


def points_of(line: Shape) -> tuple[Point, ...]:
    """Return a line's points rounded to the grid, with none repeating the one before it."""
    points = shapely.get_coordinates(line).round(2) + 0.0
    moved = np.append(True, np.diff(points, axis=0).any(axis=1))
    return tuple((x, y) for x, y in points[moved].tolist())


def polylines(line: Shape) -> Iterator[tuple[Point, ...]]:
    """Yield a line's points as `points_of` does, in runs that are short enough for a level."""
    points = points_of(line)
    for first in range(0, len(points) - 1, MAX_LINE_POINTS - 1):
        yield points[first : first + MAX_LINE_POINTS]


def spot(at: complex) -> shapely.Point:
    """Return a place as a Shapely point."""
    return shapely.Point(at.real, at.imag)


def middle(shape: Shape) -> complex:
    """Return a shape's centroid as a place."""
    return complex(*shape.centroid.coords[0])


def widest_circle(shape: Shape) -> tuple[complex, float]:
    """Return the centre and the radius of the largest circle within a shape."""
    spoke = shapely.maximum_inscribed_circle(shapely.MultiPolygon(polygons(shape)), 0.2)
    return complex(*spoke.coords[0]), float(spoke.length)


def pose_on(line: LineString, along: float) -> tuple[complex, complex]:
    """Return the point `along` metres along a line, and the line's mean direction there."""
    stops = np.clip([along - 2, along, along + 2], 0, line.length)
    x, y = shapely.get_coordinates(shapely.line_interpolate_point(line, stops)).T
    behind, at, ahead = (x + 1j * y).tolist()
    return at, cmath.rect(1, cmath.phase(ahead - behind))
