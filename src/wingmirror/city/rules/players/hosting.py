"""What the host of a city can do to it: announce, gather everyone, and switch player damage off.

Each is an action, which only the program that runs the server can carry out.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from wingmirror.chat import CHAT, ChatState, fits_in_chat, printable
from wingmirror.city.rules.people.citizen import notify
from wingmirror.city.rules.people.injuries import HouseRules
from wingmirror.city.rules.people.person import Person, Stance
from wingmirror.city.rules.placement import PlaceFinder
from wingmirror.city.rules.players.social import spot_beside
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle
from wingmirror.engine import Entity, WingmirrorError, World
from wingmirror.vectors import heading_of

# The room (m) that is left around each vehicle that is gathered.
_VEHICLE_MARGIN = 1.0


@dataclass(frozen=True, slots=True)
class Announce:
    """An action that shows everyone a line of text."""

    text: str


@dataclass(frozen=True, slots=True)
class Gather:
    """An action that brings one player to another. It returns whether they were moved."""

    character: int
    to: int


@dataclass(frozen=True, slots=True)
class SetPlayerDamage:
    """An action that decides whether anything can hurt a player."""

    on: bool


@dataclass(frozen=True, slots=True)
class Announced:
    """An event with a line from the host."""

    text: str


def _announce(world: World, action: Announce) -> None:
    text = " ".join(printable(action.text).split())
    if not text or not fits_in_chat(text):
        raise WingmirrorError(f"An announcement takes 1 to {CHAT.most_characters} characters.")
    world.send(Announced(text))


def _set_player_damage(world: World, action: SetPlayerDamage) -> None:
    world.fixture(HouseRules).player_damage = action.on
    world.send(Announced("Players can be hurt again." if action.on else "Nothing hurts players."))


def _gather(world: World, action: Gather) -> bool:
    guest, host = world.players.get(action.character), world.players.get(action.to)
    if not isinstance(guest, Person) or host is None or guest.stance == Stance.DEAD:
        return False
    car, centre = guest.carrier, host.carrier or host
    if (car or guest) is centre or (isinstance(car, CityVehicle) and car.is_lent):
        return False
    driver = car and car.riders.get(0)
    if car and driver and driver.is_player and driver is not guest:
        # A passenger comes along with the driver.
        return True
    if not (isinstance(car, CityVehicle) and driver is guest and _bring(world, car, centre)):
        place = spot_beside(world, guest, centre)
        if not (place := place or PlaceFinder(world, guest.kind).near(centre.position)):
            return False
        world.teleport(guest, *place)
    notify(world, guest, "The host has gathered everyone.")
    return True


def _bring(world: World, car: CityVehicle, centre: Entity) -> bool:
    """Stand a vehicle, with its trailer, on open ground near an entity, if there is any."""
    room = PlaceFinder.for_vehicle(world, car, _VEHICLE_MARGIN)
    place = room.near(centre.position, heading_of(centre.rotation), lambda at: len(at.at) == 2)
    if car.is_wreck or place is None:
        return False
    world.teleport(car, *place)
    return True


def told(world: World, event: object) -> None:
    if isinstance(event, Announced):
        world.part(ChatState).add("", f"Host: {event.text}")


ACTIONS: dict[type, Callable[[World, Any], Any]] = {
    Announce: _announce,
    Gather: _gather,
    SetPlayerDamage: _set_player_damage,
}
