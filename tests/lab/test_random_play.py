"""Random play runs on any game, reaches all of the city, and says how to repeat a failure."""

from dataclasses import replace

import pytest
from arena import ARENA, Puck, Say
from churn import CHURN
from ferries import FERRIES

from wingmirror import Level, WingmirrorError
from wingmirror.bench import random as benchmark
from wingmirror.engine import System
from wingmirror.engine.client.clock_sync import PacedTime
from wingmirror.engine.client.contact_groups import ContactGroups
from wingmirror.engine.client.interpolation import InterpolationBuffer
from wingmirror.engine.client.smoothing import VisualOffset
from wingmirror.lab import RandomPlayError, play_at_random
from wingmirror.lab.random_city import city_goals

MISHAPS = ("join", "leave", "link cut", "link change", "client freeze", "server freeze", "reset")


@pytest.mark.slow
def test_the_city_survives_every_weapon_prompt_hitch_and_mission_ending():
    level = Level.city(0, blocks=4)
    counts = play_at_random(level=level, seed=0, seconds=45)
    assert [goal for goal in (*city_goals(level), *MISHAPS) if not counts[goal]] == []


@pytest.mark.slow
def test_predicted_code_may_spawn_end_replace_and_seat_anything():
    counts = play_at_random(CHURN, seed=3, seconds=18, players=3)
    assert all(counts[each] for each in (*MISHAPS, "request Refuel", "request Quit"))


def play_ferries():
    return sum(play_at_random(FERRIES, seed=s, seconds=12, players=2)["frame"] for s in (1, 3))


@pytest.mark.slow
def test_bodies_that_ride_and_fly_are_drawn_without_a_fault():
    assert play_ferries() > 2000


def follow_at_once(clock, target, seconds, least, most):
    clock.time = max(min(target, most), least)


def show_births_on_arrival(buffer, update, add=InterpolationBuffer.add):
    add(buffer, update)
    buffer.skip_ahead([number for number in update.ids.tolist() if number not in buffer])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("part", "method", "broken", "fault"),
    [
        (ContactGroups, "grow", lambda *_: None, "gap"),
        (PacedTime, "follow", follow_at_once, "pop|backward step"),
        (InterpolationBuffer, "add", show_births_on_arrival, "hang"),
        (VisualOffset, "correct", lambda *_: None, "pop|backward step"),
    ],
    ids=["contact groups", "paced clocks", "delayed births", "smoothing"],
)
def test_the_same_play_fails_if_a_part_of_drawing_is_broken(
    monkeypatch, part, method, broken, fault
):
    monkeypatch.setattr(part, method, broken)
    with pytest.raises(RandomPlayError, match=rf"drew [\d.]+ m of ({fault}) at tick"):
        play_ferries()


def overheat(world):
    for puck in world.awake(Puck):
        if puck.x < -0.5 and not world.authoritative:
            raise ValueError("too far left")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"requests": {Say: lambda world, puck, say: say.text[0]}}, "IndexError"),
        ({"after_physics": [System(overheat, predicted=True)]}, "too far left"),
    ],
)
def test_a_fault_is_found_and_its_message_repeats_it(changes, cause):
    game = replace(ARENA, **changes)
    with pytest.raises(RandomPlayError, match=cause) as first:
        play_at_random(game, seed=5, seconds=20, players=2)
    assert str(first.value).endswith("play_at_random(..., seed=5, seconds=20, players=2)")
    with pytest.raises(RandomPlayError) as second:
        play_at_random(game, seed=5, seconds=20, players=2)
    assert str(second.value) == str(first.value)


def test_a_broken_invariant_is_found():
    def spoil(match, rng):
        for puck in match.world.players.values():
            puck._owner = match.world[0]

    with pytest.raises(RandomPlayError, match="its owner is a player's character"):
        play_at_random(ARENA, seconds=2, players=1, each_step=spoil)


@pytest.mark.parametrize("arguments", [{"game": Level.flat()}, {"seconds": 0}, {"players": 0}])
def test_what_cannot_be_played_is_refused(arguments):
    with pytest.raises(WingmirrorError, match=r"give the Game|random play needs"):
        play_at_random(**arguments)


@pytest.mark.slow
def test_the_benchmark_misses_its_target_if_a_goal_was_not_reached():
    report = benchmark.run(seeds=[0], seconds=0.1)
    assert not report.met
    assert not report.figures["failures"]
    assert ("mission haul: done", "0") in report.rows
