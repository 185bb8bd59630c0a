"""What stands on the terrain: buildings, walls and ramps."""

import zlib

import numpy as np
import shapely

from wingmirror.level import Level
from wingmirror.level.format import Building, Terrain
from wingmirror.level.ground import ground_height, triangulate
from wingmirror.level.solids import geometry_of
from wingmirror.view import palette
from wingmirror.view.geoms import split_quads
from wingmirror.view.palette import Colour
from wingmirror.view.scenery.layer import Layer, upright_quads

_STOREY = 3.3
_WINDOW_BAY = 3.0
_CORNICE = 0.5
_FOOTING = 1.0
_HOUSE, _TOWER = 9.0, 30.0
_STAINED = (0.12, 0.0, 0.0)


def add_building(facades: Layer, masonry: Layer, terrain: Terrain, building: Building) -> None:
    # The look comes from the footprint, so that every player sees the same building.
    seed = zlib.crc32(repr(building.outline).encode())
    colour = palette.FACADES[seed % len(palette.FACADES)]
    styles = (0,) if building.height < _HOUSE else (1, 2) if building.height < _TOWER else (2, 3, 3)
    style = styles[(seed >> 8) % len(styles)]

    footprint = shapely.orient_polygons(shapely.Polygon(building.outline, building.holes))
    rings = [shapely.get_coordinates(ring) for ring in shapely.get_rings(footprint)]
    starts, ends = (np.concatenate([ring[part] for ring in rings]) for part in np.s_[:-1, 1:])
    ground = ground_height(terrain, rings[0][:, 0], rings[0][:, 1])
    floor, roof = ground.max(), ground.max() + building.height
    cornice = min(_CORNICE, building.height / 4)
    eaves = roof - cornice

    walls = upright_quads(starts, ends, ground.min() - _FOOTING, eaves)
    # Whole numbers of bays and storeys, so that no window is cut by a corner or the roof.
    bays = np.round(np.linalg.norm(ends - starts, axis=1) / _WINDOW_BAY)
    storeys = max(round((eaves - floor) / _STOREY), 1)
    pattern = np.full_like(walls, style)
    pattern[..., 0] = bays[:, None] * (0, 1, 1, 0)
    pattern[..., 1] = (walls[..., 2] - floor) / (eaves - floor) * storeys
    facades.add_quads(walls, colour, split_quads(pattern))

    trim = (colour + palette.KERB) / 2
    masonry.add_quads(upright_quads(starts, ends, eaves, roof), trim, _STAINED)
    masonry.add(np.insert(triangulate(footprint), 2, roof, axis=2), palette.ROOF, _STAINED)


def add_walls_and_ramps(layer: Layer, level: Level) -> None:
    """Draws the very shapes that bodies hit: each is four corners below, then four above."""
    for hull in geometry_of(Level(level.name, level.terrain, walls=level.walls)).hulls:
        _add_sides(layer, hull, palette.CONCRETE)
        layer.add_quads(hull[None, 4:], palette.KERB, _STAINED)
    for hull in geometry_of(Level(level.name, level.terrain, ramps=level.ramps)).hulls:
        _add_sides(layer, hull, palette.CONCRETE)
        # Bands across the slope tell it from the road at speed.
        shares = np.linspace(0, 1, 8)[:, None]
        left, right = (hull[a] + (hull[b] - hull[a]) * shares for a, b in ((4, 7), (5, 6)))
        bands = np.stack([left[:-1], right[:-1], right[1:], left[1:]], axis=1)
        layer.add_quads(bands[::2], palette.YELLOW_LINE, _STAINED)
        layer.add_quads(bands[1::2], palette.TRIM, _STAINED)


def _add_sides(layer: Layer, hull: np.ndarray, colour: Colour) -> None:
    low, high = hull[:4], hull[4:]
    quads = np.stack([low, np.roll(low, -1, axis=0), np.roll(high, -1, axis=0), high], axis=1)
    layer.add_quads(quads, colour, _STAINED)
