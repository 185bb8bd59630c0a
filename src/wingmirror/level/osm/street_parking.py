"""Imports street parking, from the streets' own tags and from parking strips mapped beside them."""

import cmath
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from shapely import LineString

from wingmirror.level.format import RoadSide
from wingmirror.level.ground import half_width
from wingmirror.level.lanes.roads import TrimmedRoad
from wingmirror.level.osm.features import Feature
from wingmirror.level.osm.highways import is_motorway, is_passage
from wingmirror.level.osm.lots import DraftLot, Slot, SlotAllocator
from wingmirror.level.osm.roads import StreetIndex
from wingmirror.level.osm.shape_ops import Shape, ShapeIndex, closed, pose_on, simplified, union
from wingmirror.level.osm.tag_values import Tags, is_set
from wingmirror.level.shapes import rectangle


@dataclass(frozen=True, slots=True)
class _BayLayout:
    """How cars stand along a kerb: in line, diagonally or at right angles."""

    # The metres of kerb per car, the metres out from the road, and the radians from the road's
    # line.
    pitch: float
    depth: float
    angle: float


_PARALLEL = _BayLayout(5.9, 2.5, 0.0)
_LAYOUTS = {
    "parallel": _PARALLEL,
    "diagonal": _BayLayout(3.7, 5.3, math.pi / 4),
    "perpendicular": _BayLayout(2.7, 5.2, math.pi / 2),
}
_ALLOWED = ("lane", "street_side", "on_kerb", "half_on_kerb", "shoulder", "yes", "marked", "inline")
_BANNED = ("no_parking", "no_stopping", "no_standing", "no", "fire_lane", "loading", "loading_only")
_ROADSIDE = ("street_side", "lane", "on_kerb", "half_on_kerb", "shoulder", "layby", "inline")
# The first car stands this many metres from a junction's stop line.
_SETBACK = 1.0
# A strip belongs to a road if it is within this many metres of the road's edge.
_STRIP_REACH = 3.0
# In a strip that is deeper than this, in metres, cars stand at right angles to the road.
_STRIP_DEPTH = 3.5

# A function that returns the layout at a point on a road's edge, or None for no parking. It is
# given the point, the road's direction, and 1 for the road's left side or -1 for its right.
ParkingRule = Callable[[complex, complex, int], _BayLayout | None]


def is_strip(area: Feature[Shape]) -> bool:
    """Return whether an area is a strip of parking beside a road."""
    return area.tags.get("amenity") == "parking" and area.tags.get("parking") in _ROADSIDE


def _is_banned(tags: Tags, side: str) -> bool:
    """Return whether a street's tags forbid parking on one side, under either scheme."""
    keys = ("parking:{}:restriction", "parking:{}:access", "parking:condition:{}")
    values = (tags.get(key.format(side), tags.get(key.format("both"))) for key in keys)
    return is_motorway(tags) or any(value in _BANNED for value in values)


def _tagged(tags: Tags, side: str) -> _BayLayout | None:
    """Return the layout that a street's tags give for one side, or None for no parking.

    Both schemes are read: `parking:right=lane` with an orientation, and `parking:lane:right`.
    """

    def value(pattern: str) -> str:
        return tags.get(pattern.format(side), tags.get(pattern.format("both"), ""))

    position = value("parking:{}") or value("parking:lane:{}")
    if position in _ALLOWED:
        return _LAYOUTS.get(value("parking:{}:orientation"), _PARALLEL)
    return _LAYOUTS.get(position)


def as_mapped(streets: StreetIndex, strips: list[Feature[Shape]]) -> ParkingRule:
    """Return a rule that parks cars where a street's tags or a strip beside it say so."""
    tree = shapely.STRtree([strip.shape for strip in strips])

    def rule(edge: complex, facing: complex, left: int) -> _BayLayout | None:
        way, along = streets.at(edge, facing)
        side = "left" if (left > 0) == along else "right"
        if not _is_banned(way.tags, side) and (layout := _tagged(way.tags, side)):
            return layout
        reach = edge + 1j * left * facing * np.array([-1.5, _STRIP_REACH])
        for number in sorted(tree.query(shapely.linestrings(reach.real, reach.imag), "intersects")):
            strip = strips[number]
            deep = 2 * strip.shape.area / strip.shape.length > _STRIP_DEPTH
            usual = _LAYOUTS["perpendicular"] if deep else _PARALLEL
            return _LAYOUTS.get(strip.tags.get("orientation", ""), usual)
        return None

    return rule


def wherever_possible(streets: StreetIndex) -> ParkingRule:
    """Return a rule that parks cars along any ordinary street whose tags say nothing of parking."""

    def rule(edge: complex, facing: complex, left: int) -> _BayLayout | None:
        tags = streets.at(edge, facing)[0].tags
        silent = not any(key.startswith("parking") for key in tags)
        plain = not (is_set(tags, "bridge") or is_set(tags, "junction") or is_passage(tags))
        return _PARALLEL if silent and plain and not is_motorway(tags) else None

    return rule


def park_along(
    trimmed: TrimmedRoad,
    rule: ParkingRule,
    drive_on: RoadSide,
    allocator: SlotAllocator,
    obstacles: ShapeIndex,
) -> Iterator[DraftLot]:
    """Claim slots along both sides of a road where the rule allows, and yield their lots."""
    road, line = trimmed.road, LineString(trimmed.road.points)
    for left in (-1, 1):
        # Cars face the way that the lane beside them runs.
        forwards = (left > 0) == (drive_on == "left")
        forwards = not road.lanes_backward or (forwards and road.lanes_forward > 0)
        found: dict[_BayLayout, list[tuple[Slot, Shape]]] = {}
        along, end = trimmed.trims[0] + _SETBACK, trimmed.length - trimmed.trims[1] - _SETBACK
        while along + _PARALLEL.pitch / 2 < end:
            at, facing = pose_on(line, along + _PARALLEL.pitch / 2)
            layout = rule(at + 1j * left * facing * half_width(road), facing, left)
            if layout is None or along + layout.pitch > end:
                along += _PARALLEL.pitch / 2
                continue
            at, facing = pose_on(line, along + layout.pitch / 2)
            at += 1j * left * facing * (half_width(road) + layout.depth / 2 + 0.1)
            # Cars are backed in, so that they can be driven straight out.
            nose = facing * (
                cmath.rect(1, -left * layout.angle)
                if forwards
                else -cmath.rect(1, left * layout.angle)
            )
            if slot := next(allocator.claim([Slot(at, nose)], obstacles), None):
                length = layout.pitch + 0.5 + 2 * math.sin(2 * layout.angle)
                tarmac = rectangle(at - 0.4j * left * facing, facing, length, layout.depth + 0.8)
                found.setdefault(layout, []).append((slot, tarmac))
                along += layout.pitch
            else:
                along += 1.5
        for layout, row in found.items():
            shape = simplified(closed(union(tarmac for _, tarmac in row), 0.5), 0.1)
            # Only parallel bays are painted as a street's are.
            yield DraftLot(
                "car_park" if layout.angle else "street", shape, [slot for slot, _ in row]
            )
