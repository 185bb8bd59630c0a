"""The rules that a level must obey to be safe to build: its size, and the sense of its geometry.

Each check yields *faults*: lines of text that give the place in the file, the cause and the fix.
The limits on what a level costs to build are in `budgets`.
"""

import math
import re
import unicodedata
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

import msgspec
import shapely

from wingmirror.errors import WingmirrorError
from wingmirror.level.format import (
    AREA_FIELDS,
    DOOR_SLACK,
    FITTING_FIELDS,
    LINE_FIELDS,
    MAX_COORDINATE,
    LevelData,
    Point,
    Terrain,
)
from wingmirror.level.shapes import polygons_of
from wingmirror.level.signals import AMBER_SECONDS

MAX_BYTES = 32_000_000
MAX_PARTS = 50_000
MAX_POINTS = 750_000
# Each door, camera, terminal and container is an entity, and a world has a limited number of ids.
MAX_FITTINGS = 2000
MAX_MISSIONS = 100
MAX_SIGNALS = 10_000
MAX_SIGNS = 20_000
MIN_AREA = 0.01

_SPOTS = ("ramps", "pieces", "spawns", "signals", "signs", *FITTING_FIELDS)
# The most parts that each of a level's lists may hold.
MOST_PARTS = {
    **dict.fromkeys((*AREA_FIELDS, *LINE_FIELDS, *_SPOTS), MAX_PARTS),
    **dict.fromkeys(FITTING_FIELDS, MAX_FITTINGS),
    "missions": MAX_MISSIONS,
    "signals": MAX_SIGNALS,
    "signs": MAX_SIGNS,
}
# A door fills its doorway only if its heading is within this angle of perpendicular to the wall.
_DOOR_SKEW = math.radians(10)
# Distances under this many metres count as rounding, so that a point can lie on the terrain's edge.
_SLACK = 1e-3
_AREAS_AT_ONCE = 256
# The bytes that can begin a MessagePack array of two, and a pattern for a whole array of two
# floats.
_PAIRS = (b"\x92", b"\xdc\0\2", b"\xdd\0\0\0\2")
_FLOAT_PAIR = re.compile(rb"\x92\xcb.{8}\xcb.{8}", re.DOTALL)


def check_point_count(
    data: bytes, list_marks: tuple[bytes, ...], source: str, spare: int = 0
) -> None:
    """Refuse encoded data that has too many points, before it is decoded.

    A point can be written in 3 bytes, and takes over 100 in memory. Each point begins with one of
    `list_marks`. Other things may too, so twice the limit is allowed. `spare` is the number of
    marks that are known to begin nothing.
    """
    if sum(map(data.count, list_marks)) - spare > 2 * MAX_POINTS:
        raise WingmirrorError(
            f"{source}: there are too many points; simplify the level to at most {MAX_POINTS}"
        )


def check_packed_point_count(data: bytes, source: str) -> None:
    """Refuse MessagePack with too many points, allowing for floats whose bytes look like points."""
    spare = 0
    if data.count(_PAIRS[0]) > 2 * MAX_POINTS:
        points = islice(_FLOAT_PAIR.finditer(data), MAX_POINTS)
        spare = sum(point[0].count(_PAIRS[0], 1) for point in points)
    check_point_count(data, _PAIRS, source, spare)


def packing_fault(level: LevelData) -> str | None:
    """Return why a client would refuse the packed level, which can be larger than its file."""
    data = msgspec.msgpack.encode(level)
    try:
        check_packed_point_count(data, "as it is sent to players")
    except WingmirrorError as error:
        return str(error)
    if len(data) > MAX_BYTES:
        return (
            f"the level takes {len(data) / 10**6:.1f} MB as it is sent to players; "
            f"simplify it to at most {MAX_BYTES // 10**6} MB"
        )
    return None


def size_faults(level: LevelData) -> Iterator[str]:
    """Yield a fault for each count that is over its limit. Such a level is checked no further."""
    counts = {field: len(getattr(level, field)) for field in MOST_PARTS}
    counts["bays"] = sum(len(lot.bays) for _, lot in parts_of(level, "lots"))
    for field, count in counts.items():
        if count > (limit := MOST_PARTS.get(field, MAX_PARTS)):
            yield f"there are {count} {field}; keep at most {limit}"
    points = sum(len(points) for _, points in positions(level))
    if points > MAX_POINTS:
        yield f"there are {points} points; simplify the level to at most {MAX_POINTS}"


def faults_in(level: LevelData) -> Iterator[str]:
    """Yield the faults in a level's terrain, text and geometry."""
    yield from _terrain_faults(level.terrain)
    yield from _text_faults(level)
    yield from _position_faults(level)
    yield from _line_faults(level)
    yield from _area_faults(level)
    for place, building in parts_of(level, "buildings"):
        if building.clearance and building.hollow:
            yield f"{place} is hollow but stands above the ground; remove its clearance"
        elif building.clearance > building.height - MIN_AREA:
            yield f"{place}.clearance is not below its height; lower it, or raise the height"
    for place, signal in parts_of(level, "signals"):
        if signal.green + AMBER_SECONDS > signal.cycle:
            yield (
                f"{place}.green and {AMBER_SECONDS:g} s of amber do not fit in its cycle; "
                "shorten it, or lengthen the cycle"
            )
    if level.doors and None not in (*level.buildings, *level.walls):
        yield from _door_faults(level)


