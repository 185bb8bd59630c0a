"""Declares the camera. Each follows the player's character, or whatever it rides in."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from wingmirror.presentation.checks import check_number, check_point, require
from wingmirror.vectors import Vec


@dataclass(frozen=True, kw_only=True)
class Chase:
    """A third-person camera that the mouse and the right stick orbit, and that keeps out of walls.

    It looks at a point `height` above its target, from `distance` away. If it `swings`, it moves
    back behind a moving target. With None, each suits the target, and it swings if that has seats.
    """

    distance: float | None = None
    height: float | None = None
    swings: bool | None = None

    def __post_init__(self) -> None:
        if self.distance is not None:
            check_number("a Chase's distance", self.distance, 0.5, 200)
        if self.height is not None:
            check_number("a Chase's height", self.height, -50, 50)


@dataclass(frozen=True, kw_only=True)
class FirstPerson:
    """Looks from `height` above the character's origin, by default near the top of its collider."""

    height: float | None = None

    def __post_init__(self) -> None:
        if self.height is not None:
            check_number("a FirstPerson's height", self.height, -50, 50)


@dataclass(frozen=True, kw_only=True)
class TopDown:
    """Looks down from `distance` away, `tilt` off the vertical, with `heading` up the screen."""

    distance: float = 28.0
    tilt: float = 0.4
    heading: float = math.pi / 2

    def __post_init__(self) -> None:
        check_number("a TopDown's distance", self.distance, 1, 180)
        check_number("a TopDown's tilt", self.tilt, 0, 1.4)
        check_number("a TopDown's heading", self.heading)


@dataclass(frozen=True)
class Viewpoint:
    """What a camera function returns. The field of view is vertical, or None for the player's."""

    eye: Vec
    target: Vec
    field_of_view: float | None = None

    def __post_init__(self) -> None:
        check_point("a Viewpoint's eye", self.eye)
        check_point("a Viewpoint's target", self.target)
        is_apart = math.dist(self.eye, self.target) > 1e-6
        require(is_apart, "a Viewpoint's target", self.target, "give a point away from the eye")
        if self.field_of_view is not None:
            check_number("a Viewpoint's field_of_view, in radians,", self.field_of_view, 0.01, 3)


# A function is given the `DrawnEntity` to follow, and the seconds since the last frame.
Camera = Chase | FirstPerson | TopDown | Callable[[Any, float], Viewpoint]
