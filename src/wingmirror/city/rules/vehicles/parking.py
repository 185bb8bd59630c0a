"""Parked vehicles. Every bay of the level starts with one, and has it towed back when abandoned.

They are ordinary entities, which are dormant until something disturbs them.
"""

from dataclasses import dataclass
from math import dist

import numpy as np

from wingmirror.city.rules.placement import PLACEMENT, Place, PlaceFinder, is_land
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle
from wingmirror.city.rules.vehicles.vehicle import PAINTS
from wingmirror.engine import TICK_RATE, CellIndex, World
from wingmirror.level.format import Bay
from wingmirror.level.ground import ground_height
from wingmirror.vectors import heading_of


@dataclass(frozen=True, slots=True)
class ParkingSettings:
    # A vehicle stands level if the x and y of its rotation quaternion are below this.
    level: float = 1e-4
    # The share of vehicles that are locked, at a dealer's and elsewhere.
    dealer_locked: float = 1.0
    others_locked: float = 0.2
    # No vehicle within this distance (m) of a spawn point is locked, so new players have a car.
    spawn_distance: float = 20.0
    # At most this many vehicles are moved from unusable bays to other ground. The rest are left
    # out, so that such a level does not take minutes to start.
    most_moved: int = 32
    # A wreck, or a car that its keeper has given up, is repaired and returned to its bay after
    # `tow_ticks`, if no player is within `unseen_distance` (m). Left in the lanes, they would block
    # the traffic in time.
    tow_ticks: int = 300 * TICK_RATE
    unseen_distance: float = 230.0


PARKING = ParkingSettings()


def _bay_vehicles(_: World) -> dict[Bay, CityVehicle]:
    """Create the `World.part` that maps each bay to its vehicle."""
    return {}


def _park(world: World, bay: Bay, place: Place) -> CityVehicle:
    paint = world.random.randrange(PAINTS)
    vehicle = world[world.spawn(bay.vehicle, *place, dozes=True, paint=paint)]
    assert isinstance(vehicle, CityVehicle)
    vehicle.bay, world.part(_bay_vehicles)[bay] = bay, vehicle
    return vehicle


def _move_the_misplaced(world: World, parked: list[CityVehicle]) -> None:
    """Find other ground for vehicles whose bays are in water, off the level or under a roof."""
    x, y, z = np.array([each.position for each in parked]).reshape(-1, 3).T
    ground = ground_height(world.level.terrain, x, y)
    height = z - ground - [each.spec.stand_height for each in parked]
    misplaced = np.flatnonzero(~is_land(world, x, y, ground) | (height > PLACEMENT.step))
    for count, number in enumerate(misplaced.tolist()):
        vehicle = parked[number]
        room = PlaceFinder(world, vehicle.kind, margin=0.1, moving=[vehicle])
        find = room.near if count < PARKING.most_moved else room.at
        if place := find(vehicle.position[:2], heading_of(vehicle.rotation)):
            world.teleport(vehicle, *place)
        else:
            world.despawn(vehicle)


def park_vehicles(world: World) -> None:
    """Spawn a vehicle in each bay of the level that a reset left none in, and lock some."""
    by_spawns = CellIndex()
    for number, spawn in enumerate(world.level.spawns):
        by_spawns.add(number, spawn.at[0], spawn.at[1], PARKING.spawn_distance)
    kept = {e.as_parked.bay_number: e for e in world.every(CityVehicle) if e.as_parked}
    in_bays, parked = world.part(_bay_vehicles), {}
    bays = ((bay, lot.use) for lot in world.level.lots for bay in lot.bays)
    for number, (bay, use) in enumerate(bays):
        if number in kept:
            in_bays[bay] = kept[number]
            continue
        vehicle = parked[number] = _park(world, bay, Place(bay.at, bay.heading))
        share = PARKING.dealer_locked if use == "dealer" else PARKING.others_locked
        if world.random.random() < share and not vehicle.is_trailer:
            vehicle.locked = not by_spawns.touching(bay.at[0], bay.at[1], 0.0)
    _move_the_misplaced(world, list(parked.values()))
    parked = {number: each for number, each in parked.items() if each.id in world}
    doze_the_level(world, list(parked.values()))
    for number, vehicle in parked.items():
        vehicle.note_as_parked(number)


def doze_the_level(world: World, parked: list[CityVehicle]) -> None:
    """Make new vehicles dormant if they stand level, since they then have no settling to do."""
    world.doze(*(e for e in parked if max(map(abs, e.rotation[:2])) < PARKING.level))


def _tow_queue(_: World) -> dict[CityVehicle, int]:
    """Create the `World.part` that maps each vehicle to its towing tick, soonest first."""
    return {}


def tow_later(world: World, vehicle: CityVehicle) -> None:
    """Schedule a vehicle to be towed to its bay, or despawned if it is a spare."""
    if vehicle.bay is not None or vehicle.is_spare:
        world.part(_tow_queue).setdefault(vehicle, world.tick + PARKING.tow_ticks)


def make_spare(world: World, vehicle: CityVehicle) -> None:
    """Take a vehicle's bay from it, so that it is despawned once it has been abandoned."""
    vehicle.bay, vehicle.is_spare = None, True
    tow_later(world, vehicle)


def refill(world: World, bay: Bay, place: Place) -> tuple[CityVehicle, CityVehicle | None]:
    """Park a new vehicle in an empty bay. Return it, and the old one, which is now a spare."""
    old = world.part(_bay_vehicles).get(bay)
    if old is not None:
        make_spare(world, old)
    return _park(world, bay, place), old


def restock(world: World, bay: Bay) -> bool:
    """Park a new vehicle in a bay whose own is gone. Return False if the bay is blocked for now."""
    old = world.part(_bay_vehicles).get(bay)
    if old is not None and world.get(old.id) is old:
        return True
    place = PlaceFinder(world, bay.vehicle, margin=0.1).at(bay.at, bay.heading)
    if place is not None:
        _park(world, bay, place)
    return place is not None


def is_unclaimed(vehicle: CityVehicle) -> bool:
    """Return whether a vehicle is a parked or spare one that no player would miss."""
    has_stash = bool(vehicle.bag and vehicle.bag.is_stash)
    is_the_citys = vehicle.bay is not None or vehicle.is_spare
    return is_the_citys and not (vehicle.is_in_use or vehicle.keeper or has_stash)


def tow(world: World, vehicle: CityVehicle) -> bool:
    """Put a vehicle back in its bay, repaired. Return False if it has no bay that is free."""
    if (bay := vehicle.bay) is None:
        return False
    room = PlaceFinder(world, vehicle.kind, margin=0.0, moving=[vehicle])
    if (place := room.at(bay.at, bay.heading)) is None:
        return False
    vehicle.unhitch(world)
    vehicle.mend()
    world.teleport(vehicle, *place)
    return True


def tow_the_abandoned(world: World) -> None:
    """Tow or despawn the next vehicle that is due, unless it is in use or could be seen."""
    queue = world.part(_tow_queue)
    vehicle = next(iter(queue), None)
    if vehicle is None or queue[vehicle] > world.tick:
        return
    del queue[vehicle]
    if world.get(vehicle.id) is not vehicle:
        return
    places = [vehicle.state[:2], *([vehicle.bay.at] if vehicle.bay else [])]
    is_wanted = vehicle.is_in_use or any(
        dist(player.state[:2], place) < PARKING.unseen_distance
        for player in world.players.values()
        for place in places
    )
    if vehicle.is_spare and not is_wanted:
        world.despawn(vehicle)
    elif is_wanted or not tow(world, vehicle):
        tow_later(world, vehicle)
