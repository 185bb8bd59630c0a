"""How `serve`, `play` and `demo` open the server that the command line describes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from wingmirror.engine.transport.invite import checked_host

if TYPE_CHECKING:
    from wingmirror.engine import Host, ListenerSettings, ServerSettings
    from wingmirror.mods.runner import ModRunner

DEFAULT_HOST = "127.0.0.1"
EVERY_ADDRESS = "0.0.0.0"
# This port is unassigned, and below those that systems hand out to outgoing sockets.
DEFAULT_PORT = 26570
DEFAULT_MAX_PLAYERS = 128


@dataclass(frozen=True, slots=True)
class HostOptions:
    """Which game to host, where, and for whom."""

    game: str | None = None
    level: Path | None = None
    host: str = DEFAULT_HOST
    port: int = 0
    advertise: str | None = None
    max_players: int = DEFAULT_MAX_PLAYERS
    # Nobody keeps an invite to a throwaway server, so it stores no identity and logs only warnings.
    throwaway: bool = False
    # Whether anyone may join, with no secret.
    public: bool = False
    # Whether to have the router forward the port from the internet.
    upnp: bool = False
    # Whether to keep a save, and its file, if that is not the level's own in the data folder.
    keeps_save: bool = False
    save: Path | None = None
    # The files of the mods to run after the shipped ones, or None to run none at all; and the names
    # of the shipped ones to leave out.
    mods: Sequence[str] | None = None
    no_mods: Sequence[str] = ()
    # Whether the player at this machine has every permission of the mods.
    is_players_own: bool = False


def open_host(
    options: HostOptions,
    settings: "ServerSettings",
    limits: "ListenerSettings",
    preview: Callable[[bytes], object] | None = None,
    *,
    quic_process: bool = False,
) -> tuple["Host", "ModRunner | None"]:
    """Load the game and its level, and open a server on them, with its mods.

    `preview` is given the packed level before the world is built from it.
    """
    from wingmirror.cli.games import load_game, load_level
    from wingmirror.cli.mods import chosen_mods
    from wingmirror.cli.saves import default_save, with_a_free_save
    from wingmirror.engine.runtime.heap import freeze_heap
    from wingmirror.engine.runtime.host import open_server
    from wingmirror.engine.transport.player_key import own_player_id
    from wingmirror.mods.runner import ModRunner

    checked_host(options.host, "--host")
    if options.advertise is not None:
        checked_host(options.advertise, "--advertise")
    game = load_game(options.game)
    mods = None if options.mods is None else chosen_mods(game, options.mods, options.no_mods)
    admins = [own_player_id()] if mods is not None and options.is_players_own else []
    level = None if options.level is None else load_level(game, options.level)
    if preview is not None:
        level = game.levels.default() if level is None else level
        preview(game.levels.pack(level))
    opening = partial(
        open_server,
        game,
        level,
        host=options.host,
        port=options.port,
        advertise=options.advertise,
        max_players=options.max_players,
        keep_identity=not options.throwaway,
        public=options.public,
        settings=settings,
        limits=limits,
        quic_process=quic_process,
        upnp=options.upnp,
    )
    if options.keeps_save and options.save is None:
        default = default_save(game.name, options.level)
        host = with_a_free_save(
            lambda save: opening(save=save), default, options.host, options.port
        )
    else:
        host = opening(save=options.save if options.keeps_save else None)
    runner = None if mods is None else ModRunner(host.server, mods, admins=admins)
    freeze_heap()
    return host, runner
