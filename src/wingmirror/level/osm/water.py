"""Imports the water, and makes the flat terrain that is dug out under it."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import shapely
from shapely import LineString, Polygon

from wingmirror.level.format import Terrain, Wall
from wingmirror.level.osm import land_cover, tag_values
from wingmirror.level.osm.features import Features
from wingmirror.level.osm.highways import is_underground
from wingmirror.level.osm.settings import TOWN
from wingmirror.level.osm.shape_ops import (
    GRID,
    ShapeIndex,
    grown,
    lines,
    polygons,
    spot,
    union,
)
from wingmirror.level.osm.summary import Summary
from wingmirror.level.shapes import places_of

# The width in metres of a waterway that is mapped only as a line, unless its tags give one.
_CHANNELS = {"river": 12.0, "canal": 8.0, "stream": 2.0}
_MOST_CELLS = 256


def water_of(features: Features, summary: Summary) -> list[Polygon]:
    """Return the separate bodies of water: lakes, waterways and the sea."""
    areas = [area for area in features.areas if not is_underground(area.tags)]
    shapes = [area.shape for area in areas if land_cover.is_water(area.tags)]
    for line in features.lines:
        usual = _CHANNELS.get(line.tags.get("waterway", ""))
        if usual and not is_underground(line.tags) and not land_cover.is_dry(line.tags):
            width = tag_values.read(line.tags, "width", tag_values.metres, (0.1, 500), summary)
            shapes.append(grown(line.shape, (width or usual) / 2).intersection(features.land))
    piers = ShapeIndex(area.shape for area in areas if area.tags.get("man_made") == "pier")
    return drained(polygons(union([*shapes, *_sea(features)])), piers)


def drained(waters: list[Polygon], dry: ShapeIndex) -> list[Polygon]:
    """Return the waters without the dry shapes, so that whatever crosses is on a causeway."""
    return [part for water in waters for part in polygons(dry.cut_from(water))]


def _sea(features: Features) -> Iterator[Polygon]:
    """Yield the parts of the map that are sea, which by convention lies right of a coastline."""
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


def terrain_of(land: Polygon, waters: list[Polygon]) -> Terrain:
    """Return flat terrain, dug under the water where that leaves the shores and the wall flat."""
    west, south, east, north = land.bounds
    for least in (TOWN.fine_cell, TOWN.cell):
        cell = max(
            least, 2.0 ** math.ceil(math.log2(max(east - west, north - south) / _MOST_CELLS))
        )
        xs, ys = (np.arange(a, b + cell, cell) for a, b in ((west, east), (south, north)))
        inside = Polygon(boundary_of(land).points)
        deep = union(grown(water.intersection(inside), -cell * math.sqrt(2)) for water in waters)
        shapely.prepare(deep)
        dug = np.asarray(shapely.contains_xy(deep, *np.meshgrid(xs, ys)))
        if dug.any():
            break
    heights = np.where(dug, -TOWN.water_depth, 0.0)
    return Terrain((west, south), cell, tuple(map(tuple, heights.tolist())))


def boundary_of(land: Polygon) -> Wall:
    """Return the wall that runs round the level."""
    ring = LineString(land.buffer(-TOWN.wall_inset, join_style="mitre").exterior)
    return Wall(tuple((x, y) for x, y in ring.coords), TOWN.wall_height, 2.0)
