"""The elements that a game's HUD function returns. Those at one place are stacked in order."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, get_args

from wingmirror.engine import Entity
from wingmirror.presentation.bindings import Action
from wingmirror.presentation.checks import (
    Colour,
    check_colour,
    check_number,
    check_word,
    is_point,
    require,
)
from wingmirror.vectors import Vec

Anchor = Literal["top left", "top", "top right", "middle", "bottom left", "bottom", "bottom right"]
_ANCHORS = get_args(Anchor)


def _check(name: str, at: str, colour: Colour | None) -> None:
    check_word(f"a {name}'s place", at, _ANCHORS)
    if colour is not None:
        check_colour(f"a {name}'s colour", colour)


@dataclass(frozen=True)
class Text:
    """A line or a paragraph, `size` points high. With a `key`, that action's button comes first."""

    text: object
    at: Anchor = "top"
    _: KW_ONLY
    size: float = 19
    colour: Colour | None = None
    background: Colour | None = None
    key: Action | None = None

    def __post_init__(self) -> None:
        _check("Text", self.at, self.colour)
        if self.background is not None:
            check_colour("a Text's background", self.background)
        check_number("a Text's size", self.size, 8, 120)
        require(isinstance(self.key, Action | None), "a Text's key", self.key, "give an Action")
        object.__setattr__(self, "text", str(self.text))


@dataclass(frozen=True)
class Bar:
    """A bar that is filled to `share`, from 0 to 1, under a label."""

    label: str
    share: float
    at: Anchor = "bottom"
    _: KW_ONLY
    colour: Colour | None = None

    def __post_init__(self) -> None:
        require(isinstance(self.label, str), "a Bar's label", self.label, "give Bar(label, share)")
        _check("Bar", self.at, self.colour)
        check_number("a Bar's share", self.share)


@dataclass(frozen=True)
class Panel:
    """A paragraph under a coloured title, with a short `note`, such as a time, beside that."""

    title: str
    text: str = ""
    at: Anchor = "top left"
    _: KW_ONLY
    note: str = ""
    colour: Colour | None = None

    def __post_init__(self) -> None:
        _check("Panel", self.at, self.colour)
        vars(self).update(title=str(self.title), text=str(self.text), note=str(self.note))


@dataclass(frozen=True)
class Table:
    """Rows of cells under a `heading`. The row with the index `highlight` stands out."""

    rows: Iterable[Sequence[object]]
    at: Anchor = "top left"
    _: KW_ONLY
    heading: Sequence[object] = ()
    highlight: int | None = None

    def __post_init__(self) -> None:
        _check("Table", self.at, None)
        fix = "give a list of rows, each a list of cells"
        require(isinstance(self.rows, Iterable), "a Table's rows", self.rows, fix)
        rows = [self.heading, *self.rows]
        for row in rows:
            require(isinstance(row, list | tuple), "a Table's row", row, "give a list of cells")
        heading, *cells = (tuple(map(str, row)) for row in rows)
        vars(self).update(heading=heading, rows=tuple(cells))


@dataclass(frozen=True)
class Marker:
    """Marks an entity or a point in the world. Out of view, it stays at the edge of the window."""

    target: Entity | int | Vec
    label: str = ""
    _: KW_ONLY
    colour: Colour | None = None

    def __post_init__(self) -> None:
        is_right = isinstance(self.target, Entity | int) or is_point(self.target)
        require(is_right, "a Marker's target", self.target, "give an entity, its id or (x, y, z)")
        _check("Marker", "top", self.colour)
        object.__setattr__(self, "label", str(self.label))


@dataclass(frozen=True)
class Crosshair:
    """A cross in the centre of the window."""


HudElement = Text | Bar | Panel | Table | Marker | Crosshair
