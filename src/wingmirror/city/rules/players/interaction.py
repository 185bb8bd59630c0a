"""The interaction prompt: what the use key would do where a character stands.

A client runs this rule to show the prompt, and the server runs it when the key is pressed, so the
two agree.
"""

from enum import StrEnum
from math import hypot
from typing import NamedTuple

from wingmirror.city.rules.buildings.fittings import (
    ContainerEntity,
    DoorEntity,
    Lock,
    TerminalEntity,
)
from wingmirror.city.rules.collision import FITTINGS, LITTER, PEOPLE, VEHICLES, is_exposed
from wingmirror.city.rules.combat.nail_strips import NailStrip
from wingmirror.city.rules.items.bags import Item, count_of
from wingmirror.city.rules.items.piles import Pile
from wingmirror.city.rules.people.citizen import Citizen, Role, panel_target, pockets
from wingmirror.city.rules.people.person import Person, Stance
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle, Condition
from wingmirror.city.rules.vehicles.vehicle import Vehicle, ready_to_tow
from wingmirror.engine import Entity, World
from wingmirror.vectors import relative

# A character can use things within this distance (m) of its side.
ARMS_LENGTH = 1.5
# An open panel or a task allows this much more (m), so that a nudge does not end it.
_EXTRA_REACH = 0.5
# Nobody can use a vehicle that is faster than this (m/s).
BOARDING_SPEED = 6.0

_WITHIN_REACH = VEHICLES | PEOPLE | FITTINGS | LITTER


class Verb(StrEnum):
    """An action that the prompt can offer. The value is the text that is shown."""

    ENTER = "Enter"
    RIDE = "Ride"
    CARJACK = "Carjack"
    EXIT = "Exit"
    PICK_LOCK = "Pick lock"
    REPAIR = "Repair"
    OPEN_TRUNK = "Open trunk"
    HITCH = "Hitch"
    UNHITCH = "Unhitch"
    OPEN = "Open"
    CLOSE = "Close"
    UNLOCK = "Unlock"
    ENTER_CODE = "Enter code"
    USE = "Use"
    PICK_UP = "Pick up"
    SEARCH = "Search"
    TALK = "Talk"
    # Pressing the key only tells the player which item is missing.
    LOCKED = "Locked"


class Prompt(NamedTuple):
    """An action on offer, and the id of the entity that it applies to."""

    verb: Verb
    target: int


def free_passenger_seat(vehicle: Vehicle) -> int | None:
    return next((i for i in range(1, len(vehicle.spec.seats)) if i not in vehicle.riders), None)


def _gap(person: Person, thing: Entity) -> float:
    """Return the distance from a person to an entity's outline, as seen from above."""
    x, y = relative(thing.state, person.state)[:2]
    half = thing.spec.solid.bounds.half
    front = half[0]
    if isinstance(thing, Vehicle) and thing.is_trailer:
        # A trailer's drawbar counts, so that someone between it and the car is offered the trailer.
        front = thing.model_spec.hitch + ARMS_LENGTH / 2
    return hypot(max(x - front, -x - half[0], 0), max(abs(y) - half[1], 0))


def _end_of(person: Person, vehicle: Vehicle) -> int:
    """Return 1 if a person is in front of a vehicle, -1 if behind it, and 0 if beside it."""
    x, y = relative(vehicle.state, person.state)[:2]
    if abs(y) > vehicle.model_spec.width / 2 or abs(x) < vehicle.model_spec.length / 2:
        return 0
    return 1 if x > 0 else -1


def _trailer_verb(world: World, trailer: Vehicle) -> Verb | None:
    if trailer.coupling:
        return Verb.UNHITCH
    return Verb.HITCH if ready_to_tow(world, trailer) else None


def _boarding_verb(person: Person, vehicle: Vehicle) -> Verb | None:
    driver = vehicle.riders.get(0)
    if not isinstance(driver, Person):
        return Verb.ENTER
    at_drivers_side = relative(vehicle.state, person.state)[1] > 0
    if driver.stance == Stance.SEATED and (at_drivers_side or not driver.is_player):
        return Verb.CARJACK
    return None if free_passenger_seat(vehicle) is None else Verb.RIDE


def _vehicle_verb(world: World, person: Person, vehicle: Vehicle) -> Verb | None:
    if vehicle.speed > BOARDING_SPEED:
        return None
    if isinstance(vehicle, CityVehicle):
        if vehicle.condition != Condition.SOUND:
            return Verb.UNHITCH if vehicle.is_trailer and vehicle.coupling else None
        end, items = _end_of(person, vehicle), pockets(world, person)
        # A trailer's front is for its coupling.
        repairing_end = -1 if vehicle.is_trailer else 1
        if end == repairing_end and vehicle.needs_repair and count_of(items, Item.REPAIR_KIT):
            return Verb.REPAIR
        if vehicle.locked and vehicle.keeper is not person:
            return Verb.PICK_LOCK if count_of(items, Item.LOCKPICK) else Verb.LOCKED
        if end == -1 and not vehicle.is_trailer and isinstance(person, Citizen):
            return Verb.OPEN_TRUNK
    return _trailer_verb(world, vehicle) if vehicle.is_trailer else _boarding_verb(person, vehicle)


def _door_verb(world: World, person: Person, door: DoorEntity) -> Verb:
    if door.is_open:
        return Verb.CLOSE
    # Any door opens from inside, so that nobody is ever locked in.
    if door.lock == Lock.NONE or relative(door.state, person.state)[0] < 0:
        return Verb.OPEN
    if door.lock == Lock.KEYPAD:
        return Verb.ENTER_CODE
    return Verb.UNLOCK if count_of(pockets(world, person), Item.KEY, door.site) else Verb.LOCKED


def _verb(world: World, person: Person, thing: Entity) -> Verb | None:
    match thing:
        case Vehicle():
            return _vehicle_verb(world, person, thing)
        case _ if not isinstance(person, Citizen):
            return None
        case DoorEntity():
            return _door_verb(world, person, thing)
        case ContainerEntity():
            return Verb.OPEN
        case TerminalEntity():
            return Verb.USE
        case Pile() | NailStrip():
            return Verb.PICK_UP
        case Citizen(stance=Stance.DEAD):
            return Verb.SEARCH
        case Citizen(stance=Stance.STANDING, role=Role.CONTACT):
            return Verb.TALK
    return None


def prompt_for(world: World, character: int) -> Prompt | None:
    """Return what the use key would do for the character with this id, if anything."""
    person = world.get(character)
    if not isinstance(person, Person):
        return None
    if person.carrier is not None:
        return Prompt(Verb.EXIT, person.carrier.id) if person.stance == Stance.SEATED else None
    if person.stance != Stance.STANDING or (isinstance(person, Citizen) and person.task):
        return None
    if (target := panel_target(world, person)) is not None:
        return Prompt(Verb.CLOSE, target)
    near = world.bodies_within(person, ARMS_LENGTH, _WITHIN_REACH)
    for thing in sorted(near, key=lambda thing: (_gap(person, thing), thing.id)):
        verb = _verb(world, person, thing)
        if verb is not None and is_exposed(world, thing, person.position):
            return Prompt(verb, thing.id)
    return None


def still_reaches(world: World, person: Person, thing: Entity) -> bool:
    """Return whether a character is still near enough to keep a panel open or a task going."""
    return (
        person.stance == Stance.STANDING
        and thing in world.bodies_within(person, ARMS_LENGTH + _EXTRA_REACH, _WITHIN_REACH)
        and is_exposed(world, thing, person.position)
    )
