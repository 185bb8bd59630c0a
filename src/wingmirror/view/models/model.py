"""A small kit for making jointed low-poly models. +x is forward and z is up."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wingmirror.view.geoms import flat_normals, split_quads
from wingmirror.view.palette import WHITE, Colour

Span = tuple[float, float]

# An instance carries this many angles and tints. Angle 0 is always zero, for rigid parts, and
# tint 0 stands for none, so the instance's own tints are numbered from 1.
ANGLES = 8
TINTS = 4
# The last angle turns about z. The others turn about y, so that a positive one rolls forward.
SWIVEL = ANGLES - 1


class Finish(IntEnum):
    MATT = 0
    GLOSS = 1
    LAMP = 2


class Hinge(NamedTuple):
    """A pivot, and which of the instance's angles turns a part about it."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    angle: int = 0


@dataclass(frozen=True, slots=True)
class Part:
    """How some faces look and move: about `hinge` first, and then about `parent`."""

    colour: Colour = WHITE
    finish: Finish = Finish.MATT
    tint: int = 0
    hinge: Hinge = Hinge()  # noqa: RUF009 (a named tuple is immutable)
    parent: Hinge = Hinge()  # noqa: RUF009


def rectangle(x: Span, y: Span, z: float) -> np.ndarray:
    """A level ring, anticlockwise from above."""
    (back, front), (right, left) = sorted(x), sorted(y)
    return np.array([(back, right, z), (front, right, z), (front, left, z), (back, left, z)])


def circle(radius: float, z: float, sides: int) -> np.ndarray:
    """A level ring round the z axis, anticlockwise from above."""
    turn = (np.arange(sides) + 0.5) * (2 * np.pi / sides)
    return np.column_stack([radius * np.cos(turn), radius * np.sin(turn), np.full(sides, z)])


def either_side(half: float) -> Span:
    return -half, half


class Model:
    """Triangles, gathered part by part."""

    def __init__(self) -> None:
        self._parts: list[tuple[Part, np.ndarray]] = []

    def __bool__(self) -> bool:
        return bool(self._parts)

    def face(self, part: Part, corners: ArrayLike) -> None:
        """A convex polygon, anticlockwise from outside."""
        ring = np.asarray(corners, float)
        self._parts.append((part, ring[[(0, i, i + 1) for i in range(1, len(ring) - 1)], :]))

    def tube(self, part: Part, rings: Sequence[np.ndarray]) -> None:
        """A skin over rings, each of which is anticlockwise as seen from the next."""
        stack = np.array(rings)
        turned = np.roll(stack, -1, axis=1)
        quads = np.stack([stack[:-1], turned[:-1], turned[1:], stack[1:]], axis=2)
        self._parts.append((part, split_quads(quads.reshape(-1, 4, 3))))

    def solid(self, part: Part, rings: Sequence[np.ndarray]) -> None:
        """A tube with its ends closed."""
        self.tube(part, rings)
        self.face(part, rings[0][::-1])
        self.face(part, rings[-1])

    def box(self, part: Part, x: Span, y: Span, z: Span) -> None:
        self.solid(part, [rectangle(x, y, min(z)), rectangle(x, y, max(z))])

    def strut(self, part: Part, start: ArrayLike, end: ArrayLike, thickness: float) -> None:
        """A square bar between two points, which must differ in more than y."""
        ends = np.array([start, end], float)
        along = ends[1] - ends[0]
        first = np.cross((0, 1, 0), along)
        second = np.cross(along, first)
        first, second = (v * (thickness / 2 / np.linalg.norm(v)) for v in (first, second))
        ring = np.array([first + second, second - first, -first - second, first - second])
        self.solid(part, [ends[0] + ring, ends[1] + ring])

    def arrays(self, origin_height: float) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The triangles and their attributes, about an origin that far above z = 0."""
        triangles = np.concatenate([faces for _, faces in self._parts])
        triangles[:, :, 2] -= origin_height
        rows = np.array(
            [(*p.colour, p.finish, p.tint, *p.hinge, *p.parent) for p, _ in self._parts]
        )
        rows[:, (7, 11)] -= origin_height
        corners = np.repeat(rows, [3 * len(faces) for _, faces in self._parts], axis=0)
        columns = np.split(corners.reshape(len(triangles), 3, -1), (3, 5, 9), axis=2)
        named = dict(zip(("colour", "look", "hinge", "parent"), columns, strict=True))
        return triangles, {"facing": flat_normals(triangles), **named}


class Design(NamedTuple):
    """One kind's models, standing on z = 0, and how high above that its position is."""

    origin_height: float
    near: Model
    # A cheaper stand-in for the distance, and see-through panes that go with `near`.
    far: Model | None = None
    glass: Model | None = None
