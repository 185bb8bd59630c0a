"""A dedicated server's settings, as its TOML file holds them."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, structs

from wingmirror.engine.protocol.messages import MAX_REASON_LENGTH
from wingmirror.engine.server.settings import ServerSettings
from wingmirror.engine.transport.invite import checked_host
from wingmirror.engine.transport.settings import ListenerSettings
from wingmirror.errors import WingmirrorError
from wingmirror.settings_file import read_settings

Port = Annotated[int, Meta(ge=0, le=65535)]
Seconds = Annotated[float, Meta(ge=0, le=1_000_000)]

_SERVER, _LISTENER = ServerSettings(), ListenerSettings()


class LogSettings(Struct, frozen=True):
    format: Literal["text", "json"] = "text"
    level: Literal["debug", "info", "warning", "error"] = "info"


class MetricsSettings(Struct, frozen=True):
    enabled: bool = True
    host: str = "127.0.0.1"
    # This is a TCP port. By default it has the number of the game's UDP port.
    port: Port | None = None


class LimitSettings(Struct, frozen=True):
    """The `[limits]` table, whose keys are those of `ServerSettings` and `ListenerSettings`."""

    players_per_address: int | None = _SERVER.players_per_address
    grace_seconds: float = _SERVER.grace_seconds
    requests_per_second: int = _SERVER.requests_per_second
    request_bytes_per_second: int = _SERVER.request_bytes_per_second
    shed_above: float = _SERVER.shed_above
    restore_below: float = _SERVER.restore_below
    max_connections: int = _LISTENER.max_connections
    max_pending: int = _LISTENER.max_pending
    pending_per_address: int = _LISTENER.pending_per_address
    handshakes_per_second_per_address: int = _LISTENER.handshakes_per_second_per_address
    packets_per_second: int = _LISTENER.packets_per_second
    packets_per_tick: int = _LISTENER.packets_per_tick
    handshakes_per_tick: int = _LISTENER.handshakes_per_tick

    def __post_init__(self) -> None:
        self.for_server()
        self.for_listener()

    def for_server(self) -> ServerSettings:
        return ServerSettings(**self._keywords(for_listener=False))

    def for_listener(self) -> ListenerSettings:
        return ListenerSettings(**self._keywords(for_listener=True))

    def _keywords(self, *, for_listener: bool) -> dict[str, Any]:
        # The server has a `packets_per_tick` too, which is for one client and is not this one.
        every = structs.asdict(self).items()
        return {name: value for name, value in every if hasattr(_LISTENER, name) == for_listener}


class AgonesSettings(Struct, frozen=True):
    # A server that has emptied waits this long, for a friend who was already on the way.
    empty_seconds: Seconds = 60.0
    # One that was allocated waits this long for its first player.
    unused_seconds: Seconds = 300.0


class ServeSettings(Struct, frozen=True, kw_only=True):
    """The whole file. Where the command line has a default of its own, None stands for it."""

    version: int = 1
    host: str | None = None
    port: Port | None = None
    advertise: str | None = None
    upnp: bool = False
    public: bool = False
    max_players: Annotated[int, Meta(ge=1, le=512)] = _SERVER.max_players
    game: str | None = None
    level: Path | None = None
    keep_save: bool = True
    save: Path | None = None
    invite_file: Path | None = None
    print_invite: bool | None = None
    record: Path | None = None
    # The files of the mods to run, and the names of the shipped ones to leave out.
    mods: tuple[Path, ...] = ()
    no_mods: tuple[str, ...] = ()
    console: bool = True
    quic_process: bool | None = None
    # What players are told when a signal stops the server.
    goodbye: Annotated[str, Meta(max_length=MAX_REASON_LENGTH)] = (
        "The server has shut down: its operator stopped it."
    )
    log: LogSettings = LogSettings()
    metrics: MetricsSettings = MetricsSettings()
    limits: LimitSettings = LimitSettings()
    agones: AgonesSettings = AgonesSettings()


def load_settings(path: Path) -> ServeSettings:
    """Read a settings file. Relative paths in it are taken from the file's own folder."""
    settings = read_settings(path, ServeSettings)
    hosts = {
        "host": settings.host,
        "advertise": settings.advertise,
        "metrics.host": settings.metrics.host,
    }
    for name, host in hosts.items():
        if host is not None:
            checked_host(host, f"{path}: `{name}`")

    for name, value in structs.asdict(settings).items():
        if isinstance(value, Path | str) and "\0" in str(value):
            raise WingmirrorError(f"{path}: `{name}` holds a null character: remove it.")

    def beside(other: Path | str) -> Path:
        # Unlike `Path.expanduser`, this leaves the name of an unknown user as it is.
        return path.parent / os.path.expanduser(other)  # noqa: PTH111

    changes: dict[str, object] = {
        name: beside(value)
        for name, value in structs.asdict(settings).items()
        if isinstance(value, Path)
    }
    changes["mods"] = tuple(map(beside, settings.mods))
    source, _, name = (settings.game or "").rpartition(":")
    if source.endswith(".py"):
        changes["game"] = f"{beside(source)}:{name}"
    return structs.replace(settings, **changes)


def overridden(settings: ServeSettings, flags: dict[str, object]) -> ServeSettings:
    """Return the settings with flags applied.

    Flags are named `key` or `table.key`. One that was not given is None.
    """
    for name, value in flags.items():
        if value is not None:
            table, _, key = name.partition(".")
            inner = structs.replace(getattr(settings, table), **{key: value}) if key else value
            settings = structs.replace(settings, **{table: inner})
    return settings
