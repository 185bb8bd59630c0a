"""The world as columns by id, brought up to date each tick from what is awake or was touched."""

import numpy as np
from numpy.typing import NDArray

from wingmirror.columns import Floats, Ints, distinct, grown, room_for
from wingmirror.wire.rows import CARRIER, KIND, MOTION, OWNER, Layout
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
        # The x and the y of each, or of its carrier: infinity if it is gone, and NaN if it has no
        # body and so is everywhere.
        self.where = np.zeros((2, 0), np.float32)
        # The last tick at which the row changed, at which the exact state did, and the owner.
        self.changed_at, self.moved_at, self.handed_over_at = np.zeros((3, 0), np.int64)
        self.awake, self._riders, self._carriers = np.zeros((3, 0), np.int64)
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
        old = self.rows[present]
        changed = present[(old != rows).any(axis=1) | ~self.alive[present]]
        self.moved_at[present[(self.states[present] != states).any(axis=1)]] = world.tick
        self.handed_over_at[present[old[:, OWNER] != rows[:, OWNER]]] = world.tick
        self.rows[present], self.states[present] = rows, states
        self.alive[present], self.alive[gone] = True, False
        changed = np.concatenate((changed, self._capture_guided(world), gone))
        self.changed_at[changed] = world.tick
        self._news[self._turn].clear()
        self._turn = world.tick % SNAPSHOT_INTERVAL_TICKS
        for news in self._news:
            news.append(changed)
        if len(gone) or (old[:, CARRIER] != rows[:, CARRIER]).any():
            self.rows[gone, CARRIER] = 0
            riders = distinct(np.concatenate((self._riders, present)))
            self._riders = riders[self.rows[riders, CARRIER] > 0]
            self._carriers = self.anchors(self._riders)
        self.where[:, changed] = self.states[changed, :2].T
        self.where[:, present[self.is_everywhere(present)]] = np.nan
        self.where[:, self._riders] = self.where[:, self._carriers]
        self.where[:, gone] = np.inf

    def _capture_guided(self, world: World) -> Ints:
        """Only their motion changes untouched. Returns the ids of those whose rows did."""
        ids = world.guided.ids
        if not len(ids):
            return ids
        states = self.states[ids] = world.guided.states.take(ids, axis=0)
        motion = to_grid(states)
        changed: Ints = ids[(self.rows[ids, :MOTION] != motion).any(axis=1)]
        self.rows[ids, :MOTION], self.moved_at[ids] = motion, world.tick
        return changed

    def _reserve(self, count: int) -> None:
        if count > self.capacity:
            size = room_for(count)
            where = np.full((2, size), np.inf, np.float32)
            where[:, : self.capacity] = self.where
            self.where = where
            self.rows, self.states = grown(self.rows, size), grown(self.states, size)
            self.changed_at, self.moved_at, self.handed_over_at = (
                grown(ticks, size)
                for ticks in (self.changed_at, self.moved_at, self.handed_over_at)
            )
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
        stirred[self._riders] |= stirred[self._carriers]
        return np.flatnonzero(stirred)
