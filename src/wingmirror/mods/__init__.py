"""Mods: one Python file on the server, which players join with nothing to install.

    from wingmirror.mods import Mod

    mod = Mod("hello")

    @mod.on_join
    def greet(player):
        player.tell(f"Welcome, {player.name}.")

docs/mods.md is the manual. A mod runs outside the world: it reads the world freely, and each change
that it makes goes through the server's command log. So a recording verifies without the mod.
"""

from wingmirror.mods.callbacks import RefusalError, Timer
from wingmirror.mods.handles import Crash, Player, Vehicle, Whereabouts
from wingmirror.mods.lobby import Lobby
from wingmirror.mods.mod import Mod
from wingmirror.mods.names import MODELS, PAINTS
from wingmirror.mods.routes import Route

__all__ = [
    "MODELS",
    "PAINTS",
    "Crash",
    "Lobby",
    "Mod",
    "Player",
    "RefusalError",
    "Route",
    "Timer",
    "Vehicle",
    "Whereabouts",
]
