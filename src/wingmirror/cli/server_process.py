"""A server in a second process, which cannot outlive the first.

The two talk through the child's pipes. The child, `server_child`, writes lines of JSON: `Starting`
until one has the invites or an error, and then one `ServerFigures` for each byte that it reads. It
stops when its input closes, which the system sees to however the parent ends.

Nothing of the engine is imported here, so that the two processes can import it at the same time.
"""

import contextlib
import json
import os
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import asdict
from typing import Literal, NamedTuple, Self, TypeVar

import msgspec

from wingmirror.cli.hosting import Hosting
from wingmirror.errors import WingmirrorError

# Longer than the server waits for its goodbyes to be delivered.
_EXIT_TIMEOUT = 5.0

_Message = TypeVar("_Message")
Counted = Literal["cars", "bodies"]


class Invites(NamedTuple):
    for_others: str
    for_this_machine: str


class Starting(msgspec.Struct):
    packed_level: bytes | None = None
    invites: Invites | None = None
    error: str | None = None


class ServerFigures(msgspec.Struct):
    tick_costs: list[float]  # In seconds, since the figures were last taken.
    counted: Counted
    awake: int
    dormant: int


class ServerProcess:
    """A context manager. Entering it starts the server, and reading `invites` waits for that."""

    def __init__(self, hosting: Hosting, *, preview: bool = False) -> None:
        self._hosting, self._preview = hosting, preview
        self._packed_level: bytes | None = None
        self._invites: Invites | None = None
        self._start: Future[Invites] | None = None

    def __enter__(self) -> Self:
        # The standard library's JSON can carry a path that is not valid Unicode.
        orders = json.dumps([asdict(self._hosting), self._preview], default=os.fspath)
        self._child = subprocess.Popen(
            # -P keeps stray modules in the working folder from shadowing real ones.
            [sys.executable, "-P", "-m", "wingmirror.cli.server_child", orders],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # Ctrl-C is for the parent alone, which then stops the child in good order.
            start_new_session=True,
        )
        return self

    @property
    def packed_level(self) -> bytes:
        """With `preview`, what clients will be sent. It comes before the world is built."""
        assert self._preview
        while self._packed_level is None:
            self._read_starting()
        return self._packed_level

    @property
    def invites(self) -> Invites:
        while self._invites is None:
            self._read_starting()
        return self._invites

    def has_started(self, patience: float) -> bool:
        """Waits for up to so many seconds. Once it is called, read nothing until it says yes."""
        if self._start is None:
            # A thread, as Windows cannot poll a pipe. It ends with the child at the latest.
            self._start = ThreadPoolExecutor(1).submit(lambda: self.invites)
        if not wait([self._start], patience).done:
            return False
        self._start.result()
        return True

    def __exit__(self, *_: object) -> None:
        self._stop(patience=0 if self._invites is None else _EXIT_TIMEOUT)

    def take_figures(self) -> ServerFigures:
        assert self._child.stdin is not None
        with contextlib.suppress(OSError):  # If the child is gone, reading will say so.
            os.write(self._child.stdin.fileno(), b"?")
        return self._read(ServerFigures)

    def _read_starting(self) -> None:
        news = self._read(Starting)
        if news.error is not None:
            raise WingmirrorError(news.error)
        if news.packed_level is not None:
            self._packed_level = news.packed_level
        self._invites = news.invites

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
