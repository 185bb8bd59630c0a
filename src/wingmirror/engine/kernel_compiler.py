"""All use of numba: turning a kernel into machine code as bytes, and those bytes into a function.

This calls numba's private methods, as its own cache does, which is why pyproject.toml pins it.
"""

import pickle
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any, cast, get_args, get_origin, get_type_hints

import numba
from numba.core import serialize, types
from numba.core.compiler import CompileResult
from numba.core.runtime.nrt import rtsys
from numba.extending import register_jitable

from wingmirror.engine.kernel_cache import OPTIONS, argument_hints, globals_used
from wingmirror.engine.kernel_records import Records, dtype_of


def compile_code(function: FunctionType, digest: str) -> bytes:
    """Compile a kernel for the types in its annotations."""
    for value in globals_used(function):
        if isinstance(value, FunctionType):
            _let_kernels_call(value)
    # The name becomes a symbol, which must differ from those that other processes have compiled.
    function.__qualname__ = f"{function.__name__}_{digest}"
    dispatcher = _dispatcher(function)
    dispatcher.compile(tuple(map(_type_of, argument_hints(function))))
    [result] = dispatcher.overloads.values()
    if result.library.has_dynamic_globals:
        raise TypeError(f"{function.__name__} uses a large global array: pass it as an argument")
    return cast("bytes", serialize.dumps(result._reduce()))


def load_code(function: FunctionType, code: bytes) -> Callable[..., Any]:
    """Return a kernel as a compiled function, given what `compile_code` made of it."""
    dispatcher = _dispatcher(function)
    # Numba's own cache would load all of its compiler here, where its runtime is enough.
    rtsys.initialize(dispatcher.targetctx)
    dispatcher.add_overload(CompileResult._rebuild(dispatcher.targetctx, *pickle.loads(code)))
    dispatcher.disable_compile()
    return cast("Callable[..., Any]", dispatcher)


def _dispatcher(function: FunctionType) -> Any:
    return cast("Any", numba.njit)(**OPTIONS)(function)


@cache
def _let_kernels_call(function: FunctionType) -> None:
    register_jitable(**OPTIONS)(function)


def _type_of(hint: Any) -> Any:
    """Return numba's type for an annotation."""
    if hasattr(hint, "__metadata__"):
        name, axes = hint.__metadata__
        return types.Array(getattr(types, name), axes, "C")
    if get_origin(hint) is Records:
        return types.Array(numba.from_dtype(dtype_of(*get_args(hint))), 1, "C")
    if issubclass(hint, tuple):
        parts = get_type_hints(hint, include_extras=True).values()
        return types.BaseTuple.from_types([_type_of(part) for part in parts], hint)
    return {int: types.int64, float: types.float64, bool: types.boolean}[hint]
