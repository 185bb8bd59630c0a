"""A player's settings: the layout of `settings.toml`, and loading, changing and saving it."""

import os
import re
import zlib
from collections.abc import Callable, Iterable, Mapping, MutableMapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, cast

import msgspec
import platformdirs
import tomlkit
from msgspec import Meta, Struct, defstruct, structs
from tomlkit.exceptions import TOMLKitError

from wingmirror.engine.client.settings import MAX_INPUT_DELAY_TICKS
from wingmirror.engine.protocol.names import checked_name
from wingmirror.errors import WingmirrorError
from wingmirror.files import write_atomically
from wingmirror.presentation import Action
from wingmirror.presentation.buttons import BINDABLE, is_pad
from wingmirror.settings_file import plain_key, read_settings, suggestion
from wingmirror.toml_text import parse

S = TypeVar("S", bound=Struct)
Sensitivity = Annotated[float, Meta(ge=0.1, le=5)]
# A game's actions, and the buttons that each is bound to, by the action's name.
Actions = Mapping[str, Action]
Bindings = dict[str, tuple[str, ...]]

_HEADER = """\
# Wingmirror's settings. The pause menu changes them too, and keeps your comments.
# Remove a line to go back to its default. Keys go by their place on a US keyboard.

"""
_GAME_HEADER = """\
# The keys that you have changed in one game. Remove a line to go back to its default.

"""
MIN_DRAW_DISTANCE, MAX_DRAW_DISTANCE = 100, 600
MIN_FIELD_OF_VIEW, MAX_FIELD_OF_VIEW = 40, 100
# With "auto", shadows are high on a graphics card and low with a software renderer.
Shadows = Literal["auto", "high", "low", "off"]


class WindowSettings(Struct, frozen=True):
    width: Annotated[int, Meta(ge=320, le=16384)] = 1280
    height: Annotated[int, Meta(ge=240, le=16384)] = 720
    fullscreen: bool = False
    # The size of text and panels, relative to the size that suits the window.
    scale: Annotated[float, Meta(ge=0.5, le=2)] = 1.0
    units: Literal["km/h", "mph"] = "km/h"
    help_at_start: bool = True


class GraphicsSettings(Struct, frozen=True):
    shadows: Shadows = "auto"
    draw_distance: Annotated[int, Meta(ge=MIN_DRAW_DISTANCE, le=MAX_DRAW_DISTANCE)] = 600
    # In degrees, from the bottom of the window to its top.
    field_of_view: Annotated[int, Meta(ge=MIN_FIELD_OF_VIEW, le=MAX_FIELD_OF_VIEW)] = 52


class SoundSettings(Struct, frozen=True):
    volume: Annotated[float, Meta(ge=0, le=1)] = 0.8


class MouseSettings(Struct, frozen=True):
    sensitivity: Sensitivity = 1.0
    invert: bool = False


class GamepadSettings(Struct, frozen=True):
    sensitivity: Sensitivity = 1.0
    invert: bool = False
    # The fraction of a stick's travel that is ignored, because a worn stick rests off centre.
    dead_zone: Annotated[float, Meta(ge=0, le=0.9)] = 0.18


class NetworkSettings(Struct, frozen=True):
    input_delay_ticks: Annotated[int, Meta(ge=0, le=MAX_INPUT_DELAY_TICKS)] = 0


def bindings_of(actions: Actions, keys: Any) -> Bindings:
    """Return each action's buttons, given the file's `[keys]` table.

    An action that is not in the table has its default buttons, less any that another has taken.
    """
    chosen: Bindings = {
        action: tuple(button.strip().lower() for button in buttons)
        for action, buttons in structs.asdict(keys).items()
        if buttons is not None and action in actions
    }
    taken = {button for buttons in chosen.values() for button in buttons}
    return {
        name: chosen.get(name, tuple(button for button in action.buttons if button not in taken))
        for name, action in actions.items()
    }


