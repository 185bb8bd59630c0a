"""Saving the items that players have put down: on the ground, in containers and in trunks.

Without them, a crash between one player's dropping a thing and another's taking it would lose it.
"""

from collections.abc import Container

from wingmirror.city.rules.buildings.fittings import ContainerEntity
from wingmirror.city.rules.collision import FITTINGS
from wingmirror.city.rules.items.piles import PILE, mark_as_stash, stashes_of
from wingmirror.city.rules.placement import PlaceFinder, clamp_to_level
from wingmirror.city.rules.saving.saved_forms import (
    SavedStash,
    find_again,
    place_of,
    saved_items,
    unpack,
)
from wingmirror.engine import STATIC, Entity, World


def _last_saved(_: World) -> dict[int, object]:
    """Create the `World.part` with what each stash was like when last saved, by its holder's id."""
    return {}


def save(world: World, saved_elsewhere: Container[Entity]) -> None:
    """Bring the table of stashes up to date, but for the trunks of players' own cars."""
    table, last = world.store.table("stashes", SavedStash), world.part(_last_saved)
    gone = set(last)
    for holder, bag in stashes_of(world):
        if bag.stacks and holder not in saved_elsewhere:
            gone.discard(holder.id)
            if last.get(holder.id) != (now := (holder, holder.state, bag.stacks)):
                last[holder.id] = now
                items, is_container = (
                    saved_items(world, bag.stacks),
                    isinstance(holder, ContainerEntity),
                )
                table[str(holder.id)] = SavedStash(place_of(holder), items, is_container)
    for number in sorted(gone):
        del last[number], table[str(number)]


def bring_out(world: World) -> None:
    """Put the saved stashes back as the server starts. A reset clears them away instead."""
    table = world.store.table("stashes", SavedStash)
    stashes = [] if world.resets else list(table.values())
    # They are saved again at the next checkpoint, under their new holders' ids.
    table.clear()
    for stash in stashes:
        x, y, floor, _ = stash.place
        at: tuple[float, ...] = (x, y, floor + PILE.stand_height)
        if stash.in_container and (container := _container_at(world, at)):
            unpack(world, stash.items, container.bag, container.position)
            mark_as_stash(world, container, container.bag)
            continue
        if not _is_open_floor(world, at):
            place = find_again(PlaceFinder(world, PILE.name), stash.place)
            at = world.standing(PILE.name, *place)[:3] if place else at
        unpack(world, stash.items, None, at)


def _container_at(world: World, at: tuple[float, ...]) -> ContainerEntity | None:
    world.refresh_queries()
    keys = world.space.within(PILE.solid, world.standing(PILE.name, at), 0.0, FITTINGS)
    near = [world[key] for key in sorted(key for key in keys if key is not None)]
    return next((each for each in near if isinstance(each, ContainerEntity)), None)


def _is_open_floor(world: World, at: tuple[float, ...]) -> bool:
    """Return whether a point is just above a floor and in no wall, as it was before any edit."""
    x, y, z = at
    hit = world.space.ray((x, y, z + 0.3), (0.0, 0.0, -1.0), 1.0, STATIC)
    return hit is not None and hit.distance > 0 and clamp_to_level(world, at, 0.0) == (x, y)
