"""`wingmirror new`: write a small game with a lag test, to start one's own from."""

import re
import shutil
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from wingmirror.cli.terminal import say
from wingmirror.errors import WingmirrorError

_LONGEST_NAME = 40


def new(
    folder: Annotated[
        Path, typer.Argument(metavar="NAME", help="The game's name, and the folder to make for it.")
    ],
) -> None:
    """Write a small game of your own, with a lag test, ready to play."""
    name = folder.name
    if not re.fullmatch(r"\w([\w .-]*\w)?", name) or len(name) > _LONGEST_NAME:
        raise WingmirrorError(
            f"{str(folder)[:60]!r} cannot name a game: give up to {_LONGEST_NAME} letters, digits, "
            "spaces or hyphens, as in `wingmirror new marbles`."
        )
    try:
        folder.mkdir(parents=True)
    except FileExistsError:
        raise WingmirrorError(f"{folder} exists already: choose another name.") from None
    except OSError as error:
        raise WingmirrorError(f"Cannot make {folder}: {error.strerror}. Choose another.") from None
    try:
        for template in (files("wingmirror.cli") / "template").iterdir():
            text = template.read_text("utf-8").replace("$NAME", name)
            (folder / template.name.removesuffix(".in")).write_text(text, "utf-8")
    except OSError as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise WingmirrorError(f"Cannot write in {folder}: {error.strerror}.") from None
    say(f"{folder} has the game, its test and a README. In that folder, run:")
    say("  wingmirror play --game game.py:GAME")
    say("  python test_lag.py")
