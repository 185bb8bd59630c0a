"""The paths that join one lane to another across a junction. Points are complex numbers."""

import cmath
import math

import numpy as np
from numpy.typing import NDArray

Path = NDArray[np.complex128]

# Gentler changes of direction count as going straight on, and sharper ones as turning back.
STRAIGHT, REVERSING = 0.5, 2.9

# A right turn hugs the kerb, and a left turn has the whole junction.
_RIGHT_RADIUS, _LEFT_RADIUS = 8.0, 12.0
# Where a street only bends, a wider curve than this would stray from its lane.
_BEND_RADIUS = 45.0
_U_TURN_RADIUS = 6.0
_ARC_STEP = 0.2


def connect(start: complex, leaving: complex, end: complex, arriving: complex) -> Path:
    """A smooth path between two points that has the given unit directions at its ends."""
    turn = cmath.phase(arriving / leaving)
    # From here on the start is at the origin, and is left along the real axis.
    target = (end - start) / leaving
    if abs(turn) > REVERSING:
        local = _u_turn(target)
    else:
        local = _corner(target, turn) or _swerve(target, turn)
    path = start + leaving * np.array(local, dtype=np.complex128)
    kept = path[:-1][np.abs(np.diff(path)) > 1e-3]
    return np.concatenate([[start], kept[1:], [end]])


def _arc(centre: complex, start: complex, angle: float) -> list[complex]:
    steps = max(3, math.ceil(abs(angle) / _ARC_STEP))
    return [centre + (start - centre) * cmath.rect(1, angle * i / steps) for i in range(steps + 1)]


def _corner(target: complex, turn: float) -> list[complex]:
    """Straight, an arc, and straight again; nothing if the two lines do not meet in between."""
    if abs(turn) < 0.02:
        return []
    after = target.imag / math.sin(turn)
    before = target.real - after * math.cos(turn)
    if min(before, after) < 0.5:
        return []
    half = math.tan(abs(turn) / 2)
    radius = _LEFT_RADIUS if turn > 0 else _RIGHT_RADIUS
    tangent = min(before, after, half * (radius if abs(turn) > STRAIGHT else _BEND_RADIUS))
    centre = complex(before - tangent, math.copysign(tangent / half, turn))
    return [0, *_arc(centre, before - tangent, turn), target]


def _swerve(target: complex, turn: float) -> list[complex]:
    """A cubic Bézier curve."""
    handle = abs(target) / 3
    second = target - cmath.rect(handle, turn)
    return [
        3 * (1 - t) ** 2 * t * handle + 3 * (1 - t) * t**2 * second + t**3 * target
        for t in (step / 8 for step in range(9))
    ]


def _u_turn(target: complex) -> list[complex]:
    """A bulb: out to the right, round to the left, and back in. A half circle is too tight."""
    if target.imag < 0:
        return [point.conjugate() for point in _u_turn(target.conjugate())]
    radius = max(_U_TURN_RADIUS, target.imag / 2)
    flare = math.acos((radius + target.imag / 2) / (2 * radius))
    x = max(target.real, 0)
    outward = _arc(complex(x, -radius), x, -flare)
    centre = complex(x + 2 * radius * math.sin(flare), target.imag / 2)
    around = _arc(centre, outward[-1], math.pi + 2 * flare)
    inward = _arc(complex(x, target.imag + radius), around[-1], -flare)
    return [0, *outward, *around, *inward, target]
