"""The world as columns by id, brought up to date each tick from what is awake or was touched."""

import numpy as np
from numpy.typing import NDArray

from wingmirror.columns import Floats, Ints, grown, room_for
from wingmirror.wire.rows import CARRIER, KIND, MOTION, Layout
from wingmirror.world.entity import Entity
from wingmirror.world.grid import to_grid
from wingmirror.world.time import SNAPSHOT_INTERVAL_TICKS
from wingmirror.world.world import World


class Table:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.rows = np.zeros((0, layout.width), np.int64)
        self.states = np.zeros((0, 13))
        self.alive = np.zeros(0, bool)
        # The last tick at which the row changed, and at which the exact state did.
        self.changed_at = np.zeros(0, np.int64)
        self.moved_at = np.zeros(0, np.int64)
        self.awake = np.zeros(0, np.int64)
        self._riders = np.zeros(0, np.int64)
        # For the clients of odd ticks and those of even ones: what has changed since their turn.
        self._news: list[list[Ints]] = [[] for _ in range(SNAPSHOT_INTERVAL_TICKS)]
        self._turn = 0

    @property
    def capacity(self) -> int:
        return len(self.alive)

    def capture(self, world: World) -> None:
        awake = world.awake(Entity)
        ids = [entity.id for entity in awake]
        self.awake = np.array(ids, np.int64)
        touched = world.touched.difference(ids)
        world.touched.clear()
        self._reserve(max((*touched, *ids[-1:]), default=0) + 1)

        others = [world[number] for number in touched if number in world]
        gone = np.array([number for number in touched if number not in world], np.int64)
        present = np.array(ids + [entity.id for entity in others], np.int64)
        rows, states = self.layout.capture((*awake, *others))
        if len(guided := np.setdiff1d(world.guided.ids, present, assume_unique=True)):
            moved = self.rows[guided]
            moved[:, :MOTION] = to_grid(world.guided.states[guided])
            present, rows = np.concatenate((present, guided)), np.concatenate((rows, moved))
            states = np.concatenate((states, world.guided.states[guided]))
        old = self.rows[present]
        changed = np.concatenate((present[(old != rows).any(axis=1) | ~self.alive[present]], gone))
        self.moved_at[present[(self.states[present] != states).any(axis=1)]] = world.tick
        self.rows[present], self.states[present] = rows, states
        self.alive[present] = True
        self.alive[gone] = False
        self.changed_at[changed] = world.tick
        self._news[self._turn].clear()
        self._turn = world.tick % SNAPSHOT_INTERVAL_TICKS
        for news in self._news:
            news.append(changed)
        if len(gone) or (old[:, CARRIER] != rows[:, CARRIER]).any():
            self.rows[gone, CARRIER] = 0
            self._riders = np.flatnonzero(self.rows[:, CARRIER])

    def _reserve(self, count: int) -> None:
        if count > self.capacity:
            size = room_for(count)
            self.rows, self.states = grown(self.rows, size), grown(self.states, size)
            self.changed_at = grown(self.changed_at, size)
            self.moved_at = grown(self.moved_at, size)
            self.alive = grown(self.alive, size)

    def anchors(self, ids: Ints) -> Ints:
        """For each entity, the body that says where it is: its carrier, or itself."""
        carriers = self.rows[ids, CARRIER]
        return np.where(carriers > 0, carriers - 1, ids)

    def is_everywhere(self, ids: Ints) -> NDArray[np.bool_]:
        bodiless: NDArray[np.bool_] = ~self.layout.has_body[self.rows[ids, KIND]]
        return bodiless

    def places(self, ids: Ints) -> Floats:
        return self.states[self.anchors(ids), :2]

    def stirring(self) -> Ints:
        """The ids that have changed, or been carried along, since these clients' last turn."""
        stirred = np.zeros(self.capacity, bool)
        for changed in self._news[self._turn]:
            stirred[changed] = True
        stirred[self._riders] |= stirred[self.anchors(self._riders)]
        return np.flatnonzero(stirred)
