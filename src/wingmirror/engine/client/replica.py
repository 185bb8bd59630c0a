"""The replica: the world as the server last described it to this client, as arrays by id.

Storing a snapshot decodes its deltas against the baselines, and adds the new poses to the
interpolation buffer. It touches no entity: reconciliation does that afterwards.
"""

from collections.abc import Sequence
from math import inf

import numpy as np

from wingmirror.columns import Floats, Ints, grown, room_for
from wingmirror.engine.client import interpolation
from wingmirror.engine.client.interpolation import InterpolationBuffer, Update, set_sample
from wingmirror.engine.client.row_changes import check_rows, find_changes
from wingmirror.engine.client.spheres import Bodies, update_spheres
from wingmirror.engine.client.value_store import ValueStore, find_value, has_value
from wingmirror.engine.kernels import Flags1, Floats2, Ints1, Ints2, kernel
from wingmirror.engine.physics.numbers import LIMIT
from wingmirror.engine.protocol import delta_decoding
from wingmirror.engine.protocol.baselines import Baselines
from wingmirror.engine.protocol.messages import ACK_BITS, Snapshot
from wingmirror.engine.protocol.rows import (
    CARRIER,
    GENERATION,
    KIND,
    LargeColumn,
    RowLayout,
)
from wingmirror.engine.sim.entity import Entity
from wingmirror.engine.sim.large_fields import Encoded
from wingmirror.engine.sim.prediction_set import SPHERE_COLUMNS
from wingmirror.engine.sim.quantisation import dequantise_into
from wingmirror.engine.sim.time import DT, SNAPSHOT_INTERVAL_TICKS
from wingmirror.errors import ProtocolError
from wingmirror.vectors import Pose, State, advance, compose, relative

