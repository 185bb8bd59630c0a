"""Recovering a stuck vehicle: it is stood on its wheels on the nearest lane, or on open ground."""

from cmath import phase
from dataclasses import dataclass
from math import dist

from wingmirror.city.rules.people.citizen import Citizen, notify
from wingmirror.city.rules.people.person import Stance
from wingmirror.city.rules.placement import Place, PlaceFinder
from wingmirror.city.rules.vehicles.autopilot import lanes_of
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle
from wingmirror.engine import DT, World
from wingmirror.vectors import heading_of


@dataclass(frozen=True, slots=True)
class RecoverySettings:
    # It must be slower than this (m/s), and so many seconds pass between two recoveries, so that
    # they are no way to dodge a crash or to travel.
    speed: float = 2.0
    pause: float = 10.0
    # A lane within this distance (m) is used. These places along it are tried, from the nearest.
    lane_distance: float = 100.0
    offsets: tuple[float, ...] = (0, -6, 6, -12, 12, -18, 18)
    # The room (m) that is left around the vehicle on a lane, and on open ground.
    lane_margin: float = 0.3
    margin: float = 1.5


RECOVERY = RecoverySettings()


@dataclass(frozen=True, slots=True)
class Recover:
    """A request to free the vehicle that the player drives."""


def _free_place(world: World, car: CityVehicle) -> Place | None:
    (x, y, _), heading = car.position, heading_of(car.rotation)
    graph = world.fixture(lanes_of)
    if graph.lanes:
        room = PlaceFinder.for_vehicle(world, car, RECOVERY.lane_margin)
        # Of a road's two sides, the one that goes the vehicle's way comes first.
        found = [graph.nearest(x, y, heading), graph.nearest(x, y)]
        nearest = dist(graph.lanes[found[1][0]].point_at(found[1][1]), (x, y))
        for number, station in found:
            lane = graph.lanes[number]
            if dist(lane.point_at(station), (x, y)) > min(nearest + 10, RECOVERY.lane_distance):
                continue
            for along in (min(max(station + each, 0), lane.length) for each in RECOVERY.offsets):
                way = complex(*lane.point_at(along + 1)) - complex(*lane.point_at(along - 1))
                if place := room.at(lane.point_at(along), phase(way)):
                    return place
    room = PlaceFinder.for_vehicle(world, car, RECOVERY.margin)
    # The very place where it is stuck will not do, however free it seems.
    return room.near(
        (x, y), heading, lambda place: dist(place.at[:2], (x, y)) > car.spec.solid.radius
    )


def recover(world: World, person: Citizen, _: Recover) -> None:
    car, wait = person.carrier, RECOVERY.pause - (world.tick - person.recovered_at) * DT
    if not isinstance(car, CityVehicle) or (person.seat, person.stance) != (0, Stance.SEATED):
        notify(world, person, "Take the wheel of a vehicle to recover it.")
    elif car.is_wreck:
        notify(world, person, "A wreck cannot be recovered.")
    elif car.held:
        notify(world, person, "Wait for the start.")
    elif car.speed > RECOVERY.speed:
        notify(world, person, "Stop first.")
    elif wait > 0:
        notify(world, person, f"You have only just been recovered: wait {wait + 0.5:.0f} s.")
    else:
        # A search that finds nothing is the longest, so it counts too.
        person.recovered_at = world.tick
        if place := _free_place(world, car):
            world.teleport(car, *place)
        else:
            notify(world, person, "There is no room for it anywhere near.")
