"""Entity interpolation: playing the snapshots back a moment after they arrive.

The buffer is a queue of what each snapshot changed, in tick order, and a table of every entity as
it was at the render time. As that time passes a snapshot, its changes move from the queue into the
table. So births, deaths, teleports and fields all show in step with the motion around them.

A remote is drawn between its last sample at or before the render time and the first one after it.
With no later sample it stays at its newest: guessing on would put it through walls, and easing
toward the newest would make its pace depend on the frame rate and on packet timing. Only what is
between two samples is worked out again for a new render time, and not before it is asked for.

A remote that full snapshots have had no room for waits, and so falls behind the render time. Its
next samples are put off until it has caught up at a believable pace.
"""

from collections import deque
from itertools import compress
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wingmirror.columns import Floats, Ints, grown
from wingmirror.engine.client.settings import ClockSettings
from wingmirror.engine.protocol.rows import CARRIER
from wingmirror.engine.sim.time import DT

# The columns of a sample. It shows from `TICK` on. The pose moves toward it from `MOVES_FROM`
# on, or jumps if that is its tick too. The entity that had its id until then is drawn only before
# `ENDS_PREVIOUS`. A removal is a sample that is not `ALIVE`. A rider's pose is its offset.
# `_TRUE_TICK` is what `TICK` was before the sample was put off.
TICK, MOVES_FROM, ENDS_PREVIOUS, ALIVE, _TRUE_TICK, SPEED = range(6)
POSE, _POSITION, COLUMNS = slice(6, 13), slice(6, 9), 13
# A drawn sample has only the columns from `SPEED` on.
DRAWN_SPEED, DRAWN_POSE, _DRAWN_ROTATION = 0, slice(1, 8), slice(4, 8)
_CLOCK = ClockSettings()


class Update(NamedTuple):
    """What one snapshot changed: a sample and a row for each of some ids."""

    tick: float
    ids: Ints
    samples: Floats
    rows: Ints

    def only(self, which: NDArray[np.bool_]) -> "Update":
        return Update(self.tick, self.ids[which], self.samples[which], self.rows[which])


def _put_off(samples: Floats, before: Floats, starts: Floats) -> Floats:
    """Return late samples with later ticks, given those before them and when each can be left."""
    true_ticks = samples[:, TICK] - samples[:, MOVES_FROM]
    metres = np.sqrt(((samples[:, _POSITION] - before[:, _POSITION]) ** 2).sum(axis=1))
    speeds = np.maximum(np.maximum(samples[:, SPEED], before[:, SPEED]), 1e-9)
    # What stood still for most of its wait has less to make up.
    ticks = np.minimum(true_ticks, metres / (speeds * DT))
    ticks[true_ticks > _CLOCK.longest_catch_up_ticks] = 0
    due = np.maximum(samples[:, TICK], starts + ticks / (1 + _CLOCK.most_catch_up))
    samples[:, ENDS_PREVIOUS] += due - samples[:, TICK]
    samples[:, MOVES_FROM], samples[:, TICK] = np.where(true_ticks > 0, starts, due), due
    return samples


