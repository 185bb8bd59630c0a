"""Builds the terrain, what lies flat on it (grass, tarmac, pavements and water), and woods."""

import numpy as np
import shapely
from numpy.typing import ArrayLike

from wingmirror.city.presentation import palette
from wingmirror.city.presentation.scenery.static_mesh import StaticMesh, upright_quads
from wingmirror.level import Level
from wingmirror.level.format import KERB_HEIGHT, Terrain
from wingmirror.level.ground import facets, ground_height, tarmac_of, triangulate
from wingmirror.level.shapes import polygons_of
from wingmirror.viewer.render.colours import Colour
from wingmirror.viewer.render.models import ball
from wingmirror.viewer.render.shaders import DRAW_DISTANCE

# Each surface is lifted just clear of those that it may overlap, to avoid z-fighting.
_PARK_LIFT, _LOT_LIFT, _ROAD_LIFT = 0.008, 0.016, 0.024
_TUCK = 0.3
_KERB_WIDTH = 0.22
# A kerb is drawn in straight pieces of this many metres, or longer if there would be too many.
_KERBSTONE, _MAX_KERBSTONES = 4.0, 300_000

# Patterns for `ground.frag`: the strengths of its mottling, slabs and chequers.
_ROUGH = (0.3, 0.0, 0.0, 0.0)
_MOWN = (0.22, 0.0, 0.1, 0.0)
_WORN = (0.14, 0.0, 0.0, 0.0)
_SLABS = (0.08, 0.25, 0.0, 0.0)

_TREE_SPACING, _WOODS_DEPTH, _MAX_TREES = 4.0, 45.0, 2000


def add_terrain(mesh: StaticMesh, level: Level) -> None:
    terrain = level.terrain
    west, south, east, north = terrain.bounds
    rows, columns = terrain.grid.shape
    # A rim of one huge cell carries the edge's heights out to the horizon.
    xs = np.array([west - DRAW_DISTANCE, *np.linspace(west, east, columns), east + DRAW_DISTANCE])
    ys = np.array([south - DRAW_DISTANCE, *np.linspace(south, north, rows), north + DRAW_DISTANCE])
    points = np.stack([*np.meshgrid(xs, ys), np.pad(terrain.grid, 1, mode="edge")], axis=2)
    corners = [points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]]
    quads = np.stack(corners, axis=2).reshape(-1, 4, 3)

    shore = np.zeros(len(quads), bool)
    x, y = np.clip(
        quads[..., :2].mean(axis=1), (west + 0.1, south + 0.1), (east - 0.1, north - 0.1)
    ).T
    lowest = quads[..., 2].min(axis=1)
    low = np.flatnonzero(lowest < np.median(terrain.grid))
    middles = shapely.STRtree(shapely.points(x[low], y[low]))
    for water, outline in zip(level.waters, polygons_of(level.waters), strict=True):
        near = low[middles.query(outline, "dwithin", terrain.cell)]
        shore[near] |= lowest[near] < water.surface
    mesh.add(quads[shore], palette.SAND, _ROUGH)
    mesh.add(quads[~shore], palette.GRASS, _MOWN)


def add_surfaces(mesh: StaticMesh, level: Level) -> None:
    terrain = level.terrain
    pavements, lots = polygons_of(level.pavements), _grown(polygons_of(level.lots))
    is_street = np.array([lot.use == "street" for lot in level.lots], bool)

    def add(areas: np.ndarray, lift: float, colour: Colour, pattern: ArrayLike) -> None:
        corners = facets(terrain, areas)[0]
        heights = ground_height(terrain, corners[..., 0], corners[..., 1]) + lift
        mesh.add(np.dstack([corners, heights]), colour, pattern)

    # The highest come first, so that the depth test spares what they hide any shading.
    _add_kerbs(mesh, terrain, pavements)
    add(pavements, KERB_HEIGHT, palette.PAVING, _SLABS)
    add(_grown(tarmac_of(level.roads)), _ROAD_LIFT, palette.TARMAC, _WORN)
    add(lots[is_street], _ROAD_LIFT, palette.TARMAC, _WORN)
    add(lots[~is_street], _LOT_LIFT, palette.LOT, _WORN)
    parks, is_grass = (
        polygons_of(level.parks),
        np.array([p.surface == "grass" for p in level.parks], bool),
    )
    add(parks[is_grass], _PARK_LIFT, palette.LAWN, _MOWN)
    add(parks[~is_grass], _PARK_LIFT, palette.BALLAST, _ROUGH)


