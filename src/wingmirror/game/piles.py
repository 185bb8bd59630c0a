"""Dropped items. What is dropped in one place lies in one pile."""

from wingmirror.engine import STATIC, Box, Entity, Kind, Solid, World, choice
from wingmirror.game.items import Bag, Item
from wingmirror.game.layers import LITTER

# Past this many the oldest is cleared away, which bounds what a long-running city holds.
MOST_PILES = 1024
# Metres within which a new drop joins a pile.
_JOINING = 0.5


def _piles(_: World) -> dict[int, "Pile"]:
    """The oldest first."""
    return {}


class Pile(Entity):
    # What lies on top.
    item: Item = choice(Item.NOTHING, set_by="server")

    def __init__(self) -> None:
        self.bag = Bag()

    def on_spawn(self, world: World) -> None:
        world.part(_piles)[self.id] = self

    def on_despawn(self, world: World) -> None:
        world.part(_piles).pop(self.id, None)


PILE = Kind("pile", Pile, Solid((Box((0.2, 0.2, 0.1)),), 1, layer=LITTER, hits=STATIC), fixed=True)


def floor_under(world: World, x: float, y: float, z: float) -> float:
    """Unlike `World.ground_z`, it finds the floor of a building from inside."""
    depth = max(z - world.space.floor, 0.0)
    return z - world.static_distance((x, y, z), (0.0, 0.0, -1.0), depth)


def _settle(world: World, pile: Pile) -> None:
    if pile.bag:
        pile.item = pile.bag.stacks[0].item
    else:
        world.despawn(pile)


def spill(world: World, bag: Bag, holder: Entity) -> None:
    """Empty a bag onto the ground under its holder."""
    x, y, z = holder.position
    at = (x, y, floor_under(world, x, y, z) + PILE.stand_height)
    world.refresh_queries()
    near = world.space.within(PILE.solid, world.standing(PILE.name, at), _JOINING, LITTER)
    piles = world.part(_piles)
    for number in sorted(piles.keys() & near):
        bag.empty_into(piles[number].bag)
        _settle(world, piles[number])
    if bag:
        if len(piles) >= MOST_PILES:
            world.despawn(next(iter(piles)))
        pile = piles[world.spawn(PILE.name, at)]
        bag.empty_into(pile.bag)
        _settle(world, pile)


def pick_up(world: World, pile: Pile, bag: Bag) -> None:
    pile.bag.empty_into(bag)
    _settle(world, pile)
