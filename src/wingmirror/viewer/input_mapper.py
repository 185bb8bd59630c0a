"""Makes a game's input from its bindings, the buttons that are held and the gamepad's sticks."""

import math
from typing import Any

from wingmirror.engine import Game
from wingmirror.engine.sim.fields import Field, input_fields
from wingmirror.presentation import Action, Aim, Axis, Move
from wingmirror.presentation.bindings import Bindings
from wingmirror.viewer.controls import Controls, Sticks


class InputMapper:
    def __init__(self, game: Game, bindings: Bindings) -> None:
        self._class, self._fields = game.input, input_fields(game.input)
        self._bindings: list[tuple[Any, Any]] = list(bindings.items())
        # Whether any field needs to be told where the player aims.
        self.aims = any(isinstance(each, Aim) for each in bindings.values())
        # The value of each whole number or choice that an action steps through, and whether that
        # action was held when last seen.
        self._stepped: dict[str, tuple[int, bool]] = {}

    def input_of(
        self, controls: Controls, yaw: float, aim: tuple[float, float] = (0.0, 0.0)
    ) -> Any:
        """Return the input, given the camera's `yaw`, and the yaw and the pitch of the `aim`."""
        values: dict[str, Any] = {}
        holds, sticks = controls.holds, controls.sticks
        for key, binding in self._bindings:
            if isinstance(binding, Action):
                values[key] = self._pressed(key, holds(binding.name))
            elif isinstance(binding, Axis):
                push = holds(binding.more.name) - holds(binding.less.name)
                values[key] = _scaled(self._fields[key], push or _stick(binding, sticks))
            elif isinstance(binding, Move):
                forward = holds(binding.forward.name) - holds(binding.back.name) or sticks.forward
                left = holds(binding.left.name) - holds(binding.right.name) or sticks.left
                pace = 1 / max(math.hypot(forward, left), 1)
                cos, sin = math.cos(yaw) * pace, math.sin(yaw) * pace
                values[key[0]] = forward * cos - left * sin
                values[key[1]] = forward * sin + left * cos
            else:
                values[key] = math.remainder(aim[0], math.tau) if binding.angle == "yaw" else aim[1]
        return self._class(**values)

    def _pressed(self, name: str, is_held: bool) -> Any:
        field = self._fields[name]
        if field.type is bool:
            return is_held != field.default
        if field.type is float:
            return field.high if is_held else field.default
        value, was_held = self._stepped.get(name, (field.default, False))
        if is_held and not was_held:
            value = value + 1 if value < field.high else int(field.low)
        self._stepped[name] = value, is_held
        return field.type(value)


def _stick(axis: Axis, sticks: Sticks) -> float:
    if axis.stick is None:
        return 0.0
    if axis.stick == "triggers":
        push = sticks.throttle - sticks.brake
    else:
        push = sticks.left if axis.stick in ("left", "right") else sticks.forward
        push *= -1 if axis.stick in ("right", "down") else 1
    return math.copysign(abs(push) ** axis.curve, push)


def _scaled(field: Field, push: float) -> Any:
    """Return a field's value for a push from -1 to 1, where 0 gives its default."""
    value = field.default + abs(push) * ((field.high if push > 0 else field.low) - field.default)
    return value if field.type is float else field.type(round(value))
