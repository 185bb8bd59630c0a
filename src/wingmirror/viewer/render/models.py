"""Builds jointed low-poly models in code. +x is forward and +z is up.

A mesh is made of parts. Each part has a colour and up to three pivots, about which the vertex
shader moves it by the angles in the instance's row. `collider_mesh` makes a mesh for any kind of
entity that has none.
"""

from collections.abc import Sequence
from colorsys import hsv_to_rgb
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wingmirror.engine import Capsule, Kind
from wingmirror.engine.physics.body import faces_of
from wingmirror.engine.physics.shapes import Part
from wingmirror.viewer.render.colours import WHITE, Colour, from_srgb
from wingmirror.viewer.render.geoms import flat_normals, split_quads
from wingmirror.viewer.render.rotations import axes_of

Span = tuple[float, float]

# An instance has this many joint angles and tints. Angle 0 is always zero, for rigid parts, and
# tint 0 means no tint, so the instance's own are numbered from 1.
ANGLES = 12
TINTS = 4
_JOINTS = 3

_SIDES, _BANDS = 24, 12
# A ball's squares are this many faces across, and the dark ones have this much of the brightness.
_PANEL, _SHADE = 4, 0.12
# Kinds that give no colour get hues a golden angle apart.
_NO_COLOUR, _FIRST_HUE, _HUE_STEP = Kind("plain").colour, 0.58, 0.382


class Finish(IntEnum):
    MATT = 0
    GLOSS = 1
    LAMP = 2


class JointMotion(IntEnum):
    # PITCH turns about y, so that a positive angle rolls forward. SWIVEL turns about z. LIFT slides
    # along z.
    PITCH = 0
    SWIVEL = 1
    LIFT = 2


