"""A yard of crates to shove and to throw balls at, seen from above and drawn by pygame-ce.

`python crates.py` hosts a game, plays in it and prints an invite. `--join` asks for one.
"""

import argparse
import os
import time
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import product
from math import atan2, cos, dist, hypot, inf, sin

# Its greeting would come before the invite.
os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"

import pygame

from wingmirror.engine import (
    DT,
    TICK_RATE,
    Box,
    Capsule,
    Client,
    Entity,
    Game,
    Geometry,
    Kind,
    Mode,
    Solid,
    System,
    WingmirrorError,
    World,
    block,
    connect,
    open_server,
    press,
    read_invite,
    real,
    share_invite,
    whole,
)
from wingmirror.vectors import rotate

# Half the yard's length and width, and half a crate's side.
LENGTH, WIDTH, CRATE = 48, 30, 0.5
FLOOR = (-LENGTH, -WIDTH, -1), (LENGTH, WIDTH, 0)
WALLS = [
    *(((x - 1, -WIDTH - 1, -1), (x + 1, WIDTH + 1, 4)) for x in (-LENGTH, LENGTH)),
    *(((-LENGTH, y - 1, -1), (LENGTH, y + 1, 4)) for y in (-WIDTH, WIDTH)),
]
SPOTS = [
    (x + i, y + j)
    for x, y in product(range(-40, 41, 10), (-22, -14, -6, 6, 14, 22))
    for i, j in product((-1.7, 0, 1.7), (-0.85, 0.85))
]
PUSH = 30.0  # m/s²
BALL_SPEED, BALL_TICKS, RELOAD_TICKS = 22.0, 2 * TICK_RATE, 10


@dataclass(frozen=True)
class Keys:
    x: float = real(-1, 1, 1 / 64)
    y: float = real(-1, 1, 1 / 64)
    aim: float = real(-4, 4, 1 / 256)
    throw: bool = press()


class Porter(Entity):
    # What it was last asked to do is in fields, so that other clients can predict it too.
    x: float = real(-1, 1, 1 / 64)
    y: float = real(-1, 1, 1 / 64)
    reload: int = whole(0, RELOAD_TICKS)

    def effort(self) -> float:
        return hypot(self.x, self.y)


class Ball(Entity):
    age: int = whole(0, BALL_TICKS)


class Crate(Entity):
    home: int = whole(0, len(SPOTS), seen_by="server")


@dataclass(frozen=True)
class Tidy:
    """A request: put the crates back."""


@dataclass(frozen=True)
class Tidied:
    """The event that answers it."""

    crates: int


def apply_input(world: World, porter: Porter, keys: Keys) -> None:
    porter.x, porter.y = keys.x, keys.y
    if keys.throw and not porter.reload:
        porter.reload = RELOAD_TICKS
        x, y, z = porter.position
        at = x + cos(keys.aim), y + sin(keys.aim), z
        # This runs on the thrower's client too, so the ball is there at once.
        world.spawn("ball", at, keys.aim, BALL_SPEED, owner=porter)


def walk(world: World) -> None:
    for porter in world.awake(Porter):
        porter.reload = max(porter.reload - 1, 0)
        push = porter.spec.solid.mass * PUSH * DT / max(porter.effort(), 1)
        porter.body.push((porter.x * push, porter.y * push, 0))


def age_balls(world: World) -> None:
    for ball in world.awake(Ball):
        ball.age += 1
        if ball.age >= BALL_TICKS:
            world.despawn(ball.id)


def populate(world: World) -> None:
    crates = [world.spawn("crate", at, dozes=True, home=n) for n, at in enumerate(SPOTS)]
    world.doze(*crates)


def tidy(world: World, porter: Porter, request: Tidy) -> None:
    strays = [c for c in world.every(Crate) if dist(SPOTS[c.home], c.position[:2]) > 0.1]
    for crate in strays:
        world.teleport(crate.id, SPOTS[crate.home])
    world.send(Tidied(len(strays)))


def bot(world: World, porter: Porter) -> Keys:
    turn = world.tick * DT / 2 + porter.id
    return Keys(cos(turn), sin(turn), atan2(sin(turn), cos(turn)), world.tick % 40 < 20)


GAME = Game(
    name="crates",
    level=Geometry(hulls=[block(low, high) for low, high in (FLOOR, *WALLS)]),
    kinds=[
        Kind("porter", Porter, Solid([Capsule(0.6)], 120, friction=0, upright=True, drag=3)),
        Kind("ball", Ball, Solid([Capsule(0.3)], 15)),
        Kind("crate", Crate, Solid([Box((CRATE, CRATE, CRATE))], 10, upright=True)),
    ],
    input=Keys,
    apply_input=apply_input,
    before_physics=[System(walk, predicted=True)],
    after_physics=[System(age_balls, predicted=True)],
    populate=populate,
    join=lambda world, name: world.spawn("porter", (2 * (len(world.players) % 20), 0)),
    requests={Tidy: tidy},
    events=[Tidied],
    bot=bot,
)

