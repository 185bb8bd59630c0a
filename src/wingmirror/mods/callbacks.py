"""Running a mod's functions: now, on a timer or as scripts that wait, and containing faults."""

import inspect
import logging
from collections.abc import Callable, Generator
from heapq import heapify, heappop, heappush
from itertools import count
from typing import Any, TypeAlias

from wingmirror.engine import DT, TICK_RATE
from wingmirror.errors import WingmirrorError
from wingmirror.mods.values import number
from wingmirror.token_bucket import TokenBucket

log = logging.getLogger("wingmirror.mods")

Callback: TypeAlias = Callable[..., object]
# This tells the player, if any, on whose behalf a function runs.
_Reply: TypeAlias = Callable[[str], None] | None
MOST_TIMERS = 10_000


class RefusalError(WingmirrorError):
    """Raise it in a command or a menu's option to tell the player why not. It is not logged."""


class Timer:
    """Something that a mod has set up to happen later, or again and again."""

    __slots__ = ("_cancelled", "_period", "_run")

    def __init__(self, run: Callable[["Timer"], None], period: int = 0) -> None:
        self._run, self._period, self._cancelled = run, period, False

    def cancel(self) -> None:
        """Stop it for good. If its function is waiting at a `yield`, that never goes on."""
        self._cancelled = True


def ticks_of(seconds: object) -> int:
    """Return a wait as a number of ticks, which is at least one."""
    return max(round(number(seconds, "seconds", 0) * TICK_RATE), 1)


def check_callback(function: object, use: str, *parameters: str) -> None:
    """Raise an error now if a function could not be called with these arguments later."""
    name = getattr(function, "__name__", repr(function))
    if not callable(function):
        raise WingmirrorError(f"{use} needs a function, and was given {name:.40}")
    if inspect.iscoroutinefunction(function):
        raise WingmirrorError(f"{name} cannot be async: use def, and `yield SECONDS` to wait")
    try:
        inspect.signature(function).bind(*parameters)
    except TypeError:
        raise WingmirrorError(
            f"{name} does not suit {use}: write def {name}({', '.join(parameters)})"
        ) from None
    except ValueError:
        # Some built-in functions do not say what they take.
        pass


class Callbacks:
    """Calls one mod's functions, and keeps its timers."""

    def __init__(self, name: str) -> None:
        self.faults = 0
        # If this is false, what a function raises is passed on, so that a test fails.
        self.contain_faults = True
        self._name, self._tick = name, 0
        self._queue: list[tuple[int, int, Timer]] = []
        self._order = count()
        # A timer that fails in every tick must not fill the disk.
        self._log_limit = TokenBucket(per_second=0.1, burst=10)

    def start(self, tick: int) -> None:
        """Start the clock. Timers that were set before this count from now."""
        self._queue = [(due - self._tick + tick, n, timer) for due, n, timer in self._queue]
        self._tick = tick

    def call(self, function: Callback, *arguments: object, reply: _Reply = None) -> None:
        """Call a function now. If it is a generator, the rest of it runs as its waits end."""
        self._begin(Timer(lambda _: None), function, arguments, reply)

    def later(self, seconds: float, function: Callback, *arguments: object, again: bool) -> Timer:
        ticks = ticks_of(seconds)
        timer = Timer(lambda own: self._begin(own, function, arguments, None), ticks * again)
        self._schedule(timer, ticks)
        return timer

    def advance(self, tick: int) -> None:
        """Set the clock, which the waits that start in this tick count from."""
        self._tick = tick

    def run_timers(self) -> None:
        while self._queue and self._queue[0][0] <= self._tick:
            _, _, timer = heappop(self._queue)
            if not timer._cancelled:
                if timer._period:
                    self._push(timer, timer._period)
                timer._run(timer)

    def cancel_all(self) -> None:
        self._queue.clear()

    def _push(self, timer: Timer, ticks: int) -> None:
        heappush(self._queue, (self._tick + ticks, next(self._order), timer))

    def _schedule(self, timer: Timer, ticks: int) -> None:
        if len(self._queue) >= MOST_TIMERS:
            self._queue = [entry for entry in self._queue if not entry[2]._cancelled]
            heapify(self._queue)
            if len(self._queue) >= MOST_TIMERS:
                raise WingmirrorError(f"a mod may have {MOST_TIMERS} timers: cancel the old ones")
        self._push(timer, ticks)

    def _begin(
        self, owner: Timer, function: Callback, arguments: tuple[object, ...], reply: _Reply
    ) -> None:
        result = self._guarded(lambda: function(*arguments), reply)
        if isinstance(result, Generator):
            self._resume(owner, result, reply)

    def _resume(self, owner: Timer, script: Generator[Any, None, object], reply: _Reply) -> None:
        def step() -> None:
            for seconds in script:
                rest = Timer(lambda _: self._resume(owner, script, reply))
                self._schedule(rest, ticks_of(seconds or 0))
                return

        if not owner._cancelled:
            self._guarded(step, reply)

    def _guarded(self, run: Callable[[], object], reply: _Reply) -> object:
        try:
            return run()
        # A mod that calls `exit` must not stop the server either.
        except (Exception, SystemExit) as fault:
            if reply is not None and isinstance(fault, RefusalError):
                reply(str(fault))
                return None
            if not self.contain_faults:
                raise
            self.faults += 1
            if self._log_limit.take(self._tick * DT):
                extra = {"event": "mod_fault", "mod": self._name}
                log.error("The mod %s raised an error", self._name, exc_info=fault, extra=extra)
            if reply is not None:
                reply(f"The mod {self._name} failed at that. The server's log says why.")
            return None
