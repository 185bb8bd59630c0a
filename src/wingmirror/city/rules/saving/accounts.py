"""Accounts: what each player has, kept under their lasting id while they are away.

While a player is here, their character holds their things, and each checkpoint copies those into
the store. One person may join twice. Only the first character is then given what was saved, so
nothing is doubled; the account is the sum of both; and the one that stays gets what the other had.
"""

from wingmirror.city.rules.items.bags import Bag
from wingmirror.city.rules.items.piles import drop_bag
from wingmirror.city.rules.people.citizen import Citizen, notify
from wingmirror.city.rules.people.injuries import INJURIES
from wingmirror.city.rules.people.person import FULL_HEALTH
from wingmirror.city.rules.placement import PlaceFinder
from wingmirror.city.rules.players.starter_kit import is_by_a_spawn_point
from wingmirror.city.rules.saving import stashes
from wingmirror.city.rules.saving.cars import Cars
from wingmirror.city.rules.saving.saved_forms import (
    SavedPlayer,
    SavedStack,
    find_again,
    place_of,
    saved_items,
    unpack,
)
from wingmirror.city.rules.vehicles import locks
from wingmirror.engine import Entity, Table, World


class _Account:
    """A player who is here, with their characters in order of joining."""

    def __init__(self, name: str, character: Citizen) -> None:
        self.name, self.characters = name, [character]
        # The characters' stacks when they were last saved, and the saved form of those.
        self.stacks: object = None
        self.items: tuple[SavedStack, ...] = ()


def _accounts(_: World) -> dict[str, _Account]:
    """Create the `World.part` that holds the account of each player who is here, by id."""
    return {}


def _players(world: World) -> Table[SavedPlayer]:
    return world.store.table("players", SavedPlayer)


def bring_out(world: World) -> None:
    """Add to a level that has just been filled the cars and the items that players left in it."""
    world.part(Cars).bring_out()
    stashes.bring_out(world)


def save(world: World) -> None:
    """Copy every player, car and stash into the store."""
    for owner in list(world.part(_accounts)):
        _forget_the_despawned(world, owner)
    players, cars = _players(world), world.part(Cars)
    for owner, account in world.part(_accounts).items():
        players[owner] = _saved_player(world, account)
        kept = [locks.car_of(world, each) for each in account.characters]
        cars.save(owner, next(filter(None, kept), None))
    stashes.save(world, cars.save_the_parked())


def _saved_player(world: World, account: _Account) -> SavedPlayer:
    stacks = [each.bag.stacks for each in account.characters]
    if stacks != account.stacks:
        account.stacks = stacks
        account.items = saved_items(world, (stack for some in stacks for stack in some))
    first = account.characters[0]
    place = place_of(first.carrier) if first.carrier else place_of(first, first.height)
    # One character's death is no reason to drop what another carries.
    health = int(first.health) or max(int(each.health) for each in account.characters)
    return SavedPlayer(account.name, int(first.outfit), health, place, account.items)


def _forget_the_despawned(world: World, owner: str) -> None:
    """Drop a player's characters that were despawned without leaving, and so lost their things."""
    accounts = world.part(_accounts)
    if (account := accounts.get(owner)) is None:
        return
    outfit = int(account.characters[0].outfit)
    account.characters = [each for each in account.characters if world.get(each.id) is each]
    if not account.characters:
        del accounts[owner]
        _players(world)[owner] = SavedPlayer(account.name, outfit)
        world.part(Cars).save(owner, None)


def goes_back_far_off(world: World, name: str) -> bool:
    """Return whether `restore` will take a player's next character far from every spawn point.

    That is known only of those who are already here, as all are at a reset.
    """
    profile = next((each for each in world.profiles if each.name == name), None)
    if not (profile and profile.id) or profile.id in world.part(_accounts):
        return False
    saved = _players(world).get(profile.id)
    if not (saved and saved.health and saved.place):
        return False
    return not is_by_a_spawn_point(world, *saved.place[:2])


def restore(world: World, character: Entity) -> None:
    """Give a player who has just joined their looks, their things, their car and their place."""
    profile = world.player_of(character)
    if not (isinstance(character, Citizen) and profile and profile.id):
        return
    owner, accounts, cars = profile.id, world.part(_accounts), world.part(Cars)
    _forget_the_despawned(world, owner)
    if account := accounts.get(owner):
        account.characters.append(character)
        notify(world, character, f"You are also here as {account.name}, who has your things.")
        return
    # Both are read first: if either is damaged, the player is refused and neither is overwritten.
    saved, car = _players(world).get(owner), cars.look_up(owner)
    if car is not None:
        cars.give_back(owner, character, car)
    if saved is not None:
        _restore_player(world, character, saved)
    accounts[owner] = _Account(profile.name, character)


def _restore_player(world: World, character: Citizen, saved: SavedPlayer) -> None:
    room = PlaceFinder(world, character.kind, margin=0.05, moving=[character])
    place = saved.place and find_again(room, saved.place)
    character.outfit, character.health = saved.outfit, saved.health or FULL_HEALTH
    if not saved.health:
        # Dying costs a player their things, even if the server stopped before they respawned.
        at = world.standing(character.kind, *place) if place else character.state
        unpack(world, saved.items, None, at[:3])
        return
    # A program that has put the character somewhere since it was spawned has the last word.
    if place and character.teleports == character.teleports_at_spawn:
        character.ghost = INJURIES.ghost_ticks
        world.teleport(character, *place)
    unpack(world, saved.items, character.bag, character.position)


def put_away(world: World, character: Entity) -> None:
    """Take the things and the car of a player who is leaving into their account."""
    profile, accounts = world.player_of(character), world.part(_accounts)
    owner = (profile and profile.id) or ""
    _forget_the_despawned(world, owner)
    account = accounts.get(owner)
    if not isinstance(character, Citizen) or account is None or character not in account.characters:
        locks.give_up_car(world, character)
        return
    if not character.health:
        drop_bag(world, character.bag, character)
    if len(account.characters) > 1:
        account.characters.remove(character)
        _hand_over(world, character, account)
        return
    _players(world)[owner] = _saved_player(world, account)
    character.bag = Bag()
    del accounts[owner]
    world.part(Cars).leave(owner, character)


def _hand_over(world: World, leaver: Citizen, account: _Account) -> None:
    """Give what a character has to the same person's other one. What does not fit is dropped."""
    heir, car = account.characters[0], locks.car_of(world, leaver)
    if profile := world.player_of(heir):
        account.name = profile.name
    leaver.bag.empty_into(heir.bag)
    locked = car is not None and car.locked
    locks.give_up_car(world, leaver)
    if car is not None and locks.car_of(world, heir) is None:
        locks.claim(world, heir, car)
        car.locked = locked
