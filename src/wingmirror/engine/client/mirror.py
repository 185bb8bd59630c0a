"""The mirror: one twin in the client's world for each entity that the server has told it of.

This is the rollback half of reconciliation. The replica holds what the server said, as arrays,
and the mirror makes the world's entities match it: first who exists and their fields, from which
the prediction set is selected, and then their bodies.
"""

from wingmirror.engine.client.replica import Replica
from wingmirror.engine.client.selection import PredictionSet
from wingmirror.engine.protocol.rows import (
    CARRIER,
    DORMANT,
    GENERATION,
    KIND,
    OWNER,
    SEAT,
    TELEPORTS,
)
from wingmirror.engine.sim.entity import Entity
from wingmirror.engine.sim.entity_states import Change
from wingmirror.engine.sim.movers import coast_if_lost, state_on_path, stop_coasting
from wingmirror.engine.sim.world import World
from wingmirror.vectors import State


class Mirror:
    def __init__(self, world: World, replica: Replica) -> None:
        self._world = world
        self._replica = replica
        # The riders whose carrier is not known. Each snapshot tries to seat them again.
        self._stranded: set[int] = set()
        # The movers that lack a text or a list, which their paths may need.
        self._incomplete: set[Entity] = set()

    def restore_fields(self, confirmed: set[int], changed: frozenset[int]) -> None:
        """Make and remove twins, and give the server's fields to all that may have other ones.

        Those are what the snapshot has changed, the awake, and what else prediction has `changed`.
        The `confirmed` twins stay as they were predicted.
        """
        world, replica = self._world, self._replica
        predicted = {twin.id for twin in world.awake(Entity)} | changed
        stale = sorted((replica.fields_changed | predicted) - confirmed)
        for number in stale:
            twin = world.get(number)
            if twin is not None and not self._is_current(twin):
                self._stranded.update(rider.id for rider in twin.riders.values())
                world.entities.remove(twin)
        replica.changed.update(predicted, self._stranded)
        # What came and went between two frames has never had a twin, so it is not drawn.
        gone = (number for number in replica.jumped if number not in replica)
        replica.interpolation.skip_ahead([n for n in gone if n not in world.entities.departed])

        ids = [number for number in stale if number in replica]
        twins, new_twins, new_characters = [], [], []
        for number in ids:
            twin, row = world.get(number), replica.rows[number].tolist()
            if twin is None:
                kind, state = (
                    world.game.all_kinds[row[KIND]],
                    tuple(replica.states[number].tolist()),
                )
                twin = world.entities.add(kind, number, row[GENERATION], state)
                new_twins.append(twin)
                if row[OWNER] == number + 1:
                    new_characters.append(twin)
            twin.teleports = row[TELEPORTS]
            replica.restore_fields(twin, row)
            twins.append(twin)
        for twin in twins:
            twin._owner = self._character(replica.rows.item(twin.id, OWNER) - 1)
        # What a player owns may have come into view before their character did.
        for character in new_characters:
            for number in replica.ids[
                replica.rows[replica.ids, OWNER] == character.id + 1
            ].tolist():
                world[number]._owner = character
        for twin in new_twins:
            twin.on_added(world)
        # A joint may have been waiting for one of the new twins.
        loose = list(world.entities.loose_joints.values()) if new_twins else []
        for twin in (*loose, *twins):
            twin.on_fields(world)
        replica.fields_changed.clear()
        self._incomplete.update(t for t in twins if t.spec.path and t.spec.large_fields)
        for mover in list(self._incomplete):
            self._follow_or_coast(mover)

    def _follow_or_coast(self, mover: Entity) -> None:
        replica, number = self._replica, mover.id
        if self._world.get(number) is not mover:
            self._incomplete.remove(mover)
        elif replica.lacks_values(number):
            state = tuple(replica.states[number].tolist())
            coast_if_lost(mover, int(replica.confirmed[number]), state)
        else:
            stop_coasting(mover)
            self._incomplete.remove(mover)

    def forget_departed(self) -> None:
        """Let go of the removed twins that are no longer drawn in the past."""
        departed, replica = self._world.entities.departed, self._replica
        for number in list(departed):
            is_past = replica.interpolation.has_shown(number, replica.jumped_at[number])
            if number in self._world or (is_past and number not in replica):
                del departed[number]

    def _character(self, number: int) -> Entity | None:
        """Return the twin with this id if it is a player's character, which a stale one is not."""
        is_player = number in self._replica and self._replica.rows[number, OWNER] == number + 1
        return self._world.get(number) if is_player else None

    def _is_current(self, twin: Entity) -> bool:
        """Return whether a twin is of the entity that now has its id on the server."""
        replica = self._replica
        return (
            twin.id in replica
            and twin.generation == replica.rows[twin.id, GENERATION]
            and twin.spec is replica.layout.kinds[replica.rows[twin.id, KIND]]
        )

    def restore_bodies(self, prediction_set: PredictionSet, confirmed: set[int]) -> None:
        """Put the twins where the snapshot has them: the prediction set simulated, the rest not."""
        world, replica, entities = self._world, self._replica, self._world.entities
        simulated = prediction_set.simulated
        near = prediction_set.near | simulated
        # A far twin that is already guided needs no visit, unless it has dozed or boarded.
        far = world.guided.ids
        is_plain = (replica.rows[:, DORMANT][far] | replica.rows[:, CARRIER][far]) == 0
        world.guided.move(far, replica.states.take(far, axis=0))
        staying = set(far[is_plain].tolist())
        due = ((replica.changed - staying) | (near & staying) | simulated) - confirmed
        riders = []
        for twin in filter(None, map(world.get, sorted(due))):
            number, state = twin.id, tuple(replica.states[twin.id].tolist())
            dormant, carrier, seat = replica.rows[number, DORMANT : SEAT + 1].tolist()
            if carrier:
                riders.append((twin, carrier - 1, seat, state))
                continue
            change = Change.SIMULATE if number in simulated else Change.HOLD
            if twin.spec.path is not None:
                state = state_on_path(twin, replica.tick)
            elif number in simulated:
                state = replica.state_now(number)
            entities.place(twin, state, Change.DOZE if dormant else change)
            if not dormant and number not in near and any(state[7:10]):
                entities.transition(twin, Change.GUIDE)
            for rider in twin.riders.values():
                self._ride(rider, is_predicted=number in simulated)

        self._stranded.clear()
        for rider, carrier, seat, state in riders:
            if carrier in world and not replica.rows[carrier, CARRIER]:
                entities.attach(rider, world[carrier], seat, state[:7])
                self._ride(rider, is_predicted=carrier in simulated)
            else:
                self._strand(rider, state)
            # A row that snapshots have had no room to replace may name a carrier's reused id.
            for stale in list(rider.riders.values()):
                self._strand(stale, tuple(replica.states[stale.id].tolist()))
        replica.changed.clear()

    def _ride(self, rider: Entity, *, is_predicted: bool) -> None:
        change = Change.PREDICT_RIDE if is_predicted else Change.WATCH_RIDE
        self._world.entities.transition(rider, change)

    def _strand(self, rider: Entity, state: State) -> None:
        self._world.entities.place(rider, state, Change.HOLD)
        self._world.entities.transition(rider, Change.STRAND)
        self._stranded.add(rider.id)
