"""The player's private key. It is made on first use and kept, so that servers recognise them."""

import logging
from functools import cache
from pathlib import Path
from typing import Annotated

import msgspec

from wingmirror.engine.protocol.handshake import KEY_BYTES, Credentials, new_key, proven_id
from wingmirror.engine.transport import key_files
from wingmirror.errors import WingmirrorError

_VERSION = 1

_log = logging.getLogger("wingmirror.net")


class _PlayerKeyFile(key_files.VersionedFile):
    key: Annotated[bytes, msgspec.Meta(min_length=KEY_BYTES, max_length=KEY_BYTES)]


def player_key_path() -> Path:
    return key_files.home() / "player.json"


def load_or_create_player_key(path: Path) -> bytes:
    """Return the key in a file, which is created if it is missing."""
    try:
        data = key_files.read_or_create(path, lambda: _PlayerKeyFile(_VERSION, new_key()))
        version = msgspec.json.decode(data, type=key_files.VersionedFile).version
        if version > _VERSION:
            raise WingmirrorError(
                f"Your identity in {path} is of version {version}, which is too new "
                "for this Wingmirror. Upgrade, or set WINGMIRROR_HOME to another folder."
            )
        return msgspec.json.decode(data, type=_PlayerKeyFile).key
    except OSError as error:
        return _temporary_key(path, error.strerror)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise WingmirrorError(
            f"Your identity in {path} is damaged. Restore it from a backup, "
            "or delete it to get a new one."
        ) from None


def own_player_id() -> str:
    """Return the lasting id by which servers know the player at this machine."""
    hello = Credentials(load_or_create_player_key(player_key_path())).hello(0, "")
    player_id = proven_id(hello, "")
    assert player_id is not None
    return player_id


@cache
def _temporary_key(path: Path, why: str | None) -> bytes:
    """Return a key for this run only, so that a read-only home folder does not prevent play."""
    _log.warning(
        "Cannot keep your identity in %s (%s), so it lasts only for this run. "
        "Set WINGMIRROR_HOME to a folder that you can read and write.",
        path,
        why,
    )
    return new_key()
