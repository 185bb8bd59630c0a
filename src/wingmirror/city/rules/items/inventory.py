"""The handlers of requests to take, put, drop and use items.

A client may send anything, so each request is checked against the server's own state.
"""

from wingmirror.city.rules.buildings.fittings import ContainerEntity, site_names
from wingmirror.city.rules.buildings.security import code_of
from wingmirror.city.rules.combat import nail_strips
from wingmirror.city.rules.items.bags import AMMUNITION, Bag, Item, Stack
from wingmirror.city.rules.items.loot import bag_of
from wingmirror.city.rules.items.piles import drop_bag, mark_as_stash
from wingmirror.city.rules.messages import Drop, PanelKind, Put, Take, UseItem
from wingmirror.city.rules.people.citizen import Citizen, notify
from wingmirror.city.rules.people.person import FULL_HEALTH, Stance
from wingmirror.city.rules.players.panels import panel_of
from wingmirror.engine import World

MEDKIT_HEALTH = 60
POCKETS_FULL = "Your pockets are full."


def label(world: World, stack: Stack) -> str:
    """Return an item's display name. The name of a key or a note includes its site."""
    names = world.part(site_names)
    if stack.item in (Item.KEY, Item.NOTE) and 0 < stack.tag < len(names):
        return f"{stack.item.label} ({names[stack.tag]})"
    return stack.item.label


def take(world: World, person: Citizen, request: Take) -> None:
    """Move items from the open container, trunk or body into a player's pockets."""
    kind, bag = panel_of(world, person).kind, bag_of(person.opened)
    if kind not in (PanelKind.CONTAINER, PanelKind.BODY) or bag is None:
        return
    wanted = bag.stacks if request.stack is None else (request.stack,)
    before = bag.stacks
    left = [s for s in wanted if bag.count(s.item, s.tag) and not bag.move(s, person.bag)]
    if isinstance(person.opened, ContainerEntity) and bag.stacks != before:
        person.served_by.add(person.opened)
    if left:
        notify(world, person, POCKETS_FULL)


def put(world: World, person: Citizen, request: Put) -> None:
    """Move items from a player's pockets into the open container or trunk."""
    kind, bag = panel_of(world, person).kind, bag_of(person.opened)
    if kind == PanelKind.CONTAINER and bag is not None and person.opened is not None:
        if person.bag.move(request.stack, bag):
            mark_as_stash(world, person.opened, bag)
        elif person.bag.count(request.stack.item, request.stack.tag):
            notify(world, person, "There is no room in there.")


def drop(world: World, person: Citizen, request: Drop) -> None:
    dropped = Bag()
    if person.stance == Stance.STANDING and person.bag.move(request.stack, dropped):
        drop_bag(world, dropped, person)


def use_item(world: World, person: Citizen, request: UseItem) -> None:
    item, tag = request.stack.item, request.stack.tag
    if person.is_lying or not person.bag.count(item, tag):
        return
    if item in AMMUNITION:
        person.weapon = Item.NOTHING if person.weapon == item else item
    elif item == Item.NOTE:
        notify(world, person, f"The note says {code_of(world, tag)}.")
    elif item == Item.MEDKIT and person.health == FULL_HEALTH:
        notify(world, person, "You are not hurt.")
    elif item == Item.MEDKIT:
        person.bag.spend(Stack(item))
        person.health = min(person.health + MEDKIT_HEALTH, FULL_HEALTH)
    elif item == Item.NAIL_STRIP:
        if person.stance == Stance.STANDING and nail_strips.lay_strip(world, person):
            person.bag.spend(Stack(item))
        else:
            notify(world, person, "Stand on open ground to lay a nail strip.")
