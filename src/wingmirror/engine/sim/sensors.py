"""Sensors: solids that touch nothing, and report what enters and leaves them.

Only what has moved is looked at, so a thousand coins that lie still cost a tick nothing. Who is
inside what follows from poses alone, and a client works it out again after each rollback.
"""

from collections.abc import Iterable
from math import dist
from typing import NamedTuple

from wingmirror.engine.sim.entity import Entity
from wingmirror.engine.sim.entity_store import EntityStore
from wingmirror.vectors import State


class Crossing(NamedTuple):
    """A sensor, and a body that has entered it or left it."""

    sensor: Entity
    entity: Entity


def _in_order(crossings: Iterable[Crossing]) -> list[Crossing]:
    return sorted(crossings, key=lambda each: (each.sensor.id, each.entity.id))


class Sensors:
    def __init__(self, entities: EntityStore) -> None:
        self._entities = entities
        # What happened in the latest step.
        self.entered: list[Crossing] = []
        self.left: list[Crossing] = []
        # Each pair that overlaps is listed under the ids of both.
        self._overlaps: dict[int, set[Crossing]] = {}
        self._tick = -1
        # The ids that were changed after the last look.
        self._unseen: frozenset[int] = frozenset()

    def inside(self, sensor: Entity) -> list[Entity]:
        """Return the bodies that were in a sensor after the latest step, in order of id."""
        pairs = _in_order(self._overlaps.get(sensor.id, ()))
        find = self._entities.by_id.get
        return [entity for own, entity in pairs if own is sensor and find(entity.id) is entity]

    def note_changes(self, ids: frozenset[int]) -> None:
        """Have the next look take in the entities that a tick has changed."""
        self._unseen = ids

    def resume_from(self, tick: int) -> None:
        """Prepare to step on from a tick. After a rollback, that finds who was inside at it."""
        if tick != self._tick and not self._entities.authoritative:
            self._overlaps.clear()
            self._unseen = frozenset()
            self._entities.refresh_queries()
            self._store(self._overlapping(self._entities.awake(Entity)))
        self._tick = tick + 1

    def look(self, starts: dict[Entity, State]) -> None:
        """Find the crossings of a physics step, given where each awake body began it."""
        entities = self._entities
        ids = {entity.id for entity in starts}.union(self._unseen, entities.dirty.marked)
        before = {pair for number in ids for pair in self._overlaps.get(number, ())}
        now = self._overlapping(filter(None, map(entities.by_id.get, ids)))
        passed = self._passed_through(starts) - before - now
        self.entered, self.left = _in_order(now - before | passed), _in_order(before - now | passed)
        for pair in before - now:
            for entity in pair:
                self._overlaps[entity.id].discard(pair)
        self._store(now - before)

    def _store(self, pairs: set[Crossing]) -> None:
        for pair in pairs:
            for entity in pair:
                self._overlaps.setdefault(entity.id, set()).add(pair)

    def _overlapping(self, entities: Iterable[Entity]) -> set[Crossing]:
        space = self._entities.space
        return {
            pair
            for entity in entities
            if entity.body.present and entity.spec.has_body
            for pair in self._pairs(entity, space.sensed(entity.body, entity.state))
        }

    def _passed_through(self, starts: dict[Entity, State]) -> set[Crossing]:
        """Return the pairs that met on the way, of bodies that moved further than their width."""
        space, pairs = self._entities.space, set()
        for entity, start in starts.items():
            end = entity.state
            if dist(start[:3], end[:3]) > min(entity.body.solid.bounds.half):
                travel = end[0] - start[0], end[1] - start[1], end[2] - start[2]
                pairs |= self._pairs(entity, space.sensed_along(entity.body, start, travel))
        return pairs

    def _pairs(self, entity: Entity, keys: list[int]) -> set[Crossing]:
        others = map(self._entities.by_id.__getitem__, keys)
        is_sensor = entity.body.solid.sensor
        pairs = (Crossing(entity, e) if is_sensor else Crossing(e, entity) for e in others)
        return {
            pair
            for pair in pairs
            if pair.sensor.body.solid.hits & pair.entity.body.solid.layer
            and not (pair.sensor.spec.fixed and pair.entity.spec.fixed)
        }
