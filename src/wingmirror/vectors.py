"""Vectors and quaternions as plain tuples, which beat NumPy for one value at a time."""

from collections.abc import Sequence
from math import atan2, cos, hypot, sin, sqrt

__all__ = [
    "NO_TURN",
    "ZERO",
    "Pose",
    "Quat",
    "State",
    "Vec",
    "between",
    "compose",
    "from_axis",
    "from_heading",
    "heading_of",
    "multiply",
    "relative",
    "rotate",
]

Vec = tuple[float, float, float]
# A rotation, as (x, y, z, w).
Quat = tuple[float, float, float, float]
# A body's position, rotation, velocity and angular velocity: 3 + 4 + 3 + 3 numbers.
State = tuple[float, ...]
# A position and a rotation, which are the first seven numbers of a state.
Pose = tuple[float, ...]

ZERO: Vec = (0.0, 0.0, 0.0)
NO_TURN: Quat = (0.0, 0.0, 0.0, 1.0)
AT_REST = ZERO + ZERO


def rotate(q: Sequence[float], v: Sequence[float]) -> Vec:
    """Return the vector `v` rotated by the quaternion `q`."""
    x, y, z, w = q
    a, b, c = v
    i, j, k = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
    return a + w * i + y * k - z * j, b + w * j + z * i - x * k, c + w * k + x * j - y * i


def multiply(p: Sequence[float], q: Sequence[float]) -> Quat:
    """Return the rotation `q` followed by `p`."""
    a, b, c, d = p
    x, y, z, w = q
    return (
        d * x + a * w + b * z - c * y,
        d * y - a * z + b * w + c * x,
        d * z + a * y - b * x + c * w,
        d * w - a * x - b * y - c * z,
    )


def inverse(q: Sequence[float]) -> Quat:
    """Return the rotation that undoes the unit quaternion `q`."""
    return -q[0], -q[1], -q[2], q[3]


def from_heading(heading: float) -> Quat:
    """Return the rotation by `heading` radians about the vertical axis, Z."""
    return 0.0, 0.0, sin(heading / 2), cos(heading / 2)


def from_axis(axis: Sequence[float], angle: float) -> Quat:
    """Return the rotation by `angle` radians about an axis, anticlockwise as seen from its tip."""
    return from_spin(axis, angle / (hypot(*axis) or 1.0))


def heading_of(q: Sequence[float]) -> float:
    """Return the yaw of a rotation, in radians anticlockwise from +X."""
    x, y, z, w = q
    return atan2(2 * (x * y + w * z), 1 - 2 * (y * y + z * z))


def from_spin(spin: Sequence[float], seconds: float) -> Quat:
    """Return the rotation that an angular velocity, in rad/s, makes in `seconds`."""
    x, y, z = spin
    rate = sqrt(x * x + y * y + z * z)
    if rate == 0:
        return NO_TURN
    scale = sin(rate * seconds / 2) / rate
    return x * scale, y * scale, z * scale, cos(rate * seconds / 2)


def spin_between(start: Sequence[float], end: Sequence[float], seconds: float) -> Vec:
    """Return the angular velocity that turns one rotation into another, the short way round."""
    x, y, z, w = multiply(end, inverse(start))
    size = hypot(x, y, z)
    rate = 2 * atan2(size, abs(w)) / (size * seconds) if size else 0.0
    rate = rate if w >= 0 else -rate
    return x * rate, y * rate, z * rate


def compose(outer: Sequence[float], inner: Sequence[float]) -> Pose:
    """Return the world pose of `inner`, which is given in the local axes of `outer`."""
    turn = outer[3:7]
    x, y, z = rotate(turn, inner[:3])
    return outer[0] + x, outer[1] + y, outer[2] + z, *multiply(turn, inner[3:7])


def relative(outer: Sequence[float], pose: Sequence[float]) -> Pose:
    """Return a world pose in the local axes of `outer`. This is the inverse of `compose`."""
    back = inverse(outer[3:7])
    offset = (pose[0] - outer[0], pose[1] - outer[1], pose[2] - outer[2])
    return rotate(back, offset) + multiply(back, pose[3:7])


def between(a: Sequence[float], b: Sequence[float], share: float) -> Pose:
    """Interpolate `share` of the way from pose `a` to pose `b`, turning the short way (nlerp)."""
    rest = 1 - share
    turn = share if a[3] * b[3] + a[4] * b[4] + a[5] * b[5] + a[6] * b[6] >= 0 else -share
    x, y = a[3] * rest + b[3] * turn, a[4] * rest + b[4] * turn
    z, w = a[5] * rest + b[5] * turn, a[6] * rest + b[6] * turn
    size = sqrt(x * x + y * y + z * z + w * w)
    return (
        a[0] + (b[0] - a[0]) * share,
        a[1] + (b[1] - a[1]) * share,
        a[2] + (b[2] - a[2]) * share,
        x / size,
        y / size,
        z / size,
        w / size,
    )


def advance(state: Sequence[float], seconds: float) -> Pose:
    """Extrapolate a state by its velocity and angular velocity, and return the new pose."""
    return (
        state[0] + state[7] * seconds,
        state[1] + state[8] * seconds,
        state[2] + state[9] * seconds,
        *multiply(from_spin(state[10:13], seconds), state[3:7]),
    )
