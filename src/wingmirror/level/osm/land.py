"""Water, greenery, and the terrain under them with a wall round it."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import shapely
from shapely import LineString, Polygon

from wingmirror.level.format import Terrain, Wall
from wingmirror.level.osm import values
from wingmirror.level.osm.features import Features
from wingmirror.level.osm.highways import is_underground
from wingmirror.level.osm.settings import TOWN
from wingmirror.level.osm.shapes import GRID, Shape, grown, lines, polygons, spot, union
from wingmirror.level.osm.summary import Summary
from wingmirror.level.osm.values import Tags
from wingmirror.level.plane import places_of

_WATER = {
    "natural": ("water",),
    "waterway": ("riverbank", "dock"),
    "landuse": ("reservoir", "basin", "pond"),
}
_GREEN = {
    "leisure": ("park", "garden", "pitch", "common", "golf_course"),
    "landuse": ("grass", "forest", "meadow", "village_green", "recreation_ground", "cemetery"),
    "natural": ("wood", "scrub", "grassland", "heath"),
}
# Metres across a waterway that is mapped only as a line, unless it says.
_CHANNELS = {"river": 12.0, "canal": 8.0, "stream": 2.0}
_MOST_CELLS = 256


def _is_any(tags: Tags, kinds: dict[str, tuple[str, ...]]) -> bool:
    return any(tags.get(key) in names for key, names in kinds.items())


def greenery_of(features: Features) -> Shape:
    return union(area.shape for area in features.areas if _is_any(area.tags, _GREEN))


def water_of(features: Features, summary: Summary) -> Shape:
    areas = [a for a in features.areas if _is_any(a.tags, _WATER) and not is_underground(a.tags)]
    shapes = [area.shape for area in areas]
    for line in features.lines:
        usual = _CHANNELS.get(line.tags.get("waterway", ""))
        if usual and not is_underground(line.tags):
            width = values.read(line.tags, "width", values.metres, (0.1, 500), summary)
            shapes.append(grown(line.shape, (width or usual) / 2).intersection(features.land))
    piers = [area.shape for area in features.areas if area.tags.get("man_made") == "pier"]
    return union([*shapes, *_sea(features)]).difference(union(piers))


def _sea(features: Features) -> Iterator[Polygon]:
    """The parts of the map that lie to the right of its coastlines."""
    ways = [line.shape for line in features.lines if line.tags.get("natural") == "coastline"]
    coasts = lines(shapely.line_merge(shapely.MultiLineString(ways), directed=True))
    if not coasts:
        return
    edge = features.land.exterior
    # A coast that was cut off goes straight on to the nearest edge.
    ends = [end for coast in coasts for end in shapely.get_parts(coast.boundary)]
    links = [shapely.shortest_line(end, grown(features.land, 1).boundary) for end in ends]
    borders = lines(shapely.union_all([edge, *coasts, *links], grid_size=GRID))
    faces = polygons(shapely.polygonize(borders))
    tree, wetness = shapely.STRtree(faces), np.zeros(len(faces))
    for coast in coasts:
        for a, b in pairwise(places_of(coast).tolist()):
            for side in (1, -1):
                beside = (a + b) / 2 - side * 0.1j * (b - a) / abs(b - a)
                wetness[tree.query(spot(beside), "within")] += side * abs(b - a)
    # A face with the coast's two sides in it is not closed by that coast, and counts as land.
    yield from (face for face, wet in zip(faces, wetness, strict=True) if wet > 1)


def terrain_of(land: Polygon, water: Shape) -> Terrain:
    """Flat, but dug wherever that leaves every shore, and the boundary wall, on the flat."""
    west, south, east, north = land.bounds
    for least in (TOWN.fine_cell, TOWN.cell):
        cell = max(
            least, 2.0 ** math.ceil(math.log2(max(east - west, north - south) / _MOST_CELLS))
        )
        xs, ys = (np.arange(a, b + cell, cell) for a, b in ((west, east), (south, north)))
        inside = water.intersection(Polygon(boundary_of(land).points))
        deep = inside.buffer(-cell * math.sqrt(2), quad_segs=3)
        shapely.prepare(deep)
        dug = np.asarray(shapely.contains_xy(deep, *np.meshgrid(xs, ys)))
        if dug.any():
            break
    heights = np.where(dug, -TOWN.water_depth, 0.0)
    return Terrain((west, south), cell, tuple(map(tuple, heights.tolist())))


def boundary_of(land: Polygon) -> Wall:
    ring = LineString(land.buffer(-TOWN.wall_inset, join_style="mitre").exterior)
    return Wall(tuple((x, y) for x, y in ring.coords), TOWN.wall_height, 2.0)
