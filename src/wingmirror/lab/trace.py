"""Mahimahi traces: when a recorded link let bytes through, and the queue in front of it."""

import os
from bisect import bisect_left
from collections import deque
from math import floor
from pathlib import Path

from wingmirror.errors import WingmirrorError

# Each line is a time in milliseconds at which this many bytes may leave the queue.
BYTES_PER_CHANCE = 1500
# Hours of a fast link.
MAX_TRACE_BYTES = 64 << 20
_MAX_DIGITS = 10


def read_trace(path: str | os.PathLike[str]) -> list[int]:
    if not isinstance(path, str | os.PathLike):
        raise WingmirrorError(f"a trace cannot be {path!r}: give the path of a Mahimahi file")
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_TRACE_BYTES + 1)
    except OSError as error:
        raise WingmirrorError(
            f"cannot read the trace {path}: {error.strerror}. Give the path of a Mahimahi file"
        ) from error
    return parse_trace(data, f"the trace {path}")


def parse_trace(data: bytes, source: str) -> list[int]:
    if len(data) > MAX_TRACE_BYTES:
        raise WingmirrorError(f"{source} is over {MAX_TRACE_BYTES >> 20} MiB: give a part of it")
    times: list[int] = []
    for number, line in enumerate(data.removeprefix(b"\xef\xbb\xbf").splitlines(), 1):
        if not (text := line.strip()):
            continue
        if not text.isdigit() or len(text) > _MAX_DIGITS or (times and int(text) < times[-1]):
            raise WingmirrorError(
                f"{source} cannot be read at line {number}: give on each line a whole number of "
                "milliseconds, no less than the one before"
            )
        times.append(int(text))
    if not times or not times[-1]:
        raise WingmirrorError(f"{source} lasts no time: its last line must be 1 or more")
    return times


class Bottleneck:
    """A queue that drops what does not fit, and empties as a trace allows, over and over."""

    def __init__(self, times_ms: list[int], queue_bytes: int, start: float = 0.0) -> None:
        self._times, self._queue_bytes, self._start = times_ms, queue_bytes, start
        # The chance that the last packet left by, counted through the repeats; and what it has
        # to spare, which is lost unless another packet is waiting by then.
        self._chance, self._spare = 0, BYTES_PER_CHANCE
        self._waiting: deque[tuple[float, int]] = deque()
        self._waiting_bytes = 0

    def leaves_at(self, size: int, now: float) -> float | None:
        """When a packet that comes now will have left, or None if there is no room for it."""
        while self._waiting and self._waiting[0][0] <= now:
            self._waiting_bytes -= self._waiting.popleft()[1]
        if self._waiting_bytes + size > self._queue_bytes:
            return None
        if self._time_of(self._chance) < now:
            self._chance, self._spare = self._first_chance_from(now), BYTES_PER_CHANCE
        self._spare -= size
        while self._spare < 0:
            self._chance, self._spare = self._chance + 1, self._spare + BYTES_PER_CHANCE
        self._waiting.append((self._time_of(self._chance), size))
        self._waiting_bytes += size
        return self._waiting[-1][0]

    def _time_of(self, chance: int) -> float:
        repeats, line = divmod(chance, len(self._times))
        return self._start + (repeats * self._times[-1] + self._times[line]) / 1000

    def _first_chance_from(self, now: float) -> int:
        lines, repeats = len(self._times), floor((now - self._start) * 1000 / self._times[-1])
        return bisect_left(range((repeats + 2) * lines), now, key=self._time_of)
