"""A save on disk: one SQLite file, in the format that docs/saves.md gives.

The file is read whole when it is opened, and stays locked until it is closed. After that only a
thread of its own touches the disk, so a slow or a full one never holds up a tick. Each write is
one transaction, so the file always holds the game as it was at one checkpoint.
"""

import logging
import os
import secrets
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import TypeVar

from wingmirror.engine.sim.store import Changes, Entries
from wingmirror.errors import WingmirrorError

VERSION = 1
APPLICATION_ID = int.from_bytes(b"WMsv")
_SCHEMA = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
    "CREATE TABLE save (game TEXT NOT NULL)",
    "CREATE TABLE entries (table_name TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL,"
    " PRIMARY KEY (table_name, key)) WITHOUT ROWID",
)
# A thread must win the interpreter's lock back after each statement, which takes 5 ms from a busy
# server. So one statement writes many rows: this many, to stay under SQLite's 999 parameters.
_ROWS_PER_STATEMENT = 333
# A server that has just been killed may hold its lock for a moment longer.
_LOCK_WAIT_SECONDS = 1.0
_COMPLAINT_SECONDS = 60.0

T = TypeVar("T")
log = logging.getLogger("wingmirror.server")


class SaveInUseError(WingmirrorError):
    """Another server has the save open."""


class _DamagedError(Exception):
    """SQLite can read the file, but what it holds is wrong."""


class SaveFile:
    """An open save. Call its methods from one thread, the one that runs the ticks."""

    def __init__(self, path: Path | str, game: str) -> None:
        """Open a game's save, or create it. A file that is refused is left as it was."""
        self.path, self._game = Path(os.path.realpath(path)), game
        # Why the latest write failed, if it did. What it held goes with the next.
        self.problem: str | None = None
        try:
            self._database, self.entries = _open(self.path, game)
            self._stat = self.path.stat()
        except (OSError, sqlite3.Error, _DamagedError, UnicodeError) as error:
            raise _not_opened(self.path, error) from None
        self._writer = ThreadPoolExecutor(1, "save")
        # What the writer has yet to take, and what it has taken but could not write.
        self._waiting: Changes = {}
        self._unwritten: Changes = {}
        self._lock = threading.Lock()
        self._complained_at = 0.0
        self._is_closed = False

    def write(self, changes: Changes) -> None:
        """Start writing a checkpoint, and return at once."""
        for (name, key), data in changes.items():
            if data is None:
                self.entries.get(name, {}).pop(key, None)
            else:
                self.entries.setdefault(name, {})[key] = data
        with self._lock:
            # Checkpoints that wait for a slow disk merge, so they cannot pile up.
            is_queued = bool(self._waiting)
            self._waiting |= changes
        if (changes or self.problem) and not is_queued:
            self._writer.submit(self._write_waiting)

    def wait(self) -> None:
        """Wait until the writer has dealt with every checkpoint so far."""
        self._writer.submit(self._write_waiting).result()

    def back_up(self, path: Path | str) -> Future[Path]:
        """Start writing the latest checkpoint to a new file. The future gives its path.

        It is made from memory, so it also rescues a game whose own save cannot be written.
        """
        entries = {name: dict(table) for name, table in self.entries.items()}
        thread = ThreadPoolExecutor(1, "backup")
        future = thread.submit(_write_backup, Path(path).absolute(), self._game, entries)
        thread.shutdown(wait=False)
        return future

    def close(self) -> None:
        """Finish writing and unlock the file. This raises if the last checkpoint is not in it."""
        if self._is_closed:
            return
        self._is_closed = True
        self._writer.shutdown()
        self._write_waiting()
        self._database.close()
        if self.problem:
            raise WingmirrorError(
                f"the save {self.path} could not be written ({self.problem}), so it holds the game "
                "as it was before that began: make room, or fix the disk"
            )

    def _write_waiting(self) -> None:
        with self._lock:
            self._unwritten |= self._waiting
            self._waiting = {}
        if not self._unwritten:
            return
        try:
            if not os.path.samestat(self._stat, self.path.stat()):
                raise OSError("another file has taken its place")
            with _transaction(self._database):
                _write(self._database, self._unwritten)
        except (OSError, sqlite3.Error) as error:
            self._complain(_reason(error))
            return
        if self.problem:
            log.info("The save %s is up to date again", self.path, extra={"event": "save_resumed"})
        self._unwritten, self.problem = {}, None

    def _complain(self, problem: str) -> None:
        now = time.perf_counter()
        if self.problem is None or now - self._complained_at > _COMPLAINT_SECONDS:
            self._complained_at = now
            log.error(
                "The save %s cannot be written (%s). The game goes on, and is saved as soon as it "
                "can be. The console's `backup FILE` writes it somewhere else.",
                self.path,
                problem,
                extra={"event": "save_failed", "reason": problem},
            )
        self.problem = problem


@contextmanager
def opened_save(path: Path | str | None, game: str) -> Iterator[SaveFile | None]:
    """Open a save, if one is given, and close it again only if the block raises."""
    file = None if path is None else SaveFile(path, game)
    try:
        yield file
    except BaseException:
        if file is not None:
            file.close()
        raise


