"""Runs a server in real time behind a listener."""

import contextlib
import ipaddress
import secrets
import time
from collections import deque
from collections.abc import Callable
from typing import Any, Self

from wingmirror.errors import WingmirrorError
from wingmirror.net import identity
from wingmirror.net.invite import Invite, checked_host
from wingmirror.net.listener import Listener
from wingmirror.net.own_address import LOOPBACK, own_address
from wingmirror.server.pacing import Pacer
from wingmirror.server.server import Server
from wingmirror.server.settings import ServerSettings
from wingmirror.world.game import Game
from wingmirror.world.world import World

# Ten minutes' worth.
_KEPT_TICK_COSTS = 36_000
_GOODBYE_POLL_INTERVAL = 0.01


class Host:
    """A server on a port, from `open_server`. It ticks only inside `run` and `poll`."""

    def __init__(self, server: Server, listener: Listener, invite: str, local_invite: str) -> None:
        self.invite = invite
        # For a client on this machine, which may not be able to reach what is advertised.
        self.local_invite = local_invite
        # Seconds of CPU time for each recent tick, from reading the socket to writing it.
        self.tick_costs: deque[float] = deque(maxlen=_KEPT_TICK_COSTS)
        self._server = server
        self._listener = listener
        self._pacer = Pacer()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def world(self) -> World:
        """The server's own. Change it between ticks, from the thread that runs them."""
        return self._server.world

    def poll(self) -> None:
        """Runs whatever ticks are due, and returns at once."""
        if self._closed:
            raise WingmirrorError("this server is closed: start another with open_server()")
        for _ in range(self._pacer.due(time.monotonic())):
            self._tick()

    def run(self, should_stop: Callable[[], bool] = lambda: False) -> None:
        """Ticks until Ctrl-C or `should_stop()`, which is asked between ticks, and then closes."""
        with self, contextlib.suppress(KeyboardInterrupt):
            while not should_stop():
                self.poll()
                time.sleep(max(0.0, self._pacer.next_at - time.monotonic()))

    def close(self) -> None:
        """Says goodbye to the players, which takes a few seconds at most, and frees the port."""
        if self._closed:
            return
        self._closed = True
        try:
            self._say_goodbye()
        finally:
            self._listener.close(time.monotonic())

    def _tick(self) -> None:
        start = time.process_time()
        for channel in self._listener.poll(time.monotonic()):
            self._server.accept(channel)
        self._server.step()
        self._listener.flush(time.monotonic())
        self.tick_costs.append(time.process_time() - start)

    def _say_goodbye(self) -> None:
        self._server.stop("The server has shut down.")
        self._listener.stop_accepting()
        # This ends, because the listener gives each closing connection a deadline.
        while self._listener.connection_count:
            self._listener.poll(time.monotonic())
            self._listener.flush(time.monotonic())
            time.sleep(_GOODBYE_POLL_INTERVAL)


def open_server(
    game: Game,
    level: Any = None,
    *,
    host: str = "127.0.0.1",
    port: int = 0,
    advertise: str | None = None,
    max_players: int = 128,
    seed: int = 0,
    keep_identity: bool = False,
) -> Host:
    """Builds the world and listens on a UDP port, or with 0 on any free one.

    `advertise` is the address or DNS name for the invite. With `keep_identity`, the certificate
    is kept on disk, so that an invite outlives a restart.
    """
    # The quick checks come first, so that a mistake does not wait for the world to be built.
    host = checked_host(host, "host")
    advertised = None if advertise is None else checked_host(advertise, "advertise")
    if not (isinstance(port, int) and 0 <= port <= 65535):
        raise WingmirrorError(f"port cannot be {port!r}: give 1 to 65535, or 0 for any free one")
    if not (isinstance(max_players, int) and max_players > 0):
        raise WingmirrorError(f"max_players cannot be {max_players!r}: give 1 or more")
    if keep_identity:
        own = identity.keep_identity(identity.identity_path())
    else:
        own = identity.make_identity()
    listener = Listener(host, port, own)
    try:
        settings = ServerSettings(max_players=max_players)
        server = Server(game, level, seed=seed, secret=secrets.token_bytes(32), settings=settings)
    except BaseException:
        listener.close(time.monotonic())
        raise

    address, port = listener.socket.address[:2]
    if ipaddress.ip_address(address).is_unspecified:
        host, address = own_address(), "::1" if ":" in address else LOOPBACK
    invite = Invite(advertised or host, port, own.fingerprint)
    return Host(server, listener, str(invite), str(Invite(address, port, own.fingerprint)))
