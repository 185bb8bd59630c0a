"""Parses the values of OpenStreetMap tags, in the many ways that mappers write them.

Each parser returns None for text that it does not understand.
"""

import math
import re
from collections.abc import Callable, Mapping

import webcolors

from wingmirror.level.format import MAX_NAME
from wingmirror.level.osm.summary import Summary

Tags = Mapping[str, str]

_NUMBER = r"\d+(?:[.,]\d*)?|[.,]\d+"
_FOOT, _INCH = 0.3048, 0.0254
_METRES = {"": 1.0, "cm": 0.01, "km": 1000.0}
_METRES |= dict.fromkeys(("m", "meter", "meters", "metre", "metres", "м"), 1.0)
_KMH = 1 / 3.6
_SPEEDS = {"mph": 0.44704, "knots": 0.51444} | dict.fromkeys(("", "km/h", "kmh", "kph"), _KMH)
# The speed in km/h that each named limit most often means.
_NAMED_SPEEDS = {
    "walk": 7,
    "living_street": 10,
    "bicycle_road": 30,
    "urban": 50,
    "rural": 90,
    "nsl_restricted": 48,
    "nsl_single": 97,
    "nsl_dual": 113,
    "trunk": 100,
    "motorway": 120,
    "none": 130,
}
# The countries in which a name means another speed.
_NATIONAL_SPEEDS = {
    "urban": {30: "be-bru", 40: "ar ph", 48: "gb uk", 60: "by kz ru uz za"},
    "rural": {
        70: "be-bru be-vlg se",
        80: "ca-on ch dk fi fr nl no ph rs",
        97: "gb uk",
        100: "at au de nz uz za",
        110: "ar",
    },
    "living_street": {7: "at de", 15: "nl", 20: "be by ch cz es fi fr kz lv pl ru ua"},
    "trunk": {90: "es", 110: "cz fr hu it"},
    "motorway": {
        100: "ph",
        110: "by kz no ru se uz",
        113: "gb uk",
        130: "at cz de dk fr gr hr hu it lt lu nl ro rs si sk ua",
        140: "bg pl",
    },
}
_DIRECTIONS = {"yes": 1, "true": 1, "1": 1, "-1": -1, "reverse": -1, "no": 0, "false": 0, "0": 0}
_DIRECTIONS |= {"alternating": 0, "reversible": 0}
_COMPASS = "n nne ne ene e ese se sse s ssw sw wsw w wnw nw nnw"
# A colour's name stands for a paint or a stone, which is this share of the way to a warm grey.
_FADING, _GREY = 0.45, (160, 150, 138)


def _first(text: str) -> str:
    """Return the first of several values, such as `2;3` or `50|30`, or the start of a range."""
    return re.split(r"[;|]|(?<=\d)\s*-\s*(?=\d)", text)[0].strip().lstrip("~").lower()


def _decimal(text: str) -> float:
    return float(text.replace(",", "."))


def _with_unit(text: str, units: Mapping[str, float]) -> float | None:
    found = re.fullmatch(rf"({_NUMBER})\s*(\S*?)\.?", text)
    return _decimal(found[1]) * units[found[2]] if found and found[2] in units else None


def number(text: str) -> float | None:
    text = _first(text)
    return _decimal(text) if re.fullmatch(rf"[-+]?(?:{_NUMBER})", text) else None


def whole(text: str) -> float | None:
    value = number(text)
    return None if value is None or value % 1 else value


def metres(text: str) -> float | None:
    """Parse a length, such as `12`, `1250 cm` or `40 ft`, into metres."""
    text = _first(text).replace("\u2019", "'").replace("\u2032", "'").replace("\u2033", '"')
    imperial = rf"""({_NUMBER})\s*(?:'|ft\.?|feet|foot)\s*(?:({_NUMBER})\s*(?:"|''|in)?)?"""
    if found := re.fullmatch(imperial, text):
        return _decimal(found[1]) * _FOOT + _decimal(found[2] or "0") * _INCH
    return _with_unit(text, _METRES)


def speed(text: str) -> float | None:
    """Parse a speed limit, such as `50`, `30 mph` or `DE:urban`, into metres a second."""
    text = _first(text)
    if zone := re.fullmatch(r"(\w\w)(?:-\w+)?:(?:zone:?)?(\d{1,3})", text):
        return int(zone[2]) * _SPEEDS["mph" if zone[1] in ("gb", "uk", "us") else ""]
    if (kind := text.rpartition(":")[2]) in _NAMED_SPEEDS:
        region = text.partition(":")[0]
        for country in (region, region.partition("-")[0]):
            for kmh, countries in _NATIONAL_SPEEDS.get(kind, {}).items():
                if country in countries.split():
                    return kmh * _KMH
        return _NAMED_SPEEDS[kind] * _KMH
    return _with_unit(text, _SPEEDS)


def direction(text: str) -> float | None:
    """Parse a `oneway` value into 1 for along the way, -1 for against it, or 0 for both."""
    return _DIRECTIONS.get(text.strip().lower())


def bearing(text: str) -> float | None:
    """Parse a compass direction, such as `225` or `SW`, into a heading in radians."""
    points = _COMPASS.split()
    degrees = 22.5 * points.index(_first(text)) if _first(text) in points else number(text)
    return None if degrees is None or abs(degrees) > 360 else math.radians(90 - degrees)


def colour(text: str) -> str | None:
    """Parse a colour, such as `#b4c9b3`, `#fff` or `light_grey`, into the first of those forms."""
    text = re.sub(r"[\s_-]", "", text.partition(";")[0].lower())
    if found := re.fullmatch(r"#?([0-9a-f]{6})|#([0-9a-f]{3})", text):
        return f"#{found[1] or ''.join(2 * digit for digit in found[2])}"
    try:
        pure = webcolors.name_to_rgb(text)
    except ValueError:
        return None
    fading = _FADING * min((max(pure) - min(pure)) / 100, 1)
    faded = (round(own + fading * (grey - own)) for own, grey in zip(pure, _GREY, strict=True))
    return f"#{bytes(faded).hex()}"


def name(tags: Tags, *keys: str) -> str:
    """Return the first of these tags that an object has, as one line that fits in a level."""
    text = " ".join(next((tags[key] for key in keys if key in tags), "").split())
    text = "".join(c for c in text if c.isprintable() or c in "\u200c\u200d")
    return text if len(text) <= MAX_NAME else f"{text[: MAX_NAME - 1]}…"


def floor(tags: Tags) -> float:
    """Return the lowest storey that an object is on, which is 0 at the street and by default."""
    return number(tags.get("level", "")) or 0


def read(
    tags: Tags,
    key: str,
    parse: Callable[[str], float | None],
    within: tuple[float, float],
    summary: Summary,
) -> float | None:
    """Return a tag's parsed value, or None if the tag is absent, unreadable or not `within` range.

    Unreadable and out-of-range values are counted in the summary.
    """
    if key not in tags:
        return None
    value = parse(tags[key])
    if value is not None and within[0] <= value <= within[1]:
        return value
    summary.adjusted[f"{key} values not understood: a default is used"] += 1
    return None


def layer(tags: Tags) -> float:
    """Return an object's `layer`, which is negative below the ground and 0 by default."""
    return number(tags.get("layer", "")) or 0


def is_set(tags: Tags, key: str) -> bool:
    """Return whether a tag is present with any value but "no"."""
    return tags.get(key, "no") != "no"
