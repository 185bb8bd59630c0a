"""Colliders as plain values: a body's shapes, material and collision layers.

Each part of a solid has `half` sizes along its own axes, and a `centre` and a `turn` that put it
in the solid's.
"""

from collections.abc import Sequence, Sized
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from itertools import product
from math import cos, hypot, inf, sin, tau

import numpy as np

from wingmirror.engine.physics.numbers import check_vector
from wingmirror.errors import WingmirrorError, check_number
from wingmirror.vectors import NO_TURN, ZERO, Quat, Vec, compose, rotate

# Collision layers are bits. The engine owns the first; a game gives meaning to the others.
STATIC = 1
EVERYTHING = 0xFFFF_FFFF
BODIES = EVERYTHING & ~STATIC

# Contact with a hull costs time for each of its points.
MAX_HULL_POINTS = 1024
# Metres. A hull that is thinner than this has no inside.
_THINNEST_HULL = 1e-3
_CYLINDER_SIDES = 24
_AXES: tuple[Vec, ...] = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


def _check_placing(centre: Vec, turn: Quat) -> None:
    check_vector(centre, "part's centre")
    if not (isinstance(turn, Sized) and len(turn) == 4 and abs(hypot(*turn) - 1) < 1e-3):
        raise WingmirrorError(
            f"a part cannot be turned by {turn!r}: give a quaternion (x, y, z, w) of length 1, "
            "as from_axis((0, 1, 0), radians) makes"
        )


def _placed(points: Sequence[Sequence[float]], centre: Vec, turn: Quat) -> tuple[Vec, ...]:
    poses = (compose((*centre, *turn), (*point, *NO_TURN)) for point in points)
    return tuple((pose[0], pose[1], pose[2]) for pose in poses)


@dataclass(frozen=True, slots=True)
class Box:
    half: Vec
    centre: Vec = ZERO
    turn: Quat = NO_TURN

    def __post_init__(self) -> None:
        if not (isinstance(self.half, Sized) and len(self.half) == 3):
            raise WingmirrorError(
                f"a Box cannot be {self.half!r}: give its half sizes as (x, y, z)"
            )
        _check_placing(self.centre, self.turn)

    @property
    def corners(self) -> tuple[Vec, ...]:
        """Its corners, in the solid's axes."""
        return _placed(list(product(*((-h, h) for h in self.half))), self.centre, self.turn)


@dataclass(frozen=True, slots=True)
class Capsule:
    """A capsule along its own z. `half_height` is that of its straight part: zero makes a ball."""

    radius: float
    half_height: float = 0.0
    centre: Vec = ZERO
    turn: Quat = NO_TURN

    def __post_init__(self) -> None:
        _check_placing(self.centre, self.turn)

    @property
    def half(self) -> Vec:
        return self.radius, self.radius, self.radius + self.half_height


@dataclass(frozen=True, slots=True)
class Cylinder:
    """A cylinder along its own z."""

    radius: float
    half_height: float
    centre: Vec = ZERO
    turn: Quat = NO_TURN

    def __post_init__(self) -> None:
        _check_placing(self.centre, self.turn)

    @property
    def half(self) -> Vec:
        return self.radius, self.radius, self.half_height

    @property
    def corners(self) -> tuple[Vec, ...]:
        """Points around its two rims, in the solid's axes. In the physics it is truly round."""
        angles = [tau * side / _CYLINDER_SIDES for side in range(_CYLINDER_SIDES)]
        r, h = self.radius, self.half_height
        rims = [(r * cos(angle), r * sin(angle), z) for z in (-h, h) for angle in angles]
        return _placed(rims, self.centre, self.turn)


@dataclass(frozen=True, slots=True)
class Hull:
    """The convex hull of some points, which are in the solid's axes."""

    points: Sequence[Sequence[float]]
    # The same points as tuples, and the box around them.
    corners: tuple[Vec, ...] = field(init=False, repr=False)
    half: Vec = field(init=False, repr=False)
    centre: Vec = field(init=False, repr=False)
    turn: Quat = field(init=False, repr=False, default=NO_TURN)

    def __post_init__(self) -> None:
        if not (isinstance(self.points, Sized) and 4 <= len(self.points) <= MAX_HULL_POINTS):
            raise WingmirrorError(f"a Hull takes a list of 4 to {MAX_HULL_POINTS} points")
        for point in self.points:
            check_vector(point, "point of a Hull")
        points = np.array(self.points, float)
        thinnest_way = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[2][2]
        if np.ptp(points @ thinnest_way) < _THINNEST_HULL:
            raise WingmirrorError("a Hull cannot be flat: give points that enclose some space")
        corners = tuple(map(tuple, points.tolist()))
        low, high = points.min(axis=0), points.max(axis=0)
        half, centre = (tuple((each / 2).tolist()) for each in (high - low, high + low))
        values = {"points": corners, "corners": corners, "half": half, "centre": centre}
        for name, value in values.items():
            object.__setattr__(self, name, value)


