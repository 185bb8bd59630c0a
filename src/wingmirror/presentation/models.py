"""Declares what a kind or a level looks like: glTF models, their moving nodes, and plain shapes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from wingmirror.engine import Kind, Solid
from wingmirror.presentation.checks import (
    Colour,
    File,
    beside_caller,
    check_colour,
    check_number,
    check_point,
    check_word,
    require,
)
from wingmirror.vectors import ZERO, Vec

# The name of a field, or a function that is given a `DrawnEntity` and returns a number.
Amount = str | Callable[[Any], float]
# A colour, or a function that is given a `DrawnEntity` and returns one.
Tint = Colour | Callable[[Any], Colour]


def _check_amount(what: str, amount: object) -> None:
    is_right = isinstance(amount, str) or callable(amount)
    require(is_right, what, amount, "give the name of a field, or a function of the entity")


def _check_names(what: str, names: object) -> None:
    is_right = isinstance(names, list | tuple) and all(isinstance(each, str) for each in names)
    require(is_right, what, names, "give a list of names")


@dataclass(frozen=True)
class Turn:
    """Turns a node by `amount` times `scale` radians, about an axis in the entity's axes."""

    amount: Amount
    axis: Vec = (0.0, 0.0, 1.0)
    scale: float = 1.0

    def __post_init__(self) -> None:
        _check_amount("a Turn's amount", self.amount)
        check_point("a Turn's axis", self.axis)
        require(any(self.axis), "a Turn's axis", self.axis, "give a direction, such as (0, 0, 1)")
        check_number("a Turn's scale", self.scale)


@dataclass(frozen=True)
class Slide:
    """Moves a node by `amount` times the vector `along`, in the entity's axes."""

    amount: Amount
    along: Vec = (0.0, 0.0, 1.0)

    def __post_init__(self) -> None:
        _check_amount("a Slide's amount", self.amount)
        check_point("a Slide's direction", self.along)


@dataclass(frozen=True)
class Show:
    """Draws a node only while `amount` is not zero."""

    amount: Amount

    def __post_init__(self) -> None:
        _check_amount("a Show's amount", self.amount)


@dataclass(frozen=True)
class Clip:
    """An animation, at `speed` times its own pace. One that does not loop stays at its end."""

    name: str
    speed: float = 1.0
    loops: bool = True

    def __post_init__(self) -> None:
        require(isinstance(self.name, str), "a Clip's name", self.name, "name an animation")
        check_number("a Clip's speed", self.speed)


@dataclass(frozen=True)
class Model:
    """A glTF file, whose front faces the entity's +x. A relative path starts beside your module."""

    file: File
    _: KW_ONLY
    scale: float = 1.0
    heading: float = 0.0
    # Where its origin is in the entity's axes. With None, it stands where its kind does.
    offset: Vec | None = None
    # The tint multiplies the colours of the materials or nodes in `tinted`, or else of all.
    tint: Tint | None = None
    tinted: Sequence[str] | None = None
    # These nodes roll with the distance driven, and those in front turn by `steering` radians.
    wheels: Sequence[str] = ()
    steering: Amount | None = None
    nodes: Mapping[str, Turn | Slide | Show] = field(default_factory=dict)
    # The name of an animation or a `Clip`, or a function that returns either, or None for no pose.
    animation: str | Clip | Callable[[Any], str | Clip | None] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "file", beside_caller("a Model's file", self.file))
        check_number("a Model's scale", self.scale, 1e-6, 1e6)
        check_number("a Model's heading", self.heading)
        check_point("a Model's offset", ZERO if self.offset is None else self.offset)
        if not (self.tint is None or callable(self.tint)):
            check_colour("a Model's tint", self.tint)
        _check_names("a Model's tinted", () if self.tinted is None else self.tinted)
        _check_names("a Model's wheels", self.wheels)
        if self.steering is not None:
            _check_amount("a Model's steering", self.steering)
        fix = "give a dict from each node's name to a Turn, a Slide or a Show"
        require(isinstance(self.nodes, Mapping), "a Model's nodes", self.nodes, fix)
        for name, motion in self.nodes.items():
            require(isinstance(motion, Turn | Slide | Show), f"the node {name!r}", motion, fix)
        require(
            isinstance(self.animation, str | Clip | None) or callable(self.animation),
            "a Model's animation",
            self.animation,
            "give the name of one, or a function of the entity that returns a name",
        )

    def check_fields(self, kind: Kind) -> None:
        """Raise an error if the model follows a field that clients do not get for this kind."""
        for amount in (self.steering, *(motion.amount for motion in self.nodes.values())):
            if isinstance(amount, str):
                what = f"a field that the model of {kind.name!r} follows"
                check_word(what, amount, ["speed", *kind.replicated])


@dataclass(frozen=True)
class Shape:
    """Any part of a `Solid`, such as a `Box`, drawn in a colour. It is only for show."""

    part: Any
    colour: Tint

    def __post_init__(self) -> None:
        require(hasattr(self.part, "half"), "a Shape's part", self.part, "give a Box or its like")
        Solid([self.part], 1.0)
        if not callable(self.colour):
            check_colour("a Shape's colour", self.colour)


# A kind is drawn as a model, as shapes, as several of either, or with None not at all.
Look = Model | Shape | Sequence[Model | Shape] | None


def pieces_of(look: Look) -> Sequence[Model | Shape]:
    """Return the models and shapes that make up a look."""
    return () if look is None else (look,) if isinstance(look, Model | Shape) else look
