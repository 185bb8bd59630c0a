"""The servers that a player has joined. Their invites are secrets, so the file is private."""

from datetime import UTC, datetime
from pathlib import Path

import msgspec

from wingmirror.engine.transport import key_files
from wingmirror.engine.transport.invite import Invite
from wingmirror.errors import WingmirrorError
from wingmirror.files import locked, write_atomically

_VERSION = 1
KEPT_PER_GAME = 8


class RecentServer(msgspec.Struct, frozen=True):
    invite: str
    game: str
    joined: datetime

    def __repr__(self) -> str:
        return f"RecentServer(game={self.game!r}, ...)"


class _RecentFile(key_files.VersionedFile):
    # The latest comes first.
    servers: list[RecentServer] = []  # noqa: RUF012 - msgspec copies it


def recent_servers_path() -> Path:
    return key_files.home() / "recent.json"


class RecentServers:
    """One game's part of the file. A file that cannot be read is never written over."""

    def __init__(self, path: Path, game: str) -> None:
        self._path, self._game = path, game
        self.servers: list[RecentServer] = []
        # Why the list could not be read or saved, if it could not. That keeps nobody from playing.
        self.problem: str | None = None
        try:
            self.servers = [each for each in self._read() if each.game == game]
        except WingmirrorError as error:
            self.problem = str(error)

    def remember(self, invite: Invite) -> None:
        """Put a server first. It replaces its own older invites, even from another address."""
        now = datetime.now(UTC).replace(microsecond=0)
        self._replace(invite, [RecentServer(str(invite), self._game, now)])

    def forget(self, invite: Invite) -> None:
        self._replace(invite, [])

    def _replace(self, invite: Invite, first: list[RecentServer]) -> None:
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Another window may have changed the file since it was read.
            with locked(self._path):
                stored = self._read()
                own = [each for each in stored if each.game == self._game]
                kept = [each for each in own if not _is_same(Invite.parse(each.invite), invite)]
                servers = [*first, *kept][:KEPT_PER_GAME]
                others = [each for each in stored if each.game != self._game]
                data = key_files.encode(_RecentFile(_VERSION, [*servers, *others]))
                write_atomically(self._path, data, private=True)
            self.servers, self.problem = servers, None
        except OSError as error:
            self.problem = f"Cannot keep the recent servers in {self._path}: {error.strerror}."
        except WingmirrorError as error:
            self.problem = str(error)

    def _read(self) -> list[RecentServer]:
        path = self._path
        try:
            if not path.exists():
                return []
            text = key_files.read_or_create(path, lambda: _RecentFile(_VERSION))
            version = msgspec.json.decode(text, type=key_files.VersionedFile).version
            if version <= _VERSION:
                servers = msgspec.json.decode(text, type=_RecentFile).servers
                for each in servers:
                    Invite.parse(each.invite)
                return servers
        except OSError as error:
            why = f"Cannot read the recent servers in {path}: {error.strerror}."
        except (msgspec.DecodeError, RecursionError, UnicodeError, WingmirrorError):
            why = f"The recent servers in {path} are damaged. Delete the file to start a new list."
        else:
            why = f"The recent servers in {path} are from a later Wingmirror. Upgrade to use them."
        raise WingmirrorError(why)


def _is_same(first: Invite, second: Invite) -> bool:
    """Return whether two invites are to one server, even with a new address or secret."""
    if first.host_port == second.host_port:
        return True
    return (first.fingerprint, first.port) == (second.fingerprint, second.port)
