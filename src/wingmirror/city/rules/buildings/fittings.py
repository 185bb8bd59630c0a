"""Fittings: the fixed, interactive entities of a level, such as doors, cameras and containers.

Each belongs to a *site*: a named group of fittings that share a key, a keypad code and an alarm.
"""

from dataclasses import replace
from enum import IntEnum
from typing import Any, NamedTuple

from wingmirror.city.rules.collision import FITTINGS, LITTER, PEOPLE, VEHICLES
from wingmirror.city.rules.items.bags import Bag
from wingmirror.city.rules.placement import floor_under
from wingmirror.engine import (
    STATIC,
    Box,
    CellIndex,
    Entity,
    Kind,
    Solid,
    World,
    choice,
    flag,
    whole,
)
from wingmirror.level import Level
from wingmirror.level.format import DOOR_HEIGHT, DOOR_WIDTH, Point
from wingmirror.level.ground import ground_height

MAX_SITES = 1 << 18


class Lock(IntEnum):
    NONE = 0
    KEY = 1
    KEYPAD = 2


class CameraStatus(IntEnum):
    WORKING = 0
    OFF = 1
    WRECKED = 2


class Stock(IntEnum):
    """The loot table that a container is filled from."""

    SUPPLIES = 0
    TOOLS = 1
    WEAPONS = 2
    KEY = 3
    NOTE = 4
    NOTHING = 5


class Sites:
    """The server's `World.part` that lists fittings by site, and indexes cameras by position."""

    def __init__(self, _: World) -> None:
        self.fittings: dict[int, list[Fitting]] = {}
        self.cameras = CellIndex()


class Fitting(Entity):
    # The index of its site in `site_names`.
    site: int = whole(0, MAX_SITES, set_by="server")
    # For one that the level made: its place in the level's order, and its `_condition` then.
    _as_built: tuple[int, object] | None = None

    def _condition(self) -> object:
        return self.state, [getattr(self, name) for name in self.declared]

    def note_as_built(self, number: int) -> None:
        """Remember it as it is now, so that a reset need not replace it unless it has changed."""
        # A game's own class may have more to it than `outlasts_reset` knows of.
        if self.spec in FITTING_KINDS:
            self._as_built = number, self._condition()

    def outlasts_reset(self) -> bool:
        return self._as_built is not None and self._as_built[1] == self._condition()

    def on_spawn(self, world: World) -> None:
        world.part(Sites).fittings.setdefault(self.site, []).append(self)

    def on_despawn(self, world: World) -> None:
        if world.authoritative:
            world.part(Sites).fittings[self.site].remove(self)


class DoorEntity(Fitting):
    """A door. While it is open, its body collides with nothing that moves."""

    is_open: bool = flag(set_by="server")
    lock: Lock = choice(Lock.NONE, set_by="server")

    def __init__(self) -> None:
        self.first_lock = Lock.NONE

    def on_spawn(self, world: World) -> None:
        super().on_spawn(world)
        self.first_lock = self.lock
        self.on_fields(world)

    def on_fields(self, world: World) -> None:
        self.body.reshape(_DOORWAY if self.is_open else self.spec.solid)

    def swing(self, world: World, *, to_open: bool) -> None:
        """Open or shut the door. It stays open if a person or a vehicle is in the doorway."""
        if to_open or not world.bodies_within(self, 0.0, PEOPLE | VEHICLES):
            self.is_open = to_open
            self.on_fields(world)


class CameraEntity(Fitting):
    """A security camera, which sets off its site's alarm when it sees a player."""

    status: CameraStatus = choice(CameraStatus.WORKING, set_by="server")
    alarm: bool = flag(set_by="server")

    def on_spawn(self, world: World) -> None:
        super().on_spawn(world)
        world.part(Sites).cameras.add(self.id, self.state[0], self.state[1], 0.0)

    def on_placed(self, world: World) -> None:
        world.part(Sites).cameras.remove(self.id)
        world.part(Sites).cameras.add(self.id, self.state[0], self.state[1], 0.0)

    def on_despawn(self, world: World) -> None:
        super().on_despawn(world)
        if world.authoritative:
            world.part(Sites).cameras.remove(self.id)


