"""Runs a dedicated server by its settings, from the first check to the last goodbye."""

import logging
from collections.abc import Callable
from contextlib import ExitStack

import typer

from wingmirror.cli.console import take_commands_from_input
from wingmirror.cli.hosting import DEFAULT_HOST, DEFAULT_PORT, Hosting
from wingmirror.cli.mistakes import explain
from wingmirror.cli.opening import open_host
from wingmirror.cli.options import check_writable, unwritable
from wingmirror.cli.terminal import prints_to_stderr, show_log
from wingmirror.errors import WingmirrorError
from wingmirror.files import write_atomically
from wingmirror.live.host import Host
from wingmirror.net.invite import checked_host
from wingmirror.net.listener_process import has_a_core_to_spare
from wingmirror.ops.cards import cards_folder
from wingmirror.ops.logs import JsonFormatter
from wingmirror.ops.service import Service
from wingmirror.ops.settings import Settings
from wingmirror.ops.sidecar import Sidecar
from wingmirror.recording.appender import check_unused
from wingmirror.recording.recorder import Recorder

log = logging.getLogger("wingmirror.ops")


def run_server(settings: Settings, signalled: Callable[[], bool]) -> None:
    as_json = settings.log.format == "json"
    level = logging.getLevelNamesMapping()[settings.log.level.upper()]
    show_log(level, JsonFormatter() if as_json else None)
    try:
        _serve(settings, signalled)
    except Exception as error:
        if not as_json:
            raise
        # A program is reading the log, and the last line is the one that it most needs.
        known = isinstance(error, WingmirrorError)
        why = explain(error) if isinstance(error, WingmirrorError) else "The server has crashed"
        log.error("%s", why, exc_info=not known, extra={"event": "failed"})
        raise typer.Exit(1) from error


def _serve(settings: Settings, signalled: Callable[[], bool]) -> None:
    # The quick checks come first, so that a mistake does not wait for the world to be built.
    sidecar = Sidecar.from_environment()
    checked_host(settings.metrics.host, "--metrics-host")
    if settings.invite_file is not None:
        check_writable(settings.invite_file, "the invite")
    if settings.record is not None:
        check_unused(settings.record)
    with ExitStack() as running:
        host = running.enter_context(_open(settings))
        service = running.enter_context(Service(host, settings, cards_folder(), sidecar))
        if settings.record is not None:
            running.enter_context(Recorder(host.server, settings.record))
        # Under Agones, standard output is the pod's log, and the invite goes to the GameServer.
        printed = sidecar is None if settings.print_invite is None else settings.print_invite
        _give_invite(host.invite, settings, printed)
        _log_ready(service, settings, printed)
        if settings.console:
            take_commands_from_input(service.command)
        with prints_to_stderr():
            service.run(signalled)


def _open(settings: Settings) -> Host:
    hosting = Hosting(
        settings.game,
        settings.level,
        DEFAULT_HOST if settings.host is None else settings.host,
        DEFAULT_PORT if settings.port is None else settings.port,
        settings.advertise,
        settings.max_players,
        public=settings.public,
    )
    limits = settings.limits
    apart = has_a_core_to_spare() if settings.quic_process is None else settings.quic_process
    with prints_to_stderr():
        return open_host(hosting, limits.for_server(), limits.for_listener(), quic_process=apart)


def _give_invite(invite: str, settings: Settings, printed: bool) -> None:
    if (path := settings.invite_file) is not None:
        try:
            write_atomically(path, f"{invite}\n".encode(), private=not settings.public)
        except OSError as error:
            raise unwritable(path, "the invite", error.strerror) from error
    if printed:
        print(invite, flush=True)


def _log_ready(service: Service, settings: Settings, printed: bool) -> None:
    joining = (
        "`wingmirror join INVITE`" if settings.game is None else "the invite and the same game"
    )
    words = [f"Ready. Players join with {joining}."]
    if settings.console:
        words.append(
            "Type help for commands." if printed else "`wingmirror console invite` gives it."
        )
    if service.metrics_url is not None:
        words.append(f"Metrics are at {service.metrics_url}")
    fields = {"place": service.place, "public": settings.public, "metrics": service.metrics_url}
    log.info("%s", " ".join(words), extra={"event": "ready", **fields})
