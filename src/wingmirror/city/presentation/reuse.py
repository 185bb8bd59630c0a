"""Gives a game that reuses parts of the city those parts' looks, sounds and controls."""

from dataclasses import replace

from wingmirror.city.game import CITY
from wingmirror.city.presentation.bindings import MOVING
from wingmirror.city.presentation.declaration import PARTS_PLUGINS, PRESENTATION, SPEEDOMETER
from wingmirror.city.rules.input import Input
from wingmirror.city.rules.people.person import Person
from wingmirror.city.rules.vehicles.vehicle import Vehicle
from wingmirror.engine import Game, Levels
from wingmirror.presentation import Presentation
from wingmirror.presentation.declaration import presentation_of


def with_city_looks(game: Game) -> Game:
    """Return the game with a presentation in which the city's fills what its own leaves out."""
    has_citys_input = issubclass(game.input, Input)
    if (
        game.presentation is None
        and has_citys_input
        and CITY.requests.keys() <= game.requests.keys()
    ):
        return replace(game, presentation=PRESENTATION)
    presentation = presentation_of(game)
    if presentation.bindings is None and game.input is Input:
        presentation = replace(presentation, bindings=MOVING)
    has_parts = any(issubclass(k.cls, Vehicle | Person) or k in CITY.kinds for k in game.kinds)
    # Whether a level has the city's format is not known until it arrives.
    if has_parts or isinstance(game.level, Levels):
        presentation = _with_plugins(presentation)
    return game if presentation == game.presentation else replace(game, presentation=presentation)


def _with_plugins(presentation: Presentation) -> Presentation:
    wanted = (*PARTS_PLUGINS, *(SPEEDOMETER,) * (presentation.hud is None))
    missing = (each for each in wanted if each not in presentation.plugins)
    shakes = {**PRESENTATION.shakes, **presentation.shakes}
    return replace(presentation, plugins=(*presentation.plugins, *missing), shakes=shakes)
