"""Does a client's work on a level before the server has sent it."""

from collections.abc import Callable
from dataclasses import replace

from wingmirror.engine import Game, World


def preload(game: Game, packed: bytes, prepare: Callable[[World], object]) -> Game:
    """Gives `prepare` an empty world on the level, and returns a copy of the game whose client
    need not unpack that level or make its solids again. Any other is loaded as usual."""
    levels = game.levels
    level = levels.unpack(packed)
    geometry = levels.geometry(level)
    ready = replace(
        levels,
        unpack=lambda sent: level if sent == packed else levels.unpack(sent),
        geometry=lambda wanted: geometry if wanted is level else levels.geometry(wanted),
    )
    game = replace(game, level=ready)
    prepare(World(game, level, authoritative=False))
    return game
