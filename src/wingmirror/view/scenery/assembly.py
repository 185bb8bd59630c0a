"""Puts a level's layers into the scene, in the order that costs least to draw."""

from panda3d.core import NodePath

from wingmirror.level import Level
from wingmirror.view.scenery.land import add_surfaces, add_terrain, add_water
from wingmirror.view.scenery.layer import Layer
from wingmirror.view.scenery.markings import add_markings
from wingmirror.view.scenery.structures import add_building, add_walls_and_ramps
from wingmirror.view.sun import add_sky, cast_shadows


def add_scenery(root: NodePath, level: Level) -> None:
    facades, masonry = Layer("facade"), Layer("ground")
    for building in level.buildings:
        add_building(facades, masonry, level.terrain, building)
    add_walls_and_ramps(masonry, level)
    for layer in (facades, masonry):
        cast_shadows(layer.attach(root), "still")

    surfaces, water, terrain = Layer("ground"), Layer("water"), Layer("ground")
    add_markings(surfaces, level)
    add_surfaces(surfaces, level)
    add_water(water, level)
    add_terrain(terrain, level)
    # What is mostly hidden comes last, so that the depth test spares its pixels any shading.
    backdrop = (surfaces.attach(root), water.attach(root), terrain.attach(root), add_sky(root))
    for order, node in enumerate(backdrop):
        node.set_bin("fixed", order)
