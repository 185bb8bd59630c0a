"""An obstacle course for two teams. Play it with `wingmirror play --game obstacles.py:GAME`."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import cos

from wingmirror import Input
from wingmirror import engine as wm
from wingmirror.parts import WALKING, Person, person_kind
from wingmirror.presentation import Clip, Model, Presentation, Table, Text
from wingmirror.vectors import NO_TURN, Pose, from_heading

# The course runs east over a void. Each island is given by its west and east edges and half width.
ISLANDS = [(-14, 0, 7), (14, 32, 5), (43, 54, 4)]
CHECKPOINTS = [-8, 16, 30.5, 50]
COUNTDOWN, TIME_LIMIT = 3 * wm.TICK_RATE, 90 * wm.TICK_RATE


@dataclass(frozen=True)
class Result:
    name: str = wm.text(40)
    team: str = wm.text(8)
    seconds: float = wm.real(0, 100, 0.01)


class Runner(Person):
    reached: int = wm.whole(0, len(CHECKPOINTS) - 1)


class Race(wm.Entity):
    """The start gate, which also holds the race's state. In the lobby, `starts_at` is zero."""

    starts_at: int = wm.whole(0, 2**30, set_by="server")
    results: tuple[Result, ...] = wm.records(Result, 16, set_by="server")


def gate(race: Race, tick: int) -> Pose:
    sunk = min(max(tick - race.starts_at, 0) / 4, 3.2) if race.starts_at else 0
    return (-0.5, 0, 1.5 - sunk, *NO_TURN)


def platform(_: wm.Entity, tick: int) -> Pose:
    return (7 - 4.9 * cos(0.7 * tick * wm.DT), 0, -0.2, *NO_TURN)


def sweeper(_: wm.Entity, tick: int) -> Pose:
    return (23, 0, 0.5, *from_heading(1.3 * tick * wm.DT))


def box(x: float, y: float, z: float, mass: float = 1, sensor: bool = False) -> wm.Solid:
    return wm.Solid([wm.Box((x, y, z))], mass, sensor=sensor)


KINDS = [
    person_kind("runner", Runner, walk_speed=4, sprint_speed=7),
    wm.Kind("gate", Race, box(0.2, 7, 1.5), path=gate),
    wm.Kind("platform", solid=box(2, 2, 0.2), path=platform),
    wm.Kind("sweeper", solid=box(5, 0.2, 0.3), path=sweeper),
    wm.Kind("plank", solid=box(5.3, 1.2, 0.1, mass=600)),
    wm.Kind("pivot", solid=box(0.2, 1.4, 0.2), fixed=True),
    wm.Kind("checkpoint", solid=box(0.5, 7, 4, sensor=True), fixed=True),
    wm.Kind("start", solid=box(1.5, 7, 2, sensor=True), fixed=True),
]


def populate(world: wm.World) -> None:
    for kind in ("gate", "platform", "sweeper"):
        world.spawn(kind, (0, 0))
    world.spawn("start", (-2, 0))
    for x in CHECKPOINTS[1:]:
        world.spawn("checkpoint", (x, 0))
    pivot, plank = world.spawn("pivot", (37.5, 0, -0.4)), world.spawn("plank", (37.5, 0, -0.1))
    # The motor stands still, so it is a brake that makes the see-saw tip slowly.
    hinge = wm.Hinge((37.5, 0, -0.1), (0, 1, 0), limits=(-0.15, 0.15), motor=wm.Motor(0, 900))
    world.add_joint(pivot, plank, hinge)


def joined(world: wm.World, runner: Runner, name: str) -> None:
    if (player := world.player_of(runner)) and player.team is None:
        player.team = min("red", "blue", key=[each.team for each in world.profiles].count)
    runner.outfit = int(player is not None and player.team == "blue")
    send_back(world, runner)


def send_back(world: wm.World, runner: Runner) -> None:
    world.teleport(runner, (CHECKPOINTS[runner.reached], runner.id % 7 - 3))


def checkpoints(world: wm.World) -> None:
    for sensor, runner in world.entered:
        if sensor.kind == "checkpoint" and isinstance(runner, Runner):
            runner.reached = max(runner.reached, CHECKPOINTS.index(sensor.position[0]))
    for runner in world.awake(Runner):
        if runner.position[2] < -8:
            send_back(world, runner)


def referee(world: wm.World) -> None:
    [race], runners = world.awake(Race), world.awake(Runner)
    finished = [runner for runner in runners if runner.reached == len(CHECKPOINTS) - 1]
    if not race.starts_at:
        [start] = [each for each in world.every(wm.Entity) if each.kind == "start"]
        if runners and set(runners) <= set(world.inside(start)):
            race.starts_at, race.results = world.tick + COUNTDOWN, ()
        return
    for player in filter(None, map(world.player_of, finished)):
        if len(race.results) < 16 and all(player.name != each.name for each in race.results):
            seconds = max(world.tick - race.starts_at, 0) * wm.DT
            race.results += (Result(player.name, player.team or "", seconds),)
    if len(finished) == len(runners) or world.tick > race.starts_at + TIME_LIMIT:
        race.starts_at = 0
        for runner in runners:
            runner.reached = 0
            send_back(world, runner)


def hud(world: wm.World, runner: Runner) -> Iterator[Text | Table]:
    for race in world.every(Race):
        seconds = (world.tick - race.starts_at) * wm.DT
        if not race.starts_at:
            yield Text("Everyone to the red gate to start")
        else:
            yield Text(f"{seconds:.1f} s" if seconds >= 0 else int(1 - seconds), size=40)
        rows = [(each.name, each.team, f"{each.seconds:.2f}") for each in race.results]
        names = {each.name for each in race.results}
        rows += [(p.name, p.team or "", "") for p in world.profiles if p.name not in names]
        yield Table(rows, "top right", heading=("Runner", "Team", "Time"))


MODELS = {kind: Model(f"models/{kind}.glb") for kind in ("gate", "platform", "sweeper", "plank")}
MODELS["runner"] = Model(
    "models/runner.glb",
    tint=lambda runner: (0.2, 0.5, 1) if runner.outfit else (1, 0.25, 0.25),
    tinted=["paint"],
    animation=lambda runner: Clip("run", runner.speed / 5) if runner.speed > 0.5 else "idle",
)
HELP = "Cross the course. Checkpoints catch a fall."
GAME = wm.Game(
    name="obstacles",
    level=wm.Geometry(hulls=[wm.block((w, -half, -2), (e, half, 0)) for w, e, half in ISLANDS]),
    kinds=KINDS,
    input=Input,
    apply_input=lambda world, runner, keys: runner.control(keys),
    before_physics=[WALKING],
    after_physics=[wm.System(checkpoints, predicted=True), wm.System(referee, predicted=False)],
    populate=populate,
    join=lambda world, name: world.spawn("runner", (CHECKPOINTS[0], 0)),
    joined=joined,
    presentation=Presentation(models=MODELS, level=Model("models/course.glb"), hud=hud, help=HELP),
)
