"""The world as columns by id, brought up to date each tick from what is awake or was touched."""

from math import inf, nan
from typing import NamedTuple

import numpy as np

from wingmirror.columns import Ints, distinct, grown, room_for
from wingmirror.kernels import Flags1, Floats2, Ints1, Ints2, Singles2, kernel
from wingmirror.wire.rows import CARRIER, KIND, MOTION, Layout
from wingmirror.world.entity import Entity
from wingmirror.world.grid import put_on_grid
from wingmirror.world.time import SNAPSHOT_INTERVAL_TICKS
from wingmirror.world.world import World

# A table has room for a whole number of words of so many bits, with a bit for each id.
WORD = 32


class Columns(NamedTuple):
    rows: Ints2
    states: Floats2
    alive: Flags1
    # The last tick at which the row changed, and at which the exact state did.
    changed_at: Ints1
    moved_at: Ints1
    # The x and the y of each, or of its carrier: infinity if it is gone, and NaN if it has no
    # body and so is everywhere.
    where: Singles2


class Table:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        none = np.zeros(0, np.int64)
        rows, where = np.zeros((0, layout.width), np.int64), np.zeros((2, 0), np.float32)
        self._use(Columns(rows, np.zeros((0, 13)), none > 0, none, none, where))
        self.awake = self._riders = self._carriers = none
        # The last capture in the turn of the clients of odd ticks, and of those of even ones; and
        # for those whose turn it is, the one before.
        self._captured_at = [-1] * SNAPSHOT_INTERVAL_TICKS
        self._last_turn = -1

    def _use(self, columns: Columns) -> None:
        self.columns = columns
        self.rows, self.states, self.alive, self.changed_at, self.moved_at, self.where = columns

    @property
    def capacity(self) -> int:
        return len(self.alive)

    def capture(self, world: World) -> None:
        awake, tick = world.awake(Entity), world.tick
        ids = [entity.id for entity in awake]
        touched = world.touched.difference(ids)
        world.touched.clear()
        self._reserve(max((*touched, *ids[-1:]), default=0) + 1)

        others = [world[number] for number in touched if number in world]
        present = np.array(ids + [entity.id for entity in others], np.int64)
        self.awake = present[: len(ids)]
        rows, states = self.layout.capture((*awake, *others))
        riders_changed = _store(self.columns, tick, present, rows, states, self.layout.has_body)
        if gone := [number for number in touched if number not in world]:
            self.alive[gone], self.where[:, gone], self.changed_at[gone] = False, inf, tick
            self.rows[gone, CARRIER] = 0
        if gone or riders_changed:
            riders = distinct(np.concatenate((self._riders, present)))
            self._riders = riders[self.rows[riders, CARRIER] > 0]
            self._carriers = self.anchors(self._riders)
        guided = world.guided
        _carry_along(self.columns, tick, guided.ids, guided.states, self._riders, self._carriers)
        turn = tick % SNAPSHOT_INTERVAL_TICKS
        self._last_turn, self._captured_at[turn] = self._captured_at[turn], tick

    def _reserve(self, count: int) -> None:
        if count > (before := self.capacity):
            size = room_for(count) // WORD * WORD
            by_id = (grown(each, size) for each in self.columns[:-1])
            self._use(Columns._make((*by_id, grown(self.where, 2, size))))
            self.where[:, before:] = inf

    def anchors(self, ids: Ints) -> Ints:
        """For each entity, the body that says where it is: its carrier, or itself."""
        carriers = self.rows[ids, CARRIER]
        return np.where(carriers > 0, carriers - 1, ids)

    def stirred(self) -> Flags1:
        """Which have changed, or been carried along, since these clients' last turn."""
        stirred = self.changed_at > self._last_turn
        stirred[self._riders] |= stirred[self._carriers]
        return stirred


@kernel
def _store(
    table: Columns, tick: int, ids: Ints1, rows: Ints2, states: Floats2, has_body: Flags1
) -> bool:
    """Returns whether any has got on or off a carrier."""
    riders_changed = False
    for at in range(len(ids)):
        number = ids[at]
        riders_changed |= table.rows[number, CARRIER] != rows[at, CARRIER]
        changed, moved = not table.alive[number], False
        for column in range(rows.shape[1]):
            changed |= table.rows[number, column] != rows[at, column]
            table.rows[number, column] = rows[at, column]
        for column in range(states.shape[1]):
            moved |= table.states[number, column] != states[at, column]
            table.states[number, column] = states[at, column]
        if changed:
            table.alive[number], table.changed_at[number] = True, tick
        if moved:
            table.moved_at[number] = tick
        for axis in range(2):
            table.where[axis, number] = states[at, axis] if has_body[rows[at, KIND]] else nan
    return riders_changed


@kernel
def _carry_along(
    table: Columns, tick: int, guided: Ints1, states: Floats2, riders: Ints1, carriers: Ints1
) -> None:
    """The guided and riders, which move untouched."""
    for number in guided:
        for column in range(states.shape[1]):
            table.states[number, column] = states[number, column]
        if put_on_grid(table.rows[number, :MOTION], states[number]):
            table.changed_at[number] = tick
        table.moved_at[number] = tick
        table.where[0, number], table.where[1, number] = states[number, 0], states[number, 1]
    for at in range(len(riders)):
        for axis in range(2):
            table.where[axis, riders[at]] = table.where[axis, carriers[at]]
