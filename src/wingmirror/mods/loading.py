"""Finding and running a mod's file."""

import linecache
import os
import sys
from importlib.util import decode_source
from io import StringIO
from pathlib import Path
from types import ModuleType

from wingmirror.errors import WingmirrorError
from wingmirror.files import decode_text
from wingmirror.mods.city import City
from wingmirror.mods.mod import Mod, loading_for

SHIPPED = ("races", "derby", "dealer")


def mod_file(source: str | os.PathLike[str]) -> Path:
    """Return the file of a mod that is given by its path, or by the name of a shipped one."""
    if source in SHIPPED:
        return Path(__file__).with_name("shipped") / f"{source}.py"
    if not isinstance(source, str | os.PathLike):
        raise WingmirrorError(f"{source!r:.40} is not a mod: give a Mod, or the path of its file")
    path = Path(source)
    try:
        # Opening a pipe would wait for ever.
        if path.exists() and not path.is_file():
            raise WingmirrorError(f"The mod {path} is not a file. Name a Python file.")
        path.open("rb").close()
    except (OSError, ValueError) as error:
        why = getattr(error, "strerror", None) or error
        raise WingmirrorError(f"Cannot read the mod {path}: {why}. Name a Python file.") from None
    return path.absolute()


def _source_of(path: Path) -> str:
    """Read a file as Python would, or else as Windows' editors and shells save it."""
    data = path.read_bytes()
    if b"\0" in data:
        data = decode_text(data).encode()
    try:
        return decode_source(data)
    except (SyntaxError, UnicodeDecodeError):
        return decode_source(data.decode("cp1252").encode())


def run_file(path: Path, city: City) -> Mod:
    """Run a mod's file afresh, and return its `Mod`. Whatever the file raises is passed on."""
    # This goes round the import system, whose cache misses an edit made within the same second.
    source = _source_of(path)
    code = compile(source, str(path), "exec", dont_inherit=True)
    # Tracebacks quote the lines that run, and not those that the file has been given since.
    linecache.cache[str(path)] = len(source), None, list(StringIO(source)), str(path)
    module = ModuleType(f"wingmirror_mod_{path.stem}")
    module.__file__ = str(path)
    # Dataclasses look their module up here.
    sys.modules[module.__name__] = module
    token = loading_for.set(city)
    try:
        exec(code, vars(module))
    finally:
        loading_for.reset(token)
    mods = {value for value in vars(module).values() if isinstance(value, Mod)}
    if len(mods) != 1:
        raise WingmirrorError(
            f'{path} makes {len(mods)} mods: give it one line such as mod = Mod("{path.stem}")'
        )
    return mods.pop()
