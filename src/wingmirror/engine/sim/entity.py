"""Entities, the things in a world, and kinds, which say what each sort of entity is made of."""

from __future__ import annotations

import dataclasses
import inspect
import struct
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from itertools import starmap
from math import hypot
from typing import Any, ClassVar, NoReturn, Self, TypeAlias

import numpy as np

from wingmirror.columns import Floats
from wingmirror.engine.physics.body import Body
from wingmirror.engine.physics.shapes import Capsule, Solid
from wingmirror.engine.sim.entity_states import TRAITS, Mode, SimState
from wingmirror.engine.sim.fields import MAX_FIELDS, CompoundField, Field, checked_field
from wingmirror.engine.sim.large_fields import LargeField
from wingmirror.errors import WingmirrorError, check_number
from wingmirror.vectors import Pose, State, compose

# A `World`, in the declarations that worlds are built from. To name the class here would be an
# import cycle. A game annotates its own hooks and systems with `World`.
AnyWorld: TypeAlias = Any


def _refuse_to_assign(name: str) -> NoReturn:
    raise WingmirrorError(
        f"an entity's {name} cannot be assigned: call world.teleport(entity, at), "
        "world.place(entity, state) or entity.body.set_motion(velocity, spin), or give its kind "
        "a path"
    )


class Entity:
    """A thing in a world. The world sets these attributes; a game's subclass adds its fields."""

    # A tick reads these of every awake entity, and slots keep them together in memory.
    __slots__ = (
        "__dict__",
        "__weakref__",
        "_joints",
        "_on_field_change",
        "_owner",
        "_placed_at",
        "_state",
        "body",
        "carrier",
        "dozes",
        "generation",
        "id",
        "is_new",
        "riders",
        "seat",
        "sim_state",
        "spec",
        "still_ticks",
        "teleports",
        "world",
    )

    # Its fields by name, and the numbers that those are kept as, by their keys in its `__dict__`.
    declared: ClassVar[dict[str, Field | CompoundField]] = {}
    _field_columns: ClassVar[dict[str, Field]] = {}

    world: AnyWorld
    id: int
    # How many entities have had this id before.
    generation: int
    spec: Kind
    body: Body
    # Only `EntityStore.transition` changes this.
    sim_state: SimState
    teleports: int

    # A rider's body is absent for the time being: it is at `offset` in its carrier's axes.
    carrier: Entity | None
    seat: int
    offset: Pose
    riders: dict[int, Entity]

    # Whether it goes dormant when left alone; whether it has yet to do more than settle on its
    # springs; and for how long it has been still.
    dozes: bool
    is_new: bool
    still_ticks: int

    _owner: Entity | None
    # Its `state`, which is empty while that follows from a carrier or from `world.guided`.
    _state: State
    # The tick at which it was spawned or last teleported. Lag compensation rewinds no further.
    _placed_at: int
    # The `Joint`s that hold it now, in order of id.
    _joints: tuple[Any, ...]
    # For a fixed kind, when and where `World.place` last put it.
    _last_put: tuple[int, Pose] | None = None
    # Its world's dirty tracking, which is called before a field changes.
    _on_field_change: Callable[[Entity, str, Field, Any], None] | None

    def __new__(cls, *_: Any, **__: Any) -> Self:
        entity = super().__new__(cls)
        entity._owner = entity.carrier = entity._on_field_change = None
        entity.teleports = entity.seat = entity.still_ticks = entity._placed_at = 0
        entity.dozes, entity.is_new = False, True
        entity._state = entity._joints = ()
        vars(entity).update((name, field.default) for name, field in cls._field_columns.items())
        return entity

    def __init_subclass__(cls) -> None:
        annotations = inspect.get_annotations(cls)
        cls.declared = {
            n: f for base in cls.__mro__[:0:-1] for n, f in vars(base).get("declared", {}).items()
        }
        for name, member in list(vars(cls).items()):
            is_plain = name.startswith("_") or "ClassVar" in str(annotations.get(name))
            if isinstance(member, dataclasses.Field) or (name in annotations and not is_plain):
                field = checked_field(cls, name, member, annotations.get(name))
                if name in _TAKEN:
                    raise WingmirrorError(
                        f"{cls.__name__}.{name} has a name that every entity uses: rename it"
                    )
                if isinstance(field, Field) and field.is_press:
                    raise WingmirrorError(
                        f"{cls.__name__}.{name}: press() is for input; use flag()"
                    )
                cls.declared[name] = field
        cls._field_columns = {}
        for name, field in cls.declared.items():
            cls._field_columns |= field.columns(name)
            if isinstance(field, Field):
                setattr(cls, name, _FieldSetter(name, field))
            else:
                setattr(cls, name, field.descriptor(f"{cls.__name__}.{name}", name))
        if len(cls._field_columns) > MAX_FIELDS:
            raise WingmirrorError(
                f"{cls.__name__} has too many fields: declare {MAX_FIELDS} at most, "
                "counting each part of a vector"
            )

    def __repr__(self) -> str:
        return (
            f"<{self.kind} {self.id}, {self.mode}>" if hasattr(self, "spec") else super().__repr__()
        )

    @property
    def state(self) -> State:
        """Its position, rotation, velocity and spin, as 13 numbers, as of the world's tick."""
        return self._state or self._derived_state()

    @state.setter
    def state(self, _: State) -> None:
        _refuse_to_assign("state")

    def _derived_state(self) -> State:
        if self.carrier is None:
            return tuple(self.world.guided.states[self.id].tolist())
        carrier_state = self.carrier.state
        return compose(carrier_state, self.offset) + carrier_state[7:]

    @property
    def mode(self) -> Mode:
        return TRAITS[self.sim_state].mode

    @mode.setter
    def mode(self, _: Mode) -> None:
        raise WingmirrorError(
            "an entity's mode cannot be assigned: call world.wake(entity) or world.doze(entity)"
        )

    @property
    def owner(self) -> Entity | None:
        """The character of the player whom it belongs to. A character owns itself."""
        return self._owner

    @owner.setter
    def owner(self, owner: Entity | None) -> None:
        if owner is not self._owner:
            self.world.give(self, owner)

    @property
    def is_player(self) -> bool:
        return self._owner is self

    @property
    def kind(self) -> str:
        return self.spec.name

    @property
    def position(self) -> tuple[float, ...]:
        return self.state[:3]

    @position.setter
    def position(self, _: object) -> None:
        _refuse_to_assign("position")

    @property
    def rotation(self) -> tuple[float, ...]:
        return self.state[3:7]

    @rotation.setter
    def rotation(self, _: object) -> None:
        _refuse_to_assign("rotation")

    @property
    def velocity(self) -> tuple[float, ...]:
        return self.state[7:10]

    @velocity.setter
    def velocity(self, _: object) -> None:
        _refuse_to_assign("velocity")

    @property
    def spin(self) -> tuple[float, ...]:
        return self.state[10:]

    @spin.setter
    def spin(self, _: object) -> None:
        _refuse_to_assign("spin")

    @property
    def speed(self) -> float:
        return hypot(*self.state[7:10])

    @speed.setter
    def speed(self, _: object) -> None:
        _refuse_to_assign("speed")

    def effort(self) -> float:
        """Return the speed at which it is trying to move, even if something is in its way."""
        return 0.0

    def stays_awake(self) -> bool:
        """Return whether the game has a reason to keep it from dozing."""
        return bool(self.riders)

    def outlasts_reset(self) -> bool:
        """Return whether a reset is to leave it, since `populate` would only make it again."""
        return False

    def linked(self) -> tuple[Entity, ...]:
        """Return bodies that are to be simulated, drawn and woken with it, as joined ones are."""
        return ()

    def visible_with(self) -> tuple[Entity | None, ...]:
        """Return the entities without which it is hidden, in a game that has `visible`."""
        return ()

    def on_added(self, world: AnyWorld) -> None:
        """This runs once on every machine that comes to have the entity, with its fields set."""

    def on_spawn(self, world: AnyWorld) -> None:
        """This runs in `World.spawn`, after `on_added`. It does not run when a twin arrives."""

    def on_placed(self, world: AnyWorld) -> None:
        """This runs after `World.teleport` or `World.seat` has moved the entity."""

    def on_fields(self, world: AnyWorld) -> None:
        """This runs on a client after a snapshot has set the fields, to make the body match."""

    def on_despawn(self, world: AnyWorld) -> None:
        """This runs on the server and on clients, just before the entity leaves the world."""


