"""A server in a second process, which cannot outlive the first.

The two talk through the child's pipes. The child writes lines of JSON: `_Started`, and then one
`ServerFigures` for each byte that it reads. It stops when its input closes, which the system
sees to however the parent ends.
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
from dataclasses import asdict
from pathlib import Path
from typing import Literal, NamedTuple, Self, TypeVar

import msgspec

from wingmirror.cli.hosting import Hosting, open_host
from wingmirror.cli.mistakes import explain
from wingmirror.cli.signals import StopRequest
from wingmirror.cli.terminal import inert, say, show_log
from wingmirror.engine import Host, Mode, WingmirrorError, World
from wingmirror.game.city import CITY, count_vehicles

# Longer than the server waits for its goodbyes to be delivered.
_EXIT_TIMEOUT = 5.0

_Message = TypeVar("_Message")
Counted = Literal["cars", "bodies"]


class Invites(NamedTuple):
    for_others: str
    for_this_machine: str


class _Started(msgspec.Struct):
    invites: Invites | None = None
    error: str | None = None


class ServerFigures(msgspec.Struct):
    tick_costs: list[float]  # In seconds, since the figures were last taken.
    counted: Counted
    awake: int
    dormant: int


class ServerProcess:
    """A context manager. Entering it starts the server, and reading `invites` waits for that."""

    def __init__(self, hosting: Hosting) -> None:
        self._hosting = hosting
        self._invites: Invites | None = None

    def __enter__(self) -> Self:
        # The standard library's JSON can carry a path that is not valid Unicode.
        hosting = json.dumps(asdict(self._hosting), default=os.fspath)
        self._child = subprocess.Popen(
            # -P keeps stray modules in the working folder from shadowing real ones.
            [sys.executable, "-P", "-m", __name__, hosting],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # Ctrl-C is for the parent alone, which then stops the child in good order.
            start_new_session=True,
        )
        return self

    @property
    def invites(self) -> Invites:
        if self._invites is None:
            started = self._read(_Started)
            if started.invites is None:
                raise WingmirrorError(started.error)
            self._invites = started.invites
        return self._invites

    def __exit__(self, *_: object) -> None:
        self._stop(patience=0 if self._invites is None else _EXIT_TIMEOUT)

    def take_figures(self) -> ServerFigures:
        assert self._child.stdin is not None
        with contextlib.suppress(OSError):  # If the child is gone, reading will say so.
            os.write(self._child.stdin.fileno(), b"?")
        return self._read(ServerFigures)

    def _read(self, kind: type[_Message]) -> _Message:
        assert self._child.stdout is not None
        line = self._child.stdout.readline()
        if not line.endswith(b"\n"):
            status = self._child.wait()
            raise WingmirrorError(f"The server's process ended unexpectedly, with status {status}.")
        return msgspec.json.decode(line, type=kind)

    def _stop(self, patience: float) -> None:
        assert self._child.stdin is not None
        # Leaving this block closes the pipes and reaps the child.
        with self._child:
            self._child.stdin.close()
            try:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._child.wait(patience)
            finally:
                self._child.kill()


def _serve_parent(hosting: Hosting) -> None:
    # The pipe is kept for messages, and whatever the game prints goes to standard error.
    pipe = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.stdout = sys.stderr
    signalled = StopRequest()
    # On Windows, Ctrl-C reaches every process of the console.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    show_log(logging.WARNING if hosting.throwaway else logging.INFO)
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    try:
        host = open_host(hosting)
    except WingmirrorError as error:
        _write(pipe, _Started(error=inert(explain(error))))
        return
    _write(pipe, _Started(Invites(host.invite, host.local_invite)))
    threading.Thread(target=_read_requests, args=(requests,), daemon=True).start()

    def should_stop() -> bool:
        while not requests.empty():
            if not requests.get():
                return True
            _write(pipe, _take_figures(host))
        return signalled()

    try:
        host.run(should_stop)
    except WingmirrorError as error:
        say(f"wingmirror: {explain(error)}")
        sys.exit(1)


def _read_requests(requests: queue.SimpleQueue[bytes]) -> None:
    """Passes on each byte, and then an empty one. A thread, as Windows cannot poll a pipe."""
    # Not through `sys.stdin`, whose lock the interpreter needs in order to exit.
    while request := os.read(sys.stdin.fileno(), 1):
        requests.put(request)
    requests.put(b"")


def _take_figures(host: Host) -> ServerFigures:
    figures = ServerFigures(list(host.tick_costs), *_count(host.world))
    host.tick_costs.clear()
    return figures


def _count(world: World) -> tuple[Counted, int, int]:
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
    _fields = json.loads(sys.argv[1])
    _level = _fields.pop("level")
    _serve_parent(Hosting(level=_level and Path(_level), **_fields))
