"""The forms in which the city's things are saved, and how they find their place again.

docs/saves.md documents them, so a field may be added with a default but never changed. They name
items, sites and models in words, since the numbers differ once the level or the game is edited.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Annotated, TypeAlias

from msgspec import Meta, Struct

from wingmirror.city.rules.buildings.fittings import site_names
from wingmirror.city.rules.items.bags import LARGEST_STACK, Bag, Item, Stack
from wingmirror.city.rules.items.piles import drop_at
from wingmirror.city.rules.people.person import FULL_HEALTH, OUTFITS
from wingmirror.city.rules.placement import Place, PlaceFinder, clamp_to_level
from wingmirror.city.rules.vehicles.city_vehicle import ALL_TYRES
from wingmirror.city.rules.vehicles.vehicle import PAINTS
from wingmirror.engine import Entity, World
from wingmirror.vectors import heading_of

_Coordinate = Annotated[float, Meta(ge=-1e9, le=1e9)]
# The x and y of a thing, the z of the floor that it stands on, and its heading.
SavedPlace: TypeAlias = tuple[_Coordinate, _Coordinate, _Coordinate, _Coordinate]


class SavedStack(Struct, frozen=True, array_like=True):
    item: str
    count: Annotated[int, Meta(ge=1, le=LARGEST_STACK)]
    # The name of the site that a key or a note is for.
    site: str = ""

    def __post_init__(self) -> None:
        if self.item.upper() not in Item.__members__:
            raise ValueError(f"there is no item {self.item!r:.40}")


class SavedPlayer(Struct, frozen=True):
    # This is for whoever reads the save. A player is known by their id alone.
    name: str
    outfit: Annotated[int, Meta(ge=0, lt=OUTFITS)]
    health: Annotated[int, Meta(ge=0, le=FULL_HEALTH)] = FULL_HEALTH
    place: SavedPlace | None = None
    items: tuple[SavedStack, ...] = ()


class SavedCar(Struct, frozen=True):
    model: str
    place: SavedPlace
    paint: Annotated[int, Meta(ge=0, lt=PAINTS)] = 0
    health: Annotated[int, Meta(ge=1, le=FULL_HEALTH)] = FULL_HEALTH
    flat_tyres: Annotated[int, Meta(ge=0, le=ALL_TYRES)] = 0
    locked: bool = False
    # It is None if the trunk has never been opened, and so has yet to get its loot.
    trunk: tuple[SavedStack, ...] | None = None


class SavedStash(Struct, frozen=True):
    """Items that are nobody's: on the ground, in a container, or in a trunk of nobody's car."""

    place: SavedPlace
    items: tuple[SavedStack, ...]
    in_container: bool = False


_OF_A_SITE = (Item.KEY, Item.NOTE)


@lru_cache(4096)
def _saved_stack(stack: Stack, site: str) -> SavedStack:
    return SavedStack(stack.item.name.lower(), stack.count, site)


def saved_items(world: World, stacks: Iterable[Stack]) -> tuple[SavedStack, ...]:
    """Return stacks in their saved form. Goods lose their tag, since no job is saved."""
    sites = world.part(site_names)
    return tuple(
        _saved_stack(s, sites[s.tag] if s.item in _OF_A_SITE and s.tag < len(sites) else "")
        for s in stacks
    )


def unpack(world: World, items: Iterable[SavedStack], bag: Bag | None, at: Sequence[float]) -> None:
    """Put saved items into a bag, if there is one, and the rest on the ground at a position."""
    sites = world.part(site_names)
    rest = []
    for saved in items:
        tag = sites.index(saved.site) if saved.site in sites else 0
        stack = Stack(Item[saved.item.upper()], saved.count, tag)
        if count := stack.count - (0 if bag is None else bag.add(stack)):
            rest.append(Stack(stack.item, count, tag))
    drop_all(world, rest, at)


def drop_all(world: World, stacks: Iterable[Stack], at: Sequence[float]) -> None:
    """Put stacks on the ground at a position, even if they are more than one bag holds."""
    bag = Bag()
    for stack in stacks:
        if left := stack.count - bag.add(stack):
            drop_at(world, bag, at)
            bag.add(Stack(stack.item, left, stack.tag))
    drop_at(world, bag, at)


def place_of(entity: Entity, height: float | None = None) -> SavedPlace:
    """Return where an entity is, given its height above the floor if that is not the usual one."""
    state = entity.state
    floor = state[2] - (entity.spec.stand_height if height is None else height)
    # Whole millimetres are short to write, and do not change while a thing stands still.
    return (
        round(state[0] * 1000) / 1000,
        round(state[1] * 1000) / 1000,
        round(floor * 1000) / 1000,
        round(heading_of(state[3:7]) * 1000) / 1000,
    )


def find_again(room: PlaceFinder, saved: SavedPlace) -> Place | None:
    """Return a saved place if it is still free, or else the nearest free ground.

    The level may have been edited since, so the place may now be in a wall, in water or outside.
    """
    x, y, floor, heading = saved
    return room.at((x, y), heading, floor) or room.near(
        clamp_to_level(room.world, (x, y), 1.0), heading
    )
