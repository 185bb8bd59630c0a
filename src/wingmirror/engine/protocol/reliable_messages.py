"""Reliable messages, which carry a game's requests and events in unreliable datagrams.

Messages are cut into numbered fragments, and arrive once and in order. While they are few, they
ride in every snapshot or input packet until they are acknowledged, so a loss costs no round trip.
More than that go in bundles, once each unless lost, and unreliable messages go with those. QUIC's
stream is not used, since under heavy loss it stalls for seconds while datagrams keep arriving.
"""

from collections import deque
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import islice
from math import inf
from typing import NamedTuple

from wingmirror.engine.protocol import bundles
from wingmirror.engine.protocol.bundles import BUNDLE_BYTES, Bundle, BundleWindow, Receipt
from wingmirror.engine.protocol.messages import InputPacket, Snapshot, encode
from wingmirror.engine.sim.rpc_registry import MAX_EVENT_BYTES, UnreliableMessage
from wingmirror.engine.sim.time import DT
from wingmirror.errors import ProtocolError
from wingmirror.token_bucket import TokenBucket

# What MessagePack adds to each fragment, at most.
_FRAMING_BYTES = 3
# Three fill a bundle. A fragment of this size is continued by the next, and any other is a last.
FRAGMENT_BYTES = BUNDLE_BYTES // 3 - _FRAMING_BYTES
# No fragment is sent that is this far past the first one unacknowledged.
FRAGMENT_SPAN = 1024
# What may ride in one snapshot or input packet, and in all of them: a second, and in a burst.
_RIDING_BYTES = 403
_RIDING_BYTES_PER_SECOND, _RIDING_BURST_BYTES = 2000, 3000
# An unreliable message is dropped when it has waited this long, or has this many behind it.
_UNRELIABLE_TICKS, _UNRELIABLE_KEPT = 15, 512
# Receipts go in every other tick at most.
_RECEIPT_TICKS = 1.5

# Given a fragment's size and whether it ends a message, this says whether it may be taken now.
Allowance = Callable[[int, bool], bool]


class Backlog(NamedTuple):
    """The reliable messages that the other end has not yet acknowledged."""

    messages: int
    bytes: int
    # How long ago the oldest of them was sent.
    seconds: float


@lru_cache(maxsize=4)
def _fragments(message: bytes) -> tuple[bytes, ...]:
    """Cut a message up. The cache lets all the clients that are sent it share the fragments."""
    starts = range(0, len(message) + 1, FRAGMENT_BYTES)
    return tuple(message[start : start + FRAGMENT_BYTES] for start in starts)


def _fitting(pieces: Iterable[bytes], room: int) -> list[bytes]:
    """Return the first few pieces, as many as fit in so many bytes."""
    fitting = []
    for piece in pieces:
        room -= len(piece) + _FRAMING_BYTES
        if room < 0:
            break
        fitting.append(piece)
    return fitting


def _size(pieces: list[bytes]) -> int:
    return sum(map(len, pieces)) + _FRAMING_BYTES * len(pieces)


