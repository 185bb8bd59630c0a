"""Decodes JSON or MessagePack into a level that is safe to build, or says what is wrong and where.

Files, levels sent by a server and levels made in Python all pass through the same steps: the
version, the types and ranges in `schema`, the rules in `checks` and the limits in `budgets`. A
*fault* is one line of text that gives the place, the cause and the fix.
"""

import re
from collections.abc import Generator, Iterator
from difflib import get_close_matches
from itertools import islice
from typing import Any, Literal, Protocol, get_args, get_origin
from weakref import WeakValueDictionary

import msgspec
from msgspec import UNSET, Raw, Struct
from msgspec.structs import asdict, fields, replace

from wingmirror.errors import WingmirrorError
from wingmirror.level.budgets import build_fault, layout_fault
from wingmirror.level.checks import MAX_PARTS, MOST_PARTS, faults_in, packing_fault, size_faults
from wingmirror.level.format import FORMAT_VERSION, LevelData
from wingmirror.level.measures import LevelMeasures
from wingmirror.level.schema import LevelFile, spawns_for, terrain_under

HOW_TO_MAKE_ONE = "make one with `wingmirror level generate`"
# The search for faults stops at this many.
MAX_FAULTS = 100
# A file with more values is too slow to decode part by part, so it gets one fault of type or range.
_MOST_VALUES = 3_000_000
_UNITS = {
    **dict.fromkeys(("heading", "roof_heading"), "radians"),
    **dict.fromkeys(("colour", "roof_colour"), 'the form "#b4c9b3"'),
    **dict.fromkeys(("cycle", "start", "green"), "seconds"),
    "speed_limit": "metres a second",
}
_NUMBERS = {"float": "a finite number ", "int": "a whole number "}
# The levels that have passed every check, by `id()`, so that building one does not check it again.
_passed: WeakValueDictionary[int, LevelData] = WeakValueDictionary()


class LevelError(WingmirrorError):
    """A level was refused. The message gives the first fault, and `faults` lists them all."""

    def __init__(self, source: str, faults: list[str]) -> None:
        # Faults quote names from the file, which must not break the line that they are printed on.
        self.faults = ["".join(c if c.isprintable() else "?" for c in fault) for fault in faults]
        super().__init__(f"{source}: {self.faults[0]}")


class _Decode(Protocol):
    """The signature of msgspec's decode functions for JSON and for MessagePack."""

    def __call__(self, data: bytes | Raw, /, *, type: Any) -> Any: ...


class _VersionHeader(Struct):
    """Just enough of a level to read its version, and to tell it from unrelated JSON."""

    # This is not `object`, which would let a list of any size be built here.
    version: int | float | str | None = None
    terrain: Raw = Raw()
    roads: Raw = Raw()
    buildings: Raw = Raw()
    # A map in Overpass's JSON has these.
    elements: Raw = Raw()


def checked_level(
    data: bytes, decode: _Decode, source: str, *, thorough: bool = False
) -> LevelData:
    """Decode and check a level. `source` names it in error messages.

    Raises a LevelError with the first fault or, if `thorough`, with up to MAX_FAULTS. Broken syntax
    raises msgspec.DecodeError, for the caller to describe.
    """
    if fault := _version_fault(data, decode):
        raise LevelError(source, [fault])
    found: list[LevelData] = []
    faults = _faults(data, decode, thorough and data.count(b",") < _MOST_VALUES, found)
    if first := list(islice(faults, MAX_FAULTS if thorough else 1)):
        raise LevelError(source, first)
    mark_passed(found[0])
    return found[0]


def check_level(level: LevelData, source: str = "the level cannot be played") -> None:
    """Raise a LevelError if a level that was made in Python would be refused as a file."""
    if has_passed(level):
        return
    try:
        data = msgspec.msgpack.encode(level)
    except (TypeError, OverflowError) as error:
        raise LevelError(source, [f"{error}; use Python's own numbers, text and tuples"]) from None
    checked_level(data, msgspec.msgpack.decode, source)
    mark_passed(level)


def has_passed(level: LevelData) -> bool:
    """Return whether this very object is known to pass every check."""
    return _passed.get(id(level)) is level


def mark_passed(level: LevelData) -> None:
    _passed[id(level)] = level


def _version_fault(data: bytes, decode: _Decode) -> str | None:
    """Return the fault in the version, if any.

    This check comes first, because a newer format may differ in any other way.
    """
    try:
        header = decode(data, type=_VersionHeader)
    except (msgspec.ValidationError, RecursionError):
        header = _VersionHeader()
    version = header.version
    # Other programs may write a whole number as 2.0 or as "2".
    whole = re.fullmatch(r"([1-9]\d{0,17})(\.0)?", str(version))
    if whole and int(whole[1]) > FORMAT_VERSION:
        return (
            f"version is {whole[1]}, but this Wingmirror reads up to {FORMAT_VERSION}; "
            "upgrade Wingmirror"
        )
    if whole:
        return None
    if header.elements:
        return "this is not a level; if it is a map, make one with `wingmirror level import`"
    if header.terrain or header.roads or header.buildings:
        return f'version is missing or unknown; write "version": {FORMAT_VERSION}'
    return (
        f'this is not a level, which is an object with "version": {FORMAT_VERSION}; '
        f"{HOW_TO_MAKE_ONE}"
    )


