"""The terrain, and what lies flat on it: grass, tarmac, pavements and water."""

import numpy as np
import shapely

from wingmirror.level import Level
from wingmirror.level.format import KERB_HEIGHT, Area, Terrain
from wingmirror.level.ground import drape, ground_height, road_outline, triangulate
from wingmirror.view import palette
from wingmirror.view.scenery.layer import Layer, upright_quads
from wingmirror.view.scenery.survey import polygons_of
from wingmirror.view.shaders import SIGHT

# Each surface stands just clear of those that it may overlap.
_PARK_LIFT, _LOT_LIFT, _ROAD_LIFT = 0.008, 0.016, 0.024
_TUCK = 0.3
_KERB_WIDTH = 0.22

# The strength of the mottling, the slabs and the chequers.
_ROUGH = (0.3, 0.0, 0.0, 0.0)
_MOWN = (0.22, 0.0, 0.1, 0.0)
_WORN = (0.14, 0.0, 0.0, 0.0)
_SLABS = (0.08, 0.25, 0.0, 0.0)


def add_terrain(layer: Layer, level: Level) -> None:
    terrain = level.terrain
    west, south, east, north = terrain.bounds
    rows, columns = terrain.grid.shape
    # A rim of one huge cell carries the edge's heights out to the horizon.
    xs = np.array([west - SIGHT, *np.linspace(west, east, columns), east + SIGHT])
    ys = np.array([south - SIGHT, *np.linspace(south, north, rows), north + SIGHT])
    points = np.stack([*np.meshgrid(xs, ys), np.pad(terrain.grid, 1, mode="edge")], axis=2)
    corners = [points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]]
    quads = np.stack(corners, axis=2).reshape(-1, 4, 3)

    shore = np.zeros(len(quads), bool)
    x, y = np.clip(
        quads[..., :2].mean(axis=1), (west + 0.1, south + 0.1), (east - 0.1, north - 0.1)
    ).T
    for water, outline in zip(level.waters, polygons_of(level.waters), strict=True):
        low = np.flatnonzero(
            quads[..., 2].min(axis=1) < min(water.surface, np.median(terrain.grid))
        )
        shore[low] |= shapely.dwithin(outline, shapely.points(x[low], y[low]), terrain.cell)
    layer.add(quads[shore], palette.SAND, _ROUGH)
    layer.add(quads[~shore], palette.GRASS, _MOWN)


def add_surfaces(layer: Layer, level: Level) -> None:
    terrain = level.terrain
    for pavement in level.pavements:
        layer.add(_draped(terrain, pavement, KERB_HEIGHT), palette.PAVING, _SLABS)
        _add_kerbs(layer, terrain, pavement)
    for road in level.roads:
        layer.add(_draped(terrain, _grown(road_outline(road)), _ROAD_LIFT), palette.TARMAC, _WORN)
    for lot in level.lots:
        street = lot.use == "street"
        colour, lift = (palette.TARMAC, _ROAD_LIFT) if street else (palette.LOT, _LOT_LIFT)
        layer.add(_draped(terrain, _grown(lot), lift), colour, _WORN)
    for park in level.parks:
        layer.add(_draped(terrain, park, _PARK_LIFT), palette.LAWN, _MOWN)


def add_water(layer: Layer, level: Level) -> None:
    for water in level.waters:
        corners = triangulate(shapely.Polygon(water.outline, water.holes))
        # Water that reaches the level's edge goes on to the horizon.
        low, high = np.reshape(level.terrain.bounds, (2, 2))
        corners = corners + SIGHT * ((corners >= high).astype(float) - (corners <= low))
        layer.add(np.insert(corners, 2, water.surface, axis=2), palette.WATER)


def _draped(terrain: Terrain, area: Area, lift: float) -> np.ndarray:
    mesh = drape(terrain, area, lift)
    return mesh.vertices[mesh.triangles]


def _grown(area: Area) -> Area:
    """Tucks an area under its higher neighbours, or grass would glint through the step."""
    polygon = shapely.Polygon(area.outline, area.holes).buffer(_TUCK, join_style="mitre")
    outline, *holes = (
        tuple((x, y) for x, y in ring.coords[:-1]) for ring in shapely.get_rings(polygon)
    )
    return Area(outline, tuple(holes))


def _add_kerbs(layer: Layer, terrain: Terrain, pavement: Area) -> None:
    outline = shapely.orient_polygons(shapely.Polygon(pavement.outline, pavement.holes))
    for ring in shapely.get_rings(shapely.segmentize(outline, 4.0)):
        points = shapely.get_coordinates(ring)
        ground = ground_height(terrain, points[:, 0], points[:, 1])
        top = np.column_stack([ground[:-1], ground[1:]]) + KERB_HEIGHT + 0.012
        faces = upright_quads(points[:-1], points[1:], top - 2 * KERB_HEIGHT, top)
        layer.add(faces, palette.KERB, _WORN)

        along = np.diff(points, axis=0)
        along /= np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-9)
        inward = np.column_stack([-along[:, 1], along[:, 0], np.zeros(len(along))]) * _KERB_WIDTH
        start, end = faces[:, 3], faces[:, 2]
        stones = np.stack([start, end, end + inward, start + inward], axis=1)
        layer.add(stones, palette.KERB, _WORN)
