"""Builds a level's static collision geometry: a heightfield, convex hulls and pavement meshes."""

import math

import numpy as np
import shapely

from wingmirror.columns import Floats
from wingmirror.engine import Geometry, Heightfield, Mesh
from wingmirror.level.decoding import check_level
from wingmirror.level.format import (
    KERB_HEIGHT,
    POLE_HEIGHT,
    POLE_WIDTH,
    Building,
    LevelData,
    Ramp,
    Signal,
    Terrain,
)
from wingmirror.level.ground import drape_each, ground_height
from wingmirror.level.prisms import FOOTING, convex_parts, extents, prism, prisms_of
from wingmirror.level.shapes import polygons_of


def geometry_of(level: LevelData) -> Geometry:
    """Return a level's colliders, or raise a WingmirrorError if it breaks a rule or a limit."""
    check_level(level)
    terrain = level.terrain
    solid = [building for building in level.buildings if not building.hollow]
    hulls = _buildings(terrain, [b for b in solid if not b.clearance])
    hulls += [ramp_hull(terrain, ramp) for ramp in level.ramps]
    hulls += [each.points for each in prisms_of(level)]
    hulls += [pole_hull(terrain, signal) for signal in level.signals]
    return Geometry(
        Heightfield(terrain.origin, terrain.cell, terrain.grid.copy()),
        tuple(hulls),
        tuple(map(_with_kerbs, drape_each(terrain, level.pavements, KERB_HEIGHT))),
        tuple(_buildings(terrain, [b for b in solid if b.clearance])),
    )


def _buildings(terrain: Terrain, buildings: list[Building]) -> list[Floats]:
    """Return the convex hulls of solid buildings. A concave footprint takes several."""
    footprints = polygons_of(buildings)
    dents = shapely.area(shapely.convex_hull(footprints)) - shapely.area(footprints)
    hulls = []
    for building, footprint, dent, (bottom, roof) in zip(
        buildings, footprints, dents, extents(terrain, buildings), strict=True
    ):
        if building.clearance:
            bottom = roof - building.height + building.clearance
        parts = [building.outline] if dent < 1e-3 else convex_parts(footprint)
        hulls += [prism(np.array(part, dtype=np.float64), bottom, roof) for part in parts]
    return hulls


def ramp_hull(terrain: Terrain, ramp: Ramp) -> Floats:
    """Return the corners of a ramp's convex hull."""
    cos, sin = math.cos(ramp.heading), math.sin(ramp.heading)
    # The axes are rounded, because the last bit of a sine differs between platforms.
    axes = np.round([(cos, sin), (-sin, cos)], 9) * [[ramp.length], [ramp.width / 2]]
    along, across = np.array([(0, 0, 1, 1), (1, -1, -1, 1)])[:, :, None]
    corners = np.add(ramp.at, along * axes[0] + across * axes[1])
    ground = ground_height(terrain, corners[:, 0], corners[:, 1])
    return prism(corners, ground.min() - FOOTING, ground + along[:, 0] * ramp.height)


def pole_hull(terrain: Terrain, signal: Signal) -> Floats:
    """Return the corners of the convex hull of a traffic light's pole."""
    corners = np.add(signal.at, POLE_WIDTH / 2 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]))
    ground = ground_height(terrain, *signal.at)
    return prism(corners, ground - FOOTING, ground + POLE_HEIGHT)


def _with_kerbs(top: Mesh) -> Mesh:
    """Return a pavement's top surface with vertical faces added along its boundary."""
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
        seamless=False,
    )
