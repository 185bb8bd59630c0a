"""Scripted scenes that lead the city's random players to what chance would seldom reach.

Nobody finishes a mission or backs up to a trailer by pressing keys at random. So between spells of
random play each player is given a scene: the server sets it up, and the player acts in it through
their own client and link. The goal that has been reached least often comes first.
"""

from collections import Counter
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, field, replace
from functools import partial, wraps
from itertools import product
from math import pi
from random import Random
from typing import Any, TypeVar

from wingmirror.city.rules.buildings import security
from wingmirror.city.rules.buildings.fittings import Lock, on_the_floor, site_names
from wingmirror.city.rules.combat.damage import apply_damage
from wingmirror.city.rules.combat.weapons import aim_at
from wingmirror.city.rules.input import Input
from wingmirror.city.rules.items.bags import AMMUNITION, Bag, Item, Stack
from wingmirror.city.rules.items.piles import drop_bag
from wingmirror.city.rules.messages import Choose, EnterCode, Objective, Outcome, Take, UseItem
from wingmirror.city.rules.missions import jobs
from wingmirror.city.rules.missions.mission_types import VAN_AHEAD
from wingmirror.city.rules.people.citizen import Cause, Citizen, Role
from wingmirror.city.rules.people.person import FULL_HEALTH
from wingmirror.city.rules.placement import PlaceFinder, spawn_points
from wingmirror.city.rules.players.interaction import Prompt, Verb, prompt_for
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle
from wingmirror.city.rules.vehicles.vehicle import hitch
from wingmirror.engine import TICK_RATE, Entity, Game, World
from wingmirror.engine.client.client import Client
from wingmirror.lab.match import Player
from wingmirror.level import Level
from wingmirror.vectors import NO_TURN, compose

T = TypeVar("T")
# A script yields once for each tick that it waits.
Script = Generator[None, None, T]

ENDINGS = ("done", "spoiled", "time up", "crew dead", "gave up")
_FAILURES = {"Time is up": "time up", "Nobody is left": "crew dead", "You gave up": "gave up"}
# A scene is abandoned if one of its steps takes this long, as it will over a link that is cut.
_TIMEOUT_TICKS = 2 * TICK_RATE
_VEHICLES = ("car", "coupe", "van", "truck")


def city_goals(level: Level) -> list[str]:
    """Return the names of the things that random play of the city tries to make happen."""
    kinds = sorted({mission.kind for mission in level.missions})
    return [
        *(f"weapon {weapon.label}" for weapon in (*AMMUNITION, Item.NAIL_STRIP)),
        *(f"prompt {verb}" for verb in Verb),
        "hitch",
        "unhitch",
        *(f"mission {kind}: {ending}" for kind, ending in product(kinds, ENDINGS)),
    ]


class _SceneAbandonedError(Exception):
    """The other players, the traffic or the link have kept a scene from going on."""


