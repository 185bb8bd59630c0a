"""A group of the demo's bots in a child process, so that the demo can use more than one core.

The child is this module run as a program. It reads the invite, and writes a `_Reply` once its bots
have joined. It then reads a number of seconds, and writes what happened in that time. Its bots play
on until its input closes, which the system sees to however the parent ends.
"""

import _thread
import contextlib
import json
import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, Self

import msgspec

from wingmirror.cli.bot_group import BotGroup, BotLog
from wingmirror.cli.games import load_game
from wingmirror.cli.simulated_link import simulated_link
from wingmirror.cli.terminal import describe_error, inert, prepare_streams
from wingmirror.engine.sim.game import Game
from wingmirror.errors import WingmirrorError

# About so many bots keep a player's frame rate on one slow core.
_BOTS_A_CORE = 4
_EXIT_TIMEOUT = 5.0


class Share(NamedTuple):
    """The bots of one process, by their numbers from `start` up to `stop`, and their link."""

    start: int
    stop: int
    rtt_ms: float
    jitter_ms: float
    loss: float

    def group(self, game: Game, invite: str) -> BotGroup:
        conditions = self.rtt_ms, self.jitter_ms, self.loss
        links = [simulated_link(*conditions, seed) for seed in range(self.start, self.stop)]
        return BotGroup(game, invite, links, first_number=self.start)


def share_out(bots: int, rtt_ms: float, jitter_ms: float, loss: float) -> list[Share]:
    """Divide some bots evenly among as many processes as they need, up to one for each core."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    count = min(-(-bots // _BOTS_A_CORE), cores)
    return [
        Share(bots * index // count, bots * (index + 1) // count, rtt_ms, jitter_ms, loss)
        for index in range(count)
    ]


class _Reply(msgspec.Struct):
    log: BotLog | None = None
    error: str | None = None


class BotProcess:
    """The parent's end. Entering it starts the child, whose bots then join."""

    def __init__(self, game: str | None, invite: str, share: Share) -> None:
        self._arguments, self._invite = json.dumps([game, share]), invite
        # A thread reads, as Windows cannot poll a pipe. It ends with the child at the latest.
        self._reader = ThreadPoolExecutor(1)
        self._has_joined = False

    def __enter__(self) -> Self:
        self._child = subprocess.Popen(
            # -P keeps stray modules in the working folder from shadowing real ones.
            [sys.executable, "-P", "-m", "wingmirror.cli.bot_process", self._arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # Ctrl-C is for the parent alone, which then stops the child in good order.
            start_new_session=True,
        )
        self._ask(self._invite)
        return self

    def __exit__(self, *_: object) -> None:
        assert self._child.stdin is not None
        # Leaving this block waits for the reader, closes the pipes and reaps the child.
        with self._child, self._reader:
            self._child.stdin.close()
            try:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._child.wait(_EXIT_TIMEOUT if self._has_joined else 0)
            finally:
                self._child.kill()

    @property
    def pid(self) -> int:
        return self._child.pid

    def has_replied(self) -> bool:
        """Return whether its bots have joined or, after `play`, have finished.

        Raises `WingmirrorError` if they have failed.
        """
        if self._reply.done():
            self._reply.result()
            self._has_joined = True
        return self._reply.done()

    def play(self, seconds: float) -> None:
        """Have the bots play for a while, and return at once."""
        self._ask(repr(seconds))

    @property
    def log(self) -> BotLog:
        """What happened while they played."""
        log = self._reply.result().log
        assert log is not None
        return log

    def _ask(self, line: str) -> None:
        assert self._child.stdin is not None
        with contextlib.suppress(OSError):  # If the child is gone, reading will say so.
            os.write(self._child.stdin.fileno(), f"{line}\n".encode())
        self._reply = self._reader.submit(self._read)

    def _read(self) -> _Reply:
        assert self._child.stdout is not None
        line = self._child.stdout.readline()
        if not line.endswith(b"\n"):
            status = self._child.wait()
            raise WingmirrorError(f"A process of bots ended unexpectedly, with status {status}.")
        reply = msgspec.json.decode(line, type=_Reply)
        if reply.error is not None:
            raise WingmirrorError(reply.error)
        return reply


# All that follows runs in the child.


@contextlib.contextmanager
def one_core_each(others: list[BotProcess]) -> Iterator[None]:
    """Keep this thread and each other process to a core of its own, if they need every core.

    Rapier steps in a worker thread, which would otherwise wait for its turn on another's core.
    """
    with contextlib.ExitStack() as restore:
        if sys.platform == "linux" and len(cores := os.sched_getaffinity(0)) == len(others) + 1:
            restore.callback(os.sched_setaffinity, 0, cores)
            for pid, core in zip((0, *(each.pid for each in others)), sorted(cores), strict=True):
                os.sched_setaffinity(pid, {core})
        yield


def _run_child(game: str | None, share: Share) -> None:
    prepare_streams()
    # The pipe is kept for replies, and whatever the game prints goes to standard error.
    pipe = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.stdout = sys.stderr
    signal.signal(signal.SIGINT, signal.default_int_handler)
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_read_lines, args=(lines,), daemon=True).start()
    try:
        with contextlib.closing(share.group(load_game(game), lines.get().decode())) as group:
            group.runner.join()
            _write(pipe, _Reply())
            group.runner.run(until=lambda: not lines.empty())
            _write(pipe, _Reply(log=group.record(float(lines.get()))))
            group.runner.run()
    except WingmirrorError as error:
        _write(pipe, _Reply(error=inert(describe_error(error))))


def _read_lines(lines: queue.SimpleQueue[bytes]) -> None:
    """Queue each line of input, and interrupt the main thread when there is no more."""
    # This avoids `sys.stdin`, whose lock the interpreter needs in order to exit.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as file:
        for line in file:
            lines.put(line.strip())
    _thread.interrupt_main()
    # A main thread that is waiting for a line would not notice.
    lines.put(b"")


def _write(pipe: int, reply: _Reply) -> None:
    # If the parent is gone, the closed input will stop the bots.
    with contextlib.suppress(OSError), open(pipe, "wb", closefd=False) as file:
        file.write(msgspec.json.encode(reply) + b"\n")


if __name__ == "__main__":
    _game, _share = json.loads(sys.argv[1])
    with contextlib.suppress(KeyboardInterrupt):
        _run_child(_game, Share(*_share))
