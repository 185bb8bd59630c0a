"""Turns encoded bytes into a level that is safe to build, or says what is wrong and where."""

import math
import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import Protocol, TypeVar, get_args

import msgspec
import shapely

from wingmirror.errors import WingmirrorError
from wingmirror.level.format import (
    DOOR_SLACK,
    FORMAT_VERSION,
    MAX_COORDINATE,
    Area,
    DoorLock,
    LotUse,
    MissionKind,
    PieceKind,
    Point,
    RoadSide,
    Stock,
    Terrain,
    VehicleKind,
)
from wingmirror.level.level import Level

MAX_BYTES = 32_000_000
MAX_PARTS = 50_000
MAX_POINTS = 500_000
# Each of these is an entity from the start, and a world has only so many ids.
MAX_FITTINGS = 2000
MAX_MISSIONS = 100
MIN_AREA = 0.01

_AREAS = ("pavements", "parks", "buildings", "waters", "lots")
_LINES = ("roads", "walls", "footways")
_FITTINGS = ("doors", "cameras", "terminals", "containers")
_SPOTS = ("ramps", "pieces", "spawns", *_FITTINGS)
_LIMITS = {**dict.fromkeys(_FITTINGS, MAX_FITTINGS), "missions": MAX_MISSIONS}
_CHOICES = {
    "drive_on": get_args(RoadSide),
    "lots.use": get_args(LotUse),
    "lots.bays.vehicle": get_args(VehicleKind),
    "pieces.kind": get_args(PieceKind),
    "doors.lock": get_args(DoorLock),
    "containers.stock": get_args(Stock),
    "missions.kind": get_args(MissionKind),
}
# A door's leaf fills its doorway only while its heading is this close to square with the wall.
_DOOR_SKEW = math.radians(10)
# Lets a point lie on the terrain's edge in spite of rounding.
_SLACK = 1e-3

_T = TypeVar("_T")


class _Decode(Protocol):
    def __call__(self, data: bytes, /, *, type: type[_T]) -> _T: ...


class _Header(msgspec.Struct):
    # Not `object`, which would let a list of any size be built here.
    version: int | float | str | None = None
    terrain: msgspec.Raw = msgspec.Raw()


class _FaultError(Exception):
    """A place in a level, then its fault and the mend."""


def checked_level(data: bytes, decode: _Decode, source: str) -> Level:
    """Decodes and checks a level. Broken syntax is left to the caller, as msgspec.DecodeError."""
    try:
        _check_version(data, decode)
        level = _typed(data, decode)
        _check_terrain(level.terrain)
        _check_counts(level)
        _check_texts(level)
        _check_positions(level)
        _check_lines(level)
        for field in _AREAS:
            for index, area in enumerate(getattr(level, field)):
                _check_area(area, f"{field}[{index}]")
        _check_doors(level)
    except _FaultError as fault:
        # Names from the file are quoted in the message, and must not break its line.
        text = "".join(c if c.isprintable() else "?" for c in str(fault))
        raise WingmirrorError(f"{source}: {text}") from None
    # Each version so far has only added fields, and their defaults mean what was meant before.
    return msgspec.structs.replace(level, version=FORMAT_VERSION)


def check_room(data: bytes, list_marks: tuple[bytes, ...], source: str) -> None:
    """Call before decoding: a point can be written in 3 bytes, and takes over 100 once read.

    Each point begins with one of the marks. Other things may too, hence the margin.
    """
    if sum(map(data.count, list_marks)) > 3 * MAX_POINTS:
        raise WingmirrorError(
            f"{source}: there are too many points; simplify the level to at most {MAX_POINTS}"
        )


def _check_version(data: bytes, decode: _Decode) -> None:
    """Comes first, because a newer format may differ in any other way."""
    try:
        header = decode(data, type=_Header)
    except (msgspec.ValidationError, RecursionError):
        header = _Header()
    version = header.version
    if type(version) is int and version > FORMAT_VERSION:
        raise _FaultError(
            f"version is {version}, but this Wingmirror reads up to {FORMAT_VERSION}; "
            "upgrade Wingmirror"
        )
    if version is None and not header.terrain:
        raise _FaultError(
            "this is not a level, which is an object with a version and a terrain; "
            "make one in Python with `Level.city().save(path)`"
        )
    if version not in range(1, FORMAT_VERSION + 1):
        raise _FaultError(f'version is missing or unknown; write "version": {FORMAT_VERSION}')


def _typed(data: bytes, decode: _Decode) -> Level:
    try:
        level = decode(data, type=Level)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$.")
        cause = re.sub(r"`(float|int)` (?=[<>])", "a finite number ", cause)[:200]
        place = place.rstrip("`") or "top level"
        if choices := _CHOICES.get(re.sub(r"\[\d+\]", "", place)):
            mend = f"write one of {', '.join(choices)}"
        elif "unknown field" in cause:
            mend = "remove it or correct its spelling"
        else:
            mend = "add it" if "missing" in cause else "correct that value"
        raise _FaultError(f"{place}: {cause[0].lower()}{cause[1:]}; {mend}") from None
    return level


