"""The client's real-time loop: a `Guest` runs a `Client` by the wall clock, behind a dialer."""

import asyncio
import logging
import threading
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Self

from wingmirror.engine.client.client import Client
from wingmirror.engine.client.frame import Frame
from wingmirror.engine.client.settings import ClientSettings, Remotes
from wingmirror.engine.protocol.handshake import Credentials, new_key
from wingmirror.engine.sim.game import Game
from wingmirror.engine.transport.dialer import Dialer, SimulatedLink
from wingmirror.engine.transport.invite import Invite
from wingmirror.engine.transport.player_key import load_or_create_player_key, player_key_path
from wingmirror.errors import WingmirrorError, check_number

FRAME = 1 / 60
# These seconds are ample for a large level on a slow link.
JOIN_TIMEOUT = 120.0
KEEP_ALIVE_INTERVAL = 0.5
# A program that has not drawn a frame for this many seconds has hung, and should lose its slot.
_LONGEST_STALL = 60.0
# Silence is logged after this many seconds, by when a stopped server has been reported as such.
_WARN_AFTER = 8.0

_log = logging.getLogger("wingmirror.live")


class Guest:
    """A client on a connection, as `connect` returns it. It sends nothing until it is polled."""

    def __init__(
        self,
        game: Game,
        invite: Invite,
        name: str,
        *,
        remotes: Remotes = "predicted",
        settings: ClientSettings | None = None,
        link: SimulatedLink | None = None,
        keep_identity: bool = True,
        token: str = "",
    ) -> None:
        key = load_or_create_player_key(player_key_path()) if keep_identity else new_key()
        credentials = Credentials(key, invite.fingerprint, invite.secret, admission_token=token)
        self.dialer = Dialer(invite, link)
        self.client = Client(
            game,
            self.dialer.channel,
            name,
            remotes=remotes,
            settings=settings,
            credentials=credentials,
        )
        self._host_port, self._has_warned = invite.host_port, False
        self._join_by: float | None = None
        self._polled_at = time.perf_counter()
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    def poll(self) -> None:
        """Receive, predict and send. Call it once a frame. A failure sets `client.ended`."""
        with self._lock:
            now = time.perf_counter()
            if self._join_by is None:
                self._join_by = now + JOIN_TIMEOUT
            if now >= self._join_by and not self.client.ready:
                self.dialer.close(now, "The server took too long to let you in. Try again.")
            self.dialer.poll(now)
            self.client.update(now)
            self._polled_at = time.perf_counter()
            self.dialer.flush(self._polled_at)
            self._warn_of_silence()

    def _warn_of_silence(self) -> None:
        is_long = self.client.reconnecting and self.dialer.channel.silence >= _WARN_AFTER
        if is_long and not self._has_warned:
            name = self.client.name
            _log.warning(
                "%s: the server at %s is not answering. Reconnecting...", name, self._host_port
            )
        self._has_warned = is_long

    def keep_alive(self) -> None:
        """Service the connection without updating the client, when a frame is overdue."""
        with self._lock:
            now = time.perf_counter()
            self.dialer.poll(now)
            self.dialer.flush(now)

    def relay(self) -> None:
        """Move packets through the simulated link between frames. Any thread may call this."""
        with self._lock:
            self.dialer.relay(time.perf_counter())

    @contextmanager
    def kept_alive(self) -> Iterator[None]:
        """Keep the connection up from a thread, so that it survives a long frame."""
        done = threading.Event()

        def watch() -> None:
            while not done.wait(KEEP_ALIVE_INTERVAL):
                if KEEP_ALIVE_INTERVAL < time.perf_counter() - self._polled_at < _LONGEST_STALL:
                    self.keep_alive()

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()

    def join(self) -> None:
        """Poll until the client has its first snapshot, or raise `WingmirrorError`."""
        while not self.client.ready:
            self.poll()
            self.raise_if_ended()
            time.sleep(FRAME)

    async def join_async(self) -> None:
        """Do as `join` does, and let the other tasks of an asyncio loop run meanwhile."""
        while not self.client.ready:
            self.poll()
            self.raise_if_ended()
            await asyncio.sleep(FRAME)

    async def frames(self, per_second: float = 60) -> AsyncIterator[Frame]:
        """Join, and then poll at a steady rate and yield each frame, until `client.ended`."""
        interval = 1 / check_number("per_second", per_second, 1, 1000, "frames a second")
        await self.join_async()
        next_at = time.perf_counter()
        while True:
            self.poll()
            if self.client.ended is not None:
                return
            yield self.client.frame()
            next_at = max(next_at + interval, now := time.perf_counter())
            await asyncio.sleep(next_at - now)

    def raise_if_ended(self) -> None:
        if self.client.ended is not None:
            raise WingmirrorError(self.client.ended)

    def close(self) -> None:
        """Close the connection, so that the server frees the player's slot at once."""
        with self._lock:
            self.dialer.close(time.perf_counter())


def connect(
    game: Game,
    invite: str,
    name: str = "player",
    *,
    remotes: Remotes = "predicted",
    settings: ClientSettings | None = None,
    keep_identity: bool = True,
    token: str = "",
) -> Guest:
    """Return a guest at once. It joins as it is polled, and then `client.ready` is true.

    Without `keep_identity` it is a new player, and the key on disk is neither read nor made.
    `token` is for the server's admission hook.
    """
    return Guest(
        game,
        Invite.parse(invite),
        name,
        remotes=remotes,
        settings=settings,
        keep_identity=keep_identity,
        token=token,
    )
