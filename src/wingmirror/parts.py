"""The city, and the parts of it that another game can reuse: its cars, people and levels."""

from collections.abc import Callable
from dataclasses import replace

from wingmirror.engine import Levels, System
from wingmirror.game import driving, people
from wingmirror.game.city import CITY, LEVELS
from wingmirror.game.people import DOG, PERSON, Person
from wingmirror.game.vehicles import Vehicle, vehicle_kind
from wingmirror.level import Level

__all__ = [
    "CITY",
    "DOG",
    "DRIVING",
    "PERSON",
    "WALKING",
    "Person",
    "Vehicle",
    "levels",
    "vehicle_kind",
]

# Both go before physics, and act on what `control` was last given.
DRIVING = System(driving.drive, predicted=True)
WALKING = System(people.walk, predicted=True)


def levels(default: Callable[[], Level]) -> Levels:
    """The city's level format, which the window can draw, with a default level of your own."""
    return replace(LEVELS, default=default)
