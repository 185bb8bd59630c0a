"""A connection's every-tick work, done on qh3's Rust core directly.

qh3's Python around the core is about a fifth of the cost of receiving a plain datagram.
Whatever else happens still goes through it.
"""

from typing import Any

from qh3.quic.connection import QuicConnection


class _PutBack:
    """A core that has one more event, before its own."""

    def __init__(self, core: Any, event: tuple[Any, ...]) -> None:
        self._core, self._events = core, [event]

    def next_event(self) -> Any:
        return self._events.pop() if self._events else self._core.next_event()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._core, name)


def take_datagrams(quic: QuicConnection, datagrams: list[bytes]) -> bool:
    """Returns whether that was all. If not, the rest are among the connection's events."""
    private: Any = quic
    core = private._core
    while (event := core.next_event()) is not None:
        if event[0] != "datagram":
            private._core = _PutBack(core, event)
            try:
                private._drain_core()
            finally:
                private._core = core
            return False
        datagrams.append(event[1])
    return True