def _check_texts(level: Level) -> None:
    texts = {"name": level.name, "credit": level.credit}
    for field in _LIMITS:
        for index, part in enumerate(getattr(level, field)):
            texts[f"{field}[{index}].site"] = part.site
    for place, text in texts.items():
        if any(unicodedata.category(character) == "Cc" for character in text):
            raise _FaultError(f"{place} holds a control character; remove it")


def _check_terrain(terrain: Terrain) -> None:
    columns = len(terrain.heights[0])
    for index, row in enumerate(terrain.heights):
        if len(row) != columns:
            raise _FaultError(
                f"terrain.heights[{index}] has {len(row)} heights but the first row has "
                f"{columns}; make all rows the same length"
            )
    if max(terrain.bounds) > MAX_COORDINATE + _SLACK:
        raise _FaultError(
            f"terrain reaches {max(terrain.bounds):g} m from the origin, beyond the limit of "
            f"{MAX_COORDINATE:g} m; centre it or make it smaller"
        )


def _check_counts(level: Level) -> None:
    counts = {
        field: len(getattr(level, field)) for field in (*_AREAS, *_LINES, *_SPOTS, "missions")
    }
    counts["bays"] = sum(len(lot.bays) for lot in level.lots)
    for field, count in counts.items():
        if count > (limit := _LIMITS.get(field, MAX_PARTS)):
            raise _FaultError(f"there are {count} {field}; keep at most {limit}")
    points = sum(len(points) for _, points in _positions(level))
    if points > MAX_POINTS:
        raise _FaultError(f"there are {points} points; simplify the level to at most {MAX_POINTS}")


def _positions(level: Level) -> Iterator[tuple[str, tuple[Point, ...]]]:
    for field in _AREAS:
        for index, area in enumerate(getattr(level, field)):
            yield f"{field}[{index}].outline", area.outline
            for number, hole in enumerate(area.holes):
                yield f"{field}[{index}].holes[{number}]", hole
    for field in _LINES:
        for index, line in enumerate(getattr(level, field)):
            yield f"{field}[{index}].points", line.points
    for field in _SPOTS:
        for index, spot in enumerate(getattr(level, field)):
            yield f"{field}[{index}].at", (spot.at,)
    for index, lot in enumerate(level.lots):
        for number, bay in enumerate(lot.bays):
            yield f"lots[{index}].bays[{number}].at", (bay.at,)
    for index, mission in enumerate(level.missions):
        yield f"missions[{index}].contact.at", (mission.contact.at,)
        yield f"missions[{index}].start.at", (mission.start.at,)
        yield f"missions[{index}].goal", (mission.goal,)


def _check_positions(level: Level) -> None:
    west, south, east, north = level.terrain.bounds
    for place, points in _positions(level):
        for x, y in points:
            if max(west - x, x - east, south - y, y - north) > _SLACK:
                raise _FaultError(
                    f"{place}: ({x:g}, {y:g}) is off the terrain, which spans ({west:g}, "
                    f"{south:g}) to ({east:g}, {north:g}); move it or extend the terrain"
                )


def _check_lines(level: Level) -> None:
    for field in _LINES:
        for index, line in enumerate(getattr(level, field)):
            for number in range(1, len(line.points)):
                (x0, y0), (x1, y1) = line.points[number - 1 : number + 1]
                if max(abs(x1 - x0), abs(y1 - y0)) < _SLACK:
                    raise _FaultError(
                        f"{field}[{index}].points[{number}] repeats the point before it; remove it"
                    )
    for index, road in enumerate(level.roads):
        if road.lanes_forward + road.lanes_backward == 0:
            raise _FaultError(f"roads[{index}] has no lanes; give it one in either direction")


def _check_area(area: Area, place: str) -> None:
    polygon = shapely.Polygon(area.outline, area.holes)
    if polygon.convex_hull.area >= MIN_AREA and not polygon.is_valid:
        reason = shapely.is_valid_reason(polygon).lower().replace("[", " at (").replace("]", ")")
        raise _FaultError(
            f"{place} is not a simple polygon: {reason}; list its corners in order round "
            "the edge, and keep any holes inside it"
        )
    if polygon.area < MIN_AREA:
        raise _FaultError(f"{place} encloses no area; spread its corners out or remove it")


def _check_doors(level: Level) -> None:
    if not level.doors:
        return
    rings = [ring for b in level.buildings if b.hollow for ring in (b.outline, *b.holes)]
    lines = [(*ring, ring[0]) for ring in rings] + [wall.points for wall in level.walls]
    edges = [edge for line in lines for edge in pairwise(line) if edge[0] != edge[1]]
    tree = shapely.STRtree([shapely.LineString(edge) for edge in edges])
    for index, door in enumerate(level.doors):
        near = tree.query(shapely.Point(door.at), "dwithin", DOOR_SLACK)
        if not len(near):
            raise _FaultError(
                f"doors[{index}] is in no wall; move it onto a wall, or onto the outline of a "
                'building that has "hollow": true'
            )
        bearings = [math.atan2(b[1] - a[1], b[0] - a[0]) for a, b in (edges[i] for i in near)]
        if all(abs(math.cos(door.heading - way)) > math.sin(_DOOR_SKEW) for way in bearings):
            square = math.remainder(bearings[0] + math.pi / 2, math.pi)
            raise _FaultError(
                f"doors[{index}].heading does not lead through its wall; "
                f"write {square:.3f} or {square + math.pi:.3f}"
            )
