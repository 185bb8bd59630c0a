"""Turns a map's objects into points, lines and polygons in metres, repaired and clipped."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Generic, TypeVar

import numpy as np
import shapely
from shapely import LineString, Polygon

from wingmirror.level.osm import land_cover
from wingmirror.level.osm.bounds import Bounds
from wingmirror.level.osm.cut_outlines import Remains, SideFinder, mended
from wingmirror.level.osm.extract import KEYS, Extract, OsmWay
from wingmirror.level.osm.multipolygons import assembled
from wingmirror.level.osm.settings import TOWN
from wingmirror.level.osm.shape_ops import GRID, Shape, lines, union
from wingmirror.level.osm.summary import Summary
from wingmirror.level.osm.tag_values import Tags, is_set
from wingmirror.level.shapes import Shapes, dots, places_of

_S = TypeVar("_S", bound=Shape, covariant=True)
_VAST_KEYS = ("natural", "landuse", "leisure", "waterway")
_AREA_KEYS = (
    "amenity",
    "shop",
    "natural",
    "landuse",
    "leisure",
    "man_made",
    "place",
    "tourism",
    "historic",
)
# A way with one of these values is a line, even if it is closed.
_LINEAR = ("coastline", "tree_row", "cliff", "ridge", "embankment", "pipeline")
# To tell land from water, a street is marked at least once in this many metres.
_MARK_PITCH = 25.0
_MENDED = "open or self-crossing outlines: mended"
_BROKEN = "broken polygons: too little of them is in the map"


@dataclass(frozen=True, slots=True, eq=False)
class Feature(Generic[_S]):
    """A map object's tags, with its shape in metres."""

    tags: Tags
    shape: _S


@dataclass(slots=True)
class Features:
    """All the features of a map, by the kind of their shape."""

    # Roads are clipped to `town`. Other lines and areas go on to the edge of `land`, which is
    # larger.
    town: Polygon
    land: Polygon
    points: list[Feature[shapely.Point]] = field(default_factory=list)
    lines: list[Feature[LineString]] = field(default_factory=list)
    areas: list[Feature[Shape]] = field(default_factory=list)


def features_of(extract: Extract, bounds: Bounds, summary: Summary) -> Features:
    """Return the features within the bounds, whose middle becomes the origin."""
    x, y = np.ceil(np.divide(bounds.size, 2))
    east, north = np.ceil(np.add((x, y), TOWN.margin) / TOWN.cell) * TOWN.cell
    found = Features(shapely.box(-x, -y, x, y), shapely.box(-east, -north, east, north))
    degrees = np.array([node.degrees for node in extract.nodes.values()]).reshape(-1, 2)
    places = dict(zip(extract.nodes, (bounds.project(degrees) @ (1, 1j)).tolist(), strict=True))
    # Everything is taken in order of id, so that the order of the file changes nothing.
    for number in sorted(number for number, node in extract.nodes.items() if node.tags):
        if abs((at := places[number]).real) <= x and abs(at.imag) <= y:
            found.points.append(
                Feature(extract.nodes[number].tags, shapely.Point(at.real, at.imag))
            )

    builder = _FeatureBuilder(found, places, summary)
    outlines = builder.add_multipolygons(extract)
    for number, way in sorted(extract.ways.items()):
        if number not in outlines and not KEYS.isdisjoint(way.tags):
            builder.add_way(way)
    builder.add_cut_areas()
    return found


def _is_area(way: OsmWay) -> bool:
    """Return whether a way stands for a polygon, and not for a line."""
    tags = way.tags
    # These can be nothing else, even if the mapper left them open.
    if is_set(tags, "building") or is_set(tags, "building:part"):
        return True
    if (
        tags.get("area") == "no"
        or tags.get("natural") in _LINEAR
        or tags.get("man_made") in _LINEAR
    ):
        return False
    is_closed = len(way.refs) > 3 and way.refs[0] == way.refs[-1]
    if "platform" in (tags.get("highway"), tags.get("railway")):
        return is_closed
    if "highway" in tags or "railway" in tags:
        return is_closed and is_set(tags, "area")
    if tags.get("amenity") == "parking":
        return True
    is_wide = tags.get("waterway") in ("riverbank", "dock")
    return is_closed and (is_wide or is_set(tags, "area") or any(k in tags for k in _AREA_KEYS))


def _may_be_vast(tags: Tags) -> bool:
    """Return whether an area is of a kind that can be larger than the map."""
    return not is_set(tags, "building") and any(key in tags for key in _VAST_KEYS)


