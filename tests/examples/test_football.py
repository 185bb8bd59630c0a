import json

import pytest

from wingmirror import Input
from wingmirror.engine import TICK_RATE
from wingmirror.lab import Link, Match

PATIENCE = 180


@pytest.fixture
def match(football):
    return Match(game=football.GAME)


@pytest.fixture
def ball(football, match):
    return match.world.every(football.Ball)[0]


def kick(ball, at, velocity):
    ball.world.place(ball, (*at, 1.2, 0, 0, 0, 1, *velocity, 0, 0, 0))


@pytest.mark.parametrize(
    ("side", "team", "line"), [(1, 0, "Red 1 : 0 Blue"), (-1, 1, "Red 0 : 1 Blue")]
)
def test_a_goal_is_counted_once_and_followed_by_a_kick_off(football, match, ball, side, team, line):
    ann = match.join("ann", at=(0, 15))
    kick(ball, (side * 38, 0), (side * 20, 0, 0))
    match.run(3)
    twins = ann.client.world
    assert ann.client.take_events() == [football.Goal(team)]
    assert next(football.hud(twins, twins[ann.character])).text == line
    assert ball.position[:2] == pytest.approx((0, 0), abs=0.05)
    assert twins[ann.character].position[0] == pytest.approx(-18, abs=0.05)


def test_the_boost_is_felt_before_the_server_has_heard_of_it(football, match):
    ann = match.join("ann", Link(rtt_ms=300))
    match.run(1)
    ann.input = Input(throttle=1, sprint=True)
    match.run(0.1)
    twin, car = ann.client.world[ann.character], match.world[ann.character]
    assert twin.fuel < car.fuel == football.FULL_TANK
    assert twin.speed > 1 > car.speed


@pytest.mark.parametrize("velocity", [(0, 60, 30), (45, 40, 10), (-50, 15, 60)])
def test_no_kick_sends_the_ball_over_or_through_the_wall(football, match, ball, velocity):
    kick(ball, (0, 10), velocity)
    for _ in range(4 * TICK_RATE):
        match.step()
        assert abs(ball.position[0]) < football.END + 8
        assert abs(ball.position[1]) < football.SIDE


def test_a_ball_that_lies_still_is_kicked_off_again(match, ball):
    kick(ball, (10, 20), (0, 0, 0))
    match.step()
    match.run(11)
    assert ball.position[:2] == pytest.approx((0, 0), abs=0.05)


def test_bots_of_two_teams_score(football, match):
    world = match.world
    cars = [world[football.join(world, name)] for name in ("ann", "bob")]
    assert [car.paint for car in cars] == [football.RED, football.BLUE]
    [score] = world.every(football.Score)
    while not score.red + score.blue:
        assert world.tick < 180 * TICK_RATE
        world.step({car.id: football.bot(world, car) for car in cars})


@pytest.mark.slow
def test_the_lag_test_passes_in_a_folder_of_its_own(start):
    process = start("-m", "pytest", "test_football_lag.py")
    output, _ = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0, output


def test_the_command_line_plays_it_and_takes_a_screenshot(start, tmp_path):
    options = ("--bots", 2, "--seconds", 1, "--json", "--screenshot", "shot.png")
    process = start("-m", "wingmirror", "demo", "--game", "football.py:GAME", *options)
    output, errors = process.communicate(timeout=PATIENCE)
    if process.returncode and ("OpenGL" in errors or "Panda3D" in errors):
        pytest.skip(errors.strip())
    assert process.returncode == 0, errors
    assert json.loads(output)
    assert (tmp_path / "shot.png").read_bytes().startswith(b"\x89PNG")
