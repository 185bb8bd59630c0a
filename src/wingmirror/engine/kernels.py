"""Kernels: the loops of a server's tick that grow with the players, compiled by numba.

A kernel is a plain Python function over numbers and arrays, and so is each function that it calls.
It is compiled for the types in its annotations, once for each install. It allocates nothing, so
its caller brings the arrays to write in. Indices are checked. A client runs no kernel, and so never
imports numba.

To set a breakpoint in a kernel, set the environment variable `NUMBA_DISABLE_JIT=1`. Kernels then
run as the Python that they are: far slower, but with the same results and without numba.

For the results to be the same, mind where NumPy's scalars differ from compiled code. A number from
an array of a small type keeps that type, so widen it with `np.int64` before any arithmetic that
might not fit. And the sum of two NumPy booleans is their `or`, so convert each with `int`.
"""

import logging
import os
from collections.abc import Callable, Iterator
from functools import cache, cached_property, update_wrapper
from types import CodeType, FunctionType, ModuleType
from typing import Annotated, Any, TypeVar, cast, get_args, get_origin, get_type_hints

import numpy as np
import xxhash
from numpy.typing import NDArray

from wingmirror.engine.kernel_records import Records, dtype_of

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

# Counting references to arrays, or passing a tuple of arrays in a real call, would cost more than
# most of these functions do. So there is no counting, and every call is inlined.
_OPTIONS = {
    "_nrt": False,
    "forceinline": True,
    "boundscheck": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
_kernels: list["_Kernel"] = []
_log = logging.getLogger("wingmirror.server")


def kernel(function: F) -> F:
    """Make a function a kernel.

    Its arguments may be `int`, `float`, `bool`, the arrays above, `Records`, and named tuples of
    those. The functions that it calls need no decorator.
    """
    _kernels.append(_Kernel(cast("FunctionType", function)))
    return cast("F", _kernels[-1])


def load_kernels() -> None:
    """Compile or load each kernel that has been imported, so that no tick waits for one."""
    for each in _kernels:
        each.compiled  # noqa: B018


class _Kernel:
    def __init__(self, function: FunctionType) -> None:
        self._function = function
        update_wrapper(self, function)

    def __call__(self, *arguments: Any) -> Any:
        return self.compiled(*arguments)

    @cached_property
    def compiled(self) -> Any:
        if os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0"):
            # Compiled code does not warn of arithmetic on infinity and NaN, so nor should this.
            return np.errstate(all="ignore")(self._function)

        import numba

        from wingmirror.engine.kernel_cache import enable_cache

        function = self._function
        hints = get_type_hints(function, include_extras=True)
        signature = tuple(_type_of(hint) for name, hint in hints.items() if name != "return")
        # Numba's cache would miss a change to a function or a constant in another file.
        digest = xxhash.xxh3_64_hexdigest(repr([_OPTIONS, *_dependencies(function)]).encode())
        function.__qualname__ = f"{function.__name__}_{digest}"
        jit: Any = numba.njit
        compiled = jit(**_OPTIONS)(function)
        enable_cache(compiled)
        compiled.compile(signature)
        if compiled.stats.cache_misses:
            _say_why_it_is_slow()
        compiled.disable_compile()
        return compiled


@cache
def _say_why_it_is_slow() -> None:
    _log.info("compiling the kernels, which takes about twenty seconds", extra={"event": "compile"})


def _type_of(hint: Any) -> Any:
    """Return numba's type for an annotation."""
    from numba import from_dtype, types

    numba: Any = types
    if hasattr(hint, "__metadata__"):
        name, axes = hint.__metadata__
        return numba.Array(getattr(types, name), axes, "C")
    if get_origin(hint) is Records:
        return numba.Array(cast("Any", from_dtype)(dtype_of(*get_args(hint))), 1, "C")
    if issubclass(hint, tuple):
        parts = get_type_hints(hint, include_extras=True).values()
        return numba.BaseTuple.from_types([_type_of(part) for part in parts], hint)
    return {int: types.int64, float: types.float64, bool: types.boolean}[hint]


def _dependencies(function: FunctionType) -> Iterator[object]:
    """Yield all that a function's compiled code depends on, and register what it calls."""
    code: CodeType = function.__code__
    yield code.co_code, code.co_consts, code.co_names
    for name in code.co_names:
        value = function.__globals__.get(name)
        if isinstance(value, FunctionType):
            _let_kernels_call(value)
            yield from _dependencies(value)
        elif isinstance(value, np.ndarray):
            yield value.tolist()
        elif isinstance(value, ModuleType) and value.__name__.startswith("wingmirror"):
            raise TypeError(f"{function.__name__} must import what it uses of {name} by name")
        elif isinstance(value, int | float | tuple):
            yield value
        elif isinstance(value, type):
            yield getattr(value, "_fields", None)


@cache
def _let_kernels_call(function: FunctionType) -> None:
    from numba import extending

    register: Any = extending.register_jitable
    register(**_OPTIONS)(function)
