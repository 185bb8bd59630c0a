"""The replica: the world as the server last described it to this client, as arrays by id.

Storing a snapshot decodes its deltas against the baselines, and adds the new poses to the
interpolation buffer. It touches no entity: reconciliation does that afterwards.
"""

from collections.abc import Sequence
from math import inf

import numpy as np

from wingmirror.columns import Floats, Ints, grown, room_for
from wingmirror.engine.client import interpolation
from wingmirror.engine.client.interpolation import InterpolationBuffer, Update
from wingmirror.engine.client.value_store import ValueStore, find_value, has_value
from wingmirror.engine.physics.numbers import LIMIT
from wingmirror.engine.protocol import delta_compression
from wingmirror.engine.protocol.baselines import Baselines
from wingmirror.engine.protocol.messages import ACK_BITS, Snapshot
from wingmirror.engine.protocol.rows import (
    CARRIER,
    DORMANT,
    GENERATION,
    KIND,
    MOTION,
    TELEPORTS,
    LargeColumn,
    RowLayout,
)
from wingmirror.engine.sim.entity import Entity
from wingmirror.engine.sim.large_fields import Encoded
from wingmirror.engine.sim.quantisation import dequantise
from wingmirror.engine.sim.time import SNAPSHOT_INTERVAL_TICKS
from wingmirror.errors import ProtocolError
from wingmirror.vectors import Pose, compose, relative

# A snapshot can carry larger numbers than a body takes. Thirteen of these stay under its limit.
_LARGEST = LIMIT / 4
# Ticks.
_AN_INSTANT = 1 / 64


