"""What a bot does on foot between drives: looting, shooting at cars and playing missions."""

from collections.abc import Iterator
from functools import partial
from math import dist
from random import Random

from wingmirror.city.bots import actions, missions
from wingmirror.city.bots.script import Script, hold
from wingmirror.city.rules.buildings.fittings import ContainerEntity, Stock
from wingmirror.city.rules.collision import is_exposed
from wingmirror.city.rules.input import Input
from wingmirror.city.rules.items.bags import Item
from wingmirror.city.rules.items.piles import Pile
from wingmirror.city.rules.people.citizen import Citizen, Role
from wingmirror.city.rules.people.person import Stance
from wingmirror.city.rules.players.interaction import Verb
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle
from wingmirror.engine import Client, Entity
from wingmirror.level.format import Mission

# A bot notices things within `NOTICE` (m), and shoots at parked cars within `RANGE` (m).
NOTICE, RANGE = 30.0, (4.0, 25.0)
# The chances that a bot takes a contact's mission, searches a trunk, and uses its gun.
_MISSION_CHANCE, _TRUNK_CHANCE, _SHOOTING_CHANCE = 0.5, 0.5, 0.6
# Vehicles within this distance (m) of a mission's start are left to whoever has the job.
_MISSION_AREA = 8.0


def _near(client: Client) -> list[Entity]:
    """Return the entities that the bot can see nearby, nearest first."""
    world = client.world
    here = world[client.character].position
    gaps = {e: dist(e.position, here) for e in map(world.__getitem__, world)}
    near = sorted((e for e, gap in gaps.items() if gap < NOTICE), key=gaps.__getitem__)
    return [thing for thing in near if is_exposed(world, thing, here)]


def _is_loot(thing: Entity) -> bool:
    """Return whether a bot may loot an entity. Keys, notes and safes are left for missions."""
    if isinstance(thing, ContainerEntity):
        return thing.stock in (Stock.SUPPLIES, Stock.TOOLS, Stock.WEAPONS)
    return isinstance(thing, Pile) or (isinstance(thing, Citizen) and thing.stance == Stance.DEAD)


def _is_contact(thing: Entity) -> bool:
    return isinstance(thing, Citizen) and thing.role == Role.CONTACT


def sees_something_to_do(client: Client) -> bool:
    """Return whether the bot can see loot or a contact."""
    return any(_is_loot(thing) or _is_contact(thing) for thing in _near(client))


def is_abandoned(client: Client, car: Entity | None) -> bool:
    """Return whether a car works, is empty, is no other player's, and is not for a mission."""
    if not isinstance(car, CityVehicle) or car.is_trailer or car.condition or car.riders:
        return False
    starts = (mission.start.at for mission in client.world.level.missions)
    return car.keeper in (None, client.world.get(client.character)) and all(
        dist(car.state[:2], start) > _MISSION_AREA for start in starts
    )


def choose_activities(client: Client, rng: Random) -> Iterator[Script[None]]:
    """Yield a script for each activity, choosing the next when the last is over.

    Any of the scripts may raise `SetbackError`.
    """
    own = client.world[client.character].carrier
    yield actions.stand_up(client)
    near = _near(client)
    for thing in [*filter(_is_loot, near)][:3]:
        yield _pick_up(client, thing) if isinstance(thing, Pile) else actions.empty(client, thing)
    cars = [car for car in _near(client) if is_abandoned(client, car)]
    unlocked = [car for car in cars if isinstance(car, CityVehicle) and not car.locked]
    if unlocked and rng.random() < _TRUNK_CHANCE:
        yield actions.empty(client, unlocked[0])
    here = client.world[client.character].position
    targets = [car for car in cars if RANGE[0] < dist(car.position, here) < RANGE[1]]
    is_armed = all(map(partial(actions.carried, client), (Item.GUN, Item.BULLETS)))
    if targets and is_armed and rng.random() < _SHOOTING_CHANCE:
        yield actions.shoot(client, targets[0], rng.randint(2, 5))
    contact = next(filter(_is_contact, near), None)
    jobs: tuple[Mission, ...] = client.world.level.missions
    if contact and jobs and rng.random() < _MISSION_CHANCE:
        number = min(range(len(jobs)), key=lambda n: dist(jobs[n].contact.at, contact.state[:2]))
        yield missions.play(missions.Attempt(client, number), most_setbacks=4)
    elif isinstance(own, CityVehicle) and is_abandoned(client, own):
        # Get back into the same car, or it would block the lane for good.
        yield actions.take_the_wheel(client, own)


def _pick_up(client: Client, pile: Pile) -> Script[None]:
    yield from actions.use(client, pile, Verb.PICK_UP)
    yield from hold(client, Input(), actions.ANSWER, lambda: client.world.get(pile.id) is not pile)
