"""Reads and writes the files that a user keeps, and that several processes may share."""

import errno
import json
import os
import secrets
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

# A lock is held for one read and one write, so a process that keeps it this long has hung.
_LOCK_TIMEOUT = 3.0
# Another server, or a virus scanner, has a file open for less than this many seconds.
_READER_TIMEOUT = 1.0


def decode_text(data: bytes) -> str:
    """Decode UTF-8, UTF-16 or UTF-32, with or without a byte order mark.

    Without a mark, the text must start with ASCII, as JSON does. Raises `UnicodeDecodeError`.
    """
    return data.decode(json.detect_encoding(data))


def write_atomically(path: Path, data: bytes, *, private: bool = False) -> None:
    """Replace `path` with `data`, or raise `OSError` and leave it as it was.

    A private file can be read by its owner alone, from the moment that it is created.
    """
    if path.exists() and not path.is_file():
        # A device or a pipe, such as /dev/stdout, must be written to and never replaced.
        path.write_bytes(data)
        return
    target = Path(os.path.realpath(path))
    # It goes beside the target, because a rename is atomic only within one file system.
    temporary = target.with_name(f".{secrets.token_hex(8)}.tmp")
    mode = 0o600 if private else 0o666
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        _replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)


def _replace(source: Path, target: Path) -> None:
    """Rename a file over another. Windows refuses while anything reads that, so this waits."""
    deadline = time.perf_counter() + _READER_TIMEOUT
    while True:
        try:
            source.replace(target)
        except PermissionError:
            if sys.platform != "win32" or time.perf_counter() > deadline:
                raise
            time.sleep(0.005)
        else:
            return


@contextmanager
def locked(path: Path, timeout: float = _LOCK_TIMEOUT) -> Iterator[None]:
    """Hold a lock, so that processes take turns to change a file. Raises `OSError`.

    The lock is on an empty file beside it, since writing replaces the file itself. The system
    releases the lock of a process that is killed.
    """
    target = Path(os.path.realpath(path))
    lock = os.open(target.with_name(f".{target.name}.lock"), os.O_RDWR | os.O_CREAT, 0o600)
    try:
        start = time.perf_counter()
        while not _try_lock(lock):
            if (waited := time.perf_counter() - start) > timeout:
                raise TimeoutError(errno.ETIMEDOUT, "another process keeps it locked")
            time.sleep(min(0.002 + waited / 100, 0.2))
        yield
    finally:
        os.close(lock)


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