def add_water(mesh: StaticMesh, level: Level) -> None:
    for water in level.waters:
        corners = triangulate(shapely.Polygon(water.outline, water.holes))
        # Water that reaches the level's edge goes on to the horizon.
        low, high = np.reshape(level.terrain.bounds, (2, 2))
        corners = corners + DRAW_DISTANCE * ((corners >= high).astype(float) - (corners <= low))
        mesh.add(np.insert(corners, 2, water.surface, axis=2), palette.WATER)


def _grown(areas: np.ndarray) -> np.ndarray:
    """Return areas grown to tuck under higher neighbours, so that no grass shows in the gap."""
    return np.asarray(shapely.buffer(areas, _TUCK, quad_segs=16, join_style="mitre"))


def _add_kerbs(mesh: StaticMesh, terrain: Terrain, pavements: np.ndarray) -> None:
    stone = max(_KERBSTONE, shapely.length(pavements).sum() / _MAX_KERBSTONES)
    rings = shapely.get_rings(shapely.segmentize(shapely.orient_polygons(pavements), stone))
    points, ring_of = shapely.get_coordinates(rings, return_index=True)
    firsts = np.flatnonzero(ring_of[1:] == ring_of[:-1])
    ground = ground_height(terrain, points[:, 0], points[:, 1])
    top = np.column_stack([ground[firsts], ground[firsts + 1]]) + KERB_HEIGHT + 0.012
    faces = upright_quads(points[firsts], points[firsts + 1], top - 2 * KERB_HEIGHT, top)
    mesh.add(faces, palette.KERB, _WORN)

    along = points[firsts + 1] - points[firsts]
    along /= np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-9)
    inward = np.column_stack([-along[:, 1], along[:, 0], np.zeros(len(along))]) * _KERB_WIDTH
    start, end = faces[:, 3], faces[:, 2]
    stones = np.stack([start, end, end + inward, start + inward], axis=1)
    mesh.add(stones, palette.KERB, _WORN)


def add_woods(mesh: StaticMesh, level: Level) -> None:
    """Add trees just beyond the edge of a town, so that it does not end in a bare plain."""
    if not (level.roads and level.buildings):
        return
    terrain, random = level.terrain, np.random.default_rng(0)
    edge = shapely.box(*terrain.bounds)
    count = min(int(edge.length / _TREE_SPACING), _MAX_TREES)
    feet = shapely.get_coordinates(
        shapely.line_interpolate_point(edge.exterior, random.random(count), normalized=True)
    )
    is_dry = ~shapely.dwithin(
        shapely.union_all(polygons_of(level.waters)), shapely.points(feet), 12
    )
    low, high = np.reshape(terrain.bounds, (2, 2))
    outward = np.isclose(feet, high).astype(float) - np.isclose(feet, low)
    feet += outward * random.uniform(6, _WOODS_DEPTH, (count, 1))
    radii = random.uniform(3.5, 6.0, (count, 1)) * (1, 1, 1.3)
    middles = np.column_stack([feet, ground_height(terrain, *feet.T) + 0.7 * radii[:, 2]])
    crowns = (ball(False) * radii[:, None, None] + middles[:, None, None])[is_dry]
    colours = random.choice(palette.LEAVES, len(crowns)) * 0.7
    mesh.add(crowns.reshape(-1, 3, 3), colours.repeat(crowns.shape[1], axis=0))
