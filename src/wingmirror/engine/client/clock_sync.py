"""Clock synchronisation: the two times that a client keeps, in the server's ticks.

The present, which it predicts, is far enough ahead of the server for inputs to arrive in time. The
past, in which it draws remotes, is far enough behind the snapshots to interpolate between them.

The server echoes the tick at which it read an input packet. That tick, less the time at which the
packet left, says directly which tick an input must be for to arrive in time, so there is no
control loop to oscillate.

Those estimates may jump, as when the route changes. The two times only follow them at a limited
pace, and wait when the snapshots do, so that the picture never jumps or runs backwards.
"""

from collections import deque
from math import copysign, inf, log
from statistics import median_low

from wingmirror.engine.client.settings import ClientSettings, ClockSettings
from wingmirror.engine.protocol.messages import Snapshot
from wingmirror.engine.sim.time import DT, SNAPSHOT_INTERVAL_TICKS, TICK_RATE

# Send times kept for their echo: about eight seconds of packets.
SEND_TIMES = 512


class OffsetFilter:
    """A clock offset that follows noisy samples by slewing, or by a jump if it is far out."""

    def __init__(self, settings: ClockSettings, band: tuple[float, float]) -> None:
        """Follow the mean of the samples that rank within `band`, from 0 to 1."""
        self._settings = settings
        self._band = band
        self._samples: deque[float] = deque(maxlen=settings.window)
        self.estimate = 0.0
        # How far the second highest sample is above the estimate.
        self.tail = 0.0
        self._jump = True
        self.offset = 0.0

    @property
    def has_samples(self) -> bool:
        return bool(self._samples)

    @property
    def least(self) -> float:
        return min(self._samples, default=self.offset)

    def sample(self, offset: float) -> None:
        settings = self._settings
        self._samples.append(offset)
        last = list(self._samples)[-settings.jump_samples :]
        if (
            min(abs(sample - self.estimate) for sample in last) > settings.jump_ticks
            and max(last) - min(last) < settings.jump_ticks
        ):
            self._samples = deque(last, maxlen=settings.window)
            self._jump = True
        ranked = sorted(self._samples)
        low, high = (int(share * len(ranked)) for share in self._band)
        band = ranked[low : high + 1]
        self.estimate = sum(band) / len(band)
        self.tail = ranked[-2:][0] - self.estimate

    def advance(self, seconds: float, margin: float) -> None:
        error = self.estimate + margin - self.offset
        if self._jump or abs(error) > 2 * self._settings.jump_ticks:
            self._jump = False
            self.offset += error
        else:
            most = self._settings.most_slew * seconds * TICK_RATE
            self.offset += min(max(error * min(self._settings.gain * seconds, 1.0), -most), most)


class PacedTime:
    """A time in ticks that follows a target by running faster or slower, and never goes back."""

    def __init__(self, settings: ClockSettings) -> None:
        self._settings = settings
        self.time = -inf
        # How fast it ran in the last frame, where 1 is real time.
        self.pace = 1.0

    def follow(self, target: float, seconds: float, least: float, most: float) -> None:
        """Let some seconds pass, keeping within the least and the most that there is data for."""
        settings, step = self._settings, seconds * TICK_RATE
        if min(target, most) - self.time > settings.longest_catch_up_ticks + step:
            self.time, self.pace = max(min(target, most), least), 1.0
        elif step > 0:
            error = target - self.time - step
            # It keeps up exactly with a target that only slews.
            change = settings.most_slew * step + abs(error) * settings.catch_up_gain * seconds
            change = min(copysign(min(change, abs(error)), error), settings.most_catch_up * step)
            moved = max(min(step + change, most - self.time), 0.0)
            self.time, self.pace = max(self.time + moved, least), moved / step


