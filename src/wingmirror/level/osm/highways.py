"""Sorts a map's highways into streets, service ways and paths, all at ground level.

In OpenStreetMap, a *highway* is any road or path.
"""

from dataclasses import dataclass, field

import shapely
from shapely import LineString

from wingmirror.level.format import RoadUse
from wingmirror.level.osm import tag_values
from wingmirror.level.osm.features import Feature, Features
from wingmirror.level.osm.settings import TOWN
from wingmirror.level.osm.shape_ops import lines
from wingmirror.level.osm.summary import Summary
from wingmirror.level.osm.tag_values import Tags, is_set

Highway = Feature[LineString]

# The highway classes that are streets, each with the km/h that is assumed if it has no limit.
STREETS = {
    "motorway": 110,
    "trunk": 80,
    "primary": 50,
    "secondary": 50,
    "tertiary": 50,
    "unclassified": 40,
    "road": 40,
    "busway": 40,
    "residential": 30,
    "living_street": 15,
}
_SERVICES = ("service", "track")
_PATHS = ("footway", "path", "pedestrian", "cycleway", "steps", "bridleway")
# The keys that say whether a car may pass, the most specific first, and the values that forbid it.
_ACCESS_KEYS = ("motorcar", "motor_vehicle", "vehicle", "access")
_FORBIDDEN = (
    *("no", "private", "permit", "delivery", "agricultural", "forestry"),
    *("military", "emergency", "official", "psv", "bus"),
)
# These stop a car unless their tags say otherwise. A gate lets it through unless they do.
_BLOCKS = ("bollard", "block", "jersey_barrier", "bus_trap", "cycle_barrier", "planter", "chain")
# What each use of an open road becomes when the road is closed.
CLOSED: dict[RoadUse, RoadUse] = {"street": "closed", "motorway": "closed_motorway"}
_SIDEWALK_KEYS = ("sidewalk", "sidewalk:both", "sidewalk:left", "sidewalk:right")


@dataclass(slots=True)
class Highways:
    """A map's highways. Traffic uses the streets, and only players drive on the service ways."""

    streets: list[Highway] = field(default_factory=list)
    services: list[Highway] = field(default_factory=list)
    paths: list[Highway] = field(default_factory=list)


def class_of(tags: Tags) -> str:
    """Return a highway's class. A slip road has the class of the road that it belongs to."""
    return tags["highway"].removesuffix("_link")


def is_drivable(tags: Tags) -> bool:
    return "highway" in tags and class_of(tags) in (*STREETS, *_SERVICES)


def _bars_cars(tags: Tags, by_default: bool, way: str = "") -> bool:
    """Return whether cars may not pass. `way` is ":forward" or ":backward" for one direction."""
    keys = (key + ending for key in _ACCESS_KEYS for ending in (way, ""))
    access = next((tags[key] for key in keys if key in tags), None)
    if access is None:
        return by_default
    return all(value.strip() in _FORBIDDEN for value in access.split(";"))


def open_way(tags: Tags) -> int:
    """Return 1 or -1 if access tags let cars go only along or only against a way, or else 0."""
    return _bars_cars(tags, False, ":backward") - _bars_cars(tags, False, ":forward")


def is_roadblock(tags: Tags) -> bool:
    """Return whether a node is a barrier that traffic may not pass."""
    return is_set(tags, "barrier") and _bars_cars(tags, tags["barrier"] in _BLOCKS)


def is_motorway(tags: Tags) -> bool:
    """Return whether a road is only for motor vehicles, as a motorway or an expressway is."""
    if class_of(tags) == "motorway" or is_set(tags, "motorroad"):
        return True
    sidewalks = {tags[key] for key in _SIDEWALK_KEYS if key in tags}
    if sidewalks - {"no", "none"}:
        return False
    if "foot" not in tags:
        return is_set(tags, "expressway")
    # On a lesser road, `foot=no` alone often means only that its pavements are mapped apart.
    is_fast = class_of(tags) == "trunk" or is_set(tags, "expressway")
    return tags["foot"] == "no" and (is_fast or bool(sidewalks))


def use_of(tags: Tags) -> RoadUse:
    use: RoadUse = "motorway" if is_motorway(tags) else "street"
    is_barred = all(
        _bars_cars(tags, class_of(tags) == "busway", way) for way in (":forward", ":backward")
    )
    # A reversible road changes its direction with the hour, which a level does not have.
    return CLOSED[use] if is_barred or tags.get("oneway") == "reversible" else use


def is_passage(tags: Tags) -> bool:
    """Return whether a way is covered, as in a tunnel or through a building."""
    return is_set(tags, "tunnel") or is_set(tags, "covered")


def is_underground(tags: Tags) -> bool:
    bored = tags.get("tunnel", "no") not in ("no", "building_passage", "avalanche_protector")
    hidden = tags.get("location") in ("underground", "indoor") or is_set(tags, "indoor")
    return bored or hidden or (is_passage(tags) and tag_values.layer(tags) < -1)


def highways_of(features: Features, summary: Summary) -> Highways:
    """Return the highways that are at ground level or can be brought to it."""
    found = Highways()
    ways = [line for line in features.lines if "highway" in line.tags]
    drivable = [way for way in ways if is_drivable(way.tags)]
    for way in _on_the_surface(drivable, summary):
        (found.streets if class_of(way.tags) in STREETS else found.services).append(way)
        if is_set(way.tags, "bridge"):
            summary.adjusted["bridges: laid on the ground"] += 1
    if not found.streets:
        # A campus or a works has no other roads.
        found.streets, found.services = found.services, []
    summary.adjusted["roads closed by their access tags: no traffic"] += sum(
        use_of(way.tags) not in CLOSED for way in found.streets
    )
    for way in ways:
        if class_of(way.tags) in _PATHS:
            if is_underground(way.tags):
                summary.skipped["paths: underground or indoors"] += 1
            else:
                found.paths.append(way)
        elif not is_drivable(way.tags) and way.tags["highway"] != "platform":
            summary.skipped["other highways, such as corridors and planned roads: not roads"] += 1
    return found


def _on_the_surface(ways: list[Highway], summary: Summary) -> list[Highway]:
    """Return the ways without tunnels, except short, shallow ones that surface at both ends."""
    surface = [way for way in ways if not is_underground(way.tags)]
    tunnels = [way for way in ways if is_underground(way.tags)]
    shallow = [way for way in tunnels if tag_values.layer(way.tags) >= -1]
    portals = {point for way in surface for point in way.shape.coords}
    chains = lines(shapely.line_merge(shapely.MultiLineString([way.shape for way in shallow])))
    underpasses = shapely.STRtree(
        [
            chain
            for chain in chains
            if chain.length <= TOWN.longest_underpass
            and portals.issuperset((chain.coords[0], chain.coords[-1]))
        ]
    )
    raised = [way for way in shallow if len(underpasses.query(way.shape, "covered_by"))]
    summary.adjusted["short tunnels: brought to the surface"] += len(raised)
    summary.skipped["tunnels: there is only one ground"] += len(tunnels) - len(raised)
    return surface + raised