class Pivot(NamedTuple):
    """A joint of a model: its position, and the number of the instance's angle that drives it."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    angle: int = 0
    motion: JointMotion = JointMotion.PITCH


@dataclass(frozen=True, slots=True)
class MeshPart:
    """How some faces look, and the joints (up to three) that move them, applied in order."""

    colour: Colour = WHITE
    finish: Finish = Finish.MATT
    tint: int = 0
    joints: tuple[Pivot, ...] = ()
    # A bit of the instance's options. The part is drawn only when that bit is set, or, if this is
    # negative, only when it is clear.
    option: int = 0


def rectangle(x: Span, y: Span, z: float) -> np.ndarray:
    """Return the corners of a horizontal rectangle, anticlockwise from above."""
    (back, front), (right, left) = sorted(x), sorted(y)
    return np.array([(back, right, z), (front, right, z), (front, left, z), (back, left, z)])


def circle(radius: float, z: float, sides: int) -> np.ndarray:
    """Return the corners of a horizontal polygon round the z axis, anticlockwise from above."""
    turn = (np.arange(sides) + 0.5) * (2 * np.pi / sides)
    return np.column_stack([radius * np.cos(turn), radius * np.sin(turn), np.full(sides, z)])


@cache
def ball(fine: bool) -> np.ndarray:
    """Return the 20 triangles of a unit icosphere, or 80 if it is `fine`."""
    top, golden = np.array([(0, 0, 1.0)]), 1 / np.sqrt(5)
    upper = circle(2 * golden, golden, 5)
    lower = -np.roll(upper, 2, axis=0)
    after = np.roll(upper, -1, axis=0)
    half = np.concatenate(
        [np.stack([top.repeat(5, axis=0), upper, after], 1), np.stack([upper, lower, after], 1)]
    )
    triangles = np.concatenate([half, -half[:, ::-1]])
    if fine:
        middles = triangles + np.roll(triangles, -1, axis=1)
        points = np.hstack([triangles, middles / np.linalg.norm(middles, axis=2, keepdims=True)])
        triangles = points[:, (0, 3, 5, 3, 1, 4, 5, 4, 2, 3, 4, 5)].reshape(-1, 3, 3)
    return triangles


def either_side(half: float) -> Span:
    return -half, half


class MeshBuilder:
    """Collects a mesh's triangles, part by part."""

    def __init__(self) -> None:
        self._parts: list[tuple[MeshPart, np.ndarray]] = []

    def __bool__(self) -> bool:
        return bool(self._parts)

    def face(self, part: MeshPart, corners: ArrayLike) -> None:
        """Add a convex polygon, whose corners are anticlockwise from outside."""
        ring = np.asarray(corners, float)
        self._parts.append((part, ring[[(0, i, i + 1) for i in range(1, len(ring) - 1)], :]))

    def tube(self, part: MeshPart, rings: Sequence[np.ndarray]) -> None:
        """Add a surface that joins rings, each of which is anticlockwise as seen from the next."""
        stack = np.array(rings)
        turned = np.roll(stack, -1, axis=1)
        quads = np.stack([stack[:-1], turned[:-1], turned[1:], stack[1:]], axis=2)
        self._parts.append((part, split_quads(quads.reshape(-1, 4, 3))))

    def solid(self, part: MeshPart, rings: Sequence[np.ndarray]) -> None:
        """Add a tube with its ends closed."""
        self.tube(part, rings)
        self.face(part, rings[0][::-1])
        self.face(part, rings[-1])

    def box(self, part: MeshPart, x: Span, y: Span, z: Span) -> None:
        self.solid(part, [rectangle(x, y, min(z)), rectangle(x, y, max(z))])

    def strut(self, part: MeshPart, start: ArrayLike, end: ArrayLike, thickness: float) -> None:
        """Add a square bar between two points."""
        ends = np.array([start, end], float)
        along = ends[1] - ends[0]
        first = np.cross((0, 1, 0) if along[0] or along[2] else (1, 0, 0), along)
        second = np.cross(along, first)
        first, second = (v * (thickness / 2 / np.linalg.norm(v)) for v in (first, second))
        ring = np.array([first + second, second - first, -first - second, first - second])
        self.solid(part, [ends[0] + ring, ends[1] + ring])

    def lump(self, part: MeshPart, middle: ArrayLike, radii: ArrayLike, fine: bool = False) -> None:
        """Add a faceted ellipsoid with these radii."""
        self._parts.append((part, ball(fine) * radii + middle))

    def collider(self, part: MeshPart, shape: Part) -> None:
        """Add the surface of one part of a solid."""
        if isinstance(shape, Capsule):
            self.tube(part, _rings(shape))
        else:
            self._parts.append((part, faces_of(shape)))

    def arrays(self, origin_height: float) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Return the triangles and their vertex attributes, with the origin at this height."""
        triangles = np.concatenate([faces for _, faces in self._parts])
        triangles[:, :, 2] -= origin_height
        rows = np.array([_row(part, origin_height) for part, _ in self._parts])
        corners = np.repeat(rows, [3 * len(faces) for _, faces in self._parts], axis=0)
        columns = np.split(corners.reshape(len(triangles), 3, -1), (3, 6, 10, 14), axis=2)
        names = ("colour", "look", "first_joint", "second_joint", "third_joint")
        named = dict(zip(names, columns, strict=True))
        return triangles, {"facing": flat_normals(triangles), **named}


def _row(part: MeshPart, origin_height: float) -> list[float]:
    row = [*part.colour, part.finish, part.tint, part.option]
    for x, y, z, angle, motion in (Pivot(),) * (_JOINTS - len(part.joints)) + part.joints:
        row += x, y, z - origin_height, angle + ANGLES * motion
    return row


class Model(NamedTuple):
    """The meshes of one kind of entity. They stand on z = 0, `origin_height` below its position."""

    origin_height: float
    near: MeshBuilder
    # `far` is a low-detail mesh for the distance, and `glass` the transparent panes of `near`.
    far: MeshBuilder | None = None
    glass: MeshBuilder | None = None


def collider_mesh(kind: Kind, number: int = 0) -> MeshBuilder:
    """Return a mesh of a kind's collision shapes, in its colour or else one for its `number`."""
    spare = hsv_to_rgb((_FIRST_HUE + _HUE_STEP * number) % 1, 0.6, 0.9)
    mesh, colour = MeshBuilder(), from_srgb(spare if kind.colour == _NO_COLOUR else kind.colour)
    for shape in kind.solid.parts:
        if isinstance(shape, Capsule) and not shape.half_height:
            _ball(mesh, colour, _rings(shape))
        else:
            mesh.collider(MeshPart(colour), shape)
    return mesh


def _rings(capsule: Capsule) -> list[np.ndarray]:
    """Return a capsule's rings from the bottom up, with two equators if it has a straight part."""
    radius, straight = capsule.radius, capsule.half_height
    upper = [
        (radius * np.cos(latitude), straight + radius * np.sin(latitude))
        for latitude in np.linspace(0, np.pi / 2, _BANDS // 2 + 1)
    ]
    lower = [(r, -z) for r, z in reversed(upper) if z]
    axes = axes_of(np.array([capsule.turn]))[0]
    return [circle(r, z, _SIDES) @ axes + capsule.centre for r, z in lower + upper]


def _ball(mesh: MeshBuilder, colour: Colour, rings: list[np.ndarray]) -> None:
    """Add a ball with a chequered pattern, so that it can be seen to roll."""
    dark = (colour[0] * _SHADE, colour[1] * _SHADE, colour[2] * _SHADE)
    parts = MeshPart(colour, Finish.GLOSS), MeshPart(dark, Finish.GLOSS)
    for band in range(_BANDS):
        low, high = rings[band : band + 2]
        for side in range(_SIDES):
            part = parts[(band // _PANEL + side // _PANEL) % 2]
            mesh.face(part, (low[side - 1], low[side], high[side], high[side - 1]))
