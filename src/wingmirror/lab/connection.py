"""A stand-in for the QUIC connection between one client and a match's server.

It moves datagrams and the reliable stream between two channels over a `Link`. Like the real
transport, it times out when the other end is silent, and the client then reconnects.
"""

from heapq import heappop, heappush
from itertools import count
from random import Random
from typing import Any, NamedTuple, Protocol

from wingmirror.engine.protocol.channel import (
    IDLE_TIMEOUT,
    MAX_DATAGRAM_BYTES,
    OVERHEAD_BYTES,
    REDIAL_AFTER,
    Channel,
)
from wingmirror.engine.server.server import Server
from wingmirror.engine.sim.time import DT
from wingmirror.lab.link import TIME_TOLERANCE, Direction, Link, LinkConditioner, LossBursts

# One packet each way stands for QUIC's handshake. The client repeats its own at this interval.
_HANDSHAKE_INTERVAL = 0.5
_HANDSHAKE_BYTES = 1200
# The shortest wait before a lost segment is sent again. A full queue would drop it again at once.
_MIN_RESEND_SECONDS = 0.05


class MatchConnection(Protocol):
    """One player's connection. A match calls these methods in this order, in every step."""

    def deliver_up(self, now: float, server_is_running: bool) -> None:
        """Give the server what has arrived from the client."""

    def deliver_down(self, now: float, client_is_running: bool) -> None:
        """Send what the server has written, and give the client what has arrived."""

    def send_up(self, now: float) -> None:
        """Send what the client has written."""


class SimulatedConnection:
    """A `MatchConnection` with no sockets and no QUIC, so that a run repeats exactly."""

    def __init__(
        self, link: Link, server: Server, server_end: Channel, rng: Random, now: float
    ) -> None:
        self.client_end = Channel()
        self._link, self._server = link, server
        self._up, self._down = _OneWay(link, "up", rng, now), _OneWay(link, "down", rng, now)
        self._handshake_sent_at = 0.0
        self._attach(server_end)

    def deliver_up(self, now: float, server_is_running: bool) -> None:
        channel = self._server_end
        arrived = self._up.deliver(now)
        if not server_is_running:
            return
        if self._up.receive_handshake(now):
            self._link.bytes_down += self._down.send_handshake(now)
        channel.silence = 0.0 if arrived else channel.silence + DT
        if channel.silence >= IDLE_TIMEOUT and channel.lost is None:
            channel.lost, channel.went_silent = "The player's connection went silent.", True
        if channel.went_silent:
            channel.datagrams_in.clear()

    def deliver_down(self, now: float, client_is_running: bool) -> None:
        channel = self.client_end
        if self._server_end.went_silent:
            self._server_end.stream_out.clear()
        self._link.bytes_down += self._down.send(now)
        arrived = self._down.deliver(now)
        if not client_is_running or channel.lost is not None:
            return
        channel.silence = 0.0 if arrived else channel.silence + DT
        is_answered = self._down.receive_handshake(now)
        if channel.hello_again is None or channel.closing or channel.silence < REDIAL_AFTER:
            return
        if is_answered:
            self._reconnect(channel.hello_again)
        elif channel.silence >= channel.patience:
            channel.lost = f"The server has been silent for {channel.patience:.0f} seconds."
        elif now - self._handshake_sent_at >= _HANDSHAKE_INTERVAL:
            self._handshake_sent_at = now
            self._link.bytes_up += self._up.send_handshake(now)

    def send_up(self, now: float) -> None:
        self._link.bytes_up += self._up.send(now)

    def _reconnect(self, hello: bytes) -> None:
        channel = self.client_end
        channel.stream_in.clear()
        channel.stream_out[:], channel.silence = hello, 0.0
        self._attach(Channel())
        self._server.accept(self._server_end)

    def _attach(self, server_end: Channel) -> None:
        self._server_end = server_end
        self._up.connect(self.client_end, server_end)
        self._down.connect(server_end, self.client_end)


class _Segment(NamedTuple):
    """One packet's worth of the reliable stream, which is waiting to be sent."""

    send_at: float
    number: int
    data: bytes


class _OneWay:
    """Carries datagrams, the reliable stream and handshakes in one direction of a link."""

    def __init__(self, link: Link, direction: Direction, rng: Random, now: float) -> None:
        self._link, self._direction, self._rng = link, direction, rng
        # Every sort of packet waits in the same queue, and is lost in the same bursts.
        self._bottleneck, self._bursts = link._bottleneck(direction, now), LossBursts()
        self._handshakes: LinkConditioner[None] = self._new_conditioner()

    def _new_conditioner(self) -> LinkConditioner[Any]:
        return LinkConditioner(0, 0, 0, 0, self._rng, self._bottleneck, self._bursts)

    def connect(self, source: Channel, sink: Channel) -> None:
        """Start a new connection. An earlier one's packets stay queued, but never arrive."""
        self._source, self._sink = source, sink
        self._datagrams: LinkConditioner[bytes] = self._new_conditioner()
        # A lost segment of the stream is sent again after each round trip, until it arrives.
        self._stream: LinkConditioner[tuple[int, bytes]] = self._new_conditioner()
        self._unsent: list[_Segment] = []
        self._numbers = count()
        # Segments that have arrived out of order, by number.
        self._arrived: dict[int, bytes] = {}
        self._next_number = 0

    def send(self, now: float) -> int:
        """Send what the source has written, and return the number of bytes, with headers."""
        source, sent = self._source, 0
        self._follow_link(now)
        for data in source.datagrams_out * source.copies:
            assert len(data) <= MAX_DATAGRAM_BYTES
            self._datagrams.send(data, now, len(data) + OVERHEAD_BYTES)
            sent += len(data) + OVERHEAD_BYTES
        source.datagrams_out.clear()

        for start in range(0, len(source.stream_out), MAX_DATAGRAM_BYTES):
            data = bytes(source.stream_out[start : start + MAX_DATAGRAM_BYTES])
            heappush(self._unsent, _Segment(now, next(self._numbers), data))
        source.stream_out.clear()
        while self._unsent and self._unsent[0].send_at <= now:
            _, number, data = heappop(self._unsent)
            sent += len(data) + OVERHEAD_BYTES
            if not self._stream.send((number, data), now, len(data) + OVERHEAD_BYTES):
                wait = max(self._link._delay("up") + self._link._delay("down"), _MIN_RESEND_SECONDS)
                heappush(self._unsent, _Segment(now + wait + TIME_TOLERANCE, number, data))
        return sent

    def deliver(self, now: float) -> bool:
        """Give the sink what has arrived by now, and return whether anything has."""
        datagrams, segments = self._datagrams.receive(now), self._stream.receive(now)
        self._sink.datagrams_in += datagrams
        self._arrived.update(segments)
        while self._next_number in self._arrived:
            self._sink.stream_in += self._arrived.pop(self._next_number)
            self._next_number += 1
        return bool(datagrams or segments)

    def send_handshake(self, now: float) -> int:
        """Send a handshake packet, and return its size in bytes."""
        self._follow_link(now)
        self._handshakes.send(None, now, _HANDSHAKE_BYTES)
        return _HANDSHAKE_BYTES

    def receive_handshake(self, now: float) -> bool:
        """Return whether a handshake packet has arrived since the last call."""
        return bool(self._handshakes.receive(now))

    def _follow_link(self, now: float) -> None:
        for conditioner in (self._datagrams, self._stream, self._handshakes):
            self._link._configure(conditioner, self._direction, now)
        self._stream.duplicate = 0
