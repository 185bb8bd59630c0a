"""The server's recent history: where every entity truly was in each of the last few seconds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wingmirror.columns import Floats, Ints
from wingmirror.engine.protocol.rows import CARRIER, GENERATION, TELEPORTS
from wingmirror.engine.server.server import Server
from wingmirror.engine.sim.entity import Entity, joined_to
from wingmirror.engine.sim.time import TICK_RATE
from wingmirror.lab.separation import separation
from wingmirror.vectors import compose

Flags = NDArray[np.bool_]

# This covers the longest gap that a client catches up on, and its lead over the server.
TICKS_KEPT = 5 * TICK_RATE
# The generation of an id that no entity has.
NOBODY = -1
# Metres. Bodies touch if they are this close, or the second if they are joined.
TOUCHING, TOUCHING_LINKED = 0.05, 1.0


class Truth(NamedTuple):
    """Some entities over some ticks. Each array is indexed by tick, and then by entity."""

    poses: Floats
    generations: Ints
    # The id of what each rides in, or -1.
    carriers: Ints
    # Whether it appeared, vanished or was teleported in that tick, by itself or with its carrier.
    jumped: Flags


class History:
    """Records a server's ticks. It is called after each, and all its probes share it."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._first_tick = server.world.tick + 1
        self._teleports = np.zeros(0, np.int64)
        # Each tick overwrites the one that is `TICKS_KEPT` older.
        ids = np.zeros((TICKS_KEPT, 0), np.int64)
        self._kept = Truth(np.zeros((TICKS_KEPT, 0, 7)), ids, ids, ids > 0)

    @classmethod
    def of(cls, server: Server) -> "History":
        """Return a server's history, which starts now if it has none."""
        for hook in server.after_capture:
            if isinstance(hook, cls):
                return hook
        server.after_capture.append(history := cls(server))
        return history

    @property
    def oldest_tick(self) -> int:
        return max(self._first_tick, self._server.world.tick - TICKS_KEPT + 1)

    def __call__(self) -> None:
        table, tick = self._server.entity_table, self._server.world.tick
        if more := table.capacity - len(self._teleports):
            self._grow(more)
        poses, generations, carriers, jumped = (each[tick % TICKS_KEPT] for each in self._kept)
        poses[:], carriers[:] = table.states[:, :7], table.rows[:, CARRIER] - 1
        generations[:] = np.where(table.alive, table.rows[:, GENERATION], NOBODY)
        jumped[:] = generations != self._kept.generations[(tick - 1) % TICKS_KEPT]
        jumped |= table.rows[:, TELEPORTS] != self._teleports
        self._teleports[:] = table.rows[:, TELEPORTS]
        riders = np.flatnonzero(carriers >= 0)
        jumped[riders] |= jumped[carriers[riders]]
        for rider, carrier in zip(riders.tolist(), carriers[riders].tolist(), strict=True):
            poses[rider] = compose(poses[carrier].tolist(), poses[rider].tolist())

    def _grow(self, more: int) -> None:
        poses, generations, carriers, jumped = self._kept
        room = (0, 0), (0, more)
        self._teleports = np.pad(self._teleports, (0, more))
        self._kept = Truth(
            np.pad(poses, (*room, (0, 0))),
            np.pad(generations, room, constant_values=NOBODY),
            np.pad(carriers, room, constant_values=-1),
            np.pad(jumped, room),
        )

    def between(self, first_tick: int, last_tick: int, ids: Ints) -> Truth:
        """Return the truth about some entities from one tick to another, both included."""
        return self.at(np.arange(first_tick, last_tick + 1)[:, None], ids)

    def at(self, ticks: Ints, ids: Ints) -> Truth:
        """Return the truth for arrays of ticks and of ids, which broadcast together."""
        places = ticks % TICKS_KEPT * len(self._teleports) + ids
        flat = (each.reshape(-1, *each.shape[2:]) for each in self._kept)
        return Truth._make(each.take(places, axis=0) for each in flat)


class TruePair(NamedTuple):
    """Two of the server's entities, and the truth about them over some ticks."""

    first: Entity
    second: Entity
    truth: Truth

    def collides(self) -> bool:
        """Return whether physics keeps them apart."""
        a, b = self.first.body, self.second.body
        if (a.is_immovable and b.is_immovable) or not a.solid.collides_with(b.solid):
            return False
        return bool((self.truth.carriers < 0).all())

    def touches(self) -> bool:
        """Return whether, in every tick, one rides in the other, stands on it or is against it."""
        first, second, truth = self
        if (truth.carriers == (second.id, first.id)).any(axis=1).all():
            return True
        if second in joined_to(first):
            return bool(self._separations(truth.poses).max() < TOUCHING_LINKED)
        if not self.collides():
            return False
        # Legs and wheels reach down from a solid, so each is also tried lowered by its clearance.
        tries = np.array([truth.poses] * 3)
        tries[1, :, 0, 2] -= first.spec.clearance
        tries[2, :, 1, 2] -= second.spec.clearance
        least = self._separations(tries.reshape(-1, 2, 7)).reshape(3, -1).min(axis=0)
        return bool(least.max() < TOUCHING)

    def overlap(self, drawn: Floats) -> float:
        """Return how much deeper they overlap in two drawn poses than they ever truly did."""
        depths = np.maximum(-self._separations(np.concatenate(([drawn], self.truth.poses))), 0)
        return float(depths[0] - depths[1:].max())

    def _separations(self, poses: Floats) -> Floats:
        return separation(self.first.body.solid, poses[:, 0], self.second.body.solid, poses[:, 1])
