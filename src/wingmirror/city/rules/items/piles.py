"""Piles of dropped items. Items that are dropped in one place merge into one pile."""

from collections.abc import Sequence

from wingmirror.city.rules.collision import LITTER
from wingmirror.city.rules.items.bags import Bag, Item
from wingmirror.city.rules.placement import PlaceFinder, clamp_to_level, dry_floor_under
from wingmirror.engine import STATIC, Box, Entity, Kind, Solid, World, choice

# Beyond this many piles the oldest is despawned, which bounds a long-running city's memory.
MOST_PILES = 1024
# A new drop within this distance (m) of a pile merges into it.
_MERGE_DISTANCE = 0.5


def _piles(_: World) -> dict[int, "Pile"]:
    """Create the `World.part` that holds every pile by id, oldest first."""
    return {}


class Pile(Entity):
    # The item on top, which is the one that clients draw.
    item: Item = choice(Item.NOTHING, set_by="server")

    def __init__(self) -> None:
        self.bag = Bag()

    def on_spawn(self, world: World) -> None:
        world.part(_piles)[self.id] = self

    def on_despawn(self, world: World) -> None:
        world.part(_piles).pop(self.id, None)


PILE = Kind("pile", Pile, Solid((Box((0.2, 0.2, 0.1)),), 1, layer=LITTER, hits=STATIC), fixed=True)


def _refresh(world: World, pile: Pile) -> None:
    """Update a pile's top item, or despawn the pile if it is empty."""
    if pile.bag:
        pile.item = pile.bag.stacks[0].item
    else:
        world.despawn(pile)


def _landing_point(world: World, position: Sequence[float]) -> tuple[float, ...]:
    """Return where items land: under a position, or else on the nearest dry ground."""
    x, y, z = position
    if (floor := dry_floor_under(world, x, y, z)) is not None:
        return x, y, floor + PILE.stand_height
    place = PlaceFinder(world, PILE.name).near(clamp_to_level(world, (x, y), 1.0))
    return (x, y) if place is None else place.at


def drop_bag(world: World, bag: Bag, holder: Entity) -> None:
    """Empty a bag into a pile on the ground by its holder."""
    drop_at(world, bag, holder.position)


def drop_at(world: World, bag: Bag, position: Sequence[float]) -> None:
    """Empty a bag into a pile on the ground under a position."""
    if not bag:
        return
    at = _landing_point(world, position)
    world.refresh_queries()
    near = world.space.within(PILE.solid, world.standing(PILE.name, at), _MERGE_DISTANCE, LITTER)
    piles = world.part(_piles)
    for number in sorted(piles.keys() & near):
        bag.empty_into(piles[number].bag)
        _refresh(world, piles[number])
    if bag:
        if len(piles) >= MOST_PILES:
            world.despawn(next(iter(piles)))
        pile = piles[world.spawn(PILE.name, at)]
        bag.empty_into(pile.bag)
        _refresh(world, pile)


def _stashes(_: World) -> dict[Entity, Bag]:
    """Create the `World.part` that holds the containers and trunks that items were put into."""
    return {}


def mark_as_stash(world: World, holder: Entity, bag: Bag) -> None:
    """Note that a player has put items into a holder's bag, so that they are never lost."""
    stashes = world.part(_stashes)
    if holder not in stashes:
        for gone in [each for each in stashes if world.get(each.id) is not each]:
            del stashes[gone]
    bag.is_stash, stashes[holder] = True, bag


def forget_stash(world: World, holder: Entity) -> None:
    world.part(_stashes).pop(holder, None)


def stashes_of(world: World) -> list[tuple[Entity, Bag]]:
    """Return each pile, and each container or vehicle that items were put into, with its bag."""
    filled = [each for each in world.part(_stashes).items() if world.get(each[0].id) is each[0]]
    return [*((pile, pile.bag) for pile in world.part(_piles).values()), *filled]


def pick_up(world: World, pile: Pile, bag: Bag) -> None:
    """Move as much of a pile into a bag as fits."""
    pile.bag.empty_into(bag)
    _refresh(world, pile)
