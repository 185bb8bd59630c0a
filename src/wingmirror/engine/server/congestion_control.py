"""Congestion control: how much a client's link can carry, judged from its acknowledgements.

Datagrams bypass QUIC's congestion control, so this stands in for it. `is_congested` is the rule: a
link is congested when a queue builds up on it, which shows as a longer round trip, or when it
loses a great deal. A link that is only noisy is left alone, since sending less over it would lose
as large a share, and arrive later.

The rule governs two kinds of traffic, which need different limits:

- Snapshots are a thin, steady stream. They start at their full rate, and a `SendRate` shrinks them
  or skips some when it must. Kernels call its functions.
- The level is one bulk transfer that a player waits for, at up to thirty times that rate. It
  must find the link's capacity within a few round trips, so it has a `SendWindow`, as TCP does.
"""

from math import inf
from typing import Annotated, NamedTuple

from wingmirror.engine.kernel_records import Record
from wingmirror.engine.kernels import Floats1, Ints1
from wingmirror.engine.protocol.channel import MAX_DATAGRAM_BYTES, OVERHEAD_BYTES
from wingmirror.engine.sim.time import DT, SNAPSHOT_INTERVAL_TICKS

# A round trip that is longer than the link's shortest by more than this shows a queue.
MAX_QUEUE_TICKS = 6


def is_congested(queue_ticks: float, loss: float, max_loss: float) -> bool:
    """Return whether a link is congested, given its round trip's growth and the share it loses."""
    return queue_ticks > MAX_QUEUE_TICKS or loss > max_loss


# The rate of snapshots


class RateSettings(NamedTuple):
    # The rate is reviewed this often.
    review_ticks: int = 15
    # The link's own round trip is the shortest in this many reviews: 20 s, to follow a new route.
    base_reviews: int = 80
    # The link is congested if it has lost more than this share of so many snapshots, up to 62.
    max_loss: float = 0.4
    loss_samples: int = 48
    # The rate is then set below what gets through, so that the queue drains in about this long.
    drain_seconds: float = 1.5
    # The growth of the rate at each review: slow between these shares of what the link carried
    # when it was last full, since it may well be full there again, and fast elsewhere.
    slow_growth: float = 1.04
    slow_shares: tuple[float, float] = (0.75, 1.3)
    fast_growth: float = 1.2
    # Snapshots shrink to this many bytes, which hold the player and what is nearest, and then
    # come less often, down to this many bytes a second: 24 kbit/s.
    min_snapshot_bytes: int = 300
    min_bytes_per_second: float = 3000.0
    # With nothing acknowledged for this long, more would only fill a stalled link's queue.
    stall_ticks: int = 45
    # What a stall has held up says nothing of the link, so this many reviews after it are skipped.
    reviews_after_stall: int = 4


RATE = RateSettings()
_INTERVAL = SNAPSHOT_INTERVAL_TICKS * DT
_FULL_RATE = (MAX_DATAGRAM_BYTES + OVERHEAD_BYTES) / _INTERVAL


class SendRate(Record):
    """The limit on one client's snapshots. All bytes include the headers of IP, UDP and QUIC."""

    bytes_per_second: float = _FULL_RATE
    # The bytes that may be sent now, as in a token bucket. It can go below zero.
    credit: float
    # The bytes a second that got through when the link was last congested.
    capacity: float
    # A running mean, which is only reported.
    round_trip_ticks: float
    # Ticks since the last acknowledgement, and since the last review.
    silent_ticks: int
    review_ticks: int
    reviews: int
    reviews_to_skip: int
    # Of the latest snapshots: how many are counted, and how many of those were lost.
    samples: int
    losses: int
    # A bit for each of those, the newest lowest, which is set if it was lost.
    loss_history: int
    # For each review, the newest first: the bytes that arrived, and the shortest round trip.
    delivered_bytes: Annotated[Ints1, 3]
    shortest_ticks: Annotated[Floats1, RATE.base_reviews] = inf  # type: ignore[assignment]


def is_limiting(rate: SendRate) -> bool:
    """Return whether a client is being sent less than full snapshots at the full rate."""
    return bool(rate.bytes_per_second < _FULL_RATE)


def loss_of(rate: SendRate) -> float:
    """Return the share of the latest snapshots that were lost."""
    return rate.losses / max(rate.samples, 1)


def note_round_trip(rate: SendRate, ticks: int) -> None:
    """Take in the time from sending a snapshot to reading its acknowledgement."""
    if rate.silent_ticks > RATE.stall_ticks:
        rate.reviews_to_skip = RATE.reviews_after_stall
    rate.silent_ticks = 0
    rate.shortest_ticks[0] = min(rate.shortest_ticks[0], ticks)
    rate.round_trip_ticks += (ticks - rate.round_trip_ticks) / 8


