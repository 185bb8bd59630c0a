"""Bundles: the datagrams of messages that do not ride in snapshots and input packets.

Each bundle has a number, and the other end answers with receipts that say which have arrived. A
`BundleWindow` judges from those how much the link can take. It backs off at a shorter queue than
the snapshots' own congestion control does, so messages get only what snapshots and inputs leave.
"""

from collections import deque
from math import inf
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct

from wingmirror.engine.protocol.channel import MAX_DATAGRAM_BYTES, OVERHEAD_BYTES
from wingmirror.engine.protocol.messages import Tick, decode, encode
from wingmirror.engine.sim.time import DT

# MessagePack's nil, which starts no other datagram.
_MARK = b"\xc0"
# What a bundle has room for after its mark, tag, three numbers and the heads of two arrays.
BUNDLE_BYTES = MAX_DATAGRAM_BYTES - 36
RECEIPT_BITS = 62


class Bundle(Struct, array_like=True, tag=0, forbid_unknown_fields=True):
    """A run of fragments of reliable messages, and some whole unreliable ones."""

    number: Tick
    # A client holds the contents until it has a snapshot of this tick or later. It sends 0.
    tick: Tick
    first_fragment: Tick
    fragments: list[bytes]
    unreliable: list[bytes]


class Receipt(Struct, array_like=True, tag=1, forbid_unknown_fields=True):
    """The bundles that have arrived. Bit n stands for the one n before the newest."""

    newest: Tick = 0
    bits: Annotated[int, Meta(ge=0, lt=1 << RECEIPT_BITS)] = 0

    def has(self, number: int) -> bool:
        return (
            0 <= self.newest - number < RECEIPT_BITS and self.bits >> self.newest - number & 1 > 0
        )

    def add(self, number: int) -> bool:
        """Note a bundle's arrival, and return whether it is known not to have come before."""
        if number > self.newest:
            self.bits = (self.bits << min(number - self.newest, RECEIPT_BITS)) % (1 << RECEIPT_BITS)
            self.newest = number
        if self.newest - number >= RECEIPT_BITS or self.has(number):
            return False
        self.bits |= 1 << self.newest - number
        return True


_decoder: "msgspec.msgpack.Decoder[Bundle | Receipt]" = msgspec.msgpack.Decoder(Bundle | Receipt)


def is_bundle_or_receipt(datagram: bytes) -> bool:
    return datagram[:1] == _MARK


def read_datagram(datagram: bytes) -> Bundle | Receipt:
    return decode(_decoder, datagram[1:], MAX_DATAGRAM_BYTES - 1, "a bundle of messages")


def datagram_of(content: Bundle | Receipt) -> bytes:
    return _MARK + encode(content)


class WindowSettings(NamedTuple):
    # The bytes that may be in flight: at first, at least, and at most.
    first_bytes: int = 4800
    min_bytes: int = 400
    max_bytes: int = 128_000
    # The window doubles in each round trip up to this size, and then grows by the first share. For
    # so many ticks after the link was full, it grows only by the second.
    quick_bytes: int = 10_000
    fast_growth: float = 0.4
    slow_growth: float = 0.08
    careful_ticks: int = 300
    # The link is full when the shortest of so many round trips is this much over its own.
    queue_samples: int = 3
    max_queue_ticks: float = 3.0
    # The link's own round trip is measured afresh when none has been near it for this long.
    base_ticks: int = 300
    # It is also full when it loses more than this share, as a running mean with this weight. That
    # may be only noise, so it shrinks the window no further than to `first_bytes`.
    max_loss: float = 0.15
    loss_weight: float = 1 / 32
    # A bundle is lost once one that was sent this much later has arrived. Less may be only jitter.
    reorder_ticks: float = 1.5
    # The round trip that is assumed until one has been measured.
    first_round_trip_ticks: float = 14.0
    # This is 134 kB a second, which is well inside a server's limits on a client's packets.
    bundles_per_tick: int = 2
    bundles_per_frame: int = 8


WINDOW = WindowSettings()
# The times of this many bundles are remembered, for receipts that come after their timeout.
_SEND_TIMES = 256


class _InFlight(NamedTuple):
    sent_at: float
    size: int
    fragments: range
    # All the bytes that were in flight once it had left.
    load: int


