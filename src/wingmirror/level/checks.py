"""Turns encoded bytes into a level that is safe to build, or says what is wrong and where."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Protocol, TypeVar, get_args

import msgspec
import shapely

from wingmirror.errors import WingmirrorError
from wingmirror.level.format import (
    FORMAT_VERSION,
    MAX_COORDINATE,
    Area,
    LotUse,
    PieceKind,
    Point,
    Terrain,
    VehicleKind,
)
from wingmirror.level.level import Level

MAX_BYTES = 32_000_000
MAX_PARTS = 50_000
MAX_POINTS = 500_000
MIN_AREA = 0.01

_AREAS = ("pavements", "parks", "buildings", "waters", "lots")
_LINES = ("roads", "walls", "footways")
_SPOTS = ("ramps", "pieces", "spawns")
_CHOICES = {"use": get_args(LotUse), "kind": get_args(PieceKind), "vehicle": get_args(VehicleKind)}
# Lets a point lie on the terrain's edge in spite of rounding.
_SLACK = 1e-3

_T = TypeVar("_T")


class _Decode(Protocol):
    def __call__(self, data: bytes, /, *, type: type[_T]) -> _T: ...


class _Header(msgspec.Struct):
    version: object = None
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
        _check_positions(level)
        _check_lines(level)
        for field in _AREAS:
            for index, area in enumerate(getattr(level, field)):
                _check_area(area, f"{field}[{index}]")
    except _FaultError as fault:
        # Names from the file are quoted in the message, and must not break its line.
        text = "".join(c if c.isprintable() else "?" for c in str(fault))
        raise WingmirrorError(f"{source}: {text}") from None
    return level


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
    if version != FORMAT_VERSION:
        raise _FaultError(f'version is missing or unknown; write "version": {FORMAT_VERSION}')


def _typed(data: bytes, decode: _Decode) -> Level:
    try:
        level = decode(data, type=Level)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$.")
        cause = re.sub(r"`(float|int)` (?=[<>])", "a finite number ", cause)[:200]
        place = place.rstrip("`") or "top level"
        if choices := _CHOICES.get(place.rpartition(".")[2]):
            mend = f"write one of {', '.join(choices)}"
        elif "unknown field" in cause:
            mend = "remove it or correct its spelling"
        else:
            mend = "add it" if "missing" in cause else "correct that value"
        raise _FaultError(f"{place}: {cause[0].lower()}{cause[1:]}; {mend}") from None
    if any(unicodedata.category(character) == "Cc" for character in level.name):
        raise _FaultError("name holds a control character; remove it")
    return level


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
    counts = {field: len(getattr(level, field)) for field in _AREAS + _LINES + _SPOTS}
    counts["bays"] = sum(len(lot.bays) for lot in level.lots)
    for field, count in counts.items():
        if count > MAX_PARTS:
            raise _FaultError(f"there are {count} {field}; keep at most {MAX_PARTS}")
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