class Replica:
    def __init__(self, layout: RowLayout) -> None:
        self.layout = layout
        # The newest snapshot stored, and which of those before it were stored too.
        self.tick = 0
        self.ack_bits = 0
        self.ids = np.zeros(0, np.int64)
        self.known = np.zeros(0, bool)
        self.rows = np.zeros((0, layout.width), np.int64)
        # A state is exact if the server sent it so, or else from the row. A rider's is its offset.
        self.states = np.zeros((0, 13))
        # The last tick at which each entity was known to be as it is here.
        self.confirmed = np.zeros(0, np.int64)
        # The last tick at which each id's entity appeared, vanished or was teleported.
        self.jumped_at = np.zeros(0, np.int64)
        self.interpolation = InterpolationBuffer(layout.width)
        # Since the last reconciliation: the ids whose row, state or presence has changed; those
        # for which more than motion has; those that have jumped; and those that are new.
        self.changed: set[int] = set()
        self.fields_changed: set[int] = set()
        self.jumped: set[int] = set()
        self.born: set[int] = set()
        self.values = ValueStore(layout)
        self._baselines = Baselines(layout.width)

    def __contains__(self, number: int) -> bool:
        return 0 <= number < len(self.known) and bool(self.known[number])

    def store(self, snapshot: Snapshot) -> bool:
        """Store a snapshot, or return False if it is out of date. A bad one changes nothing."""
        tick = snapshot.tick
        if tick <= self.tick:
            return False
        changes = delta_compression.decode(
            tick, snapshot.count, snapshot.body, self._baselines, self.layout.width
        )
        self.layout.check(changes.rows)
        exact_ids, exact_states = _exact(snapshot)
        values = self.values.read(tick, snapshot.values)
        self._reserve(int(max(changes.ids.max(initial=0), exact_ids.max(initial=0))) + 1)

        self._baselines.add(tick, changes.ids, changes.rows)
        intervals = min((tick - self.tick) // SNAPSHOT_INTERVAL_TICKS, ACK_BITS + 1)
        self.ack_bits = ((self.ack_bits << 1 | 1) << intervals >> 1) % (1 << ACK_BITS)
        self.tick = tick
        self._apply(changes, exact_ids, exact_states)
        if values or self.layout.large_fields:
            # A large value may come later than the row that names it.
            updated = self.values.store(tick, values, changes.removed.tolist())
            self.fields_changed.update(filter(self.__contains__, updated))
            self.changed.update(filter(self.__contains__, updated))

        # A complete snapshot confirms each entity that it does not mention as unchanged.
        if snapshot.complete:
            left_out = changes.left_out[changes.left_out < len(self.known)]
            stale = self.confirmed[left_out]
            self.confirmed[self.ids] = tick
            self.confirmed[left_out] = stale
        self.confirmed[changes.ids] = tick
        return True

    def large_value(self, number: int, row: Sequence[int], large: LargeColumn) -> Encoded:
        """Return the text or the list of records that a row of some entity names."""
        key = number, row[GENERATION], large.number
        found = find_value(self.values.histories, key, row[large.column])
        return found or large.field.encoded_default

    def lacks_values(self, number: int) -> bool:
        """Return whether an entity's row names a text or a list that has yet to come."""
        row, histories = self.rows[number].tolist(), self.values.histories
        return not all(
            has_value(histories, (number, row[GENERATION], large.number), row[large.column])
            for large in self.layout.large_fields_of[self.layout.kinds[row[KIND]]]
        )

    def restore_fields(self, twin: Entity, row: Sequence[int]) -> None:
        """Give a twin the fields that its row has or names, without marking it as changed."""
        self.layout.restore_fields(twin, row)
        for large in self.layout.large_fields_of[twin.spec]:
            large.field.restore(vars(twin), large.name, self.large_value(twin.id, row, large))

    def _reserve(self, count: int) -> None:
        if count > len(self.known):
            size = room_for(count)
            self.known, self.confirmed = grown(self.known, size), grown(self.confirmed, size)
            self.rows, self.states = grown(self.rows, size), grown(self.states, size)
            self.jumped_at = grown(self.jumped_at, size)
            self.interpolation.reserve(size)

    def _apply(
        self, changes: delta_compression.Changes, exact_ids: Ints, exact_states: Floats
    ) -> None:
        ids, rows = changes.ids, changes.rows
        differs = self.rows[ids] != rows
        new = ~self.known[ids]
        fresh = new | differs[:, GENERATION]
        jumped = fresh | differs[:, TELEPORTS]
        # A row that repeats the last one must not undo an exact state, unless it has dozed.
        moved = jumped | differs[:, :MOTION].any(axis=1) | differs[:, CARRIER] | differs[:, DORMANT]
        removed = changes.removed[changes.removed < len(self.known)]
        removed = removed[self.known[removed] & ~np.isin(removed, ids)] if len(removed) else removed
        ends = self._end_ticks(np.concatenate((ids[fresh], removed)))
        boarded = ids[differs[:, CARRIER] & ~jumped]
        rows_before_boarding = self.rows[boarded]
        self.rows[ids] = rows
        self.states[ids[moved]] = dequantise(rows[moved, :MOTION]).clip(-_LARGEST, _LARGEST)
        self.states[exact_ids] = exact_states.clip(-_LARGEST, _LARGEST)

        if len(removed) or jumped.any():
            self.known[removed], self.known[ids] = False, True
            self.ids = np.flatnonzero(self.known)
            self.jumped_at[removed] = self.jumped_at[ids[jumped]] = self.tick
            self.jumped.update(ids[jumped].tolist(), removed.tolist())
            self.born.update(ids[fresh].tolist())
        changed = new | differs.any(axis=1)
        self.fields_changed.update(
            ids[fresh | differs[:, MOTION:].any(axis=1)].tolist(), removed.tolist()
        )
        self.changed.update(ids[changed].tolist(), removed.tolist(), exact_ids.tolist())

        if len(boarded):
            self._lead_up_to_boarding(boarded, rows_before_boarding)
        update = self._update(np.concatenate((ids[changed], removed)))
        if len(ends) or jumped.any() or differs[:, CARRIER].any():
            # No motion leads to these samples, or none in the axes that they are in.
            gone = np.ones(len(removed), bool)
            is_cut = np.concatenate(((jumped | differs[:, CARRIER])[changed], gone))
            update.samples[is_cut, interpolation.MOVES_FROM] = self.tick
            update.samples[np.concatenate((fresh[changed], gone)), interpolation.ENDS_PREVIOUS] = (
                ends
            )
        self.interpolation.add(update)

    def _lead_up_to_boarding(self, ids: Ints, old_rows: Ints) -> None:
        """Give entities that have got in or out of a carrier a last sample in their old axes.

        Poses in different axes cannot be mixed, so they would otherwise wait and then jump.
        """
        update = self._update(ids)._replace(tick=self.tick - _AN_INSTANT, rows=old_rows)
        update.samples[:, interpolation.TICK] = update.tick
        is_placed = np.zeros(len(ids), bool)
        for index, (number, old_carrier) in enumerate(zip(ids, old_rows[:, CARRIER], strict=True)):
            pose = self._world_pose(number)
            if pose is not None and old_carrier:
                axes = self._world_pose(old_carrier - 1)
                is_same = axes and self.jumped_at[old_carrier - 1] <= self.confirmed[number]
                pose = relative(axes, pose) if axes and is_same else None
            if pose is not None:
                update.samples[index, interpolation.POSE], is_placed[index] = pose, True
        self.interpolation.add(update.only(is_placed))

    def _world_pose(self, number: int) -> Pose | None:
        """Return an entity's pose in the world's axes, unless it or its carrier is unknown."""
        if number not in self:
            return None
        pose, carrier = tuple(self.states[number, :7].tolist()), self.rows[number, CARRIER] - 1
        if carrier < 0:
            return pose
        return compose(self.states[carrier].tolist(), pose) if carrier in self else None

    def _end_ticks(self, ids: Ints) -> Ints:
        """Return the ticks from which to stop drawing entities that this snapshot has ended.

        One that was moving goes just after its last sample, so that it does not hang there.
        """
        if not len(ids):
            return ids
        was_moving = self.states[ids, 7:10].any(axis=1)
        return np.where(was_moving, np.minimum(self.confirmed[ids] + 1, self.tick), self.tick)

    def _update(self, ids: Ints) -> Update:
        """Return the newest samples of some entities, for the interpolation buffer."""
        states, samples = self.states.take(ids, axis=0), np.empty((len(ids), interpolation.COLUMNS))
        samples[:, interpolation.TICK] = self.tick
        # Unchanged entities are not sent. Without this, a start would be smeared over the wait.
        samples[:, interpolation.MOVES_FROM] = self.confirmed[ids]
        samples[:, interpolation.ENDS_PREVIOUS] = inf
        samples[:, interpolation.ALIVE] = self.known[ids]
        samples[:, interpolation.SPEED] = np.sqrt((states[:, 7:10] ** 2).sum(axis=1))
        samples[:, interpolation.POSE] = states[:, :7]
        return Update(self.tick, ids, samples, self.rows.take(ids, axis=0))


def _exact(snapshot: Snapshot) -> tuple[Ints, Floats]:
    """Return the ids and the states that a snapshot has at full precision."""
    if len(snapshot.exact_states) != 13 * 4 * len(snapshot.exact_ids):
        raise ProtocolError("a snapshot's exact states do not match their ids")
    states = np.frombuffer(snapshot.exact_states, "<f4").reshape(-1, 13)
    # The comparison is written so that NaN fails it.
    if not (np.abs(states) < 1e7).all() or (np.abs(states[:, 3:7]).sum(axis=1) < 0.5).any():
        raise ProtocolError("an exact state is out of range")
    return np.array(snapshot.exact_ids, np.int64), states.astype(np.float64)
