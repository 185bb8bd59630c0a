"""Giving and taking an invite, whose secret must stay out of `ps`, histories and logs."""

import getpass
import os
import sys
from collections.abc import Callable
from pathlib import Path

from wingmirror.engine.transport.invite import Invite, without_secrets
from wingmirror.errors import WingmirrorError
from wingmirror.files import decode_text, write_atomically

# This is many times the longest invite, even in UTF-16.
_MAX_BYTES = 1 << 14
_NO_INVITE = "No INVITE was given. Paste it when asked, pipe it in, or give --invite-file FILE."


def share_invite(invite: str, file: Path | str | None = None) -> None:
    """Write an invite to a file that only this user can read, or with no file print it.

    A private invite is printed only to a terminal. No file is replaced but an earlier invite.
    """
    if file is None:
        if may_print(invite):
            print(invite, flush=True)
        elif sys.stderr is not None:
            print("The invite is private, so only a terminal or a file gets it.", file=sys.stderr)
        return
    path, cannot = Path(file), without_secrets(f"Cannot write the invite to {file}")
    try:
        if path.is_file() and path.stat().st_size and not holds_an_invite(path):
            raise WingmirrorError(f"{cannot}: it holds something else. Choose another path.")
        write_atomically(path, f"{invite}\n".encode(), private=True)
    except OSError as error:
        raise WingmirrorError(f"{cannot}: {error.strerror}. Choose another path.") from None


def read_invite(file: Path | str | None = None) -> str:
    """Return the invite in a file. With no file, ask for it unseen, or read it from a pipe."""
    if file is None or os.fspath(file) == "-":
        return str(_ask())
    try:
        return str(_read_file(Path(file), Invite.find))
    except WingmirrorError as error:
        # The invite itself may have been given in place of a file.
        raise WingmirrorError(without_secrets(str(error))) from None


def holds_an_invite(path: Path) -> bool:
    """Return whether a file holds one invite and nothing else."""
    try:
        _read_file(path, Invite.parse)
    except WingmirrorError:
        return False
    return True


def may_print(invite: str) -> bool:
    """Return whether an invite may go to standard output without the user asking for that."""
    return not Invite.parse(invite).secret or (sys.stdout is not None and sys.stdout.isatty())


def _read_file(path: Path, parse: Callable[[str], Invite]) -> Invite:
    try:
        with path.open("rb") as file:
            return parse(decode_text(file.read(_MAX_BYTES)))
    except OSError as error:
        raise WingmirrorError(f"Cannot read the invite in {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise WingmirrorError(f"{path} is not Unicode text. Save the invite as UTF-8.") from None
    except WingmirrorError as error:
        raise WingmirrorError(f"{path}: {error}") from None


def _ask() -> Invite:
    if sys.stdin is None:
        raise WingmirrorError(_NO_INVITE)
    try:
        if sys.stdin.isatty():
            text = getpass.getpass("Paste the invite (it is not shown), and press Enter: ")
        else:
            # Read only one line, as a server that is piped in does not end its output.
            line = sys.stdin.buffer.readline(_MAX_BYTES)
            text = line.decode("utf-8-sig", errors="replace")
    except (OSError, EOFError, UnicodeDecodeError):
        text = ""
    if not text.strip():
        raise WingmirrorError(_NO_INVITE)
    return Invite.find(text)
