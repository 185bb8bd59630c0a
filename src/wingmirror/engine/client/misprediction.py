"""The misprediction check: whether a snapshot only confirms what the client predicted.

If it does, a rollback would arrive where it began, and is skipped. That is so for most snapshots.
Agreement must be to the last bit, because contact amplifies any less. Should something out of
reach have mattered after all, a later snapshot disagrees, and is rolled back to as usual.
"""

from typing import Any, NamedTuple

import numpy as np

from wingmirror.engine.client.replica import Replica
from wingmirror.engine.client.spheres import any_in_reach
from wingmirror.engine.protocol.rows import (
    CARRIER,
    DORMANT,
    GENERATION,
    KIND,
    MOTION,
    OWNER,
    TELEPORTS,
)
from wingmirror.engine.sim.entity import Entity
from wingmirror.engine.sim.world import World
from wingmirror.vectors import State


class _Prediction(NamedTuple):
    """One twin as it was predicted at the end of one tick."""

    twin: Entity
    state: State
    values: dict[str, Any]


class MispredictionCheck:
    def __init__(self, world: World, replica: Replica) -> None:
        self._world = world
        self._replica = replica
        self._by_tick: dict[int, list[_Prediction]] = {}

    def remember_prediction(self) -> None:
        """Keep the simulated twins as they are after a step, until the snapshot of that tick."""
        self._by_tick[self._world.tick] = [
            _Prediction(twin, twin.state, vars(twin).copy()) for twin in self._world.awake(Entity)
        ]

    def confirmed(self, horizon: float, changed: frozenset[int]) -> set[int]:
        """Return the simulated twins if the newest snapshot has no news for any, or else none.

        `changed` is whatever else prediction has changed. No record is kept of that to compare.
        """
        tick = self._replica.tick
        predictions = self._by_tick.get(tick)
        self._by_tick = {later: kept for later, kept in self._by_tick.items() if later > tick}
        if not predictions or changed or not all(map(self._agrees, predictions)):
            return set()
        ids = {each.twin.id for each in predictions}
        return set() if self._has_news_for(ids, horizon) else ids

    def forget(self) -> None:
        """Drop all predictions, when a rollback is about to make them again."""
        self._by_tick.clear()

    def _agrees(self, prediction: _Prediction) -> bool:
        twin, state, values = prediction
        replica = self._replica
        if twin.id not in replica:
            return False
        # A mover's state follows from its fields.
        if twin.spec.path is None and tuple(replica.states[twin.id].tolist()) != state:
            return False
        row = replica.rows[twin.id].tolist()
        owner = 0 if twin.owner is None else twin.owner.id + 1
        return (
            replica.layout.kinds[row[KIND]] is twin.spec
            and (row[GENERATION], row[TELEPORTS]) == (twin.generation, twin.teleports)
            and (row[OWNER], row[DORMANT], row[CARRIER]) == (owner, 0, 0)
            and all(
                field.to_steps(values[name]) == steps
                for (name, field), steps in zip(
                    twin.spec.replicated.items(), row[MOTION:], strict=False
                )
            )
            and all(
                large.field.read(values, large.name).data
                == replica.large_value(twin.id, row, large).data
                for large in replica.layout.large_fields_of[twin.spec]
            )
        )

    def _has_news_for(self, ids: set[int], horizon: float) -> bool:
        """Return whether something in their reach, riding them, or with no body has changed."""
        replica, layout = self._replica, self._replica.layout
        if any(rider in replica.changed for n in ids for rider in self._riders(n)):
            return True
        # A joint's position only follows its bodies, and is no news.
        for number in replica.fields_changed - ids:
            if not layout.has_body.item(replica.rows.item(number, KIND)):
                return True
        ours, others = (np.array(list(each), np.int64) for each in (ids, replica.changed - ids))
        return any_in_reach(replica.bodies, ours, others, horizon)

    def _riders(self, number: int) -> list[int]:
        return [rider.id for rider in self._world[number].riders.values()]