def _faults(data: bytes, decode: _Decode, by_parts: bool, found: list[LevelData]) -> Iterator[str]:
    """Yield the faults of an encoded level. If there are none, append the level to `found`.

    With `by_parts`, a value of the wrong type or range does not end the search.
    """
    valid = True
    try:
        file = decode(data, type=LevelFile)
    except msgspec.ValidationError as error:
        if not by_parts:
            yield _describe(str(error), "", LevelFile)
            return
        valid, file = False, (yield from _decode_part_by_part(data, decode, LevelFile, ""))
    given = {name: value for name, value in asdict(file).items() if value is not UNSET}
    del given["schema"]
    # This migrates older versions. Each has only added fields, whose defaults keep the old meaning.
    given |= {"terrain": given.get("terrain"), "version": FORMAT_VERSION}
    level = LevelData(**given)
    if too_much := list(size_faults(level)):
        yield from too_much
        return
    # Parts that could not be read are None, and have been reported.
    readable = {field: tuple(filter(None, getattr(level, field))) for field in MOST_PARTS}
    measures = LevelMeasures(replace(level, **readable))
    if excess := layout_fault(measures):
        # The fault names parts by index, and the indices are wrong if some parts were left out.
        if valid:
            yield excess
        return
    if file.terrain is UNSET:
        level = replace(level, terrain=terrain_under(level))
    for fault in faults_in(level):
        valid = False
        yield fault
    if not valid:
        return
    if excess := build_fault(measures, level.terrain):
        yield excess
        return
    if file.spawns is UNSET and file.version > 1:
        level = replace(level, spawns=spawns_for(level))
    if excess := packing_fault(level):
        yield excess
    found.append(level)


def _decode_part_by_part(
    data: bytes | Raw, decode: _Decode, type_: Any, place: str
) -> Generator[str, None, Any]:
    """Yield the faults of type and range in a value, and return what can be read of it.

    A faulty value or part is returned as None, a list has None for each such part, and a whole file
    is returned without its faulty values. `place` is the value's path in the file.
    """
    try:
        return decode(data, type=type_)
    except msgspec.ValidationError as error:
        fault = _describe(str(error), place, type_)
    type_, start = _without_unset(type_), bytes(data).lstrip()[:1]
    if get_origin(type_) is tuple and _is_part(part := get_args(type_)[0]) and start == b"[":
        parts = []
        for index, raw in enumerate(decode(data, type=list[Raw])[: MAX_PARTS + 1]):
            parts.append((yield from _decode_part_by_part(raw, decode, part, f"{place}[{index}]")))
        return tuple(parts)
    if not _is_part(type_) or start != b"{":
        yield fault
        return None
    known, raws, values = (
        {f.encode_name: f for f in fields(type_)},
        decode(data, type=dict[str, Raw]),
        {},
    )
    for name, raw in raws.items():
        if name not in known:
            yield _describe(f"Object contains unknown field `{name}`", place, type_)
        else:
            inner = f"{place}.{name}".lstrip(".")
            if (
                value := (yield from _decode_part_by_part(raw, decode, known[name].type, inner))
            ) is not None:
                values[known[name].name] = value
    for name in (name for name, field in known.items() if field.required and name not in raws):
        yield _describe(f"Object missing required field `{name}`", place, type_)
    return type_(**values) if type_ is LevelFile else None


def _without_unset(type_: Any) -> Any:
    """Return `T` for the type `T | UnsetType`, and any other type as it is."""
    return get_args(type_)[0] if msgspec.UnsetType in get_args(type_) else type_


def _is_part(type_: Any) -> bool:
    return isinstance(type_, type) and issubclass(type_, Struct)


def _describe(message: str, place: str, type_: Any) -> str:
    """Turn msgspec's message about the value at `place` into a fault that suggests a fix."""
    cause, _, within = message.partition(" - at `$")
    within = within.rstrip("`") if re.fullmatch(r"[\w.\[\]$]*`?", within) else ""
    for name in re.findall(r"\.([\w$]+)|\[\d+\]", within):
        type_ = _without_unset(type_)
        if name and _is_part(type_):
            type_ = next((f.type for f in fields(type_) if f.encode_name == name), None)
        else:
            type_ = next(iter(get_args(type_)), None)
    type_ = _without_unset(type_)
    cause = re.sub(r"`(float|int)` (?=[<>])", lambda m: _NUMBERS[m[1]], cause)[:200]
    if get_origin(type_) is Literal:
        fix = f"write one of {', '.join(get_args(type_))}"
    elif (unknown := re.search(r"unknown field `(.*)`", cause, re.DOTALL)) and _is_part(type_):
        alike = get_close_matches(
            unknown[1].lower(), [f.encode_name for f in fields(type_)], 1, 0.75
        )
        fix = f"write `{alike[0]}`, or remove it" if alike else "remove it or correct its spelling"
    else:
        unit = None if _is_part(type_) else _UNITS.get((place + within).rpartition(".")[2])
        fix = (
            "add it"
            if "missing" in cause
            else f"give it in {unit}"
            if unit
            else "correct that value"
        )
    return f"{(place + within).lstrip('.') or 'top level'}: {cause[0].lower()}{cause[1:]}; {fix}"
