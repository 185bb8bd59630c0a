"""Measures prediction error when a player hits something that moves."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from math import cos, dist, hypot, pi, sin
from random import Random
from statistics import mean

import numpy as np
from msgspec import structs

from wingmirror.bench.report import Report
from wingmirror.bench.scenes import poor_link
from wingmirror.city.game import CITY
from wingmirror.city.rules.input import Input
from wingmirror.city.rules.vehicles.specs import MODEL_SPECS
from wingmirror.city.rules.vehicles.vehicle import Vehicle, hitch
from wingmirror.engine.client.settings import ClientSettings, Remotes
from wingmirror.engine.runtime.stopwatch import process_clock
from wingmirror.engine.sim.time import TICK_RATE
from wingmirror.lab.link import Link
from wingmirror.lab.match import Match, Player
from wingmirror.lab.probe import Probe
from wingmirror.lab.separation import separation
from wingmirror.level import Level
from wingmirror.level.format import Piece, PieceKind

# Seconds for the clocks to settle, for a client to get its car, and from then to contact.
SETTLE, HAND_OVER, RUN_UP = 1.5, 1.0, 2.0
# Seconds measured after contact.
AFTERMATH = 2.0

SEEDS = range(3)
SPEEDS = (10, 25, 40)
# Targets in metres: for the error at contact, and the drawn overlap.
CONTACT_TARGET, OVERLAP_TARGET = 0.2, 0.3


@dataclass(frozen=True, slots=True)
class CrashSetup:
    """The conditions under which a crash is run."""

    link: Callable[[], Link] = poor_link
    remotes: Remotes = "predicted"
    settings: ClientSettings = field(default_factory=ClientSettings)
    # The number of cars that drive in circles, in sight but out of reach, as traffic does.
    bystanders: int = 0
    seed: int = 0


@dataclass(frozen=True, slots=True)
class CrashResult:
    """What was measured in a crash. The errors and the overlap are in metres."""

    p99: float
    worst_at_contact: float
    overlap: float
    # Whether a watched body hit another body.
    touched: bool
    # A client's mean CPU time for each second played.
    cpu: float


def drawn_overlap(player: Player, first: int, second: int) -> float:
    """Return how deep two entities overlap on a player's screen, in metres."""
    frame, world = player.client.frame(), player.client.world
    if first not in frame or second not in frame:
        return 0.0
    a, b = world[first].spec.solid, world[second].spec.solid
    if dist(frame[first].position, frame[second].position) > a.radius + b.radius:
        return 0.0
    poses = frame.poses[np.searchsorted(frame.ids, [first, second])]
    return max(-float(separation(a, poses[:1], b, poses[1:])[0]), 0.0)


