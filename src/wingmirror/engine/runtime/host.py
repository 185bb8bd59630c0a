"""The server's real-time loop: a `Host` ticks a `Server` by the wall clock, behind a listener.

`Server` itself does no I/O and reads no clock. Each tick here is: receive packets, step the server,
send packets. `open_server` puts the parts together.
"""

import asyncio
import contextlib
import ipaddress
import secrets
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from wingmirror.engine.runtime.closing import close_in_background, wait_for_port
from wingmirror.engine.runtime.hook_runner import HookRunner, running_loop
from wingmirror.engine.runtime.stopwatch import Stopwatch, process_clock
from wingmirror.engine.server import moderation
from wingmirror.engine.server.admission import Admission
from wingmirror.engine.server.admission_hook import AdmissionHook
from wingmirror.engine.server.bans import Ban, Bans
from wingmirror.engine.server.pacing import Pacer
from wingmirror.engine.server.save_file import SaveFile
from wingmirror.engine.server.server import Server
from wingmirror.engine.server.session import PlayerInfo, describe
from wingmirror.engine.server.settings import ServerSettings
from wingmirror.engine.sim.game import Game
from wingmirror.engine.sim.time import DT
from wingmirror.engine.sim.world import World
from wingmirror.engine.transport import identity
from wingmirror.engine.transport.identity import new_secret
from wingmirror.engine.transport.invite import Invite, checked_host
from wingmirror.engine.transport.listener import Listener, TrafficStats
from wingmirror.engine.transport.listener_process import ListenerProcess
from wingmirror.engine.transport.own_address import LOOPBACK, own_address
from wingmirror.engine.transport.settings import ListenerSettings
from wingmirror.errors import WingmirrorError

if TYPE_CHECKING:
    from wingmirror.engine.transport.port_mapping import PortMapping

# This is ten minutes of ticks.
_KEPT_TICK_COSTS = 36_000
_SHUT_DOWN = "The server has shut down."
# How often to look for bans made by another server that shares the file.
_BAN_CHECK_TICKS = 30


@dataclass(frozen=True, slots=True)
class Counters:
    """A running server's totals, for its operator."""

    ticks: int
    # Ticks that were due while the server was stalled, and were never run.
    dropped_ticks: int
    # Bytes include the IP and UDP headers.
    bytes_in: int
    bytes_out: int
    packets_in: int
    packets_out: int
    stray_packets: int
    retries: int
    inputs_read: int
    inputs_lost: int
    late_inputs: int
    snapshots_sent: int
    snapshots_acked: int
    snapshots_lost: int
    joins: int
    resumes: int
    leaves: int
    faults: int
    refusals: dict[str, int]
    # These three are current values, and not totals.
    connections: int
    pending: int
    ambient_share: float


def _counters_of(server: Server, traffic: TrafficStats, pacer: Pacer) -> Counters:
    totals, meter = server.totals(), traffic.meter
    totals.refusals.update(traffic.refusals)
    return Counters(
        ticks=server.world.tick,
        dropped_ticks=pacer.dropped_ticks,
        bytes_in=meter.bytes_received,
        bytes_out=meter.bytes_sent,
        packets_in=meter.packets_received,
        packets_out=meter.packets_sent,
        stray_packets=traffic.stray_packets,
        retries=traffic.retries,
        connections=traffic.connections,
        pending=traffic.pending,
        ambient_share=server.world.ambient_share,
        **{field.name: getattr(totals, field.name) for field in fields(totals)},
    )


