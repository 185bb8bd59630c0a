"""Players: where they start, and where their input goes."""

from math import dist

from wingmirror.engine import BODIES, Entity, World
from wingmirror.game import boarding, trailers
from wingmirror.game.input import Input
from wingmirror.game.interaction import Verb, prompt_for
from wingmirror.game.people import OUTFITS, Person, Stance
from wingmirror.game.vehicles import Vehicle
from wingmirror.level.format import Spawn

# Metres that a spawn point must have free around it.
ELBOW_ROOM = 0.3


def free_spawn(world: World, near: tuple[float, float] | None = None) -> Spawn:
    """The first spawn point with nothing on it, or the nearest one; failing that, beside it."""
    spawns: list[Spawn] = list(world.level.spawns) or [Spawn((0.0, 0.0))]
    if near is not None:
        spawns.sort(key=lambda spawn: dist(spawn.at, near))
    kind = world.game.kind("person")
    world.refresh_queries()
    for shift in range(256):
        for spawn in spawns:
            at = (spawn.at[0] + shift % 16, spawn.at[1] + shift // 16)
            state = world.standing("person", at, spawn.heading)
            if not world.space.within(kind.solid, state, ELBOW_ROOM, BODIES):
                return Spawn(at, spawn.heading)
    return spawns[0]


def join(world: World, name: str) -> int:
    spawn = free_spawn(world)
    return world.spawn("person", spawn.at, spawn.heading, outfit=len(world.players) % OUTFITS)


def controlled(character: Entity) -> Person | Vehicle | None:
    if not isinstance(character, Person):
        return None
    if character.carrier is None:
        return character
    driving = character.stance == Stance.SEATED and character.seat == 0
    return character.carrier if driving and isinstance(character.carrier, Vehicle) else None


def apply_input(world: World, character: Entity, wish: Input) -> None:
    if (target := controlled(character)) is not None:
        target.control(wish)
    if wish.use and world.authoritative and isinstance(character, Person):
        _use(world, character)


def _use(world: World, person: Person) -> None:
    prompt = prompt_for(world, person.id)
    if prompt is None:
        return
    vehicle = world[prompt.target]
    assert isinstance(vehicle, Vehicle)
    match prompt.verb:
        case Verb.ENTER:
            boarding.board(world, person, vehicle, 0)
        case Verb.RIDE:
            boarding.ride(world, person, vehicle)
        case Verb.CARJACK:
            boarding.carjack(world, person, vehicle)
        case Verb.HITCH:
            if (tower := trailers.ready_to_tow(world, vehicle)) is not None:
                trailers.hitch(world, tower, vehicle)
        case Verb.UNHITCH:
            vehicle.unhitch(world)
        case Verb.EXIT:
            boarding.get_out(world, person, vehicle)
