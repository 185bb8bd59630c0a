"""Imports walls, fences, hedges and guard rails, with openings wherever a way goes through."""

from collections.abc import Iterator

import shapely

from wingmirror.level.format import Wall, WallKind
from wingmirror.level.osm import tag_values
from wingmirror.level.osm.features import Feature, Features
from wingmirror.level.osm.highways import is_underground
from wingmirror.level.osm.shape_ops import Shape, ShapeIndex, grown, lines, polylines, union
from wingmirror.level.osm.summary import Summary

# Each barrier's kind, with its usual height and its thickness in metres.
_BARRIERS: dict[str, tuple[WallKind, float, float]] = {
    "wall": ("wall", 1.8, 0.35),
    "city_wall": ("wall", 5.0, 1.0),
    "retaining_wall": ("wall", 0.7, 0.4),
    "jersey_barrier": ("wall", 0.9, 0.5),
    "fence": ("fence", 1.5, 0.12),
    "railing": ("fence", 1.0, 0.12),
    "handrail": ("fence", 1.0, 0.12),
    "hedge": ("hedge", 1.3, 0.8),
    "guard_rail": ("guard_rail", 0.75, 0.2),
}
_GATES = ("gate", "entrance", "lift_gate", "swing_gate", "sliding_gate", "kissing_gate", "stile")
# In metres: the room between a barrier's line and any way, half a gateway, and the shortest piece.
_ROOM, _GATEWAY, _SHORTEST = 0.8, 1.0, 1.5


def barriers_of(
    features: Features, ways: ShapeIndex, solids: ShapeIndex, summary: Summary
) -> Iterator[Wall]:
    """Yield the barriers, cut well clear of the `ways` and left out of the `solids`."""
    gates = ShapeIndex(
        grown(node.shape, _GATEWAY)
        for node in features.points
        if node.tags.get("barrier") in _GATES
    )
    mapped: list[Feature[Shape]] = [*features.lines, *features.areas]
    for barrier in (each for each in mapped if each.tags.get("barrier") in _BARRIERS):
        tags, line = barrier.tags, barrier.shape.boundary if barrier.shape.area else barrier.shape
        if is_underground(tags) or tag_values.floor(tags) or "min_height" in tags:
            summary.skipped["walls and fences: not on the ground"] += 1
            continue
        kind, height, thickness = _BARRIERS[tags["barrier"]]
        height = tag_values.read(tags, "height", tag_values.metres, (0.2, 30), summary) or height
        line = line.simplify(0.15).intersection(features.town)
        near = grown(line, _ROOM + 0.1)
        line = line.difference(
            grown(union(w.intersection(near) for w in ways.touching(near)), _ROOM)
        )
        rest = shapely.MultiLineString(lines(solids.cut_from(gates.cut_from(line))))
        pieces = [part for part in lines(shapely.line_merge(rest)) if part.length >= _SHORTEST]
        if pieces:
            summary.taken["walls, fences and hedges"] += 1
        else:
            summary.skipped["walls and fences: on a road, a path or a building"] += 1
        for points in (points for piece in pieces for points in polylines(piece)):
            yield Wall(points, round(height, 2), thickness, kind)
