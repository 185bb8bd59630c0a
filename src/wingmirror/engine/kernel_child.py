"""The program that `kernel_process.py` runs, which compiles the kernels of some modules.

It puts each kernel in the cache as soon as it is done. If its parent ends first, it finishes alone,
so that a short script fills the cache too. Code that it cannot keep goes to the parent through its
output.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

import msgspec

from wingmirror.engine.kernel_cache import processor, turn_to_compile
from wingmirror.engine.kernel_process import Unkept
from wingmirror.engine.kernels import kernels_of


def _compile(modules: list[str], folder: Path | None) -> Unkept:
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
