"""Does a client's work on a level before the server has sent it."""

from dataclasses import replace
from typing import Any

from wingmirror.engine import Game


def preloaded(game: Game, packed: bytes) -> tuple[Game, Any]:
    """A copy of the game, whose client need not unpack this level or make its solids; and the
    level. Any other that the server sends is loaded as usual."""
    levels = game.levels
    level = levels.unpack(packed)
    geometry = levels.geometry(level)
    ready = replace(
        levels,
        unpack=lambda sent: level if sent == packed else levels.unpack(sent),
        geometry=lambda wanted: geometry if wanted is level else levels.geometry(wanted),
    )
    return replace(game, level=ready), level
