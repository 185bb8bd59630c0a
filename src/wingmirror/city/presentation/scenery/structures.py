"""Builds the insides of hollow buildings, free-standing walls, and ramps.

Walls and ramps are drawn from the same shapes that bodies collide with. A fence is drawn within its
shape, and can be seen through.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress, pairwise

import numpy as np
import shapely

from wingmirror.city.presentation import palette
from wingmirror.city.presentation.scenery.buildings import counted, touched
from wingmirror.city.presentation.scenery.static_mesh import (
    BOTTOM,
    SIDES,
    TOP,
    StaticMesh,
    striped,
    upright_quads,
)
from wingmirror.level import Level
from wingmirror.level.format import KERB_HEIGHT, Building, Terrain, Wall
from wingmirror.level.ground import drape, ground_height
from wingmirror.level.prisms import FOOTING, Prism
from wingmirror.level.shapes import polygons_of
from wingmirror.level.solids import ramp_hull
from wingmirror.viewer.render.colours import Colour

# A floor is this many metres up, to clear the markings and wall shadows under the building.
_FLOOR_LIFT = 0.045

_PANEL_LENGTH = 2.5
# Fences that would have more uprights than this have them further apart.
_MAX_UPRIGHTS = 100_000


def add_rooms(mesh: StaticMesh, level: Level, prisms: Sequence[Prism]) -> list[Prism]:
    """Add the floors, ceilings and walls of rooms, and return the walls that are outdoors."""
    own: defaultdict[int, list[Prism]] = defaultdict(list)
    for prism in prisms:
        own[id(prism.part)].append(prism)
    walls = [prism for prism in prisms if not isinstance(prism.part, Building)]
    corners = np.reshape([prism.points for prism in walls], (-1, 8, 3))
    middles = shapely.STRtree(shapely.points(corners[..., :2].mean(axis=1)))
    is_outside = np.ones(len(walls), bool)
    hollow = [building for building in level.buildings if building.hollow]
    footprints = polygons_of(hollow)
    paved = touched(shapely.point_on_surface(footprints), polygons_of(level.pavements))
    for building, footprint, is_paved in zip(hollow, footprints, paved.tolist(), strict=True):
        floor = drape(level.terrain, building, _FLOOR_LIFT + KERB_HEIGHT * is_paved)
        _add_room_faces(
            mesh, level.terrain, building, floor.vertices[floor.triangles], palette.FLOOR
        )
        inside = np.sort(middles.query(footprint, "contains"))
        partitions = [walls[number] for number in inside[is_outside[inside]]]
        is_outside[inside] = False
        faces = [_inner_faces(prism) for prism in (*own.pop(id(building), ()), *partitions)]
        for corner_count in (3, 4):
            if alike := [some for some in faces if some.shape[1] == corner_count]:
                _add_room_faces(
                    mesh, level.terrain, building, np.concatenate(alike), palette.PLASTER
                )
    return list(compress(walls, is_outside))


def _inner_faces(prism: Prism) -> np.ndarray:
    if prism.role == "roof":
        fan = [(0, i + 1, i) for i in range(1, len(prism.points) // 2 - 1)]
        return prism.points[fan, :]
    faces = (*SIDES[1:], BOTTOM) if isinstance(prism.part, Building) else (*SIDES, TOP, BOTTOM)
    return prism.points[faces, :]


def _add_room_faces(
    mesh: StaticMesh, terrain: Terrain, building: Building, faces: np.ndarray, colour: Colour
) -> None:
    corners = [complex(*corner) for corner in building.outline]
    first = max((b - a for a, b in pairwise(corners)), key=abs)
    x, y, z = np.moveaxis(faces, 2, 0)
    local = (x + 1j * y - corners[0]) * abs(first) / first
    height = z - ground_height(terrain, x, y)
    mesh.add(faces, colour, np.dstack([local.real, local.imag, height, height]))


def add_walls(mesh: StaticMesh, prisms: Sequence[Prism]) -> None:
    by_kind: defaultdict[str, list[np.ndarray]] = defaultdict(list)
    for prism in prisms:
        by_kind[prism.part.kind if isinstance(prism.part, Wall) else "wall"].append(prism.points)
    walls, hedges, fences, rails = (
        np.reshape(by_kind[kind], (-1, 8, 3)) for kind in ("wall", "hedge", "fence", "guard_rail")
    )
    _add_sides(mesh, walls)
    mesh.add(walls[:, (TOP, BOTTOM)].reshape(-1, 4, 3), palette.KERB)
    mesh.add_solids(hedges, palette.HEDGE)
    for solids, colour, bars, pitch, post in (
        (fences, palette.IRON, ((0.18, 0.05), (0.93, 0.05)), 0.22, 0.03),
        (rails, palette.STEEL, ((0.78, 0.3),), 2.0, 0.12),
    ):
        _add_railings(mesh, solids, colour, bars, pitch, post)


def _add_railings(
    mesh: StaticMesh,
    solids: np.ndarray,
    colour: Colour,
    bars: Sequence[tuple[float, float]],
    pitch: float,
    post: float,
) -> None:
    """Add uprights `post` wide and `pitch` apart, and bars, each at a share of the height."""
    tops = np.stack([solids[:, 4:6].mean(axis=1), solids[:, 6:].mean(axis=1)], axis=1)
    feet = np.stack([solids[:, :2, 2].mean(axis=1), solids[:, 2:4, 2].mean(axis=1)], axis=1)
    ground = np.minimum(feet + FOOTING, tops[..., 2])
    starts, steps = tops[:, 0], tops[:, 1] - tops[:, 0]
    lengths = np.maximum(np.linalg.norm(steps, axis=1), post)
    counts = np.ceil(lengths / max(pitch, lengths.sum() / _MAX_UPRIGHTS)) + 1
    which, numbers = counted(counts)
    widths = (post / lengths)[which, None]
    shares = (numbers / (counts[which] - 1))[:, None] * (1 - widths)
    left, right = (starts[which] + steps[which] * share for share in (shares, shares + widths))
    quads = [upright_quads(left, right, feet[which].min(axis=1, keepdims=True), left[:, 2:])]
    for share, depth in bars:
        middle = ground + (tops[..., 2] - ground) * share
        quads.append(upright_quads(starts, tops[:, 1], middle - depth / 2, middle + depth / 2))
    for faces in quads:
        mesh.add(faces, colour)
        mesh.add(faces[:, ::-1], colour)


def add_ramps(mesh: StaticMesh, level: Level) -> None:
    hulls = [ramp_hull(level.terrain, ramp) for ramp in level.ramps]
    solids = np.array(hulls).reshape(-1, 8, 3)
    _add_sides(mesh, solids)
    # Stripes across the slope make a ramp stand out from the road at speed.
    mesh.add(solids[:, TOP], palette.YELLOW_LINE, striped(np.array([0, 0, 4, 4]), 0.45, 0, 0.03))


def _add_sides(mesh: StaticMesh, solids: np.ndarray) -> None:
    sides = solids[:, SIDES].reshape(-1, 4, 3)
    lengths = np.linalg.norm(sides[..., :2] - sides[:, :1, :2], axis=2)
    mesh.add(sides, palette.CONCRETE, striped(lengths / _PANEL_LENGTH, 0.03, 0.6))
