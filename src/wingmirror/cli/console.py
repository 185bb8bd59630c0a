"""`wingmirror console`: commands for a running server. A server takes the same on its input."""

import errno
import os
import shlex
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wingmirror.cli.options import JsonOption
from wingmirror.cli.terminal import inert, print_json
from wingmirror.errors import WingmirrorError

if TYPE_CHECKING:
    from wingmirror.ops.remote_console import Answer

Ask = Callable[[list[str]], "Answer"]

_MAX_LINE_BYTES = 4096


def console(
    command: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[COMMAND]...",
            help="list, kick WHO, ban WHO, unban WHO, backup, or help for all.",
            show_default="one from each line of input",
        ),
    ] = None,
    server: Annotated[
        str | None,
        typer.Option(metavar="[HOST:]PORT", help="Which server, if this machine runs several."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Give commands to a server that you are running on this machine."""
    from wingmirror.ops.discovery import discovery_folder, find_server
    from wingmirror.ops.remote_console import send

    entry = find_server(discovery_folder(), server)

    def ask(words: list[str]) -> "Answer":
        if words[0].lower() == "backup" and words[1:]:
            # The server would take a relative path from its own folder.
            words = ["backup", str(Path(" ".join(words[1:])).absolute())]
        return send(entry, words)

    if command:
        answer = ask(command)
        if answer.failed:
            raise WingmirrorError(answer.message)
        _show(answer, as_json)
    elif not _run_lines(ask, as_json, prompt="> " if os.isatty(0) else ""):
        raise typer.Exit(1)


def take_commands_from_input(ask: Ask) -> None:
    """Run the commands on standard input from a thread. The server goes on when it ends."""
    if sys.platform != "win32":
        # Without this, reading the terminal would suspend a server that is in the background.
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)
    threading.Thread(target=_run_lines, args=(ask, False, ""), daemon=True).start()


def _run_lines(ask: Ask, as_json: bool, prompt: str) -> bool:
    """Run each line of input as a command, and return whether all succeeded."""
    from wingmirror.ops.remote_console import Answer

    succeeded = True
    for line in _lines(prompt):
        # Only double quotes group words, since names and reasons have apostrophes.
        words = shlex.shlex(line, posix=True)
        words.whitespace_split, words.quotes, words.escape, words.commenters = True, '"', "", ""
        try:
            command = list(words)
        except ValueError:
            answer = Answer("A quote is not closed: close it.", failed=True)
        else:
            if not command:
                continue
            answer = ask(command)
        _show(answer, as_json)
        succeeded &= not answer.failed
    return succeeded


def _lines(prompt: str) -> Iterator[str]:
    """Yield the lines of input, without `sys.stdin`, whose lock Python needs in order to exit."""
    rest = b""
    while True:
        if prompt:
            print(prompt, end="", file=sys.stderr, flush=True)
        data = _read_input()
        *lines, rest = (rest + (data or b"\n")).split(b"\n")
        rest = rest[:_MAX_LINE_BYTES]
        for line in lines:
            yield line[:_MAX_LINE_BYTES].decode("utf-8-sig", errors="replace")
        if not data:
            return


def _read_input() -> bytes:
    while sys.stdin is not None:  # If it was closed, its number may by now be a socket's.
        try:
            return os.read(0, _MAX_LINE_BYTES)
        except OSError as error:
            if error.errno not in (errno.EIO, errno.EAGAIN):
                break
            time.sleep(0.5)  # The process is in the background, and may be brought back.
    return b""


def _show(answer: "Answer", as_json: bool) -> None:
    if as_json:
        print_json({"message": answer.message, "rows": answer.rows, "failed": answer.failed})
        return
    # Lines are never wrapped, so that an id can be copied and a line searched for.
    table = (
        [list(answer.rows[0]), *(list(row.values()) for row in answer.rows)] if answer.rows else []
    )
    cells = [["-" if value in (None, "") else inert(str(value)) for value in row] for row in table]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    # While a server runs, `sys.stdout` is diverted for the game's prints.
    print(inert(answer.message), *lines, sep="\n", file=sys.__stdout__, flush=True)
