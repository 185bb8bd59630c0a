"""Declares which keys, mouse buttons and gamepad controls set each field of a game's input."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from wingmirror.engine.sim.fields import input_fields
from wingmirror.presentation.buttons import BINDABLE, MENU_BUTTONS
from wingmirror.presentation.checks import check_number, check_word, one_of, require

# The analogue controls of a gamepad, and what help calls each.
STICKS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("left", "right", "up", "down"), ("Left stick",)),
    "triggers": ("RT", "LT"),
}
_MAX_BUTTONS = 8


@dataclass(frozen=True, init=False)
class Action:
    """Something that a player can bind buttons to: its label in menus, and its default buttons.

    Its `name` is its key in the player's settings, and by default follows from the label.
    """

    label: str
    buttons: tuple[str, ...]
    name: str

    def __init__(self, label: str, *buttons: str, name: str | None = None) -> None:
        fix = 'give its label and then its buttons, as in Action("Jump", "space", "pad_a")'
        require(isinstance(label, str) and label.strip(), "an Action's label", label, fix)
        require(buttons or label not in BINDABLE, "an Action's label", label, fix)
        for button in buttons:
            what = f"a button of {label!r}"
            require(isinstance(button, str), what, button, fix)
            require(button not in MENU_BUTTONS, what, button, "it always opens the menu")
            require(button in BINDABLE, what, button, _guess(button))
        require(len(buttons) <= _MAX_BUTTONS, f"the buttons of {label!r}", buttons, "give up to 8")
        name = re.sub(r"\W+", "_", label.lower()).strip("_") if name is None else name
        is_plain = isinstance(name, str) and re.fullmatch(r"\w+", name) and name == name.lower()
        require(is_plain, f"the name of {label!r}", name, "give name= one word in lower case")
        vars(self).update(label=label, buttons=buttons, name=name)


def _guess(button: str) -> str:
    for spelling in (button.lower(), f"arrow_{button.lower()}"):
        if spelling in BINDABLE:
            return f"did you mean {spelling!r}?"
    fix = one_of(button, BINDABLE)
    return fix if fix.endswith("?") else "use a name such as w, space, mouse1 or pad_a"


def _check_actions(binding: object, *actions: object) -> None:
    for action in actions:
        what, fix = f"a way of {type(binding).__name__}", 'give an Action("Label", "key")'
        require(isinstance(action, Action), what, action, fix)


@dataclass(frozen=True)
class Axis:
    """Sets a number to the top of its range, or to the bottom, while one of two actions is held.

    `stick` is the way in which the left stick raises it, or "triggers". A `curve` above 1 makes
    the stick finer near its centre.
    """

    more: Action
    less: Action
    stick: Literal["left", "right", "up", "down", "triggers"] | None = None
    curve: float = 1.0
    # What help calls the stick's part, by default the two actions' labels.
    label: str = ""

    def __post_init__(self) -> None:
        _check_actions(self, self.more, self.less)
        if self.stick is not None:
            check_word("an Axis's stick", self.stick, STICKS)
        check_number("an Axis's curve", self.curve, 0.1, 10)


FORWARD = Action("Forward", "w", "arrow_up")
BACK = Action("Back", "s", "arrow_down")
LEFT = Action("Left", "a", "arrow_left")
RIGHT = Action("Right", "d", "arrow_right")


@dataclass(frozen=True)
class Move:
    """Sets two fields to a direction in the world's x and y, in which forward is the camera's.

    The direction is at most 1 long. The left stick sets it too.
    """

    forward: Action = FORWARD
    back: Action = BACK
    left: Action = LEFT
    right: Action = RIGHT
    label: str = "Move"

    def __post_init__(self) -> None:
        _check_actions(self, self.forward, self.back, self.left, self.right)


@dataclass(frozen=True)
class Aim:
    """Sets a field to the heading, or the upward pitch, in which the player aims.

    That is where the camera looks, or towards the pointer with a camera that leaves it free.
    """

    angle: Literal["yaw", "pitch"] = "yaw"

    def __post_init__(self) -> None:
        check_word("an Aim's angle", self.angle, ("yaw", "pitch"))


Binding = Action | Axis | Move | Aim
# Each field's binding, by its name. A `Move` goes under the names of its x and its y.
Bindings = Mapping[str | tuple[str, str], Binding]


def actions_in(binding: Binding) -> Iterator[Action]:
    match binding:
        case Action():
            yield binding
        case Axis():
            yield from (binding.more, binding.less)
        case Move():
            yield from (binding.forward, binding.left, binding.back, binding.right)


def check_bindings(bindings: Bindings, input_class: type) -> None:
    """Raise an error if a binding names no field of the input, or cannot set the one it names."""
    fields, seen = input_fields(input_class), set()
    for key, binding in bindings.items():
        for name in (key,) if isinstance(key, str) else key:
            check_word(f"a bound field of {input_class.__name__}", name, fields)
            require(name not in seen, "a bound field", name, "it is bound twice, so remove one")
            seen.add(name)
            field, what = fields[name], f"the binding of {name!r}"
            if field.type is bool:
                fix = "a flag or a press takes an Action"
                require(isinstance(binding, Action), what, type(binding), fix)
            elif isinstance(binding, Move | Aim):
                most = 1 if isinstance(binding, Move) else 3.14 if binding.angle == "yaw" else 1
                fits = field.type is float and field.low <= -most and field.high >= most
                require(
                    fits, what, type(binding), f"it needs a real from -{most} to {most} or more"
                )


_MOVES = (("move_x", "move_y"), ("x", "y"), ("walk_x", "walk_y"), ("dx", "dy"), ("east", "north"))
_USUAL: dict[str, Binding] = {
    **dict.fromkeys(("throttle", "gas", "accelerate"), Axis(FORWARD, BACK, "triggers")),
    **dict.fromkeys(("forward", "ahead"), Axis(FORWARD, BACK, "up")),
    **dict.fromkeys(("steer", "steering", "turn"), Axis(LEFT, RIGHT, "left")),
    **dict.fromkeys(("yaw", "aim", "aim_yaw", "heading"), Aim("yaw")),
    **dict.fromkeys(("pitch", "aim_pitch"), Aim("pitch")),
}
_USUAL_BUTTONS = {
    **dict.fromkeys(("jump", "handbrake", "brake"), ("space", "pad_a")),
    **dict.fromkeys(("sprint", "run", "boost"), ("shift", "pad_b")),
    **dict.fromkeys(("fire", "shoot", "throw", "attack"), ("mouse1", "pad_rb")),
    **dict.fromkeys(("use", "interact"), ("e", "pad_x")),
    "aim": ("mouse3", "pad_lb"),
}
# Other fields take the first of these that are free.
_PAIRS = ("ws", "da", "eq", "rf", "ik", "lj")
_KEYS = ("space", "shift", *"eqrfgcxzvb1234567890yuiophjklnm-=[];',./")
_PAD = tuple(f"pad_{name}" for name in ("a", "b", "x", "y", "rb", "lb", "ls", "rs"))


def default_bindings(input_class: type, reserved: Iterable[str] = ()) -> Bindings:
    """Return bindings for every field: the usual ones for the usual names, and then spare keys.

    The `reserved` buttons are not spare.
    """
    fields = input_fields(input_class)
    signed = [n for n, f in fields.items() if f.type is float and f.low <= -1 and f.high >= 1]
    bindings: dict[str | tuple[str, str], Binding] = {}
    if pair := next((each for each in _MOVES if set(each) <= set(signed)), ()):
        bindings[pair[0], pair[1]] = Move()
    for name in signed:
        usual, field = _USUAL.get(name), fields[name]
        if usual and (usual != Aim("yaw") or min(field.high, -field.low) >= 3.14):
            bindings[name] = usual
    usual_actions = [action for each in bindings.values() for action in actions_in(each)]
    taken = {*reserved, *(button for action in usual_actions for button in action.buttons)}

    def action(label: str, key: str, *choices: tuple[str, ...]) -> Action:
        free = (next((each for each in some if each not in taken), "") for some in choices)
        made = Action(label.replace("_", " ").capitalize(), *filter(None, free), name=key.lower())
        taken.update(made.buttons)
        return made

    rest = [name for name in fields if name not in bindings and name not in pair]
    wanted = {button for name in rest for button in _USUAL_BUTTONS.get(name, ())}
    spare_keys, spare_pad = (tuple(b for b in s if b not in wanted) for s in (_KEYS, _PAD))
    for name in rest:
        field, key = fields[name], f"input_{name}"
        if field.type is bool or field.default == field.low:
            first = _USUAL_BUTTONS.get(name, ())
            keys, pad = (*first[:1], *spare_keys), (*first[1:], *spare_pad)
            bindings[name] = action(name, key, keys, pad)
        else:
            keys = tuple(next((each for each in _PAIRS if not set(each) & (taken | wanted)), ""))
            bindings[name] = Axis(
                action(f"{name} up", f"{key}_up", (*keys[:1], *spare_keys)),
                action(f"{name} down", f"{key}_down", (*keys[1:], *spare_keys)),
                "up" if keys == ("w", "s") else "right" if keys == ("d", "a") else None,
            )
    return bindings
