"""Scripts that play the missions, each by doing whatever the current objective asks for."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import dist

from wingmirror.city.bots import actions
from wingmirror.city.bots.driving import drive_to, driven_vehicle
from wingmirror.city.bots.script import Script, SetbackError, hold
from wingmirror.city.bots.walking import standing_character, walk_to
from wingmirror.city.rules.buildings.fittings import (
    ContainerEntity,
    DoorEntity,
    Lock,
    Stock,
    TerminalEntity,
)
from wingmirror.city.rules.buildings.security import CAMERAS_OFF
from wingmirror.city.rules.input import Input
from wingmirror.city.rules.items.bags import Item
from wingmirror.city.rules.messages import Objective, Outcome, private_state
from wingmirror.city.rules.missions.jobs import JOIN, TAKE
from wingmirror.city.rules.people.citizen import Citizen, Role
from wingmirror.city.rules.players.interaction import Verb
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle
from wingmirror.engine import Client, Entity
from wingmirror.level.format import Mission, MissionKind, Point

# A driver waits this long (s) for the crew to get in.
_BOARDING = 20.0
# A van drives this far (m) past the goal, so that its trailer is near enough.
_TRAILER_OVERRUN = 2.5


@dataclass(slots=True)
class Attempt:
    """One bot's attempt at the mission that has this index in the level."""

    client: Client
    number: int
    # The size of the crew, and this bot's index in it. The first leads and drives.
    crew: int = 1
    rank: int = 0
    is_done: bool = False
    # The reason for each failed run of the mission, and for each `SetbackError`.
    failures: list[str] = field(default_factory=list)
    setbacks: list[str] = field(default_factory=list)

    @property
    def mission(self) -> Mission:
        mission: Mission = self.client.world.level.missions[self.number]
        return mission

    @property
    def objective(self) -> Objective:
        return private_state(self.client.world).objective


def play(attempt: Attempt, most_setbacks: int = 40) -> Script[None]:
    """Play a mission from wherever the bot is until it is done, taking it again if it fails."""
    client, is_on = attempt.client, False
    while len(attempt.setbacks) <= most_setbacks:
        objective = attempt.objective
        if is_on and objective.outcome == Outcome.DONE:
            attempt.is_done = True
            return
        if is_on and objective.outcome == Outcome.FAILED:
            attempt.failures.append(objective.text)
        is_on = objective.outcome == Outcome.RUNNING and objective.mission == attempt.number
        step = _STEPS[attempt.mission.kind] if is_on else _take_the_job
        try:
            for controls in step(attempt):
                yield controls
                # Stop if a crew mate has completed this step, or the mission has ended.
                if attempt.objective.text != objective.text:
                    break
            yield from hold(client, Input(), 0.5, lambda: attempt.objective != objective)  # noqa: B023
        except SetbackError as setback:
            if attempt.objective.text == objective.text:
                attempt.setbacks.append(str(setback))
                yield from hold(client, Input(), 1)
        yield Input()


def _go_near(client: Client, at: Point, metres: float) -> Script[None]:
    yield from actions.stand_up(client)
    yield from walk_to(client, at, lambda: dist(standing_character(client).state[:2], at) < metres)


def _take_the_job(attempt: Attempt) -> Script[None]:
    client, post = attempt.client, attempt.mission.contact.at
    yield from _go_near(client, post, 8)
    people = [e for e in map(client.world.get, client.world) if isinstance(e, Citizen)]
    contacts = [person for person in people if person.role == Role.CONTACT]
    contact = min(contacts, key=lambda person: dist(person.state[:2], post), default=None)
    if contact is None or contact.is_lying or dist(contact.state[:2], post) > 8:
        yield from hold(client, Input(), 5)
        raise SetbackError("found nobody to talk to")
    yield from actions.choose(client, contact, Verb.TALK, TAKE, JOIN)
    yield from actions.expect(
        client, "for the job", lambda: attempt.objective.outcome == Outcome.RUNNING
    )


