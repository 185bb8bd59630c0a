"""Outsiders: the bodies that are not ambient agents, but may be in an agent's way."""

from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from math import dist
from typing import NamedTuple

import numpy as np

from wingmirror.city.ambient.plane import Boxes, Mask, close_pairs
from wingmirror.city.ambient.presence import PRESENCE
from wingmirror.city.rules.people.person import Person
from wingmirror.city.rules.vehicles.vehicle import Vehicle
from wingmirror.columns import distinct
from wingmirror.engine import Entity, Mode, World
from wingmirror.vectors import State

# A parked car within this distance (m) of where the level put it is in nobody's way.
_IN_ITS_BAY = 0.3


class Outsiders(NamedTuple):
    """The footprints of the outsiders at one moment."""

    vehicles: Boxes
    people: Boxes
    # Every outsider that is being simulated, of whatever kind.
    awake: Boxes


def boxes_of(entities: list[Entity]) -> Boxes:
    """Return the footprints of some entities."""
    return _boxes_at(entities, [each.state for each in entities])


def _boxes_at(entities: list[Entity], places: Iterable[State]) -> Boxes:
    states = np.fromiter(chain.from_iterable(places), float)
    halves = np.fromiter(chain.from_iterable([e.spec.solid.bounds.half for e in entities]), float)
    ids = np.array([entity.id for entity in entities], np.int64)
    return Boxes.of(ids, states.reshape(-1, 13), halves[::3], halves[1::3])


class OutsiderTracker:
    """Tracks each outsider from when it first wakes, and remembers it while it is dormant."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._bays = {each: each.state for each in world.every(Entity)}
        self._known: list[Entity] = []

    @cached_property
    def _in_bays(self) -> Boxes:
        """The level's entities where it put them, sorted from west to east to make searches quick.

        They are not worked out until they are needed, which keeps that out of a reset's long tick.
        """
        boxes = _boxes_at(list(self._bays), self._bays.values())
        return boxes.take(np.argsort(boxes.at, kind="stable"))

    @cached_property
    def _widest(self) -> float:
        return float(np.hypot(self._in_bays.half_length, self._in_bays.half_width).max(initial=0))

    def in_bays_near(self, bodies: Boxes) -> Boxes:
        """Return the level's entities that start in reach of any of `bodies`, and a few more."""
        speeds = np.abs(bodies.velocity) * (PRESENCE.seconds + PRESENCE.delay)
        reach = (np.hypot(bodies.half_length, bodies.half_width) + speeds).max(initial=0)
        furthest = PRESENCE.margin + self._widest + reach
        return self._in_bays.take(distinct(close_pairs(bodies.at, self._in_bays.at, furthest)[1]))

    def _is_in_its_bay(self, entity: Entity) -> bool:
        bay = self._bays.get(entity)
        return bay is not None and dist(bay[:2], entity.state[:2]) < _IN_ITS_BAY

    def survey(self, members: set[int]) -> Outsiders:
        """Return the outsiders that have left their bays. `members` are the ids of real agents."""
        world = self._world
        awake = [e for e in world.awake(Entity) if e.id not in members]
        awake = [e for e in awake if not self._is_in_its_bay(e)]
        dormant = [e for e in self._known if e.mode is Mode.DORMANT and world.get(e.id) is e]
        self._known = awake + dormant
        boxes = boxes_of(self._known)

        def of_class(cls: type[Entity]) -> Mask:
            return np.array([isinstance(entity, cls) for entity in self._known], bool)

        return Outsiders(
            boxes.take(of_class(Vehicle)),
            boxes.take(of_class(Person)),
            boxes.take(np.arange(len(awake))),
        )