@dataclass(slots=True, eq=False)
class _ScriptedScene:
    """One player's attempt at one goal."""

    world: World
    rng: Random
    counts: Counter[str]
    client: Client
    person: Citizen
    goal: str
    props: list[Entity] = field(default_factory=list)

    def play(self) -> Script[None]:
        self.client.input = Input()
        self.person.opened = None
        sort, _, rest = self.goal.partition(" ")
        if sort == "weapon":
            yield from self._use_weapon(Item[rest.upper().replace(" ", "_")])
        elif sort == "mission":
            yield from self._end_mission(*rest.split(": "))
        else:
            yield from self._press_prompt(Verb(rest or sort.capitalize()))

    def _until(self, condition: Callable[[], object]) -> Script[None]:
        """Wait for a condition. Abandon the scene if that takes too long, or a prop is gone."""
        for _ in range(_TIMEOUT_TICKS):
            if any(self.world.get(prop.id) is not prop for prop in self.props):
                break
            if condition():
                return
            yield
        raise _SceneAbandonedError

    def _wait(self, ticks: int) -> Script[None]:
        end = self.world.tick + ticks
        yield from self._until(lambda: self.world.tick >= end)

    def _place(self, kind: str, partner: tuple[str, float] | None = None) -> tuple[Any, float]:
        """Return a free position and heading near a spawn point, or near the player."""
        x, y = self.rng.choice(
            [self.person.position, self.rng.choice(spawn_points(self.world)).at]
        )[:2]
        near = (x + self.rng.uniform(-25, 25), y + self.rng.uniform(-25, 25))
        room = PlaceFinder(self.world, kind, margin=1.5, partner=partner)
        if (place := room.near(near, self.rng.uniform(-pi, pi))) is None:
            raise _SceneAbandonedError
        return place

    def _spawn(self, kind: str, place: tuple[Any, float] | None = None, **fields: Any) -> Any:
        at, heading = place or self._place(kind)
        self.props.append(self.world[self.world.spawn(kind, at, heading, **fields)])
        return self.props[-1]

    def _give(self, *stacks: Stack) -> None:
        """Put items in the player's bag. If it is full, empty it and abandon the scene."""
        if not all(self.person.bag.add(stack) for stack in stacks):
            drop_bag(self.world, self.person.bag, self.person)
            raise _SceneAbandonedError

    def _press(self, verb: Verb, thing: Entity) -> Script[None]:
        """Stand the player where the prompt offers a verb, and have them press the key."""
        world, person = self.world, self.person
        long, wide = (half + 0.6 for half in thing.spec.solid.bounds.half[:2])
        for x, y in product((0, long, -long, long + 0.6), (0, wide, -wide)):
            if verb != Verb.EXIT and (x or y):
                at = compose(thing.state, (x, y, 0, *NO_TURN))
                world.teleport(person, on_the_floor(world, person.kind, (at[0], at[1])))
            if prompt_for(world, person.id) == Prompt(verb, thing.id):
                break
        else:
            raise _SceneAbandonedError
        before = self.counts[f"prompt {verb}"]
        self.client.input = Input(use=True)
        self.client.input = Input()
        yield from self._until(lambda: self.counts[f"prompt {verb}"] > before)

    def _press_prompt(self, verb: Verb) -> Script[None]:
        thing = yield from self._thing_for(verb)
        yield from self._press(verb, thing)
        if verb == Verb.ENTER_CODE:
            self.client.request(EnterCode(security.code_of(self.world, thing.site)))
        elif verb in (Verb.PICK_LOCK, Verb.REPAIR) and self.rng.random() < 0.3:
            while self.person.task:
                yield
        elif verb == Verb.HITCH:
            self.world.seat(self.person, self.props[-1])

    def _thing_for(self, verb: Verb) -> Script[Any]:
        """Spawn and return something whose prompt will offer a verb."""
        world, rng = self.world, self.rng
        match verb:
            case Verb.HITCH | Verb.UNHITCH:
                thing = self._spawn("trailer", place := self._place("trailer", ("van", VAN_AHEAD)))
                ahead = compose(thing.state, (VAN_AHEAD, 0, 0, *NO_TURN))
                van = self._spawn("van", (ahead[:2], place[1]))
                if verb == Verb.UNHITCH:
                    hitch(world, van, thing)
            case Verb.OPEN | Verb.CLOSE if rng.random() < 0.5:
                thing = self._spawn("door", is_open=verb == Verb.CLOSE)
            case Verb.OPEN | Verb.CLOSE:
                thing = self._spawn("container")
                if verb == Verb.CLOSE:
                    yield from self._press(Verb.OPEN, thing)
            case Verb.UNLOCK:
                self._give(Stack(Item.KEY))
                thing = self._spawn("door", lock=Lock.KEY)
            case Verb.LOCKED:
                self.person.bag.spend(Stack(Item.KEY, self.person.bag.count(Item.KEY)))
                thing = self._spawn("door", lock=Lock.KEY)
            case Verb.ENTER_CODE:
                thing = self._spawn("door", lock=Lock.KEYPAD)
            case Verb.USE:
                thing = self._spawn("terminal")
            case Verb.PICK_UP:
                thing = self._spawn("pile")
                thing.bag = Bag([Stack(rng.choice(list(Item)[1:]), rng.randint(1, 50))])
            case Verb.SEARCH:
                apply_damage(world, thing := self._spawn("person"), FULL_HEALTH, Cause.SHOT)
            case Verb.TALK:
                thing = self._spawn("person", role=Role.CONTACT)
            case _:
                thing = self._vehicle_for(verb)
        yield from self._wait(rng.randint(2, 20))
        return thing

    def _vehicle_for(self, verb: Verb) -> CityVehicle:
        vehicle: CityVehicle = self._spawn(self.rng.choice(_VEHICLES))
        if verb == Verb.EXIT:
            self.world.seat(self.person, vehicle)
        elif verb == Verb.CARJACK:
            self.world.seat(self._spawn("person"), vehicle)
        elif verb == Verb.RIDE:
            # The prompt to ride appears only if the driver is another player.
            others = [p for p in self.world.players.values() if p is not self.person]
            if not (others := [p for p in others if isinstance(p, Citizen) and not p.is_lying]):
                raise _SceneAbandonedError
            self.world.seat(self.rng.choice(others), vehicle)
        elif verb == Verb.PICK_LOCK:
            self._give(Stack(Item.LOCKPICK))
            vehicle.locked = True
        elif verb == Verb.REPAIR:
            self._give(Stack(Item.REPAIR_KIT))
            vehicle.flat_tyres = self.rng.randint(1, 15)
        return vehicle

    def _use_weapon(self, weapon: Item) -> Script[None]:
        world, person, rng = self.world, self.person, self.rng
        world.teleport(person, *self._place(person.kind))
        self._give(Stack(weapon))
        if weapon == Item.NAIL_STRIP:
            strips = person.bag.count(weapon)
            self.client.request(UseItem(Stack(weapon)))
            yield from self._until(lambda: person.bag.count(weapon) < strips)
            self.counts[self.goal] += 1
            return
        self._give(Stack(AMMUNITION[weapon], 20))
        if person.weapon != weapon:
            self.client.request(UseItem(Stack(weapon)))
            yield from self._until(lambda: person.weapon == weapon)
        yield from self._wait(TICK_RATE // 2)
        # Aim at anything nearby, or at the ground, which may be at the player's own feet.
        targets = [each.position for each in world.bodies_within(person, 30)]
        yaw, pitch = rng.uniform(-pi, pi), rng.uniform(-1.5, 0)
        if targets and rng.random() < 0.5:
            yaw, pitch = aim_at(person.position, rng.choice(targets))
        self.client.input = Input(aim=True, aim_yaw=yaw, aim_pitch=pitch, fire=True)
        self.client.input = replace(self.client.input, fire=False)
        yield from self._wait(TICK_RATE // 2)

    def _talk_to_contact(self, job: jobs.Job, option: str) -> Script[None]:
        """Choose an option at a job's contact, and wait until the player joins or leaves it."""
        was_in = self.person in job.crew
        yield from self._press(Verb.TALK, job.contact)
        self.client.request(Choose(option))
        yield from self._until(lambda: (self.person in job.crew) != was_in)

    def _end_mission(self, kind: str, ending: str) -> Script[None]:
        world, person = self.world, self.person
        every = world.part(jobs.Jobs).all
        job = self.rng.choice([job for job in every if job.mission.kind == kind])
        for other in every:
            if person in other.crew and other is not job:
                yield from self._talk_to_contact(other, jobs.GIVE_UP)
        if person not in job.crew:
            yield from self._talk_to_contact(job, jobs.JOIN if job.run else jobs.TAKE)
        yield from self._wait(self.rng.randint(12, 30))
        if job.run is None or world.get((prop := job.run.props[0]).id) is not prop:
            raise _SceneAbandonedError
        if ending == "gave up":
            yield from self._talk_to_contact(job, jobs.GIVE_UP)
        elif ending == "time up":
            job.deadline_tick = world.tick
        elif ending == "crew dead":
            for member in job.crew:
                apply_damage(world, member, FULL_HEALTH, Cause.SHOT)
        elif kind == "break_in":
            yield from self._break_in(job, prop, is_seen=ending == "spoiled")
        elif ending == "spoiled":
            apply_damage(world, prop, FULL_HEALTH, Cause.BLAST)
        else:
            world.teleport(prop, job.mission.goal)
        yield from self._until(lambda: person.objective.outcome != Outcome.RUNNING)

    def _break_in(self, job: jobs.Job, safe: Entity, *, is_seen: bool) -> Script[None]:
        world, person = self.world, self.person
        site = world.part(site_names).index(job.mission.site)
        if is_seen:
            security.raise_alarm(world, site, person)
            return
        security.switch(world, site, security.CAMERAS_OFF)
        yield from self._press(Verb.OPEN, safe)
        pockets = person.bag.stacks
        self.client.request(Take())
        yield from self._until(lambda: person.bag.stacks != pockets)
        world.teleport(person, job.mission.goal)


@dataclass(slots=True, eq=False)
class _Assignment:
    """What one player is doing: a scene while its script runs, and then random play."""

    scene: _ScriptedScene
    script: Script[None] | None
    free_until: int = 0


class CityDirector:
    """Gives the players of one match their scenes, and counts the goals that are reached."""

    def __init__(self, game: Game, counts: Counter[str], rng: Random) -> None:
        # `wraps` keeps what the game's own function has declared to be shared.
        self.game = replace(game, apply_input=wraps(game.apply_input)(partial(self._apply_input)))
        self._apply_games_input, self._counts, self._rng = game.apply_input, counts, rng
        self._assignments: dict[Player, _Assignment] = {}
        self._tries: Counter[str] = Counter()
        self._on_a_job: set[Client] = set()

    def _apply_input(self, world: World, character: Entity, player_input: Input) -> None:
        """Apply an input as the game does, and count the shots and prompts that result."""
        if not (world.authoritative and isinstance(character, Citizen)):
            self._apply_games_input(world, character, player_input)
            return
        prompt = prompt_for(world, character.id) if player_input.use else None
        shots, weapon = character.shots, character.weapon
        self._apply_games_input(world, character, player_input)
        if character.shots != shots:
            self._counts[f"weapon {weapon.label}"] += 1
        if prompt is not None:
            self._counts[f"prompt {prompt.verb}"] += 1
            trailer = world.get(prompt.target)
            if prompt.verb in (Verb.HITCH, Verb.UNHITCH) and isinstance(trailer, CityVehicle):
                self._counts[prompt.verb.lower()] += bool(trailer.coupling) == (
                    prompt.verb == Verb.HITCH
                )

    def count_event(self, world: World, client: Client, event: object) -> None:
        """Count a mission's ending when a client is told of it."""
        if not isinstance(event, Objective):
            return
        if event.outcome in (Outcome.DONE, Outcome.FAILED) and client in self._on_a_job:
            why = next((name for text, name in _FAILURES.items() if text in event.text), "spoiled")
            ending = "done" if event.outcome == Outcome.DONE else why
            self._counts[f"mission {world.level.missions[event.mission].kind}: {ending}"] += 1
        self._on_a_job.discard(client)
        if event.outcome == Outcome.RUNNING:
            self._on_a_job.add(client)

    def direct(self, world: World, players: Iterable[Player]) -> set[Player]:
        """Advance the scenes of these players by a tick, and return those who are in one."""
        directed = set()
        for player in players:
            person, current = world.get(player.character), self._assignments.get(player)
            if not isinstance(person, Citizen):
                continue
            if (
                current is None
                or current.scene.person is not person
                or 0 < current.free_until < world.tick
            ):
                if person.is_lying:
                    continue
                current = self._assignments[player] = self._next_assignment(
                    world, player.client, person, current
                )
            if current.script is not None:
                try:
                    next(current.script)
                    directed.add(player)
                except (StopIteration, _SceneAbandonedError):
                    current.script = None
                    current.free_until = world.tick + self._rng.choice((10, 30, 60, 300))
        return directed

    def _next_assignment(
        self, world: World, client: Client, person: Citizen, old: _Assignment | None
    ) -> _Assignment:
        for prop in old.scene.props if old else ():
            if world.get(prop.id) is prop:
                world.despawn(prop)
        # Failed tries count a little too, so that an unreachable goal does not block the others.
        goal = min(
            city_goals(world.level),
            key=lambda goal: self._counts[goal] + self._tries[goal] / 8 + self._rng.random() / 2,
        )
        self._tries[goal] += 1
        scene = _ScriptedScene(world, self._rng, self._counts, client, person, goal)
        return _Assignment(scene, scene.play())
