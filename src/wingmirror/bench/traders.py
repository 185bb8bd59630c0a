"""The server that `bench kills` kills: four players who trade without pause, on one save.

Run as a program, this loads the game once. For each line of input it then forks a server, so that
a hundred starts cost little. The server prints its process id, what it found in the save, and
after that each tick's number. When the server has died, this prints "dead".
"""

import json
import os
import sys
import traceback
from collections import Counter
from random import Random

from msgspec import structs

from wingmirror.city.rules.buildings.fittings import ContainerEntity
from wingmirror.city.rules.items.bags import Bag, Item, Stack
from wingmirror.city.rules.items.loot import bag_of
from wingmirror.city.rules.items.piles import Pile
from wingmirror.city.rules.messages import Drop, Put, Take
from wingmirror.city.rules.people.citizen import Citizen
from wingmirror.city.rules.placement import PlaceFinder
from wingmirror.city.rules.players.control import interact
from wingmirror.city.rules.vehicles import locks
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle
from wingmirror.engine import Entity, World
from wingmirror.engine.kernels import load_kernels
from wingmirror.lab.match import Match, Player
from wingmirror.level import Level
from wingmirror.level.format import Container
from wingmirror.vectors import NO_TURN, compose

NAMES = ("ann", "bob", "cat", "dan")
# Each player starts with these, and the game makes no more of them here.
STAKE = {Item.CASH: 5000, Item.BULLETS: 900, Item.ROCKETS: 40, Item.GOODS: 70}
# One of the players does something in every so many ticks.
_TURN_TICKS = 2


def _holdings(world: World) -> dict[str, Counter[str]]:
    """Return how many of each traded item are in pockets, trunks, containers and piles."""
    held: dict[str, Counter[str]] = {}
    for entity in map(world.__getitem__, world):
        bag = entity.bag if isinstance(entity, Pile) else bag_of(entity)
        for stack in bag.stacks if bag else ():
            if stack.item in STAKE:
                held.setdefault(entity.kind, Counter())[stack.item.name] += stack.count
    return held


def _go_and_use(world: World, person: Citizen, thing: Entity, ahead: float, left: float) -> None:
    person.opened = None
    world.teleport(person, compose(thing.state, (ahead, left, 0.0, *NO_TURN))[:2])
    interact(world, person)


def _own_a_car(world: World, person: Citizen, random: Random) -> None:
    """Take over any car, as a thief would, or else a new one with an empty trunk."""
    cars = world.every(CityVehicle)
    if len(cars) < len(NAMES) + 1:
        at = (random.uniform(-30, 30), random.uniform(10, 30))
        if place := PlaceFinder(world, "car", 3.0).near(at):
            car = world[world.spawn("car", *place, dozes=True)]
            assert isinstance(car, CityVehicle)
            car.bag, cars = Bag(), [car]
    locks.claim(world, person, random.choice(cars))


def _trade(match: Match, player: Player, random: Random) -> None:
    """Have a player make one random move."""
    world, person = match.world, match.world[player.character]
    assert isinstance(person, Citizen)
    stack, roll = Stack(random.choice(list(STAKE)), random.randint(1, 300)), random.random()
    if person.opened is not None and roll < 0.6:
        player.client.request(Put(stack) if roll < 0.35 else Take(stack))
    elif roll < 0.2:
        player.client.request(Drop(stack))
    elif roll < 0.5 and (piles := world.every(Pile)):
        _go_and_use(world, person, random.choice(piles), 0.1, 0.0)
    elif roll < 0.7 and (cars := world.every(CityVehicle)):
        _go_and_use(world, person, random.choice(cars), -3.0, 0.0)
    elif roll < 0.9:
        _go_and_use(world, person, random.choice(world.every(ContainerEntity)), 1.0, 0.0)
    elif roll < 0.98:
        _own_a_car(world, person, random)
    else:
        # Whoever comes in their place may be someone who is already here, with a second client.
        match.leave(player)
        match.join(random.choice(NAMES), identity=random.choice(NAMES))


def _say(line: object) -> None:
    os.write(1, f"{line}\n".encode())


def _serve(path: str, seed: int) -> None:
    """Open the save, say what is in it, and trade until killed."""
    chests = tuple(Container((x, -10), stock="key") for x in (-8, 8))
    match = Match(structs.replace(Level.flat(200), containers=chests), seed, save=path)
    world, random = match.world, Random(seed)
    bench = world.store.table("bench")
    saved_tick, is_new = bench.get("tick"), "tick" not in bench
    for name in NAMES:
        person = world[match.join(name).character]
        assert isinstance(person, Citizen)
        for item, count in STAKE.items() if is_new else ():
            person.bag.add(Stack(item, count))
    _say(json.dumps({"tick": saved_tick, "held": _holdings(world)}))

    def note_tick() -> None:
        bench["tick"] = world.tick
        _say(world.tick)

    match.server.after_step.append(note_tick)
    # If the benchmark itself is killed, printing fails, and this ends too.
    while True:
        match.step()
        if not world.tick % _TURN_TICKS:
            _trade(match, random.choice(match.players), random)


def _fork_servers(path: str) -> None:
    load_kernels(wait=True)
    for seed in sys.stdin:
        # No world has been made here, so there is no thread that a fork would leave behind.
        if child := os.fork():
            os.waitpid(child, 0)
            _say("dead")
            continue
        try:
            _say(os.getpid())
            _serve(path, int(seed))
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(1)


if __name__ == "__main__":
    _fork_servers(sys.argv[1])
