"""The capture: a copy of the world as arrays by entity id, from which snapshots are written.

Kernels cannot read entities, and each entity is sent to many clients. So once in each tick, all
that is awake or has changed is quantised into its row. Whatever lies still costs nothing.
"""

from collections.abc import Sequence
from math import inf, nan
from typing import NamedTuple

import numpy as np

from wingmirror.columns import Floats, Ints, copy_into, distinct, grown, room_for
from wingmirror.engine.kernels import (
    Flags1,
    Float32s2,
    Floats2,
    Ints1,
    Ints2,
    kernel,
    until_compiled,
)
from wingmirror.engine.protocol.rows import (
    CARRIER,
    KIND,
    MOTION,
    FieldScales,
    RowLayout,
    capture_row,
    check_fields,
    replicated_states,
)
from wingmirror.engine.server.value_table import ValueTable
from wingmirror.engine.sim.entity import Entity
from wingmirror.engine.sim.quantisation import quantise, quantise_into
from wingmirror.engine.sim.time import SNAPSHOT_INTERVAL_TICKS
from wingmirror.engine.sim.world import World

# The capacity is a multiple of this, so that a set with a bit for each id fills whole words.
WORD_BITS = 32


class EntityColumns(NamedTuple):
    """The captured world as kernels take it. Each array is by entity id."""

    rows: Ints2
    # The states at full precision.
    states: Floats2
    alive: Flags1
    # The last tick at which the row changed, and at which the state did.
    changed_at: Ints1
    moved_at: Ints1
    # All the x and then all the y, for interest management. A rider has its carrier's. An unused
    # id is at infinity, and an entity with no body at NaN, which counts as everywhere.
    xy: Float32s2


class Riders(NamedTuple):
    """The ids of all that ride in something, and of what each rides in."""

    ids: Ints1
    carriers: Ints1


class _Batch(NamedTuple):
    """Some entities to capture: their ids, states and `RowLayout.read_values`."""

    ids: Ints1
    states: Floats2
    values: Floats2


def anchor_of(entities: EntityColumns, number: int) -> int:
    """Return the id of the body that says where an entity is: its carrier, or else itself."""
    carrier: int = entities.rows[number, CARRIER]
    return carrier - 1 if carrier else number