class ReliableMessages:
    """One end's state. Each `now` is in ticks, on any steady clock."""

    def __init__(self, max_incoming_bytes: int = MAX_EVENT_BYTES) -> None:
        # Whether `due` has anything to do.
        self.is_busy = False
        self._now = 0.0

        # Sending. These are the fragments from number `delivered` on.
        self.unacknowledged: deque[bytes] = deque()
        self.delivered = 0
        self._unacknowledged_bytes = 0
        # For each message among those: the number after its last fragment, and when it was sent.
        self._messages: deque[tuple[int, float]] = deque()
        self._unreliable_out: deque[tuple[float, bytes]] = deque(maxlen=_UNRELIABLE_KEPT)
        self._riding_limit = TokenBucket(_RIDING_BYTES_PER_SECOND * DT, _RIDING_BURST_BYTES)
        self._window = BundleWindow()
        # The first fragment that no bundle has had, the end of the last lost, and the lost ones.
        self._unbundled = self._lost_until = 0
        self._lost: list[range] = []

        # Receiving. `received` counts the fragments that have been taken.
        self.received = 0
        # Fragments that have arrived and are not yet taken, by number, each after the tick that it
        # waits for. Unreliable messages wait likewise.
        self.held: dict[int, tuple[int, bytes]] = {}
        self.held_unreliable: deque[tuple[int, bytes]] = deque(maxlen=_UNRELIABLE_KEPT)
        self._partial, self._max_incoming_bytes = bytearray(), max_incoming_bytes
        self._receipt, self._owes_receipt, self._receipt_at = Receipt(), False, -inf

    # Sending

    def send(self, message: bytes, now: float) -> None:
        """Queue a message, as an `RpcRegistry` has encoded it."""
        self.is_busy, self._now = True, now
        if isinstance(message, UnreliableMessage):
            self._unreliable_out.append((now, bytes(message)))
            return
        self.unacknowledged += (message,) if len(message) < FRAGMENT_BYTES else _fragments(message)
        self._unacknowledged_bytes += len(message)
        self._messages.append((self.delivered + len(self.unacknowledged), now))

    def backlog(self, now: float) -> Backlog:
        seconds = (now - self._messages[0][1]) * DT if self._messages else 0.0
        return Backlog(len(self._messages), self._unacknowledged_bytes, seconds)

    @property
    def queue_ticks(self) -> float:
        """How long this end's bundles may be making its other packets wait on the link."""
        return self._window.queue_ticks

    def fill(self, packet: InputPacket | Snapshot) -> None:
        """Put this end's acknowledgement in a packet, and any fragments that are to ride in it."""
        packet.messages_received = self.received
        if self.unacknowledged and (riding := self._take_riding()):
            packet.first_message, packet.messages = self.delivered, riding

    def encode_outgoing(self) -> bytes:
        """Return the last two items of a datagram as `fill` would set them, or nothing."""
        riding = self._take_riding()
        return encode(self.delivered) + encode(riding) if riding else b""

    def _take_riding(self) -> list[bytes]:
        # What bundles carry rides too only if it was lost, since all the rest waits behind it.
        if self._needs_bundles() and self.delivered >= self._lost_until:
            return []
        riding = _fitting(self.unacknowledged, _RIDING_BYTES)
        return riding if self._riding_limit.take(self._now, _size(riding)) else []

    def _needs_bundles(self) -> bool:
        size = self._unacknowledged_bytes + _FRAMING_BYTES * len(self.unacknowledged)
        room = min(_RIDING_BYTES, self._riding_limit.left(self._now))
        return self._unbundled > self.delivered or size > room

    def due(
        self, now: float, tick: int = 0, *, frame_ticks: float = 1, bytes_per_second: float = inf
    ) -> list[bytes]:
        """Return the receipt and the bundles to send. Call it in each frame while `is_busy`.

        A server gives its `tick`, and a limit on the rate if it knows the link to be narrow.
        """
        self._now, window, datagrams = now, self._window, []
        if self._owes_receipt and now - self._receipt_at >= _RECEIPT_TICKS:
            self._owes_receipt, self._receipt_at = False, now
            datagrams.append(bundles.datagram_of(self._receipt))
        unreliable = self._unreliable_out
        while unreliable and now - unreliable[0][0] > _UNRELIABLE_TICKS:
            unreliable.popleft()
        if window.in_flight or unreliable or self._needs_bundles():
            self._note_lost(window.expire(now))
            for _ in range(window.start_turn(now, frame_ticks, bytes_per_second)):
                if (bundle := self._next_bundle(tick, window.room())) is None:
                    break
                datagrams.append(bundles.datagram_of(bundle))
                first = bundle.first_fragment
                window.sent(datagrams[-1], range(first, first + len(bundle.fragments)), now)
        self.is_busy = bool(
            self.unacknowledged or window.in_flight or unreliable or self._owes_receipt
        )
        return datagrams

    def _next_bundle(self, tick: int, room: int) -> Bundle | None:
        if not room:
            return None
        bundle = Bundle(self._window.next_number, tick, 0, [], [])
        # The two sorts take turns to go first, so that neither can starve the other.
        if bundle.number % 2:
            self._add_unreliable(bundle, BUNDLE_BYTES)
        self._add_fragments(bundle, room - _size(bundle.unreliable))
        self._add_unreliable(bundle, BUNDLE_BYTES - _size(bundle.fragments + bundle.unreliable))
        return bundle if bundle.fragments or bundle.unreliable else None

    def _add_unreliable(self, bundle: Bundle, room: int) -> None:
        waiting = self._unreliable_out
        count = len(_fitting((message for _, message in waiting), room))
        bundle.unreliable += [waiting.popleft()[1] for _ in range(count)]

    def _add_fragments(self, bundle: Bundle, room: int) -> None:
        """Add a run of fragments: lost ones if there are any, and otherwise new ones."""
        delivered = self.delivered
        self._lost = [run for run in self._lost if run.stop > delivered]
        if self._lost:
            start, stop = max(self._lost[0].start, delivered), self._lost[0].stop
        elif self._needs_bundles():
            start, stop = max(self._unbundled, delivered), delivered + FRAGMENT_SPAN
        else:
            return
        run = islice(self.unacknowledged, start - delivered, stop - delivered)
        bundle.first_fragment, bundle.fragments = start, _fitting(run, room)
        end = start + len(bundle.fragments)
        if self._lost:
            self._lost[:1] = [range(end, stop)] if end < stop else []
        else:
            self._unbundled = end

    def _note_lost(self, runs: list[range]) -> None:
        for run in filter(None, runs):
            self._lost.append(run)
            self._lost_until = max(self._lost_until, run.stop)

    # Receiving

    def receive(self, datagram: bytes, now: float) -> None:
        """Take in a bundle or a receipt. A later `read` gives the bundle's messages."""
        content = bundles.read_datagram(datagram)
        if isinstance(content, Receipt):
            self._note_lost(self._window.read(content, now))
            return
        self._hold(content.first_fragment, content.fragments, content.tick)
        if self._receipt.add(content.number):
            self.held_unreliable += [(content.tick, message) for message in content.unreliable]
        self.is_busy = self._owes_receipt = True

    def read(self, packet: InputPacket | Snapshot, allow: Allowance | None = None) -> list[bytes]:
        """Take in a packet's acknowledgement and fragments, and return the messages now due.

        Reliable ones that are not allowed yet wait, unacknowledged. Unreliable ones are dropped.
        """
        acknowledged = packet.messages_received - self.delivered
        if acknowledged > len(self.unacknowledged) or packet.first_message > self.received:
            raise ProtocolError("a packet counts messages that were never sent")
        for _ in range(acknowledged):
            self._unacknowledged_bytes -= len(self.unacknowledged.popleft())
            self.delivered += 1
            if self._messages[0][0] == self.delivered:
                self._messages.popleft()
        if packet.messages:
            self._hold(packet.first_message, packet.messages, 0)
        if not (self.held or self.held_unreliable):
            return []
        tick = packet.tick if isinstance(packet, Snapshot) else inf
        return self._take(tick, allow or (lambda size, is_last: True))

    def _hold(self, first: int, fragments: list[bytes], tick: int) -> None:
        if first + len(fragments) > self.received + FRAGMENT_SPAN:
            raise ProtocolError("a fragment of a message is too far ahead")
        for number in range(max(first, self.received), first + len(fragments)):
            if len(fragment := fragments[number - first]) > FRAGMENT_BYTES:
                raise ProtocolError(f"a fragment of a message is over {FRAGMENT_BYTES} bytes")
            if number not in self.held or tick < self.held[number][0]:
                self.held[number] = tick, fragment

    def _take(self, tick: float, allow: Allowance) -> list[bytes]:
        messages, partial = [], self._partial
        while (held := self.held.get(self.received)) is not None and held[0] <= tick:
            is_last = len(fragment := held[1]) < FRAGMENT_BYTES
            if len(partial) + len(fragment) > self._max_incoming_bytes:
                raise ProtocolError(f"a message is longer than {self._max_incoming_bytes} bytes")
            if not allow(len(fragment), is_last):
                break
            del self.held[self.received]
            self.received += 1
            partial += fragment
            if is_last:
                messages.append(bytes(partial))
                partial.clear()
        waiting = self.held_unreliable
        while waiting and waiting[0][0] <= tick:
            # They may not use up an allowance that a reliable message is waiting for.
            _, message = waiting.popleft()
            if (held is None or held[0] > tick) and allow(len(message), True):
                messages.append(message)
        return messages
