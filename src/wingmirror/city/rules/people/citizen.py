"""The city's people: a `Person` with a role, an inventory, a weapon and a current task."""

from dataclasses import replace
from enum import IntEnum
from math import inf

from wingmirror.city.rules.input import AIM_STEP
from wingmirror.city.rules.items.bags import Bag, Item, Stack
from wingmirror.city.rules.items.piles import drop_bag
from wingmirror.city.rules.messages import Notice, Objective, PanelKind, PrivateState, private_state
from wingmirror.city.rules.people import person as base
from wingmirror.city.rules.people.person import Person
from wingmirror.engine import Entity, World, choice, flag, real, whole

# `Citizen.shots` wraps around at this value.
SHOT_COUNTS = 16


class Role(IntEnum):
    """What a non-player character is for. A contact gives out missions."""

    NONE = 0
    CONTACT = 1


class Cause(IntEnum):
    """What knocked a person down or killed them."""

    NONE = 0
    CAR = 1
    SHOT = 2
    BLAST = 3
    FIRE = 4


class Task(IntEnum):
    """A timed action that a person is performing on a vehicle."""

    NONE = 0
    PICKING = 1
    REPAIRING = 2


class Citizen(Person):
    # Python lets objects share the keys of their dicts only up to 30, and that keeps them small.
    __slots__ = ("bag", "last_sent", "objective", "opened", "served_by", "working_on")

    aiming: bool = flag()
    aim_yaw: float = real(-4, 4, AIM_STEP)
    aim_pitch: float = real(-2, 2, AIM_STEP)
    # `cooldown` is the ticks until the weapon can fire again. `shots` counts the shots fired, and
    # other clients show one whenever it changes.
    cooldown: int = whole(0, 255)
    shots: int = whole(0, SHOT_COUNTS - 1)
    weapon: Item = choice(Item.NOTHING, set_by="server")
    task: Task = choice(Task.NONE, set_by="server")
    progress: int = whole(0, 100, seen_by="owner", set_by="server")
    role: Role = choice(Role.NONE, set_by="server")
    cause: Cause = choice(Cause.NONE)

    def __init__(self) -> None:
        super().__init__()
        # The attributes below are not replicated, and only the server uses them.
        self.bag = Bag()
        self.is_stocked = False
        # A mod protects this player, so nothing takes their health.
        self.is_protected = False
        # The containers from which this player has already had their share.
        self.served_by: set[Entity] = set()
        # The entity whose panel is open, and the vehicle that the current task is for.
        self.opened: Entity | None = None
        self.working_on: Entity | None = None
        self.task_started_at = 0
        self.objective = Objective()
        # The private state that was last sent to this player.
        self.last_sent = PrivateState()
        # For the rate limit: the tick at which the player's past actions stop counting.
        self.busy_until = 0
        # The ticks at which this player last had a vehicle recovered, and was told where all are.
        self.recovered_at = self.located_at = -inf
        # This player's `teleports` once the game had spawned them, and who last killed them.
        self.teleports_at_spawn = 0
        self.killed_by: Entity | None = None

    def stays_awake(self) -> bool:
        return bool(self.timer or self.ghost)

    def on_despawn(self, world: World) -> None:
        if world.authoritative and self.is_player and self.bag:
            drop_bag(world, self.bag, self)


PERSON = replace(base.PERSON, cls=Citizen)
DOG = replace(base.DOG, cls=Citizen)


def pockets(world: World, person: Person) -> tuple[Stack, ...]:
    """Return a player's items: the real ones on the server, and the last received on a client."""
    if not world.authoritative:
        return private_state(world).pockets.stacks
    return person.bag.stacks if isinstance(person, Citizen) else ()


def panel_target(world: World, person: Person) -> int | None:
    """Return the id of the entity whose panel a player has open, on the server or a client."""
    if not world.authoritative:
        panel = private_state(world).panel
        return None if panel.kind == PanelKind.NONE else panel.target
    return person.opened.id if isinstance(person, Citizen) and person.opened else None


def notify(world: World, person: Entity, text: str) -> None:
    """Show a short message to a person, if they are a player."""
    if person.is_player:
        world.send(Notice(text), to=person)
