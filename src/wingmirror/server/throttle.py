"""How much one client's link can carry, judged from the acknowledgements of its snapshots.

Datagrams bypass QUIC's congestion control, so this stands in for it. A link that is only noisy
is left alone: sending less over it would lose as large a share, and arrive later.
"""

from collections import deque
from dataclasses import dataclass
from itertools import islice
from math import inf

from wingmirror.wire.channel import MAX_DATAGRAM_BYTES, OVERHEAD_BYTES
from wingmirror.world.time import DT, SNAPSHOT_INTERVAL_TICKS


@dataclass(frozen=True, slots=True)
class ThrottleSettings:
    review_ticks: int = 15
    # The link's own round trip is the least of this many reviews: 20 s, to follow a new route.
    base_reviews: int = 80
    # It is congested when even its quickest round trips have been this much longer, for two
    # reviews running; or when it has lost this share of the last so many snapshots.
    queue_ticks: int = 6
    most_loss: float = 0.4
    loss_samples: int = 48
    # Then the rate is set below what gets through, so that the queue drains in about this long.
    drain_seconds: float = 1.5
    # The growth of the rate at each review: slow between these shares of what the link carried
    # when it was last full, since it may well be full there again, and fast elsewhere.
    slow_growth: float = 1.04
    slow_shares: tuple[float, float] = (0.75, 1.3)
    fast_growth: float = 1.2
    # Snapshots shrink to this many bytes, which hold the player and what is nearest, and then
    # come less often, down to this many bytes a second: 24 kbit/s.
    least_snapshot_bytes: int = 300
    least_rate: float = 3000.0
    # With nothing acknowledged for this long, more would only fill a stalled link's queue.
    stall_ticks: int = 45
    # What a stall has held up says nothing of the link, so this many reviews after it are skipped.
    reviews_after_stall: int = 4


THROTTLE = ThrottleSettings()
_INTERVAL = SNAPSHOT_INTERVAL_TICKS * DT
_FULL_RATE = (MAX_DATAGRAM_BYTES + OVERHEAD_BYTES) / _INTERVAL


class Throttle:
    def __init__(self) -> None:
        # Bytes a second, headers included.
        self.rate = _FULL_RATE
        self.round_trip_ticks = 0.0
        self._credit = self._capacity = 0.0
        self._silent_ticks = self._review_ticks = self._skipped_reviews = 0
        self._arrivals: deque[bool] = deque(maxlen=THROTTLE.loss_samples)
        # For each review, the newest last: the quickest round trip, and the bytes that arrived.
        self._quickest = deque([inf], maxlen=THROTTLE.base_reviews)
        self._delivered = deque([0], maxlen=3)

    @property
    def is_limiting(self) -> bool:
        return self.rate < _FULL_RATE

    @property
    def loss(self) -> float:
        return self._arrivals.count(False) / max(len(self._arrivals), 1)

    @property
    def _is_stalled(self) -> bool:
        return self._silent_ticks > THROTTLE.stall_ticks

    def acknowledged(self, round_trip_ticks: int) -> None:
        if self._is_stalled:
            self._skipped_reviews = THROTTLE.reviews_after_stall
        self._silent_ticks = 0
        if round_trip_ticks < self._quickest[-1]:
            self._quickest[-1] = round_trip_ticks
        self.round_trip_ticks += (round_trip_ticks - self.round_trip_ticks) / 8

    def settled(self, size: int, arrived: bool) -> None:
        self._arrivals.append(arrived)
        self._delivered[-1] += arrived * (size + OVERHEAD_BYTES)

    def room(self) -> int:
        """Call at each of the client's turns: the bytes that its snapshot may take, or 0."""
        self._silent_ticks += SNAPSHOT_INTERVAL_TICKS
        self._review_ticks += SNAPSHOT_INTERVAL_TICKS
        if self._review_ticks >= THROTTLE.review_ticks:
            self._review_ticks -= THROTTLE.review_ticks
            self._review()
        rate = THROTTLE.least_rate if self._is_stalled else self.rate
        if rate == _FULL_RATE:
            self._credit = rate * _INTERVAL
            return MAX_DATAGRAM_BYTES
        share = rate * _INTERVAL
        self._credit = min(self._credit + share, share)
        size = max(int(share) - OVERHEAD_BYTES, THROTTLE.least_snapshot_bytes)
        return size if self._credit > 0 else 0

    def spend(self, size: int) -> None:
        self._credit -= size + OVERHEAD_BYTES

    def _review(self) -> None:
        if self._skipped_reviews:
            self._skipped_reviews -= 1
            self._arrivals.clear()
        elif self._quickest[-1] < inf:
            self._adjust()
        self._quickest.append(inf)
        self._delivered.append(0)

    def _adjust(self) -> None:
        base, recent = min(self._quickest), list(islice(reversed(self._quickest), 2))
        lossy = len(self._arrivals) == THROTTLE.loss_samples and self.loss > THROTTLE.most_loss
        queue_ticks = recent[0] - base
        if lossy or (max(recent) < inf and min(recent) - base > THROTTLE.queue_ticks):
            delivered = sum(self._delivered) / (len(self._delivered) * THROTTLE.review_ticks * DT)
            share = max(1 - queue_ticks * DT / THROTTLE.drain_seconds, 0.5)
            self.rate = min(max(delivered * share, THROTTLE.least_rate), self.rate)
            self._capacity = delivered
            if lossy:
                self._arrivals.clear()
        elif queue_ticks <= THROTTLE.queue_ticks / 2:
            low, high = (share * self._capacity for share in THROTTLE.slow_shares)
            growth = THROTTLE.slow_growth if low < self.rate < high else THROTTLE.fast_growth
            self.rate = min(self.rate * growth, _FULL_RATE)