SCALE, BAR = 10, 56  # pixels in a metre, and under the yard
SIZE = 2 * LENGTH * SCALE, 2 * WIDTH * SCALE + BAR
HELP = "WASD  move      Click  throw      T  tidy up      Esc  quit"


def on_screen(x: float, y: float) -> tuple[float, float]:
    return (LENGTH + x) * SCALE, (WIDTH - y) * SCALE


def read_keys(client: Client, throw: bool) -> Keys:
    down = pygame.key.get_pressed()
    me = client.frame().get(client.character)
    x, y = on_screen(*me.position[:2]) if me else (0, 0)
    mouse_x, mouse_y = pygame.mouse.get_pos()
    east, north = down[pygame.K_d] - down[pygame.K_a], down[pygame.K_w] - down[pygame.K_s]
    return Keys(east, north, atan2(y - mouse_y, mouse_x - x), throw)


def draw(screen: pygame.Surface, font: pygame.Font, client: Client, news: str) -> None:
    screen.fill("gray15")
    for (west, south, _), (east, north, _) in WALLS:
        size = (east - west) * SCALE, (north - south) * SCALE
        pygame.draw.rect(screen, "gray40", (on_screen(west, north), size))
    awake = dormant = 0
    for number, drawn in client.frame().items():
        twin, (x, y, _) = client.world.get(number), drawn.position
        if twin is None:
            continue
        if drawn.kind == "crate":
            dozing = twin.mode is Mode.DORMANT
            awake, dormant = awake + (not dozing), dormant + dozing
            square = ((-CRATE, -CRATE), (CRATE, -CRATE), (CRATE, CRATE), (-CRATE, CRATE))
            corners = [rotate(drawn.rotation, (i, j, 0)) for i, j in square]
            points = [on_screen(x + i, y + j) for i, j, _ in corners]
            pygame.draw.polygon(screen, "slategray" if dozing else "orange", points)
        else:
            mine = twin.owner is not None and twin.owner.id == client.character
            radius = twin.spec.solid.radius * SCALE
            pygame.draw.circle(screen, "springgreen" if mine else "violet", on_screen(x, y), radius)
    words = f"{awake} crates awake, {dormant} dormant      {HELP}      {news}"
    screen.blit(font.render(words, True, "white"), (SCALE, SIZE[1] - BAR + 2 * SCALE))


def play(join: bool, invite_file: str | None, seconds: float) -> None:
    with ExitStack() as stack:
        host = None
        if join:
            invite = read_invite(invite_file)
        else:
            host = stack.enter_context(open_server(GAME))
            invite = host.invite
            share_invite(invite, invite_file)
        guest = stack.enter_context(connect(GAME, invite))
        client, news = guest.client, ""

        pygame.display.init()
        pygame.font.init()
        stack.callback(pygame.quit)
        pygame.display.set_caption("Crates")
        screen, font, clock = pygame.display.set_mode(SIZE), pygame.Font(None, 24), pygame.Clock()
        end = time.perf_counter() + seconds
        while time.perf_counter() < end:
            events = pygame.event.get()
            pressed = [event.key for event in events if event.type == pygame.KEYDOWN]
            types = [event.type for event in events]
            if pygame.QUIT in types or pygame.K_ESCAPE in pressed:
                return
            if client.ready:
                client.input = read_keys(client, pygame.MOUSEBUTTONDOWN in types)
                if pygame.K_t in pressed:
                    client.request(Tidy())
            if host is not None:
                host.poll()
            guest.poll()
            if client.ended is not None:
                raise WingmirrorError(client.ended)
            for event in client.take_events():
                news = f"{event.crates} put back"
            if client.ready:
                draw(screen, font, client, news)
            pygame.display.flip()
            clock.tick(TICK_RATE)
        if not client.ready:
            raise WingmirrorError("the time was up before the server had answered")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--join", action="store_true", help="join a game instead of hosting one")
    parser.add_argument("--invite-file", help="where a host writes the invite, or a guest reads it")
    parser.add_argument("--seconds", type=float, default=inf, help="quit after this long")
    arguments, others = parser.parse_known_args()
    if others:
        # One of them may be an invite, whose secret must not reach a log.
        parser.error("unknown arguments. To join, give --join and paste the invite when asked.")
    try:
        play(arguments.join, arguments.invite_file, arguments.seconds)
    except WingmirrorError as error:
        raise SystemExit(str(error)) from None
    except KeyboardInterrupt:
        pass