class Clock:
    def __init__(self, client: ClientSettings) -> None:
        self._settings = settings = client.clock
        self._delay_ticks = client.interpolation_delay * TICK_RATE
        self._history_ticks = client.history_ticks
        # Inputs must be in time even when they are slow, so their filter follows the late samples.
        # That of snapshots follows the median.
        self._inputs = OffsetFilter(settings, (0.75, 0.95))
        self._snapshots = OffsetFilter(settings, (0.4, 0.6))
        self._sent_at: dict[int, float] = {}
        self._loss = 0.0
        self.round_trip = 0.0
        self._present, self._past = PacedTime(settings), PacedTime(settings)
        self._newest_tick = 0
        # The lengths of the last few frames, and the usual one: the ticks between input packets.
        self._frames: deque[int] = deque([1], maxlen=5)
        self.frame_ticks = 1
        # Whether snapshots are overdue, so that the past has had to wait for them.
        self.is_starved = False
        # How long input packets may have to wait behind the client's own requests.
        self.queue_ticks = 0.0

    @property
    def present(self) -> float:
        return self._present.time

    @property
    def past(self) -> float:
        return self._past.time

    @property
    def present_pace(self) -> float:
        return self._present.pace

    @property
    def past_pace(self) -> float:
        return self._past.pace

    @property
    def is_set(self) -> bool:
        return self._inputs.has_samples

    @property
    def lead_ticks(self) -> float:
        """How far the present is ahead of the server, taking both ways to be equally long."""
        return self._inputs.offset - (self._inputs.estimate + self._snapshots.estimate) / 2

    @property
    def spare_ticks(self) -> float:
        """How early an input arrives when its packet is as quick as any has been lately."""
        return max(self._inputs.offset - self._inputs.least, 0.0)

    def sent(self, sequence: int, due_at: float) -> None:
        self._sent_at[sequence] = due_at
        self._sent_at.pop(sequence - SEND_TIMES, None)

    def received(self, snapshot: Snapshot, now: float) -> None:
        self._snapshots.sample(snapshot.tick - now * TICK_RATE)
        self._loss, self._newest_tick = snapshot.loss_per_mille / 1000, snapshot.tick
        sent_at = self._sent_at.pop(snapshot.echo, None)
        if sent_at is not None:
            self.round_trip = max(now - sent_at - snapshot.echo_age * DT, 0.0)
            self._inputs.sample(snapshot.tick - snapshot.echo_age - sent_at * TICK_RATE)

    def advance(self, now: float, seconds: float, input_delay_ticks: int) -> None:
        """Move both times on to a frame, which is some seconds after the last."""
        settings, tail, newest = self._settings, self._inputs.tail, self._newest_tick
        self._frames.append(min(round(seconds * TICK_RATE), settings.slowest_frame_ticks))
        self.frame_ticks = max(median_low(self._frames), 1)
        gap_ticks = min(tail, settings.most_gap_ticks) if tail > settings.jitter_ticks else 0.0
        margin = settings.safety_ticks + max(self._loss_ticks(), gap_ticks, self.queue_ticks)
        self._inputs.advance(seconds, margin)
        self._snapshots.advance(seconds, -self._delay_ticks)

        for_inputs, past = (now * TICK_RATE + f.offset for f in (self._inputs, self._snapshots))
        # However long the input delay is, the present stays ahead of the snapshots as they arrive.
        ahead_of_snapshots = past + self._delay_ticks + SNAPSHOT_INTERVAL_TICKS
        present = max(for_inputs - input_delay_ticks, min(for_inputs, ahead_of_snapshots))
        self._present.follow(present, seconds, newest, newest + self._history_ticks)
        self._past.follow(past, seconds, -inf, newest)
        self.is_starved = past + self._delay_ticks > newest + settings.least_gap_ticks

    def _loss_ticks(self) -> float:
        """Return the margin for loss, in which later packets can bring an input that was lost."""
        if self._loss == 0:
            return 0.0
        tries = log(self._settings.late_share) / log(min(self._loss, 0.9))
        return min(max(tries - 1, 0.0) * self.frame_ticks, self._settings.most_loss_ticks)
