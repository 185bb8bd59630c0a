"""Which save `serve` and `play` keep: one for each game and level, unless they are told another."""

import hashlib
import os
import re
from pathlib import Path
from typing import Annotated

import typer

from wingmirror.errors import WingmirrorError

SaveOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="Keep the players' progress in this file.",
        show_default="one for each level, in the data folder",
    ),
]
NoSaveOption = Annotated[
    bool, typer.Option("--no-save", help="Forget everything when the server stops.")
]


def check_save_options(save: Path | None, no_save: bool) -> None:
    if save is not None and no_save:
        raise WingmirrorError("--save and --no-save contradict each other: leave one out.")


def default_save(game: str, level: Path | None) -> Path:
    """Return the save of a game on a level's file, or on its own level.

    It follows the file's path and not what is in it, so an edited level finds its save again.
    """
    from wingmirror.engine.transport.key_files import home

    if level is None:
        name = "default"
    else:
        file = Path(os.path.realpath(level))
        name = _file_name(file.stem, os.path.normcase(file))
    is_plain = re.fullmatch(r"[a-z0-9_]{1,40}", game)
    return home() / "saves" / f"{game if is_plain else _file_name(game, game)}.{name}.sqlite"


def _file_name(label: str, identity: str) -> str:
    """Return a name that any file system takes: a label for people, and a hash to tell it apart."""
    digest = hashlib.sha256(os.fsencode(identity)).hexdigest()[:8]
    return f"{re.sub(r'[^a-z0-9]+', '_', label.lower())[:40]}-{digest}"
