"""Starts a child process to compile kernels, since in a thread that would hold up every tick."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import msgspec

from wingmirror.errors import WingmirrorError

# On a core that it shares with a busy server, this leaves it a quarter. With less, a server that
# is slow for want of its kernels would stay so for many minutes.
_NICENESS = 5
# The code that is not in the cache, by its digest, and the reason why it is not.
Unkept = tuple[dict[str, bytes], str]


def compile_in_child(modules: list[str], folder: Path | None, *, urgent: bool) -> Unkept:
    """Compile what the cache lacks of some modules' kernels into a folder, and wait for that."""
    try:
        with _start([str(folder or ""), *modules], urgent) as child:
            output, errors = child.communicate()
    except OSError as error:
        raise WingmirrorError(f"the kernels' compiler could not be started: {error}") from None
    with suppress(msgspec.DecodeError):
        return msgspec.msgpack.decode(output, type=Unkept)
    said = errors.decode(errors="replace").strip()
    raise WingmirrorError(f"the kernels' compiler ended with status {child.returncode}. {said}")


def _start(arguments: list[str], urgent: bool) -> "subprocess.Popen[bytes]":
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(str(Path(each).absolute()) for each in sys.path if each),
        "OPENBLAS_NUM_THREADS": "1",
        # Whatever the child imports, it must not start a compiler of its own.
        "NUMBA_DISABLE_JIT": "1",
    }
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | (
            0 if urgent else subprocess.BELOW_NORMAL_PRIORITY_CLASS
        )
    # It shares no stream with its parent, or whoever reads the parent's would wait for it too.
    child = subprocess.Popen(
        [sys.executable or "", "-P", "-m", "wingmirror.engine.kernel_child", *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=environment,
        creationflags=flags,
        # In the background it is spared the Ctrl-C that ends its parent.
        process_group=None if urgent or sys.platform == "win32" else 0,
    )
    if sys.platform != "win32" and not urgent:
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, child.pid, os.nice(0) + _NICENESS)
    return child
