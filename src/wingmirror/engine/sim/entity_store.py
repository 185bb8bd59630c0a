"""The entity store: a world's entities, each in the one collection that its state calls for.

Keeping the awake apart from the rest is what lets a tick cost nothing for a parked car.
`entity_states.py` has the table of states that `transition` acts on.
"""

from collections.abc import Iterable, Sequence
from itertools import compress, repeat
from typing import Any, TypeVar

import numpy as np

from wingmirror.columns import Floats, Ints
from wingmirror.engine.physics.body import read_all
from wingmirror.engine.physics.numbers import check_state
from wingmirror.engine.physics.space import Space
from wingmirror.engine.sim.compound_fields import release_references
from wingmirror.engine.sim.dirty_tracking import DirtyTracker
from wingmirror.engine.sim.entity import AnyWorld, Entity, Kind, round_fields, states_of
from wingmirror.engine.sim.entity_states import (
    TRAITS,
    TRANSITIONS,
    BodyType,
    Change,
    Home,
    SimState,
)
from wingmirror.engine.sim.guided import Guided
from wingmirror.engine.sim.ids import MAX_ENTITIES, IdAllocator
from wingmirror.engine.sim.movers import motion_between, pose_on_path
from wingmirror.engine.sim.profiles import Profiles
from wingmirror.engine.sim.quantisation import snap
from wingmirror.engine.sim.spatial_hash import CellIndex
from wingmirror.errors import WingmirrorError
from wingmirror.vectors import AT_REST, Pose, State

E = TypeVar("E", bound=Entity)


def check_class(cls: object) -> None:
    if not isinstance(cls, type):
        raise WingmirrorError(f"{cls!r} is not a class: give Entity, or the class of a kind")


