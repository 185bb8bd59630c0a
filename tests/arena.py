"""A small game that is written with public names alone, and has nothing of the city in it."""

from dataclasses import dataclass
from enum import IntEnum

from wingmirror.engine import (
    Box,
    Capsule,
    Entity,
    Game,
    Geometry,
    Kind,
    Solid,
    System,
    block,
    choice,
    flag,
    press,
    real,
    whole,
)


class Mood(IntEnum):
    CALM = 1
    CROSS = 2


@dataclass(frozen=True)
class Keys:
    x: float = real(-1, 1)
    fire: bool = press()
    mood: Mood = choice(Mood.CALM)


class Puck(Entity):
    x: float = real(-1, 1)
    heat: float = real(0, 10)
    mood: Mood = choice(Mood.CALM, set_by="server")
    coins: int = whole(10, 10**6, default=10, seen_by="owner", set_by="server")
    secret: int = whole(0, 10**6, seen_by="server")


class Shot(Entity):
    age: int = whole(0, 100)


class Crate(Entity):
    marked: bool = flag()
    loot: int = whole(0, 10**6, seen_by="owner")


class Score(Entity):
    points: int = whole(0, 10**6, set_by="server")


@dataclass
class Say:
    text: str


@dataclass
class Said:
    who: int
    text: str


def apply_input(world, puck, keys):
    puck.x = keys.x
    if keys.fire:
        x, y, z = puck.position
        world.spawn("shot", (x + 1, y, z + 1), speed=30, owner=puck)


def slide(world):
    for puck in world.awake(Puck):
        puck.heat = min(puck.heat + abs(puck.x) / 97, 10)
        puck.body.push((puck.x * puck.heat * 5, 0, 0))


def age(world):
    for shot in world.awake(Shot):
        shot.age += 1
        if shot.age == 60:
            world.despawn(shot.id)


ARENA = Game(
    name="arena",
    level=Geometry(hulls=[block((-400, -400, -1), (400, 400, 0))]),
    kinds=[
        Kind("puck", Puck, Solid([Box((0.5, 0.5, 0.2))], 10, friction=0, upright=True, drag=1)),
        Kind("shot", Shot, Solid([Capsule(0.1)], 1, falls=False)),
        Kind("crate", Crate, Solid([Box((0.4, 0.4, 0.4))], 5)),
        Kind("ball", solid=Solid([Capsule(0.5)], 2, bounce=0.8)),
        Kind("score", Score),
    ],
    input=Keys,
    apply_input=apply_input,
    before_physics=[System(slide, predicted=True)],
    after_physics=[System(age, predicted=True)],
    populate=lambda world: world.spawn("score", (0, 0)),
    join=lambda world, name: world.spawn("puck", (0, 3 * len(world.players))),
    joined=lambda world, puck, name: world.send(Said(puck.id, f"welcome, {name}"), to=puck),
    leave=lambda world, puck: world.send(Said(puck.id, "gone")),
    requests={Say: lambda world, puck, say: world.send(Said(puck.id, say.text))},
    events=[Said],
)
