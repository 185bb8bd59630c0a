"""Lays the footways that the crowd walks: round each block, over crossings and along paths."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import shapely
from shapely import LineString

from wingmirror.level.format import Footway
from wingmirror.level.ground import half_width
from wingmirror.level.lanes.graph import LANES
from wingmirror.level.lanes.roads import TrimmedRoad
from wingmirror.level.osm.highways import Highway
from wingmirror.level.osm.shape_ops import (
    GRID,
    Shape,
    ShapeIndex,
    grown,
    lines,
    polygons,
    polylines,
    pose_on,
    simplified,
    spot,
)

# A footway keeps these metres from the kerb and from a wall. People walk up to 0.85 m to either
# side.
FROM_KERB, _FROM_WALL = 1.4, 1.15
# A crossing may go this many metres beyond its road to reach the pavement.
_CROSSING_REACH = 8.0
# The shortest dead end that is kept, and the shortest line that meets no other, in metres.
_STUB, _ISLAND = 8.0, 40.0
# A line overshoots the one that it must meet by this many metres, so that rounding leaves no gap.
_OVERSHOOT = 0.3
# An outline is cut by obstacles in runs of this many edges.
_RUN = 100


def footways_of(
    blocks: list[Shape],
    land: Shape,
    trimmed_roads: list[TrimmedRoad],
    paths: list[Highway],
    obstacles: list[Shape],
) -> Iterator[Footway]:
    """Yield the footways, split wherever two meet and kept clear of the obstacles.

    The blocks are the parts of `land` that are at least `FROM_KERB` from the tarmac.
    """
    blocks = [part for block in blocks for part in polygons(simplified(block, 0.1))]
    roomy = ShapeIndex(grown(block, _OVERSHOOT) for block in blocks)
    off_road = [
        part
        for line in (way.shape for way in paths if _is_its_own_way(way))
        for block in roomy.touching(line)
        for part in ([line] if block.contains(line) else lines(line.intersection(block)))
    ]
    walls = ShapeIndex(grown(obstacle, _FROM_WALL) for obstacle in obstacles)
    inland = grown(land, -1)
    loops = [
        part
        for block in blocks
        for run in _runs(block)
        for part in ([run] if inland.contains(run) else lines(run.intersection(inland)))
    ]
    every = (*loops, *off_road, *_crossings(trimmed_roads, loops, walls))
    clear = [part for line in every for part in lines(walls.cut_from(line))]
    # The union splits lines wherever they cross, even parts of the same line.
    network = lines(shapely.union_all([shapely.MultiLineString(clear)], grid_size=GRID))
    for _ in range(3):
        network = _without_stubs(lines(shapely.line_merge(shapely.MultiLineString(network))))
    for line in network:
        yield from map(Footway, polylines(line))


def _runs(block: Shape) -> Iterator[LineString]:
    """Yield a block's outlines in short runs, as cutting a long line takes quadratic memory."""
    for ring in lines(block.boundary):
        points = shapely.get_coordinates(ring)
        for first in range(0, len(points) - 1, _RUN):
            yield LineString(points[first : first + _RUN + 1])


def _is_its_own_way(way: Highway) -> bool:
    """Return whether a path should be walked as it is mapped.

    Sidewalks and crossings are mapped only here and there, so all of those are generated instead.
    """
    part_of_street = way.tags.get("footway") in ("sidewalk", "crossing", "traffic_island", "link")
    on_foot = way.tags.get("foot", "no" if way.tags["highway"] == "cycleway" else None)
    allowed = (on_foot or way.tags.get("access")) not in ("no", "private", "use_sidepath")
    return allowed and not part_of_street and way.tags.get("cycleway") != "crossing"


def _crossings(
    trimmed_roads: list[TrimmedRoad], loops: list[LineString], walls: ShapeIndex
) -> Iterator[LineString]:
    """Yield a crossing just beyond each stop line, unless it would cross another road or a wall."""
    arms = Counter(point for trimmed in trimmed_roads for point in trimmed.ends)
    centres = ShapeIndex(LineString(trimmed.road.points) for trimmed in trimmed_roads)
    legs = ShapeIndex(LineString(leg) for loop in loops for leg in pairwise(loop.coords))
    for trimmed, line in zip(trimmed_roads, centres.shapes, strict=True):
        assert isinstance(line, LineString)
        for end, point in enumerate(trimmed.ends):
            back = trimmed.trims[end] - LANES.short_of_crossing - _OVERSHOOT
            if trimmed.in_junction or arms[point] < 3 or not 0 < back < trimmed.length / 2 - 1:
                continue
            at, facing = pose_on(line, trimmed.length - back if end else back)
            ends = []
            for side in (1j * facing, -1j * facing):
                ray = _line(at, at + side * (half_width(trimmed.road) + _CROSSING_REACH))
                if met := [spot(at).distance(ray.intersection(leg)) for leg in legs.touching(ray)]:
                    ends.append(at + side * (min(met) + _OVERSHOOT))
            if len(ends) == 2:
                crossing = _line(*ends)
                if len(centres.touching(crossing)) == 1 and not walls.touching(crossing):
                    yield crossing


def _line(start: complex, end: complex) -> LineString:
    return LineString([(start.real, start.imag), (end.real, end.imag)])


def _without_stubs(network: list[LineString]) -> list[LineString]:
    """Return the lines without the short dead ends and the short lines that meet no other."""
    ends = [(line.coords[0], line.coords[-1]) for line in network]
    meeting = Counter(point for pair in ends for point in pair)
    kept = []
    for line, (first, last) in zip(network, ends, strict=True):
        loose = sum(meeting[point] == 1 + (first == last) for point in (first, last))
        if line.length >= (0, _STUB, _ISLAND)[loose]:
            kept.append(line)
    return kept
