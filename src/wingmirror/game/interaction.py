"""The one rule for what a character can do where it stands.

A client runs it for the prompt, and the server runs it when the player presses the key.
"""

from enum import StrEnum
from math import dist, hypot
from typing import NamedTuple

from wingmirror.engine import World
from wingmirror.game.layers import VEHICLES
from wingmirror.game.people import Person, Stance
from wingmirror.game.trailers import ready_to_tow
from wingmirror.game.vehicles import Vehicle
from wingmirror.vectors import relative

# Metres from a character's side to the bodywork that it can reach.
ARMS_LENGTH = 1.5
# m/s. Nobody catches the door of a faster vehicle.
BOARDING_SPEED = 6.0


class Verb(StrEnum):
    ENTER = "Enter"
    RIDE = "Ride"
    CARJACK = "Carjack"
    HITCH = "Hitch"
    UNHITCH = "Unhitch"
    EXIT = "Exit"


class Prompt(NamedTuple):
    verb: Verb
    target: int


def free_passenger_seat(vehicle: Vehicle) -> int | None:
    return next((i for i in range(1, len(vehicle.spec.seats)) if i not in vehicle.riders), None)


def _gap(person: Person, vehicle: Vehicle) -> float:
    x, y = relative(vehicle.state, person.state)[:2]
    half = vehicle.spec.solid.bounds.half
    # A trailer's drawbar counts, so that it wins over its car for someone who stands between them.
    front = max(half[0], vehicle.build.hitch + ARMS_LENGTH / 2 * vehicle.is_trailer)
    return hypot(max(x - front, -x - half[0], 0), max(abs(y) - half[1], 0))


def in_sight(world: World, a: tuple[float, ...], b: tuple[float, ...]) -> bool:
    """Whether nothing static stands between two points."""
    direction = (b[0] - a[0], b[1] - a[1], b[2] - a[2])
    return dist(a, b) == 0 or world.static_distance((a[0], a[1], a[2]), direction, 1.0) == 1.0


def _verb(world: World, person: Person, vehicle: Vehicle) -> Verb | None:
    if vehicle.speed > BOARDING_SPEED:
        return None
    if vehicle.is_trailer:
        if vehicle.partner:
            return Verb.UNHITCH
        return Verb.HITCH if ready_to_tow(world, vehicle) else None
    driver = vehicle.riders.get(0)
    if not isinstance(driver, Person):
        return Verb.ENTER
    at_drivers_side = relative(vehicle.state, person.state)[1] > 0
    if driver.stance == Stance.SEATED and (at_drivers_side or not driver.is_player):
        return Verb.CARJACK
    return None if free_passenger_seat(vehicle) is None else Verb.RIDE


def prompt_for(world: World, character: int) -> Prompt | None:
    person = world.get(character)
    if not isinstance(person, Person):
        return None
    if person.carrier is not None:
        return Prompt(Verb.EXIT, person.carrier.id) if person.stance == Stance.SEATED else None
    if person.stance != Stance.STANDING:
        return None
    near = [e for e in world.bodies_within(person, ARMS_LENGTH, VEHICLES) if isinstance(e, Vehicle)]
    for vehicle in sorted(near, key=lambda vehicle: (_gap(person, vehicle), vehicle.id)):
        verb = _verb(world, person, vehicle)
        if verb is not None and in_sight(world, person.position, vehicle.position):
            return Prompt(verb, vehicle.id)
    return None
