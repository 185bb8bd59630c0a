"""Finishes closing a server on a thread, so that its goodbyes hold up no other match."""

import contextlib
import threading
from collections.abc import Callable
from concurrent import futures

# The servers of this process that still hold their port, by that port.
_closing: dict[int, futures.Future[None]] = {}


def close_in_background(port: int, finish: Callable[[], None]) -> futures.Future[None]:
    """Start `finish`, which frees the port. The process does not exit until it has returned."""
    done = _closing[port] = futures.Future()
    # Once it is running it cannot be cancelled, even by a task that is waiting for it.
    done.set_running_or_notify_cancel()

    def run() -> None:
        try:
            finish()
        except BaseException as error:
            done.set_exception(error)
        else:
            done.set_result(None)
        finally:
            with contextlib.suppress(KeyError):
                del _closing[port]

    threading.Thread(target=run, name=f"closing port {port}", daemon=False).start()
    return done


def wait_for_port(port: int) -> None:
    """Wait for any server of this process that is still closing on a port."""
    if (done := _closing.get(port)) is not None:
        futures.wait([done])
