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
_BITS = 2.0 ** np.arange(53)


class Entries:
    """What could be said about some entities, sorted by the body that they belong to and by id."""

    def __init__(
        self, bodies: Ints, ids: Ints, removed: Flags, ages: Ints, differences: Ints, shared: Ints
    ) -> None:
        """Each entry's delta is the row of `differences` that `shared` names."""
        self.bodies, self.ids, self.removed = bodies, ids, removed
        self._ages = ages // SNAPSHOT_INTERVAL_TICKS
        changed = np.flatnonzero(differences != 0)
        rows, columns = np.divmod(changed, differences.shape[1])
        masks = np.bincount(rows, _BITS[columns], len(differences)).astype(np.int64)
        self._codes = np.where(removed, REMOVED, masks[shared] + FIRST_DELTA)
        self._digits, bounds = nibbles.digits(nibbles.zigzag(differences.take(changed)))
        bounds = bounds[np.searchsorted(rows, np.arange(len(differences) + 1))]
        self._starts, self._sizes = bounds[shared], np.diff(bounds)[shared]
        # In nibbles, apart from the id.
        self.costs = (
            nibbles.lengths(self._codes) + (nibbles.lengths(self._ages) + self._sizes) * ~removed
        )

    def encode(self, count: int, listed: Flags, sent: Flags) -> list[tuple[int, bytes]]:
        """Each of `count` bodies, with its number of entries. Listed but not sent is left out."""
        bodies, deltas = self.bodies[listed], sent & ~self.removed
        every = np.arange(count + 1)
        listed_cuts, delta_cuts = (
            bodies.searchsorted(every),
            self.bodies[deltas].searchsorted(every),
        )
        sizes = self._sizes[deltas]
        bounds = np.concatenate(([0], sizes.cumsum()))
        at = np.repeat(self._starts[deltas] - bounds[:-1], sizes) + np.arange(bounds[-1])
        sections = zip(
            nibbles.spell(id_gaps(bodies, self.ids[listed]), listed_cuts),
            nibbles.spell(np.where(sent, self._codes, LEFT_OUT)[listed], listed_cuts),
            nibbles.spell(self._ages[deltas], delta_cuts),
            nibbles.cut(self._digits.take(at), bounds[delta_cuts]),
            strict=True,
        )
        packed = (nibbles.pack(b"".join(parts)) for parts in sections)
        return list(zip(np.diff(listed_cuts).tolist(), packed, strict=True))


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