def parts_of(level: LevelData, *fields: str) -> Iterator[tuple[str, Any]]:
    """Yield each part in the named lists, with its place in the file, such as `roads[3]`.

    Parts that could not be decoded are None while a file is being checked, and are skipped.
    """
    for field in fields:
        for index, part in enumerate(getattr(level, field)):
            if part is not None:
                yield f"{field}[{index}]", part


def positions(level: LevelData) -> Iterator[tuple[str, tuple[Point, ...]]]:
    """Yield all the points of a level, in groups, each with its place in the file."""
    for place, area in parts_of(level, *AREA_FIELDS):
        yield f"{place}.outline", area.outline
        for number, hole in enumerate(area.holes):
            yield f"{place}.holes[{number}]", hole
    for place, line in parts_of(level, *LINE_FIELDS):
        yield f"{place}.points", line.points
    for place, spot in parts_of(level, *_SPOTS):
        yield f"{place}.at", (spot.at,)
    for place, lot in parts_of(level, "lots"):
        for number, bay in enumerate(lot.bays):
            yield f"{place}.bays[{number}].at", (bay.at,)
    for place, mission in parts_of(level, "missions"):
        yield f"{place}.contact.at", (mission.contact.at,)
        yield f"{place}.start.at", (mission.start.at,)
        yield f"{place}.goal", (mission.goal,)


def _text_faults(level: LevelData) -> Iterator[str]:
    texts = {"name": level.name, "credit": level.credit}
    texts |= {
        f"{place}.site": part.site for place, part in parts_of(level, *FITTING_FIELDS, "missions")
    }
    texts |= {f"{place}.name": part.name for place, part in parts_of(level, "roads", "places")}
    texts |= {f"{place}.text": sign.text for place, sign in parts_of(level, "signs")}
    for place, text in texts.items():
        if any(unicodedata.category(character) == "Cc" for character in text):
            yield f"{place} holds a control character; remove it"


def _terrain_faults(terrain: Terrain) -> Iterator[str]:
    columns = len(terrain.heights[0])
    for index, row in enumerate(terrain.heights):
        if len(row) != columns:
            yield (
                f"terrain.heights[{index}] has {len(row)} heights but the first row has "
                f"{columns}; make all rows the same length"
            )
    if max(terrain.bounds) > MAX_COORDINATE + _SLACK:
        yield (
            f"terrain reaches {max(terrain.bounds):g} m from the origin, beyond the limit of "
            f"{MAX_COORDINATE:g} m; centre it or make it smaller"
        )


def _position_faults(level: LevelData) -> Iterator[str]:
    west, south, east, north = level.terrain.bounds
    for place, points in positions(level):
        for x, y in points:
            if max(west - x, x - east, south - y, y - north) > _SLACK:
                yield (
                    f"{place}: ({x:g}, {y:g}) is off the terrain, which spans ({west:g}, "
                    f"{south:g}) to ({east:g}, {north:g}); move it or extend the terrain"
                )
                break


def _line_faults(level: LevelData) -> Iterator[str]:
    for place, line in parts_of(level, *LINE_FIELDS):
        for number, ((x0, y0), (x1, y1)) in enumerate(pairwise(line.points), 1):
            if max(abs(x1 - x0), abs(y1 - y0)) < _SLACK:
                yield f"{place}.points[{number}] repeats the point before it; remove it"
    for place, road in parts_of(level, "roads"):
        if road.lanes_forward + road.lanes_backward == 0:
            yield f"{place} has no lanes; give it one in either direction"


def _area_faults(level: LevelData) -> Iterator[str]:
    parts = parts_of(level, *AREA_FIELDS)
    # Work in batches, so that a huge level is refused soon after its first fault.
    while batch := list(islice(parts, _AREAS_AT_ONCE)):
        polygons = polygons_of([area for _, area in batch])
        spreads, sizes = shapely.area([shapely.convex_hull(polygons), polygons]).tolist()
        for (place, _), polygon, spread, size in zip(batch, polygons, spreads, sizes, strict=True):
            if spread >= MIN_AREA and not polygon.is_valid:
                reason = shapely.is_valid_reason(polygon).lower()
                reason = reason.replace("[", " at (").replace("]", ")")
                yield (
                    f"{place} is not a simple polygon: {reason}; list its corners in order round "
                    "the edge, and keep any holes inside it"
                )
            elif size < MIN_AREA:
                yield f"{place} encloses no area; spread its corners out or remove it"


def _door_faults(level: LevelData) -> Iterator[str]:
    """Yield a fault for each door that is in no wall, or does not lead through its wall."""
    rings = [ring for b in level.buildings if b.hollow for ring in (b.outline, *b.holes)]
    lines = [(*ring, ring[0]) for ring in rings] + [wall.points for wall in level.walls]
    edges = [edge for line in lines for edge in pairwise(line) if edge[0] != edge[1]]
    tree = shapely.STRtree([shapely.LineString(edge) for edge in edges])
    for place, door in parts_of(level, "doors"):
        near = tree.query(shapely.Point(door.at), "dwithin", DOOR_SLACK)
        bearings = [math.atan2(b[1] - a[1], b[0] - a[0]) for a, b in (edges[i] for i in near)]
        if not bearings:
            yield (
                f"{place} is in no wall; move it onto a wall, or onto the outline of a "
                'building that has "hollow": true'
            )
        elif all(abs(math.cos(door.heading - way)) > math.sin(_DOOR_SKEW) for way in bearings):
            square = math.remainder(bearings[0] + math.pi / 2, math.pi)
            yield (
                f"{place}.heading does not lead through its wall; "
                f"write {square:.3f} or {square + math.pi:.3f}"
            )
