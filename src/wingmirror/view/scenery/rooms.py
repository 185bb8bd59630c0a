"""The insides of hollow buildings: floors, ceilings, walls and partitions."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import shapely

from wingmirror.level import Level
from wingmirror.level.format import KERB_HEIGHT, Building, Terrain
from wingmirror.level.ground import drape, ground_height
from wingmirror.level.prisms import Prism
from wingmirror.level.shapes import polygons_of
from wingmirror.view import palette
from wingmirror.view.scenery.layer import BOTTOM, SIDES, TOP, Layer

# Clear of the paint and the gloom of whatever the building stands on.
_FLOOR_LIFT = 0.045


def add_rooms(layer: Layer, level: Level, prisms: Sequence[Prism]) -> list[Prism]:
    """Returns the prisms that are out of doors."""
    left = list(prisms)
    pavements = shapely.STRtree(polygons_of(level.pavements))
    for building in level.buildings:
        if not building.hollow:
            continue
        footprint = shapely.Polygon(building.outline, building.holes)
        is_paved = len(pavements.query(footprint.point_on_surface(), "within")) > 0
        floor = drape(level.terrain, building, _FLOOR_LIFT + KERB_HEIGHT * is_paved)
        _add(layer, level.terrain, building, floor.vertices[floor.triangles], palette.FLOOR)
        outside = []
        for prism in left:
            if prism.part is building or (
                not isinstance(prism.part, Building)
                and shapely.contains_xy(footprint, *prism.points[:, :2].mean(axis=0))
            ):
                _add(layer, level.terrain, building, _inner_faces(prism), palette.PLASTER)
            else:
                outside.append(prism)
        left = outside
    return left


def _inner_faces(prism: Prism) -> np.ndarray:
    if prism.role == "roof":
        fan = [(0, i + 1, i) for i in range(1, len(prism.points) // 2 - 1)]
        return prism.points[fan, :]
    faces = (*SIDES[1:], BOTTOM) if isinstance(prism.part, Building) else (*SIDES, TOP, BOTTOM)
    return prism.points[faces, :]


def _add(
    layer: Layer, terrain: Terrain, building: Building, faces: np.ndarray, colour: palette.Colour
) -> None:
    corners = [complex(*corner) for corner in building.outline]
    first = max((b - a for a, b in pairwise(corners)), key=abs)
    x, y, z = np.moveaxis(faces, 2, 0)
    local = (x + 1j * y - corners[0]) * abs(first) / first
    height = z - ground_height(terrain, x, y)
    layer.add(faces, colour, np.dstack([local.real, local.imag, height, height]))
