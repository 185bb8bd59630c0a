"""Warns of what a level is allowed to do but seldom means to, such as a wall across a road."""

from collections.abc import Iterator
from typing import Any

import shapely
from shapely import LineString, Polygon

from wingmirror.level.checks import parts_of
from wingmirror.level.format import Area, LevelData
from wingmirror.level.ground import half_width, heights_under
from wingmirror.level.lanes import lane_graph
from wingmirror.level.shapes import bay_outline

# Overlaps of up to this many metres are ignored, as they are only rounding.
_TOLERANCE = 0.05
# The tallest vehicle needs this many metres of clearance to pass under a building.
_HEADROOM = 3.3

_Shapes = dict[str, Any]


def warnings_about(level: LevelData) -> Iterator[str]:
    """Yield warnings, each with a place, a cause and a fix. The level must have no faults."""
    solids = {
        place: _outline(building).boundary if building.hollow else _outline(building)
        for place, building in parts_of(level, "buildings")
        if building.clearance < _HEADROOM
    }
    solids |= {
        place: LineString(wall.points).buffer(wall.thickness / 2, cap_style="flat")
        for place, wall in parts_of(level, "walls")
    }
    waters = {place: _outline(water) for place, water in parts_of(level, "waters")}
    roads = {
        place: LineString(road.points).buffer(half_width(road) - _TOLERANCE, cap_style="flat")
        for place, road in parts_of(level, "roads")
    }
    bays = {
        f"{place}.bays[{number}]": bay_outline(bay, -_TOLERANCE)
        for place, lot in parts_of(level, "lots")
        for number, bay in enumerate(lot.bays)
    }
    spawns = {place: shapely.Point(spawn.at) for place, spawn in parts_of(level, "spawns")}
    spawns = spawns or {"the origin, where players start,": shapely.Point(0, 0)}
    yield from _overlaps(solids | waters, roads, "is across", "move one, or traffic drives into it")
    yield from _overlaps(bays, solids | waters, "is in", "move it, or its vehicle is stuck")
    yield from _overlaps(bays, roads, "is on", "move it, as traffic does not look out for bays")
    yield from _overlaps(bays, bays, "overlaps", "move one, or their vehicles are thrown apart")
    yield from _overlaps(spawns, solids | waters | bays, "is in", "put a spawn in the open")
    yield from _unjoined(level)
    for place, water in parts_of(level, "waters"):
        if heights_under(level.terrain, waters[place].bounds)[0].min() >= water.surface:
            yield f"{place} is hidden under the ground; raise its surface or lower the terrain"
    if level.traffic and not lane_graph(level).lanes:
        yield "traffic has no lanes that lead anywhere; add two-way roads, or a circuit"
    poles = {place: shapely.Point(signal.at) for place, signal in parts_of(level, "signals")}
    yield from _overlaps(poles, roads, "is on", "move it to the kerb, or traffic drives into it")
    if level.crowd and not level.footways:
        yield "crowd has nowhere to walk; add footways"


def _outline(area: Area) -> Polygon:
    return Polygon(area.outline, area.holes)


def _overlaps(first: _Shapes, second: _Shapes, verb: str, fix: str) -> Iterator[str]:
    """Yield a warning for each shape in `first` that touches one in `second`."""
    names, tree = list(second), shapely.STRtree(list(second.values()))
    for number, (place, shape) in enumerate(first.items()):
        for other in sorted(tree.query(shape, "intersects")):
            if first is not second or other > number:
                at = shape.intersection(tree.geometries[other]).representative_point()
                yield f"{place} {verb} {names[other]} at ({at.x:.1f}, {at.y:.1f}); {fix}"


def _unjoined(level: LevelData) -> Iterator[str]:
    """Yield a warning for each pair of roads that meet without sharing an end point."""
    tree = shapely.STRtree([LineString(road.points) for road in level.roads])
    for a, line in enumerate(tree.geometries):
        for b in sorted(n for n in tree.query(line, "intersects") if n > a):
            ends = [{road.points[0], road.points[-1]} for road in (level.roads[a], level.roads[b])]
            met = shapely.get_coordinates(line.intersection(tree.geometries[b])).tolist()
            if not ends[0] & ends[1]:
                yield (
                    f"roads[{a}] meets roads[{b}] at ({met[0][0]:.1f}, {met[0][1]:.1f}) but does "
                    "not join it; split both there, so that they share an end point"
                )
