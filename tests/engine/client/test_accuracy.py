"""Holds prediction on the poor link to the README's figures. `wingmirror bench` runs more seeds.

Where the README gives no figure, the bound is close to that in docs/performance.md.
"""

from dataclasses import replace

import numpy as np
import pytest

from wingmirror.bench import encounters, prediction
from wingmirror.bench.encounters import CrashSetup
from wingmirror.bench.rules import hits_on_a_runner
from wingmirror.bench.scenes import poor_link
from wingmirror.city.game import CITY
from wingmirror.engine import Entity, System

MM, CM = 0.001, 0.01
CRASHES = [encounters.head_on, encounters.side_on, encounters.from_behind]


@pytest.mark.parametrize("seed", [11, 12])
@pytest.mark.parametrize("on_foot", [True, False])
def test_alone_the_error_is_under_a_hundredth_of_a_millimetre_and_the_lead_is_short(seed, on_foot):
    probe = prediction.alone(seed, on_foot=on_foot)
    assert len(probe.errors) > 1100
    assert probe.p99 <= 0.01 * MM
    assert max(probe.leads) <= 9


@pytest.mark.parametrize(("seed", "cars"), [(11, 1), (11, 3), (12, 3)])
def test_ramming_parked_cars_the_client_is_within_five_millimetres_at_p99(seed, cars):
    probe = prediction.ramming(seed, cars)
    assert len(probe.leads) >= 1200
    assert probe.contact_ticks
    assert probe.p99 <= 5 * MM
    # This is 5 mm on Linux, and 14 with the last bits of Windows.
    assert probe.worst_at_contact <= 1.5 * CM


def assert_within(result, p99, at_contact):
    assert result.p99 <= p99
    assert result.worst_at_contact <= at_contact
    assert result.overlap <= 1 * CM


@pytest.mark.parametrize("speed", [10, 25, 40])
@pytest.mark.parametrize("crash", CRASHES)
def test_when_two_players_on_steady_inputs_crash_the_client_is_within_a_millimetre(crash, speed):
    result = crash(CrashSetup(seed=11), speed)
    assert result.touched
    assert_within(result, p99=1 * MM, at_contact=1 * MM)


@pytest.mark.parametrize(("crash", "speed"), list(zip(CRASHES, (40, 10, 40), strict=True)))
def test_an_error_in_the_last_bits_of_each_tick_stays_within_millimetres(crash, speed, monkeypatch):
    rng = np.random.default_rng(0)

    def round_otherwise(world):
        for twin in () if world.authoritative else world.awake(Entity):
            state = np.array(twin.state, np.float32)
            state += np.spacing(state) * rng.integers(-3, 4, len(state))
            world.place(twin, tuple(state.tolist()))

    systems = (System(round_otherwise, predicted=True), *CITY.after_physics)
    monkeypatch.setattr(encounters, "CITY", replace(CITY, after_physics=systems))
    result = crash(CrashSetup(seed=11), speed)
    assert result.p99 > 0
    assert result.touched
    assert_within(result, p99=2 * MM, at_contact=3 * MM)


@pytest.mark.slow
def test_the_car_ahead_in_a_convoy_of_five_is_where_it_was_predicted():
    result = encounters.convoy(CrashSetup(seed=11))
    assert result.touched
    assert_within(result, p99=1 * MM, at_contact=1 * MM)


def test_towing_through_a_slalom_is_predicted():
    assert_within(encounters.slalom(CrashSetup(seed=11)), p99=2 * MM, at_contact=2 * MM)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scene", "p99", "at_contact"),
    [(encounters.plough, 3 * MM, 8 * CM), (encounters.brush, 1 * MM, 1 * MM)],
    ids=["light pieces", "a person"],
)
def test_hitting_light_pieces_and_people_is_predicted(scene, p99, at_contact):
    result = scene(CrashSetup(seed=11))
    assert result.touched
    assert_within(result, p99, at_contact)


def test_with_the_other_player_interpolated_the_same_crash_is_out_by_metres():
    result = encounters.from_behind(CrashSetup(remotes="interpolated", seed=11), 25)
    assert result.p99 > 2


@pytest.mark.slow
@pytest.mark.parametrize(("distance", "strafing"), [(12, True), (60, False)])
def test_99_in_100_shots_at_the_drawn_middle_of_a_running_player_hit(distance, strafing):
    assert hits_on_a_runner(poor_link(), 100, distance, strafing=strafing) >= 99