class Host:
    """A server on a UDP port, as `open_server` returns it. It ticks only when run or polled."""

    def __init__(
        self,
        server: Server,
        listener: Listener | ListenerProcess,
        invite: Invite,
        local_invite: Invite,
        save_secret: Callable[[str], None] | None = None,
        mapping: "PortMapping | None" = None,
        advertised: str | None = None,
    ) -> None:
        self._invite, self._mapping, self._advertised = invite, mapping, advertised
        # This is for a client on this machine, which may not reach the advertised address.
        self.local_invite = str(local_invite)
        # Seconds of CPU time for each recent tick, from receiving to sending, on the first core.
        # It is wall time where the system counts CPU time too coarsely, as Windows does.
        self.tick_costs: deque[float] = deque(maxlen=_KEPT_TICK_COSTS)
        self.server = server
        self.public = server.admission.secret is None
        self.port: int = listener.address[1]
        self.quic_pid = listener.pid if isinstance(listener, ListenerProcess) else None
        self._listener, self._save_secret = listener, save_secret
        self._pacer = Pacer()
        self._stopwatch = Stopwatch()
        self._closed = False
        # The rest of a close that did not wait.
        self._closing: Future[None] | None = None
        server.world.lap = self._stopwatch.lap

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close_async()

    @property
    def invite(self) -> str:
        """The invite for others. With `upnp` it has the router's address and port as they are."""
        if (mapping := self._mapping) is None:
            return str(self._invite)
        host = self._advertised or mapping.public_address
        return str(replace(self._invite, host=host, port=mapping.public_port))

    @property
    def world(self) -> World:
        """The server's world. Change it only between ticks, from the thread that runs them."""
        return self.server.world

    def poll(self) -> None:
        """Run the ticks that are due, and return at once."""
        if self._closed:
            raise WingmirrorError("this server is closed: start another with open_server()")
        for still_due in reversed(range(self._pacer.due(time.perf_counter()))):
            self._tick(self._pacer.next_at - still_due * DT)

    def run(self, should_stop: Callable[[], bool] = lambda: False) -> None:
        """Tick until Ctrl-C or until `should_stop()` is true between ticks, and then close."""
        with self, contextlib.suppress(KeyboardInterrupt):
            while not should_stop() and not self._closed:
                self.poll()
                time.sleep(max(0.0, self._pacer.next_at - time.perf_counter()))

    async def run_async(self, should_stop: Callable[[], bool] = lambda: False) -> None:
        """Tick in an asyncio loop until `should_stop()`, a close or cancellation, and then close.

        Packets wait in the socket for their tick, so this sleeps from each tick until the next.
        """
        async with self:
            while not should_stop() and not self._closed:
                self.poll()
                await asyncio.sleep(max(0.0, self._pacer.next_at - time.perf_counter()))

    def close(self, reason: str = _SHUT_DOWN, *, wait: bool | None = None) -> None:
        """Tell the players why, which takes a few seconds at most, and free the port.

        Without `wait` this returns at once, and a thread sees the goodbyes out. By default it waits
        unless it is called in an asyncio loop, where that would stall every other task.
        """
        wait = running_loop() is None if wait is None else wait
        if not self._closed:
            self._closed = True
            with contextlib.ExitStack() as finish:
                finish.callback(self.server.close_save)
                finish.callback(self._start_freeing_port, wait)
                self.server.stop(reason)
                self.server.save_now()
        if wait and self._closing is not None:
            self._closing.result()

    async def close_async(self, reason: str = _SHUT_DOWN) -> None:
        """Close, and let other tasks run until the players have been told and the port is free."""
        self.close(reason, wait=False)
        if self._closing is not None:
            await asyncio.wrap_future(self._closing)

    def _start_freeing_port(self, wait: bool) -> None:
        if wait:
            self._free_port()
        else:
            self._closing = close_in_background(self.port, self._free_port)

    def _free_port(self) -> None:
        try:
            # A QUIC process that has failed can deliver nothing.
            with contextlib.suppress(WingmirrorError):
                self._deliver_goodbyes()
        finally:
            self._listener.close(time.perf_counter())
            if self._mapping is not None:
                self._mapping.close()

    def players(self) -> list[PlayerInfo]:
        """Return every player who holds a slot, whether loading, playing or away."""
        return [describe(session, self.world.tick) for session in self.server.roster.admitted]

    def kick(self, who: str, reason: str = "") -> list[PlayerInfo]:
        """Remove a player, who may join again. `who` is a player's number, id or name."""
        return moderation.kick(self.server, str(who), reason)

    def ban(self, who: str, reason: str = "", *, address: bool = False) -> Ban:
        """Remove a player and keep them out. `who` may be the id of someone who is not here."""
        return moderation.ban(self.server, str(who), reason, address=address)

    def unban(self, who: str) -> Ban:
        """Lift a ban, and return it."""
        return moderation.unban(self.server, who)

    def bans(self) -> list[Ban]:
        """Return the bans, with any that another server has added to the file."""
        self.server.admission.bans.refresh()
        return self.server.admission.bans.all()

    def new_invite(self) -> str:
        """Revoke every earlier invite to this server, and return the new one. Players stay."""
        if self.public:
            raise WingmirrorError(
                "this server is public, so its invite has no secret to change: make it private"
            )
        secret = new_secret()
        if self._save_secret is not None:
            self._save_secret(secret)
        self.server.admission.secret = secret
        self._invite = replace(self._invite, secret=secret)
        self.local_invite = str(replace(Invite.parse(self.local_invite), secret=secret))
        return self.invite

    def reset(self) -> None:
        """Start the level again, with new characters for the players."""
        self.server.reset()

    def back_up(self, path: Path | str) -> Future[Path]:
        """Start writing the game as it is now to a new save. The future gives that file's path."""
        if self.server.checkpoints is None:
            raise WingmirrorError("this server keeps no save to back up: start it with one")
        return self.server.checkpoints.back_up(path)

    @property
    def save_problem(self) -> str | None:
        """Why the save is falling behind the game, if it is."""
        return self.server.checkpoints.problem if self.server.checkpoints else None

    @property
    def router_problem(self) -> str | None:
        """With `upnp`, why the router's lease of the port could not be renewed, if it could not."""
        return None if self._mapping is None else self._mapping.problem

    def counters(self) -> Counters:
        """Return the server's totals since it was opened."""
        return _counters_of(self.server, self._listener.traffic(), self._pacer)

    @property
    def system_seconds(self) -> dict[str, float]:
        """The total wall-clock time that each part of the tick has taken."""
        return dict(self._stopwatch.totals)

    def _tick(self, next_at: float) -> None:
        """Receive, step the server and send. The next tick is due at the time `next_at`."""
        snapshots, stopwatch = self.server.snapshots, self._stopwatch
        start = process_clock() - snapshots.thread_seconds
        stopwatch.start()
        for channel in self._listener.poll(time.perf_counter()):
            self.server.accept(channel)
        if isinstance(self._listener, ListenerProcess):
            self._listener.expect_poll(next_at, next_at - time.perf_counter())
        if self.world.tick % _BAN_CHECK_TICKS == 0:
            moderation.enforce_bans(self.server)
        stopwatch.lap("receive")
        self.server.step()
        # Snapshots that are not written by the time of the next tick go at the end of that one.
        with stopwatch.paused():
            snapshots.finish(max(0.0, next_at - time.perf_counter()))
        self._listener.flush(time.perf_counter())
        stopwatch.lap("send")
        self.tick_costs.append(max(0.0, process_clock() - snapshots.thread_seconds - start))
        # Load is judged by the wall clock, since waiting for a shared core also delays a tick.
        self.server.note_tick_time(stopwatch.elapsed)

    def _deliver_goodbyes(self) -> None:
        # Flush first, or a QUIC process would finish the streams without the goodbyes.
        self._listener.flush(time.perf_counter())
        self._listener.stop_accepting()
        # This ends, because the listener gives each closing connection a deadline.
        while self._listener.traffic().connections:
            self._listener.poll(time.perf_counter())
            self._listener.flush(time.perf_counter())
            time.sleep(DT)


