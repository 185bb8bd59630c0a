"""The life cycle of a mission: its contact, its crew and its time limit.

    idle --a player takes it--> running --done, failed or out of time--> idle

A *job* is the server's state for one of the level's missions.

Others join a running job at its contact. Taking it again sets everything up afresh, but never
at the cost of another player's progress, or of a vehicle that someone uses.
"""

from dataclasses import dataclass, field
from itertools import count
from math import dist
from typing import NamedTuple

from wingmirror.city.rules.buildings.fittings import ContainerEntity, on_the_floor
from wingmirror.city.rules.collision import PEOPLE, VEHICLES
from wingmirror.city.rules.items.bags import Bag, Item, Stack
from wingmirror.city.rules.items.piles import drop_bag
from wingmirror.city.rules.messages import Objective, Outcome
from wingmirror.city.rules.missions.mission_types import MISSION_TYPES, MissionRun, MissionStep
from wingmirror.city.rules.people.citizen import Cause, Citizen, Role, notify
from wingmirror.city.rules.people.person import FULL_HEALTH, Stance
from wingmirror.city.rules.placement import Place, PlaceFinder
from wingmirror.city.rules.players import records
from wingmirror.city.rules.vehicles import parking
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle
from wingmirror.engine import TICK_RATE, Entity, World
from wingmirror.level.format import Mission


@dataclass(frozen=True, slots=True)
class JobSettings:
    # This is enough to cross the city on foot and drive back. It stops an idle crew holding a job.
    time_limit_ticks: int = 600 * TICK_RATE
    # Jobs are updated once in this many ticks.
    update_ticks: int = 6
    # The crew is sent a moving goal's position again once it has moved this far (m).
    goal_slack: float = 8.0
    # A contact who is dead, or `contact_slack` (m) from their post, returns after `contact_ticks`.
    contact_slack: float = 2.0
    contact_ticks: int = 15 * TICK_RATE


JOBS = JobSettings()
TAKE, JOIN, RESTART, GIVE_UP, LEAVE = "Take the job", "Join in", "Start again", "Give up", "Not now"


@dataclass(slots=True, eq=False)
class Job:
    """The state of one of the level's missions. `run` is None while nobody is playing it."""

    number: int
    mission: Mission
    contact: Entity
    contact_seen_at: int = 0
    run: MissionRun | None = None
    crew: list[Citizen] = field(default_factory=list)
    deadline_tick: int = 0
    # The props of earlier runs. Each stays until the next run, or longer while it is in use.
    leftovers: list[Entity] = field(default_factory=list)


def _contact_place(world: World, mission: Mission, *moving: Entity) -> Place:
    """Return the free place nearest to where the level puts a mission's contact."""
    at, heading = mission.contact.at, mission.contact.heading
    return PlaceFinder(world, "person", 0.0, moving).near(at, heading) or Place(at, heading)


def _spawn_contact(world: World, number: int, mission: Mission) -> Entity:
    place = _contact_place(world, mission)
    return world[world.spawn("person", *place, dozes=True, role=Role.CONTACT, outfit=number % 8)]


class Jobs:
    """The `World.part` that holds a `Job` for each of the level's missions."""

    def __init__(self, world: World) -> None:
        self.runs = count(1)
        self.all = [
            Job(number, mission, _spawn_contact(world, number, mission), world.tick)
            for number, mission in enumerate(world.level.missions)
        ]


def _job_of(world: World, contact: Entity) -> Job | None:
    return next((job for job in world.part(Jobs).all if job.contact is contact), None)


class Dialogue(NamedTuple):
    speaker: str
    text: str
    options: tuple[str, ...]


