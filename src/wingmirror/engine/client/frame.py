"""The frame: where to draw every entity now.

Remotes come from the interpolation buffer, and whatever is in the present from its timeline. A
frame is a copy, so making or reading one changes nothing.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wingmirror.columns import Floats, Ints, grown
from wingmirror.engine.client.interpolation import DRAWN_POSE, DRAWN_SPEED
from wingmirror.engine.client.replica import Replica
from wingmirror.engine.client.timelines import Timelines
from wingmirror.engine.client.value_store import find_value
from wingmirror.engine.protocol.rows import (
    CARRIER,
    GENERATION,
    KIND,
    MOTION,
    SEAT,
    LargeColumn,
    RowLayout,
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
from wingmirror.vectors import heading_of, inverse, multiply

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


def _products(a: Floats, b: Floats) -> Floats:
    """Return each number in a row of `a` times each number in the same row of `b`."""
    return (a[:, :, None] * b[:, None, :]).reshape(len(a), -1)


# A product of quaternions is linear in the products of their numbers, and so is a rotation's
# matrix. These tables have what each of the 16 products adds.
_UNITS = np.eye(4).tolist()
_TO_PRODUCT = np.array([multiply(p, q) for p in _UNITS for q in _UNITS])
_TO_MATRIX = np.array(
    [
        [multiply(multiply(p, axis), inverse(q))[:3] for axis in _UNITS[:3]]
        for p in _UNITS
        for q in _UNITS
    ]
).reshape(16, 9)


def _compose(outer: Floats, inner: Floats) -> Floats:
    """Do as `vectors.compose` does, for arrays of poses."""
    turn = outer[:, 3:]
    axes = _products(turn, turn).dot(_TO_MATRIX).reshape(-1, 3, 3)
    positions = outer[:, :3] + (inner[:, None, :3] @ axes)[:, 0]
    return np.concatenate((positions, _products(turn, inner[:, 3:]).dot(_TO_PRODUCT)), axis=1)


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
    ids = buffer.visible()
    samples, rows = buffer.drawn(ids), buffer.rows.take(ids, axis=0)
    if provisional := sorted(number for number in shown if number not in replica):
        ids = np.concatenate((ids, provisional))
        samples, rows = grown(samples, len(ids)), grown(rows, len(ids))
    poses, speeds = samples[:, DRAWN_POSE].copy(), samples[:, DRAWN_SPEED].copy()
    labels = np.zeros(len(ids), np.int64)

    # What has a timeline of its own takes its fields as of that time, and later its pose.
    at, twins = ids.searchsorted(list(shown)), [world[number] for number in shown]
    present: dict[int, Entity] = {}
    if twins:
        speeds[at] = [0.0 if twin.carrier else twin.speed for twin in twins]
        labels[at] = [_OWN if number in timelines.own else _PREDICTED for number in shown]
        for index, number, twin in zip(at.tolist(), shown, twins, strict=True):
            if number in tracks and (time := timelines.time_of(tracks[number])) < replica.tick - 1:
                rows[index] = buffer.row_at(number, time)
            else:
                present[index] = twin
        rows[list(present), MOTION:] = layout.capture_values(list(present.values()))
        poses[at] = finished = np.array(list(shown.values()))

    drawn, carriers = layout.has_body[rows[:, KIND]], rows[:, CARRIER]
    if despawned := [number for number in tracks if number not in shown]:
        drawn &= ~np.isin(ids, despawned)
    # A rider's pose so far is its offset in its carrier, without which it is not drawn.
    (riders,) = carriers.nonzero()
    if len(riders):
        wanted = carriers[riders] - 1
        under = np.minimum(ids.searchsorted(wanted), len(ids) - 1)
        drawn[riders] &= (ids[under] == wanted) & (carriers[under] == 0) & drawn[under]
        poses[riders] = _compose(poses.take(under, axis=0), poses.take(riders, axis=0))
        if twins:
            poses[at] = finished
        # Riders are in their carrier's time, but only the player's own character is "own".
        labels[riders] = np.minimum(labels[under], np.maximum(labels[riders], _PREDICTED))
    find = _value_finder(replica, present.values()) if layout.large_fields else _default_value
    if np.count_nonzero(drawn) < len(drawn):
        ids, poses, speeds, labels, rows = (
            column.compress(drawn, axis=0) for column in (ids, poses, speeds, labels, rows)
        )
    return Frame(layout, ids, poses, speeds, labels, rows, find)
