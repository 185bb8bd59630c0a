"""Runs a server in real time behind a listener."""

import time
from collections import deque
from collections.abc import Callable

from wingmirror.live.heap import freeze_heap
from wingmirror.net.listener import Listener
from wingmirror.server.pacing import Pacer
from wingmirror.server.server import Server

# Ten minutes' worth.
_KEPT_TICK_COSTS = 36_000
_GOODBYE_POLL_INTERVAL = 0.01


class Host:
    def __init__(self, server: Server, listener: Listener) -> None:
        self.server = server
        # Seconds of CPU time for each recent tick, from reading the socket to writing it.
        self.tick_costs: deque[float] = deque(maxlen=_KEPT_TICK_COSTS)
        self._listener = listener

    def run(self, should_stop: Callable[[], bool]) -> None:
        """Ticks until `should_stop()`, which is asked between ticks, then says goodbye."""
        freeze_heap()
        pacer = Pacer()
        try:
            while not should_stop():
                for _ in range(pacer.due(time.monotonic())):
                    self._tick()
                time.sleep(max(0.0, pacer.next_at - time.monotonic()))
            self._say_goodbye()
        finally:
            self._listener.close(time.monotonic())

    def _tick(self) -> None:
        start = time.process_time()
        for channel in self._listener.poll(time.monotonic()):
            self.server.accept(channel)
        self.server.step()
        self._listener.flush(time.monotonic())
        self.tick_costs.append(time.process_time() - start)

    def _say_goodbye(self) -> None:
        self.server.stop("The server has shut down.")
        self._listener.stop_accepting()
        # This ends, because the listener gives each closing connection a deadline.
        while self._listener.connection_count:
            self._listener.poll(time.monotonic())
            self._listener.flush(time.monotonic())
            time.sleep(_GOODBYE_POLL_INTERVAL)
