"""A player's choice of looks, which is saved with the rest of what they have."""

from dataclasses import dataclass

from wingmirror.city.rules.people.citizen import Citizen
from wingmirror.city.rules.people.person import OUTFITS
from wingmirror.engine import World


@dataclass(frozen=True, slots=True)
class Wear:
    """A request to change into one of the outfits, which count from 0."""

    outfit: int


def wear(world: World, person: Citizen, request: Wear) -> None:
    if 0 <= request.outfit < OUTFITS:
        person.outfit = request.outfit
