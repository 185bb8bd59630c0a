"""Which save `serve` and `play` keep: one for each game and level, unless they are told another."""

import hashlib
import logging
import os
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from wingmirror.errors import WingmirrorError
from wingmirror.files import write_atomically

# So many servers can run one level on ports that the system picks.
_MOST_SERVERS = 32

T = TypeVar("T")
log = logging.getLogger("wingmirror.server")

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


def with_a_free_save(open_server: Callable[[Path], T], default: Path, host: str, port: int) -> T:
    """Open a server on a level's save or, if another server has that, on one of its own.

    A server with a fixed port then keeps to its own, whichever of the two starts first next time.
    But the one that last had the level's save is refused, since it would seem to forget everyone.
    """
    from wingmirror.engine.server.save_file import SaveInUseError

    note, endpoint = default.with_suffix(".server"), f"{host} {port}\n".encode()
    if port:
        own = default.with_suffix(f".port-{port}.sqlite")
        saves = [own] if os.path.lexists(own) else [default, own]
        with suppress(OSError):
            if note.read_bytes() == endpoint:
                saves = [default]
    else:
        saves = [
            default,
            *(default.with_suffix(f".{n + 1}.sqlite") for n in range(1, _MOST_SERVERS)),
        ]
    for save, following in pairwise(saves):
        try:
            server = open_server(save)
        except SaveInUseError:
            log.warning(
                "The save %s is open in another server, so this one keeps its players apart, in %s",
                save,
                following,
                extra={"event": "save_in_use"},
            )
            continue
        if port:
            with suppress(OSError):
                write_atomically(note, endpoint)
        return server
    return open_server(saves[-1])


def _file_name(label: str, identity: str) -> str:
    """Return a name that any file system takes: a label for people, and a hash to tell it apart."""
    digest = hashlib.sha256(os.fsencode(identity)).hexdigest()[:8]
    return f"{re.sub(r'[^a-z0-9]+', '_', label.lower())[:40]}-{digest}"
