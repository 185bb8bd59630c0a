"""A simulated network path between one client and the server."""

from heapq import heappop, heappush
from itertools import count
from math import inf
from random import Random
from typing import Generic, TypeVar

from wingmirror.errors import WingmirrorError
from wingmirror.wire.channel import MAX_DATAGRAM_BYTES, Channel

T = TypeVar("T")

# What IP, UDP and QUIC add to each packet.
OVERHEAD_BYTES = 58
# So that a delay of exactly one tick is not a tick late through rounding.
_HAIR = 1e-9


class Lane(Generic[T]):
    """One direction of a path. Times are in seconds, and jitter is the whole of the spread."""

    def __init__(
        self, delay: float, jitter: float, loss: float, duplicate: float, rng: Random
    ) -> None:
        self.delay, self.jitter, self.loss, self.duplicate = delay, jitter, loss, duplicate
        self._rng = rng
        self._order = count()
        self._in_flight: list[tuple[float, int, T]] = []

    def send(self, item: T, now: float) -> bool:
        """Returns whether it will arrive."""
        if self._rng.random() < self.loss:
            return False
        for _ in range(1 + (self._rng.random() < self.duplicate)):
            delay = max(self.delay + (self._rng.random() - 0.5) * self.jitter, 0.0)
            heappush(self._in_flight, (now + delay, next(self._order), item))
        return True

    def receive(self, now: float) -> list[T]:
        arrived = []
        while self._in_flight and self._in_flight[0][0] <= now + _HAIR:
            arrived.append(heappop(self._in_flight)[2])
        return arrived


class Link:
    """Each way takes `rtt_ms / 2`, give or take up to `jitter_ms / 2`, so packets can swap.

    `loss` and `duplicate` are shares of the packets, each way. All four can be changed later.
    """

    def __init__(
        self, rtt_ms: float = 0, jitter_ms: float = 0, loss: float = 0, duplicate: float = 0
    ) -> None:
        if not (0 <= rtt_ms < inf and 0 <= jitter_ms < inf):
            raise WingmirrorError("a link's rtt_ms and jitter_ms must be zero or more")
        if not (0 <= loss <= 1 and 0 <= duplicate <= 1):
            raise WingmirrorError("a link's loss and duplicate are shares: give 0.05 for 5 %")
        self.rtt_ms, self.jitter_ms, self.loss, self.duplicate = rtt_ms, jitter_ms, loss, duplicate
        self.bytes_down = 0
        self.bytes_up = 0
        # The time of the match that it is in, and the time until which it loses everything.
        self._now = 0.0
        self._cut_until = -inf

    def cut(self, seconds: float) -> None:
        """Lose all that is sent in the next so many seconds."""
        self._cut_until = self._now + seconds


class Path:
    """Carries one direction of a link from one channel to another, as QUIC would."""

    def __init__(self, link: Link, source: Channel, sink: Channel, rng: Random) -> None:
        self._link, self._source, self._sink = link, source, sink
        self._datagrams: Lane[bytes] = Lane(0, 0, 0, 0, rng)
        # The stream is sent a packet at a time, each again after a round trip until it arrives.
        self._stream: Lane[tuple[int, bytes]] = Lane(0, 0, 0, 0, rng)
        self._unsent: list[tuple[float, int, bytes]] = []
        self._numbers = count()
        self._arrived: dict[int, bytes] = {}
        self._next_number = 0

    def send(self, now: float) -> int:
        """Take what the source has written, and return the bytes that it puts on the wire."""
        link, source = self._link, self._source
        link._now = now
        for lane in (self._datagrams, self._stream):
            lane.delay, lane.jitter = link.rtt_ms / 2000, link.jitter_ms / 1000
            lane.loss = 1.0 if now < link._cut_until + _HAIR else link.loss
        self._datagrams.duplicate = link.duplicate

        sent = 0
        for data in source.datagrams_out:
            assert len(data) <= MAX_DATAGRAM_BYTES
            self._datagrams.send(data, now)
            sent += len(data) + OVERHEAD_BYTES
        source.datagrams_out.clear()

        for start in range(0, len(source.stream_out), MAX_DATAGRAM_BYTES):
            piece = bytes(source.stream_out[start : start + MAX_DATAGRAM_BYTES])
            heappush(self._unsent, (now, next(self._numbers), piece))
        source.stream_out.clear()
        while self._unsent and self._unsent[0][0] <= now:
            _, number, piece = heappop(self._unsent)
            sent += len(piece) + OVERHEAD_BYTES
            if not self._stream.send((number, piece), now):
                heappush(self._unsent, (now + link.rtt_ms / 1000 + _HAIR, number, piece))
        return sent

    def deliver(self, now: float) -> None:
        self._sink.datagrams_in += self._datagrams.receive(now)
        self._arrived.update(self._stream.receive(now))
        while self._next_number in self._arrived:
            self._sink.stream_in += self._arrived.pop(self._next_number)
            self._next_number += 1
