"""A server in a child process, for `play` and `demo`. It cannot outlive its parent.

The child is this module run as a program, and the two talk through its pipes. It writes lines of
JSON: `StartupMessage` until one has the invites or an error, and then an answer to each line
that it reads: a `ServerStats` to "?", and a `HostState` to a `HostRequest`. It stops when its input
closes, which the system sees to however the parent ends.

The simulation is imported only inside functions, so that the parent can start the child at once and
the two can import it at the same time.
"""

import contextlib
import json
import logging
import os
import queue
import signal
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Self, TypeVar

import msgspec

from wingmirror.cli.hosting import HostOptions, open_host
from wingmirror.cli.signals import StopRequest
from wingmirror.cli.terminal import describe_error, inert, prepare_streams, say, show_log
from wingmirror.engine.runtime.heap import gc_paused
from wingmirror.errors import WingmirrorError
from wingmirror.ops.host_requests import HostRequest, HostState

if TYPE_CHECKING:
    from wingmirror.engine import Host, World

# This is longer than the server waits for its goodbyes to be delivered, and a disk for its save.
_EXIT_TIMEOUT = 15.0

_Message = TypeVar("_Message")
Counted = Literal["cars", "bodies"]


class Invites(NamedTuple):
    for_others: str
    for_this_machine: str


class StartupMessage(msgspec.Struct):
    packed_level: bytes | None = None
    invites: Invites | None = None
    error: str | None = None


class ServerStats(msgspec.Struct):
    tick_costs: list[float]  # In seconds, since the stats were last taken.
    counted: Counted
    awake: int
    dormant: int


