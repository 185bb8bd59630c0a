"""The city game, and the parts of it that another game can reuse: cars, people and levels."""

from collections.abc import Callable
from dataclasses import replace

from wingmirror.city.game import CITY, LEVELS
from wingmirror.city.rules.people import person
from wingmirror.city.rules.people.person import DOG, PERSON, Person, person_kind
from wingmirror.city.rules.vehicles import driving
from wingmirror.city.rules.vehicles.specs import VEHICLES
from wingmirror.city.rules.vehicles.vehicle import Vehicle, vehicle_kind
from wingmirror.city.rules.vehicles.vehicle_spec import BodyBlock, VehicleSpec
from wingmirror.engine import Levels, System
from wingmirror.level import Level

__all__ = [
    "CITY",
    "DOG",
    "DRIVING",
    "PERSON",
    "VEHICLES",
    "WALKING",
    "BodyBlock",
    "Person",
    "Vehicle",
    "VehicleSpec",
    "levels",
    "person_kind",
    "vehicle_kind",
]

# Both systems belong in `before_physics`. They act on the input last passed to `control`.
DRIVING = System(driving.drive, predicted=True)
WALKING = System(person.walk, predicted=True)


def levels(default: Callable[[], Level]) -> Levels:
    """Return the city's level format, which the window can draw, with your own default level."""
    return replace(LEVELS, default=default)
