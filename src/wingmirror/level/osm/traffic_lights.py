"""Puts traffic lights at the junctions where a map has them, one for each road that leads in.

Maps give no timings. The roads along one axis of a junction get the first half of the cycle, and
the others the second.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import shapely

from wingmirror.level.format import LevelData, Point, Signal
from wingmirror.level.ground import half_width
from wingmirror.level.lanes.roads import TrimmedRoad, trim_roads
from wingmirror.level.osm.features import Features
from wingmirror.level.osm.shape_ops import ShapeIndex, pose_on, spot
from wingmirror.level.osm.summary import Summary
from wingmirror.level.shapes import heading, lines_of, point
from wingmirror.level.signals import AMBER_SECONDS

# In seconds: a whole cycle, and the time for which all the lights are red between two phases.
_CYCLE, _ALL_RED = 32.0, 1.0
# Neighbouring junctions switch in a wave that moves at this many metres a second.
_WAVE = 20.0
# A mapped light belongs to a road within the first distance, and to a junction whose stop line is
# within the second, in metres.
_ON_ROAD, _BY_JUNCTION = 4.0, 20.0
# The places that are tried for a pole, in metres out from the kerb and back from the stop line.
_OUT, _BACK = (0.5, 1.0, 2.0, 3.3, 4.5, 6.2), (0.0, -1.0, 2.0, 4.0)
_POLE_ROOM = 0.3
_NOT_FOR_JUNCTIONS = ("ramp_meter", "emergency", "blinker", "bridge")


class _Approach(NamedTuple):
    """The middle of a road at a stop line, the direction of its traffic, and its half width."""

    at: complex
    facing: complex
    half_width: float


def signals_of(
    features: Features, level: LevelData, obstacles: ShapeIndex, summary: Summary
) -> Iterator[Signal]:
    """Yield the lights, on poles that are clear of the obstacles."""
    nodes = [
        node.shape
        for node in features.points
        if node.tags.get("highway") == "traffic_signals"
        and node.tags.get("traffic_signals") not in _NOT_FOR_JUNCTIONS
    ]
    if not nodes:
        return
    roads, tree = trim_roads(level.roads, level.footways), shapely.STRtree(lines_of(level.roads))
    junctions = _junctions(roads)
    approaches, arms = defaultdict(list), defaultdict[Point, int](int)
    for trimmed, line in zip(roads, tree.geometries, strict=True):
        road = trimmed.road
        for end, lanes in enumerate((road.lanes_backward, road.lanes_forward)):
            junction, trim = junctions[trimmed.ends[end]], trimmed.trims[end]
            arms[junction] += not trimmed.in_junction
            if lanes and not trimmed.in_junction and not road.is_closed:
                at, facing = pose_on(line, trimmed.length - trim if end else trim)
                approaches[junction].append(_Approach(at, facing * (2 * end - 1), half_width(road)))
    lit = set()
    for node in nodes:
        ends = []
        for number in tree.query(node, "dwithin", _ON_ROAD):
            trimmed, along = roads[number], tree.geometries[number].project(node)
            for end, distance in enumerate((along, trimmed.length - along)):
                junction = junctions[trimmed.ends[end]]
                if arms[junction] > 2 and distance < trimmed.trims[end] + _BY_JUNCTION:
                    ends.append((distance, junction))
        if ends:
            lit.add(min(ends)[1])
        else:
            summary.skipped["traffic lights: at no junction"] += 1
    kerb = -1j if level.drive_on == "right" else 1j
    for junction in sorted(lit):
        lights = list(_lights(junction, approaches[junction], kerb, obstacles))
        summary.taken["junctions with traffic lights"] += bool(lights)
        summary.skipped["traffic lights: no room for a pole"] += len(approaches[junction]) - len(
            lights
        )
        yield from lights


def _junctions(roads: list[TrimmedRoad]) -> dict[Point, Point]:
    """Return, for each end of a road, one point that stands for its whole junction."""
    groups = {end: [end] for trimmed in roads for end in trimmed.ends}
    for first, last in (trimmed.ends for trimmed in roads if trimmed.in_junction):
        if groups[first] is not groups[last]:
            joined = groups[first] + groups[last]
            groups.update(dict.fromkeys(joined, joined))
    return {end: group[0] for end, group in groups.items()}


def _lights(
    junction: Point, approaches: list[_Approach], kerb: complex, obstacles: ShapeIndex
) -> Iterator[Signal]:
    if not approaches:
        return
    axis = max((each.facing for each in approaches), key=lambda facing: abs(facing.imag))
    second = [abs((each.facing / axis).real) < 0.75 for each in approaches]
    for approach, is_second in zip(approaches, second, strict=True):
        # With nothing to cross it, a road stops only for a moment, as for people on foot.
        green = _CYCLE * (0.5 if any(second) else 0.8) - AMBER_SECONDS - _ALL_RED
        start = (sum(junction) / _WAVE + is_second * _CYCLE / 2) % _CYCLE
        for side, out, back in product((kerb, -kerb), _OUT, _BACK):
            at = approach.at + approach.facing * (side * (approach.half_width + out) - back)
            if not obstacles.touching(spot(at).buffer(_POLE_ROOM, quad_segs=1)):
                facing = heading(-approach.facing)
                yield Signal(point(at), facing, _CYCLE, round(start, 1), round(green, 1))
                break
