"""Visibility: asking the game which of the entities in range each client may know of.

The answers limit interest management, and everything else that is sent follows from what a client
sees there. `sim/visibility.py` states the rule.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wingmirror.columns import Ints
from wingmirror.engine.protocol.rows import KIND
from wingmirror.engine.server.capture import EntityTable
from wingmirror.engine.server.session import Session
from wingmirror.engine.sim.entity import Entity
from wingmirror.engine.sim.world import World


@contextmanager
def _states_worked_out(world: World, riders: Ints) -> Iterator[None]:
    """Give riders and guided entities their states for a while, so that reading one is quick."""
    entities = map(world.__getitem__, (*riders.tolist(), *world.guided.ids.tolist()))
    states = [(entity, entity.state) for entity in entities]
    for entity, state in states:
        entity._state = state
    try:
        yield
    finally:
        for entity, state in states:
            if entity._state is state:
                entity._state = ()


class Visibility:
    def __init__(
        self,
        world: World,
        visible: Callable[[Any, Any, Any], object],
        table: EntityTable,
        radius: float,
    ) -> None:
        """Ask `visible` about whatever is within `radius` metres of a viewer."""
        self._world, self._visible, self._table, self._radius = world, visible, table, radius
        kinds = table.layout.kinds
        self._is_hideable = np.array([kind.hideable for kind in kinds])
        self._depends = np.array([k.cls.visible_with is not Entity.visible_with for k in kinds])
        # The clients over which the game has raised an exception. They are told of nothing else.
        self.faults: list[tuple[Session, Exception]] = []

    def allowed(self, sessions: list[Session]) -> NDArray[np.uint32]:
        """Return for each of some clients the set of the ids that it may know of."""
        with _states_worked_out(self._world, self._table.riders.ids):
            allowed = self._ask(sessions)
        return np.packbits(allowed, axis=1, bitorder="little").view(np.uint32)

    def _ask(self, sessions: list[Session]) -> NDArray[np.bool_]:
        world, table = self._world, self._table
        by_id, (xs, ys) = world.entities.by_id, table.columns.xy
        is_hideable = self._is_hideable[table.rows[:, KIND]]
        dependants, needed = self._dependencies()
        allowed = np.zeros((len(sessions), table.capacity), bool)
        for session, sees in zip(sessions, allowed, strict=True):
            viewer = by_id[session.character]
            own = [viewer.id, (viewer.carrier or viewer).id]
            # An entity with no body is at NaN, which is never too far.
            squares = (xs - xs[viewer.id]) ** 2 + (ys - ys[viewer.id]) ** 2
            sees[:] = ~(squares > self._radius**2)
            sees[own] = False
            ids = np.flatnonzero(sees & is_hideable)
            entities = map(by_id.__getitem__, ids.tolist())
            answers = map(self._visible, repeat(world), repeat(viewer), entities)
            try:
                sees[ids] = np.fromiter(map(bool, answers), bool, len(ids))
            except Exception as fault:
                self.faults.append((session, fault))
                sees[:] = False
            sees[own] = True
            is_others = (dependants != own[0]) & (dependants != own[1])
            while len(lost := dependants[sees[dependants] & ~sees[needed] & is_others]):
                sees[lost] = False
        return allowed

    def _dependencies(self) -> tuple[Ints, Ints]:
        """Return pairs of ids, of which the first is hidden whenever the second is."""
        table, by_id = self._table, self._world.entities.by_id
        pairs = [
            (number, other.id)
            for number in np.flatnonzero(self._depends[table.rows[:, KIND]] & table.alive).tolist()
            for other in by_id[number].visible_with()
            if other is not None and by_id.get(other.id) is other
        ]
        dependants, needed = np.array(pairs, np.int64).reshape(-1, 2).T
        riders = table.riders
        return np.concatenate((dependants, riders.ids)), np.concatenate((needed, riders.carriers))
