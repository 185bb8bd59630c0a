"""Builds the outsides of buildings: their walls, cornices, awnings and balconies."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from wingmirror.city.presentation import palette
from wingmirror.city.presentation.scenery.buildings import BuildingTable, WallTable, counted
from wingmirror.city.presentation.scenery.static_mesh import (
    SIDES,
    StaticMesh,
    boxes,
    striped,
    upright_quads,
)
from wingmirror.city.presentation.shaders import SHOP_BAYS, BuildingStyle, WallFront
from wingmirror.level.format import KERB_HEIGHT, Building, Terrain
from wingmirror.level.ground import ground_height
from wingmirror.level.prisms import Prism

_SHADOW_WIDTH = 1.6
_AWNING_REACH, _AWNING_DROP, _VALANCE = 1.1, 0.3, 0.16
_BALCONY = (2.3, 0.9)
# Higher balconies would cost many triangles, and hardly be seen.
_HIGHEST_BALCONY = 6


def add_facades(
    mesh: StaticMesh, buildings: BuildingTable, walls: WallTable, prisms: Sequence[Prism]
) -> None:
    solid = np.flatnonzero(~buildings.hollow[walls.owners])
    owners = walls.owners[solid]
    low, high = buildings.bottoms[owners, None], buildings.eaves[owners, None]
    _add_faces(
        mesh,
        buildings,
        walls,
        solid,
        upright_quads(walls.starts[solid], walls.ends[solid], low, high),
    )

    # A hollow building's walls come in stretches, between and over its doorways.
    numbers = {id(part): number for number, part in enumerate(buildings.parts)}
    for prism in prisms:
        if isinstance(prism.part, Building) and prism.role != "roof":
            face = prism.points[None, SIDES[0]]
            number = numbers[id(prism.part)]
            own = np.arange(*walls.owners.searchsorted((number, number + 1)))
            middle = face[0, :, :2].mean(axis=0)
            detours = sum(np.hypot(*(ends[own] - middle).T) for ends in (walls.starts, walls.ends))
            _add_faces(mesh, buildings, walls, own[[np.argmin(detours - walls.lengths[own])]], face)


def _add_faces(
    mesh: StaticMesh,
    buildings: BuildingTable,
    walls: WallTable,
    which: np.ndarray,
    faces: np.ndarray,
) -> None:
    owners = walls.owners[which, None]
    along = ((faces[..., :2] - walls.starts[which, None]) * walls.along[which, None]).sum(axis=2)
    floors, eaves = buildings.floors[owners], buildings.eaves[owners]
    columns = np.broadcast_arrays(
        along * (walls.bays / walls.lengths)[which, None],
        (faces[..., 2] - floors) / (eaves - floors) * buildings.storeys[owners],
        buildings.styles[owners]
        + 16 * walls.fronts[which, None]
        + 128 * buildings.materials[owners]
        + 1024 * (not buildings.has_shutters),
        buildings.seeds[owners],
    )
    mesh.add(faces, buildings.colours[owners], np.stack(columns, axis=2))


def add_cornices(mesh: StaticMesh, buildings: BuildingTable, walls: WallTable) -> None:
    owners = walls.owners
    eaves, roofs, styles = (
        buildings.eaves[owners],
        buildings.roofs[owners],
        buildings.styles[owners],
    )
    colours = (buildings.colours[owners] + 2 * np.array(palette.STUCCO)) / 3
    low = np.isin(styles, (BuildingStyle.SHED, BuildingStyle.STORE))
    stately = (styles >= BuildingStyle.CHURCH) & (styles != BuildingStyle.PLAIN)
    colours[stately] = ((3 * buildings.colours[owners] + palette.STUCCO) / 4)[stately]
    colours[low] = buildings.pick(palette.ACCENTS)[owners[low]]

    def add(which: np.ndarray, *profile: tuple[float, np.ndarray]) -> None:
        mesh.add(walls.band(which, *profile), np.tile(colours[which], (len(profile) - 1, 1)))

    top = roofs + 0.35
    shaped = buildings.shaped[owners] & (styles != BuildingStyle.PLAIN)
    add(shaped, (0, eaves), (0.04, eaves), (0.25, roofs), (0, roofs + 0.05))
    add(~shaped & (styles == BuildingStyle.HOUSE), (0, eaves), (0.03, eaves), (0.03, roofs))
    add(
        ~shaped & ((styles == BuildingStyle.FLATS) | stately),
        (0, eaves),
        (0.4, roofs),
        (0.4, top),
        (-0.3, top),
        (-0.3, roofs),
    )
    add(
        ~shaped & (styles > BuildingStyle.FLATS) & (styles < BuildingStyle.CHURCH),
        (0, eaves),
        (0.1, eaves),
        (0.1, top),
        (-0.3, top),
        (-0.3, roofs),
    )
    floors = buildings.floors[owners]
    first = floors + (eaves - floors) / buildings.storeys[owners]
    ledged = (
        (styles != BuildingStyle.HOUSE)
        & (styles != BuildingStyle.PLAIN)
        & ~low
        & walls.is_free
        & (buildings.storeys[owners] > 1)
    )
    add(ledged, (0, first - 0.08), (0.16, first), (0.16, first + 0.14), (0, first + 0.18))


def add_awnings(mesh: StaticMesh, buildings: BuildingTable, walls: WallTable) -> None:
    has_shops = np.isin(buildings.styles[walls.owners], (BuildingStyle.FLATS, BuildingStyle.STORE))
    which, numbers, middles = walls.each_bay(
        has_shops & np.isin(walls.fronts, (WallFront.DOORS, WallFront.SIGNED))
    )
    # `facade.frag` numbers the shops alike, so each awning matches its sign.
    shops = buildings.seeds[walls.owners[which]] + numbers // SHOP_BAYS
    kept = (numbers % SHOP_BAYS > 0) & (shops % 3 > 0)
    which, middles, shops = which[kept], middles[kept], shops[kept]
    owners = walls.owners[which]
    storey = ((buildings.eaves - buildings.floors) / buildings.storeys)[owners]
    top = buildings.floors[owners] + 0.78 * storey
    half = walls.along[which] * (0.47 * walls.lengths[which] / walls.bays[which])[:, None]

    def rim(out: float, drop: float) -> np.ndarray:
        level = middles + walls.outward[which] * out
        return np.stack([np.column_stack([level + s * half, top - drop]) for s in (-1, 1)], axis=1)

    rims = rim(_AWNING_REACH, _AWNING_DROP + _VALANCE), rim(_AWNING_REACH, _AWNING_DROP), rim(0, 0)
    colours = palette.ACCENTS[shops % len(palette.ACCENTS)]
    stripes = (np.array([0, 5, 5, 0]) * (shops[:, None] % 2))[..., None]
    for low, high in pairwise(rims):
        cloth = np.hstack([low, high[:, ::-1]])
        mesh.add(cloth, colours, stripes)
        mesh.add(cloth[:, ::-1], colours, stripes)


def add_balconies(mesh: StaticMesh, buildings: BuildingTable, walls: WallTable) -> None:
    has_them = (buildings.styles == BuildingStyle.FLATS) & (buildings.seeds % 3 == 1)
    which, numbers, middles = walls.each_bay(
        has_them[walls.owners] & np.isin(walls.fronts, (WallFront.DOORS, WallFront.ENTRANCES))
    )
    upper = np.minimum(buildings.storeys[walls.owners[which]] - 1, _HIGHEST_BALCONY)
    bays, storeys = counted(upper * (numbers % 3 == 1))
    which, owners = which[bays], walls.owners[which[bays]]
    storey = ((buildings.eaves - buildings.floors) / buildings.storeys)[owners]
    feet = np.column_stack(
        [
            middles[bays] + walls.outward[which] * _BALCONY[1] / 2,
            buildings.floors[owners] + (storeys + 1.08) * storey,
        ]
    )
    mesh.add_solids(boxes(feet, walls.along[which], (*_BALCONY, 0.16)), palette.STUCCO)
    rails = boxes(
        np.add(feet, (0, 0, 0.16)), walls.along[which], (*np.subtract(_BALCONY, 0.1), 0.8)
    )
    for side, bars in zip((0, 1, 3), (12, 4, 4), strict=True):
        pattern = striped(np.array([0, bars, bars, 0]), 0.55, 0.22)
        mesh.add(rails[:, SIDES[side]], palette.STUCCO, pattern)
        mesh.add(rails[:, SIDES[side][::-1]], palette.STUCCO, pattern)


def add_wall_shadows(mesh: StaticMesh, terrain: Terrain, walls: WallTable) -> None:
    """Darken the ground along each wall, as ambient occlusion, so that buildings do not float."""
    level = np.zeros(len(walls.owners))
    quads = walls.band(walls.is_free, (_SHADOW_WIDTH, level), (0, level))
    quads[..., 2] = ground_height(terrain, quads[..., 0], quads[..., 1]) + KERB_HEIGHT + 0.02
    mesh.add(quads, palette.SHADOW, np.array([[0], [0], [1], [1]]))
