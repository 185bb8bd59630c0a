"""A small game with a field of every sort, in which players write on signs and on themselves."""

from dataclasses import dataclass, replace

from arena import Mood

from wingmirror.engine import (
    Box,
    Entity,
    Game,
    Geometry,
    Kind,
    Solid,
    System,
    block,
    choice,
    press,
    real,
    records,
    reference,
    shares_input,
    text,
    vector,
    whole,
)
from wingmirror.lab import Link, Match


@dataclass(frozen=True)
class Keys:
    x: float = real(-1, 1)
    write: bool = press()
    throw: bool = press()


@dataclass(frozen=True)
class Line:
    words: str = text(20)
    count: int = whole(0, 10**6)
    at: tuple = vector(-100, 100, 1 / 4, default=(0, 0))
    mood: Mood = choice(Mood.CALM)


class Scribe(Entity):
    x: float = real(-1, 1)
    aim: tuple = vector(-8, 8, 1 / 64)
    said: str = text(40, default="hush")
    diary: tuple[Line, ...] = records(Line, 8)
    friend: Entity | None = reference()
    plan: str = text(40, seen_by="team", set_by="server")
    ammo: int = whole(0, 99, seen_by="team", set_by="server")
    purse: str = text(40, seen_by="owner", set_by="server")
    grudge: str = text(40, seen_by="server")


class Sign(Entity):
    words: str = text(4096)
    lines: tuple[Line, ...] = records(Line, 256)
    points_at: Entity | None = reference()
    arrow: tuple = vector(-1, 1, default=(1, 0))


@dataclass
class Write:
    words: str


@dataclass
class Heard:
    words: str


@shares_input("x")
def apply_input(world, scribe, keys):
    scribe.x = keys.x
    if keys.write:
        scribe.said = f"tick {world.tick}"
        scribe.diary = (*scribe.diary[-7:], Line(scribe.said, world.tick % 1000))
        scribe.aim = (world.tick % 8, 0.5, -1)
    if keys.throw:
        x, y, z = scribe.position
        scribe.friend = world.spawn("sign", (x, y, z + 30), owner=scribe, words="thrown")


def slide(world):
    for scribe in world.awake(Scribe):
        scribe.body.push((scribe.x * 3, 0, 0))


def write(world, scribe, request):
    scribe.said = scribe.grudge = request.words
    scribe.diary = [Line(request.words[:20], 7, (1, -2), Mood.CROSS)]
    scribe.friend, scribe.aim = scribe, (1, 2, 3)
    world.player_of(scribe).team = request.words[:20].strip() or None


SIGNS = Game(
    name="signs",
    level=Geometry(hulls=[block((-900, -900, -1), (900, 900, 0))]),
    kinds=[
        Kind(
            "scribe",
            Scribe,
            Solid([Box((0.5, 0.5, 0.2))], 10, friction=0, upright=True, drag=1),
            on_foot=True,
        ),
        Kind("sign", Sign, Solid([Box((0.4, 0.4, 0.4))], 5), seats=((0, 0, 1, 0, 0, 0, 1),)),
        Kind("board", Sign),
    ],
    input=Keys,
    apply_input=apply_input,
    before_physics=[System(slide, predicted=True)],
    join=lambda world, name: world.spawn("scribe", (0, 3 * len(world.players))),
    requests={Write: write},
    events=[Heard],
)


def poor():
    return Link(rtt_ms=150, jitter_ms=20, loss=0.05)


def signs(**changes):
    return Match(game=replace(SIGNS, **changes))


def post(world, at=(10, 10), **fields):
    """Return a new sign that is dormant."""
    sign = world[world.spawn("sign", at, dozes=True, **fields)]
    world.doze(sign)
    return sign


def overhear(player):
    """Return a list to which each datagram is added as it reaches a player's client."""
    heard, update = [], player.client.update

    def listen(now):
        heard.extend(player._channel.datagrams_in)
        update(now)

    player.client.update = listen
    return heard
