"""Tells from an area's tags what covers the ground there."""

from wingmirror.level.osm.tag_values import Tags, is_set

_WATER = {
    "natural": ("water",),
    "waterway": ("riverbank", "dock"),
    "landuse": ("reservoir", "basin", "pond"),
    "leisure": ("swimming_pool",),
}
_GREEN = {
    "leisure": ("park", "garden", "pitch", "common", "golf_course", "dog_park"),
    "landuse": (
        *("grass", "forest", "meadow", "village_green", "recreation_ground", "cemetery"),
        *("flowerbed", "orchard", "allotments"),
    ),
    "natural": ("wood", "scrub", "grassland", "heath", "shrubbery", "wetland"),
}
_GRAVEL = {
    "landuse": ("railway", "construction", "quarry"),
    "natural": ("beach", "sand", "shingle", "scree", "bare_rock"),
}
_SQUARES = {
    "highway": ("pedestrian", "footway", "path", "cycleway", "steps", "platform"),
    "railway": ("platform",),
    "place": ("square",),
    "amenity": ("marketplace", "bus_station"),
    "man_made": ("pier", "quay"),
}


def _is_any(tags: Tags, kinds: dict[str, tuple[str, ...]]) -> bool:
    return any(tags.get(key) in names for key, names in kinds.items())


def is_dry(tags: Tags) -> bool:
    """Return whether a water body or a waterway is mostly dry, roofed over, or on a roof."""
    if tags.get("dock") == "drydock" or is_set(tags, "covered") or is_set(tags, "building"):
        return True
    if tags.get("location") in ("roof", "rooftop", "overhead"):
        return True
    drains = tags.get("basin") in ("detention", "infiltration")
    return is_set(tags, "intermittent") or (drains and "intermittent" not in tags)


def is_water(tags: Tags) -> bool:
    return _is_any(tags, _WATER) and not is_dry(tags)


def is_green(tags: Tags) -> bool:
    return _is_any(tags, _GREEN)


def is_gravel(tags: Tags) -> bool:
    return _is_any(tags, _GRAVEL)


def is_square(tags: Tags) -> bool:
    """Return whether an area is paved for people on foot."""
    return _is_any(tags, _SQUARES)


def is_walkway(tags: Tags) -> bool:
    """Return whether a line stands for a paved strip that is no path: a platform or a pier."""
    return (
        "platform" in (tags.get("highway"), tags.get("railway")) or tags.get("man_made") == "pier"
    )


def is_built_up(tags: Tags) -> bool:
    """Return whether the ground between an area's buildings is paved, and not garden."""
    return tags.get("landuse") in ("commercial", "retail")


def is_industrial(tags: Tags) -> bool:
    return tags.get("landuse") in ("industrial", "port", "depot")
