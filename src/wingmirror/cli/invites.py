"""How a command takes an invite: from its argument, a file, the terminal or a pipe."""

import os
import sys
from io import BufferedReader
from pathlib import Path
from typing import cast

from wingmirror.engine.transport.invite import Invite
from wingmirror.engine.transport.invite_sharing import read_invite
from wingmirror.errors import WingmirrorError


def is_anything_piped_in() -> bool:
    """Return whether standard input is a file or a pipe that holds something, waiting to see."""
    if sys.stdin is None or sys.stdin.isatty():
        return False
    try:
        return bool(cast("BufferedReader", sys.stdin.buffer).peek(1))
    except OSError:
        return False


def take_invite(argument: str | None, file: Path | None) -> Invite:
    """Return the invite from the argument or the file, or with neither from standard input."""
    if argument is not None and file is not None:
        raise WingmirrorError("Give either an invite or --invite-file, not both.")
    if argument is not None and os.path.isfile(argument):  # noqa: PTH113 - a long name is no error
        raise WingmirrorError(f"That is a file, not an invite: write --invite-file {argument}")
    if file is not None and str(file) != "-":
        return Invite.parse(read_invite(file))
    return Invite.find(read_invite() if argument is None or argument == "-" else argument)
