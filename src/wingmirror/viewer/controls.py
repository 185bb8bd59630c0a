"""Tracks which actions the player is holding, and names each action's buttons for the screen."""

from typing import NamedTuple

from wingmirror.presentation.buttons import is_pad, label_of
from wingmirror.viewer.settings import Preferences


class Sticks(NamedTuple):
    """A gamepad's axes after the dead zone. Sticks run from -1 to 1, and triggers from 0 to 1."""

    forward: float = 0.0
    left: float = 0.0
    look_left: float = 0.0
    look_down: float = 0.0
    throttle: float = 0.0
    brake: float = 0.0


class Controls:
    """The buttons that are down and the position of the sticks, for a game to build inputs from."""

    def __init__(self, preferences: Preferences) -> None:
        self._preferences = preferences
        self._down: set[str] = set()
        self.sticks = Sticks()

    def press(self, button: str) -> None:
        self._down.add(button)

    def release(self, button: str) -> None:
        self._down.discard(button)

    def release_all(self) -> None:
        self._down.clear()
        self.sticks = Sticks()

    def holds(self, action: str) -> bool:
        """Return whether any button that is bound to the action is down."""
        return not self._down.isdisjoint(self._preferences.bindings[action])


class KeyNames:
    """Gives the labels of an action's buttons, for whichever device the player last used."""

    def __init__(self, preferences: Preferences) -> None:
        self._preferences = preferences
        self.on_pad = False
        self.has_pad = False
        # The label on each key of this keyboard, by the key's name on a US one.
        self.printed: dict[str, str] = {}

    def of(self, action: str) -> str:
        """Return the label of the action's first button on the device in use, or "" if none."""
        buttons = self._preferences.bindings.get(action, ())
        return next((self._label(each) for each in buttons if is_pad(each) == self.on_pad), "")

    def all_of(self, action: str) -> tuple[str, ...]:
        """Return the labels of all the action's buttons, with the gamepad's last."""
        buttons = sorted(self._preferences.bindings[action], key=is_pad)
        return tuple(self._label(each, in_full=True) for each in buttons)

    def either(self, key: str, pad: str) -> str:
        """Return `pad` if the player last used a gamepad, and otherwise `key`."""
        return pad if self.on_pad else key

    def _label(self, button: str, in_full: bool = False) -> str:
        label = self.printed.get(button) or label_of(button)
        return f"Pad {label}" if in_full and is_pad(button) and "Pad" not in label else label
