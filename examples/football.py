"""Car football. Play it with `wingmirror play --game football.py:GAME`."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import atan2, cos, hypot, pi, remainder, sin, sqrt, tau
from typing import cast

from wingmirror import Input, Level
from wingmirror.engine import (
    DT,
    GRAVITY,
    TICK_RATE,
    Box,
    Capsule,
    Entity,
    Game,
    Kind,
    Solid,
    System,
    World,
    flag,
    whole,
)
from wingmirror.level import Wall
from wingmirror.parts import DRIVING, Vehicle, levels, vehicle_kind
from wingmirror.presentation import Bar, Chase, Marker, Presentation, Shape, Text
from wingmirror.vectors import from_heading, heading_of, rotate

# From the centre spot to a goal line and to a side, and from the middle of a goal to a post.
END, SIDE, POST = 42.0, 26.0, 9.0
WALL_HEIGHT, BALL_RADIUS = 4.0, 1.1


def pitch() -> Level:
    # The corners are cut off, so that the ball rolls out of them and towards a goal.
    east = [(END - 12, -SIDE), (END, -POST - 1), (END + 8, -POST - 1)]
    east += [(x, -y) for x, y in reversed(east)]
    outline = (*east, *((-x, -y) for x, y in east), east[0])
    wall = Wall(outline, height=WALL_HEIGHT, thickness=2.0)
    return Level("Pitch", Level.flat(128).terrain, walls=(wall,))


# A team is a paint.
RED, BLUE = 0, 1
FULL_TANK = 4 * TICK_RATE


class Car(Vehicle):
    boosting: bool = flag()
    fuel: int = whole(0, FULL_TANK, default=FULL_TANK)

    @property
    def attack(self) -> int:
        """The direction along x in which it scores."""
        return 1 if self.paint == RED else -1


class Ball(Entity):
    """It has no fields: its body is all that there is to it."""


class Score(Entity):
    red: int = whole(0, 10**6, set_by="server")
    blue: int = whole(0, 10**6, set_by="server")
    cheering: bool = flag(set_by="server")
    kick_off_in: int = whole(0, 60 * TICK_RATE, seen_by="server")


BALL = Solid([Capsule(BALL_RADIUS)], mass=40, friction=0.2, bounce=0.6, drag=0.35, spin_drag=0.35)
POSTS = [Box((0.3, 0.3, 2.5), (0, y, 0)) for y in (-POST, POST)]
# Only for show: it hits nothing, and the wall does the work.
FRAME = Solid([*POSTS, Box((0.3, POST + 0.3, 0.5), (0, 0, 3))], mass=1, hits=0, falls=False)
KINDS = [
    vehicle_kind("coupe", Car),
    Kind("ball", Ball, BALL, colour=(1.0, 1.0, 1.0)),
    Kind("red goal", solid=FRAME, colour=(0.85, 0.2, 0.2)),
    Kind("blue goal", solid=FRAME, colour=(0.2, 0.45, 0.85)),
    Kind("score", Score),
]


BOOST = 11.0  # m/s²
BURN = 3  # fuel in a tick of boost; one comes back in any other


def apply_input(world: World, car: Car, keys: Input) -> None:
    car.control(keys)
    car.boosting = keys.sprint


def boost(world: World) -> None:
    for car in world.awake(Car):
        if not car.boosting:
            car.fuel = min(car.fuel + 1, FULL_TANK)
        elif car.fuel >= BURN:
            car.fuel -= BURN
            car.body.push(rotate(car.rotation, (BOOST * car.spec.solid.mass * DT, 0, 0)))


def keep_ball_in(world: World) -> None:
    """However it is hit, it never rises fast enough to clear the wall."""
    for ball in world.awake(Ball):
        x, y, z = ball.velocity
        most = sqrt(2 * GRAVITY * max(WALL_HEIGHT - 0.5 - ball.position[2], 0))
        if z > most:
            ball.body.set_velocity((x, y, most))


CHEER_TICKS, STALEMATE_TICKS = 2 * TICK_RATE, 10 * TICK_RATE


@dataclass(frozen=True)
class Goal:
    team: int


def line_up(world: World, car: Car) -> None:
    place = [mate for mate in world.every(Car) if mate.paint == car.paint].index(car)
    x, y = 18 + 6 * (place // 5 % 4), (0, 7, -7, 14, -14)[place % 5]
    world.teleport(car.id, (-car.attack * x, y + 1), 0 if car.paint == RED else pi)
    car.fuel = FULL_TANK


def referee(world: World) -> None:
    [score], [ball] = world.awake(Score), world.awake(Ball)
    x = ball.position[0]
    if not score.cheering and abs(x) > END + BALL_RADIUS:
        score.red += x > 0
        score.blue += x < 0
        score.cheering, score.kick_off_in = True, CHEER_TICKS
        world.send(Goal(RED if x > 0 else BLUE))
    elif not score.cheering and (ball.speed > 2 or hypot(*ball.position[:2]) < 1):
        score.kick_off_in = STALEMATE_TICKS
    elif score.kick_off_in:
        score.kick_off_in -= 1
    else:
        score.cheering = False
        world.teleport(ball.id, (0, 0))
        for car in world.every(Car):
            line_up(world, car)


def populate(world: World) -> None:
    world.spawn("score", (0, 0))
    world.spawn("ball", (0, 0))
    world.spawn("red goal", (1 - END, 0, 2.5), dozes=True)
    world.spawn("blue goal", (END - 1, 0, 2.5), dozes=True)


def join(world: World, name: str) -> int:
    paints = [car.paint for car in world.every(Car)]
    number = world.spawn("coupe", (0, 0), paint=min(RED, BLUE, key=paints.count))
    line_up(world, cast(Car, world[number]))
    return number


def bot(world: World, car: Car) -> Input:
    for ball in world.every(Ball):
        x, y, _ = ball.position
        gap = hypot(x - car.position[0], y - car.position[1])
        # Make for a point behind the ball as the goal sees it, which closes in as the car does.
        goal_x = car.attack * (END + 4) - x
        behind = min(1 + gap / 3, 8) / max(hypot(goal_x, y), 1)
        x, y = x - goal_x * behind - car.position[0], y + y * behind - car.position[1]
        turn = remainder(atan2(y, x) - heading_of(car.rotation), tau)
        # In one second out of three, a car that is stuck backs away.
        if (world.tick // TICK_RATE + car.id) % 3 == 0 and (car.speed < 1 or car.throttle < 0):
            return Input(throttle=-1, steer=-1 if turn > 0 else 1)
        pace = 20 if abs(turn) < 0.4 else 8
        return Input(
            throttle=float(car.speed < pace),
            brake=float(car.speed > pace + 2),
            steer=min(max(3 * turn, -1), 1),
            sprint=abs(turn) < 0.15 and car.speed < pace,
        )
    return Input()


TEAMS = {RED: (0.85, 0.2, 0.2), BLUE: (0.2, 0.45, 0.85)}
WHITE = (0.95, 0.95, 0.95)


def paint(x: float, y: float, half_x: float, half_y: float, heading: float = 0) -> Shape:
    return Shape(Box((half_x, half_y, 0.01), (x, y, 0.01), from_heading(heading)), WHITE)


STANDS = [
    Shape(Box((14, 1, z / 2), (x, side * (SIDE + 2 * z - 7), z / 2)), colour if z % 2 else WHITE)
    for x, colour in ((-15, TEAMS[RED]), (15, TEAMS[BLUE]))
    for side in (-1, 1)
    for z in range(5, 10)
]
LINES = [paint(x, 0, 0.15, SIDE) for x in (-END, 0, END)]
LINES += [paint(7 * cos(a), 7 * sin(a), 0.15, 0.7, a) for a in (tau * n / 32 for n in range(32))]
LINES += [paint(side * (END - 10), 0, 0.15, POST + 3) for side in (-1, 1)]
LINES += [paint(x, y, 5, 0.15) for x in (5 - END, END - 5) for y in (-POST - 3, POST + 3)]


def goal(team: int, back: int) -> list[Shape]:
    """Return a frame in a team's colour, with a net that reaches `back` along x."""
    net = [Box((0.04, 0.04, 2.8), (back, y, 0.3)) for y in range(-9, 10)]
    net += [Box((abs(back) / 2, 0.04, 0.04), (back / 2, y, 3.1)) for y in range(-9, 10)]
    net += [Box((0.04, POST, 0.04), (back, 0, z)) for z in range(-2, 4)]
    return [Shape(part, TEAMS[team]) for part in FRAME.parts] + [Shape(p, WHITE) for p in net]


def hud(world: World, car: Car) -> Iterator[Text | Bar | Marker]:
    for score in world.every(Score):
        yield Text(f"Red {score.red} : {score.blue} Blue", size=26)
        if score.cheering:
            yield Text("GOAL!", "middle", size=64)
    yield Bar("Boost", car.fuel / FULL_TANK, "bottom right", colour=TEAMS[car.paint])
    for ball in world.every(Ball):
        yield Marker(ball)


PRESENTATION = Presentation(
    help="Knock the ball into the other team's goal. {sprint} boosts.",
    models={"red goal": goal(RED, -6), "blue goal": goal(BLUE, 6)},
    scenery=STANDS + LINES,
    camera=Chase(distance=9, height=1.8),
    hud=hud,
)


GAME = Game(
    name="football",
    level=levels(pitch),
    kinds=KINDS,
    input=Input,
    apply_input=apply_input,
    before_physics=[DRIVING, System(boost, predicted=True), System(keep_ball_in, predicted=True)],
    after_physics=[System(referee, predicted=False)],
    populate=populate,
    join=join,
    events=[Goal],
    bot=bot,
    presentation=PRESENTATION,
)
