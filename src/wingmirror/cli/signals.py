"""What Ctrl-C and SIGTERM do. Both always do the same."""

import signal
from types import FrameType

# The status that shells give to a command cut short by Ctrl-C.
INTERRUPTED = 130

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def interrupt_on_signals() -> None:
    """Either signal raises `KeyboardInterrupt`, so that clean-up runs."""
    for number in _SIGNALS:
        signal.signal(number, signal.default_int_handler)


class StopRequest:
    """Once made, the first signal only makes it true, for a loop to find. A second interrupts."""

    def __init__(self) -> None:
        self._made = False
        for number in _SIGNALS:
            signal.signal(number, self._make)

    def __call__(self) -> bool:
        return self._made

    def _make(self, _number: int, _frame: FrameType | None) -> None:
        self._made = True
        interrupt_on_signals()
