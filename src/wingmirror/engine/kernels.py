"""Kernels: the loops over many players or entities, on a server or a client, compiled by numba.

A kernel is a plain Python function over numbers and arrays, and so is each function that it calls.
It is compiled for the types in its annotations, once for each install. It allocates nothing, so
its caller brings the arrays to write in. Indices are checked.

A kernel that is not in the cache runs as the Python that it is: far slower, but with the same
results. Meanwhile a child process compiles it, and a thread then loads it. All of a kernel's state
is in its arguments, so it can change over between any two calls. Two environment variables alter
this: `WINGMIRROR_WAIT_FOR_KERNELS=1` waits for the compiler, and `NUMBA_DISABLE_JIT=1` keeps to
Python, so that a debugger can stop in a kernel.

For the results to be the same, mind where NumPy's scalars differ from compiled code. A number from
an array of a small type keeps that type, so widen it with `np.int64` before any arithmetic that
might not fit. And the sum of two NumPy booleans is their `or`, so convert each with `int`.
Python raises where compiled code does not: on `int` of infinity or NaN, and on dividing by zero.
"""

import atexit
import gc
import logging
import os
import re
import sys
import threading
from collections.abc import Callable
from functools import cached_property, update_wrapper
from importlib import import_module
from pathlib import Path
from types import FunctionType
from typing import Annotated, Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from wingmirror.engine.kernel_cache import CacheEntry, turn_to_compile, writable_folder
from wingmirror.errors import WingmirrorError

# The types of a kernel's arrays, which are in C order. A name ends in the number of axes.
Ints1 = Annotated[NDArray[np.int64], "int64", 1]
Ints2 = Annotated[NDArray[np.int64], "int64", 2]
Ints3 = Annotated[NDArray[np.int64], "int64", 3]
Floats1 = Annotated[NDArray[np.float64], "float64", 1]
Floats2 = Annotated[NDArray[np.float64], "float64", 2]
Int32s2 = Annotated[NDArray[np.int32], "int32", 2]
Int32s3 = Annotated[NDArray[np.int32], "int32", 3]
Float32s2 = Annotated[NDArray[np.float32], "float32", 2]
UInt16s1 = Annotated[NDArray[np.uint16], "uint16", 1]
UInt32s1 = Annotated[NDArray[np.uint32], "uint32", 1]
UInt32s2 = Annotated[NDArray[np.uint32], "uint32", 2]
Bytes1 = Annotated[NDArray[np.uint8], "uint8", 1]
Flags1 = Annotated[NDArray[np.bool_], "boolean", 1]

F = TypeVar("F", bound=Callable[..., Any])

WAIT_VARIABLE = "WINGMIRROR_WAIT_FOR_KERNELS"
_CACHE_FIX = "set NUMBA_CACHE_DIR to a folder that has room and that this user can write in"
# While a thread loads kernels, the tick waits this many seconds for the GIL, and not Python's 5 ms.
_SWITCH_INTERVAL = 0.0002

_kernels: list["_Kernel"] = []
_log = logging.getLogger("wingmirror.server")
# This is held while numba is in use, since to exit or fork in the middle of that could crash.
_loading = threading.RLock()
atexit.register(_loading.acquire)
if sys.platform != "win32":
    os.register_at_fork(
        before=_loading.acquire,
        after_in_parent=_loading.release,
        after_in_child=_loading.release,
    )


def kernel(function: F) -> F:
    """Make a function a kernel. It must be at the top level of a module other than `__main__`.

    Its arguments may be `int`, `float`, `bool`, the arrays above, `Records`, and named tuples of
    those. The functions that it calls need no decorator.
    """
    _kernels.append(_Kernel(cast("FunctionType", function)))
    return cast("F", _kernels[-1])


def until_compiled(of: F) -> Callable[[F], F]:
    """Have a function run in place of a kernel's Python, to do the same quickly with NumPy."""

    def register(function: F) -> F:
        cast("_Kernel", of).uncompiled = function
        return function

    return register


def load_kernels(*, wait: bool = False) -> None:
    """Load each kernel that has been imported, and have those compiled that the cache lacks.

    With `wait`, all are compiled by the time that it returns, or it raises `WingmirrorError`.
    """
    wait = wait or _is_set(WAIT_VARIABLE)
    wanted = [each for each in _kernels if not (each.is_compiled if wait else each.is_seen_to)]
    for each in wanted:
        each.start_uncompiled()
    if not wanted or _is_set("NUMBA_DISABLE_JIT"):
        return
    if wait or not _missing(wanted):
        _load(_fetch(wanted, urgent=True))
    else:
        thread = threading.Thread(target=_change_over, args=(wanted,), name="kernels", daemon=True)
        thread.start()


