"""The arguments and options that several commands share, with their checks."""

import math
import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from wingmirror.errors import WingmirrorError


class Remotes(StrEnum):
    PREDICTED = "predicted"
    INTERPOLATED = "interpolated"


def check_seconds(seconds: float | None) -> float | None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise typer.BadParameter("give a number of seconds above 0.")
    return seconds


def check_writable(path: Path, what: str) -> None:
    """Fails now, rather than after the work whose result would go there."""
    # Unlike `Path`'s, these tests do not raise when a folder may not be searched.
    if os.path.isdir(path):  # noqa: PTH112
        why = "it is a folder"
    elif not os.path.isdir(path.parent):  # noqa: PTH112
        why = "there is no such folder"
    elif not os.access(path if os.access(path, os.F_OK) else path.parent, os.W_OK):
        why = "permission is denied"
    else:
        return
    raise unwritable(path, what, why)


def unwritable(path: Path, what: str, why: str | None) -> WingmirrorError:
    return WingmirrorError(f"Cannot write {what} to {path}: {why}. Choose another path.")


InviteArgument = Annotated[
    str,
    typer.Argument(
        metavar="INVITE", help="The wingmirror://HOST:PORT/... line that the server printed."
    ),
]
NameOption = Annotated[
    str | None, typer.Option(help="The name that others see.", show_default="player and a number")
]
GameOption = Annotated[
    str | None,
    typer.Option(
        metavar="MODULE:NAME",
        help="Another game: a Game in a module, or in path/to/file.py.",
        show_default="the city",
    ),
]
LevelOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A level file.", show_default="the game's own")
]
RemotesOption = Annotated[
    Remotes, typer.Option(help="Draw other players guessed ahead to now, or exact but late.")
]
AdvertiseOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The address or DNS name that others reach the server by."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object instead.")]