# A snapshot can carry larger numbers than a body takes. Thirteen of these stay under its limit.
_LARGEST = LIMIT / 4
# Ticks.
_AN_INSTANT = 1 / 64
# What was moving may stand at its last sample for so many ticks before a teleport.
_LONGEST_HANG = 8
# A body that snapshots have left out is moved on for at most this many seconds.
_LONGEST_EXTRAPOLATION = 1.0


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
        # The bodies that the newest snapshot has at full precision.
        self._exact_ids: list[int] = []
        self._baselines = Baselines(layout.width)
        self._bounds = layout.bounds()
        self._spheres = np.zeros((0, SPHERE_COLUMNS))

    def __contains__(self, number: int) -> bool:
        return 0 <= number < len(self.known) and self.known.item(number)

    @property
    def bodies(self) -> Bodies:
        return Bodies(self.ids, self.rows, self._spheres)

    def store(self, snapshot: Snapshot) -> bool:
        """Store a snapshot, or return False if it is out of date. A bad one changes nothing."""
        tick = snapshot.tick
        if tick <= self.tick:
            return False
        changes = delta_decoding.decode(
            tick, snapshot.count, snapshot.body, self._baselines, self.layout.width
        )
        check_rows(changes.rows, *self._bounds)
        exact_states = _exact_states(snapshot)
        values = self.values.read(tick, snapshot.values)
        self._reserve(max([0, *changes.ids[-1:].tolist(), *snapshot.exact_ids]) + 1)

        self._baselines.add(tick, changes.ids, changes.rows)
        intervals = min((tick - self.tick) // SNAPSHOT_INTERVAL_TICKS, ACK_BITS + 1)
        self.ack_bits = ((self.ack_bits << 1 | 1) << intervals >> 1) % (1 << ACK_BITS)
        self.tick, self._exact_ids = tick, snapshot.exact_ids
        self._apply(changes, exact_states)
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

    def state_now(self, number: int) -> State:
        """Return a body's state at the newest snapshot, extrapolated if that left it out."""
        state, age = tuple(self.states[number].tolist()), self.tick - self.confirmed.item(number)
        if not age or number in self._exact_ids or not any(state[7:10]):
            return state
        return advance(state, min(age * DT, _LONGEST_EXTRAPOLATION)) + state[7:]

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
            self.jumped_at, self._spheres = grown(self.jumped_at, size), grown(self._spheres, size)
            self.interpolation.reserve(size)

    def _apply(self, changes: delta_decoding.Changes, exact_states: Floats) -> None:
        news = find_changes(changes.ids, changes.rows, self.rows, self.known)
        removed = [number for number in changes.removed.tolist() if number in self]
        # An entity that was left out until its teleport is not drawn waiting at its old place.
        ending = [n for n in news.jumped if self.tick - self.confirmed.item(n) > _LONGEST_HANG]
        ending += news.born + removed
        # These need what the entities were until this snapshot.
        ends = self._end_ticks(ending)
        old_generations = [self.rows.item(number, GENERATION) for number in news.born]
        old_rows = [self.rows[number].tolist() for number in news.boarded]
        old_axes = [self._world_pose(row[CARRIER] - 1) for row in old_rows]

        self.rows[changes.ids] = changes.rows
        moved = np.array(news.moved + self._exact_ids, np.int64)
        _set_states(self.states, moved, self.rows, exact_states)
        update_spheres(self.bodies, moved, self.states, self.layout.radii)
        if jumps := news.jumped + removed:
            self.known[news.born], self.known[removed] = True, False
            (self.ids,) = self.known.nonzero()
            self.jumped_at[jumps] = self.tick
            self.jumped.update(jumps)
            self.born.update(news.born)
        updated = news.every + removed
        self.fields_changed.update(news.fields, removed)
        self.changed.update(updated, self._exact_ids)

        for number, generation in zip(news.born, old_generations, strict=True):
            if generation == self.rows.item(number, GENERATION):
                self.interpolation.keep_away(number, self.tick - self.confirmed.item(number))
        if news.boarded:
            self._lead_up_to_boarding(np.array(news.boarded), np.array(old_rows), old_axes)
        update = self._update(np.array(updated, np.int64))
        if cut := jumps + news.boarded:
            index_of = dict(zip(updated, range(len(updated)), strict=True))
            # No motion leads to these samples, or none in the axes that they are in.
            for number in cut:
                update.samples[index_of[number], interpolation.MOVES_FROM] = self.tick
            for number, end in zip(ending, ends, strict=True):
                update.samples[index_of[number], interpolation.ENDS_PREVIOUS] = end
        self.interpolation.add(update)

    def _lead_up_to_boarding(self, ids: Ints, old_rows: Ints, old_axes: list[Pose | None]) -> None:
        """Give entities that have got in or out of a carrier a last sample in their old axes.

        Poses in different axes cannot be mixed, so they would otherwise wait and then jump.
        `old_axes` has the pose that each one's carrier had before this snapshot.
        """
        update = self._update(ids)._replace(tick=self.tick - _AN_INSTANT, rows=old_rows)
        update.samples[:, interpolation.TICK] = update.tick
        is_placed = np.zeros(len(ids), bool)
        for index, (number, old_carrier) in enumerate(zip(ids, old_rows[:, CARRIER], strict=True)):
            pose = self._world_pose(number)
            if pose is not None and old_carrier:
                # A carrier that jumps or goes in this snapshot is drawn as it was until then.
                has_jumped = old_axes[index] and self.jumped_at[old_carrier - 1] == self.tick
                axes = old_axes[index] if has_jumped else self._world_pose(old_carrier - 1)
                pose = axes and relative(axes, pose)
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

    def _end_ticks(self, ids: list[int]) -> list[int]:
        """Return the ticks from which to stop drawing entities that this snapshot has ended.

        One that was moving goes just after its last sample, so that it does not hang there.
        """
        return [
            min(self.confirmed.item(number) + 1, self.tick)
            if any(self.states[number, 7:10].tolist())
            else self.tick
            for number in ids
        ]

    def _update(self, ids: Ints) -> Update:
        """Return the newest samples of some entities, for the interpolation buffer."""
        samples = np.empty((len(ids), interpolation.COLUMNS))
        _fill_samples(samples, ids, self.states, self.confirmed, self.known, self.tick)
        return Update(self.tick, ids, samples, self.rows.take(ids, axis=0))


@kernel
def _set_states(states: Floats2, ids: Ints1, rows: Ints2, exact: Floats2) -> None:
    """Give the last of some ids the `exact` states, and the others those of their rows."""
    first_exact = len(ids) - len(exact)
    for at, number in enumerate(ids):
        state = states[number]
        if at < first_exact:
            dequantise_into(state, rows[number])
        for column in range(len(state)):
            value = state[column] if at < first_exact else exact[at - first_exact, column]
            state[column] = min(max(value, -_LARGEST), _LARGEST)


@kernel
def _fill_samples(
    samples: Floats2, ids: Ints1, states: Floats2, confirmed: Ints1, known: Flags1, tick: int
) -> None:
    for at, number in enumerate(ids):
        # Unchanged entities are not sent. Without the tick that confirmed one, its start would be
        # smeared over the wait.
        set_sample(samples[at], states[number], tick, confirmed[number], known[number])


def _exact_states(snapshot: Snapshot) -> Floats:
    """Return the states that a snapshot has at full precision."""
    if len(snapshot.exact_states) != 13 * 4 * len(snapshot.exact_ids):
        raise ProtocolError("a snapshot's exact states do not match their ids")
    states = np.frombuffer(snapshot.exact_states, "<f4").reshape(-1, 13).astype(np.float64)
    for sizes in np.abs(states).tolist():
        # The comparisons are written so that NaN fails them.
        if not (max(sizes) < 1e7 and sum(sizes) < inf and sum(sizes[3:7]) >= 0.5):
            raise ProtocolError("an exact state is out of range")
    return states
