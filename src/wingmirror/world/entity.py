"""Entities, and the kinds that say what they are made of."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from math import hypot
from typing import TYPE_CHECKING

from wingmirror.physics.shapes import Solid
from wingmirror.physics.vectors import Pose, State, compose
from wingmirror.world.fields import Field, declared

if TYPE_CHECKING:
    from wingmirror.physics.body import Body
    from wingmirror.world.guided import Guided
    from wingmirror.world.world import World


class Mode(StrEnum):
    SIMULATED = "simulated"
    PROXY = "proxy"
    DORMANT = "dormant"


@dataclass(frozen=True, eq=False)
class Kind:
    name: str
    # A dataclass that derives from Entity and declares the kind's fields.
    cls: type[Entity]
    solid: Solid
    # How far its origin is above the ground that it stands on.
    stand_height: float
    # Where riders sit, in its own axes. The driver's seat is the first.
    seats: tuple[Pose, ...] = ()
    # It wakes dormant bodies only when it moves, or tries to, faster than this (m/s).
    wake_speed: float = 0.01
    # A remote on foot is drawn in the present only when the player's vehicle could hit it.
    on_foot: bool = False

    @cached_property
    def fields(self) -> dict[str, Field]:
        return declared(self.cls)

    @cached_property
    def replicated(self) -> dict[str, Field]:
        return {name: field for name, field in self.fields.items() if field.seen_by == "everyone"}


class _DerivedState:
    """The state of an entity that stores none. Having no setter, it yields to a stored one."""

    def __get__(self, entity: Entity, _: type) -> State:
        carrier = entity.carrier
        if carrier is None:
            return tuple(entity.guide.states[entity.id].tolist())
        state = carrier.state
        return compose(state, entity.offset) + state[7:]


class Entity:
    """A thing in a world. The world sets these attributes; a game's subclass adds its fields."""

    id: int
    # Counts the entities that have had this id.
    generation: int
    spec: Kind
    body: Body
    mode: Mode
    # Position, rotation, velocity and spin, as of the world's tick.
    state: State
    teleports: int = 0
    is_player: bool = False

    # A rider has no body of its own for the time being: it is at `offset` in its carrier's axes.
    carrier: Entity | None = None
    seat: int = 0
    offset: Pose
    riders: dict[int, Entity]

    # Where its state is while the game moves it on columns.
    guide: Guided

    dozes: bool = False
    is_new: bool = True
    still_ticks: int = 0

    if not TYPE_CHECKING:
        state = _DerivedState()

    @property
    def kind(self) -> str:
        return self.spec.name

    @property
    def position(self) -> tuple[float, ...]:
        return self.state[:3]

    @property
    def rotation(self) -> tuple[float, ...]:
        return self.state[3:7]

    @property
    def velocity(self) -> tuple[float, ...]:
        return self.state[7:10]

    @property
    def spin(self) -> tuple[float, ...]:
        return self.state[10:]

    @property
    def speed(self) -> float:
        return hypot(*self.state[7:10])

    def effort(self) -> float:
        """The speed at which it is trying to move, even if something is in its way."""
        return 0.0

    def stays_awake(self) -> bool:
        """Whether the game has a reason to keep it from dozing."""
        return bool(self.riders)

    def linked(self) -> tuple[Entity, ...]:
        """Bodies that are joined to it, and so are simulated and drawn together with it."""
        return ()

    def on_spawn(self, world: World) -> None:
        """On the server, once it stands in the world."""

    def on_placed(self, world: World) -> None:
        """On the server, after `World.teleport` or `World.seat` has moved it at once."""

    def on_fields(self, world: World) -> None:
        """On a client, after a snapshot has set its fields: make the body match them."""

    def on_despawn(self, world: World) -> None:
        """On either side, just before it leaves the world."""
