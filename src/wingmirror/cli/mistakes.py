"""Words an error as one line, which points into the game's own code if it arose there."""

import sys
from pathlib import Path
from traceback import walk_tb

from wingmirror.errors import WingmirrorError

_NOT_THE_GAME = {"wingmirror", "typer", "click", "__main__", *sys.stdlib_module_names}


def explain(error: WingmirrorError) -> str:
    for frame, line in reversed(list(walk_tb(error.__traceback__))):
        if frame.f_globals.get("__name__", "").partition(".")[0] not in _NOT_THE_GAME:
            return f"{Path(frame.f_code.co_filename).name}, line {line}: {error}"
    return str(error)
