"""A world of entities, and what happens to it in one tick. Server and client each have one."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator, Mapping
from random import Random
from typing import Any, NamedTuple, TypeVar, cast

import xxhash

from wingmirror.errors import WingmirrorError
from wingmirror.physics.shapes import STATIC
from wingmirror.physics.space import Space
from wingmirror.physics.vectors import Pose, State, Vec
from wingmirror.world import dormancy
from wingmirror.world.cells import CellIndex
from wingmirror.world.entity import Entity, Kind, Mode
from wingmirror.world.fast_pairs import find_fast_pairs
from wingmirror.world.game import Game
from wingmirror.world.guided import Guided
from wingmirror.world.ids import Ids
from wingmirror.world.placing import ground_z, standing
from wingmirror.world.time import DT

E = TypeVar("E", bound=Entity)
T = TypeVar("T")


class Event(NamedTuple):
    """Something to hear or see that happened to an entity. `strength` runs from 0 to 1."""

    name: str
    entity: int
    strength: float


class World:
    """The server's world is `authoritative`. A client's holds twins, and runs predicted systems."""

    def __init__(
        self, game: Game, level: Any, *, seed: int = 0, tick: int = 0, authoritative: bool = True
    ) -> None:
        self.game = game
        self.level = level
        self.tick = tick
        self.authoritative = authoritative
        self.random = Random(seed)
        self.space = Space(game.geometry(level), DT)
        self.players: dict[int, Entity] = {}
        self.dormant = CellIndex()
        self.guided = Guided()
        # What the latest step raised.
        self.events: list[Event] = []
        # Ids that changed other than by being simulated. Whoever replicates the world empties it.
        self.touched: set[int] = set()
        self._entities: dict[int, Entity] = {}
        self._ids = Ids(provisional=not authoritative)
        self._awake: dict[int, Entity] = {}
        self._awake_by_class: dict[type, tuple[Entity, ...]] = {}
        self._parts: dict[Callable[[World], Any], Any] = {}
        self._queries_are_stale = False
        self._before, self._after = (
            [system.run for system in systems if authoritative or system.predicted]
            for systems in (game.before_physics, game.after_physics)
        )
        if authoritative:
            game.populate(self)

    def step(self, inputs: Mapping[int, Any] | None = None) -> None:
        """Advance one tick, given the input of each player's character."""
        self.tick += 1
        self.events.clear()
        self.refresh_queries()
        if inputs:
            for character in sorted(inputs):
                self.game.apply_input(self, self._entities[character], inputs[character])
        for system in self._before:
            system(self)
        dormancy.wake_for_movers(self)
        self._step_physics()
        for system in self._after:
            system(self)
        if self.authoritative:
            dormancy.doze_the_undisturbed(self)

    def _step_physics(self) -> None:
        self.refresh_queries()
        fast = find_fast_pairs(self)
        self.space.step()
        self._queries_are_stale = False
        for entity in fast:
            entity.body.look_ahead(0.0)
        for entity in self._awake.values():
            entity.state = entity.body.read()

    def __getitem__(self, number: int) -> Entity:
        return self._entities[number]

    def __contains__(self, number: object) -> bool:
        return number in self._entities

    def __iter__(self) -> Iterator[int]:
        return iter(sorted(self._entities))

    def __len__(self) -> int:
        return len(self._entities)

    def get(self, number: int) -> Entity | None:
        return self._entities.get(number)

    def awake(self, cls: type[E]) -> tuple[E, ...]:
        """The simulated bodies of a class, by id. Systems walk these and never the whole world."""
        found = self._awake_by_class.get(cls)
        if found is None:
            found = tuple(e for _, e in sorted(self._awake.items()) if isinstance(e, cls))
            self._awake_by_class[cls] = found
        return cast("tuple[E, ...]", found)

    def counts(self) -> dict[str, int]:
        """How many entities are in each mode."""
        counts = dict.fromkeys((mode.value for mode in Mode), 0)
        for entity in self._entities.values():
            counts[entity.mode] += 1
        return counts

    def part(self, make: Callable[[World], T]) -> T:
        """A feature's own state in this world, made on first use."""
        if make not in self._parts:
            self._parts[make] = make(self)
        return cast("T", self._parts[make])

    def emit(self, name: str, entity: Entity, strength: float = 1.0) -> None:
        self.events.append(Event(name, entity.id, min(strength, 1.0)))

    def ground_z(self, x: float, y: float) -> float:
        return ground_z(self.space, x, y)

    def static_distance(self, origin: Vec, direction: Vec, limit: float) -> float:
        """How far a ray goes before it meets static geometry, up to `limit`."""
        hit = self.space.ray(origin, direction, limit, STATIC)
        return limit if hit is None else hit.distance

    def bodies_within(self, entity: Entity, distance: float, layers: int) -> list[Entity]:
        """The others in these layers that are within a distance of an entity's bounds, by id."""
        self.refresh_queries()
        keys = self.space.within(entity.body.solid, entity.state, distance, layers)
        return [self[key] for key in sorted(k for k in keys if k is not None and k != entity.id)]

    def refresh_queries(self) -> None:
        """Call before querying `space` about bodies that were placed since the last step."""
        if self._queries_are_stale:
            self._queries_are_stale = False
            self.space.refresh()

    def spawn(
        self,
        kind: str,
        at: tuple[float, float],
        heading: float = 0.0,
        speed: float = 0.0,
        *,
        dozes: bool = False,
        **fields: Any,
    ) -> int:
        """Stand a new entity on the ground, and return its id: the lowest free one.

        What a predicted system spawns on a client lasts until the next snapshot. By then either
        the server's own entity has arrived, or the replay spawns it again.
        """
        if kind not in self.game.kind_numbers:
            known = ", ".join(self.game.kind_numbers)
            raise WingmirrorError(f"there is no kind {kind!r}: use one of {known}")
        spec = self.game.kinds[self.game.kind_numbers[kind]]
        for name, value in fields.items():
            field = spec.fields.get(name)
            if field is None:
                known = ", ".join(("dozes", *spec.fields))
                raise WingmirrorError(f"a {kind} has no field {name!r}: use one of {known}")
            if not field.low <= value <= field.high:
                raise WingmirrorError(
                    f"a {kind}'s {name} cannot be {value}: give {field.low} to {field.high}"
                )
        state = standing(self.space, spec, at, heading, speed)
        entity = self.add(spec, *self._ids.take(), state)
        entity.dozes = dozes
        vars(entity).update(fields)
        self.place(entity, state, Mode.SIMULATED)
        entity.on_spawn(self)
        return entity.id

    def despawn(self, number: int) -> None:
        """Remove an entity. Its riders are left standing where it was."""
        entity = self._entities[number]
        for rider in list(entity.riders.values()):
            self.teleport(rider.id, (rider.state[0], rider.state[1]))
        self.remove(entity)

    def teleport(self, number: int, at: tuple[float, float], heading: float = 0.0) -> None:
        """Stand an entity somewhere else, at rest. Clients draw the move as a jump."""
        entity = self._entities[number]
        self.place(entity, standing(self.space, entity.spec, at, heading), Mode.SIMULATED)
        entity.teleports += 1
        entity.still_ticks = 0
        entity.on_placed(self)

    def seat(self, character: int, vehicle: int) -> None:
        """Put a character in a vehicle's first free seat, the driver's first."""
        rider, carrier = self._entities[character], self._entities[vehicle]
        if rider.carrier is carrier:
            seat: int | None = rider.seat
        else:
            seat = next(
                (i for i in range(len(carrier.spec.seats)) if i not in carrier.riders), None
            )
        if seat is None or not rider.spec.on_foot:
            raise WingmirrorError(
                f"{carrier.kind} {vehicle} has no free seat for {rider.kind} {character}: "
                "seat a character, in a vehicle that has room"
            )
        dormancy.wake(self, carrier)
        self.attach(rider, carrier, seat, carrier.spec.seats[seat])
        rider.teleports += 1
        rider.on_placed(self)

    def state_hash(self) -> int:
        """Equal in two worlds, on one platform, only if they are in the same state."""
        digest = xxhash.xxh3_64(repr((self.tick, self._ids.generations)).encode())
        for number in self:
            e = self._entities[number]
            ride = None if e.carrier is None else (e.carrier.id, e.seat)
            sleep = (e.mode.value, e.dozes, e.is_new, e.still_ticks)
            fields = [float(getattr(e, name)) for name in e.spec.fields]
            digest.update(repr((number, e.kind, e.teleports, ride, sleep, fields)).encode())
            digest.update(struct.pack("<13d", *e.state))
        return digest.intdigest()

    # The methods below are the steps that those above, a game and a client's mirror are made of.

    def add(self, spec: Kind, number: int, generation: int, state: State) -> Entity:
        """A proxy under a given id."""
        entity = spec.cls()
        entity.id, entity.generation, entity.spec = number, generation, spec
        entity.riders = {}
        entity.body = self.space.add(number, spec.solid, state)
        entity.state, entity.mode = state, Mode.PROXY
        self._entities[number] = entity
        self._queries_are_stale = True
        return entity

    def remove(self, entity: Entity) -> None:
        entity.on_despawn(self)
        for rider in list(entity.riders.values()):
            self.place(rider, rider.state, Mode.PROXY)
        self._leave_sets(entity)
        self.space.remove(entity.body)
        self.players.pop(entity.id, None)
        del self._entities[entity.id]
        self._ids.give_back(entity.id)

    def mark_player(self, entity: Entity) -> None:
        entity.is_player = True
        self.players[entity.id] = entity
        self.touched.add(entity.id)

    def place(self, entity: Entity, state: State, mode: Mode) -> None:
        """Give an entity a state and a mode, on its own feet."""
        stored = vars(entity).get("state")
        if entity.mode is not mode or mode is Mode.DORMANT or stored is None:
            self._leave_sets(entity)
            if mode is Mode.SIMULATED:
                self._awake[entity.id] = entity
                self._awake_by_class.clear()
            elif mode is Mode.DORMANT:
                self.dormant.add(entity.id, state[0], state[1], entity.body.solid.radius)
        if stored is not state:
            self._queries_are_stale = True
        entity.state, entity.mode = state, mode
        self.touched.add(entity.id)
        entity.body.set_present(True)
        if mode is Mode.SIMULATED:
            entity.body.simulate(state)
        else:
            entity.body.hold(state)

    def attach(self, rider: Entity, carrier: Entity, seat: int, offset: Pose) -> None:
        """Have a carrier take a rider along, at an offset in its own axes. `place` undoes it."""
        if rider.carrier is not carrier or rider.seat != seat:
            self._leave_sets(rider)
            rider.body.set_present(False)
            vars(rider).pop("state", None)
            rider.carrier, rider.seat, rider.mode = carrier, seat, Mode.SIMULATED
            carrier.riders[seat] = rider
        rider.offset = offset
        self.touched.add(rider.id)

    def guide(self, entity: Entity) -> None:
        """Hand an entity over to `guided`, as a proxy with no body. `place` undoes it."""
        state = entity.state
        self._leave_sets(entity)
        entity.body.set_present(False)
        vars(entity).pop("state", None)
        entity.guide, entity.mode = self.guided, Mode.PROXY
        self.guided.add(entity.id, state)

    def _leave_sets(self, entity: Entity) -> None:
        self.touched.add(entity.id)
        if self._awake.pop(entity.id, None) is not None:
            self._awake_by_class.clear()
        elif entity.id in self.dormant:
            self.dormant.remove(entity.id)
        elif entity.id in self.guided:
            self.guided.remove(entity.id)
        elif entity.carrier is not None:
            if entity.carrier.riders.get(entity.seat) is entity:
                del entity.carrier.riders[entity.seat]
            entity.carrier, entity.seat = None, 0
