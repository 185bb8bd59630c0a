"""`wingmirror serve`: a dedicated server, from its flags and settings file to its shutdown."""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wingmirror.cli.console import take_commands_from_input
from wingmirror.cli.hosting import (
    DEFAULT_HOST,
    DEFAULT_MAX_PLAYERS,
    DEFAULT_PORT,
    EVERY_ADDRESS,
    HostOptions,
    open_host,
)
from wingmirror.cli.mods import ModOption, NoModOption, console_commands
from wingmirror.cli.options import (
    PRINTED_BY_DEFAULT,
    AdvertiseOption,
    ForceOption,
    GameOption,
    LevelOption,
    UpnpOption,
)
from wingmirror.cli.outputs import Output
from wingmirror.cli.saves import NoSaveOption, SaveOption, check_save_options
from wingmirror.cli.signals import StopRequest
from wingmirror.cli.terminal import describe_error, prints_to_stderr, show_log
from wingmirror.engine.transport.invite import checked_host, without_secrets
from wingmirror.engine.transport.invite_sharing import holds_an_invite, may_print
from wingmirror.errors import WingmirrorError
from wingmirror.ops.logs import JsonFormatter

if TYPE_CHECKING:
    from wingmirror.engine import Host
    from wingmirror.engine.recording.recorder import Recorder
    from wingmirror.mods.runner import ModRunner
    from wingmirror.ops.service import Service
    from wingmirror.ops.settings import ServeSettings

log = logging.getLogger("wingmirror.ops")

_WHO, _WATCHING = "Who gets in", "Watching it"


class LogFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


class LogLevel(StrEnum):
    DEBUG = "debug"
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


def serve(
    settings: Annotated[
        Path | None,
        typer.Option(
            "--settings", "--config", metavar="FILE", help="A TOML file, which flags override."
        ),
    ] = None,
    host: Annotated[
        str | None,
        typer.Option(
            help="The address to listen on. 0.0.0.0 lets other machines in.",
            show_default=DEFAULT_HOST,
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=65535,
            help="The UDP port. 0 picks a free one.",
            show_default=str(DEFAULT_PORT),
        ),
    ] = None,
    advertise: AdvertiseOption = None,
    upnp: UpnpOption = None,
    game: GameOption = None,
    level: LevelOption = None,
    save: SaveOption = None,
    no_save: NoSaveOption = False,
    mod: ModOption = None,
    no_mod: NoModOption = None,
    invite_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the invite here, once ready.")
    ] = None,
    print_invite: Annotated[
        bool | None,
        typer.Option(help="Print the invite on standard output.", show_default=PRINTED_BY_DEFAULT),
    ] = None,
    record: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Record the game. Earlier recordings are kept.",
        ),
    ] = None,
    force: ForceOption = False,
    quic_process: Annotated[
        bool | None,
        typer.Option(
            help="Give QUIC a process of its own, to use a second core.",
            show_default="on Linux with two cores or more",
        ),
    ] = None,
    public: Annotated[
        bool | None,
        typer.Option(
            "--public/--private",
            help="Let in anyone, or only those who have the invite's secret.",
            show_default="private",
            rich_help_panel=_WHO,
        ),
    ] = None,
    max_players: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=512,
            help="Turn players away beyond this many.",
            show_default=str(DEFAULT_MAX_PLAYERS),
            rich_help_panel=_WHO,
        ),
    ] = None,
    players_per_address: Annotated[
        int | None,
        typer.Option(min=1, help="The most players from one address.", rich_help_panel=_WHO),
    ] = None,
    grace_seconds: Annotated[
        float | None,
        typer.Option(help="How long to keep a dropped player's character.", rich_help_panel=_WHO),
    ] = None,
    log_format: Annotated[
        LogFormat | None,
        typer.Option(
            help="For people or programs.", show_default="text", rich_help_panel=_WATCHING
        ),
    ] = None,
    log_level: Annotated[
        LogLevel | None,
        typer.Option(help="The least to log.", show_default="info", rich_help_panel=_WATCHING),
    ] = None,
    metrics: Annotated[
        bool | None,
        typer.Option(
            help="Serve /metrics and /health over HTTP.",
            show_default="on",
            rich_help_panel=_WATCHING,
        ),
    ] = None,
    metrics_host: Annotated[
        str | None,
        typer.Option(help="Their address.", show_default=DEFAULT_HOST, rich_help_panel=_WATCHING),
    ] = None,
    metrics_port: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=65535,
            help="Their TCP port.",
            show_default="as the UDP port",
            rich_help_panel=_WATCHING,
        ),
    ] = None,
    console: Annotated[
        bool | None,
        typer.Option(
            help="Take commands from standard input, and from `wingmirror console`.",
            show_default="on",
            rich_help_panel=_WATCHING,
        ),
    ] = None,
) -> None:
    """Run a dedicated server."""
    # This comes before the slow imports, so that even an early SIGTERM is a clean stop.
    stop_requested = StopRequest()
    from wingmirror.ops.settings import ServeSettings, load_settings, overridden

    check_save_options(save, no_save)
    flags: dict[str, object] = {
        "host": host,
        "port": port,
        "advertise": advertise,
        "upnp": upnp,
        "game": game,
        "level": level,
        "mods": tuple(mod) if mod else None,
        "no_mods": tuple(no_mod) if no_mod else None,
        "save": save,
        "keep_save": False if no_save else save and True,
        "invite_file": invite_file,
        "print_invite": print_invite,
        "record": record,
        "quic_process": quic_process,
        "public": public,
        "max_players": max_players,
        "console": console,
        "limits.players_per_address": players_per_address,
        "limits.grace_seconds": grace_seconds,
        "log.format": log_format,
        "log.level": log_level,
        "metrics.enabled": metrics,
        "metrics.host": metrics_host,
        "metrics.port": metrics_port,
    }
    from_file = ServeSettings() if settings is None else load_settings(settings)
    _serve_with_log(overridden(from_file, flags), stop_requested, force, settings)