Part = Box | Capsule | Cylinder | Hull


def _extent(part: Part) -> Vec:
    """Return how far a part extends from its centre along each of the solid's axes."""
    if part.turn == NO_TURN:
        return part.half
    xs, ys, zs = (rotate(part.turn, axis) for axis in _AXES)

    def along(i: int) -> float:
        if isinstance(part, Capsule):
            return part.radius + abs(zs[i]) * part.half_height
        if isinstance(part, Cylinder):
            return part.radius * hypot(xs[i], ys[i]) + abs(zs[i]) * part.half_height
        return abs(xs[i]) * part.half[0] + abs(ys[i]) * part.half[1] + abs(zs[i]) * part.half[2]

    return along(0), along(1), along(2)


def _radius(part: Part) -> float:
    """Return the radius of a ball around the solid's origin that holds a part."""
    if isinstance(part, Capsule):
        return hypot(*part.centre) + part.half[2]
    if isinstance(part, Cylinder):
        return hypot(*part.centre) + hypot(part.radius, part.half_height)
    return max(hypot(*corner) for corner in part.corners)


@dataclass(frozen=True, eq=False)
class Solid:
    """A collider: a body's shape and material. Its origin is its centre of mass."""

    parts: Sequence[Part]
    mass: float
    _: KW_ONLY
    friction: float = 0.5
    bounce: float = 0.0
    layer: int = 2
    # Its collision mask: the layers that it hits. Both bodies must agree for there to be contact.
    hits: int = EVERYTHING
    # An upright body turns only about the vertical.
    upright: bool = False
    # False for a body whose controller applies gravity itself, to balance it exactly at rest.
    falls: bool = True
    # The share of its velocity, and of its spin, that it loses in a second, roughly.
    drag: float = 0.0
    spin_drag: float = 0.0
    # Other bodies push it and are hardly pushed back.
    yields: bool = False
    # A sensor touches nothing, never falls, and stops no ray. It notices the layers that it `hits`.
    sensor: bool = False

    def __post_init__(self) -> None:
        parts = self.parts
        if not (isinstance(parts, Sequence) and parts and all(isinstance(p, Part) for p in parts)):
            raise WingmirrorError(
                "a solid's parts must be a list of one or more Box, Capsule, Cylinder or Hull"
            )
        sizes = (self.mass, *(half for part in parts for half in part.half))
        if not all(0 < size < inf for size in sizes):
            raise WingmirrorError("a solid's mass and sizes must be above zero")
        check_number("a solid's friction", self.friction, 0, 100, "a coefficient, such as 0.5")
        check_number("a solid's bounce", self.bounce, 0, 1, "a share of the speed")
        for drag in (self.drag, self.spin_drag):
            check_number("a solid's drag", drag, 0, 1e6, "a rate for each second")
        if self.sensor:
            object.__setattr__(self, "falls", False)

    def collides_with(self, other: "Solid") -> bool:
        """Return whether the physics keeps two solids apart."""
        agree = self.hits & other.layer and other.hits & self.layer
        return bool(agree) and not (self.sensor or other.sensor)

    @cached_property
    def bounds(self) -> Box:
        boxes = [(part.centre, _extent(part)) for part in self.parts]
        low = [min(centre[i] - half[i] for centre, half in boxes) for i in range(3)]
        high = [max(centre[i] + half[i] for centre, half in boxes) for i in range(3)]
        return Box(
            ((high[0] - low[0]) / 2, (high[1] - low[1]) / 2, (high[2] - low[2]) / 2),
            ((high[0] + low[0]) / 2, (high[1] + low[1]) / 2, (high[2] + low[2]) / 2),
        )

    @cached_property
    def radius(self) -> float:
        """The radius of the ball around the origin that holds the body however it is turned."""
        return max(map(_radius, self.parts))

    @cached_property
    def is_ball(self) -> bool:
        part = self.parts[0]
        return len(self.parts) == 1 and isinstance(part, Capsule) and not part.half_height

    @cached_property
    def inertia(self) -> Vec:
        """Its moments of inertia: a ball's, a cylinder's, or else its bounds' if evenly filled."""
        part = self.parts[0]
        if self.is_ball:
            ball = 0.4 * self.mass * part.half[0] ** 2
            return ball, ball, ball
        if isinstance(part, Cylinder) and len(self.parts) == 1:
            along = self.mass * part.radius**2 / 2
            across = along / 2 + self.mass * part.half_height**2 / 3
            x, y, z = (across + (along - across) * i * i for i in rotate(part.turn, _AXES[2]))
            return x, y, z
        x, y, z = (self.mass * half * half / 3 for half in self.bounds.half)
        return y + z, x + z, x + y
