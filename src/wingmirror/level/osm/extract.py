"""The nodes, ways and multipolygons of a map, held by id in whatever order they arrive."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import osmium

from wingmirror.errors import WingmirrorError
from wingmirror.level.osm.bounds import Bounds
from wingmirror.level.osm.settings import LIMITS
from wingmirror.level.osm.tag_values import Tags

# An object with none of these tag keys is of no use, except as a part of another.
KEYS = frozenset(
    (
        *("highway", "building", "amenity", "shop", "barrier", "emergency"),
        *("natural", "waterway", "landuse", "leisure", "man_made"),
        *("building:part", "railway", "place", "historic", "tourism"),
    )
)
_NO_TAGS: Tags = {}


class OsmNode(NamedTuple):
    version: int
    tags: Tags
    lon: float
    lat: float

    @property
    def degrees(self) -> tuple[float, float]:
        return self.lon, self.lat


class OsmWay(NamedTuple):
    version: int
    tags: Tags
    refs: tuple[int, ...]


class Multipolygon(NamedTuple):
    version: int
    tags: Tags
    # Each member way's id and role.
    members: tuple[tuple[int, str], ...]


@dataclass(slots=True)
class Extract:
    """The objects that have been read from a map file."""

    # The bounds that the file states, if it states any.
    declared: Bounds | None = None
    nodes: dict[int, OsmNode] = field(default_factory=dict)
    ways: dict[int, OsmWay] = field(default_factory=dict)
    multipolygons: dict[int, Multipolygon] = field(default_factory=dict)
    # The version at which each object was deleted, keyed by its type's letter and its id.
    deleted: dict[tuple[str, int], int] = field(default_factory=dict)

    def add(self, item: osmium.osm.Node | osmium.osm.Way | osmium.osm.Relation) -> None:
        """Store an object, or raise a WingmirrorError if there are too many.

        Of two copies, the newer is kept, or else the one with more tags: Overpass writes both.
        """
        tags = dict(item.tags) if len(item.tags) else _NO_TAGS
        version = item.version
        if item.deleted:
            self.deleted[item.type_str(), item.id] = version
        elif isinstance(item, osmium.osm.Node):
            if (place := item.location).valid():
                tags = _NO_TAGS if KEYS.isdisjoint(tags) else tags
                _keep(self.nodes, item.id, OsmNode(version, tags, place.lon, place.lat))
        elif isinstance(item, osmium.osm.Way):
            _keep(self.ways, item.id, OsmWay(version, tags, tuple(node.ref for node in item.nodes)))
        elif isinstance(item, osmium.osm.Relation) and tags.get("type") == "multipolygon":
            members = tuple((m.ref, m.role) for m in item.members if m.type == "w")
            _keep(self.multipolygons, item.id, Multipolygon(version, tags, members))
        others = len(self.ways) + len(self.multipolygons)
        if len(self.nodes) + len(self.deleted) > LIMITS.nodes or others > LIMITS.ways:
            raise WingmirrorError(
                f"the map has over {LIMITS.nodes:,} nodes or {LIMITS.ways:,} ways; "
                "choose a smaller part with --bbox WEST,SOUTH,EAST,NORTH"
            )

    def remove_deleted(self) -> None:
        """Remove each object that was deleted at its own version or a later one."""
        for (kind, number), version in self.deleted.items():
            table = self.nodes if kind == "n" else self.ways if kind == "w" else self.multipolygons
            if number in table and table[number].version <= version:
                del table[number]


_T = TypeVar("_T", OsmNode, OsmWay, Multipolygon)


def _keep(table: dict[int, _T], number: int, new: _T) -> None:
    old = table.setdefault(number, new)
    if (new.version, len(new.tags)) > (old.version, len(old.tags)):
        table[number] = new