class InterpolationBuffer:
    def __init__(self, row_width: int) -> None:
        # The render time, in ticks.
        self.time = -inf
        # By id, the row of each entity at the render time, and its last sample up to then.
        self.rows = np.zeros((0, row_width), np.int64)
        self._last = np.zeros((0, COLUMNS))
        # By id, the first sample in the queue, and two of its columns, which are infinite if there
        # is none.
        self._next = np.zeros((0, COLUMNS))
        self._moves_from, self._ends_at = np.zeros(0), np.zeros(0)
        # By id, the last sample that was added.
        self._newest = np.zeros((0, COLUMNS))
        self._queue: deque[Update] = deque()
        self._is_alive = np.zeros(0, bool)
        # By id, the drawn sample. Those of the moving are as of the time `_drawn_at`.
        self._drawn, self._drawn_at = np.zeros((0, COLUMNS - SPEED)), -inf

    def reserve(self, capacity: int) -> None:
        added = np.full(capacity - len(self.rows), inf)
        self._moves_from = np.append(self._moves_from, added)
        self._ends_at = np.append(self._ends_at, added)
        self.rows, self._is_alive = grown(self.rows, capacity), grown(self._is_alive, capacity)
        self._last, self._next = grown(self._last, capacity), grown(self._next, capacity)
        self._newest, self._drawn = grown(self._newest, capacity), grown(self._drawn, capacity)

    def add(self, update: Update) -> None:
        """Queue the changes of a snapshot that is newer than all before it."""
        _, ids, samples, _ = update
        samples[:, _TRUE_TICK] = samples[:, TICK]
        earliest = np.maximum(self._newest[:, TICK][ids], self.time)
        (late,) = (samples[:, MOVES_FROM] < earliest).nonzero()
        if len(late):
            samples[late] = _put_off(samples[late], self._newest[ids[late]], earliest[late])
        self._newest[ids] = samples
        self._queue.append(update)
        self._offer_as_next(update)

    def keep_away(self, ids: Ints, absent_ticks: Ints) -> None:
        """Prepare for entities that are coming back into view, so many ticks after their last pose.

        One whose removal was put off makes up its absence at the pace that it makes up its motion.
        It would otherwise be back as soon as it had gone, and so jump.
        """
        is_behind = self._newest[ids, TICK] > self._newest[ids, _TRUE_TICK]
        is_behind &= absent_ticks <= _CLOCK.longest_catch_up_ticks
        self._newest[ids, TICK] += is_behind * absent_ticks / (1 + _CLOCK.most_catch_up)

    def advance(self, time: float) -> None:
        """Move the render time on, and with it the table."""
        self.time, queue = time, self._queue
        if queue and queue[0].tick <= time:
            put_off = []
            while queue and queue[0].tick <= time:
                update = queue.popleft()
                is_due = update.samples[:, TICK] <= time
                if np.count_nonzero(is_due) == len(is_due):
                    self._apply(update)
                else:
                    self._apply(update.only(is_due))
                    put_off.append(update.only(~is_due))
            queue.extendleft(reversed(put_off))
            for update in queue:
                self._offer_as_next(update)

    def waiting(self, ids: list[int]) -> list[int]:
        """Return those of some ids for which there is a sample in the queue."""
        return list(compress(ids, (self._moves_from.take(ids) < inf).tolist())) if ids else []

    def riders_of(self, carriers: set[int]) -> list[int]:
        """Return the entities that ride in any of some others at the render time."""
        if not carriers:
            return []
        rides = np.isin(self.rows[:, CARRIER] - 1, list(carriers))
        return np.flatnonzero(rides & self._is_alive).tolist()

    def skip_ahead(self, ids: list[int]) -> None:
        """Show some entities as the newest snapshot has them, without waiting for its time."""
        if waiting := self.waiting(ids):
            self._newest[waiting, TICK] = self._newest[waiting, _TRUE_TICK]
            for index, update in enumerate(list(self._queue)):
                is_theirs = np.isin(update.ids, waiting)
                self._apply(update.only(is_theirs))
                self._queue[index] = update.only(~is_theirs)

    def _apply(self, update: Update) -> None:
        _, ids, samples, rows = update
        self._last[ids], self._drawn[ids], self.rows[ids] = samples, samples[:, SPEED:], rows
        self._is_alive[ids] = samples[:, ALIVE]
        self._moves_from[ids] = self._ends_at[ids] = inf

    def _offer_as_next(self, update: Update) -> None:
        (lacking,) = (self._moves_from[update.ids] == inf).nonzero()
        if len(lacking):
            ids, samples = update.ids[lacking], update.samples.take(lacking, axis=0)
            self._next[ids] = samples
            self._moves_from[ids] = samples[:, MOVES_FROM]
            self._ends_at[ids] = samples[:, ENDS_PREVIOUS]

    def __contains__(self, number: int) -> bool:
        return number < len(self._is_alive) and self._is_alive.item(number)

    def has_shown(self, number: int, tick: int) -> bool:
        """Return whether what happened to an entity at a tick has left the queue."""
        return bool(self._last[number, _TRUE_TICK] >= tick)

    def visible(self) -> Ints:
        """Return the ids of the entities that exist at the render time, in order."""
        return (self._is_alive & (self._ends_at > self.time)).nonzero()[0]

    def drawn(self, ids: Ints | list[int]) -> Floats:
        """Return each entity's speed and pose at the render time."""
        if self._drawn_at != self.time:
            self._drawn_at = self.time
            self._interpolate((self._moves_from < self.time).nonzero()[0])
        return self._drawn.take(ids, axis=0)

    def _interpolate(self, ids: Ints) -> None:
        # NumPy is quicker along a long axis, so these have a row for each column.
        last, coming = (table.take(ids, axis=0).T.copy() for table in (self._last, self._next))
        share = (self.time - coming[MOVES_FROM]) / (coming[TICK] - coming[MOVES_FROM])
        a, b = last[SPEED:], coming[SPEED:]
        turn, next_turn = a[_DRAWN_ROTATION], b[_DRAWN_ROTATION]
        # q and -q are one rotation: take the one that is the short way round.
        next_turn *= np.copysign(1.0, np.add.reduce(turn * next_turn))
        a += (b - a) * share
        turn /= np.sqrt(np.add.reduce(turn * turn))
        self._drawn[ids] = a.T

    def row_at(self, number: int, time: float) -> Ints:
        """Return an entity's row at a time that is later than the render time."""
        row: Ints = self.rows[number]
        for update in reversed(self._queue):
            if update.tick <= time and len(at := (update.ids == number).nonzero()[0]):
                row = update.rows[at[0]]
                break
        return row
