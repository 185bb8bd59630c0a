"""Builds what marks a landmark out: a station's great windows and its clocks, and statues."""

import numpy as np
import shapely

from wingmirror.city.presentation import palette
from wingmirror.city.presentation.scenery.buildings import BuildingTable, WallTable
from wingmirror.city.presentation.scenery.static_mesh import StaticMesh, boxes, striped
from wingmirror.city.presentation.shaders import BuildingStyle
from wingmirror.viewer.render.colours import Colour

# A part of a station is a clock tower if it is this many times as high as it is wide.
_SLENDER = 2.5
# A gable of at least this many metres has a great window, with panes of about this width.
_HALL, _PANE = 10.0, 1.1
# A figure's boxes, from the plinth up: the height of each one's foot, its offset aside, its size.
_FIGURE = (
    (0.0, 0.2, (0.36, 0.3, 1.3)),
    (0.0, -0.2, (0.36, 0.3, 1.3)),
    (1.1, 0.0, (0.5, 0.8, 1.25)),
    (1.3, 0.52, (0.26, 0.22, 1.0)),
    (1.3, -0.52, (0.26, 0.22, 1.0)),
    (2.35, 0.0, (0.36, 0.34, 0.46)),
)
# This many of each are enough for any town, and bound the number of triangles.
_MOST = 2000


def add_ornaments(mesh: StaticMesh, buildings: BuildingTable, walls: WallTable) -> None:
    _add_statues(mesh, buildings)
    of_stations = np.flatnonzero(buildings.styles[walls.owners] == BuildingStyle.STATION)
    for wall in of_stations[walls.lengths[of_stations] > 3][:_MOST].tolist():
        owner, length = walls.owners[wall], walls.lengths[wall]
        part, footprint = buildings.parts[owner], buildings.footprints[owner]
        ridge = np.array([np.cos(part.roof_heading), np.sin(part.roof_heading)])
        span = np.ptp(shapely.get_coordinates(footprint) @ (-ridge[1], ridge[0]))
        is_gable = part.roof in ("round", "gabled") and abs(walls.outward[wall] @ ridge) > 0.95
        if part.height > _SLENDER * footprint.area**0.5 > 0 and length > footprint.area**0.5 / 2:
            _add_clock(mesh, walls, wall, buildings.eaves[owner] - 0.5 * length)
        elif is_gable and length > max(_HALL, 0.45 * span):
            top = buildings.roofs[owner] + 0.45 * part.roof_height
            _add_great_window(
                mesh, walls, wall, buildings.floors[owner], top, buildings.colours[owner]
            )


def _add_panel(
    mesh: StaticMesh,
    walls: WallTable,
    wall: int,
    corners: np.ndarray,
    out: float,
    colour: Colour | np.ndarray,
    is_glazed: bool = False,
) -> None:
    """Add a convex shape `out` metres before a wall.

    Its corners go anticlockwise, as complex numbers: along the wall from its middle, and up.
    """
    middle = (walls.starts[wall] + walls.ends[wall]) / 2 + out * walls.outward[wall]
    fan = np.stack([np.full(len(corners) - 2, corners[0]), corners[1:-1], corners[2:]], axis=1)
    faces = np.dstack([middle + fan.real[..., None] * walls.along[wall], fan.imag])
    mesh.add(faces, colour, striped(fan.real / _PANE, 0.12 * is_glazed, 0, 0.25))


def _add_clock(mesh: StaticMesh, walls: WallTable, wall: int, height: float) -> None:
    centre, radius = 1j * height, 0.27 * walls.lengths[wall]
    circle = radius * np.exp(2j * np.pi * np.arange(20) / 20)
    _add_panel(mesh, walls, wall, centre + 1.12 * circle, 0.2, palette.IRON)
    _add_panel(mesh, walls, wall, centre + circle, 0.25, palette.PANEL)
    hand = radius * np.array([-0.06j, 1 - 0.04j, 1 + 0.04j, 0.06j])
    for pointing in (0.85 * np.exp(0.5j), 0.55 * np.exp(2.6j)):
        _add_panel(mesh, walls, wall, centre + hand * pointing, 0.3, palette.IRON)


def _add_great_window(
    mesh: StaticMesh, walls: WallTable, wall: int, floor: float, top: float, stone: np.ndarray
) -> None:
    radius = min(0.3 * walls.lengths[wall], 0.5 * (top - floor))
    arch = np.exp(1j * np.linspace(0, np.pi, 13))
    for size, out, colour in ((radius + 0.9, 0.3, stone * 0.7), (radius, 0.36, palette.GLASS)):
        feet = 1j * floor + np.array([-size, size])
        outline = np.concatenate([feet, 1j * (top - radius) + size * arch])
        _add_panel(mesh, walls, wall, outline, out, colour, is_glazed=size == radius)


def _add_statues(mesh: StaticMesh, buildings: BuildingTable) -> None:
    rows = np.flatnonzero([part.use == "statue" for part in buildings.parts])[:_MOST]
    middles = shapely.get_coordinates(shapely.point_on_surface(buildings.footprints[rows]))
    south = np.tile((0.0, -1.0), (len(rows), 1))
    for foot, aside, size in _FIGURE:
        feet = np.column_stack([np.add(middles, (aside, 0)), buildings.roofs[rows] + foot])
        mesh.add_solids(boxes(feet, south, size), palette.BRONZE)
