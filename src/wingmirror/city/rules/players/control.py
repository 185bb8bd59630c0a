"""How a player controls a character: joining, input, the use key and requests.

The use key and the requests are handled on the server only, under one rate limit.
"""

from collections.abc import Callable
from typing import Any

from wingmirror.city.rules import messages
from wingmirror.city.rules.buildings.fittings import DoorEntity
from wingmirror.city.rules.buildings.security import unlock
from wingmirror.city.rules.combat import weapons
from wingmirror.city.rules.input import Input
from wingmirror.city.rules.items import inventory
from wingmirror.city.rules.items.bags import Item, Stack
from wingmirror.city.rules.items.piles import Pile, pick_up
from wingmirror.city.rules.people.citizen import Citizen, Task, notify
from wingmirror.city.rules.people.person import OUTFITS, SEATED, Person
from wingmirror.city.rules.placement import free_spawn, spawn_points
from wingmirror.city.rules.players import looks, panels, starter_kit, whereabouts
from wingmirror.city.rules.players.interaction import Verb, prompt_for
from wingmirror.city.rules.saving import accounts
from wingmirror.city.rules.vehicles import boarding, locks, tasks, unsticking
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle
from wingmirror.city.rules.vehicles.vehicle import Vehicle, hitch, ready_to_tow
from wingmirror.engine import Entity, World, shares_input

# A player may act once in `ACTION_TICKS`, after a burst of `ACTION_BURST` actions. That is faster
# than anyone presses keys, and too slow to flood the server.
ACTION_TICKS = 6
ACTION_BURST = 20


def _may_act(world: World, person: Citizen) -> bool:
    """Count one action against a player's rate limit, and return whether it is allowed."""
    if person.busy_until >= world.tick + ACTION_BURST * ACTION_TICKS:
        return False
    person.busy_until = max(person.busy_until, world.tick) + ACTION_TICKS
    return True


def _use_vehicle(world: World, person: Person, vehicle: Vehicle, verb: Verb) -> None:
    match verb:
        case Verb.ENTER:
            boarding.board(world, person, vehicle, 0)
        case Verb.RIDE:
            boarding.ride(world, person, vehicle)
        case Verb.CARJACK:
            boarding.carjack(world, person, vehicle)
        case Verb.EXIT:
            boarding.get_out(world, person, vehicle)
        case Verb.HITCH if tower := ready_to_tow(world, vehicle):
            hitch(world, tower, vehicle)
        case Verb.UNHITCH:
            vehicle.unhitch(world)
    if verb in (Verb.ENTER, Verb.CARJACK) and isinstance(vehicle, CityVehicle):
        locks.claim(world, person, vehicle)


def _pick_up(world: World, person: Citizen, thing: Entity) -> None:
    if isinstance(thing, Pile):
        pick_up(world, thing, person.bag)
    elif person.bag.add(Stack(Item.NAIL_STRIP)):
        world.despawn(thing)
    if thing.id in world:
        notify(world, person, inventory.POCKETS_FULL)


def _use_as_citizen(world: World, person: Citizen, thing: Entity, verb: Verb) -> None:
    match verb, thing:
        case Verb.CLOSE, _ if person.opened is not None:
            panels.close_panel(world, person)
        case Verb.OPEN | Verb.CLOSE, DoorEntity() as door:
            door.swing(world, to_open=verb == Verb.OPEN)
        case Verb.UNLOCK, DoorEntity() as door:
            unlock(world, door)
        case Verb.LOCKED, _:
            notify(world, person, f"You need {'its key' if thing.spec.fixed else 'a lockpick'}.")
        case Verb.PICK_LOCK | Verb.REPAIR, CityVehicle() as car:
            tasks.begin(world, person, Task.REPAIRING if verb == Verb.REPAIR else Task.PICKING, car)
        case Verb.PICK_UP, _:
            _pick_up(world, person, thing)
        case _, Vehicle() as vehicle if verb != Verb.OPEN_TRUNK:
            _use_vehicle(world, person, vehicle, verb)
        case _:
            panels.open_panel(world, person, thing)


def interact(world: World, person: Person) -> None:
    """Do what the interaction prompt offers to this character. Only the server calls this."""
    prompt = prompt_for(world, person.id)
    thing = None if prompt is None else world.get(prompt.target)
    if prompt is None or thing is None:
        return
    if isinstance(person, Citizen):
        if _may_act(world, person):
            _use_as_citizen(world, person, thing, prompt.verb)
    elif isinstance(thing, Vehicle):
        _use_vehicle(world, person, thing, prompt.verb)


_Handler = Callable[[World, Any, Any], None]


def _rate_limited(handler: _Handler) -> _Handler:
    """Wrap a request handler so that it ignores requests over the player's rate limit."""

    def handle(world: World, character: Entity, request: object) -> None:
        if isinstance(character, Citizen) and _may_act(world, character):
            handler(world, character, request)

    return handle


REQUESTS: dict[type, _Handler] = {
    messages.Take: _rate_limited(inventory.take),
    messages.Put: _rate_limited(inventory.put),
    messages.Drop: _rate_limited(inventory.drop),
    messages.UseItem: _rate_limited(inventory.use_item),
    messages.EnterCode: _rate_limited(panels.enter_code),
    messages.Choose: _rate_limited(panels.choose),
    messages.ClosePanel: _rate_limited(panels.close_panel),
    messages.LockCar: _rate_limited(locks.lock_car),
    unsticking.Recover: _rate_limited(unsticking.recover),
    looks.Wear: _rate_limited(looks.wear),
    whereabouts.Locate: whereabouts.locate,
}


def join(world: World, name: str) -> int:
    """Spawn a new player's character with its starter kit, and return its id."""
    locks.forget_lost_keepers(world)
    outfit = len(world.players) % OUTFITS
    if accounts.goes_back_far_off(world, name):
        # They leave the spawn point at once, so they need neither room nor a kit there.
        number = world.spawn("person", spawn_points(world)[0].at, outfit=outfit)
    else:
        number = world.spawn("person", *free_spawn(world), outfit=outfit)
        starter_kit.give_starter_kit(world, world[number])
    if isinstance(person := world[number], Citizen):
        person.teleports_at_spawn = person.teleports
    return number


def controlled(character: Entity) -> Person | Vehicle | None:
    """Return the entity that a character's input moves: itself, the vehicle it drives, or None."""
    if not isinstance(character, Person):
        return None
    if (carrier := character.carrier) is None:
        return character
    driving = character.stance == SEATED and character.seat == 0
    return carrier if driving and isinstance(carrier, Vehicle) else None


def apply_movement(world: World, character: Entity, controls: Input) -> None:
    """Apply the controls for driving and walking, which nearby clients are told of too."""
    if (target := controlled(character)) is not None:
        target.control(controls)


@shares_input(
    "throttle",
    "steer",
    "brake",
    "handbrake",
    "move_x",
    "move_y",
    "sprint",
    "jump",
    apply=apply_movement,
)
def apply_input(world: World, character: Entity, controls: Input) -> None:
    """Apply one tick of a player's input, on the server and on that player's client."""
    apply_movement(world, character, controls)
    car = character.carrier
    if isinstance(car, Vehicle) and car.horn != controls.horn and character.seat == 0:
        car.horn = controls.horn
    if isinstance(character, Citizen) and character.weapon:
        weapons.aim_and_fire(world, character, controls)
    if controls.use and world.authoritative and isinstance(character, Person):
        interact(world, character)
