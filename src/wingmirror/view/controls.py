"""Turns the keys that are down into an Input. Keys are named for their place on a US keyboard."""

import math

from wingmirror import Input
from wingmirror.engine import Entity
from wingmirror.game.vehicles import Vehicle

_FORWARD, _BACK = {"w", "arrow_up"}, {"s", "arrow_down"}
_LEFT, _RIGHT = {"a", "arrow_left"}, {"d", "arrow_right"}
_SPRINT = {"lshift", "rshift"}
_JUMP, _USE = "space", "e"


def hint_for(character: Entity, is_city: bool, mouse_captured: bool) -> list[str]:
    """The keys that are known to do something. Any others are for a game's caption to name."""
    if is_city:
        keys = ["WASD  move", "Mouse  look", "Shift  sprint", "Space  jump, handbrake", "E  use"]
    elif isinstance(character, Vehicle):
        keys = ["WASD  drive", "Mouse  look", "Space  handbrake"]
    else:
        keys = ["WASD  move", "Mouse  look"]
    if mouse_captured:
        return [*keys, "Esc  free the mouse"]
    return [*keys, "Click  take the mouse", "Esc  quit"]


class Controls:
    def __init__(self) -> None:
        self._down: set[str] = set()

    def press(self, key: str) -> bool:
        """Returns whether this is a new press, and not the keyboard repeating a held key."""
        new = key not in self._down
        self._down.add(key)
        return new

    def release(self, key: str) -> None:
        self._down.discard(key)

    def release_all(self) -> None:
        self._down.clear()

    def input(self, yaw: float) -> Input:
        """Both the driving and the walking values, for a camera that faces along `yaw`."""
        forward, left = self._axis(_FORWARD, _BACK), self._axis(_LEFT, _RIGHT)
        pace = 1 / max(math.hypot(forward, left), 1)
        cos, sin = math.cos(yaw) * pace, math.sin(yaw) * pace
        return Input(
            throttle=forward,
            steer=left,
            handbrake=_JUMP in self._down,
            move_x=forward * cos - left * sin,
            move_y=forward * sin + left * cos,
            sprint=bool(self._down & _SPRINT),
            jump=_JUMP in self._down,
            use=_USE in self._down,
        )

    def _axis(self, positive: set[str], negative: set[str]) -> float:
        return float(bool(self._down & positive) - bool(self._down & negative))
