"""Baselines: the rows that recent snapshots carried, against which later ones are compressed.

Server and client each keep about a second of them. Before a delta is taken or applied, both
extrapolate the baseline to the snapshot's tick, in whole numbers, so that they agree exactly.
"""

from typing import NamedTuple

import numpy as np

from wingmirror.columns import Ints, binary_search, room_for
from wingmirror.engine.kernels import Int32s2, Ints1
from wingmirror.engine.sim.ids import MAX_ENTITIES
from wingmirror.engine.sim.quantisation import (
    POSITION,
    POSITION_STEPS,
    ROTATION,
    ROTATION_STEPS,
    SPIN,
    SPIN_STEPS,
    VELOCITY,
    VELOCITY_STEPS,
)
from wingmirror.engine.sim.time import TICK_RATE

# An entity whose acknowledged row is older than this, about a second, is sent whole.
MAX_AGE_TICKS = 62
# One radian, in the unit of a spin's steps times ticks.
_RADIAN = SPIN_STEPS * TICK_RATE
# Extrapolation follows no faster spin than this, in steps, so that its products cannot overflow.
_FASTEST_TURN = 4 * SPIN_STEPS
# A row starts with so many columns of pose, x, y and rz, and then has their rates: vx, vy and wz.
PLANE = 3
# Half of what each of those moves in a tick for one step of its rate, in 1,024ths of a step. That
# of rz is about the mean over all headings.
_HALF_GAINS = (34, 34, 341)


class StoredRows(NamedTuple):
    """The baselines as a kernel takes them."""

    # For each row its tick times `MAX_ENTITIES`, plus its id. They rise, and so can be searched.
    keys: Ints1
    # A ring buffer, so that dropping old rows moves none. The first key's row is at `first`.
    rows: Int32s2
    first: int


class Baselines:
    def __init__(self, width: int, capacity: int = 1) -> None:
        """Start with a capacity of so many rows. Growing a large store takes a whole tick."""
        self._keys = np.zeros(capacity, np.int64)
        # These are written now, because the first touch of a page of memory is slow.
        self._rows = np.full((capacity, width), 0, np.int32)
        self._count = self._first = 0

    @property
    def stored(self) -> StoredRows:
        return StoredRows(self._keys[: self._count], self._rows, self._first)

    def add(self, tick: int, ids: Ints, rows: Ints) -> None:
        """Store the rows of a tick. Ticks must rise from call to call, and ids within a call."""
        if self._count + len(ids) > len(self._keys):
            self._forget_before(tick - MAX_AGE_TICKS, len(ids))
        end = self._count + len(ids)
        self._keys[self._count : end] = tick * MAX_ENTITIES + ids
        start = (self._first + self._count) % len(self._rows)
        before_the_end = min(len(ids), len(self._rows) - start)
        self._rows[start : start + before_the_end] = rows[:before_the_end]
        self._rows[: len(ids) - before_the_end] = rows[before_the_end:]
        self._count = end

    def _forget_before(self, tick: int, spare: int) -> None:
        start = int(np.searchsorted(self._keys[: self._count], tick * MAX_ENTITIES))
        keys, old = self._keys[start : self._count], self._rows
        self._count, self._first = len(keys), (self._first + start) % len(old)
        if self._count + spare > len(self._keys) * 7 // 8:
            self._keys = np.empty(room_for(room_for(self._count + spare)), np.int64)
            self._rows = np.empty((len(self._keys), old.shape[1]), np.int32)
            kept = np.arange(self._first, self._first + self._count)
            old.take(kept, axis=0, out=self._rows[: self._count], mode="wrap")
            self._first = 0
        self._keys[: self._count] = keys


def find_row(stored: StoredRows, tick: int, number: int) -> int:
    """Return the index in `stored.rows` of an entity's row of some tick, by binary search."""
    key = tick * MAX_ENTITIES + number
    at = binary_search(stored.keys, key)
    if not len(stored.keys) or stored.keys[at] != key:
        raise LookupError("an acknowledged row was not stored")
    at += stored.first
    return at if at < len(stored.rows) else at - len(stored.rows)


def _divide(value: int, by: int) -> int:
    """Return a quotient, rounded to the nearest whole number."""
    return (value + by // 2) // by


def _clip(value: int, most: int) -> int:
    return min(max(value, -most), most)


def extrapolate(row: Ints1, ticks: int) -> None:
    """Move a row on by some ticks, in place, along an arc as a steering car goes."""
    (x, y, z), (vx, vy, vz) = POSITION, VELOCITY
    turn = _clip(row[SPIN[2]], _FASTEST_TURN) * ticks
    # The velocity halfway through the time points along the arc's chord.
    east = row[vx] - _divide(row[vy] * turn, 2 * _RADIAN)
    north = row[vy] + _divide(row[vx] * turn, 2 * _RADIAN)
    row[vx] -= _divide(north * turn, _RADIAN)
    row[vy] += _divide(east * turn, _RADIAN)
    travel = ticks * (POSITION_STEPS // VELOCITY_STEPS)
    row[x] += _divide(east * travel, TICK_RATE)
    row[y] += _divide(north * travel, TICK_RATE)
    row[z] += _divide(row[vz] * travel, TICK_RATE)
    # The column is the tangent of a quarter of the heading, whose slope is taken halfway too.
    one, heading = ROTATION_STEPS**2, _clip(row[ROTATION[2]], 2 * ROTATION_STEPS)
    halfway = heading + _divide(turn * (one + heading * heading), 8 * _RADIAN * ROTATION_STEPS)
    halfway = _clip(halfway, 2 * ROTATION_STEPS)
    row[ROTATION[2]] += _divide(turn * (one + halfway * halfway), 4 * _RADIAN * ROTATION_STEPS)


def drift(change: int, ticks: int, axis: int) -> int:
    """Return how far a pose strays from `extrapolate` if its rate strays evenly by `change`."""
    return (change * ticks * _HALF_GAINS[axis] + 512) >> 10