class CrashScene:
    """A match in which a crash is set up, and whose first player is measured."""

    def __init__(self, setup: CrashSetup, players: int, level: Level | None = None) -> None:
        self.match = Match(level or Level.flat(), setup.seed, game=CITY)
        self.rng = Random(setup.seed)
        self.players = [
            self.match.join(
                f"player {i}", setup.link(), (i, 60), setup.remotes, settings=setup.settings
            )
            for i in range(players)
        ]
        world = self.match.world
        for i in range(setup.bystanders):
            at = (i % 10 * 24 - 108, (70 + i // 20 * 24) * (1 if i // 10 % 2 else -1))
            car = self.vehicle(world.spawn("car", at, speed=6))
            world.seat(world.spawn("person", at), car.id)
            car.control(Input(throttle=0.125, steer=0.75))
        self.match.run(SETTLE)

    def vehicle(self, number: int) -> Vehicle:
        vehicle = self.match.world[number]
        assert isinstance(vehicle, Vehicle)
        return vehicle

    def launch(
        self, player: Player, meets_at: tuple[float, float], heading: float, speed: float
    ) -> Vehicle:
        """Seat a player in a moving car that will be at `meets_at` when the run-up ends."""
        back = speed * (HAND_OVER + RUN_UP)
        at = (meets_at[0] - back * cos(heading), meets_at[1] - back * sin(heading))
        car = self.vehicle(self.match.world.spawn("car", at, heading, speed))
        self.match.world.seat(player.character, car.id)
        return car

    def steady(self, *speeds: float) -> None:
        """Hold each player's throttle for a speed, and wait until the server has those inputs."""
        for player, speed in zip(self.players, speeds, strict=True):
            player.input = Input(throttle=speed / MODEL_SPECS["car"].top_speed)
        self.match.run(0.5)

    def measure(
        self,
        watched: list[int],
        pairs: list[tuple[int, int]],
        seconds: float = RUN_UP + AFTERMATH,
        each_step: Callable[[float], None] = lambda _: None,
    ) -> CrashResult:
        """Run the crash, and return the watched entities' errors and the pairs' drawn overlap."""
        match, player = self.match, self.players[0]
        match.run(HAND_OVER)
        probe = Probe(match, player, watched)
        deepest = cpu = 0.0
        for step in range(round(seconds * TICK_RATE)):
            each_step(step / TICK_RATE)
            match.step_server()
            start = process_clock()
            match.step_clients()
            cpu += process_clock() - start
            probe.observe()
            deepest = max([deepest, *(drawn_overlap(player, *pair) for pair in pairs)])
        cpu /= seconds * len(self.players)
        return CrashResult(
            probe.p99, probe.worst_at_contact, deepest, bool(probe.contact_ticks), cpu
        )


def two_cars(setup: CrashSetup, angle: float, speed: float, other_speed: float) -> CrashResult:
    """Crash two players on steady inputs. The second heads `angle` to the left of the first."""
    scene = CrashScene(setup, 2)
    scene.steady(speed, other_speed)
    off_centre = scene.rng.uniform(-0.8, 0.8)
    # The first car's nose meets the other's side, nose or tail.
    ahead = 2.2 + hypot(2.2 * cos(angle), 0.9 * sin(angle))
    own = scene.launch(scene.players[0], (0, 0), 0, speed)
    other = scene.launch(scene.players[1], (ahead, off_centre), angle, other_speed)
    return scene.measure([own.id], [(own.id, other.id)])


def head_on(setup: CrashSetup, speed: float) -> CrashResult:
    return two_cars(setup, pi, speed, speed)


def side_on(setup: CrashSetup, speed: float) -> CrashResult:
    return two_cars(setup, pi / 2, speed, speed)


def from_behind(setup: CrashSetup, speed: float) -> CrashResult:
    return two_cars(setup, 0, speed, speed / 2)


def swerve(setup: CrashSetup, notice: float, speed: float = 20) -> CrashResult:
    """Have an oncoming player turn in, `notice` seconds before the cars would have just missed."""
    scene = CrashScene(setup, 2)
    scene.steady(speed, speed)
    own = scene.launch(scene.players[0], (0, 0), 0, speed)
    other = scene.launch(scene.players[1], (4.4, 1.84), pi, speed)
    turning = replace(scene.players[1].input, steer=1)

    def turn_in(seconds: float) -> None:
        if seconds > RUN_UP - notice:
            scene.players[1].input = turning

    return scene.measure([own.id], [(own.id, other.id)], each_step=turn_in)


def convoy(setup: CrashSetup, speed: float = 25) -> CrashResult:
    """Drive five players nose to tail, and measure the last one's error for the car ahead."""
    scene = CrashScene(setup, 5)
    # Each is a little faster than the one in front, so that they close up and push.
    speeds = [speed + 0.5 * (2 - i) for i in range(5)]
    scene.steady(*speeds)
    cars = [
        scene.launch(player, (4.6 * i, scene.rng.uniform(-0.2, 0.2)), 0, speeds[i])
        for i, player in enumerate(scene.players)
    ]
    return scene.measure([cars[1].id], [(cars[0].id, cars[1].id)], seconds=6)


def slalom(setup: CrashSetup, speed: float = 15) -> CrashResult:
    """Tow a trailer while steering from side to side. The trailer's error counts too."""
    scene = CrashScene(setup, 1)
    scene.steady(speed)
    player, world = scene.players[0], scene.match.world
    car = scene.launch(player, (0, 0), 0, speed)
    trailer = scene.vehicle(world.spawn("trailer", (car.position[0] - 5, 0)))
    hitch(world, car, trailer)

    def weave(seconds: float) -> None:
        player.input = replace(player.input, steer=0.8 * cos(seconds * 2.5))

    return scene.measure([car.id, trailer.id], [(car.id, trailer.id)], 10, weave)


def plough(setup: CrashSetup, speed: float = 20) -> CrashResult:
    """Drive through forty light pieces of street furniture, of every kind."""
    rng = Random(setup.seed)
    kinds: list[PieceKind] = ["post", "bin", "cone", "hydrant", "fence"]
    pieces = tuple(
        Piece(kinds[i % 5], (2.0 * i, rng.uniform(-0.9, 0.9)), rng.uniform(0, pi))
        for i in range(40)
    )
    scene = CrashScene(setup, 1, structs.replace(Level.flat(), pieces=pieces))
    scene.steady(speed)
    return scene.measure([scene.launch(scene.players[0], (-3, 0), 0, speed).id], [], seconds=8)


def brush(setup: CrashSetup, speed: float = 10) -> CrashResult:
    """Hit a person who is standing still with the corner of the bumper."""
    scene = CrashScene(setup, 1)
    scene.steady(speed)
    scene.match.world.spawn("person", (2.4, scene.rng.uniform(0.95, 1.15)))
    return scene.measure([scene.launch(scene.players[0], (0, 0), 0, speed).id], [])


def worst(results: list[CrashResult]) -> CrashResult:
    """Return the worst of each measurement over some crashes, with their mean CPU time."""
    return CrashResult(
        max(result.p99 for result in results),
        max(result.worst_at_contact for result in results),
        max(result.overlap for result in results),
        all(result.touched for result in results),
        mean(result.cpu for result in results),
    )


def centimetres(result: CrashResult) -> tuple[str, ...]:
    """Return the p99 error, the error at contact and the overlap, as text in centimetres."""
    values = (result.p99, result.worst_at_contact, result.overlap)
    return tuple(f"{metres * 100:.1f}" for metres in values)


# Each case has a scene, its speeds, and a target for its p99 error in metres.
CASES: dict[str, tuple[Callable[[CrashSetup, float], CrashResult], tuple[int, ...], float]] = {
    "Head-on": (head_on, SPEEDS, 0.05),
    "Side-on": (side_on, SPEEDS, 0.05),
    "From behind": (from_behind, SPEEDS, 0.05),
    "Five nose to tail (the car ahead)": (convoy, (25,), 0.1),
    "Towing through a slalom": (slalom, (15,), 0.05),
    "Through light pieces": (plough, (20,), 0.05),
    "Brushing a person": (brush, (3, 10), 0.05),
}


def run() -> Report:
    rows: list[tuple[str, ...]] = []
    figures, met = {}, True
    for name, (scene, speeds, target) in CASES.items():
        same = worst([scene(CrashSetup(seed=s), speed) for s in SEEDS for speed in speeds])
        met &= same.p99 <= target
        met &= same.worst_at_contact <= CONTACT_TARGET and same.overlap <= OVERLAP_TARGET
        figures[name] = {"same_platform": asdict(same)}
        rows.append((name, f"{target * 100:g}", *centimetres(same)))
    return Report(
        "Hitting what moves, at 150 ms, 20 ms of jitter and 5 % loss",
        ("Case", "Target", "p99, cm", "At contact, cm", "Overlap, cm"),
        rows,
        figures,
        met,
        f"The worst of {len(SEEDS)} seeds at each speed. The other targets are 20 cm at contact "
        "and 30 cm of overlap.",
    )
