"""A world of entities. Server and client each have one.

`World` is what a game's code sees. The work is done by its parts: the physics `Space`, the
`EntityStore`, the `BroadPhase`, `Dormancy`, `LagCompensation`, and the `Stepper` for each tick.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from random import Random
from typing import Any, NamedTuple, TypeVar

from wingmirror.columns import Floats
from wingmirror.engine.physics.body import BodyHooks
from wingmirror.engine.physics.numbers import check_state
from wingmirror.engine.physics.shapes import BODIES, EVERYTHING, STATIC
from wingmirror.engine.physics.space import Hit, Space
from wingmirror.engine.sim.broad_phase import BroadPhase
from wingmirror.engine.sim.contacts import Contact, contacts_of
from wingmirror.engine.sim.dormancy import Dormancy
from wingmirror.engine.sim.entity import Entity, round_fields
from wingmirror.engine.sim.entity_states import Change, Mode
from wingmirror.engine.sim.entity_store import EntityStore, check_class
from wingmirror.engine.sim.far_rays import FarRays
from wingmirror.engine.sim.game import Game
from wingmirror.engine.sim.joint_types import JointType
from wingmirror.engine.sim.joint_upkeep import JointUpkeep
from wingmirror.engine.sim.joints import BALL_JOINT, Joint, check_ends, describe
from wingmirror.engine.sim.lag_compensation import LagCompensation, Ray, ViewTimes
from wingmirror.engine.sim.movers import check_path, state_on_path
from wingmirror.engine.sim.physics_step import PhysicsStep
from wingmirror.engine.sim.placing import check_is_free, check_stays_put, ground_z, standing
from wingmirror.engine.sim.profiles import Profile
from wingmirror.engine.sim.secret_random import SecretRandom
from wingmirror.engine.sim.sensors import Crossing, Sensors
from wingmirror.engine.sim.spatial_hash import CellIndex
from wingmirror.engine.sim.state_hash import hash_state
from wingmirror.engine.sim.stepper import Blame, Stepper
from wingmirror.engine.sim.store import Store
from wingmirror.engine.sim.time import DT
from wingmirror.engine.sim.visibility import can_see
from wingmirror.errors import WingmirrorError
from wingmirror.vectors import Pose, State, Vec

T = TypeVar("T")
E = TypeVar("E", bound=Entity)


class Effect(NamedTuple):
    """Something to hear or see that happened to an entity. `strength` runs from 0 to 1."""

    name: str
    entity: int
    strength: float


class World:
    """The server's world is `authoritative`. A client's holds twins, and runs predicted systems."""

    def __init__(
        self,
        game: Game,
        level: Any,
        *,
        seed: int = 0,
        secret: bytes = b"",
        tick: int = 0,
        authoritative: bool = True,
        store: Store | None = None,
    ) -> None:
        self.game = game
        self.level = level
        self.tick = tick
        self.authoritative = authoritative
        # How many times the level has been reset. Only the server counts.
        self.resets = 0

        self.space = Space(
            game.levels.geometry(level), DT, BodyHooks(self.wake, self._unsettle, self._join)
        )
        self.entities = EntityStore(self, self.space, authoritative=authoritative)
        self._broad_phase = BroadPhase(self.entities)
        self._dormancy = Dormancy(self.entities, self._broad_phase)
        self.space.has_movers = any(kind.path is not None for kind in game.kinds)
        has_sensors = any(kind.solid.sensor for kind in game.kinds)
        self._sensors = Sensors(self.entities) if has_sensors else None
        self._joint_upkeep = JointUpkeep(self)
        physics = PhysicsStep(
            self.entities,
            self._broad_phase,
            self._dormancy,
            self._joint_upkeep,
            self._sensors,
            game.kinds,
        )
        largest_radius = max(kind.solid.radius for kind in game.kinds)
        self._lag_compensation = LagCompensation(self.entities, tick, largest_radius)
        self._stepper = Stepper(
            self, self._dormancy, physics, self._sensors, self._lag_compensation
        )
        if not authoritative:
            self.space.cast_on_absent = FarRays(self.entities, largest_radius).cast
        self._by_id, self._find = self.entities.by_id, self.entities.find
        self.players, self.guided = self.entities.players, self.entities.guided

        self._store = store or Store()
        self._random = Random(seed)
        self._secret_random = SecretRandom(secret or repr(seed).encode())
        # The effects that the latest step emitted.
        self.effects: list[Effect] = []
        # Encoded events, each with the character that it is for, until the server takes them.
        self.outbox: list[tuple[Entity | None, bytes]] = []
        # The share of the traffic, the crowd and other scenery that the server can afford.
        self.ambient_share = 1.0
        # A profiler's hook, which is called with the name of each part of a tick as it ends.
        self.lap: Callable[[str], None] = lambda _: None
        self._parts: dict[Callable[[World], Any], Any] = {}
        self._fixtures: dict[Callable[[World], Any], Any] = {}
        if authoritative:
            game.populate(self)

    # One tick

    def step(
        self,
        inputs: Mapping[int, Any] | None = None,
        views: Mapping[int, ViewTimes] | None = None,
        blame: Blame | None = None,
        shared: Mapping[int, Any] | None = None,
    ) -> frozenset[int]:
        """Advance one tick, given each player's input and any new view times, by character.

        Returns the ids of the entities that have changed since the last step, other than by being
        simulated or guided: those that were spawned, despawned, placed, woken, dozed or given
        away, and those that had a field set while they were not awake.

        With `blame`, what one character's input raises goes there, and the tick goes on. So does
        a field that the input has left out of its range, which gets its last legal value back.
        On a client, `shared` has the inputs of rivals that the server has passed on.
        """
        return self._stepper.step(inputs or {}, views or {}, blame, shared or {})

    def state_hash(self) -> int:
        """Return a number that is equal in two worlds, on one platform, only if their state is."""
        return hash_state(self.entities, self.tick)

    # Finding entities

    def __getitem__(self, number: int) -> Entity:
        try:
            return self._by_id[number]
        except KeyError:
            # Whatever is in a client's frame can be looked up, though it may have left the world.
            if number in self.entities.departed:
                return self.entities.departed[number]
            raise

    def __contains__(self, number: object) -> bool:
        return number in self._by_id

    def __iter__(self) -> Iterator[int]:
        return iter(sorted(self._by_id))

    def __len__(self) -> int:
        return len(self._by_id)

    def get(self, number: int) -> Entity | None:
        return self._by_id.get(number)

    def awake(self, cls: type[E]) -> tuple[E, ...]:
        """Return the simulated entities of a class, by id. Systems walk only these."""
        return self.entities.awake(cls)

    def awake_states(self, cls: type[Entity]) -> Floats:
        """Return the states of `awake(cls)` as a new array, with a row of 13 numbers for each."""
        return self.entities.awake_states(cls)

    def every(self, cls: type[E]) -> list[E]:
        """Return all the entities of a class, by id. It walks the world, so call it seldom."""
        check_class(cls)
        return [entity for number in self if isinstance(entity := self._by_id[number], cls)]

    def counts(self) -> dict[str, int]:
        """Return how many entities are in each mode."""
        counts = dict.fromkeys((mode.value for mode in Mode), 0)
        for entity in self._by_id.values():
            counts[entity.mode] += 1
        return counts

    def player_of(self, character: Entity | int | None) -> Profile | None:
        """Return the player whose character an entity is, or None for any other entity."""
        if character is not None and not isinstance(character, Entity):
            character = self.get(character) or self.entities.departed.get(character)
        return None if character is None else self.entities.profiles.of(character)

    @property
    def profiles(self) -> tuple[Profile, ...]:
        """All the players in order of joining. A client has them all, however far away."""
        return tuple(self.entities.profiles)

    def can_see(self, character: Entity | int, entity: Entity | int) -> bool:
        """Return whether `Game.visible` lets a player know of an entity, at whatever distance."""
        viewer = self._find_player(self._find(character))
        assert viewer is not None
        return not self.authoritative or can_see(self, viewer, self._find(entity))

    def _find_player(self, which: Entity | int | None) -> Entity | None:
        character = None if which is None else self._find(which)
        if character is not None and not character.is_player:
            raise WingmirrorError(f"{character} is nobody: give a player's character")
        return character

    # Making and moving entities

    def _unsettle(self, which: Entity | int) -> Entity:
        """Find an entity that is about to move, change or go, and wake what it holds up."""
        entity = self._find(which)
        self._dormancy.wake_dependants(entity)
        return entity

    def spawn(
        self,
        kind: str,
        at: Sequence[float],
        heading: float = 0.0,
        speed: float = 0.0,
        *,
        dozes: bool = False,
        owner: Entity | int | None = None,
        **fields: Any,
    ) -> int:
        """Stand a new entity on the ground, and return its id: the lowest free one.

        Given a z as well, it is put level at that height instead. What a predicted system spawns
        on a client lasts until the next snapshot. By then either the server's own entity has
        arrived, or resimulation spawns it again.
        """
        spec = self.game.kind(kind)
        for name, value in fields.items():
            field = spec.cls.declared.get(name)
            if field is None:
                known = ", ".join(("dozes", "owner", *spec.cls.declared))
                raise WingmirrorError(f"a {kind} has no field {name!r}: use one of {known}")
            field.check(self, f"a {kind}'s {name}", value)
        if (spec.fixed and speed) or (spec.path is not None and (speed or dozes)):
            raise WingmirrorError(
                f"a {kind} cannot be spawned with {'a speed' if speed else 'dozes'}, since its "
                f"kind {'is fixed' if spec.fixed else 'has a path'}: leave that out"
            )
        owner = self._find_player(owner)
        state = standing(self.space, spec, at, heading, speed)
        entity = self.entities.add(spec, *self.entities.ids.take(), state)
        entity.dozes, entity._owner, entity._placed_at = dozes, owner, self.tick
        for name, value in fields.items():
            setattr(entity, name, value)
        self.entities.place(entity, state)
        self._dormancy.wake_floor(entity)
        entity.on_added(self)
        # A twin gets no further than this.
        attributes = {} if spec.path is None else vars(entity).copy()
        entity.on_spawn(self)
        if spec.path is not None and entity.id in self:
            round_fields(entity)
            check_path(entity, self.tick, attributes)
            self.entities.place(entity, state_on_path(entity, self.tick))
        return entity.id

    def despawn(self, entity: Entity | int) -> None:
        """Remove an entity. Its riders are left standing where it was."""
        entity = self._unsettle(entity)
        for rider in list(entity.riders.values()):
            self.teleport(rider.id, (rider.state[0], rider.state[1]))
        self.entities.remove(entity)

    def teleport(self, entity: Entity | int, at: Sequence[float], heading: float = 0.0) -> None:
        """Stand an entity somewhere else, at rest. Clients draw the move as a jump."""
        entity = self._find(entity)
        self._joint_upkeep.note_jump(entity)
        self.place(entity, standing(self.space, entity.spec, at, heading))
        entity.teleports += 1
        entity.still_ticks, entity._placed_at = 0, self.tick
        entity.on_placed(self)

    def seat(self, character: Entity | int, vehicle: Entity | int) -> None:
        """Put a character in a vehicle's first free seat, the driver's first."""
        rider, carrier = self._find(character), self._find(vehicle)
        if rider.carrier is carrier:
            seat: int | None = rider.seat
        else:
            seat = next(
                (i for i in range(len(carrier.spec.seats)) if i not in carrier.riders), None
            )
        if seat is None or not rider.spec.on_foot:
            raise WingmirrorError(
                f"{carrier.kind} {carrier.id} has no free seat for {rider.kind} {rider.id}: "
                "seat a character, in a vehicle that has room"
            )
        self._dormancy.wake(carrier)
        self.attach(rider, carrier, seat, carrier.spec.seats[seat])
        rider.teleports += 1
        rider._placed_at = self.tick
        rider.on_placed(self)

    def place(self, entity: Entity | int, state: State) -> None:
        """Give an entity any state, simulated and on its own feet. Clients draw it as a move."""
        entity = self._find(entity)
        check_is_free(entity, "move")
        if entity.spec.fixed:
            check_state(state, 13)
            check_stays_put(entity, state, self.tick)
        self.entities.place(self._unsettle(entity), state)
        self._dormancy.wake_floor(entity)

    def attach(self, rider: Entity | int, carrier: Entity | int, seat: int, offset: Pose) -> None:
        """Have a carrier take a rider along, at an offset in its own axes. `place` undoes it."""
        check_is_free(self._find(rider), "attach")
        self._joint_upkeep.note_jump(self._find(rider))
        self.entities.attach(self._unsettle(rider), self._find(carrier), seat, offset)

    def guide(self, entity: Entity | int) -> None:
        """Take away an entity's body, so that `guided` can move it in bulk. `place` undoes it."""
        check_is_free(self._find(entity), "guide")
        self._joint_upkeep.note_jump(self._find(entity))
        self.entities.transition(self._unsettle(entity), Change.GUIDE)

    def add_joint(self, a: Entity | int, b: Entity | int, joint: JointType) -> Joint:
        """Join two entities as they now stand. To break the joint, despawn it or either of them."""
        a, b = self._find(a), self._find(b)
        check_ends(a, b)
        kind, fields = describe(a, b, joint)
        return self._spawn_joint(kind.name, fields)

    def _spawn_joint(self, kind: str, fields: dict[str, Any]) -> Joint:
        joint = self[self.spawn(kind, fields["a"].position, **fields)]
        assert isinstance(joint, Joint)
        for end in joint.linked():
            self.wake(end)
        return joint

    def _join(self, a: int, at_a: Vec, b: int, at_b: Vec) -> Callable[[], None]:
        """Make the joint of `Space.join`. Between ticks a client makes none: it is sent them."""
        if not (self.authoritative or self._dormancy.is_stepping):
            return lambda: None
        check_ends(self[a], self[b])
        fields = {"a": self[a], "b": self[b], "anchor_a": at_a, "anchor_b": at_b, "collides": True}
        joint = self._spawn_joint(BALL_JOINT.name, fields)
        return lambda: self.despawn(joint) if self.get(joint.id) is joint else None

    def joints_of(self, entity: Entity | int) -> tuple[Joint, ...]:
        """Return the joints that hold an entity, by id."""
        return self._find(entity)._joints

    def wake(self, entity: Entity | int) -> None:
        """Wake a dormant body and what rests on it, as pushing it or setting its velocity does."""
        self._dormancy.wake(self._find(entity))

    def doze(self, *entities: Entity | int) -> None:
        """Make bodies dormant at once, as they stand. Only the server should."""
        found = [self._find(entity) for entity in entities]
        for entity in found:
            check_is_free(entity, "doze")
        if found:
            self._dormancy.doze(found)

    def give(self, entity: Entity | int, owner: Entity | int | None) -> None:
        """Make an entity a player's, given that player's character, or nobody's."""
        self.entities.set_owner(self._find(entity), self._find_player(owner))

    def reset(self) -> None:
        """Start the level again, on the server and between ticks. Players get new characters."""
        if not self.authoritative:
            raise WingmirrorError("a client cannot reset the level: ask the server in a request")
        self.game.save(self)
        by_id = self._by_id
        kept = {e for e in by_id.values() if not (e.owner or e._joints) and e.outlasts_reset()}
        # An entity's `on_despawn` may spawn others, such as what it was carrying.
        while doomed := sorted(number for number, each in by_id.items() if each not in kept):
            owned = [by_id[number] for number in doomed if by_id[number].owner is not None]
            for number in doomed:
                if number in by_id:
                    self.entities.remove(by_id[number], owned)
        self._parts.clear()
        self.resets += 1
        self.game.populate(self)

    # What touched what in the latest physics step

    def contacts(self, entity: Entity | int | None = None) -> list[Contact]:
        """Return what pushed an entity, or else each awake one."""
        self._check_after_physics("contacts()")
        some = self.awake(Entity) if entity is None else [self._find(entity)]
        return contacts_of(self.entities, some)

    @property
    def entered(self) -> list[Crossing]:
        """Each sensor and body that have begun to overlap."""
        self._check_after_physics("entered")
        return self._sensors.entered if self._sensors else []

    @property
    def left(self) -> list[Crossing]:
        """Each sensor and body that have ceased to overlap, or of which one has gone."""
        self._check_after_physics("left")
        return self._sensors.left if self._sensors else []

    def inside(self, sensor: Entity | int) -> list[Entity]:
        """Return the bodies that are in a sensor, by id."""
        sensor = self._find(sensor)
        if self._sensors is None or not sensor.body.solid.sensor:
            raise WingmirrorError(f"{sensor} is not a sensor: give its kind's solid sensor=True")
        return self._sensors.inside(sensor)

    def _check_after_physics(self, name: str) -> None:
        if self._stepper.is_before_physics:
            raise WingmirrorError(
                f"world.{name} is not known until this tick's physics has run: read it in a "
                "system that is listed in after_physics"
            )

    # Spatial queries

    def refresh_queries(self) -> None:
        """Let `space` see the bodies that were placed since the last step."""
        self.entities.refresh_queries()

    def standing(self, kind: str, at: Sequence[float], heading: float = 0.0) -> State:
        """Return the state that `spawn` would give an entity."""
        return standing(self.space, self.game.kind(kind), at, heading)

    def ground_z(self, x: float, y: float) -> float:
        """Return the height of the static geometry at a place, or zero if there is none."""
        return ground_z(self.space, x, y)

    def static_distance(self, origin: Vec, direction: Vec, limit: float) -> float:
        """Return how far a ray goes before it meets static geometry, up to `limit`."""
        hit = self.space.ray(origin, direction, limit, STATIC)
        return limit if hit is None else hit.distance

    def bodies_within(
        self, entity: Entity | int, distance: float, layers: int = BODIES
    ) -> list[Entity]:
        """Return the others in these layers within a distance of an entity's bounds, by id."""
        entity = self._find(entity)
        self.entities.refresh_queries()
        keys = self.space.within(entity.body.solid, entity.state, distance, layers)
        return [self[key] for key in sorted(k for k in keys if k is not None and k != entity.id)]

    def approaching(self, index: CellIndex, seconds: float, margin: float) -> Sequence[Entity]:
        """Return the awake, less some that cannot come within a margin of any circle in so long."""
        return self._broad_phase.near_circles(index, float(seconds), float(margin))

    def ray_as_seen(
        self,
        character: Entity | int,
        origin: Vec,
        direction: Vec,
        limit: float,
        layers: int = EVERYTHING,
    ) -> Hit | None:
        """Cast a lag-compensated ray, through the world as it was drawn for a player.

        It never hits that player's character.
        """
        self.entities.refresh_queries()
        ray = Ray(origin, direction, limit)
        return self._lag_compensation.ray(self._find(character), ray, layers, self.tick)

    def pose_as_seen(self, character: Entity | int, entity: Entity | int) -> Pose:
        """Return where `ray_as_seen` takes an entity to be."""
        return self._lag_compensation.pose(self._find(character), self._find(entity), self.tick)

    # Effects, events and a game's own state

    def emit(self, name: str, entity: Entity | int, strength: float = 1.0) -> None:
        """Have clients that simulate this tick show or sound something, once."""
        if strength != strength:
            raise WingmirrorError(f"the effect {name!r} cannot have a strength of NaN: give 0 to 1")
        self.effects.append(Effect(name, self._find(entity).id, min(strength, 1.0)))

    def send(
        self,
        event: object,
        to: Entity | int | list[Entity] | None = None,
        *,
        reliable: bool = True,
        about: Entity | int | None = None,
    ) -> None:
        """Send an event to all players, or to one or a list, given by their characters.

        An event that is `about` an entity goes only to those who may know of that entity now.
        A client sends nothing.
        """
        if self.authoritative:
            data = self.game.event_registry.encode(event, reliable=reliable)
            players = list(map(self._find_player, to if isinstance(to, list) else [to]))
            subject = None if about is None else self._find(about)
            if subject is not None and self.game.visible is not None:
                some = self.players.values() if to is None else filter(None, players)
                players = [each for each in some if can_see(self, each, subject)]
            self.outbox += [(each, data) for each in players]

    def part(self, make: Callable[[World], T]) -> T:
        """Return a feature's own state in this world, which `make` builds on first use."""
        if make not in self._parts:
            self._parts[make] = make(self)
        part: T = self._parts[make]
        return part

    def fixture(self, make: Callable[[World], T]) -> T:
        """Return state as `part` does, for what follows from the level and outlasts a reset."""
        if make not in self._fixtures:
            self._fixtures[make] = make(self)
        fixture: T = self._fixtures[make]
        return fixture

    @property
    def store(self) -> Store:
        """The tables that outlast a reset and, if the server keeps a save, the server."""
        if not self.authoritative:
            raise WingmirrorError(
                "a client has no store: use world.store on the server, and send what players need"
            )
        return self._store

    @property
    def random(self) -> Random:
        return self._on_the_server(self._random, "random")

    @property
    def secret_random(self) -> Random:
        return self._on_the_server(self._secret_random, "secret_random")

    def _on_the_server(self, random: Random, name: str) -> Random:
        if not self.authoritative:
            raise WingmirrorError(
                f"a client drew from world.{name}, and would not draw what the server does: give "
                "its system predicted=False, or do it under `if world.authoritative`"
            )
        return random
