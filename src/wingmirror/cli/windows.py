"""Prepares a game for the window: its presentation, and the player's settings for it."""

from typing import TYPE_CHECKING

from wingmirror.city.game import CITY
from wingmirror.city.presentation.reuse import with_city_looks
from wingmirror.cli.games import load_game
from wingmirror.engine import Game
from wingmirror.presentation.declaration import presentation_of

if TYPE_CHECKING:
    from wingmirror.viewer.settings import Preferences


def load_presented(reference: str | None) -> Game:
    """Return the game that `--game` names, with a whole presentation that has been checked."""
    return with_city_looks(load_game(reference))


def preferences_for(game: Game) -> "Preferences":
    """Load the settings, and the game's own keys unless all of its actions are the city's."""
    # It needs the `view` extra, whose absence must be reported first.
    from wingmirror.viewer.settings import Preferences, game_settings_path, settings_path

    actions, citys = (presentation_of(each).actions_for(each) for each in (game, CITY))
    if game.input is CITY.input and actions.items() <= citys.items():
        return Preferences(citys, settings_path())
    return Preferences(actions, settings_path(), game_settings_path(game.name))
