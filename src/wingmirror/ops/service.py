"""A dedicated server: a host with its metrics, its console and, in a fleet, its Agones agent."""

import logging
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Self

from wingmirror.engine.runtime.host import Host
from wingmirror.engine.transport.invite import Invite, checked_host
from wingmirror.errors import WingmirrorError
from wingmirror.ops.agones import AgonesAgent, AgonesConfig
from wingmirror.ops.console import Console, ConsoleCommand
from wingmirror.ops.main_thread_queue import MainThreadQueue, NotDoneError
from wingmirror.ops.metrics import Metrics, MetricsServer
from wingmirror.ops.remote_console import Answer, ConsoleServer
from wingmirror.ops.settings import ServeSettings
from wingmirror.ops.sidecar import Sidecar

_EMPTIED = "The server has shut down: nobody was playing on it. Ask for another."

log = logging.getLogger("wingmirror.ops")


class Service:
    """Runs a host as a dedicated server. As a context manager, it opens and closes its ports."""

    def __init__(
        self,
        host: Host,
        settings: ServeSettings,
        discovery_folder: Path,
        sidecar: Sidecar | None = None,
        on_new_invite: Callable[[str], None] = lambda _: None,
        commands: Mapping[str, ConsoleCommand] | None = None,
    ) -> None:
        self.metrics_url: str | None = None
        self.address = Invite.parse(host.local_invite).host_port
        self._host, self._settings, self._discovery_folder = host, settings, discovery_folder
        self._on_new_invite = on_new_invite
        self._main_thread = MainThreadQueue()
        self._metrics = Metrics(host)
        self._console = Console(
            host,
            invite=self._invite,
            new_invite=self._new_invite,
            status=self._status,
            stop=self._stop,
            more=commands,
        )
        self._started_at = time.perf_counter()
        self._goodbye: str | None = None
        self._agent: AgonesAgent | None = None
        if sidecar is not None:
            config = AgonesConfig(
                Invite.parse(host.invite),
                keeps_host=settings.advertise is not None,
                max_players=settings.max_players,
                empty_seconds=settings.agones.empty_seconds,
                unused_seconds=settings.agones.unused_seconds,
            )
            self._agent = AgonesAgent(sidecar, config, self._main_thread, self._player_keys)

    def __enter__(self) -> Self:
        with ExitStack() as opened:
            if (wanted := self._settings.metrics).enabled:
                address = checked_host(wanted.host, "--metrics-host")
                port = self._host.port
                metrics_server = MetricsServer(
                    self._metrics, self._main_thread, address, wanted.port, port
                )
                opened.callback(metrics_server.close)
                self.metrics_url = metrics_server.url
            if self._settings.console:
                self._open_console_server(opened)
            if self._agent is not None:
                self._agent.start()
                opened.callback(self._agent.close)
            opened.callback(self._main_thread.close)
            self._opened = opened.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def run(self, signalled: Callable[[], bool]) -> None:
        """Tick until there is a reason to stop, and then tell the players that reason."""
        self._host.run(partial(self._between_ticks, signalled))

    def command(self, words: list[str]) -> Answer:
        """Run a console command between ticks. Call this from any thread but the main one."""
        try:
            outcome = self._main_thread.call(partial(self._console.run, words))
            return outcome if isinstance(outcome, Answer) else outcome()
        except NotDoneError as error:
            return Answer(str(error), failed=True)

    def _between_ticks(self, signalled: Callable[[], bool]) -> bool:
        """Do the work that waits for a gap between ticks, and return whether to stop."""
        self._metrics.count_ticks()
        self._main_thread.run_next()
        if signalled():
            self._stop(self._settings.goodbye)
        elif self._agent is not None and self._agent.finished:
            self._stop(_EMPTIED)
        if self._goodbye is None:
            return False
        log.info("%s", self._goodbye, extra={"event": "stopping"})
        self._main_thread.close()
        self._host.close(self._goodbye)
        return True

    def _open_console_server(self, opened: ExitStack) -> None:
        try:
            opened.callback(ConsoleServer(self._discovery_folder, self.address, self.command).close)
        except OSError as error:
            # Its folder may be a read-only mount, which is no reason to keep players out.
            log.warning(
                "`wingmirror console` cannot reach this server, which cannot write to %s: %s",
                self._discovery_folder,
                error.strerror,
                extra={"event": "no_console"},
            )

    def _stop(self, goodbye: str) -> None:
        self._goodbye = goodbye

    def _invite(self) -> str:
        return self._host.invite if self._agent is None else str(self._agent.invite)

    def _new_invite(self) -> Answer:
        if self._agent is not None:
            raise WingmirrorError(
                "Agones hands out this server's invite: `stop` the server, and allocate another."
            )
        invite = self._host.new_invite()
        log.info("All earlier invites have ended.", extra={"event": "new_invite"})
        # The invite is left out of the answer, which may be on its way to a log.
        done = "All earlier invites have ended. `invite` gives the new one."
        try:
            self._on_new_invite(invite)
        except WingmirrorError as error:
            return Answer(f"{done} {error}", failed=True)
        return Answer(done)

    def _player_keys(self) -> set[str]:
        # The number is included because one user's clients share an id.
        return {f"{player.id}-{player.number}" for player in self._host.players()}

    def _status(self) -> dict[str, object]:
        return {
            "place": self.address,
            "public": self._host.public,
            "seconds": round(time.perf_counter() - self._started_at),
            "tick": self._host.world.tick,
            "players": len(self._host.players()),
            "metrics": self.metrics_url,
            "save_problem": self._host.save_problem,
        }