def open_server(
    game: Game,
    level: Any = None,
    *,
    host: str = "127.0.0.1",
    port: int = 0,
    advertise: str | None = None,
    max_players: int | None = None,
    seed: int = 0,
    keep_identity: bool = False,
    public: bool = False,
    settings: ServerSettings = ServerSettings(),  # noqa: B008 - frozen
    limits: ListenerSettings = ListenerSettings(),  # noqa: B008 - frozen
    bans_file: Path | str | None = None,
    quic_process: bool = False,
    upnp: bool = False,
    save: Path | str | None = None,
    admit: AdmissionHook | None = None,
) -> Host:
    """Build the world and listen on a UDP port, or with port 0 on any free one.

    `advertise` is the address or DNS name for the invite. With `keep_identity`, the certificate is
    kept on disk, so that an invite outlives a restart, and the bans are kept beside it. With
    `quic_process`, a second process does the work of QUIC and the socket, and a thread writes the
    snapshots. With `upnp`, the home router is asked to forward the port until the host closes, and
    the invite has its address.
    With `save`, the world's store is kept in that file. `admit(applicant)` returns True to let a
    player in, and False or a reason to refuse them.
    """
    # The quick checks come first, so that a mistake does not wait for the world to be built.
    host = checked_host(host, "host")
    advertised = None if advertise is None else checked_host(advertise, "advertise")
    if not (isinstance(port, int) and 0 <= port <= 65535):
        raise WingmirrorError(f"port cannot be {port!r}: give 1 to 65535, or 0 for any free one")
    if max_players is not None:
        settings = replace(settings, max_players=max_players)
    start_hook = None if admit is None else HookRunner(admit, settings.admit_seconds)
    path = identity.identity_path()
    if keep_identity:
        own = identity.load_or_create_identity(path)
        bans_file = bans_file or path.with_name("bans.json")
    else:
        own = identity.make_identity()
    bans = Bans(None if bans_file is None else Path(bans_file))
    admission = Admission(own.fingerprint, None, bans, start_hook)
    wait_for_port(port)
    listener = (ListenerProcess if quic_process else Listener)(host, port, own, limits)
    save_file = None
    try:
        endpoint = identity.endpoint_of(*listener.address[:2])
        if upnp:
            from wingmirror.engine.transport.port_mapping import PortMapping, address_to_map

            mapped_address = address_to_map(listener.address[0])
        save_file = None if save is None else SaveFile(save, game.name)
        server = Server(
            game,
            level,
            seed=seed,
            secret=secrets.token_bytes(32),
            settings=settings,
            admission=admission,
            contain_faults=True,
            save=save_file,
        )
        if quic_process:
            server.snapshots.start_thread()
        if not public:
            # Only a server with a fixed port can have given out an invite in an earlier run.
            has_earlier_invites = keep_identity and port != 0
            admission.secret = (
                identity.claim_secret(path, endpoint)
                if has_earlier_invites
                else own.secret(endpoint)
            )
        # This comes last, so that a start that fails or is cut short leaves no port open.
        mapping = PortMapping(mapped_address, listener.address[1]) if upnp else None
    except BaseException:
        listener.close(time.perf_counter())
        if save_file is not None:
            save_file.close()
        raise

    address, port = listener.address[:2]
    if ipaddress.ip_address(address).is_unspecified:
        host, address = own_address(), "::1" if ":" in address else LOOPBACK
    local = Invite(address, port, own.fingerprint, admission.secret or "")
    save_secret = partial(identity.store_secret, path, endpoint) if keep_identity else None
    invite = replace(local, host=advertised or host)
    return Host(server, listener, invite, local, save_secret, mapping, advertised)