class _FieldSetter:
    """The descriptor of one declared field, which reports changes to dirty tracking.

    It has no getter, so reading a field goes straight to the entity's `__dict__`.
    """

    __slots__ = ("_field", "_name")

    def __init__(self, name: str, field: Field) -> None:
        self._name, self._field = name, field

    def __set__(self, entity: Entity, value: Any) -> None:
        values = entity.__dict__
        if values[self._name] != value and entity._on_field_change is not None:
            entity._on_field_change(entity, self._name, self._field, value)
        values[self._name] = value


# No field may have these names. `World.spawn` takes fields as keywords, beside `at` and `heading`.
_TAKEN = {*dir(Entity), *inspect.get_annotations(Entity), "at", "heading"}
_pack_state = struct.Struct("=13d").pack


def joined_to(entity: Entity) -> list[Entity]:
    """Return the entities that joints hold to this one, and those that the game links to it."""
    ends = (end for joint in entity._joints for end in joint.linked() if end is not entity)
    return [*entity.linked(), *ends]


def round_fields(entity: Entity) -> None:
    """Give an entity's fields just the values that clients are sent."""
    values = vars(entity)
    for name, field in entity.spec.replicated.items():
        if field.type is float and field.holds(values[name]):
            values[name] = field.to_steps(values[name]) * field.step


