"""Turns a level into the static shapes that bodies collide with."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import shapely

from wingmirror.columns import Floats
from wingmirror.engine import Geometry, Heightfield, Mesh
from wingmirror.level.format import KERB_HEIGHT, Building, Pavement, Point, Ramp, Terrain, Wall
from wingmirror.level.ground import creases, drape, ground_height, heights_under, triangulate
from wingmirror.level.level import Level

# Solids reach this far into the ground, so that nothing is squeezed out underneath them.
_FOOTING = 1.0
# Contacts with longer hulls lose precision in float32.
_LONGEST_WALL = 64.0


def geometry_of(level: Level) -> Geometry:
    terrain = level.terrain
    hulls = [hull for building in level.buildings for hull in _building(terrain, building)]
    hulls += [_ramp(terrain, ramp) for ramp in level.ramps]
    hulls += [hull for wall in level.walls for hull in _wall(terrain, wall)]
    return Geometry(
        Heightfield(terrain.origin, terrain.cell, terrain.grid.copy()),
        tuple(hulls),
        tuple(_pavement(terrain, pavement) for pavement in level.pavements),
    )


def _prism(corners: Floats, bottom: Floats | float, top: Floats | float) -> Floats:
    points = np.empty((2, len(corners), 3))
    points[:, :, :2] = corners
    points[0, :, 2], points[1, :, 2] = bottom, top
    return points.reshape(-1, 3)


def _building(terrain: Terrain, building: Building) -> list[Floats]:
    outline = np.array(building.outline, dtype=np.float64)
    footprint = shapely.Polygon(outline, building.holes)
    bottom = heights_under(terrain, footprint.bounds)[0].min() - _FOOTING
    roof = ground_height(terrain, outline[:, 0], outline[:, 1]).max() + building.height
    if footprint.convex_hull.area - footprint.area < 1e-3:
        return [_prism(outline, bottom, roof)]
    return [_prism(np.array(part), bottom, roof) for part in _convex_parts(footprint)]


def _convex_parts(footprint: shapely.Polygon) -> list[list[Point]]:
    """Triangulates, then removes each diagonal whose two sides make a convex whole."""
    parts = {
        index: [(x, y) for x, y in triangle]
        for index, triangle in enumerate(triangulate(footprint).tolist())
    }
    owners = {edge: index for index, part in parts.items() for edge in pairwise(part + part[:1])}
    for a, b in [(a, b) for a, b in owners if a < b and (b, a) in owners]:
        left, right = parts[owners[a, b]], parts[owners[b, a]]
        # Each side as a path that leaves out the diagonal: from b to a, and from a to b.
        left = left[left.index(b) :] + left[: left.index(b)]
        right = right[right.index(a) :] + right[: right.index(a)]
        if _is_convex(left[-2], a, right[1]) and _is_convex(right[-2], b, left[1]):
            del parts[owners[b, a]]
            parts[owners[a, b]] = left + right[1:-1]
            owners.update(dict.fromkeys(pairwise(right), owners[a, b]))
    return list(parts.values())


def _is_convex(a: Point, b: Point, c: Point) -> bool:
    return (b[0] - a[0]) * (c[1] - b[1]) - (b[1] - a[1]) * (c[0] - b[0]) > -1e-9


def _ramp(terrain: Terrain, ramp: Ramp) -> Floats:
    cos, sin = math.cos(ramp.heading), math.sin(ramp.heading)
    # Rounded, because the last bit of a sine differs between platforms.
    axes = np.round([(cos, sin), (-sin, cos)], 9) * [[ramp.length], [ramp.width / 2]]
    along, across = np.array([(0, 0, 1, 1), (1, -1, -1, 1)])[:, :, None]
    corners = np.add(ramp.at, along * axes[0] + across * axes[1])
    ground = ground_height(terrain, corners[:, 0], corners[:, 1])
    return _prism(corners, ground.min() - _FOOTING, ground + along[:, 0] * ramp.height)


def _wall(terrain: Terrain, wall: Wall) -> Iterator[Floats]:
    for start, end in pairwise(np.array(wall.points, dtype=np.float64)):
        line = shapely.LineString([start, end])
        along = (end - start) / line.length
        across = np.array([-along[1], along[0]]) * wall.thickness / 2
        bends = line.intersection(shapely.multilinestrings(creases(terrain, line.bounds)))
        cuts = np.unique(((shapely.get_coordinates(bends) - start) * along).sum(axis=1).round(2))
        # Both ends overshoot, which closes the corners.
        stops = [-wall.thickness / 2, *cuts[(cuts > 0) & (cuts < line.length)]]
        for low, high in pairwise([*stops, line.length + wall.thickness / 2]):
            steps = np.linspace(low, high, math.ceil((high - low) / _LONGEST_WALL) + 1)
            for a, b in pairwise(start + steps[:, None] * along):
                corners = np.array([a + across, a - across, b - across, b + across])
                x, y = np.array([a, a, b, b]).T
                ground = ground_height(terrain, x, y)
                yield _prism(corners, ground - _FOOTING, ground + wall.height)


def _pavement(terrain: Terrain, pavement: Pavement) -> Mesh:
    top = drape(terrain, pavement, KERB_HEIGHT)
    count = len(top.vertices)
    edges = {edge for a, b, c in top.triangles.tolist() for edge in ((a, b), (b, c), (c, a))}
    # An edge that only one triangle has is a kerb.
    kerbs = [
        triangle
        for a, b in sorted(edges)
        if (b, a) not in edges
        for triangle in ((b, a, a + count), (b, a + count, b + count))
    ]
    feet = top.vertices - (0, 0, 2 * KERB_HEIGHT)
    return Mesh(
        np.concatenate([top.vertices, feet]),
        np.concatenate([top.triangles, np.array(kerbs, dtype=np.int64)]),
    )
