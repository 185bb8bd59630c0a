"""Entity interpolation: playing the snapshots back a moment after they arrive.

The buffer is a queue of what each snapshot changed, in tick order, and a table of every entity as
it was at the render time. As that time passes a snapshot, its changes move from the queue into the
table. So births, deaths, teleports and fields all show in step with the motion around them.

A remote is drawn between its last sample at or before the render time and the first one after it.
With no later sample it stays at its newest: guessing on would put it through walls, and easing
toward the newest would make its pace depend on the frame rate and on packet timing.

A remote that full snapshots have had no room for waits, and so falls behind the render time. Its
next samples are put off until it has caught up at a believable pace. One that has waited for
over 3 s jumps instead to where it should be by then.
"""

from collections import deque
from math import inf, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wingmirror.columns import Floats, Ints, copy_into, grown
from wingmirror.engine.client.settings import ClockSettings
from wingmirror.engine.kernels import Flags1, Floats1, Floats2, Ints1, Ints2, kernel
from wingmirror.engine.protocol.rows import CARRIER, KIND
from wingmirror.engine.sim.time import DT
from wingmirror.vectors import between

# The columns of a sample. It shows from `TICK` on. The pose moves toward it from `MOVES_FROM`
# on, or jumps if that is its tick too. The entity that had its id until then is drawn only before
# `ENDS_PREVIOUS`. A removal is a sample that is not `ALIVE`. A rider's pose is its offset.
# `_TRUE_TICK` is what `TICK` was before the sample was put off.
TICK, MOVES_FROM, ENDS_PREVIOUS, ALIVE, _TRUE_TICK, SPEED = range(6)
_FIRST_OF_POSE, COLUMNS = 6, 13
POSE = slice(_FIRST_OF_POSE, COLUMNS)
# A late remote's time runs at most this fast, and one that has waited for more ticks just jumps.
_FASTEST_PACE = 1 + ClockSettings().most_catch_up
_LONGEST_WAIT = ClockSettings().longest_catch_up_ticks


class Update(NamedTuple):
    """What one snapshot changed: a sample and a row for each of some ids."""

    tick: float
    ids: Ints
    samples: Floats
    rows: Ints

    def only(self, which: NDArray[np.bool_]) -> "Update":
        return Update(self.tick, self.ids[which], self.samples[which], self.rows[which])


class _Table(NamedTuple):
    """Every entity at the render time. The arrays are by id."""

    is_alive: Flags1
    rows: Ints2
    # Its last sample up to then.
    last: Floats2
    # Its first sample in the queue. If there is none, this moves from infinity and ends nothing.
    coming: Floats2


def set_sample(sample: Floats1, state: Floats1, tick: int, moves_from: int, alive: bool) -> None:
    """Fill in the sample of a state at a tick."""
    sample[TICK], sample[MOVES_FROM] = tick, moves_from
    sample[ENDS_PREVIOUS], sample[ALIVE] = inf, alive
    sample[SPEED] = sqrt(state[7] * state[7] + state[8] * state[8] + state[9] * state[9])
    copy_into(sample[_FIRST_OF_POSE:], state[:7])


class InterpolationBuffer:
    def __init__(self, row_width: int) -> None:
        # The render time, in ticks.
        self.time = -inf
        samples = np.zeros((0, COLUMNS))
        self._table = _Table(
            np.zeros(0, bool), np.zeros((0, row_width), np.int64), samples, samples
        )
        # By id, the last sample that was added.
        self._newest = samples
        self._queue: deque[Update] = deque()

    @property
    def rows(self) -> Ints:
        """By id, the row of each entity at the render time."""
        return self._table.rows

    def reserve(self, capacity: int) -> None:
        had = len(self.rows)
        self._table = _Table._make(grown(each, capacity) for each in self._table)
        self._table.coming[had:, [MOVES_FROM, ENDS_PREVIOUS]] = inf
        self._newest = grown(self._newest, capacity)

    def add(self, update: Update) -> None:
        """Queue the changes of a snapshot that is newer than all before it."""
        _schedule(update.samples, update.ids, self._newest, self.time)
        self._queue.append(update)
        _offer_as_coming(self._table.coming, update.ids, update.samples)

    def keep_away(self, number: int, absent_ticks: int) -> None:
        """Prepare for an entity that is coming back into view, so many ticks after its last pose.

        If its removal was put off, it makes up its absence at the pace that it makes up its
        motion. It would otherwise be back as soon as it had gone, and so jump.
        """
        newest = self._newest[number]
        if newest[TICK] > newest[_TRUE_TICK] and absent_ticks <= _LONGEST_WAIT:
            newest[TICK] += absent_ticks / _FASTEST_PACE

    def advance(self, time: float) -> None:
        """Move the render time on, and with it the table."""
        self.time, queue = time, self._queue
        if queue and queue[0].tick <= time:
            put_off = []
            while queue and queue[0].tick <= time:
                update = queue.popleft()
                if not _show_until(self._table, update.ids, update.samples, update.rows, time):
                    put_off.append(update.only(update.samples[:, TICK] > time))
            queue.extendleft(reversed(put_off))
            for update in queue:
                _offer_as_coming(self._table.coming, update.ids, update.samples)

    def waiting(self, ids: list[int]) -> list[int]:
        """Return those of some ids for which there is a sample in the queue."""
        coming = self._table.coming
        return [number for number in ids if coming.item(number, MOVES_FROM) < inf]

    def riders_of(self, carriers: set[int]) -> list[int]:
        """Return the entities that ride in any of some others at the render time."""
        if not carriers:
            return []
        rides = np.isin(self.rows[:, CARRIER] - 1, list(carriers))
        return np.flatnonzero(rides & self._table.is_alive).tolist()

    def skip_ahead(self, ids: list[int]) -> None:
        """Show some entities as the newest snapshot has them, without waiting for its time."""
        if waiting := self.waiting(ids):
            self._newest[waiting, TICK] = self._newest[waiting, _TRUE_TICK]
            is_waiting = np.zeros(len(self.rows), bool)
            is_waiting[waiting] = True
            for index, update in enumerate(list(self._queue)):
                is_theirs = is_waiting[update.ids]
                _show_until(self._table, *update.only(is_theirs)[1:], inf)
                self._queue[index] = update.only(~is_theirs)

    def __contains__(self, number: int) -> bool:
        is_alive = self._table.is_alive
        return number < len(is_alive) and is_alive.item(number)

    def has_shown(self, number: int, tick: int) -> bool:
        """Return whether what happened to an entity at a tick has left the queue."""
        return bool(self._table.last[number, _TRUE_TICK] >= tick)

    def visible(self, has_body: Flags1) -> Ints:
        """Return the ids of the bodies that exist at the render time, given a flag by kind."""
        ids = np.empty(len(self.rows), np.int64)
        return ids[: _list_visible(ids, self._table, has_body, self.time)]

    def drawn(self, ids: Ints) -> tuple[Floats, Floats]:
        """Return the poses and the speeds of some entities at the render time."""
        poses, speeds = np.empty((len(ids), 7)), np.empty(len(ids))
        _interpolate(poses, speeds, ids, self._table, self.time)
        return poses, speeds

    def row_at(self, number: int, time: float) -> Ints:
        """Return an entity's row at a time that is later than the render time."""
        row: Ints = self.rows[number]
        for update in reversed(self._queue):
            if update.tick <= time and len(at := (update.ids == number).nonzero()[0]):
                row = update.rows[at[0]]
                break
        return row


