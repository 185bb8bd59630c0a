"""Opens the server that was asked for on the command line."""

from dataclasses import dataclass
from pathlib import Path

from wingmirror.cli.games import load_game, load_level
from wingmirror.cli.options import DEFAULT_HOST, DEFAULT_MAX_PLAYERS
from wingmirror.live.heap import freeze_heap
from wingmirror.live.host import Host
from wingmirror.live.opening import open_server
from wingmirror.net.invite import checked_host
from wingmirror.net.settings import ListenerSettings
from wingmirror.server.settings import ServerSettings


@dataclass(frozen=True, slots=True)
class Hosting:
    game: str | None = None
    level: Path | None = None
    host: str = DEFAULT_HOST
    port: int = 0
    advertise: str | None = None
    max_players: int = DEFAULT_MAX_PLAYERS
    # Nobody keeps an invite to such a server, so it needs no lasting identity, nor a log.
    throwaway: bool = False
    # Whether anyone may join, with no secret.
    public: bool = False


def open_host(
    hosting: Hosting,
    settings: ServerSettings = ServerSettings(),  # noqa: B008 - frozen
    limits: ListenerSettings = ListenerSettings(),  # noqa: B008 - frozen
) -> Host:
    checked_host(hosting.host, "--host")
    if hosting.advertise is not None:
        checked_host(hosting.advertise, "--advertise")
    game = load_game(hosting.game)
    host = open_server(
        game,
        None if hosting.level is None else load_level(game, hosting.level),
        host=hosting.host,
        port=hosting.port,
        advertise=hosting.advertise,
        max_players=hosting.max_players,
        keep_identity=not hosting.throwaway,
        public=hosting.public,
        settings=settings,
        limits=limits,
    )
    freeze_heap()
    return host
