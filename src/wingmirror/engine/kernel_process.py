"""The child process that compiles kernels, since in a thread that would hold up every tick.

The child is this module run as a program. It puts each kernel in the cache as soon as it is done.
If its parent ends first, it finishes alone, so that a short script fills the cache too. Code that
it cannot keep goes to the parent through its output.
"""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import msgspec

from wingmirror.engine.kernel_cache import processor, turn_to_compile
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
        [sys.executable or "", "-P", "-m", __name__, *arguments],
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


def _compile(modules: list[str], folder: Path | None) -> Unkept:
    from wingmirror.engine.kernels import kernels_of

    kernels = [each for name in modules for each in kernels_of(name)]
    del os.environ["NUMBA_DISABLE_JIT"]
    os.environ.update(NUMBA_CPU_NAME=processor(), NUMBA_CPU_FEATURES="")
    unkept, why = {}, "no folder can be written in"
    for each in kernels:
        if each.entry.read() is not None:
            continue
        from wingmirror.engine.kernel_compiler import compile_code

        unkept[each.entry.digest] = code = compile_code(each.function, each.entry.digest)
        if folder is not None:
            try:
                each.entry.write(folder, code)
                del unkept[each.entry.digest]
            except OSError as error:
                why = error.strerror or str(error)
        if unkept and _is_orphan():
            break
    return unkept, why


def _is_orphan() -> bool:
    try:
        os.write(sys.stderr.fileno(), b"\n")
    except OSError:
        return True
    return False


def _run_child(folder: Path | None, modules: list[str]) -> None:
    # The pipe is kept for the answer, and whatever is printed goes to standard error.
    pipe = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    with turn_to_compile(folder):
        unkept = _compile(modules, folder)
    with suppress(OSError), os.fdopen(pipe, "wb") as file:
        file.write(msgspec.msgpack.encode(unkept))


if __name__ == "__main__":
    _run_child(Path(sys.argv[1]) if sys.argv[1] else None, sys.argv[2:])