class TerminalEntity(Fitting):
    """A console from which a player switches a site's cameras and doors."""


class ContainerEntity(Fitting):
    """A crate or a safe that holds items."""

    stock: Stock = choice(Stock.SUPPLIES, set_by="server")
    is_open: bool = flag(set_by="server")

    def __init__(self) -> None:
        self.bag = Bag()
        self.stocked_at: int | None = None

    def outlasts_reset(self) -> bool:
        is_used = self.stocked_at is not None or self.bag.stacks or self.bag.is_stash
        return not is_used and super().outlasts_reset()


def _kind(name: str, cls: type[Fitting], length: float, width: float, height: float) -> Kind:
    box = Box((length / 2, width / 2, height / 2))
    return Kind(name, cls, Solid((box,), 100, friction=0.3, layer=FITTINGS), fixed=True)


DOOR = _kind("door", DoorEntity, 0.12, DOOR_WIDTH, DOOR_HEIGHT)
_DOORWAY = replace(DOOR.solid, layer=LITTER, hits=STATIC)
FITTING_KINDS = (
    DOOR,
    _kind("camera", CameraEntity, 0.45, 0.25, 0.25),
    _kind("terminal", TerminalEntity, 0.6, 0.8, 1.3),
    _kind("container", ContainerEntity, 0.7, 1.1, 0.9),
    _kind("safe", ContainerEntity, 0.7, 1.1, 0.9),
)


def site_names(world: World) -> list[str]:
    """Create the `World.part` that lists the level's site names, alike on server and clients.

    Fittings that have no site share the first name, which is empty.
    """
    level: Level = world.level
    lists = (level.doors, level.cameras, level.terminals, level.containers, level.missions)
    return sorted({"", *(part.site for parts in lists for part in parts)})


def on_the_floor(world: World, kind: str, at: Point) -> tuple[float, float, float]:
    """Return the position at which to spawn a kind on the floor, even under a roof."""
    x, y = at
    floor = floor_under(world, x, y, ground_height(world.level.terrain, x, y) + 0.5)
    return x, y, floor + world.game.kind(kind).stand_height


class _Plan(NamedTuple):
    """The arguments with which to spawn one of the level's fittings."""

    kind: str
    at: tuple[float, ...]
    heading: float
    site: str
    fields: dict[str, Any]


def _plans(world: World) -> list[_Plan]:
    """Create the `World.fixture` that lists the level's fittings."""
    level: Level = world.level
    plans = []
    for door in level.doors:
        at, lock = on_the_floor(world, "door", door.at), Lock[door.lock.upper()]
        plans.append(_Plan("door", at, door.heading, door.site, {"lock": lock}))
    for camera in level.cameras:
        at = (*camera.at, ground_height(level.terrain, *camera.at) + camera.height)
        plans.append(_Plan("camera", at, camera.heading, camera.site, {}))
    for terminal in level.terminals:
        at = on_the_floor(world, "terminal", terminal.at)
        plans.append(_Plan("terminal", at, terminal.heading, terminal.site, {}))
    for box in level.containers:
        at, stock = on_the_floor(world, "container", box.at), Stock[box.stock.upper()]
        plans.append(_Plan("container", at, box.heading, box.site, {"stock": stock}))
    return plans


def spawn_fittings(world: World) -> None:
    """Spawn the level's doors, cameras, terminals and containers, except any that a reset left."""
    sites = {name: number for number, name in enumerate(world.part(site_names))}
    kept = {each._as_built[0]: each for each in world.every(Fitting) if each._as_built}
    for number, (kind, at, heading, site, fields) in enumerate(world.fixture(_plans)):
        if number in kept:
            # The reset has emptied `Sites`.
            kept[number].on_spawn(world)
            continue
        fitting = world[world.spawn(kind, at, heading, site=sites[site], **fields)]
        if isinstance(fitting, Fitting):
            fitting.note_as_built(number)