class EntityStore:
    def __init__(self, world: AnyWorld, space: Space, *, authoritative: bool) -> None:
        self.space = space
        self.authoritative = authoritative
        self.ids = IdAllocator(provisional=not authoritative)
        self.by_id: dict[int, Entity] = {}
        # The players' characters, by id. It is empty on a client.
        self.players: dict[int, Entity] = {}
        self.profiles = Profiles(self.by_id, authoritative=authoritative)
        # On a client, the predicted spawns, by their provisional ids.
        self.provisional: dict[int, Entity] = {}
        # On a client, twins that have been removed, but are still drawn in the past.
        self.departed: dict[int, Entity] = {}

        # How many joints are connected. On a client, others may be waiting for a body to arrive.
        self.joint_count = 0
        self.loose_joints: dict[int, Entity] = {}

        self._awake: dict[int, Entity] = {}
        self.dormant = CellIndex()
        self.guided = Guided()
        self.dirty = DirtyTracker(self._awake, authoritative=authoritative)

        self._world = world
        self._on_field_change = self.dirty.field_changes
        # These four are worked out from the awake set when they are first asked for.
        self._awake_by_class: dict[type, tuple[Any, ...]] = {}
        self._awake_rows: dict[type, Ints] = {}
        self._awake_ids: Ints | None = None
        self._awake_states: Floats | None = None
        # The entities that have been moved since Rapier's queries were last brought up to date.
        self._moved: dict[int, Entity] = {}

    def find(self, which: Entity | int) -> Entity:
        """Return an entity of this world, given it or its id, or raise `WingmirrorError`."""
        if isinstance(which, Entity) and self.by_id.get(which.id) is which:
            return which
        if not isinstance(which, Entity) and which in self.by_id:
            return self.by_id[which]
        raise WingmirrorError(f"{which!r} is not in this world: give an entity that is, or its id")

    def awake(self, cls: type[E]) -> tuple[E, ...]:
        """Return the simulated entities of a class, in order of id."""
        found = self._awake_by_class.get(cls)
        if found is None:
            check_class(cls)
            found = tuple(map(self._awake.__getitem__, sorted(self._awake)))
            if cls is not Entity:
                found = tuple(compress(found, map(isinstance, found, repeat(cls))))
            self._awake_by_class[cls] = found
        return found

    def awake_columns(self) -> tuple[Ints, Floats]:
        """Return the ids and the states of the awake, as the same arrays until they change."""
        if self._awake_ids is None:
            self._awake_ids = np.array(sorted(self._awake), np.int64)
        if self._awake_states is None:
            self._awake_states = states_of(self.awake(Entity))
        return self._awake_ids, self._awake_states

    def awake_states(self, cls: type[Entity]) -> Floats:
        """Return a copy of the states of `awake(cls)`."""
        ids, states = self.awake_columns()
        if cls not in self._awake_rows:
            self._awake_rows[cls] = ids.searchsorted([entity.id for entity in self.awake(cls)])
        return states.take(self._awake_rows[cls], axis=0)

    def positions_of(self, entities: Sequence[Entity]) -> Floats:
        """Return the positions of some entities. It is quick if they are all awake."""
        (awake, states), ids = self.awake_columns(), [entity.id for entity in entities]
        if not self._awake.keys() >= set(ids):
            return states_of(entities)[:, :3]
        return states[awake.searchsorted(ids), :3]

    def add(self, spec: Kind, number: int, generation: int, state: State) -> Entity:
        """Make an entity under a given id. It starts as a proxy."""
        entity = spec.cls()
        entity.id, entity.generation, entity.spec = number, generation, spec
        entity.world, entity.riders = self._world, {}
        vars(entity).update((name, field.default) for name, field in spec.fields.items())
        entity._on_field_change = self._on_field_change
        entity.body = self.space.add(number, spec.solid, state)
        if spec.fixed or spec.path is not None:
            self.space.make_immovable(entity.body)
        entity._state, entity.sim_state = state, SimState.PROXY
        self.by_id[number] = self._moved[number] = entity
        if number >= MAX_ENTITIES:
            self.provisional[number] = entity
        return entity

    def remove(self, entity: Entity, may_own: Iterable[Entity] | None = None) -> None:
        """Take an entity out of the world. Its riders become proxies where they are.

        `may_own` saves a search of the whole world for what a player owned.
        """
        entity.on_despawn(self._world)
        for joint in entity._joints:
            if self.authoritative:
                self.remove(joint)
            else:
                joint.disconnect()
        for rider in list(entity.riders.values()):
            self.place(rider, rider.state, Change.HOLD)
        self.transition(entity, Change.REMOVE)
        self.space.remove(entity.body)
        if self.players.pop(entity.id, None) is not None or entity.is_player:
            # Its id may soon be another player's, who must not inherit what it owned.
            for owned in self.by_id.values() if may_own is None else may_own:
                if owned.owner is entity:
                    self.set_owner(owned, None)
        if self.authoritative:
            release_references(entity)
        del self.by_id[entity.id]
        if self.provisional.pop(entity.id, None) is None and not self.authoritative:
            self.departed[entity.id] = entity
        entity._on_field_change = None
        self._moved.pop(entity.id, None)
        self.ids.give_back(entity.id)

    def set_owner(self, entity: Entity, owner: Entity | None) -> None:
        entity._owner = owner
        self.dirty.mark(entity.id)

    def mark_player(self, entity: Entity) -> None:
        """Make an entity a player's character."""
        self.players[entity.id] = entity
        self.set_owner(entity, entity)

    def place(self, entity: Entity, state: State, change: Change = Change.SIMULATE) -> None:
        """Put an entity somewhere on its own feet, to be simulated, held or dormant there."""
        check_state(state, 13)
        if entity.spec.fixed:
            change = Change.HOLD
            # It is quantised, so that it stops a twin at the very place where it stops a body here.
            state = snap([state])[0] if self.authoritative else state
        self.transition(entity, change, state)

    def attach(self, rider: Entity, carrier: Entity, seat: int, offset: Pose) -> None:
        """Have a carrier take a rider along, at an offset in its own axes."""
        check_state(offset, 7)
        if rider.carrier is not carrier or rider.seat != seat:
            self.transition(rider, Change.BOARD)
            rider.carrier, rider.seat, carrier.riders[seat] = carrier, seat, rider
        rider.offset = offset
        self.dirty.mark(rider.id)

    def transition(self, entity: Entity, change: Change, state: State = ()) -> None:
        """Change an entity's `sim_state` as `TRANSITIONS` says. Nothing else changes it.

        `state` is its new position and motion. By default it stays as it is.
        """
        sources, target = TRANSITIONS[change]
        if entity.sim_state not in sources:
            raise WingmirrorError(
                f"cannot {change} {entity.kind} {entity.id}, which is {entity.sim_state}"
            )
        old_home, (_, body_type, home) = TRAITS[entity.sim_state].home, TRAITS[target]
        entity.sim_state = target
        if home is Home.SEAT and change is not Change.BOARD:
            # Only its mode changes. It stays in its seat, and there is nothing to replicate.
            return

        state = state or entity.state
        if home is not old_home or home is not Home.AWAKE_SET:
            self._leave(old_home, entity)
            self._enter(home, entity, state)
        self.dirty.mark(entity.id)

        entity.body.set_present(body_type is not BodyType.ABSENT)
        if body_type is BodyType.DYNAMIC:
            self._awake_states = None
            (entity.body.start_moving if entity.spec.path else entity.body.simulate)(state)
        elif body_type is BodyType.HELD:
            entity.body.hold(state)
        if body_type is not BodyType.ABSENT and state is not entity._state:
            self._moved[entity.id] = entity
        entity._state = () if home is Home.SEAT or home is Home.GUIDED_COLUMNS else state

    def _leave(self, home: Home, entity: Entity) -> None:
        if home is Home.AWAKE_SET:
            del self._awake[entity.id]
            self._forget_awake_columns()
        elif home is Home.DORMANT_INDEX:
            self.dormant.remove(entity.id)
        elif home is Home.GUIDED_COLUMNS:
            self.guided.remove(entity.id)
        elif entity.carrier is not None:
            # On a client, a snapshot may already have put somebody else in its seat.
            if entity.carrier.riders.get(entity.seat) is entity:
                del entity.carrier.riders[entity.seat]
            entity.carrier, entity.seat = None, 0

    def _enter(self, home: Home, entity: Entity, state: State) -> None:
        """List an entity in its new home. `attach` does that for a seat, knowing which one."""
        if home is Home.AWAKE_SET:
            self._awake[entity.id] = entity
            self._forget_awake_columns()
        elif home is Home.DORMANT_INDEX:
            self.dormant.add(entity.id, state[0], state[1], entity.body.solid.radius)
        elif home is Home.GUIDED_COLUMNS:
            self.guided.add(entity.id, state)

    def _forget_awake_columns(self) -> None:
        self._awake_by_class.clear()
        self._awake_rows.clear()
        self._awake_ids = self._awake_states = None

    def refresh_queries(self) -> None:
        """Let Rapier's queries see the bodies that were placed since the last physics step."""
        if self._moved:
            refresh = self.space.refresh_few if self.authoritative else self.space.refresh_lazily
            refresh([each.body for each in self._moved.values()])
            self._moved.clear()

    def aim_movers(self, tick: int) -> None:
        """Set each awake mover going toward its pose at a tick. Call it as that tick begins."""
        for mover in self.awake(Entity):
            if mover.spec.path is None:
                continue
            round_fields(mover)
            start, end = mover.state[:7], pose_on_path(mover, tick)
            if (motion := motion_between(start, end)) is None:
                self.transition(mover, Change.SIMULATE, end + AT_REST)
                mover.teleports, mover._placed_at = mover.teleports + 1, tick
            else:
                mover._state, self._awake_states = start + motion, None
                mover.body.move_to(end + motion)

    def read_bodies(self) -> None:
        """Copy each awake entity's state from its body, after a physics step."""
        self._moved.clear()
        awake = self.awake(Entity)
        self._awake_states = read_all([entity.body for entity in awake])
        for entity in awake:
            entity._state = entity.body.state

    def read_disturbed_bodies(self) -> None:
        """Copy the state of each body that has been pushed since it was last read."""
        for entity in self._awake.values():
            if entity.body.disturbed:
                entity._state, self._awake_states = entity.body.read(), None
