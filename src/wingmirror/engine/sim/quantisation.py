"""Quantisation: rounding a body's state to the whole numbers in which it is replicated, and back.

Steps are powers of two and the arithmetic is exactly rounded, so every platform turns the same
numbers into the same state.

`quantise` and `dequantise` convert many states with NumPy, as for a level's parked cars, which
cannot wait for a compiler. Those that end in `_into` convert one state alike, in a kernel.
"""

from typing import Any

import numpy as np

from wingmirror.columns import Floats, Ints
from wingmirror.vectors import AT_REST, State

# Steps to the metre. One is under 1 cm, and a position is exact in float32 out to 131 km.
POSITION_STEPS = 128
# Steps to the unit. Rounding moves a car's corner by at most 2 mm.
ROTATION_STEPS = 4096
# Steps to the m/s. Rounding adds up to under 1 cm over the longest usual resimulation.
VELOCITY_STEPS = 32
# Steps to the rad/s.
SPIN_STEPS = 32
# For a far body, which a client only draws, these columns are rounded to multiples of so many
# steps. They change in every tick of a body on springs, and no picture depends on them.
FAR_STEPS = {"vz": 16, "wx": 32, "wy": 32}
# No column of motion goes beyond this many steps, either way.
MAX_STEPS = 2**30

# A rotation travels as three numbers, q.xyz / (1 + q.w), of which a heading changes only one.
MOTION_COLUMNS = ("x", "y", "rz", "vx", "vy", "wz", "z", "rx", "ry", "vz", "wx", "wy")
POSITION, ROTATION, VELOCITY, SPIN = (
    tuple(MOTION_COLUMNS.index(prefix + axis) for axis in "xyz") for prefix in ("", "r", "v", "w")
)
_TO_COLUMNS = np.argsort(POSITION + ROTATION + VELOCITY + SPIN)
_FROM_COLUMNS = np.argsort(_TO_COLUMNS)
_STEPS = np.repeat([POSITION_STEPS, ROTATION_STEPS, VELOCITY_STEPS, SPIN_STEPS], 3).astype(float)
# q and -q are one rotation. Changing sign a little past zero keeps a car that faces due west
# from flipping between the two.
_FLIP_BELOW = -0.05


def nearest_between(value: float, low: float, high: float) -> int:
    """Return the nearest whole number between two others. NaN becomes the lowest."""
    return round(high if value > high else value if value > low else low)


def _rotation_divisor(w: Any) -> Any:
    """Return what a quaternion's x, y and z are divided by: w + 1, or w - 1 to send -q for q."""
    return w + (1.0 - 2.0 * (w < _FLIP_BELOW))


def quantise(states: Floats) -> Ints:
    """Return the columns of motion, of shape (n, 12), for states of shape (n, 13)."""
    values = np.concatenate((states[:, :6], states[:, 7:]), axis=1)
    values[:, 3:6] /= _rotation_divisor(states[:, 6:7])
    steps = np.fmin(np.fmax(np.rint(values * _STEPS), -MAX_STEPS), MAX_STEPS)
    columns: Ints = steps.astype(np.int64)[:, _TO_COLUMNS]
    return columns


def quantise_into(motion: Ints, state: Floats) -> bool:
    """Write one state's columns of motion, and return whether any of them has changed."""
    changed, divisor = False, _rotation_divisor(float(state[6]))
    for index in range(len(motion)):
        value = state[index if index < 6 else index + 1]
        if 3 <= index < 6:
            value /= divisor
        steps = nearest_between(float(value * _STEPS[index]), -MAX_STEPS, MAX_STEPS)
        if motion[_FROM_COLUMNS[index]] != steps:
            changed, motion[_FROM_COLUMNS[index]] = True, steps
    return changed


def dequantise(columns: Ints) -> Floats:
    """Return the states that columns of motion stand for."""
    values = columns[:, _FROM_COLUMNS] / _STEPS
    turn = values[:, 3:6]
    size = (turn * turn).sum(axis=1, keepdims=True)
    scale = 1 / (1 + size)
    return np.concatenate((values[:, :3], 2 * scale * turn, (1 - size) * scale, values[:, 6:]), 1)


def dequantise_into(state: Floats, motion: Ints) -> None:
    """Write the state that one row's columns of motion stand for."""
    for index in range(len(_STEPS)):
        state[index if index < 6 else index + 1] = motion[_FROM_COLUMNS[index]] / _STEPS[index]
    x, y, z = state[3], state[4], state[5]
    size = x * x + y * y + z * z
    scale = 1 / (1 + size)
    state[3], state[4], state[5] = 2 * scale * x, 2 * scale * y, 2 * scale * z
    state[6] = (1 - size) * scale


def snap(states: list[State]) -> list[State]:
    """Return the nearest states at rest that quantisation leaves exactly as they are."""
    poses = np.array([state[:7] + AT_REST for state in states])
    # Twice, because the first rounding can carry a rotation over the change of sign.
    return [tuple(row) for row in dequantise(quantise(dequantise(quantise(poses)))).tolist()]