class EntityTable:
    """The captured world. Its arrays are those of `EntityColumns`, and grow with the ids in use."""

    def __init__(self, layout: RowLayout) -> None:
        self.layout = layout
        self.values = ValueTable(layout)
        none = np.zeros(0, np.int64)
        rows, xy = np.zeros((0, layout.width), np.int64), np.zeros((2, 0), np.float32)
        self._use(EntityColumns(rows, np.zeros((0, 13)), none > 0, none, none, xy))
        # By id, what `RowLayout.read_values` last gave.
        self._read = np.zeros((0, layout.width - MOTION))
        self.awake, self.riders = none, Riders(none, none)
        # Half of the clients are sent snapshots on even ticks, and half on odd ones. This is the
        # tick of the capture before this one for the half whose turn it is.
        self.previous_turn_tick = -1
        self._captured_at = [-1] * SNAPSHOT_INTERVAL_TICKS

    def _use(self, columns: EntityColumns) -> None:
        self.columns = columns
        self.rows, self.states, self.alive, self.changed_at, self.moved_at, self._xy = columns

    @property
    def capacity(self) -> int:
        return len(self.alive)

    def capture(self, world: World, changed: frozenset[int]) -> None:
        """Store the awake, the guided, and the ids that have `changed` since the last capture."""
        awake, tick = world.awake(Entity), world.tick
        self.awake, states = world.entities.awake_columns()
        if tick != max(self._captured_at) + 1:
            # The world is new, or a test has stepped it alone and kept what those steps returned.
            changed = changed.union(world, np.flatnonzero(self.alive).tolist())
        dirty = changed.difference(self.awake.tolist()) if changed else changed
        self._reserve(max((*dirty, *self.awake[-1:]), default=0) + 1)
        # Most of the awake have only moved, and their fields need not be read again.
        edited = [n for n in changed.union(world.entities.dirty.take_edited()) if n in world]
        self._read[edited] = self.layout.read_values(list(map(world.__getitem__, edited)))

        stored, riders_changed = self.awake, self._store(awake, self.awake, states, tick)
        if others := [world[number] for number in dirty if number in world]:
            ids = np.array([entity.id for entity in others], np.int64)
            riders_changed |= self._store(others, ids, replicated_states(others), tick)
            stored = np.concatenate((stored, ids))
        if gone := [number for number in dirty if number not in world]:
            self.alive[gone], self._xy[:, gone], self.changed_at[gone] = False, inf, tick
            self.rows[gone, CARRIER] = 0
        if gone or riders_changed:
            riders = distinct(np.concatenate((self.riders.ids, stored)))
            riders = riders[self.rows[riders, CARRIER] > 0]
            self.riders = Riders(riders, self.rows[riders, CARRIER] - 1)
        _move_along(self.columns, tick, world.guided.ids, world.guided.states, self.riders)
        if self.layout.large_fields:
            ids = np.flatnonzero(self.changed_at == tick)
            self.values.capture(world, ids, self.rows, self.alive)
        turn = tick % SNAPSHOT_INTERVAL_TICKS
        self.previous_turn_tick, self._captured_at[turn] = self._captured_at[turn], tick

    def _store(self, entities: Sequence[Entity], ids: Ints, states: Floats, tick: int) -> bool:
        """Capture some entities, and return whether any has got on or off a carrier."""
        layout = self.layout
        batch = _Batch(ids, states, self._read.take(ids, axis=0))
        riders_changed, legal = _store(self.columns, tick, batch, layout.scales, layout.has_place)
        if not legal:
            check_fields(entities)
        return riders_changed

    def _reserve(self, count: int) -> None:
        if count > (before := self.capacity):
            size = room_for(count) // WORD_BITS * WORD_BITS
            *by_id, xy = self.columns
            larger = (*(grown(each, size) for each in by_id), grown(xy, 2, size))
            self._use(EntityColumns._make(larger))
            self._xy[:, before:] = inf
            self._read = grown(self._read, size)


@kernel
def _store(
    entities: EntityColumns, tick: int, batch: _Batch, scales: FieldScales, has_place: Flags1
) -> tuple[bool, bool]:
    """Return whether any has got on or off a carrier, and whether all their fields are legal."""
    riders_changed, all_legal = False, True
    for at in range(len(batch.ids)):
        number, state, values = batch.ids[at], batch.states[at], batch.values[at]
        row = entities.rows[number]
        riders_changed |= row[CARRIER] != values[CARRIER]
        changed, legal = capture_row(row, state, values, scales)
        all_legal &= legal
        if changed or not entities.alive[number]:
            entities.alive[number], entities.changed_at[number] = True, tick
        for column in range(len(state)):
            if entities.states[number, column] != state[column]:
                entities.states[number, column], entities.moved_at[number] = state[column], tick
        for axis in range(2):
            entities.xy[axis, number] = state[axis] if has_place[row[KIND]] else nan
    return riders_changed, all_legal


@kernel
def _move_along(
    entities: EntityColumns, tick: int, guided: Ints1, states: Floats2, riders: Riders
) -> None:
    """Capture the motion of guided entities and of riders, which move without being marked."""
    for number in guided:
        copy_into(entities.states[number], states[number])
        if quantise_into(entities.rows[number, :MOTION], states[number]):
            entities.changed_at[number] = tick
        entities.moved_at[number] = tick
        entities.xy[0, number], entities.xy[1, number] = states[number, 0], states[number, 1]
    for at in range(len(riders.ids)):
        for axis in range(2):
            entities.xy[axis, riders.ids[at]] = entities.xy[axis, riders.carriers[at]]


@until_compiled(_move_along)
def _move_along_with_numpy(
    entities: EntityColumns, tick: int, guided: Ints1, states: Floats2, riders: Riders
) -> None:
    motion = quantise(states[guided])
    entities.changed_at[guided[(entities.rows[guided, :MOTION] != motion).any(axis=1)]] = tick
    entities.rows[guided, :MOTION], entities.moved_at[guided] = motion, tick
    entities.states[guided], entities.xy[:, guided] = states[guided], states[guided, :2].T
    entities.xy[:, riders.ids] = entities.xy[:, riders.carriers]
