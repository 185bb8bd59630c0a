"""What happens to bodies in deep water, and to those that fall off the level.

Vehicles sink in water, and come back after a fall. Living people are put ashore.
"""

from dataclasses import dataclass
from math import atan2

import numpy as np

from wingmirror.city.rules.combat.damage import disable
from wingmirror.city.rules.combat.weapons import Rocket
from wingmirror.city.rules.items.piles import drop_bag
from wingmirror.city.rules.people.person import Person, Stance
from wingmirror.city.rules.placement import PlaceFinder, clamp_to_level, free_spawn, water_level
from wingmirror.city.rules.vehicles.boarding import bail_out
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle, Condition
from wingmirror.city.rules.vehicles.parking import tow_later
from wingmirror.engine import DT, Entity, World


@dataclass(frozen=True, slots=True)
class SinkingSettings:
    # Water is deep when this much (m) of it is above a body's centre.
    depth: float = 0.5
    # A body has fallen off the level when it is this far (m) below the lowest ground.
    fall: float = 100.0
    # A vehicle that fell is put back this many metres inside the edge, and this far from others.
    inset: float = 12.0
    clearance: float = 2.0
    # Bodies sink slowly enough that five times a second is often enough to look.
    look_ticks: int = 12
    # Water takes a vehicle's speed at this rate (1/s), so that it sinks at about 2 m/s.
    drag: float = 4.0


SINKING = SinkingSettings()


def _highest_water(world: World) -> float:
    return max((water.surface for water in world.level.waters), default=-np.inf)


def _bring_back(world: World, vehicle: CityVehicle) -> None:
    """Stand a fallen vehicle, with its trailer, near where it fell, facing away from the edge."""
    if vehicle.is_trailer and isinstance(vehicle.joined, CityVehicle):
        vehicle = vehicle.joined
    rig = [each for each in (vehicle, vehicle.joined) if isinstance(each, CityVehicle)]
    at = clamp_to_level(world, vehicle.position, SINKING.inset)
    heading = atan2(at[1] - vehicle.state[1], at[0] - vehicle.state[0])
    if place := PlaceFinder.for_vehicle(world, vehicle, SINKING.clearance).near(at, heading):
        world.teleport(vehicle, *place)
    for each in rig:
        if place is None:
            for rider in list(each.riders.values()):
                world.teleport(rider, *free_spawn(world, at, rider.kind))
            world.despawn(each)
        elif each.condition in (Condition.WRECKED, Condition.BURNING):
            # A burning vehicle comes back burnt out, so that it explodes beside nobody.
            disable(each, Condition.BURNT)
            tow_later(world, each)
            if each.bag and each.bag.is_stash:
                drop_bag(world, each.bag, each)


def _rescue(world: World, entity: Entity, *, has_fallen: bool) -> None:
    """Deal with a body that has fallen off the level or is in deep water."""
    if isinstance(entity, CityVehicle):
        if has_fallen:
            _bring_back(world, entity)
            return
        if entity.condition != Condition.SUNK:
            disable(entity, Condition.SUNK)
            tow_later(world, entity)
        bail_out(world, entity, players_too=True)
    elif not isinstance(entity, Person):
        if has_fallen or not isinstance(entity, Rocket):
            world.despawn(entity)
    elif entity.stance != Stance.DEAD:
        world.teleport(entity, *free_spawn(world, entity.position, entity.kind))
    elif has_fallen and entity.is_player:
        # A dead player who has fallen off the level respawns at once.
        entity.timer = 0
    elif has_fallen:
        world.despawn(entity)


def sink(world: World) -> None:
    """Find the bodies that are in deep water or have fallen off the level, and deal with each."""
    if world.tick % SINKING.look_ticks:
        return
    bottom = world.space.floor - SINKING.fall
    highest = max(world.fixture(_highest_water) - SINKING.depth, bottom)
    low = [entity for entity in world.awake(Entity) if entity.state[2] < highest]
    if not low:
        return
    x, y, z = np.array([entity.position for entity in low]).T
    depths = water_level(world, x, y) - z
    for entity, height, depth in zip(low, z.tolist(), depths.tolist(), strict=True):
        # A trailer may have gone already, with its vehicle.
        is_there = world.get(entity.id) is entity and entity.state[2] == height
        if is_there and (height < bottom or depth > SINKING.depth):
            _rescue(world, entity, has_fallen=height < bottom)


def drag_the_sunken(world: World) -> None:
    """Apply the water's drag to every sunk vehicle."""
    kept, sunk = 1 - SINKING.drag * DT, Condition.SUNK
    for vehicle in world.awake(CityVehicle):
        if vehicle.condition == sunk:
            x, y, z, i, j, k = (part * kept for part in vehicle.body.motion())
            vehicle.body.set_motion((x, y, z), (i, j, k))
