"""Which part of each road has lanes, and which roads lie wholly inside a junction."""

import cmath
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from wingmirror.level.curves import STRAIGHT, Path, as_points, cut, stations
from wingmirror.level.format import Footway, Point, Road
from wingmirror.level.ground import half_width
from wingmirror.level.lanes.settings import LANES
from wingmirror.level.shapes import lines_of

# Metres of a road over which the direction that it leaves a junction in is taken.
_CHORD = 8.0


@dataclass(slots=True, eq=False)
class Span:
    """A road, with the metres that the junctions take from its first end and from its last."""

    road: Road
    path: Path
    length: float
    trims: tuple[float, float] = (0.0, 0.0)
    # It has no lanes of its own, as connectors run along the whole of it.
    inner: bool = False

    @property
    def ends(self) -> tuple[Point, Point]:
        return self.road.points[0], self.road.points[-1]

    def leaving(self, end: int) -> Path:
        """Its line, from the first end (0) or from the last (1)."""
        return self.path[::-1] if end else self.path


def spans_of(roads: Sequence[Road], footways: Sequence[Footway] = ()) -> list[Span]:
    paths = [np.array([complex(*point) for point in road.points]) for road in roads]
    spans = [
        Span(road, path, float(stations(path)[-1])) for road, path in zip(roads, paths, strict=True)
    ]
    arms: dict[Point, list[tuple[int, complex]]] = defaultdict(list)
    for number, span in enumerate(spans):
        for end, point in enumerate(span.ends):
            arms[point].append((number, _outward(span, end)))
    lines = shapely.STRtree(lines_of(roads))
    crossings = shapely.STRtree(lines_of(footways))
    for number, span in enumerate(spans):
        line = lines.geometries[number]
        met = shapely.intersection(crossings.geometries[crossings.query(line, "crosses")], line)
        crossed = shapely.line_locate_point(line, shapely.points(shapely.get_coordinates(met)))
        trims = []
        for end, distances in enumerate((crossed, span.length - crossed)):
            trim = _clear_of_others(spans, number, end, arms[span.ends[end]], lines)
            near = distances[distances < min(LANES.crossing_reach, span.length / 2)]
            trims.append(max(trim, float(near.max(initial=0)) + LANES.short_of_crossing))
        span.trims = trims[0], trims[1]
    _absorb_short(spans, {point for point, there in arms.items() if len(there) == 1})
    return spans


def _outward(span: Span, end: int) -> complex:
    chord = cut(span.leaving(end), 0, min(_CHORD, span.length / 2))
    return complex(chord[-1] - chord[0]) or 1


def _clear_of_others(
    spans: list[Span],
    number: int,
    end: int,
    arms: list[tuple[int, complex]],
    lines: shapely.STRtree,
) -> float:
    """How far from its end a road is clear of the other roads, with room to turn."""
    span = spans[number]
    outward, half = _outward(span, end), half_width(span.road)
    overlap, settled = 0.0, {number}
    for other, direction in arms:
        angle = abs(cmath.phase(direction / outward))
        if angle >= LANES.fork_angle:
            settled.add(other)
            if angle < math.pi - STRAIGHT:
                reach = half_width(spans[other].road) + half * math.cos(angle)
                overlap = max(overlap, reach / math.sin(angle))
    trim = overlap + LANES.corner_room

    # Forks, and roads that pass the junction without meeting it, curve: so they are measured.
    along = np.arange(trim, min(span.length, LANES.longest_fork), 2.0)
    if len(arms) == 1 or not len(along):
        return trim
    path = span.leaving(end)
    points = np.asarray(shapely.points(as_points(np.interp(along, stations(path), path))))
    near = [n for n in lines.query(points[0], "dwithin", 4 * half).tolist() if n not in settled]
    room = np.array([half_width(spans[n].road) + half - 0.5 for n in near])
    free = along[(shapely.distance(points[:, None], lines.geometries[near]) > room).all(axis=1)]
    if len(free):
        return trim if free[0] == trim else float(free[0]) + 2.0
    return span.length if span.length < LANES.longest_fork else trim


def _absorb_short(spans: list[Span], dead_ends: set[Point]) -> None:
    groups = {point: [point] for span in spans for point in span.ends}
    for span in sorted(spans, key=lambda span: span.length - sum(span.trims)):
        if span.length - sum(span.trims) >= LANES.shortest_lane:
            break
        first, last = (groups[point] for point in span.ends)
        joined = first if first is last else first + last
        size = math.hypot(*np.ptp(joined, axis=0))
        if size <= LANES.widest_junction and not dead_ends.issuperset(span.ends):
            span.inner = True
            groups.update(dict.fromkeys(joined, joined))
        else:
            share = min(1.0, (1 - LANES.least_share) * span.length / sum(span.trims))
            span.trims = span.trims[0] * share, span.trims[1] * share
