"""Works out an area from what is left of its outline, when an export has cut some of it off.

A short gap is closed with a straight line. Any other open line divides the map in two, and nothing
in the line itself says which side is the area. That is told from what stands on each side: the
area's islands lie within it, and streets and houses do not stand in a lake.
"""

import cmath
import math
from dataclasses import dataclass
from functools import reduce

import numpy as np
import shapely
from shapely import LineString, Polygon

from wingmirror.level.osm.shape_ops import Shape, lines, union
from wingmirror.level.shapes import Shapes, places_of, xy

# An empty side has at most this share of the other's density of streets and buildings.
_EMPTY = 0.2
# The other side must be large enough, or the empty side may be empty by chance: at the other's
# density it would have held this many marks.
_EXPECTED = 3


@dataclass(frozen=True, slots=True)
class Remains:
    """What the map has of an outline: the lines of its outer ways, and those of its inner ways."""

    outer: list[LineString]
    inner: list[LineString]


def mended(remains: Remains) -> Shape:
    """Return the area with each of its open lines closed straight, as suits a building."""
    outer = _odd([_filled(places_of(line).tolist()) for line in _chains(remains.outer)])
    return union(
        [outer.difference(_odd([_filled(places_of(c).tolist()) for c in _chains(remains.inner)]))]
    )


class SideFinder:
    """Finds the area within a cut outline. `marks` are points on the streets and the buildings."""

    def __init__(self, land: Polygon, marks: Shapes) -> None:
        self._land, self._marks = land, shapely.STRtree(marks)

    def area(self, remains: Remains, *, is_wet: bool, is_open: bool) -> Shape | None:
        """Return the area, or None if its side cannot be told.

        Water has almost nothing built on it. Other open ground, such as a wood, has little.
        """
        outer, inner = _chains(remains.outer), _chains(remains.inner)
        crossing = [line for line in (*outer, *inner) if self._runs_off(line)]
        whole = Remains(*([c for c in some if not self._runs_off(c)] for some in (outer, inner)))
        if outer and not crossing:
            shape = union([mended(whole).intersection(self._land)])
            is_guess = not all(line.is_closed for line in outer)
            if not (is_wet and is_guess and self._is_emptier(self._rest(shape), than=shape)):
                return shape
            # A shore that nearly encircles a town is that of a peninsula.
            sides, whole = [shape, self._rest(shape)], Remains([], whole.inner)
        else:
            one = union([_odd([self._beside(line) for line in crossing]).intersection(self._land)])
            sides = [one, self._rest(one)]
        islands, others = mended(Remains(whole.inner, [])), mended(Remains(whole.outer, []))
        holes = islands.difference(others)
        if crossing and holes.intersection(self._land).area:
            sides = [max(sides, key=lambda side: side.intersection(holes).area)]
        elif not is_open:
            return None
        else:
            dry = [side.difference(islands) for side in sides]
            sides = [
                side
                for side, rest in zip(sides, dry, strict=True)
                if self._is_emptier(rest, than=self._rest(rest))
            ]
        return union([union([*sides, others]).difference(islands)]) if len(sides) == 1 else None

    def _rest(self, shape: Shape) -> Shape:
        return union([self._land.difference(shape)])

    def _is_emptier(self, shape: Shape, than: Shape) -> bool:
        if not (shape.area and than.area):
            return False
        here, there = (len(self._marks.query(side, "contains")) for side in (shape, than))
        expected = there * shape.area / than.area
        return expected >= _EXPECTED and here <= _EMPTY * expected

    def _runs_off(self, line: LineString) -> bool:
        """Return whether an open line's ends are nearer to the map's edge than to each other."""
        ends = shapely.get_point(line, [0, -1])
        to_edge = shapely.distance(ends, self._land.exterior) * shapely.contains(self._land, ends)
        return not line.is_closed and bool(to_edge.sum() < shapely.distance(*ends))

    def _beside(self, line: LineString) -> Shape:
        """Return all that lies to one side of a line whose ends go straight on out of the map."""
        path = places_of(line).tolist()
        radius = 4 * max(*map(abs, path), *np.abs(places_of(self._land)))
        first, last = (end + radius * self._outward(end) for end in (path[0], path[-1]))
        angles = cmath.phase(last) + np.linspace(0, cmath.phase(first / last) % math.tau, 17)[1:-1]
        return _filled([first, *path, last, *(radius * np.exp(1j * angles)).tolist()])

    def _outward(self, at: complex) -> complex:
        """Return the direction of the shortest way out of the map, or on away from it."""
        west, south, east, north = self._land.bounds
        ways = {-1: at.real - west, 1: east - at.real, -1j: at.imag - south, 1j: north - at.imag}
        return min(ways, key=ways.__getitem__)


def _chains(parts: list[LineString]) -> list[LineString]:
    return lines(shapely.line_merge(shapely.MultiLineString(parts)))


def _filled(path: list[complex]) -> Shape:
    """Return the inside of a ring by the even-odd rule."""
    return union([shapely.make_valid(Polygon(xy(path)))]) if len(set(path)) > 2 else Polygon()


def _odd(shapes: list[Shape]) -> Shape:
    """Return what lies in an odd number of the shapes."""
    while len(shapes) > 1:
        pairs = (shapes[first : first + 2] for first in range(0, len(shapes), 2))
        shapes = [union([reduce(shapely.symmetric_difference, pair)]) for pair in pairs]
    return shapes[0] if shapes else Polygon()
