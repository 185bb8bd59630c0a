"""Files that hold a private key: made once, never overwritten, and for their owner alone."""

import contextlib
import logging
import os
import secrets
import stat
from collections.abc import Callable
from pathlib import Path

import msgspec
import platformdirs

from wingmirror.files import write_atomically

# Far more than any key takes. A longer file is cut short, and so reads as damaged.
_MAX_BYTES = 1 << 16

_log = logging.getLogger("wingmirror.net")


class Header(msgspec.Struct):
    version: int


def home() -> Path:
    folder = os.environ.get("WINGMIRROR_HOME")
    return Path(folder) if folder else platformdirs.user_data_path("wingmirror", appauthor=False)


def keep(path: Path, make: Callable[[], Header]) -> bytes:
    """What the file holds, once it has been made if it was missing. Raises `OSError`."""
    if not path.exists():
        _store(msgspec.json.format(msgspec.json.encode(make())) + b"\n", path)
    with path.open("rb") as file:
        data = file.read(_MAX_BYTES)
    _close_to_others(path)
    return data


def _store(data: bytes, path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(8)}")
    write_atomically(draft, data, private=True)
    try:
        # Unlike a rename, a link never replaces: of two programs starting at once, one file wins.
        os.link(draft, path)
    except OSError:
        # Either the other won, or this file system has no links.
        if not path.exists():
            draft.rename(path)
    finally:
        draft.unlink(missing_ok=True)


def _close_to_others(path: Path) -> None:
    """A file that was copied, or restored from a backup, has often lost its mode."""
    mode = stat.S_IMODE(path.stat().st_mode)
    if os.name == "posix" and mode & 0o077:
        with contextlib.suppress(OSError):
            path.chmod(mode & 0o700)
            return
        _log.warning("Other users can read the key in %s. Give it mode 0600.", path)
