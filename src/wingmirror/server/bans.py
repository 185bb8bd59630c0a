"""Who may not come in, kept in a file so that it outlasts a restart."""

from pathlib import Path

import msgspec

from wingmirror.errors import WingmirrorError
from wingmirror.files import write_atomically
from wingmirror.wire.addresses import subscriber

_VERSION = 1
# About 100,000 bans.
_MAX_BYTES = 32 << 20


class Ban(msgspec.Struct, frozen=True):
    id: str
    name: str = ""
    reason: str = ""
    # An IPv4 address or an IPv6 /64 that is barred too, whoever calls from it.
    address: str | None = None
    since: str = ""


class _Header(msgspec.Struct):
    version: int


class _Stored(_Header):
    bans: list[Ban]


class Bans:
    """Only a change touches the file. It is read again first, as servers may share one."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self._index([] if path is None else _read(path))

    def all(self) -> list[Ban]:
        return list(self._by_id.values())

    def against(self, player_id: str, address: str) -> Ban | None:
        return self._by_id.get(player_id) or self._by_address.get(subscriber(address))

    def add(self, ban: Ban) -> None:
        self._replace(ban.id, [ban])

    def remove(self, player_id: str) -> None:
        self._replace(player_id, [])

    def _replace(self, player_id: str, new: list[Ban]) -> None:
        old = self.all() if self._path is None else _read(self._path)
        bans = [ban for ban in old if ban.id != player_id] + new
        if self._path is not None:
            _write(self._path, bans)
        self._index(bans)

    def _index(self, bans: list[Ban]) -> None:
        self._by_id = {ban.id: ban for ban in bans}
        self._by_address = {ban.address: ban for ban in bans if ban.address}


def _read(path: Path) -> list[Ban]:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES)
        version = msgspec.json.decode(data, type=_Header).version
        if version > _VERSION:
            raise WingmirrorError(
                f"The bans in {path} are of version {version}, which is too new for this "
                "Wingmirror. Upgrade, or move the file away."
            )
        return msgspec.json.decode(data, type=_Stored).bans
    except FileNotFoundError:
        return []
    except OSError as error:
        raise WingmirrorError(
            f"Cannot read the bans in {path}: {error.strerror}. Give a file that you can read."
        ) from error
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise WingmirrorError(
            f"The bans in {path} are damaged ({error}). Mend the file, or delete it to lift them."
        ) from None


def _write(path: Path, bans: list[Ban]) -> None:
    data = msgspec.json.format(msgspec.json.encode(_Stored(_VERSION, bans))) + b"\n"
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(path, data, private=True)
    except OSError as error:
        raise WingmirrorError(
            f"Cannot keep the bans in {path}: {error.strerror}. Nothing was changed: "
            "make the folder writable, and try again."
        ) from error
