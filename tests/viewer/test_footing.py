import math

import pytest

from wingmirror import Input
from wingmirror.engine import Box, Game, Geometry, Kind, Solid, block
from wingmirror.lab import Link, Match
from wingmirror.parts import DRIVING, PERSON, WALKING, vehicle_kind
from wingmirror.vectors import NO_TURN, from_heading
from wingmirror.viewer.footing import Footing

PATHS = {
    "ferry": lambda deck, tick: (4 * (1 - math.cos(tick / 90)), 0, 1, *NO_TURN),
    "turntable": lambda deck, tick: (0, 0, 1, *from_heading(0.4 * tick / 60)),
}


@pytest.mark.parametrize("floor", PATHS)
def test_a_speed_is_over_the_floor_for_whoever_is_on_one_and_for_nobody_else(floor):
    deck = Kind("deck", solid=Solid([Box((9, 9, 0.2))], 1000), path=PATHS[floor])
    game = Game(
        name="decks",
        level=Geometry(hulls=[block((-50, -50, -1), (50, 50, 0))]),
        kinds=[PERSON, vehicle_kind("car"), deck],
        input=Input,
        apply_input=lambda world, person, keys: person.control(keys),
        before_physics=[DRIVING, WALKING],
        populate=lambda world: world.spawn("deck", (0, 0, 1)),
        join=lambda world, name: world.spawn("person", (0, 20)),
    )
    match, footing = Match(game=game), Footing(game.kinds)
    ann, world = match.join("ann", Link(rtt_ms=100)), match.world
    match.run(0.2)
    standing, car = world.spawn("person", (4, 4, 2.2)), world.spawn("car", (4, -4, 1.8))
    walking = world.spawn("person", (1, 2, 2.2), move_x=0.5)
    beside = world.spawn("person", (1, -13), move_x=0.5)
    for tick in range(120):
        match.step()
        frame = ann.client.frame()
        in_world = dict(zip(frame, frame.speeds.tolist(), strict=True))
        steps = footing.update(frame, tick / 60)
    over_floor = dict(zip(frame, frame.speeds.tolist(), strict=True))
    assert steps.keys() == {standing, car, walking}
    assert min(in_world[standing], in_world[car]) > 1
    assert max(over_floor[standing], over_floor[car]) < 0.2
    assert over_floor[walking] == pytest.approx(1.5, abs=0.15)
    assert over_floor[beside] == in_world[beside]