def states_of(entities: Iterable[Entity]) -> Floats:
    """Return the states of some entities as an array with one row of 13 numbers for each."""
    states = [entity._state or entity.state for entity in entities]
    return np.frombuffer(bytearray().join(starmap(_pack_state, states))).reshape(-1, 13)


# For a kind that is only fields, such as a score. It touches nothing and no query finds it.
_NO_BODY = Solid((Capsule(0.01),), mass=1, layer=0, hits=0, falls=False)


@dataclass(frozen=True, eq=False)
class Kind:
    """What the entities that share a name are made of: a class with fields, and a collider."""

    name: str
    # The class that declares its fields.
    cls: type[Entity] = Entity
    # A kind without one is nowhere in particular: every client knows it, and none draws it.
    solid: Solid = _NO_BODY
    _: KW_ONLY
    # The gap between its solid and the ground that it stands on, for wheels or legs to fill.
    clearance: float = 0.0
    # Where riders sit, in its own axes. The driver's seat is the first.
    seats: tuple[Pose, ...] = ()
    # It wakes dormant bodies only when it moves, or tries to, faster than this (m/s).
    wake_speed: float = 0.01
    # It can take a seat.
    on_foot: bool = False
    # Nothing moves it: it is a proxy on the server too, and costs a tick nothing.
    fixed: bool = False
    # It is a mover: nothing can stop it, and its pose at each tick is `path(entity, tick)`.
    path: Callable[[Any, int], Pose] | None = None
    # If this is false, the game's `visible` is not asked about it, and is taken to say yes.
    hideable: bool = True
    # Red, green and blue from 0 to 1, for a window that has no model of it.
    colour: tuple[float, float, float] = (0.8, 0.8, 0.8)

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name):
            raise WingmirrorError(f"a kind cannot be named {self.name!r}: give its name first")
        if not (isinstance(self.cls, type) and issubclass(self.cls, Entity)):
            raise WingmirrorError(
                f"the class of the kind {self.name!r} is not one that derives from Entity: "
                "give such a class second, or leave it out and name solid="
            )
        if not isinstance(self.solid, Solid):
            raise WingmirrorError(
                f"the solid of the kind {self.name!r} is a {type(self.solid).__name__}: "
                "give Solid((part, ...), mass)"
            )
        check_number(f"the clearance of the kind {self.name!r}", self.clearance, 0, 100, "metres")
        if self.path is not None and (self.fixed or not (callable(self.path) and self.has_body)):
            raise WingmirrorError(
                f"the kind {self.name!r} cannot have that path: give it a solid, leave out "
                "fixed=, and give a function from an entity and a tick to a pose"
            )

    @property
    def has_body(self) -> bool:
        return self.solid is not _NO_BODY

    @property
    def fields(self) -> dict[str, Field]:
        """Its fields as numbers, with those of a compound field under keys such as `aim.x`."""
        return self.cls._field_columns

    @cached_property
    def references(self) -> list[str]:
        """The keys of those that refer to other entities."""
        return [name for name, field in self.fields.items() if field.is_reference]

    @cached_property
    def large_fields(self) -> dict[str, LargeField]:
        """Its texts and its lists of records, by name."""
        return {n: field for n, field in self.cls.declared.items() if isinstance(field, LargeField)}

    def large_data(self, entity: Entity) -> list[bytes]:
        """Return the bytes of each of those in an entity, for a hash."""
        return [field.read(vars(entity), name).data for name, field in self.large_fields.items()]

    @cached_property
    def replicated(self) -> dict[str, Field]:
        """Those of its `fields` that are sent to clients."""
        return {name: field for name, field in self.fields.items() if field.seen_by != "server"}

    @cached_property
    def stand_height(self) -> float:
        """How far its origin is above the ground that it stands on."""
        bounds = self.solid.bounds
        return round(self.clearance + bounds.half[2] - bounds.centre[2], 9)
