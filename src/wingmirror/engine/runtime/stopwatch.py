"""Measures how long a tick takes: the clocks that are fine enough, and a stopwatch with laps."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter, process_time, thread_time


def _fine_clock(cpu_clock: Callable[[], float]) -> Callable[[], float]:
    """Return `cpu_clock`, or the wall clock if `cpu_clock` is too coarse to time a tick.

    Windows counts CPU time in steps of 15.6 ms, and some sandboxes in steps of 10 ms, though
    `time.get_clock_info` claims far better. Such a clock hardly moves in a thousand readings.
    """
    return cpu_clock if len({cpu_clock() for _ in range(1000)}) > 10 else perf_counter


# These return the CPU seconds of the process or the thread, where the system counts them finely,
# and otherwise seconds by the wall clock. Use them only around work that does not sleep.
process_clock = _fine_clock(process_time)
thread_clock = _fine_clock(thread_time)


class Stopwatch:
    """Adds up the time, by the wall clock, that each named part of the tick takes."""

    def __init__(self) -> None:
        self.totals: defaultdict[str, float] = defaultdict(float)
        self._started_at = self._lap_at = 0.0

    @property
    def elapsed(self) -> float:
        """The seconds from the start to the last lap."""
        return self._lap_at - self._started_at

    def start(self) -> None:
        self._started_at = self._lap_at = perf_counter()

    def lap(self, name: str) -> None:
        """Add the time since the start or the last lap to the total for `name`."""
        now = perf_counter()
        self.totals[name] += now - self._lap_at
        self._lap_at = now

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave out the time that a block takes."""
        start = perf_counter()
        yield
        pause = perf_counter() - start
        self._started_at += pause
        self._lap_at += pause