@kernel
def _schedule(samples: Floats2, ids: Ints1, newest: Floats2, time: float) -> None:
    """Put off those of some new samples that come late, and note each as its entity's newest."""
    for at, number in enumerate(ids):
        sample, before = samples[at], newest[number]
        sample[_TRUE_TICK], start = sample[TICK], max(before[TICK], time)
        if sample[MOVES_FROM] < start:
            _put_off(sample, before, start)
        copy_into(before, sample)


def _put_off(sample: Floats1, before: Floats1, start: float) -> None:
    """Give a late sample a later tick, given the one before it and when that can be left."""
    true_ticks, squares = sample[TICK] - sample[MOVES_FROM], 0.0
    for column in range(_FIRST_OF_POSE, _FIRST_OF_POSE + 3):
        squares += (sample[column] - before[column]) ** 2
    if true_ticks > _LONGEST_WAIT:
        # Left as it is, the sample makes the entity cut to where it is due by now, and go on.
        if start < sample[TICK]:
            return
        true_ticks = 0.0
    # What stood still for most of its wait has less to make up.
    ticks = min(true_ticks, sqrt(squares) / (max(sample[SPEED], before[SPEED], 1e-9) * DT))
    due = max(sample[TICK], start + ticks / _FASTEST_PACE)
    sample[ENDS_PREVIOUS] += due - sample[TICK]
    sample[MOVES_FROM], sample[TICK] = start if true_ticks > 0 else due, due


@kernel
def _offer_as_coming(coming: Floats2, ids: Ints1, samples: Floats2) -> None:
    """Make each of some samples the one that its entity moves toward, if that has none."""
    for at, number in enumerate(ids):
        if coming[number, MOVES_FROM] == inf:
            copy_into(coming[number], samples[at])


@kernel
def _show_until(table: _Table, ids: Ints1, samples: Floats2, rows: Ints2, time: float) -> bool:
    """Move the samples of an update that are due into the table. Return whether all were."""
    all_were_due = True
    for at, number in enumerate(ids):
        if samples[at, TICK] <= time:
            table.is_alive[number] = samples[at, ALIVE] > 0
            copy_into(table.last[number], samples[at])
            copy_into(table.rows[number], rows[at])
            table.coming[number, MOVES_FROM] = table.coming[number, ENDS_PREVIOUS] = inf
        else:
            all_were_due = False
    return all_were_due


@kernel
def _list_visible(ids: Ints1, table: _Table, has_body: Flags1, time: float) -> int:
    count = 0
    for number in range(len(ids)):
        exists = table.is_alive[number] and table.coming[number, ENDS_PREVIOUS] > time
        if exists and has_body[table.rows[number, KIND]]:
            ids[count], count = number, count + 1
    return count


@kernel
def _interpolate(poses: Floats2, speeds: Floats1, ids: Ints1, table: _Table, time: float) -> None:
    for at, number in enumerate(ids):
        last, coming = table.last[number], table.coming[number]
        if coming[MOVES_FROM] < time:
            share = (time - coming[MOVES_FROM]) / (coming[TICK] - coming[MOVES_FROM])
            speeds[at] = last[SPEED] + (coming[SPEED] - last[SPEED]) * share
            pose = between(last[_FIRST_OF_POSE:], coming[_FIRST_OF_POSE:], share)
            copy_into(poses[at], pose)
        else:
            speeds[at] = last[SPEED]
            copy_into(poses[at], last[_FIRST_OF_POSE:])
