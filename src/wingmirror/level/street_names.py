"""Finds the name of the street or the square at a point, and where to write names on a map."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import shapely

from wingmirror.level.format import LevelData
from wingmirror.level.ground import half_width
from wingmirror.level.shapes import frame_of, lines_of, places_of, polygons_of

# A road or a place names the ground this many metres beyond its edge, where nothing else does.
_BESIDE = 14.0
# A street counts as straight where it strays by less than this many metres.
_STRAIGHT = 5.0


class Label(NamedTuple):
    """A name for a map, centred on a straight stretch that is `length` metres long."""

    text: str
    x: float
    y: float
    heading: float
    length: float


class StreetNames:
    """The names of a level's roads and places."""

    def __init__(self, level: LevelData) -> None:
        self._roads = [road for road in level.roads if road.name]
        self._places = [place for place in level.places if place.name]
        self._lines = shapely.STRtree(lines_of(self._roads))
        self._areas = shapely.STRtree(polygons_of(self._places))
        self._halves = np.array([half_width(road) for road in self._roads])
        self._reach = self._halves.max(initial=0) + _BESIDE

    def __bool__(self) -> bool:
        return bool(self._roads or self._places)

    def at(self, x: float, y: float) -> str:
        """Return the name of the road at a point, or else the place, or else one nearby."""
        spot = shapely.Point(x, y)
        near = self._lines.query(spot, "dwithin", self._reach)
        gaps = shapely.distance(spot, self._lines.geometries[near]) - self._halves[near]
        gap = gaps.min(initial=math.inf)
        if gap > 0 and len(around := self._areas.query(spot, "intersects")):
            smallest = around[shapely.area(self._areas.geometries[around]).argmin()]
            return self._places[int(smallest)].name
        if gap < _BESIDE:
            return self._roads[int(near[gaps.argmin()])].name
        beside = self._areas.query_nearest(spot, _BESIDE)
        return self._places[int(beside.min())].name if len(beside) else ""

    def labels(self) -> list[Label]:
        """Return a label for each place and each straight stretch of street, longest first."""
        streets = defaultdict(list)
        for road, line in zip(self._roads, self._lines.geometries, strict=True):
            streets[road.name].append(line)
        found = []
        for name, parts in streets.items():
            whole = shapely.line_merge(shapely.MultiLineString(parts))
            for line in shapely.get_parts(whole.simplify(_STRAIGHT)):
                corners = places_of(line)
                for start, step in zip(corners.tolist(), np.diff(corners).tolist(), strict=False):
                    at, heading = start + step / 2, math.atan2(step.imag, step.real)
                    found.append(Label(name, at.real, at.imag, heading, abs(step)))
        for place, area in zip(self._places, self._areas.geometries, strict=True):
            _, axis, length, _ = frame_of(area)
            x, y = area.point_on_surface().coords[0]
            found.append(Label(place.name, x, y, math.atan2(axis.imag, axis.real), length))
        return sorted(found, key=lambda label: -label.length)
