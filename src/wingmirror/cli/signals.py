"""What Ctrl-C, SIGTERM and the closing of the terminal (SIGHUP) do. Each asks a command to stop."""

import _thread
import signal
import sys
import threading
from collections.abc import Callable
from types import FrameType

# The status that shells give to a command cut short by Ctrl-C.
INTERRUPTED = 130
# Seconds after which an interrupt that was swallowed is raised again.
_RETRY_AFTER = 0.05

_Handler = Callable[[int, FrameType | None], object]


def interrupt_on_signals() -> None:
    """Make each of the signals raise `KeyboardInterrupt`, so that clean-up runs."""
    _handle(_interrupt, on_hangup=_interrupt)


class StopRequest:
    """Takes over the signals, so that a loop can stop cleanly.

    Calling it returns whether a signal has come. A second signal raises `KeyboardInterrupt`.
    """

    def __init__(self) -> None:
        self._made = False
        _handle(self._make, on_hangup=self._make)

    def __call__(self) -> bool:
        return self._made

    def _make(self, _number: int, _frame: FrameType | None) -> None:
        self._made = True
        _begin_stopping()


def _interrupt(_number: int, _frame: FrameType | None) -> None:
    _begin_stopping()
    raise KeyboardInterrupt


def _interrupt_again(unraisable: "sys.UnraisableHookArgs") -> None:
    """Repeat an interrupt that came where nothing can be raised, as in Rapier's type checks."""
    if unraisable.exc_type is KeyboardInterrupt:
        # Raised at once, it would land in this hook and be swallowed too.
        threading.Timer(_RETRY_AFTER, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(unraisable)


def _begin_stopping() -> None:
    sys.unraisablehook = _interrupt_again
    # A closing terminal sends SIGHUP twice, from the shell and from the system, and systemd may
    # send it straight after SIGTERM. None of those is a user who will not wait for the goodbyes.
    _handle(signal.default_int_handler, on_hangup=signal.SIG_IGN)


def _handle(handler: _Handler, on_hangup: _Handler | signal.Handlers) -> None:
    # Under nohup it is ignored from the start, and must stay so.
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, on_hangup)
    if sys.platform == "win32":
        # Ctrl-Break, which is also what a service manager sends there.
        signal.signal(signal.SIGBREAK, handler)
    signal.signal(signal.SIGINT, handler)
    signal.signal(signal.SIGTERM, handler)