def dialogue(world: World, person: Citizen, contact: Citizen) -> Dialogue | None:
    """Return what a contact says to a player, or None if the person is not a contact."""
    if (job := _job_of(world, contact)) is None:
        idle = contact.role == Role.CONTACT
        return Dialogue("Contact", "I have no work today.", (LEAVE,)) if idle else None
    mission_type = MISSION_TYPES[job.mission.kind]
    if person in job.crew:
        # To start again would undo what the others have done.
        options = (LEAVE, RESTART, GIVE_UP) if job.crew == [person] else (LEAVE, GIVE_UP)
        return Dialogue(mission_type.contact, person.objective.text, options)
    if person.objective.outcome == Outcome.RUNNING:
        text = "Finish the job that you have, or give it up, first."
        return Dialogue(mission_type.contact, text, (LEAVE,))
    pitch = f"{mission_type.pitch} It pays {mission_type.reward}."
    return Dialogue(mission_type.contact, pitch, (TAKE if job.run is None else JOIN, LEAVE))


def _is_needed(world: World, job: Job, thing: Entity) -> bool:
    """Return whether removing an entity would take it from a player or from another job."""
    if not isinstance(thing, CityVehicle):
        return isinstance(thing, Citizen)
    runs = [other.run for other in world.part(Jobs).all if other.run and other is not job]
    return thing.is_in_use or any(
        any(each in run.props for run in runs)
        or bool(each.bag and each.bag.is_stash and not each.is_wreck)
        for each in (thing, thing.joined)
        if isinstance(each, CityVehicle)
    )


def _clear_the_way(world: World, job: Job) -> Place | None:
    """Clear the mission's start of old props and vehicles, and return the place for new props.

    If someone is in the way, return None and change nothing.
    """
    world.refresh_queries()
    keys = {
        key
        for kind, at in MISSION_TYPES[job.mission.kind].props_for(job.mission)
        for key in world.space.within(
            world.game.kind(kind).solid,
            world.standing(kind, on_the_floor(world, kind, at), job.mission.start.heading),
            0.0,
            VEHICLES | PEOPLE,
        )
    }
    in_the_way = [world[key] for key in sorted(key for key in keys if key is not None)]
    if any(each.is_player or each.riders for each in in_the_way):
        return None
    old = job.leftovers + (job.run.props if job.run else [])
    old = [prop for prop in old if world.get(prop.id) is prop]
    going = [e for e in dict.fromkeys(old + in_the_way) if not _is_needed(world, job, e)]
    mission_type = MISSION_TYPES[job.mission.kind]
    if (place := mission_type.find_place(world, job.mission, going)) is None:
        return None
    job.leftovers = [prop for prop in old if prop not in going]
    for each in job.leftovers:
        if isinstance(each, CityVehicle):
            parking.make_spare(world, each)
    for each in going:
        if isinstance(each, ContainerEntity) and each.bag.is_stash:
            drop_bag(world, each.bag, each)
        if not (isinstance(each, CityVehicle) and parking.tow(world, each)):
            world.despawn(each)
    # Search again, because a vehicle may have been towed to a bay at that very place.
    return mission_type.find_place(world, job.mission, []) or place


def _give(world: World, person: Citizen, stacks: list[Stack]) -> None:
    """Put items into a person's pockets, and drop at their feet any that do not fit."""
    gift = Bag(stacks)
    gift.empty_into(person.bag)
    if gift:
        drop_bag(world, gift, person)


def _quit(world: World, job: Job, person: Citizen) -> None:
    """Remove a person from a crew, and pass the mission items that they carry to another member."""
    job.crew = [each for each in job.crew if each is not person and world.get(each.id) is each]
    if job.crew and job.run is not None:
        successor = min(job.crew, key=lambda member: member.stance == Stance.DEAD)
        if stacks := job.run.take_mission_items(person):
            _give(world, successor, stacks)
            notify(world, successor, "One of your crew has quit, and has left the goods with you.")


def leave(world: World, character: Entity) -> None:
    """Remove a player who is leaving the game from any crew."""
    for job in world.part(Jobs).all:
        if isinstance(character, Citizen) and character in job.crew:
            _quit(world, job, character)


