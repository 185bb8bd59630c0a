"""The obstacle course can be played from its lobby to its scoreboard, on the poor link."""

from pathlib import Path

import pytest
from playground import p99, poor_link, prediction_errors
from stories import until

from wingmirror import Input
from wingmirror.lab import Match
from wingmirror.presentation import Table
from wingmirror.vectors import heading_of


def run_the_course(client):
    """Return what a careful player would press, given what their client knows."""
    world = client.world
    runner = world[client.character]
    by_kind = {world[number].kind: world[number] for number in world}
    x, platform = runner.position[0], by_kind["platform"].position[0]
    if -1.5 < x < 0:
        go = platform < 2.6 and by_kind["gate"].position[2] < -1
    elif 0 <= x < 14:
        go = x < platform or platform > 11.5
    else:
        go = True
    # The sweeper's end passes along the island's edge twice in a turn, so they follow it.
    waits = 16.5 < x < 17.2 and not 1.2 < heading_of(by_kind["sweeper"].rotation) % 3.1416 < 1.6
    side = (-4 if 15 < x < 28 else 0) - runner.position[1]
    return Input(move_x=float(go and not waits), move_y=max(min(side, 1), -1), sprint=17 < x < 28)


@pytest.mark.slow
def test_two_teams_race_from_the_lobby_to_the_scoreboard(obstacles):
    match = Match(game=obstacles.GAME)
    ann, bob = (match.join(name, poor_link()) for name in ("ann", "bob"))
    [race] = match.world.every(obstacles.Race)
    ann.input = Input(move_x=1)
    match.run(4)
    assert not race.starts_at
    assert match.world[ann.character].position[0] < -0.5
    bob.input = Input(move_x=1)
    until(match, lambda: race.starts_at)
    bob.input = Input(move_x=-0.2)
    match.run(2)
    bob.input, runner, errors = Input(), match.world[ann.character], []

    def press():
        ann.input = run_the_course(ann.client)

    while not race.results:
        errors += prediction_errors(match, ann, [runner], 2, press)[runner.id]
        assert match.world.tick < race.starts_at + 60 * 60
    match.leave(bob)
    cat = match.join("cat", poor_link())
    match.run(1)
    assert p99(errors) < 0.02
    world = cat.client.world
    [table] = [each for each in obstacles.hud(world, None) if isinstance(each, Table)]
    assert [row[:2] for row in table.rows] == [("ann", "red"), ("cat", "blue")]
    assert 8 < float(table.rows[0][2]) < 60
    assert (race.starts_at, runner.reached) == (0, 0)


def test_a_fall_leads_back_to_the_last_checkpoint(obstacles):
    match = Match(game=obstacles.GAME)
    ann = match.join("ann", poor_link(), at=(14.5, 0))
    match.world.teleport(ann.character, (16, 4))
    ann.input, runner = Input(move_y=1), match.world[ann.character]
    until(match, lambda: runner.position[2] < -5)
    ann.input = Input()
    match.run(1.5)
    assert runner.position[0] == 16
    assert runner.position[2] > 0


def test_it_is_short(obstacles):
    assert len(Path(obstacles.__file__).read_text("utf-8").splitlines()) <= 150
