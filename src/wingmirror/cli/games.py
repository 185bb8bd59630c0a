"""Finds the game that `--game` names, and its level."""

import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from wingmirror.city.game import CITY
from wingmirror.cli.terminal import prints_to_stderr
from wingmirror.engine import Game
from wingmirror.errors import WingmirrorError


def load_game(reference: str | None) -> Game:
    """Return the game that `--game` names, or the city. What its own code raises is passed on."""
    if reference is None:
        return CITY
    source, _, name = reference.rpartition(":")
    file = game_file(reference)
    is_module = all(part.replace("-", "_").isidentifier() for part in source.split("."))
    if not (name.isidentifier() and (file or is_module)):
        raise WingmirrorError(f"--game needs module:name or path/to/file.py:name, not {reference}")
    with prints_to_stderr():
        module = _import_file(file) if file else _import_module(source)
        if not hasattr(module, name):
            games = [each for each, value in vars(module).items() if isinstance(value, Game)]
            fix = f"Choose: {', '.join(games)}." if games else f"Add {name} = Game(...) to it."
            where = getattr(module, "__file__", None) or source
            raise WingmirrorError(f"There is no {name!r} in {where}. {fix}")
        game = getattr(module, name)
    if not isinstance(game, Game):
        raise WingmirrorError(
            f"{reference} is of type {type(game).__name__}, not a Game. "
            "Name what wingmirror.engine.Game(...) returned."
        )
    return game


def game_file(reference: str | None) -> Path | None:
    """Return the file that `--game` names, if it names a file and not a module."""
    source = (reference or "").rpartition(":")[0]
    return Path(source) if source.endswith(".py") else None


def load_level(game: Game, path: Path) -> Any:
    if game.levels.load is None:
        raise WingmirrorError(
            f"The game {game.name} has no level files. Leave out --level, "
            "or declare its level as Levels(load=...)."
        )
    try:
        return game.levels.load(path)
    except OSError as error:
        if error.filename not in (path, str(path)):
            raise
        raise WingmirrorError(f"Cannot read the level {path}: {error.strerror}.") from error


def _import_module(name: str) -> ModuleType:
    sys.path.insert(0, str(Path.cwd()))
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        # If the missing module is one that the game itself imports, keep the traceback.
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise WingmirrorError(
            f"There is no module {name}, here or installed. "
            "Run this from its folder, or give --game path/to/file.py:name."
        ) from error


def _import_file(path: Path) -> ModuleType:
    try:
        path.open("rb").close()
    except OSError as error:
        raise WingmirrorError(f"Cannot read the game {path}: {error.strerror}.") from error
    # As for a script, the modules beside it can be imported, and can import it.
    path = path.resolve()
    sys.path.insert(0, str(path.parent))
    name = f"_game_{path.stem}" if path.stem in sys.modules else path.stem
    spec = spec_from_file_location(name, path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
