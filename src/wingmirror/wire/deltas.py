"""The body of a snapshot: a list of entities, each left out, removed, or a delta.

The server encodes the bodies of all the clients that it serves in a tick together.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wingmirror.columns import Ints
from wingmirror.errors import ProtocolError
from wingmirror.wire import nibbles
from wingmirror.wire.baselines import MAX_AGE_TICKS, Baselines
from wingmirror.world.ids import MAX_ENTITIES
from wingmirror.world.time import SNAPSHOT_INTERVAL_TICKS

Flags = NDArray[np.bool_]

# An entry's code. That of a delta is the mask of its changed columns plus FIRST_DELTA.
LEFT_OUT, REMOVED, FIRST_DELTA = 0, 1, 2


class Entries:
    """What could be said about some entities, sorted by the body that they belong to and by id."""

    def __init__(
        self, bodies: Ints, ids: Ints, removed: Flags, ages: Ints, differences: Ints
    ) -> None:
        self.bodies, self.ids, self.removed = bodies, ids, removed
        self._ages = ages // SNAPSHOT_INTERVAL_TICKS
        differences[removed] = 0
        changed = np.flatnonzero(differences != 0)
        self._owners, columns = np.divmod(changed, differences.shape[1])
        self._values = nibbles.zigzag(differences.ravel()[changed])
        masks = self._total(1 << columns)
        self._codes = np.where(removed, REMOVED, masks + FIRST_DELTA)
        # In nibbles, apart from the id.
        self.costs = (
            self._total(nibbles.lengths(self._values))
            + nibbles.lengths(self._codes)
            + nibbles.lengths(self._ages) * ~removed
        )

    def _total(self, values: Ints) -> Ints:
        return np.bincount(self._owners, values, len(self.ids)).astype(np.int64)

    def encode(self, count: int, listed: Flags, sent: Flags) -> list[tuple[int, bytes]]:
        """Each of `count` bodies, with its number of entries. Listed but not sent is left out."""
        bodies = self.bodies[listed]
        deltas = sent & ~self.removed
        values = sent[self._owners]
        sections = (
            (id_gaps(bodies, self.ids[listed]), bodies),
            (np.where(sent, self._codes, LEFT_OUT)[listed], bodies),
            (self._ages[deltas], self.bodies[deltas]),
            (self._values[values], self.bodies[self._owners[values]]),
        )
        owners = np.concatenate([owner + i * count for i, (_, owner) in enumerate(sections)])
        digits = nibbles.spell(
            np.concatenate([numbers for numbers, _ in sections]),
            np.searchsorted(owners, np.arange(len(sections) * count + 1)),
        )
        counts = np.bincount(bodies, minlength=count).tolist()
        return [(counts[i], nibbles.pack(b"".join(digits[i::count]))) for i in range(count)]


def id_gaps(bodies: Ints, ids: Ints) -> Ints:
    """How many ids are skipped before each one, within its body."""
    gaps = ids.copy()
    gaps[1:] -= (ids[:-1] + 1) * (bodies[1:] == bodies[:-1])
    return gaps


@dataclass(frozen=True, slots=True)
class Changes:
    """A decoded body. An entity that it does not mention is as the client last heard."""

    left_out: Ints
    removed: Ints
    ids: Ints
    rows: Ints


def decode(tick: int, count: int, body: bytes, baselines: Baselines, width: int) -> Changes:
    numbers = nibbles.unpack(body)
    if len(numbers) < 2 * count:
        raise ProtocolError("a snapshot is shorter than its list of entities")
    listed = np.cumsum(np.minimum(numbers[:count], MAX_ENTITIES) + 1) - 1
    codes = numbers[count : 2 * count]
    is_delta = codes >= FIRST_DELTA
    ids, masks = listed[is_delta], codes[is_delta] - FIRST_DELTA
    ages = numbers[2 * count : 2 * count + len(ids)] * SNAPSHOT_INTERVAL_TICKS
    changed = (masks[:, None] >> np.arange(width) & 1).astype(bool)
    values = numbers[2 * count + len(ids) :]
    wanted = np.count_nonzero(changed)
    if len(ages) < len(ids) or not wanted <= len(values) <= wanted + 1:
        raise ProtocolError("a snapshot's length does not match its masks")
    if count and (listed[-1] >= MAX_ENTITIES or (ages > MAX_AGE_TICKS).any()):
        raise ProtocolError("a snapshot names an id or a baseline that is out of range")
    rows = baselines.expected(tick, ids, ages)
    rows[changed] += nibbles.unzigzag(values[:wanted])
    return Changes(listed[codes == LEFT_OUT], listed[codes == REMOVED], ids, rows)
