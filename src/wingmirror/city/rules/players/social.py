"""Fast travel to a friend, and the city's chat."""

from collections.abc import Callable
from dataclasses import dataclass
from math import atan2, cos, inf, sin, tau
from typing import Any

from wingmirror import chat
from wingmirror.chat import Declined
from wingmirror.city.rules.people.person import Person, Stance
from wingmirror.city.rules.placement import Place, PlaceFinder
from wingmirror.engine import DT, Entity, World
from wingmirror.vectors import heading_of


@dataclass(frozen=True, slots=True)
class SocialSettings:
    # Seconds between trips to a friend, so that they are no way to dodge in a fight.
    travel_pause: float = 10.0
    # The distances (m) from a friend's side at which to arrive. Each ring has room for seven.
    arrival_gaps: tuple[float, ...] = (1.2, 2.5, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0)


SOCIAL = SocialSettings()


@dataclass(frozen=True, slots=True)
class GoTo:
    """A request to be teleported next to the player who has this character."""

    character: int


def _trips(world: World) -> dict[Entity, int]:
    """Make the server's `World.part` with the tick of each character's last trip."""
    return {}


def _go_to(world: World, character: Entity, request: GoTo) -> None:
    trips, friend = world.part(_trips), world.players.get(request.character)
    wait = SOCIAL.travel_pause - (world.tick - trips.get(character, -inf)) * DT
    if friend is None or friend is character:
        why = "That player is not here."
    elif character.carrier is not None:
        why = "Get out of the vehicle first."
    elif not isinstance(character, Person) or character.stance != Stance.STANDING:
        why = "You must be on your feet."
    elif wait > 0:
        why = f"You have only just travelled: wait {wait + 0.5:.0f} s."
    elif (spot := spot_beside(world, character, friend.carrier or friend)) is None:
        why = "There is nowhere to stand beside that player: try again."
    else:
        for gone in [each for each in trips if world.players.get(each.id) is not each]:
            del trips[gone]
        trips[character] = world.tick
        world.teleport(character, *spot)
        return
    world.send(Declined(why), to=character)


def spot_beside(world: World, traveller: Entity, friend: Entity) -> Place | None:
    """Return a free place that faces a friend, on their floor and their side of any wall."""
    (x, y, _), wide = friend.position, friend.spec.solid.bounds.half[1]
    # To the sides first, and never straight ahead, which is in a vehicle's way.
    angles = [heading_of(friend.rotation) + eighths * tau / 8 for eighths in (6, 2, 5, 3, 4, 7, 1)]
    points = (
        (x + cos(angle) * (wide + gap), y + sin(angle) * (wide + gap))
        for gap in SOCIAL.arrival_gaps
        for angle in angles
    )
    place = PlaceFinder(world, traveller.kind, margin=0.1).beside(friend, points, 0.0)
    return place and Place(place.at, atan2(y - place.at[1], x - place.at[0]))


REQUESTS: dict[type, Callable[[World, Any, Any], None]] = {**chat.REQUESTS, GoTo: _go_to}