def _target(attempt: Attempt) -> Script[Entity]:
    """Walk until the objective's entity is replicated to this client, and return it."""
    client, objective = attempt.client, attempt.objective
    if objective.goal is None:
        raise SetbackError("was told of nowhere to go")
    yield from _go_near(client, objective.goal, 30)
    yield from actions.expect(client, "to see it", lambda: objective.target in client.world)
    return client.world[objective.target]


def _drive_there(attempt: Attempt, overrun: float) -> Script[None]:
    """Drive to the mission's goal with the crew aboard, or get in as a passenger."""
    client = attempt.client
    if client.controlled not in (None, client.character):
        car = driven_vehicle(client)
        aboard = min(attempt.crew, len(car.spec.seats))
        yield from hold(client, Input(), _BOARDING, lambda: len(car.riders) >= aboard)
        yield from drive_to(client, attempt.mission.goal, overrun)
        yield from actions.expect(client, "for the job to end", bool)
    elif client.world[client.character].carrier is None and (lift := _lift(attempt)):
        yield from actions.ride(client, lift)


def _lift(attempt: Attempt) -> CityVehicle | None:
    """Return a crew mate's vehicle that is waiting at the mission's start, if there is one."""
    world, start = attempt.client.world, attempt.mission.start.at
    for car in map(world.get, world):
        is_waiting = isinstance(car, CityVehicle) and car.keeper and car.riders and car.speed < 1
        if is_waiting and isinstance(car, CityVehicle) and dist(car.state[:2], start) < 8:
            return car
    return None


def _steal(attempt: Attempt) -> Script[None]:
    if attempt.objective.target < 0:
        yield from _drive_there(attempt, 0.0)
    elif attempt.client.world[attempt.client.character].carrier is None or not attempt.rank:
        coupe = yield from _target(attempt)
        if isinstance(coupe, CityVehicle) and not attempt.rank:
            yield from actions.take_the_wheel(attempt.client, coupe)


def _haul(attempt: Attempt) -> Script[None]:
    """Do one step of the haul. The last of the crew hitches, and the first drives."""
    client = attempt.client
    if attempt.objective.target < 0:
        yield from _drive_there(attempt, _TRAILER_OVERRUN)
        return
    vehicle = yield from _target(attempt)
    if not isinstance(vehicle, CityVehicle):
        return
    if vehicle.is_trailer and attempt.rank == attempt.crew - 1:
        yield from actions.use(client, vehicle, Verb.HITCH)
        yield from actions.expect(client, "for the trailer to be hitched", lambda: vehicle.joined)
    elif not vehicle.is_trailer and not attempt.rank:
        yield from actions.take_the_wheel(client, vehicle)


def _break_in(attempt: Attempt) -> Script[None]:
    """Do one step of the break-in.

    The last of the crew finds the note and works the keypad, and the first does the rest.
    """
    client = attempt.client
    if attempt.objective.target < 0:
        if attempt.objective.goal is None:
            raise SetbackError("lost the goods")
        yield from _go_near(client, attempt.mission.goal, 3)
        return
    thing = yield from _target(attempt)
    is_first, is_last = not attempt.rank, attempt.rank == attempt.crew - 1
    match thing:
        case DoorEntity(lock=Lock.KEY) if is_first:
            yield from actions.use(client, thing, Verb.UNLOCK, Verb.OPEN)
            yield from actions.expect(client, "for the door", lambda: thing.is_open)
        case TerminalEntity() if is_first:
            yield from actions.choose(client, thing, Verb.USE, CAMERAS_OFF)
        case ContainerEntity(stock=Stock.NOTE) if is_last:
            yield from actions.empty(client, thing)
        case DoorEntity(lock=Lock.KEYPAD) if actions.carried(client, Item.NOTE):
            yield from actions.enter_code(client, thing)
        case ContainerEntity(stock=Stock.NOTHING) if is_first:
            yield from actions.empty(client, thing)


_STEPS: dict[MissionKind, Callable[[Attempt], Script[None]]] = {
    "steal": _steal,
    "haul": _haul,
    "break_in": _break_in,
}
