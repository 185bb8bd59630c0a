"""The server that was asked for on the command line."""

from dataclasses import dataclass
from pathlib import Path

DEFAULT_HOST = "127.0.0.1"
# Unassigned, and below the ports that systems hand out to outgoing sockets.
DEFAULT_PORT = 26570
DEFAULT_MAX_PLAYERS = 128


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
