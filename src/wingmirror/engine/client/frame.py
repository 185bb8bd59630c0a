"""The frame: where to draw every entity now.

Remotes come from the interpolation buffer, and whatever is in the present from its timeline. A
frame is a copy, so making or reading one changes nothing.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wingmirror.columns import Floats, Ints, grown
from wingmirror.engine.client.interpolation import POSE, SPEED
from wingmirror.engine.client.replica import Replica
from wingmirror.engine.client.timelines import Timelines
from wingmirror.engine.client.value_store import find_value
from wingmirror.engine.protocol.rows import CARRIER, GENERATION, KIND, SEAT, LargeColumn, RowLayout
from wingmirror.engine.sim.compound_fields import (
    ReferenceField,
    VectorField,
    reference_to,
    referred_id,
)
from wingmirror.engine.sim.entity import Entity
from wingmirror.engine.sim.world import World
from wingmirror.errors import WingmirrorError
from wingmirror.vectors import heading_of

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
        index = np.searchsorted(self.ids, number) if number is not None else len(self.ids)
        if index == len(self.ids) or self.ids[index] != number:
            raise KeyError(number)
        pose = tuple(self.poses[index].tolist())
        kind = self._layout.kinds[self.kinds[index]].name
        return Drawn(pose[:3], pose[3:], _TIMELINES[self._timelines[index]], kind)

    def __iter__(self) -> Iterator[int]:
        return map(int, self.ids)

    def __len__(self) -> int:
        return len(self.ids)


def _cross(a: Floats, b: Floats) -> Floats:
    (x, y, z), (i, j, k) = a.T, b.T
    return np.array((y * k - z * j, z * i - x * k, x * j - y * i)).T


def _compose(outer: Floats, inner: Floats) -> Floats:
    """Do as `vectors.compose` does, for arrays of poses."""
    axis, w = outer[:, 3:6], outer[:, 6:]
    twice = 2 * _cross(axis, inner[:, :3])
    return np.concatenate(
        (
            outer[:, :3] + inner[:, :3] + w * twice + _cross(axis, twice),
            w * inner[:, 3:6] + inner[:, 6:] * axis + _cross(axis, inner[:, 3:6]),
            w * inner[:, 6:] - (axis * inner[:, 3:6]).sum(axis=1, keepdims=True),
        ),
        axis=1,
    )


def _value_finder(replica: Replica, present: list[Entity]) -> FindValue:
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
    buffer, shown, tracks = replica.interpolation, timelines.shown, timelines.tracks
    ids = buffer.visible()
    samples, rows = buffer.samples(ids), buffer.rows.take(ids, axis=0)
    if provisional := sorted(number for number in shown if number not in replica):
        ids = np.concatenate((ids, provisional))
        samples, rows = grown(samples, len(ids)), grown(rows, len(ids))
    poses, speeds = np.ascontiguousarray(samples[:, POSE]), samples[:, SPEED].copy()
    labels, carriers = np.zeros(len(ids), np.int64), rows[:, CARRIER].copy()

    # What has a timeline of its own takes that pose, and its fields as of that time.
    at, present = np.searchsorted(ids, list(shown)), []
    if shown:
        twins = [world[number] for number in shown]
        poses[at] = list(shown.values())
        rows[at], states = replica.layout.capture(twins)
        speeds[at] = np.sqrt((states[:, 7:10] ** 2).sum(axis=1))
        labels[at] = [_OWN if twin.id in timelines.own else _PREDICTED for twin in twins]
        for index, number, twin in zip(at.tolist(), shown, twins, strict=True):
            if number in tracks and (time := timelines.time_of(tracks[number])) < replica.tick - 1:
                rows[index] = buffer.row_at(number, time)
            else:
                present.append(twin)
        carriers[at] = rows[at, CARRIER]

    drawn = replica.layout.has_body[rows[:, KIND]]
    if despawned := [number for number in tracks if number not in shown]:
        drawn &= ~np.isin(ids, despawned)
    # A rider's pose so far is its offset in its carrier, without which it is not drawn.
    if len(riders := np.flatnonzero(carriers)):
        under = np.minimum(np.searchsorted(ids, carriers[riders] - 1), len(ids) - 1)
        drawn[riders] &= (ids[under] == carriers[riders] - 1) & (carriers[under] == 0)
        drawn[riders] &= drawn[under]
        finished = poses[at]
        poses[riders] = _compose(poses[under], poses[riders])
        poses[at] = finished
        # Riders are in their carrier's time, but only the player's own character is "own".
        most = np.where(labels[riders] == _OWN, _OWN, _PREDICTED)
        labels[riders] = np.minimum(labels[under], most)
    find = _value_finder(replica, present) if replica.layout.large_fields else _default_value
    if drawn.all():
        return Frame(replica.layout, ids, poses, speeds, labels, rows, find)
    return Frame(
        replica.layout, ids[drawn], poses[drawn], speeds[drawn], labels[drawn], rows[drawn], find
    )