def _check_keys(actions: Actions, keys: Any) -> None:
    """Raise ValueError if a button is unknown, or is bound to two actions."""
    owners: dict[str, str] = {}
    for action, buttons in bindings_of(actions, keys).items():
        for button in buttons:
            if button not in BINDABLE:
                names = (n for n in reversed(BINDABLE) if button in n.split("_") and not is_pad(n))
                guess = next(names, button)
                fix = suggestion(guess, BINDABLE, "use a name such as w, space, mouse1 or pad_a.")
                raise ValueError(f"`{action}` cannot be bound to {button[:20]!r}: {fix}")
            if owners.setdefault(button, action) != action:
                both = f"`{owners[button]}` and `{action}`"
                raise ValueError(f"{button!r} is bound to both {both}: take it from one.")


class PlayerSettings(Struct, frozen=True):
    version: int = 1
    # The name is empty until the first start picks one.
    name: str = ""
    # The looks chosen on the start screen, counted from 1. With 0 they are left to the server.
    outfit: Annotated[int, Meta(ge=0, le=1000)] = 0
    window: WindowSettings = WindowSettings()
    graphics: GraphicsSettings = GraphicsSettings()
    sound: SoundSettings = SoundSettings()
    mouse: MouseSettings = MouseSettings()
    gamepad: GamepadSettings = GamepadSettings()
    network: NetworkSettings = NetworkSettings()
    # The game's actions decide what this table holds: see `_with_keys`.
    keys: Any = None

    def __post_init__(self) -> None:
        if self.name:
            checked_name(self.name)


class GameSettings(Struct, frozen=True):
    """The file of a game that has actions of its own."""

    version: int = 1
    help_at_start: bool = True
    keys: Any = None


def _with_keys(layout: type[S], actions: Actions, others: Iterable[str] = ()) -> type[S]:
    """Return a file's layout with a `[keys]` table of these actions, which also allows `others`."""
    buttons: Any = Annotated[tuple[str, ...], Meta(max_length=8)] | None
    keys = defstruct(
        "Keys",
        [(name, buttons, None) for name in (*actions, *others)],
        namespace={"__post_init__": lambda self: _check_keys(actions, self)},
        frozen=True,
    )
    whole = defstruct("Settings", [("keys", keys, keys())], bases=(layout,), frozen=True)
    return cast(type[S], whole)


def settings_path() -> Path:
    """Return the settings file's path, in $WINGMIRROR_HOME or else the user's config folder."""
    home = os.environ.get("WINGMIRROR_HOME")
    folder = Path(home) if home else platformdirs.user_config_path("wingmirror", appauthor=False)
    return folder / "settings.toml"


def game_settings_path(game_name: str) -> Path:
    """Return the path of the file that holds one game's keys, beside the settings file."""
    stem = re.sub(r"[^a-z0-9_-]", "_", game_name.lower())[:40]
    if stem != game_name:
        stem += f"-{zlib.crc32(game_name.encode(errors='replace')):08x}"
    return settings_path().with_name(f"game-{stem}.toml")