class ServerProcess:
    """The parent's end. Entering it starts the server, and reading `invites` waits for that."""

    def __init__(self, options: HostOptions, *, preview: bool = False) -> None:
        self._options, self._preview = options, preview
        self._packed_level: bytes | None = None
        self._invites: Invites | None = None
        self._start: Future[Invites] | None = None
        self._asking = ThreadPoolExecutor(1)

    def __enter__(self) -> Self:
        # The standard library's JSON can carry a path that is not valid Unicode.
        arguments = json.dumps([asdict(self._options), self._preview], default=os.fspath)
        self._child = subprocess.Popen(
            # -P keeps stray modules in the working folder from shadowing real ones.
            [sys.executable, "-P", "-m", "wingmirror.cli.server_process", arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # Ctrl-C is for the parent alone, which then stops the child in good order.
            start_new_session=True,
        )
        return self

    @property
    def packed_level(self) -> bytes:
        """The level that clients will be sent. It needs `preview`, and comes early."""
        assert self._preview
        while self._packed_level is None:
            self._read_startup_message()
        return self._packed_level

    @property
    def invites(self) -> Invites:
        while self._invites is None:
            self._read_startup_message()
        return self._invites

    def has_started(self, timeout: float) -> bool:
        """Wait up to `timeout` seconds, and return whether the server has started.

        Once this has been called, read nothing else from the child until it returns True.
        """
        if self._start is None:
            # A thread reads, as Windows cannot poll a pipe. It ends with the child at the latest.
            self._start = ThreadPoolExecutor(1).submit(lambda: self.invites)
        if not wait([self._start], timeout).done:
            return False
        self._start.result()
        return True

    def __exit__(self, *_: object) -> None:
        self._stop(timeout=0 if self._invites is None else _EXIT_TIMEOUT)

    def take_stats(self) -> ServerStats:
        """Return the tick costs since the last call, and how many bodies are awake."""
        return self._exchange(b"?", ServerStats)

    def ask(self, request: HostRequest) -> Future[HostState]:
        """Send a request of the host's, and return at once. Do not mix it with `take_stats`."""
        return self._asking.submit(self._exchange, msgspec.json.encode(request), HostState)

    def _exchange(self, line: bytes, answer: type[_Message]) -> _Message:
        assert self._child.stdin is not None
        with contextlib.suppress(OSError):  # If the child is gone, reading will say so.
            os.write(self._child.stdin.fileno(), line + b"\n")
        return self._read(answer)

    def _read_startup_message(self) -> None:
        message = self._read(StartupMessage)
        if message.error is not None:
            raise WingmirrorError(message.error)
        if message.packed_level is not None:
            self._packed_level = message.packed_level
        self._invites = message.invites

    def _read(self, kind: type[_Message]) -> _Message:
        assert self._child.stdout is not None
        line = self._child.stdout.readline()
        if not line.endswith(b"\n"):
            status = self._child.wait()
            raise WingmirrorError(f"The server's process ended unexpectedly, with status {status}.")
        return msgspec.json.decode(line, type=kind)

    def _stop(self, timeout: float) -> None:
        assert self._child.stdin is not None
        # Leaving this block closes the pipes and reaps the child.
        with self._child:
            self._asking.shutdown(wait=False, cancel_futures=True)
            self._child.stdin.close()
            try:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._child.wait(timeout)
            finally:
                self._child.kill()


# All that follows runs in the child.


def _run_child(options: HostOptions, preview: bool) -> None:
    prepare_streams()
    # The pipe is kept for messages, and whatever the game prints goes to standard error.
    pipe = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.stdout = sys.stderr
    signalled = StopRequest()
    # On Windows, Ctrl-C reaches every process of the console.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    show_log(logging.WARNING if options.throwaway else logging.INFO)
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    try:
        host = _open(options, pipe, preview)
    except WingmirrorError as error:
        _write(pipe, StartupMessage(error=inert(describe_error(error))))
        return
    _write(pipe, StartupMessage(invites=Invites(host.invite, host.local_invite)))
    threading.Thread(target=_read_requests, args=(requests,), daemon=True).start()
    from wingmirror.cli.host_controls import HostControls

    controls = HostControls(host)

    def should_stop() -> bool:
        while not requests.empty():
            if not (line := requests.get()):
                return True
            if line == b"?":
                _write(pipe, _take_stats(host))
            else:
                _write(pipe, controls.answer(msgspec.json.decode(line, type=HostRequest)))
        return signalled()

    try:
        host.run(should_stop)
    except WingmirrorError as error:
        say(f"wingmirror: {describe_error(error)}")
        sys.exit(1)
    finally:
        controls.close()


def _open(options: HostOptions, pipe: int, preview: bool) -> "Host":
    # A level is more than the pipe holds, and the parent may be too busy to read it yet.
    with gc_paused(), ThreadPoolExecutor(1) as writer:
        from wingmirror.engine import ListenerSettings, ServerSettings

        def send(packed: bytes) -> None:
            writer.submit(_write, pipe, StartupMessage(packed_level=packed))

        host, _ = open_host(
            options, ServerSettings(), ListenerSettings(), send if preview else None
        )
        return host


def _read_requests(requests: queue.SimpleQueue[bytes]) -> None:
    """Queue each line of input, and then an empty one.

    This runs in a thread, as Windows cannot poll a pipe.
    """
    # This avoids `sys.stdin`, whose lock the interpreter needs in order to exit.
    rest = b""
    while data := os.read(sys.stdin.fileno(), 4096):
        *lines, rest = (rest + data).split(b"\n")
        for line in lines:
            requests.put(line.strip())
    requests.put(b"")


def _take_stats(host: "Host") -> ServerStats:
    stats = ServerStats(list(host.tick_costs), *_count(host.world))
    host.tick_costs.clear()
    return stats


def _count(world: "World") -> tuple[Counted, int, int]:
    """Return what is counted, how many of those are awake, and how many are dormant."""
    from wingmirror.city.game import CITY, count_vehicles
    from wingmirror.engine import Mode

    if world.game is CITY:
        return "cars", *count_vehicles(world)
    modes = [world[number].mode for number in world if world[number].spec.has_body]
    dormant = modes.count(Mode.DORMANT)
    return "bodies", len(modes) - dormant, dormant


def _write(pipe: int, message: msgspec.Struct) -> None:
    # If the parent is gone, the closed input will stop the server.
    with contextlib.suppress(OSError), open(pipe, "wb", closefd=False) as file:
        file.write(msgspec.json.encode(message) + b"\n")


if __name__ == "__main__":
    _fields, _preview = json.loads(sys.argv[1])
    _fields |= {name: _fields[name] and Path(_fields[name]) for name in ("level", "save")}
    _run_child(HostOptions(**_fields), _preview)