def note_delivery(rate: SendRate, size: int, arrived: bool) -> None:
    """Take in whether a snapshot of so many bytes arrived."""
    history = rate.loss_history << 1 | (not arrived)
    newest, expired = history & 1, history >> RATE.loss_samples
    rate.losses += newest - expired
    rate.loss_history = history % (1 << RATE.loss_samples)
    rate.samples = min(rate.samples + 1, RATE.loss_samples)
    rate.delivered_bytes[0] += arrived * (size + OVERHEAD_BYTES)


def next_budget(rate: SendRate) -> int:
    """Return the bytes that a client's snapshot may take, or 0 to skip it. Call once a turn."""
    rate.silent_ticks += SNAPSHOT_INTERVAL_TICKS
    rate.review_ticks += SNAPSHOT_INTERVAL_TICKS
    if rate.review_ticks >= RATE.review_ticks:
        rate.review_ticks -= RATE.review_ticks
        _review(rate)
    is_stalled = rate.silent_ticks > RATE.stall_ticks
    bytes_per_second = RATE.min_bytes_per_second if is_stalled else rate.bytes_per_second
    share = bytes_per_second * _INTERVAL
    if bytes_per_second == _FULL_RATE:
        rate.credit = share
        return MAX_DATAGRAM_BYTES
    rate.credit = min(rate.credit + share, share)
    size = max(int(share) - OVERHEAD_BYTES, RATE.min_snapshot_bytes)
    return size if rate.credit > 0 else 0


def spend(rate: SendRate, size: int) -> None:
    """Take a snapshot of so many bytes out of the credit."""
    rate.credit -= size + OVERHEAD_BYTES


def _review(rate: SendRate) -> None:
    """Adjust the rate if the last period has shown anything, and start a new period."""
    shortest, delivered = rate.shortest_ticks, rate.delivered_bytes
    rate.reviews += 1
    if rate.reviews_to_skip:
        rate.reviews_to_skip -= 1
        rate.samples = rate.losses = rate.loss_history = 0
    elif shortest[0] < inf:
        _adjust(rate)
    for age in range(len(shortest) - 1, 0, -1):
        shortest[age] = shortest[age - 1]
    shortest[0], delivered[0], delivered[1], delivered[2] = inf, 0, delivered[0], delivered[1]


def _adjust(rate: SendRate) -> None:
    """Cut the rate if the link is congested, or raise it if the link's queue is nearly empty."""
    base, now, before, sizes = (
        inf,
        rate.shortest_ticks[0],
        rate.shortest_ticks[1],
        rate.delivered_bytes,
    )
    for ticks in rate.shortest_ticks:
        base = min(base, ticks)
    # A queue counts once it has lasted for two reviews, and loss once there are enough samples.
    queue_ticks = min(now, before) - base if before < inf else 0.0
    loss = loss_of(rate) if rate.samples == RATE.loss_samples else 0.0
    if is_congested(queue_ticks, loss, RATE.max_loss):
        seconds = min(rate.reviews, len(sizes)) * RATE.review_ticks * DT
        rate.capacity = (sizes[0] + sizes[1] + sizes[2]) / seconds
        share = max(1 - (now - base) * DT / RATE.drain_seconds, 0.5)
        target = max(rate.capacity * share, RATE.min_bytes_per_second)
        rate.bytes_per_second = min(target, rate.bytes_per_second)
        if loss > RATE.max_loss:
            rate.samples = rate.losses = rate.loss_history = 0
    elif now - base <= MAX_QUEUE_TICKS / 2:
        low, high = RATE.slow_shares
        is_slow = low * rate.capacity < rate.bytes_per_second < high * rate.capacity
        growth = RATE.slow_growth if is_slow else RATE.fast_growth
        rate.bytes_per_second = min(rate.bytes_per_second * growth, _FULL_RATE)


# The window of the level's transfer


class SendWindowSettings(NamedTuple):
    # How many chunks may be in flight: at first, at least, and at most.
    first_chunks: int = 32
    min_chunks: int = 6
    max_chunks: int = 512
    # The link is congested if it loses more than this share, as a running mean with this weight.
    max_loss: float = 0.3
    loss_weight: float = 1 / 64


WINDOW = SendWindowSettings()


class SendWindow:
    """The limit on the chunks in flight. It doubles in each round trip, or halves if congested."""

    def __init__(self) -> None:
        self.chunks = float(WINDOW.first_chunks)
        self.round_trip_ticks = 0
        self._shortest_ticks, self._loss = inf, 0.0

    def note_round_trip(self, ticks: int) -> None:
        self.round_trip_ticks = ticks
        self._shortest_ticks = min(self._shortest_ticks, ticks)

    def note_delivery(self, arrived: bool) -> None:
        self._loss += ((not arrived) - self._loss) * WINDOW.loss_weight
        if is_congested(self.round_trip_ticks - self._shortest_ticks, self._loss, WINDOW.max_loss):
            self.chunks -= 0.5 if arrived else 1
        else:
            self.chunks += arrived
        self.chunks = min(max(self.chunks, WINDOW.min_chunks), WINDOW.max_chunks)