@dataclass(slots=True)
class _FeatureBuilder:
    """Adds the shapes of ways and multipolygons to `found`."""

    found: Features
    places: dict[int, complex]
    summary: Summary
    # The areas with an incomplete outline, which wait until the streets and buildings are known.
    cut: list[tuple[Tags, Remains]] = field(default_factory=list)

    def add_way(self, way: OsmWay) -> None:
        is_whole = all(ref in self.places for ref in way.refs)
        if not is_whole:
            self.summary.adjusted["ways cut off at the edge: the rest is used"] += 1
        if not _is_area(way):
            frame = self.found.town if "highway" in way.tags else self.found.land
            for line in self._runs(way.refs):
                for part in [line] if frame.contains(line) else lines(line.intersection(frame)):
                    if part.length > 2 * GRID:
                        self.found.lines.append(Feature(way.tags, part))
        elif is_whole or not _may_be_vast(way.tags):
            self._add_area(way.tags, self._ring(way.refs))
        else:
            self.cut.append((way.tags, Remains(self._runs(way.refs), [])))

    def add_multipolygons(self, extract: Extract) -> set[int]:
        """Add the multipolygons, and return the ids of the member ways that only repeat one."""
        ways, useful, whole, repeated = extract.ways, [], {}, set[int]()
        for number, relation in sorted(extract.multipolygons.items()):
            roles = {ref: role for ref, role in relation.members if ref in ways and ways[ref].refs}
            outer = [ref for ref, role in roles.items() if role != "inner"]
            tags = relation.tags
            if KEYS.isdisjoint(tags) and len(outer) == 1 and _is_area(ways[outer[0]]):
                # This is an old-style multipolygon, with the tags on its outer way.
                tags = ways[outer[0]].tags
            if not (own := {key: tags[key] for key in KEYS.intersection(tags)}):
                continue
            useful.append((number, tags, roles))
            repeated.update(
                ref
                for ref in outer
                if _is_area(ways[ref]) and own.items() <= ways[ref].tags.items()
            )
            nodes = (node for ref in roles for node in ways[ref].refs)
            has_ways = roles and all(ref in roles for ref, _ in relation.members)
            if has_ways and all(node in self.places for node in nodes):
                whole[number] = [[self.places[node] for node in ways[ref].refs] for ref in roles]
        shapes = assembled(whole)
        for number, tags, roles in useful:
            if number in shapes:
                self._add_area(tags, shapes[number])
                continue
            remains, is_cut = Remains([], []), number not in whole and _may_be_vast(tags)
            for ref, role in roles.items():
                runs = self._runs(ways[ref].refs if is_cut else self._present(ways[ref].refs))
                (remains.inner if role == "inner" else remains.outer).extend(runs)
            if is_cut:
                self.cut.append((tags, remains))
            else:
                self._add_area(tags, shape := mended(remains))
                self.summary.adjusted[_MENDED] += bool(shape.area)
        return repeated

    def add_cut_areas(self) -> None:
        wanted = [(tags, remains) for tags, remains in self.cut if remains.outer or remains.inner]
        self.summary.skipped[_BROKEN] += len(self.cut) - len(wanted)
        if not wanted:
            return
        finder = SideFinder(self.found.land, self._marks())
        for tags, remains in wanted:
            is_wet = land_cover.is_water(tags)
            shape = finder.area(remains, is_wet=is_wet, is_open=is_wet or land_cover.is_green(tags))
            if shape is None:
                what = "waters" if is_wet else "areas"
                self.summary.skipped[f"{what} cut by the export: their side cannot be told"] += 1
            else:
                self._add_area(tags, shape)
                self.summary.adjusted["areas cut by the export: completed"] += bool(shape.area)

    def _marks(self) -> Shapes:
        """Return points on the buildings, and along the highways that lie on the ground."""
        ways = [
            line.shape
            for line in self.found.lines
            if "highway" in line.tags
            and not any(is_set(line.tags, k) for k in ("bridge", "tunnel"))
        ]
        houses = [area.shape.centroid for area in self.found.areas if is_set(area.tags, "building")]
        steps = shapely.MultiLineString(ways).segmentize(_MARK_PITCH)
        return dots(places_of([steps, *houses]))

    def _present(self, refs: Sequence[int]) -> list[int]:
        return [ref for ref in refs if ref in self.places]

    def _runs(self, refs: Sequence[int]) -> list[LineString]:
        """Return a way's lines. Where nodes are missing it has left the map, and is not joined."""
        runs = (self._points(tuple(run)) for _, run in groupby(refs, self.places.__contains__))
        return [LineString(points) for points in runs if len(points) > 1]

    def _points(self, refs: Sequence[int]) -> list[tuple[float, float]]:
        present = (self.places[ref] for ref in refs if ref in self.places)
        return [(at.real, at.imag) for at, _ in groupby(present)]

    def _ring(self, refs: Sequence[int]) -> Shape:
        """Return the polygon through some nodes, repaired if it is open or crosses itself."""
        points = self._points(refs)
        if len(set(points)) < 3:
            return Polygon()
        polygon = Polygon(points)
        if polygon.is_valid and points[0] == points[-1]:
            return polygon
        self.summary.adjusted[_MENDED] += 1
        return union([shapely.make_valid(polygon)])

    def _add_area(self, tags: Tags, shape: Shape) -> None:
        if not shape.area:
            self.summary.skipped[_BROKEN] += 1
        elif (part := union([shape.intersection(self.found.land)])).area:
            self.found.areas.append(Feature(tags, part))
