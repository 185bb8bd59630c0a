"""Builds all of a level's scenery, and orders its meshes so that they are cheapest to draw."""

from collections.abc import Callable

from panda3d.core import NodePath

from wingmirror.city.presentation.scenery import facades, structures
from wingmirror.city.presentation.scenery.buildings import BuildingTable, WallTable
from wingmirror.city.presentation.scenery.markings import add_bays, add_markings
from wingmirror.city.presentation.scenery.ornaments import add_ornaments
from wingmirror.city.presentation.scenery.railways import add_railways
from wingmirror.city.presentation.scenery.roofs import add_roofs
from wingmirror.city.presentation.scenery.signs import add_signs
from wingmirror.city.presentation.scenery.static_mesh import StaticMesh
from wingmirror.city.presentation.scenery.structures import add_rooms
from wingmirror.city.presentation.scenery.terrain import (
    add_surfaces,
    add_terrain,
    add_water,
    add_woods,
)
from wingmirror.city.presentation.scenery.traffic_lights import add_poles
from wingmirror.level import Level
from wingmirror.level.prisms import prisms_of
from wingmirror.viewer.render.instancing import DECAL_ORDER, set_blended
from wingmirror.viewer.render.lighting import add_sky, cast_shadows


def add_scenery(root: NodePath, level: Level, progress: Callable[[float], object]) -> None:
    """Attach the level's scenery to `root`, calling `progress` with the fraction that is done."""
    fronts, trim, rooms, wall_shadows = (
        StaticMesh("facade"),
        StaticMesh("trim"),
        StaticMesh("room"),
        StaticMesh("wall_shadow"),
    )
    cloth, prisms = StaticMesh("cloth"), prisms_of(level)
    if level.buildings:
        buildings = BuildingTable(level)
        walls = WallTable(level, buildings)
        facades.add_facades(fronts, buildings, walls, prisms)
        facades.add_awnings(cloth, buildings, walls)
        facades.add_wall_shadows(wall_shadows, level.terrain, walls)
        for add in (facades.add_cornices, facades.add_balconies, add_roofs):
            add(trim, buildings, walls)
        add_ornaments(trim, buildings, walls)
        add_signs(root, trim, level, (buildings, walls))
    else:
        add_signs(root, trim, level, None)
    progress(0.3)
    structures.add_walls(trim, add_rooms(rooms, level, prisms))
    structures.add_ramps(trim, level)
    add_poles(trim, level)
    add_woods(trim, level)
    for mesh in (fronts, trim, rooms, cloth):
        cast_shadows(mesh.attach(root), "static")
    set_blended(wall_shadows.attach(root), DECAL_ORDER)
    progress(0.45)

    surfaces, water, terrain = StaticMesh("ground"), StaticMesh("water"), StaticMesh("ground")
    add_railways(surfaces, level)
    add_markings(surfaces, level)
    add_bays(surfaces, level)
    progress(0.55)
    add_surfaces(surfaces, level)
    progress(0.8)
    add_water(water, level)
    add_terrain(terrain, level)
    # What is mostly hidden comes last, so that the depth test spares its pixels any shading.
    backdrop = (surfaces.attach(root), water.attach(root), terrain.attach(root), add_sky(root))
    for order, node in enumerate(backdrop):
        node.set_bin("fixed", order)
    progress(0.9)
