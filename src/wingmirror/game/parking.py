"""The level's dormant spawners: every bay starts with an ordinary vehicle, and gets it back."""

from dataclasses import dataclass
from math import dist

from wingmirror.engine import BODIES, TICK_RATE, CellIndex, World
from wingmirror.game.city_vehicles import CityVehicle
from wingmirror.game.layers import LITTER
from wingmirror.game.vehicles import PAINTS


@dataclass(frozen=True, slots=True)
class ParkingSettings:
    # The most that the x and y of a rotation can be for a vehicle to count as standing level.
    level: float = 1e-4
    # The share of vehicles that are locked, at a dealer's and elsewhere,
    dealer_locked: float = 1.0
    others_locked: float = 0.2
    # but for those within this many metres of a spawn, so that a new player has a car at once.
    spawn_distance: float = 20.0
    # A wreck, or a car that its keeper has given up, is put back in its bay, mended, after this
    # long, if no player is this near (m). Left in the lanes, they would choke the traffic in time.
    tow_ticks: int = 300 * TICK_RATE
    unseen_distance: float = 230.0


PARKING = ParkingSettings()


def park_vehicles(world: World) -> None:
    by_spawns = CellIndex()
    for number, spawn in enumerate(world.level.spawns):
        by_spawns.add(number, spawn.at[0], spawn.at[1], PARKING.spawn_distance)
    parked = []
    for lot in world.level.lots:
        share = PARKING.dealer_locked if lot.use == "dealer" else PARKING.others_locked
        for bay in lot.bays:
            paint = world.random.randrange(PAINTS)
            vehicle = world[world.spawn(bay.vehicle, bay.at, bay.heading, dozes=True, paint=paint)]
            parked.append(vehicle)
            if isinstance(vehicle, CityVehicle):
                vehicle.bay = bay
                if world.random.random() < share and not vehicle.is_trailer:
                    vehicle.locked = not by_spawns.touching(bay.at[0], bay.at[1], 0.0)
    # On level ground a vehicle is spawned at its ride height, so it has no settling to do.
    world.doze(*(e for e in parked if max(map(abs, e.rotation[:2])) < PARKING.level))


def _to_tow(_: World) -> dict[CityVehicle, int]:
    """With the tick at which each is due, the soonest first."""
    return {}


def tow_later(world: World, vehicle: CityVehicle) -> None:
    if vehicle.bay is not None:
        world.part(_to_tow).setdefault(vehicle, world.tick + PARKING.tow_ticks)


def tow(world: World, vehicle: CityVehicle) -> bool:
    """Put a vehicle back in its bay, as new, if it has one that is free."""
    if (bay := vehicle.bay) is None:
        return False
    world.refresh_queries()
    state = world.standing(vehicle.kind, bay.at, bay.heading)
    if set(world.space.within(vehicle.spec.solid, state, 0.0, BODIES & ~LITTER)) - {vehicle.id}:
        return False
    vehicle.unhitch(world)
    vehicle.mend()
    world.teleport(vehicle, bay.at, bay.heading)
    return True


def tow_the_abandoned(world: World) -> None:
    queue = world.part(_to_tow)
    vehicle = next(iter(queue), None)
    if vehicle is None or queue[vehicle] > world.tick:
        return
    del queue[vehicle]
    is_in_use = vehicle.riders or (vehicle.keeper and not vehicle.condition)
    if world.get(vehicle.id) is not vehicle or is_in_use or vehicle.bay is None:
        return
    is_seen = any(
        dist(player.state[:2], place) < PARKING.unseen_distance
        for player in world.players.values()
        for place in (vehicle.state[:2], vehicle.bay.at)
    )
    if is_seen or not tow(world, vehicle):
        tow_later(world, vehicle)
