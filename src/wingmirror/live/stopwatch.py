"""Adds up the time that each part of the tick takes."""

from collections import defaultdict
from time import perf_counter


class Stopwatch:
    def __init__(self) -> None:
        self.totals: defaultdict[str, float] = defaultdict(float)
        self._started_at = self._lap_at = 0.0

    @property
    def elapsed(self) -> float:
        """From the start to the last lap."""
        return self._lap_at - self._started_at

    def start(self) -> None:
        self._started_at = self._lap_at = perf_counter()

    def lap(self, name: str) -> None:
        now = perf_counter()
        self.totals[name] += now - self._lap_at
        self._lap_at = now
