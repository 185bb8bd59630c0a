"""The arguments and options that several commands share, with their checks."""

import math
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

PRINTED_BY_DEFAULT = "to a terminal, or if it is public"


class Remotes(StrEnum):
    PREDICTED = "predicted"
    INTERPOLATED = "interpolated"


def check_seconds(seconds: float | None) -> float | None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise typer.BadParameter("give a number of seconds above 0.")
    return seconds


InviteArgument = Annotated[
    str | None,
    typer.Argument(
        metavar="[INVITE]",
        help="The wingmirror://... line. Given here, it shows in ps and in your shell's history.",
        show_default=False,
    ),
]
InviteFileOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Read the invite from this file.")
]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace an output file that exists.")]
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
UpnpOption = Annotated[
    bool | None,
    typer.Option(
        help="Host for the internet: have your router open the port, and invite by its address.",
        show_default="off",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object instead.")]
