"""Deep water, and the edge of the level. Vehicles sink, and all else is brought back."""

from dataclasses import dataclass

import shapely

from wingmirror.engine import DT, Entity, World
from wingmirror.game.boarding import bail_out
from wingmirror.game.city_vehicles import CityVehicle, Condition
from wingmirror.game.damage import disable
from wingmirror.game.parking import tow_later
from wingmirror.game.people import Person, Stance
from wingmirror.game.spawns import free_spawn
from wingmirror.game.weapons import Rocket


@dataclass(frozen=True, slots=True)
class SinkingSettings:
    # Metres of water over the middle of a body at which it is deep.
    depth: float = 0.5
    # Metres below the lowest ground at which a body has fallen off the level.
    fall: float = 100.0
    # Bodies sink slowly enough that five times a second is often enough to look.
    look_ticks: int = 12
    # The rate, for each second, at which water takes a vehicle's speed. It sinks at about 2 m/s.
    drag: float = 4.0


SINKING = SinkingSettings()


def _waters(world: World) -> list[tuple[float, shapely.Polygon]]:
    return [
        (water.surface - SINKING.depth, shapely.Polygon(water.outline, water.holes))
        for water in world.level.waters
    ]


def _can_swim(entity: Entity) -> bool:
    is_dead = isinstance(entity, Person) and entity.stance == Stance.DEAD
    return not (is_dead or isinstance(entity, Rocket))


def sink(world: World) -> None:
    if world.tick % SINKING.look_ticks:
        return
    waters, bottom = world.part(_waters), world.space.floor - SINKING.fall
    highest = max((deep for deep, _ in waters), default=bottom)
    for entity in [e for e in world.awake(Entity) if e.state[2] < max(highest, bottom)]:
        x, y, z = entity.position
        is_under = any(z < deep and shapely.contains_xy(water, x, y) for deep, water in waters)
        if is_under and z >= bottom and isinstance(entity, CityVehicle):
            if entity.condition != Condition.SUNK:
                disable(entity, Condition.SUNK)
                tow_later(world, entity)
            bail_out(world, entity, players_too=True)
        elif z < bottom or (is_under and _can_swim(entity)):
            spawn = free_spawn(world, (x, y))
            world.teleport(entity.id, spawn.at, spawn.heading)


def drag_the_sunken(world: World) -> None:
    kept, sunk = 1 - SINKING.drag * DT, Condition.SUNK
    for vehicle in world.awake(CityVehicle):
        if vehicle.condition == sunk:
            x, y, z, i, j, k = (part * kept for part in vehicle.body.motion())
            vehicle.body.set_motion((x, y, z), (i, j, k))