class BundleWindow:
    """Congestion control and loss detection for the bundles that one end sends. Times are ticks."""

    def __init__(self) -> None:
        self.next_number = 1
        self.in_flight: dict[int, _InFlight] = {}
        self._bytes_in_flight = 0
        self._window = float(WINDOW.first_bytes)
        self._send_times: dict[int, float] = {}
        self._newest_acked = 0
        self._round_trip = WINDOW.first_round_trip_ticks
        self._recent: deque[float] = deque(maxlen=WINDOW.queue_samples)
        self._base, self._base_at = inf, 0.0
        self._loss, self._timeouts = 0.0, 0
        # When the link was last full, and whether that was lately.
        self._full_at, self._was_full = -inf, False
        # The bytes that may leave now, which spreads a window over its round trip.
        self._credit, self._credit_at = 0.0, -inf
        self._frame_ticks = 1.0

    def start_turn(self, now: float, frame_ticks: float, bytes_per_second: float) -> int:
        """Add the credit that time has earned, and return the most bundles that may leave now."""
        self._was_full = now - self._full_at < WINDOW.careful_ticks
        if not (self._was_full or self._timeouts):
            self._window = max(self._window, WINDOW.first_bytes / 2)
        per_tick = min(2 * self._window / self._round_trip, bytes_per_second * DT)
        most = min(round(WINDOW.bundles_per_tick * frame_ticks), WINDOW.bundles_per_frame)
        earned = self._credit + (now - self._credit_at) * per_tick
        self._credit, self._credit_at = min(earned, per_tick * frame_ticks), now
        self._frame_ticks = frame_ticks
        return most

    def room(self) -> int:
        """Return about how many bytes of messages the next bundle may have, or 0 to wait."""
        if self._credit <= 0 or self._bytes_in_flight >= self._window:
            return 0
        # A small window means a slow link, where one large bundle would delay what follows it.
        room = min(self._window - self._bytes_in_flight, self._window / 4)
        return int(min(max(room, WINDOW.min_bytes), BUNDLE_BYTES))

    @property
    def queue_ticks(self) -> float:
        """How long the bundles may be making other packets wait on the link."""
        return WINDOW.max_queue_ticks if self._was_full and self.in_flight else 0.0

    def sent(self, datagram: bytes, fragments: range, now: float) -> None:
        """Note that the bundle `next_number` has left."""
        size, number = len(datagram) + OVERHEAD_BYTES, self.next_number
        self._bytes_in_flight += size
        self.in_flight[number] = _InFlight(now, size, fragments, self._bytes_in_flight)
        self._send_times[number] = now
        self._send_times.pop(number - _SEND_TIMES, None)
        self._credit -= size
        self.next_number += 1

    def read(self, receipt: Receipt, now: float) -> list[range]:
        """Learn from a receipt what has arrived, and return the fragments that were lost."""
        newest_at = self._send_times.get(receipt.newest)
        if newest_at is None or receipt.newest < self._newest_acked:
            return []
        if receipt.newest > self._newest_acked:
            self._note_round_trip(max(now - newest_at, 1.0), now)
        self._newest_acked, self._timeouts = receipt.newest, 0
        lost = []
        for number, bundle in list(self.in_flight.items()):
            arrived = receipt.has(number)
            if arrived or bundle.sent_at + WINDOW.reorder_ticks <= newest_at:
                self._bytes_in_flight -= self.in_flight.pop(number).size
                self._adjust(bundle, arrived, now)
                if not arrived:
                    lost.append(bundle.fragments)
        return lost

    def expire(self, now: float) -> list[range]:
        """Give up on the bundles whose receipt is overdue, and return their fragments."""
        timeout = (1.2 * self._round_trip + 3 + self._frame_ticks) * 2**self._timeouts
        overdue = [n for n, each in self.in_flight.items() if now - each.sent_at > timeout]
        if overdue and self._newest_acked < overdue[0] and len(overdue) == len(self.in_flight):
            # Once may be the loss of the last bundle. Twice is a link that has stalled.
            if self._timeouts:
                self._window = min(self._window, WINDOW.first_bytes / 2**self._timeouts)
            self._timeouts = min(self._timeouts + 1, 3)
        lost = [self.in_flight.pop(number) for number in overdue]
        self._bytes_in_flight -= sum(each.size for each in lost)
        return [each.fragments for each in lost]

    def _note_round_trip(self, ticks: float, now: float) -> None:
        smoothed = max(self._round_trip + (ticks - self._round_trip) / 8, ticks)
        self._round_trip = smoothed if self._recent else ticks
        self._recent.append(ticks)
        if ticks <= self._base + WINDOW.max_queue_ticks / 2:
            self._base, self._base_at = min(self._base, ticks), now
        elif now - self._base_at > WINDOW.base_ticks:
            # The route may have changed. Our own queue must drain, or it would pass for the route.
            self._base, self._base_at = ticks, now
            if self._was_full:
                self._window = max(self._window / 4, WINDOW.min_bytes)

    def _adjust(self, bundle: _InFlight, arrived: bool, now: float) -> None:
        size = bundle.size
        self._loss += ((not arrived) - self._loss) * WINDOW.loss_weight
        if max(bundle.load, self._bytes_in_flight + size) < self._window / 2:
            # A window that the game does not fill shows nothing, and is not the cause of a queue.
            return
        # A receipt waits for the next frame, which is no queue on the link.
        full = self._base + self._frame_ticks - 1 + WINDOW.max_queue_ticks
        if (round_trip := min(self._recent)) > full:
            # This is what the link holds with no queue, at the rate that the bundle met.
            fitting = max(bundle.load * self._base / round_trip, WINDOW.min_bytes)
            self._window, self._full_at = min(self._window, fitting), now
        elif self._loss > WINDOW.max_loss and self._window >= WINDOW.first_bytes:
            self._window, self._full_at = max(self._window - size / 2, WINDOW.first_bytes), now
        elif arrived and self._recent[-1] <= full:
            growth = WINDOW.fast_growth if self._window >= WINDOW.quick_bytes else 1.0
            growth = WINDOW.slow_growth if self._was_full else growth
            self._window = min(self._window + size * growth, WINDOW.max_bytes)
