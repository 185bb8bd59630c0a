"""Entering and leaving vehicles. Only the server does it; clients learn of it from snapshots.

    standing --Enter, Ride or Carjack--> boarding --time--> seated
    seated   --Exit, or being carjacked--> exiting --time--> standing

A seat is taken from the moment that boarding starts, and free from the moment that exiting does.
"""

from dataclasses import dataclass
from itertools import chain, count
from math import copysign

from wingmirror.city.rules.collision import PEOPLE, SUPPORT, is_in_view
from wingmirror.city.rules.input import Input
from wingmirror.city.rules.people.person import Person, Stance
from wingmirror.city.rules.placement import PlaceFinder, points_around
from wingmirror.city.rules.players.interaction import free_passenger_seat
from wingmirror.city.rules.vehicles.vehicle import Vehicle
from wingmirror.engine import Entity, World
from wingmirror.vectors import (
    NO_TURN,
    ZERO,
    Pose,
    between,
    compose,
    from_heading,
    heading_of,
    relative,
)


@dataclass(frozen=True, slots=True)
class BoardingSettings:
    # These last long enough to be seen, and to hide the round trip in which control changes hands.
    boarding_ticks: int = 30
    exiting_ticks: int = 20
    # Someone who gets out stands this far (m) from the bodywork: clear of it, but close enough to
    # fit between two parked cars.
    clearance: float = 0.38
    # Someone whose doors are all blocked is put down within this distance (m) of the bodywork.
    search_distance: float = 3.0
    # A driver who leaves a vehicle that is slower than this (m/s) applies the parking brake.
    parking_speed: float = 6.0


BOARDING = BoardingSettings()


def _in_transit(_: World) -> set[int]:
    """Create the `World.part` that holds the ids of people who are boarding or exiting."""
    return set()


def _start(world: World, person: Person, stance: Stance, ticks: int) -> None:
    person.control(Input())
    person.stance, person.timer = stance, ticks
    world.part(_in_transit).add(person.id)


def board(world: World, person: Person, vehicle: Vehicle, seat: int) -> None:
    """Start moving a person into a seat. Seat 0 is the driver's."""
    world.wake(vehicle)
    world.attach(person, vehicle, seat, relative(vehicle.state, person.state))
    _start(world, person, Stance.BOARDING, BOARDING.boarding_ticks)


def ride(world: World, person: Person, vehicle: Vehicle) -> None:
    """Start moving a person into the first free passenger seat."""
    seat = free_passenger_seat(vehicle)
    assert seat is not None
    board(world, person, vehicle, seat)


def carjack(world: World, person: Person, vehicle: Vehicle) -> None:
    """Pull a vehicle's driver out, and start moving a person into the driver's seat."""
    driver = vehicle.riders[0]
    assert isinstance(driver, Person)
    get_out(world, driver, vehicle)
    board(world, person, vehicle, 0)


def get_out(world: World, person: Person, vehicle: Vehicle) -> None:
    """Start moving a rider out of a vehicle."""
    if person.seat == 0:
        vehicle.control(Input())
        vehicle.parked |= vehicle.speed < BOARDING.parking_speed
    # An exiting rider stays attached, under a seat number past the last real seat.
    doorway = next(i for i in count(len(vehicle.spec.seats)) if i not in vehicle.riders)
    world.attach(person, vehicle, doorway, person.offset)
    _start(world, person, Stance.EXITING, BOARDING.exiting_ticks)


def bail_out(world: World, vehicle: Vehicle, *, players_too: bool) -> None:
    """Make a vehicle's riders get out. Players stay in unless `players_too` is set."""
    for rider in list(vehicle.riders.values()):
        is_in = isinstance(rider, Person) and rider.stance in (Stance.BOARDING, Stance.SEATED)
        if isinstance(rider, Person) and is_in and (players_too or not rider.is_player):
            get_out(world, rider, vehicle)


def throw_out(world: World, person: Person, vehicle: Entity) -> None:
    """Put a rider who has died in their seat outside the vehicle at once."""
    pose = _exit_pose(world, person, vehicle)
    world.place(person, pose + vehicle.velocity + ZERO)


def _exit_pose(world: World, person: Person, vehicle: Entity) -> Pose:
    """Return the pose at which a rider can stand after getting out.

    It tries the rider's own door, the other door, either end, the ground nearby, and last the roof.
    """
    solid, heading = vehicle.spec.solid, heading_of(vehicle.rotation)
    long, wide = (half + BOARDING.clearance for half in solid.bounds.half[:2])
    side = copysign(wide, person.offset[1])
    level = (*vehicle.position, *from_heading(heading))
    height = person.spec.stand_height - vehicle.spec.stand_height
    ways = ((person.offset[0], side), (person.offset[0], -side), (-long, 0.0), (long, 0.0))
    doors = [compose(level, (x, y, height, *NO_TURN)) for x, y in ways]
    points = chain(
        ((door[0], door[1]) for door in doors),
        points_around(level, long + BOARDING.search_distance),
    )
    if place := PlaceFinder(world, person.kind, margin=0.0).beside(vehicle, points, heading):
        return world.standing(person.kind, *place)[:7]
    # The vehicle is in the air, in water or walled in, so there is no free ground.
    world.refresh_queries()
    for door in doors:
        is_free = not world.space.within(person.spec.solid, door, 0.0, SUPPORT | PEOPLE)
        if is_free and is_in_view(world, vehicle.position, door):
            return door
    above = (level[0], level[1], level[2] + solid.radius)
    roof = world.space.ray(above, (0.0, 0.0, -1.0), solid.radius, solid.layer)
    top = solid.radius - (roof.distance if roof else 0.0) + person.spec.stand_height
    return compose(level, (0.0, 0.0, top, *NO_TURN))


def move_riders(world: World) -> None:
    """Move each boarding or exiting person one tick further along their way."""
    in_transit = world.part(_in_transit)
    for number in sorted(in_transit):
        person = world.get(number)
        if not isinstance(person, Person) or person.stance not in (Stance.BOARDING, Stance.EXITING):
            in_transit.remove(number)
            continue
        vehicle = person.carrier
        assert vehicle is not None
        if person.stance == Stance.BOARDING:
            goal = vehicle.spec.seats[person.seat]
        else:
            goal = relative(vehicle.state, _exit_pose(world, person, vehicle))
        world.attach(person, vehicle, person.seat, between(person.offset, goal, 1 / person.timer))
        person.timer -= 1
        if person.timer == 0 and person.stance == Stance.BOARDING:
            person.stance = Stance.SEATED
        elif person.timer == 0:
            person.stance = Stance.STANDING
            upright = from_heading(heading_of(person.rotation))
            world.place(person, person.position + upright + vehicle.velocity + ZERO)


def release_controls(world: World) -> None:
    """Reset the controls of any vehicle that no longer has a driver."""
    for vehicle in world.awake(Vehicle):
        if 0 not in vehicle.riders and (
            vehicle.throttle or vehicle.steer or vehicle.brake or vehicle.handbrake or vehicle.horn
        ):
            vehicle.control(Input())
            vehicle.horn = False
