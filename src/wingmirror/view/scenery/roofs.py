"""Roofs, pitched or flat, and what stands on them. All of it is above the solid building."""

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely.geometry.base import BaseGeometry

from wingmirror.level.ground import triangulate
from wingmirror.view import palette
from wingmirror.view.scenery.layer import Layer, boxes, striped
from wingmirror.view.scenery.survey import Buildings, Walls
from wingmirror.view.shaders import Style

_OVERHANG = 0.45
# How far in a slope reaches. The widest that leaves every wing of the building a top is used.
_HIP_DEPTHS, _HIP_PITCH = (5.5, 4.6, 3.8, 3.0, 2.2, 1.4, 0.7), 0.6
_MANSARD_DEPTHS, _MANSARD_PITCH = (2.2, 1.2), 1.1
_TILE_ROWS = 3.0


def add_roofs(layer: Layer, buildings: Buildings, walls: Walls) -> None:
    tiles = buildings.pick(palette.TILES)
    longest = np.lexsort((walls.lengths, walls.owners))
    along = walls.along[longest[np.diff(walls.owners[longest], append=-1) != 0]]
    tops, heights = buildings.footprints.copy(), buildings.roofs.copy()
    pitched = np.zeros(len(tops), bool)
    for number, (footprint, style) in enumerate(
        zip(buildings.footprints, buildings.styles, strict=True)
    ):
        roof, slope = heights[number], None
        if buildings.raised[number]:
            soffit = _level(footprint, buildings.bottoms[number])
            layer.add(soffit[:, ::-1], palette.STUCCO)
        elif style == Style.HOUSE:
            eaves = footprint.buffer(_OVERHANG, join_style="mitre", mitre_limit=2)
            layer.add(_level(eaves, roof)[:, ::-1], palette.STUCCO)
            slope = _add_slopes(layer, eaves, roof, _HIP_DEPTHS, _HIP_PITCH, tiles[number])
        elif style == Style.FLATS and buildings.seeds[number] % 5 < 3:
            slope = _add_slopes(
                layer, footprint, roof, _MANSARD_DEPTHS, _MANSARD_PITCH, tiles[number]
            )
        if slope is not None:
            tops[number], heights[number], pitched[number] = *slope, True
        colour = tiles[number] * 0.85 if pitched[number] else palette.ROOF
        layer.add(_level(tops[number], heights[number]), colour)
    _add_clutter(layer, buildings, tops, heights, along, pitched)


def _level(area: BaseGeometry, height: float) -> np.ndarray:
    corners = triangulate(area)
    return np.dstack([corners, np.full(corners.shape[:2], height)])


def _add_slopes(
    layer: Layer,
    eaves: BaseGeometry,
    height: float,
    depths: tuple[float, ...],
    pitch: float,
    colour: np.ndarray,
) -> tuple[BaseGeometry, float] | None:
    """Works on any outline, courtyards too. Returns the flat top that is left, and its height."""
    for depth in depths:
        top = eaves.buffer(-depth, join_style="mitre")
        if top.buffer(depth, join_style="mitre").area > 0.98 * eaves.area:
            corners = triangulate(eaves.difference(top))
            inward = shapely.distance(shapely.points(corners), eaves.boundary) > depth / 2
            slopes = np.dstack([corners, height + inward * depth * pitch])
            layer.add(slopes, colour, striped(inward * depth * _TILE_ROWS, 0.25, 0.7))
            return top, height + depth * pitch
    return None


def _add_clutter(
    layer: Layer,
    buildings: Buildings,
    tops: np.ndarray,
    heights: np.ndarray,
    along: np.ndarray,
    pitched: np.ndarray,
) -> None:
    """Chimneys, lift heads, fans and masts, which are what gives the town a skyline."""
    middles = shapely.get_coordinates(shapely.point_on_surface(tops))
    room = shapely.distance(shapely.points(middles), shapely.boundary(tops))
    free = ~buildings.raised

    def add(
        which: np.ndarray, shift: float, rise: ArrayLike, size: ArrayLike, colour: ArrayLike
    ) -> None:
        feet = np.column_stack([middles + along * (room * shift)[:, None], heights + rise])
        sizes = np.broadcast_to(size, (len(feet), 3))[which & free]
        colours = np.broadcast_to(colour, (len(feet), 3))[which & free]
        layer.add_solids(boxes(feet[which & free], along[which & free], sizes), colours)

    add(pitched, 0.7, -0.6, (0.7, 0.9, 1.7), buildings.colours)
    add(pitched, 0.7, 1.1, (0.85, 1.05, 0.14), palette.ROOF)
    flat, tower = ~pitched & (room > 3), buildings.styles == Style.TOWER
    head = np.column_stack([np.minimum(room, 12) * 0.9] * 2 + [np.where(tower, 5.0, 2.4)])
    add(flat & (buildings.styles < Style.SHED), 0, 0, head, buildings.colours * 0.85)
    for shift in (-0.7, 0.7):
        add(flat, shift, 0, (1.4, 2.2, 1.2), palette.STEEL)
    add(flat & tower & (buildings.seeds % 2 == 0), 0.1, 5.0, (0.35, 0.35, 14), palette.STEEL)
