"""The frame: where to draw every entity now.

Remotes come from the interpolation buffer, and whatever is in the present from its timeline. A
frame is a copy, so making or reading one changes nothing.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wingmirror.columns import Floats, Ints, binary_search, copy_into, grown
from wingmirror.engine.client.replica import Replica
from wingmirror.engine.client.timelines import Timelines
from wingmirror.engine.client.value_store import find_value
from wingmirror.engine.kernels import Flags1, Floats2, Ints1, Ints2, kernel
from wingmirror.engine.protocol.rows import (
    CARRIER,
    GENERATION,
    KIND,
    SEAT,
    FieldScales,
    LargeColumn,
    RowLayout,
    capture_fields,
)
from wingmirror.engine.sim.compound_fields import (
    ReferenceField,
    VectorField,
    reference_to,
    referred_id,
)
from wingmirror.engine.sim.entity import Entity
from wingmirror.engine.sim.world import World
from wingmirror.errors import WingmirrorError
from wingmirror.vectors import compose, heading_of

Timeline = Literal["interpolated", "predicted", "own"]
_TIMELINES: tuple[Timeline, ...] = ("interpolated", "predicted", "own")
_PREDICTED, _OWN = 1, 2
# Given an id, a generation, a large field and a revision, this returns that text or those records.
FindValue = Callable[[int, int, LargeColumn, int], Any]


def _default_value(number: int, generation: int, large: LargeColumn, revision: int) -> Any:
    return large.field.default


class Drawn(NamedTuple):
    """One entity as it is drawn in a frame."""

    position: tuple[float, ...]
    rotation: tuple[float, ...]
    timeline: Timeline
    kind: str

    @property
    def heading(self) -> float:
        return heading_of(self.rotation)


class Frame(Mapping[int, Drawn]):
    """A mapping from id, and the same as columns in the order of `ids`, for drawing in bulk."""

    def __init__(
        self,
        layout: RowLayout,
        ids: Ints,
        poses: Floats,
        speeds: Floats,
        timelines: Ints,
        rows: Ints,
        find_value: FindValue = _default_value,
    ) -> None:
        self.ids = ids
        # Position and rotation (n, 7).
        self.poses = poses
        self.speeds = speeds
        # Indices into the game's kinds.
        self.kinds = rows[:, KIND].copy()
        self.generations = rows[:, GENERATION]
        # The id of what each rides in, or -1, and its seat there.
        self.carriers, self.seats = rows[:, CARRIER] - 1, rows[:, SEAT]
        self._layout, self._timelines, self._rows = layout, timelines, rows
        self._find_value = find_value

    def field(self, name: str) -> NDArray[Any]:
        """Return a replicated field's value for each entity, and zero where its kind has none.

        A vector gives a row for each. A reference gives ids, with -1 for none. Text and records
        give an array of objects, with None where a kind has no such field.
        """
        return self._field(self.ids, self._rows, self.kinds, name)

    def fields_of(self, which: Ints) -> Callable[[str], NDArray[Any]]:
        """Return a function like `field` for those at some indices, which is quicker for a few."""
        rows = self._rows.take(which, axis=0)
        return partial(self._field, self.ids[which], rows, self.kinds[which])

    def _field(self, ids: Ints, rows: Ints, kinds: Ints, name: str) -> NDArray[Any]:
        layout, declarations = self._layout, self._layout.compounds.get(name)
        if declarations is None:
            return layout.column(rows, kinds, name)
        if len(set(map(type, declarations))) > 1:
            raise WingmirrorError(
                f"the field {name!r} is of different types in different kinds, so a frame cannot "
                "give it as one array: rename one of them"
            )
        columns = max((each.columns(name) for each in declarations), key=len)
        numbers = np.stack([layout.column(rows, kinds, each) for each in columns], axis=1)
        if isinstance(declarations[0], VectorField):
            return numbers
        if isinstance(declarations[0], ReferenceField):
            return self._targets(numbers[:, 0].astype(np.int64))
        values = np.full(len(ids), None, object)
        for large in (each for each in layout.large_fields if each.name == name):
            for index in np.flatnonzero(kinds == large.kind).tolist():
                generation, revision = rows[index, [GENERATION, large.column]].tolist()
                values[index] = self._find_value(int(ids[index]), generation, large, revision)
        return values

    def _targets(self, references: Ints) -> Ints:
        """Return the ids in some references, or -1 where this frame has another entity there."""
        targets = referred_id(references)
        at = np.minimum(np.searchsorted(self.ids, targets), len(self.ids) - 1)
        is_other = reference_to(self.ids[at], self.generations[at]) != references
        return np.where((self.ids[at] == targets) & is_other, -1, targets)

    def __getitem__(self, number: int) -> Drawn:
        index = self.ids.searchsorted(number) if number is not None else len(self.ids)
        if index == len(self.ids) or self.ids[index] != number:
            raise KeyError(number)
        pose = tuple(self.poses[index].tolist())
        kind = self._layout.kinds[self.kinds[index]].name
        return Drawn(pose[:3], pose[3:], _TIMELINES[self._timelines[index]], kind)

    def __iter__(self) -> Iterator[int]:
        return map(int, self.ids)

    def __len__(self) -> int:
        return len(self.ids)


def _value_finder(replica: Replica, present: Iterable[Entity]) -> FindValue:
    """Return what finds large values as they are now: in the `present` twins, or else as sent."""
    histories, large_fields_of = replica.values.histories, replica.layout.large_fields_of
    predicted = {
        (twin.id, large.number): getattr(twin, large.name)
        for twin in present
        for large in large_fields_of[twin.spec]
    }

    def find(number: int, generation: int, large: LargeColumn, revision: int) -> Any:
        if (number, large.number) in predicted:
            return predicted[number, large.number]
        found = find_value(histories, (number, generation, large.number), revision)
        return large.field.default if found is None else found.value

    return find


def make_frame(world: World, replica: Replica, timelines: Timelines) -> Frame:
    # Everything starts in the past.
    buffer, layout = replica.interpolation, replica.layout
    shown, tracks = timelines.shown, timelines.tracks
    ids = buffer.visible(layout.has_body)
    if despawned := [number for number in tracks if number not in shown]:
        ids = ids[~np.isin(ids, despawned)]
    (poses, speeds), rows = buffer.drawn(ids), buffer.rows.take(ids, axis=0)
    twins = [twin for twin in map(world.__getitem__, shown) if twin.spec.has_body]
    if provisional := sorted(twin.id for twin in twins if twin.id not in replica):
        ids = np.concatenate((ids, provisional))
        poses, speeds, rows = grown(poses, len(ids)), grown(speeds, len(ids)), grown(rows, len(ids))
    labels = np.zeros(len(ids), np.int64)

    # What has a timeline of its own takes its pose, and its fields as of that time.
    present: dict[int, Entity] = {}
    for index, twin in zip(ids.searchsorted([t.id for t in twins]).tolist(), twins, strict=True):
        poses[index], speeds[index] = shown[twin.id], 0.0 if twin.carrier else twin.speed
        labels[index] = _OWN if twin.id in timelines.own else _PREDICTED
        if twin.id in tracks and (time := timelines.time_of(tracks[twin.id])) < replica.tick - 1:
            rows[index] = buffer.row_at(twin.id, time)
        else:
            present[index] = twin
    values = layout.read_values(list(present.values()))
    _set_fields(rows, np.array(list(present), np.int64), values, layout.scales)

    is_drawn = np.empty(len(ids), bool)
    if _seat_riders(is_drawn, ids, poses, labels, rows):
        ids, poses, speeds, labels, rows = (
            column.compress(is_drawn, axis=0) for column in (ids, poses, speeds, labels, rows)
        )
    find = _value_finder(replica, present.values()) if layout.large_fields else _default_value
    return Frame(layout, ids, poses, speeds, labels, rows, find)


@kernel
def _set_fields(rows: Ints2, indices: Ints1, values: Floats2, scales: FieldScales) -> None:
    for at, index in enumerate(indices):
        capture_fields(rows[index], values[at], scales)


@kernel
def _seat_riders(is_drawn: Flags1, ids: Ints1, poses: Floats2, labels: Ints1, rows: Ints2) -> int:
    """Put each rider in its carrier, without which it is not drawn. Return how many are not."""
    hidden = 0
    for index in range(len(ids)):
        carrier, is_drawn[index] = rows[index, CARRIER] - 1, True
        if carrier < 0:
            continue
        under = binary_search(ids, carrier)
        if ids[under] != carrier or rows[under, CARRIER]:
            is_drawn[index], hidden = False, hidden + 1
            continue
        if not labels[index]:
            # With no timeline of its own, its pose so far is its offset.
            copy_into(poses[index], compose(poses[under], poses[index]))
        # Riders are in their carrier's time, but only the player's own character is "own".
        labels[index] = min(labels[under], max(labels[index], _PREDICTED))
    return hidden