@contextmanager
def _transaction(database: sqlite3.Connection) -> Iterator[None]:
    # A full disk can stop even a rollback, which must then be finished first.
    database.rollback()
    database.execute("BEGIN EXCLUSIVE")
    try:
        yield
        database.commit()
    except BaseException:
        with suppress(sqlite3.Error):
            database.rollback()
        raise


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(path, _LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False)


def _open(path: Path, game: str) -> tuple[sqlite3.Connection, Entries]:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
    elif not path.is_file():
        raise OSError("it is not a file")
    elif not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)):
        raise OSError("it or its folder is read-only")
    # SQLite takes a file of one byte for an empty one, and would write over it.
    is_new = not (path.exists() and path.stat().st_size)
    database = _connect(path)
    try:
        # The lock that the first transaction takes is then kept. The system releases it if the
        # process is killed.
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
        database.execute("PRAGMA trusted_schema = OFF")
        with _transaction(database):
            # It is also empty if SQLite has just undone the creation of it that a crash cut short.
            is_empty = not database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]
            if is_empty and (is_new or not path.stat().st_size):
                _create(database, game)
            _check(database, path, game)
            return database, _read(database)
    except BaseException:
        database.close()
        raise


def _create(database: sqlite3.Connection, game: str) -> None:
    for statement in _SCHEMA:
        database.execute(statement)
    database.execute("INSERT INTO save VALUES (?)", (game,))


def _check(database: sqlite3.Connection, path: Path, game: str) -> None:
    """Raise an error unless this is a sound save of the game, in a version that is known."""
    if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise WingmirrorError(f"{path} is not a Wingmirror save: choose another file")
    version = database.execute("PRAGMA user_version").fetchone()[0]
    if version > VERSION:
        raise WingmirrorError(
            f"the save {path} is of version {version}, and this Wingmirror reads up to {VERSION}: "
            "upgrade Wingmirror, or choose another save"
        )
    if version < 1 or database.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
        raise _DamagedError("it fails SQLite's check")
    games = [name for (name,) in database.execute("SELECT game FROM save LIMIT 2")]
    if len(games) != 1:
        raise _DamagedError("it does not name its game")
    if games != [game]:
        raise WingmirrorError(
            f"the save {path} is of the game {games[0]!r:.60}, and not of {game!r}: "
            "choose another save"
        )


def _read(database: sqlite3.Connection) -> Entries:
    entries: Entries = {}
    query = "SELECT table_name, key, CAST(value AS BLOB), json_valid(value) FROM entries"
    for name, key, data, is_json in database.execute(query):
        if not (is_json and isinstance(name, str) and isinstance(key, str)):
            raise _DamagedError(f"the entry {key!r:.60} of the table {name!r:.60} is not JSON")
        entries.setdefault(name, {})[key] = data
    return entries


def _batches(rows: Sequence[T]) -> Iterator[Sequence[T]]:
    return (rows[n : n + _ROWS_PER_STATEMENT] for n in range(0, len(rows), _ROWS_PER_STATEMENT))


def _write(database: sqlite3.Connection, changes: Changes) -> None:
    rows = [(*at, data.decode()) for at, data in changes.items() if data is not None]
    for batch in _batches(rows):
        values = ", ".join(["(?, ?, ?)"] * len(batch))
        database.execute(f"INSERT OR REPLACE INTO entries VALUES {values}", [*chain(*batch)])
    deleted: dict[str, list[str]] = {}
    for (name, key), data in changes.items():
        if data is None:
            deleted.setdefault(name, []).append(key)
    for name, keys in deleted.items():
        for some in _batches(keys):
            marks = ", ".join("?" * len(some))
            where = f"table_name = ? AND key IN ({marks})"
            database.execute(f"DELETE FROM entries WHERE {where}", [name, *some])


def _write_backup(path: Path, game: str, entries: Entries) -> Path:
    temporary = path.parent / f".{secrets.token_hex(8)}.tmp"
    changes: Changes = {(n, key): data for n, each in entries.items() for key, data in each.items()}
    try:
        if os.path.lexists(path):
            raise WingmirrorError(f"{path} exists, and a backup replaces nothing: give a new name")
        with closing(_connect(temporary)) as database, _transaction(database):
            _create(database, game)
            _write(database, changes)
        temporary.rename(path)
    except (OSError, sqlite3.Error, ValueError) as error:
        raise WingmirrorError(
            f"the backup {path} cannot be written ({_reason(error)}): give a file in a folder that "
            "exists and has room"
        ) from None
    finally:
        with suppress(OSError, ValueError):
            temporary.unlink()
    return path


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)


def _not_opened(path: Path, error: Exception) -> WingmirrorError:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return SaveInUseError(
            f"the save {path} is open in another server or program: stop that one, or choose "
            "another save"
        )
    of_the_disk = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY")
    if isinstance(error, OSError) or name.startswith(of_the_disk):
        return WingmirrorError(
            f"the save {path} cannot be opened ({_reason(error)}): choose a file that can be "
            "written with --save FILE, or keep none with --no-save"
        )
    return WingmirrorError(
        f"the save {path} is damaged, or is not a save ({error}). It has been left as it is: put a "
        "backup in its place, or move it away to start afresh"
    )
