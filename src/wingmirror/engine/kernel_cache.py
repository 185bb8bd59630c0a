"""The compiled kernels on disk: a file for each, which can be found without importing numba.

A file ends in a checksum of its code and of all that the code was compiled from. So one that is
damaged or out of date counts as missing, and is replaced. Loading it could crash the process.
"""

import os
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from enum import EnumMeta
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np
import xxhash

from wingmirror.engine.kernel_records import Records, dtype_of
from wingmirror.files import locked, write_atomically

# Counting references to arrays, or passing a tuple of arrays in a real call, would cost more than
# most of these functions do. So there is no counting, and every call is inlined.
OPTIONS = {
    "_nrt": False,
    "nogil": True,
    "forceinline": True,
    "boundscheck": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}

_BESIDE_THE_PACKAGE = Path(__file__).parent / "__pycache__"
_CHECKSUM_BYTES = 8
# A process that has been compiling for this many seconds is not waited for any longer.
_TURN_TIMEOUT = 300.0


class CacheEntry:
    """The place of one kernel's code in the cache."""

    def __init__(self, function: FunctionType) -> None:
        self.name = f"{function.__module__}.{function.__name__}"
        self._file_name = f"{self.name}.{sys.implementation.cache_tag}.kernel"
        sources = [self.name, _toolchain(), *map(_describe_type, argument_hints(function))]
        sources += map(_describe_global, (function, *globals_used(function)))
        self.digest = xxhash.xxh3_64_hexdigest(repr(sources).encode())

    def read(self) -> bytes | None:
        """Return the code from the first folder that has it intact and up to date."""
        for folder in _folders():
            with suppress(OSError):
                content = (folder / self._file_name).read_bytes()
                code = content[:-_CHECKSUM_BYTES]
                if content[-_CHECKSUM_BYTES:] == self._checksum(code):
                    return code
        return None

    def write(self, folder: Path, code: bytes) -> None:
        """Keep the code in a folder, or raise `OSError`."""
        write_atomically(folder / self._file_name, code + self._checksum(code))

    def _checksum(self, code: bytes) -> bytes:
        return xxhash.xxh3_64_digest(self.digest.encode() + code)


def writable_folder() -> Path | None:
    """Return the folder for new code, having made it, or None if there can be none."""
    for folder in _folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            # On Windows, `tempfile` would try for hours in a folder that it may not write in.
            probe = folder / f".{os.getpid()}.tmp"
            probe.touch()
            probe.unlink(missing_ok=True)
            return folder
    return None


@contextmanager
def turn_to_compile(folder: Path | None) -> Iterator[None]:
    """Wait until no other process is compiling into a folder, and keep others waiting."""
    with ExitStack() as stack:
        if folder is not None:
            # Without the lock, the worst that happens is that work is done twice.
            with suppress(OSError):
                stack.enter_context(locked(folder / "kernels", _TURN_TIMEOUT))
        yield


def _folders() -> Iterator[Path]:
    # Installs of different versions may share a folder, and must not replace each other's files.
    install = f"wingmirror-{xxhash.xxh32_hexdigest(os.fsencode(_BESIDE_THE_PACKAGE))}"
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen, install).absolute()
    yield _BESIDE_THE_PACKAGE
    users = os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME")
    # The tilde stays if the user has no home.
    if (folder := Path(users or os.path.expanduser("~/.cache"), install)).is_absolute():  # noqa: PTH111
        yield folder


# What compiled code depends on


def processor() -> str:
    """Return the class of processor to compile for.

    It is a wide one, since an image or a bundle is built on one machine and runs on many. On an
    x86 without AVX2, their code counts as missing.
    """
    extensions = np.show_config("dicts").get("SIMD Extensions", {})
    usable = {*extensions.get("baseline", ()), *extensions.get("found", ())}
    return "x86-64-v3" if usable & {"X86_V3", "AVX2"} else "generic"


def argument_hints(function: FunctionType) -> list[Any]:
    """Return the annotations of a function's arguments."""
    hints = get_type_hints(function, include_extras=True)
    return [hint for name, hint in hints.items() if name != "return"]


def globals_used(function: FunctionType) -> list[object]:
    """Return the globals that a function names, and those of each function that it comes to."""
    found: list[object] = []
    functions = [function]
    for each in functions:
        for name in each.__code__.co_names:
            value = each.__globals__.get(name)
            if isinstance(value, ModuleType) and value.__name__.startswith("wingmirror"):
                raise TypeError(f"{each.__name__} must import what it uses of {name} by name")
            if isinstance(value, FunctionType) and value not in functions:
                functions.append(value)
            found.append(value)
    return found


@cache
def _toolchain() -> object:
    from importlib.metadata import version

    return version("numba"), np.__version__, sysconfig.get_platform(), processor(), OPTIONS


def _describe_global(value: object) -> object:
    if isinstance(value, FunctionType):
        return _describe_function(value)
    if isinstance(value, np.ndarray):
        return value.dtype, value.tolist()
    if isinstance(value, EnumMeta):
        return dict(value.__members__)
    if isinstance(value, type):
        return value.__module__, value.__name__, getattr(value, "_fields", None)
    if isinstance(value, int | float | str | bytes | tuple | np.generic):
        return value
    return getattr(value, "__name__", None)


@cache
def _describe_function(function: FunctionType) -> str:
    code = function.__code__
    arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return repr((code.co_code, code.co_consts, code.co_names, arguments, function.__defaults__))


@cache
def _describe_type(hint: Any) -> str:
    if hasattr(hint, "__metadata__"):
        return repr(hint.__metadata__)
    if get_origin(hint) is Records:
        return repr(dtype_of(*get_args(hint)))
    parts = get_type_hints(hint, include_extras=True).values()
    return repr([_describe_global(hint), *map(_describe_type, parts)])
