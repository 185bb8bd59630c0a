"""Builds flat roofs, those whose shape the level leaves open, and what stands on them."""

import numpy as np
import shapely
from numpy.typing import ArrayLike

from wingmirror.city.presentation import palette
from wingmirror.city.presentation.scenery.buildings import BuildingTable, WallTable, painted
from wingmirror.city.presentation.scenery.roof_shapes import (
    MAX_CORNERS,
    add_shaped_roofs,
    add_slopes,
    level_faces,
    offset,
)
from wingmirror.city.presentation.scenery.static_mesh import StaticMesh, boxes
from wingmirror.city.presentation.shaders import BuildingStyle

_OVERHANG = 0.45
# The depths to which a slope may reach in. The largest that leaves a flat top on every wing is
# used.
_HIP_DEPTHS, _HIP_PITCH = (5.5, 4.6, 3.8, 3.0, 2.2, 1.4, 0.7), 0.6
_MANSARD_DEPTHS, _MANSARD_PITCH = (2.2, 1.2), 1.1


def add_roofs(mesh: StaticMesh, buildings: BuildingTable, walls: WallTable) -> None:
    codes, stately = (
        [part.roof_colour for part in buildings.parts],
        buildings.styles >= BuildingStyle.CHURCH,
    )
    tiles = painted(codes, np.where(stately[:, None], palette.SLATE, buildings.pick(palette.TILES)))
    is_flat = ~add_shaped_roofs(mesh, buildings, tiles)
    longest = np.lexsort((walls.lengths, walls.owners))
    along = walls.along[longest[np.diff(walls.owners[longest], append=-1) != 0]]
    tops, heights = buildings.footprints.copy(), buildings.roofs.copy()
    pitched, raised = np.zeros(len(tops), bool), buildings.raised
    _add_undersides(mesh, tops[raised], buildings.bottoms[raised])

    may_slope = ~raised & (buildings.roof_shapes == "any")
    may_slope &= shapely.get_num_coordinates(tops) <= MAX_CORNERS
    houses = np.flatnonzero((buildings.styles == BuildingStyle.HOUSE) & may_slope)
    overhangs = offset(tops[houses], _OVERHANG, mitre_limit=2)
    _add_undersides(mesh, overhangs, heights[houses])
    has_mansard = (buildings.styles == BuildingStyle.FLATS) & (buildings.seeds % 5 < 3)
    has_mansard |= stately & (buildings.styles != BuildingStyle.PLAIN)
    flats = np.flatnonzero(has_mansard & may_slope)
    for which, eaves, depths, pitch in (
        (houses, overhangs, _HIP_DEPTHS, _HIP_PITCH),
        (flats, tops[flats], _MANSARD_DEPTHS, _MANSARD_PITCH),
    ):
        # This works on any outline, courtyards too.
        for depth in depths:
            inner = offset(eaves, -depth)
            fits = shapely.area(offset(inner, depth)) > 0.98 * shapely.area(eaves)
            done = which[fits]
            depths_in, rises = np.full((2, len(done)), [[depth], [depth * pitch]])
            add_slopes(mesh, eaves[fits], inner[fits], heights[done], depths_in, rises, tiles[done])
            tops[done], pitched[done] = inner[fits], True
            heights[done] += depth * pitch
            which, eaves = which[~fits], eaves[~fits]

    faces, owners = level_faces(tops[is_flat], heights[is_flat])
    colours = np.where(
        pitched[:, None], tiles * 0.85, painted(codes, np.full_like(tiles, palette.ROOF))
    )
    mesh.add(faces, colours[is_flat][owners])
    _add_clutter(mesh, buildings, tops, heights, along, pitched)


def _add_undersides(mesh: StaticMesh, areas: np.ndarray, heights: np.ndarray) -> None:
    mesh.add(level_faces(areas, heights)[0][:, ::-1], palette.STUCCO)


def _add_clutter(
    mesh: StaticMesh,
    buildings: BuildingTable,
    tops: np.ndarray,
    heights: np.ndarray,
    along: np.ndarray,
    pitched: np.ndarray,
) -> None:
    """Add chimneys, lift housings, fans and masts, which give the town a skyline."""
    middles = shapely.get_coordinates(shapely.point_on_surface(tops))
    room = shapely.distance(shapely.points(middles), shapely.boundary(tops))
    free = ~buildings.raised & ~buildings.shaped & (buildings.styles < BuildingStyle.CHURCH)

    def add(
        which: np.ndarray, shift: float, rise: ArrayLike, size: ArrayLike, colour: ArrayLike
    ) -> None:
        feet = np.column_stack([middles + along * (room * shift)[:, None], heights + rise])
        sizes = np.broadcast_to(size, (len(feet), 3))[which & free]
        colours = np.broadcast_to(colour, (len(feet), 3))[which & free]
        mesh.add_solids(boxes(feet[which & free], along[which & free], sizes), colours)

    add(pitched, 0.7, -0.6, (0.7, 0.9, 1.7), buildings.colours)
    add(pitched, 0.7, 1.1, (0.85, 1.05, 0.14), palette.ROOF)
    flat, tower = ~pitched & (room > 3), buildings.styles == BuildingStyle.TOWER
    head = np.column_stack([np.minimum(room, 12) * 0.9] * 2 + [np.where(tower, 5.0, 2.4)])
    add(flat & (buildings.styles < BuildingStyle.SHED), 0, 0, head, buildings.colours * 0.85)
    for shift in (-0.7, 0.7):
        add(flat, shift, 0, (1.4, 2.2, 1.2), palette.STEEL)
    add(flat & tower & (buildings.seeds % 2 == 0), 0.1, 5.0, (0.35, 0.35, 14), palette.STEEL)
