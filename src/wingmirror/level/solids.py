"""Turns a level into the static shapes that bodies collide with."""

import math

import numpy as np
import shapely

from wingmirror.columns import Floats
from wingmirror.engine import Geometry, Heightfield, Mesh
from wingmirror.level.format import KERB_HEIGHT, Building, Pavement, Ramp, Terrain
from wingmirror.level.ground import drape, ground_height
from wingmirror.level.level import Level
from wingmirror.level.prisms import FOOTING, convex_parts, extent, prism, prisms_of


def geometry_of(level: Level) -> Geometry:
    terrain = level.terrain
    solid = [building for building in level.buildings if not building.hollow]
    hulls = [hull for b in solid if not b.clearance for hull in _building(terrain, b)]
    hulls += [_ramp(terrain, ramp) for ramp in level.ramps]
    hulls += [each.points for each in prisms_of(level)]
    return Geometry(
        Heightfield(terrain.origin, terrain.cell, terrain.grid.copy()),
        tuple(hulls),
        tuple(_pavement(terrain, pavement) for pavement in level.pavements),
        tuple(hull for b in solid if b.clearance for hull in _building(terrain, b)),
    )


def _building(terrain: Terrain, building: Building) -> list[Floats]:
    outline = np.array(building.outline, dtype=np.float64)
    footprint = shapely.Polygon(outline, building.holes)
    bottom, roof = extent(terrain, building)
    if building.clearance:
        bottom = roof - building.height + building.clearance
    if footprint.convex_hull.area - footprint.area < 1e-3:
        return [prism(outline, bottom, roof)]
    return [prism(np.array(part), bottom, roof) for part in convex_parts(footprint)]


def _ramp(terrain: Terrain, ramp: Ramp) -> Floats:
    cos, sin = math.cos(ramp.heading), math.sin(ramp.heading)
    # Rounded, because the last bit of a sine differs between platforms.
    axes = np.round([(cos, sin), (-sin, cos)], 9) * [[ramp.length], [ramp.width / 2]]
    along, across = np.array([(0, 0, 1, 1), (1, -1, -1, 1)])[:, :, None]
    corners = np.add(ramp.at, along * axes[0] + across * axes[1])
    ground = ground_height(terrain, corners[:, 0], corners[:, 1])
    return prism(corners, ground.min() - FOOTING, ground + along[:, 0] * ramp.height)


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
