"""A game of people, cars and crates, to which a test adds kinds and systems of its own."""

from math import dist

import numpy as np

from wingmirror import Input
from wingmirror.engine import Box, Game, Geometry, Kind, Solid, World, block
from wingmirror.lab import Link, Match
from wingmirror.parts import DRIVING, PERSON, WALKING, vehicle_kind

CRATE = Kind("crate", solid=Solid([Box((0.5, 0.5, 0.5))], 40))
POST = Kind("post", solid=Solid([Box((0.1, 0.1, 0.1))], 1), fixed=True)
GROUND = Geometry(hulls=[block((-600, -600, -1), (600, 600, 0))])


def poor_link():
    return Link(rtt_ms=150, jitter_ms=20, loss=0.05)


def _apply_input(world, person, keys):
    (person.carrier or person).control(keys)


def playground(*kinds, before=(), after=(), **more):
    settings = {
        "name": "playground",
        "kinds": [PERSON, vehicle_kind("car"), CRATE, POST, *kinds],
        "level": GROUND,
        "input": Input,
        "apply_input": _apply_input,
        "join": lambda world, name: world.spawn("person", (-20, -20)),
        "before_physics": [*before, WALKING, DRIVING],
        "after_physics": after,
    }
    return Game(**settings | more)


def world_with(*kinds, **more):
    return World(playground(*kinds, **more), None)


def match_with(*kinds, seed=0, **more):
    return Match(game=playground(*kinds, **more), seed=seed)


def spawned(world, *arguments, **keywords):
    return world[world.spawn(*arguments, **keywords)]


def prediction_errors(match, player, entities, seconds, each_tick=lambda: None):
    """Return by id how far each first prediction of a simulated twin was from the truth."""
    guesses, errors = {}, {entity.id: [] for entity in entities}
    for _ in range(round(seconds * 60)):
        each_tick()
        match.step()
        world = player.client.world
        for entity in entities:
            if (twin := world.get(entity.id)) is not None and twin.mode == "simulated":
                guesses.setdefault((entity.id, world.tick), twin.position)
            if (guess := guesses.get((entity.id, match.world.tick))) is not None:
                errors[entity.id].append(dist(guess, entity.position))
    return errors


def p99(values):
    assert len(values) > 30
    return float(np.percentile(values, 99))