class _SettingsFile:
    """The values in one file, or the defaults if it does not exist."""

    def __init__(self, path: Path | None, layout: type[Struct], header: str) -> None:
        self._path, self._layout, self._header = path, layout, header
        exists = path is not None and os.access(path, os.F_OK)
        self.values: Any = read_settings(path, layout) if path and exists else layout()

    def change(self, table: str | None, values: dict[str, Any]) -> None:
        if table is not None:
            values = {table: structs.replace(getattr(self.values, table), **values)}
        self.values = structs.replace(self.values, **values)

    def save(self, table: str | None, values: dict[str, Any], keys: Bindings) -> str | None:
        """Write only these values into the file as it is now, to keep the player's own edits.

        A value of None is removed. A new file starts with `keys`. Return why it failed, if it did.
        """
        if (path := self._path) is None:
            return None
        try:
            if path.exists():
                read_settings(path, self._layout)
                document = tomlkit.parse(parse(path.read_bytes()).text)
            else:
                whole = msgspec.to_builtins(self.values) | {"keys": keys}
                document = tomlkit.parse(self._header + tomlkit.dumps(whole))
            target = document if table is None else document.setdefault(_spelt(document, table), {})
            for key, value in values.items():
                if value is None:
                    target.pop(_spelt(target, key), None)
                else:
                    target[_spelt(target, key)] = value
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, tomlkit.dumps(document).encode())
        except OSError as error:
            return (
                f"Cannot save the settings in {path}: {error.strerror}. "
                "Set WINGMIRROR_HOME to a folder that you can write."
            )
        except (WingmirrorError, TOMLKitError) as error:
            return f"The settings were not saved. {error}"
        return None


class Preferences:
    """The player's current settings and key bindings. Each change is saved at once."""

    def __init__(
        self, actions: Actions, path: Path | None = None, game_path: Path | None = None
    ) -> None:
        """Load the files that exist. With no path, use the defaults and save nothing.

        The keys are kept in the file at `game_path` if there is one, and else with the settings.
        """
        self.actions, self.path = actions, path
        # Why a change could not be saved, or what else the player should know about the files.
        self.problem: str | None = None
        self.on_change: list[Callable[[], None]] = []
        if game_path is None:
            self._main = _SettingsFile(path, _with_keys(PlayerSettings, actions), _HEADER)
            self._keys = self._main
        else:
            self._main = _SettingsFile(path, PlayerSettings, _HEADER)
            # A game's actions change as it is developed, which must not keep it from starting.
            keys = _SettingsFile(game_path, GameSettings, "").values.keys
            gone = {plain_key(key) for key in keys} - set(actions) if isinstance(keys, dict) else ()
            if gone:
                self.problem = f"This game has no action {min(gone)[:40]!r}: see {game_path}."
            layout = _with_keys(GameSettings, actions, sorted(gone))
            self._keys = _SettingsFile(game_path, layout, _GAME_HEADER)
        self.settings: PlayerSettings = self._main.values
        self.bindings = bindings_of(actions, self._keys.values.keys)

    def change(self, table: str | None, **values: Any) -> None:
        """Set values in a table of the settings, or at their top if `table` is None, and save."""
        self._change(self._keys if table == "keys" else self._main, table, values)

    def _change(self, file: _SettingsFile, table: str | None, values: dict[str, Any]) -> None:
        file.change(table, values)
        self.settings = self._main.values
        self.bindings = bindings_of(self.actions, self._keys.values.keys)
        # A game's own file holds only changes, so that it follows the game's new defaults.
        keys = self.bindings if self._keys is self._main else {}
        self.problem = file.save(table, values, keys) or self.problem
        for call in self.on_change:
            call()

    def take_first_help(self) -> bool:
        """Return whether to show the help at this start, and note that it has been shown."""
        table = "window" if self._keys is self._main else None
        wanted: bool = (self.settings.window if table else self._keys.values).help_at_start
        if wanted:
            self._change(self._keys, table, {"help_at_start": False})
        return wanted

    def bind(self, action: str, button: str) -> None:
        """Make this the action's only button on its device, and take it from any other action."""
        values = {
            other: tuple(each for each in buttons if each != button)
            for other, buttons in self.bindings.items()
            if button in buttons
        }
        kept = (each for each in self.bindings[action] if is_pad(each) != is_pad(button))
        self._change(self._keys, "keys", values | {action: (button, *kept)})

    def restore_keys(self) -> None:
        self._change(self._keys, "keys", dict.fromkeys(self.actions))


def _spelt(table: MutableMapping[str, Any], key: str) -> str:
    """Return a key as the file spells it, since the reader accepts several spellings."""
    return next((each for each in table if plain_key(each) == key), key)
