"""Bringing back whatever has fallen off the level or into its water."""

import shapely

from wingmirror.engine import Entity, World
from wingmirror.game.players import free_spawn

# Metres below the lowest ground, and below the surface of water, at which a body is lost.
FALL = 100.0
DEPTH = 0.5
# Bodies sink slowly enough that twice a second is often enough to look.
EVERY_TICKS = 30


def _waters(world: World) -> list[tuple[float, shapely.Polygon]]:
    return [(w.surface - DEPTH, shapely.Polygon(w.outline, w.holes)) for w in world.level.waters]


def rescue_the_fallen(world: World) -> None:
    if world.tick % EVERY_TICKS:
        return
    for entity in world.awake(Entity):
        x, y, z = entity.position
        if z < world.space.floor - FALL or any(
            z < deep and shapely.contains_xy(water, x, y) for deep, water in world.part(_waters)
        ):
            spawn = free_spawn(world, (x, y))
            world.teleport(entity.id, spawn.at, spawn.heading)
