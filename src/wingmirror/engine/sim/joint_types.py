"""The joints that a game can ask `World.add_joint` for.

Anchors and axes are in the world's axes at that moment, and limits count from how the two bodies
stand then. Unless a joint `collides`, its two bodies pass through each other.
"""

from dataclasses import KW_ONLY, dataclass
from math import hypot, pi

from wingmirror.engine.physics.numbers import check_vector
from wingmirror.errors import WingmirrorError, check_number
from wingmirror.vectors import Vec

# Metres from a body to its anchor, and of any travel. A client must know both bodies and the joint
# wherever it can touch one of them.
LONGEST = 100
# The most that a motor turns or slides in a second, and the most of any force or stiffness.
FASTEST, STRONGEST = 400, 1e7


def _check_axis(axis: Vec) -> None:
    check_vector(axis, "joint's axis")
    if hypot(*axis) < 1e-6:
        raise WingmirrorError("a joint's axis cannot be zero: give a direction, such as (0, 0, 1)")


@dataclass(frozen=True, slots=True)
class Motor:
    """Drives a hinge, in rad/s and newton metres, or a slider, in m/s and newtons.

    It uses as much of its `force` as it needs. With no speed it is a brake.
    """

    speed: float
    force: float

    def __post_init__(self) -> None:
        check_number("a motor's speed", self.speed, -FASTEST, FASTEST, "rad/s or m/s")
        check_number("a motor's force", self.force, 0, STRONGEST, "newtons or newton metres")


def _check_drive(limits: tuple[float, float] | None, motor: Motor | None, most: float) -> None:
    if not (motor is None or isinstance(motor, Motor)):
        raise WingmirrorError(f"a joint's motor cannot be {motor!r}: give Motor(speed, force)")
    if limits is not None:
        check_limits(limits, most)


def check_limits(limits: tuple[float, float], most: float) -> None:
    """Raise `WingmirrorError` unless they are (lower, higher), and each within `most` of zero."""
    is_pair = isinstance(limits, tuple | list) and len(limits) == 2
    for limit in limits if is_pair else ():
        check_number("a joint's limit", limit, -most, most, "radians" if most == pi else "metres")
    if not (is_pair and limits[1] - limits[0] > 1e-4):
        raise WingmirrorError(f"a joint's limits cannot be {limits!r}: give (lower, higher)")


@dataclass(frozen=True, slots=True)
class Hinge:
    """The second body turns about an axis through the anchor, anticlockwise seen from its tip."""

    anchor: Vec
    axis: Vec
    _: KW_ONLY
    limits: tuple[float, float] | None = None
    motor: Motor | None = None
    collides: bool = False

    def __post_init__(self) -> None:
        check_vector(self.anchor, "joint's anchor")
        _check_axis(self.axis)
        _check_drive(self.limits, self.motor, pi)


@dataclass(frozen=True, slots=True)
class Slider:
    """The second body slides along an axis, and does not turn."""

    axis: Vec
    _: KW_ONLY
    limits: tuple[float, float] | None = None
    motor: Motor | None = None
    collides: bool = False

    def __post_init__(self) -> None:
        _check_axis(self.axis)
        _check_drive(self.limits, self.motor, LONGEST)


@dataclass(frozen=True, slots=True)
class Ball:
    """The bodies turn freely about the anchor, or the second swings by at most `swing` radians."""

    anchor: Vec
    _: KW_ONLY
    swing: float | None = None
    collides: bool = False

    def __post_init__(self) -> None:
        check_vector(self.anchor, "joint's anchor")
        if self.swing is not None:
            check_number("a joint's swing", self.swing, 0.01, pi, "radians")


@dataclass(frozen=True, slots=True)
class Fixed:
    """The bodies move as one."""


@dataclass(frozen=True, slots=True)
class Spring:
    """Pulls or pushes an anchor on each body toward a `length`, by default their present distance.

    `stiffness` is in N/m and `damping` in N s/m. With no stiffness and a `longest` it is a rope.
    """

    anchor: Vec
    other_anchor: Vec
    stiffness: float = 0.0
    damping: float = 0.0
    _: KW_ONLY
    length: float | None = None
    longest: float | None = None
    collides: bool = True

    def __post_init__(self) -> None:
        check_vector(self.anchor, "joint's anchor")
        check_vector(self.other_anchor, "joint's anchor")
        check_number("a spring's stiffness", self.stiffness, 0, STRONGEST, "N/m")
        check_number("a spring's damping", self.damping, 0, STRONGEST, "N s/m")
        check_number("a spring's length", self.length or 0, 0, LONGEST, "metres")
        if self.longest is not None:
            check_number("a spring's longest", self.longest, 0.01, LONGEST, "metres")
        elif not (self.stiffness or self.damping):
            raise WingmirrorError("that spring would do nothing: give it a stiffness or a longest")


JointType = Hinge | Slider | Ball | Fixed | Spring
