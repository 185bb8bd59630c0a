"""The rows that recent snapshots carried, which later ones are deltas against."""

import numpy as np

from wingmirror.columns import Ints, room_for
from wingmirror.errors import ProtocolError
from wingmirror.world.grid import (
    POSITION,
    POSITION_STEPS,
    ROTATION,
    ROTATION_STEPS,
    SPIN,
    SPIN_STEPS,
    VELOCITY,
    VELOCITY_STEPS,
)
from wingmirror.world.ids import MAX_ENTITIES
from wingmirror.world.time import TICK_RATE

# An entity whose acknowledged row is older than this, about a second, is sent whole.
MAX_AGE_TICKS = 62
# In steps of spin, for one tick; and the most spin that is followed, which bounds the products.
_RADIAN = SPIN_STEPS * TICK_RATE
_FASTEST_TURN = 4 * SPIN_STEPS


class Baselines:
    """Rows in order of tick and id, so that one search finds any number of them."""

    def __init__(self, width: int) -> None:
        self._keys = np.zeros(0, np.int64)
        self._rows = np.zeros((0, width), np.int64)
        self._count = 0

    def add(self, tick: int, ids: Ints, rows: Ints) -> None:
        """Ticks must rise from call to call, and ids within a call."""
        if self._count + len(ids) > len(self._keys):
            self._forget_before(tick - MAX_AGE_TICKS, len(ids))
        end = self._count + len(ids)
        self._keys[self._count : end] = tick * MAX_ENTITIES + ids
        self._rows[self._count : end] = rows
        self._count = end

    def _forget_before(self, tick: int, spare: int) -> None:
        start = int(np.searchsorted(self._keys[: self._count], tick * MAX_ENTITIES))
        keys, rows = self._keys[start : self._count], self._rows[start : self._count]
        self._count = len(keys)
        if (size := room_for(self._count + spare)) > len(self._keys):
            self._keys = np.empty(2 * size, np.int64)
            self._rows = np.empty((2 * size, rows.shape[1]), np.int64)
        self._keys[: self._count], self._rows[: self._count] = keys, rows

    def expected(self, tick: int, ids: Ints, ages: Ints) -> Ints:
        """Each entity's row of so many ticks ago, moved on as it was going; zeros for age zero."""
        if not ages.any():
            return np.zeros((len(ids), self._rows.shape[1]), np.int64)
        keys = (tick - ages) * MAX_ENTITIES + ids
        found = np.minimum(np.searchsorted(self._keys[: self._count], keys), self._count - 1)
        if not self._count or ((self._keys[found] != keys) & (ages > 0)).any():
            raise ProtocolError("a delta is against a row that was never stored")
        rows = self._rows.take(found, axis=0)
        rows[ages == 0] = 0
        _move_on(rows, ages)
        return rows


def _share(value: Ints, parts: int) -> Ints:
    return (value + parts // 2) // parts


def _move_on(rows: Ints, ticks: Ints) -> None:
    """Along an arc, as a steering car goes. Whole numbers give every platform the same result."""
    (x, y, z), (vx, vy, vz) = POSITION, rows[:, VELOCITY].T
    turn = rows[:, SPIN[2]].clip(-_FASTEST_TURN, _FASTEST_TURN) * ticks
    # The velocity halfway is along the chord.
    east, north = vx - _share(vy * turn, 2 * _RADIAN), vy + _share(vx * turn, 2 * _RADIAN)
    rows[:, VELOCITY[0]] -= _share(north * turn, _RADIAN)
    rows[:, VELOCITY[1]] += _share(east * turn, _RADIAN)
    for column, velocity in ((x, east), (y, north), (z, vz)):
        rows[:, column] += _share(velocity * ticks * (POSITION_STEPS // VELOCITY_STEPS), TICK_RATE)
    # The column is the tangent of a quarter of the heading, whose slope is taken halfway too.
    heading = rows[:, ROTATION[2]].clip(-2 * ROTATION_STEPS, 2 * ROTATION_STEPS)
    halfway = heading + _share(
        turn * (ROTATION_STEPS**2 + heading**2), 8 * _RADIAN * ROTATION_STEPS
    )
    halfway = halfway.clip(-2 * ROTATION_STEPS, 2 * ROTATION_STEPS)
    rows[:, ROTATION[2]] += _share(
        turn * (ROTATION_STEPS**2 + halfway**2), 4 * _RADIAN * ROTATION_STEPS
    )