def _serve_with_log(
    settings: "ServeSettings",
    signalled: Callable[[], bool],
    force: bool,
    settings_file: Path | None,
) -> None:
    """Start the log and run the server. With a JSON log, a failure is logged as JSON too."""
    as_json = settings.log.format == "json"
    level = logging.getLevelNamesMapping()[settings.log.level.upper()]
    show_log(level, JsonFormatter() if as_json else None)
    try:
        _serve(settings, signalled, force, settings_file)
    except Exception as error:
        if not as_json:
            raise
        # A program is reading the log, and the last line is the one that it most needs.
        known = isinstance(error, WingmirrorError)
        why = (
            describe_error(error)
            if isinstance(error, WingmirrorError)
            else "The server has crashed"
        )
        log.error("%s", without_secrets(why), exc_info=not known, extra={"event": "failed"})
        raise typer.Exit(1) from error


def _serve(
    settings: "ServeSettings",
    signalled: Callable[[], bool],
    force: bool,
    settings_file: Path | None,
) -> None:
    """Check the settings, open the server, hand out its invite and tick until it is stopped."""
    from wingmirror.cli.games import game_file
    from wingmirror.engine.recording.appender import is_recording
    from wingmirror.ops.discovery import discovery_folder
    from wingmirror.ops.service import Service
    from wingmirror.ops.sidecar import Sidecar

    # The quick checks come first, so that a mistake does not wait for the world to be built.
    sidecar = Sidecar.from_environment()
    checked_host(settings.metrics.host, "--metrics-host")
    inputs = [
        settings_file,
        settings.level,
        settings.save,
        game_file(settings.game),
        *settings.mods,
    ]
    invite_file = recording = None
    if settings.invite_file is not None:
        in_use = [*inputs, settings.record]
        invite_file = Output(settings.invite_file, "the invite", force, in_use, holds_an_invite)
    if settings.record is not None:
        recording = Output(settings.record, "the recording", force, inputs, is_recording)

    def write_invite(invite: str) -> None:
        if invite_file is not None:
            invite_file.write(f"{invite}\n".encode(), private=not settings.public)

    with ExitStack() as running:
        host, mods = _open(settings)
        running.enter_context(host)
        commands = None if mods is None else console_commands(host, mods)
        service = Service(host, settings, discovery_folder(), sidecar, write_invite, commands)
        running.enter_context(service)
        if recording is not None:
            running.enter_context(_record(host, recording))
        if (checkpoints := host.server.checkpoints) is not None:
            path = str(checkpoints.path)
            log.info("Saving to %s", path, extra={"event": "saving", "path": path})
        write_invite(host.invite)
        # Under Agones, standard output is the pod's log, and the invite goes to the GameServer.
        by_default = sidecar is None and may_print(host.invite)
        printed = by_default if settings.print_invite is None else settings.print_invite
        if printed:
            print(host.invite, flush=True)
        _log_ready(service, settings, printed)
        if settings.console:
            take_commands_from_input(service.command)
        with prints_to_stderr():
            service.run(signalled)


def _open(settings: "ServeSettings") -> tuple["Host", "ModRunner | None"]:
    from wingmirror.engine.transport.listener_process import has_a_core_to_spare

    default_host = EVERY_ADDRESS if settings.upnp else DEFAULT_HOST
    options = HostOptions(
        settings.game,
        settings.level,
        default_host if settings.host is None else settings.host,
        DEFAULT_PORT if settings.port is None else settings.port,
        settings.advertise,
        settings.max_players,
        public=settings.public,
        upnp=settings.upnp,
        keeps_save=settings.keep_save,
        save=settings.save,
        mods=[str(path) for path in settings.mods],
        no_mods=settings.no_mods,
    )
    limits = settings.limits
    separate = has_a_core_to_spare() if settings.quic_process is None else settings.quic_process
    with prints_to_stderr():
        return open_host(options, limits.for_server(), limits.for_listener(), quic_process=separate)


def _record(host: "Host", output: Output) -> "Recorder":
    """Start recording. An earlier recording is kept, even with `--force`, beside the new one."""
    from wingmirror.engine.recording.appender import is_recording, next_in_series
    from wingmirror.engine.recording.recorder import Recorder

    path = output.path
    if path.is_file() and path.stat().st_size and is_recording(path):
        path = next_in_series(path)
    else:
        output.remove()
    recorder = Recorder(host.server, path)
    log.info("Recording to %s", path, extra={"event": "recording", "path": str(path)})
    return recorder


def _log_ready(service: "Service", settings: "ServeSettings", printed: bool) -> None:
    joining = "`wingmirror join`" if settings.game is None else "the same game"
    words = [f"Ready. Players join with {joining} and the invite."]
    if settings.invite_file is not None:
        words.append(f"It is in {settings.invite_file}.")
    elif not printed and settings.console:
        words.append("`wingmirror console invite` gives it.")
    elif not printed:
        words.append("To get it, start with --invite-file FILE or --print-invite.")
    if printed and settings.console:
        words.append("Type help for commands.")
    if service.metrics_url is not None:
        words.append(f"Metrics are at {service.metrics_url}")
    fields = {"place": service.address, "public": settings.public, "metrics": service.metrics_url}
    log.info("%s", " ".join(words), extra={"event": "ready", **fields})