def answer(world: World, person: Citizen, contact: Entity, option: str) -> None:
    """Act on the dialogue option that a player has chosen at a contact."""
    job = _job_of(world, contact)
    if job is None or option == LEAVE:
        return
    if option == GIVE_UP:
        _quit(world, job, person)
        _set_objectives(job, [person], MissionStep("You gave up.", outcome=Outcome.FAILED))
        return
    if option != JOIN:
        if (place := _clear_the_way(world, job)) is None:
            notify(world, person, "Someone is in the way over there. Ask again in a moment.")
            return
        job.run = MISSION_TYPES[job.mission.kind](world, job.mission, next(world.part(Jobs).runs))
        others = [other for other in world.part(Jobs).all if other.run and other is not job]
        sites = {other.mission.site for other in others if other.mission.kind == job.mission.kind}
        job.run.set_up(place, site_is_busy=job.mission.site in sites)
        job.deadline_tick = world.tick + JOBS.time_limit_ticks
    if person not in job.crew:
        job.crew.append(person)
    assert job.run is not None
    job.run.on_join(person)
    _give(world, person, [s for s in job.run.kit() if not person.bag.count(s.item, s.tag)])
    _advance(world, job, job.run)


def _set_objectives(job: Job, crew: list[Citizen], step: MissionStep) -> None:
    """Set the objective of each crew member from the mission's current step."""
    thing = step.goal if isinstance(step.goal, Entity) else None
    goal = (step.goal.state[0], step.goal.state[1]) if isinstance(step.goal, Entity) else step.goal
    for member in crew:
        old = member.objective
        is_near = old.goal and goal and dist(old.goal, goal) < JOBS.goal_slack
        member.objective = Objective(
            step.outcome,
            job.number,
            MISSION_TYPES[job.mission.kind].title,
            step.text,
            old.goal if is_near and old.text == step.text else goal,
            -1 if thing is None else thing.id,
            job.deadline_tick,
        )


def _advance(world: World, job: Job, run: MissionRun) -> None:
    """Update a running job's objective, and end the job if it is done or has failed."""
    job.crew = [member for member in job.crew if world.get(member.id) is member]
    if all(member.stance == Stance.DEAD for member in job.crew):
        step = MissionStep("Nobody is left standing.", outcome=Outcome.FAILED)
    elif world.tick >= job.deadline_tick:
        step = MissionStep("Time is up.", outcome=Outcome.FAILED)
    else:
        step = run.step(job.crew)
    if step.outcome == Outcome.DONE:
        step = step._replace(text=f"{step.text} You earn {run.reward}.")
        for member in job.crew:
            _give(world, member, [Stack(Item.CASH, run.reward)])
            records.add(world, member, "jobs")
    elif step.outcome == Outcome.FAILED:
        step = step._replace(text=f"{step.text} Ask the {run.contact.lower()} to try again.")
    _set_objectives(job, job.crew, step)
    if step.outcome != Outcome.RUNNING:
        job.leftovers += run.props
        job.run, job.crew = None, []


def _restore_contact(world: World, job: Job) -> None:
    """Bring back a contact who has been despawned, killed or pushed away."""
    contact, post = job.contact, job.mission.contact
    if not isinstance(contact, Citizen) or world.get(contact.id) is not contact:
        job.contact = _spawn_contact(world, job.number, job.mission)
    elif not contact.is_lying and dist(contact.state[:2], post.at) < JOBS.contact_slack:
        job.contact_seen_at = world.tick
    elif world.tick - job.contact_seen_at > JOBS.contact_ticks:
        contact.health, contact.cause = FULL_HEALTH, Cause.NONE
        world.teleport(contact, *_contact_place(world, job.mission, contact))
        job.contact_seen_at = world.tick


def run_jobs(world: World) -> None:
    """Keep each contact at their post, and advance each running job."""
    if world.tick % JOBS.update_ticks:
        return
    for job in world.part(Jobs).all:
        _restore_contact(world, job)
        if job.run is not None:
            _advance(world, job, job.run)
