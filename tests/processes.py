"""Python processes that a test can send Ctrl-C and SIGTERM to, on Windows too.

There a signal reaches a process only through a console that it shares with the tests. So the
process watches a file instead, and raises in itself the signal whose number appears in it.
"""

import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

IS_WINDOWS = sys.platform == "win32"
needs_posix = pytest.mark.skipif(IS_WINDOWS, reason="Windows has no such terminal, file or signal")

_WATCH = """
def watch(path={path!r}):
    import pathlib, signal, time
    while True:
        for file in pathlib.Path(path).iterdir():
            file.rmdir()
            signal.raise_signal(int(file.name))
        time.sleep(0.05)
import threading; threading.Thread(target=watch, daemon=True).start()
"""


class _Watching(subprocess.Popen):
    def __init__(self, code, arguments, **how):
        self._folder = tempfile.TemporaryDirectory()
        code = _WATCH.format(path=self._folder.name) + code
        super().__init__([sys.executable, "-c", code, *arguments], **how)

    def send_signal(self, number):
        Path(self._folder.name, str(int(number))).mkdir()

    def terminate(self):
        self.send_signal(15)


def start_python(code, arguments, **how):
    """Start `python -c code arguments`, as `subprocess.Popen` does."""
    if IS_WINDOWS:
        return _Watching(code, arguments, **how)
    return subprocess.Popen([sys.executable, "-c", code, *arguments], **how)


def is_private(path):
    """Return whether only its owner can read a file. On Windows that is up to its folder."""
    return IS_WINDOWS or stat.S_IMODE(path.stat().st_mode) == 0o600