def compile_kernels() -> tuple[int, int]:
    """Fill the cache. Return how many kernels the package has, and how many the cache lacked."""
    package = Path(__file__).parents[1]
    for path in sorted(package.rglob("*.py")):
        if re.search(rb"^@kernel\b", path.read_bytes(), re.MULTILINE):
            import_module(".".join(path.relative_to(package.parent).with_suffix("").parts))
    if missing := _missing(_kernels):
        if writable_folder() is None:
            raise WingmirrorError(f"there is nowhere to keep compiled code: {_CACHE_FIX}")
        _fetch(missing, urgent=True)
        if _missing(missing):
            raise WingmirrorError(f"the compiled code could not be kept: {_CACHE_FIX}")
    return len(_kernels), len(missing)


def kernels_of(module: str) -> list["_Kernel"]:
    """Import a module, and return the kernels that it defines."""
    import_module(module)
    return [each for each in _kernels if each.function.__module__ == module]


class _Kernel:
    def __init__(self, function: FunctionType) -> None:
        self.function = function
        self.uncompiled: Callable[..., Any] = function
        self.run: Callable[..., Any] = self._run_first
        self.is_seen_to = self.is_compiled = False
        update_wrapper(self, function)

    def __call__(self, *arguments: Any) -> Any:
        return self.run(*arguments)

    @cached_property
    def entry(self) -> CacheEntry:
        return CacheEntry(self.function)

    def start_uncompiled(self) -> None:
        if not self.is_seen_to:
            self.run, self.is_seen_to = self._run_uncompiled, True

    def _run_first(self, *arguments: Any) -> Any:
        load_kernels()
        return self.run(*arguments)

    def _run_uncompiled(self, *arguments: Any) -> Any:
        # Compiled code does not warn of arithmetic on infinity and NaN, so nor should this.
        with np.errstate(all="ignore"):
            return _as_python(self.uncompiled(*arguments))


def _as_python(result: Any) -> Any:
    """Return a result with Python's numbers in place of NumPy's, as compiled code does."""
    if type(result) is tuple:
        return tuple(map(_as_python, result))
    return result.item() if isinstance(result, np.number | np.bool_) else result


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "0") not in ("", "0")


def _missing(kernels: list[_Kernel]) -> list[_Kernel]:
    return [each for each in kernels if each.entry.read() is None]


def _fetch(kernels: list[_Kernel], *, urgent: bool) -> dict[_Kernel, bytes]:
    """Return each kernel's code, from the cache or else by waiting for a compiler."""
    unkept: dict[str, bytes] = {}
    if _missing(kernels):
        meanwhile = "" if urgent else " in the background, and running more slowly until then"
        _log.info("compiling the kernels%s", meanwhile, extra={"event": "compile"})
        folder = writable_folder()
        # Waiting here, and not only in the child, saves many starts from making a process each.
        with turn_to_compile(folder):
            missing = _missing(kernels)
        if missing:
            from wingmirror.engine.kernel_process import compile_in_child

            modules = sorted({each.function.__module__ for each in missing})
            unkept, why = compile_in_child(modules, folder, urgent=urgent)
            if unkept:
                message = "compiled code cannot be kept (%s), so each start compiles it: %s"
                _log.warning(message, why, _CACHE_FIX, extra={"event": "no_cache"})
    codes = {}
    for each in kernels:
        if (code := unkept.get(each.entry.digest) or each.entry.read()) is None:
            raise WingmirrorError(f"{each.entry.name} has changed on disk: start the program again")
        codes[each] = code
    return codes


def _load(codes: dict[_Kernel, bytes]) -> None:
    with _loading:
        from wingmirror.engine.kernel_compiler import load_code

        for each, code in codes.items():
            if not each.is_compiled:
                each.run, each.is_compiled = load_code(each.function, code), True


def _change_over(kernels: list[_Kernel]) -> None:
    """Wait for the compiler, and load its code while the ticks go on. This runs in a thread."""
    try:
        codes = _fetch(kernels, urgent=False)
    except WingmirrorError as error:
        _log.warning("the kernels stay slow, since %s", error, extra={"event": "no_compile"})
        return
    with _loading:
        usual = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_INTERVAL)
        try:
            _load(codes)
        finally:
            sys.setswitchinterval(usual)
    # If what was loaded at the start is exempt from collections, so should numba be: it is large.
    if gc.get_freeze_count():
        gc.freeze()
    _log.info("the kernels are compiled", extra={"event": "compiled"})
