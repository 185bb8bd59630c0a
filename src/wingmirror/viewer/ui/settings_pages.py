"""The menu pages on which the player changes settings and rebinds keys."""

from functools import partial
from typing import get_args

from wingmirror.engine import DT
from wingmirror.engine.client.settings import MAX_INPUT_DELAY_TICKS
from wingmirror.presentation.buttons import BINDABLE
from wingmirror.viewer.controls import KeyNames
from wingmirror.viewer.settings import (
    MAX_DRAW_DISTANCE,
    MAX_FIELD_OF_VIEW,
    MIN_DRAW_DISTANCE,
    MIN_FIELD_OF_VIEW,
    Preferences,
    Shadows,
)
from wingmirror.viewer.ui import style
from wingmirror.viewer.ui.menu import Callback, MenuColumn, MenuItem, Page


def settings_page(preferences: Preferences, open_keys: Callback, back: Callback) -> Page:
    def share(label: str, table: str, key: str, low: float, high: float) -> MenuItem:
        value = getattr(getattr(preferences.settings, table), key)

        def on_adjust(step: int) -> None:
            preferences.change(table, **{key: round(min(max(value + step / 10, low), high), 2)})

        return MenuItem(label, value=f"{value * 100:.0f} %", on_adjust=on_adjust)

    def switch(label: str, table: str, key: str, *options: object) -> MenuItem:
        value = getattr(getattr(preferences.settings, table), key)
        shown = value if options else "on" if value else "off"
        options = options or (False, True)

        def on_adjust(step: int) -> None:
            preferences.change(
                table, **{key: options[(options.index(value) + step) % len(options)]}
            )

        return MenuItem(label, value=shown, on_adjust=on_adjust)

    def graphics(label: str, key: str, unit: str, notch: int, low: int, high: int) -> MenuItem:
        value = getattr(preferences.settings.graphics, key)

        def on_adjust(step: int) -> None:
            preferences.change("graphics", **{key: min(max(value + step * notch, low), high)})

        return MenuItem(label, value=f"{value}{unit}", on_adjust=on_adjust)

    delay = preferences.settings.network.input_delay_ticks

    def adjust_delay(step: int) -> None:
        ticks = min(max(delay + step, 0), MAX_INPUT_DELAY_TICKS)
        preferences.change("network", input_delay_ticks=ticks)

    rows = (
        MenuItem("Keys and buttons", open_keys),
        share("Volume", "sound", "volume", 0.0, 1.0),
        switch("Full screen", "window", "fullscreen"),
        share("Size of text", "window", "scale", 0.5, 2.0),
        switch("Speed in", "window", "units", "km/h", "mph"),
        share("Mouse speed", "mouse", "sensitivity", 0.1, 5.0),
        switch("Invert the mouse", "mouse", "invert"),
        share("Right stick speed", "gamepad", "sensitivity", 0.1, 5.0),
        switch("Invert the right stick", "gamepad", "invert"),
        MenuItem("Input delay", value=f"{delay * DT * 1000:.0f} ms", on_adjust=adjust_delay),
        switch("Shadows", "graphics", "shadows", *get_args(Shadows)),
        graphics("Draw distance", "draw_distance", " m", 50, MIN_DRAW_DISTANCE, MAX_DRAW_DISTANCE),
        graphics("Field of view", "field_of_view", "°", 4, MIN_FIELD_OF_VIEW, MAX_FIELD_OF_VIEW),
    )
    return Page("Settings", (MenuColumn(rows),), buttons=(MenuItem("Back", back),), width=440)


class KeysPage:
    """Builds the page of key bindings, and binds the next button once an action is chosen."""

    def __init__(self, preferences: Preferences, keys: KeyNames, back: Callback) -> None:
        self._preferences, self._keys, self._back = preferences, keys, back
        # The action that is waiting for its new button.
        self._waiting: str | None = None

    def __call__(self) -> Page:
        text = "Choose an action, then press its new key or button."
        if self._waiting is not None:
            text = f"Press a key or a button. {self._keys.either('Esc', 'Start')} cancels."
        elif not self._keys.has_pad:
            text += " No gamepad is plugged in."
        buttons = MenuItem("Defaults", self._preferences.restore_keys), MenuItem("Back", self._back)
        rows = MenuColumn(tuple(map(self._row, self._preferences.actions)))
        return Page(
            "Keys and buttons", (rows,), text, buttons, 680, "table", on_button=self._listen
        )

    def _row(self, action: str) -> MenuItem:
        label = self._preferences.actions[action].label
        wait = partial(setattr, self, "_waiting", action)
        if action == self._waiting:
            return MenuItem(label, wait, "waiting…")
        caps = self._keys.all_of(action)
        return MenuItem(label, wait, "" if caps else "not bound", style.BAD, caps)

    def _listen(self, button: str) -> bool:
        if self._waiting is None:
            return False
        if button in BINDABLE:
            self._preferences.bind(self._waiting, button)
        self._waiting = None
        return True
