"""What is heard of a match, before any device is involved."""

from itertools import pairwise

import numpy as np
import pytest
from stories import driven, new_match, steps, tap

from wingmirror import Input
from wingmirror.city.presentation.audio.clips import FALLOFFS, make_clips
from wingmirror.city.presentation.audio.motors import MOTORS
from wingmirror.city.presentation.audio.soundscape import CitySoundscape
from wingmirror.city.rules.combat.weapon_effects import WeaponEffectTracker
from wingmirror.city.rules.items.bags import AMMUNITION, Item, Stack
from wingmirror.city.rules.messages import UseItem
from wingmirror.city.rules.vehicles.city_vehicle import Condition
from wingmirror.viewer.audio.mixer import Mix


class Ear:
    """Listens from where a player is."""

    def __init__(self, at=(0, 6)):
        self.match = new_match()
        self.world, self.player = self.match.world, self.match.join("ann", at=at)
        self.soundscape, self.spectacle = (
            CitySoundscape(self.world.game),
            WeaponEffectTracker(),
        )

    def drive(self, kind="car", speed=0.0):
        car = self.world.spawn(kind, (0, 0), speed=speed)
        self.world.seat(self.player.character, car)
        self.hear(0.4)
        return car

    def arm(self, weapon):
        for item in (weapon, AMMUNITION[weapon]):
            self.world[self.player.character].bag.add(Stack(item))
        self.player.client.request(UseItem(Stack(weapon)))
        self.hear(0.5)

    def hear(self, seconds):
        client, mixes = self.player.client, []
        for _ in steps(self.match, seconds):
            frame = client.frame()
            mixes.append(Mix(frame[client.character].position, FALLOFFS))
            effects = client.take_effects()
            weapon_effects = self.spectacle.update(client, frame, effects)
            self.soundscape.add_events(
                mixes[-1], frame, effects, client.take_events() + weapon_effects
            )
            self.soundscape.add_sounds(mixes[-1], frame, 1 / 60)
        return mixes


def cues(mixes):
    return [one_shot.clip for mix in mixes for one_shot in mix.one_shots]


def loops(mixes):
    return {clip for mix in mixes for _, clip in mix.loops}


def test_no_clip_clips_or_clicks_and_each_has_its_place_in_the_mix():
    clips = make_clips()
    assert {name.split()[-1] for name in clips} == set(FALLOFFS)
    for name, clip in clips.items():
        samples = clip.samples
        assert 0.5 < np.abs(samples).max() < 1, name
        assert abs(samples.mean()) < 0.01, name
        if clip.loops:
            bends = np.abs(np.diff(np.concatenate((samples[-2:], samples)), 2))
            assert bends[:2].max() <= np.quantile(bends, 0.995), name
        else:
            assert samples[0] == samples[-1] == 0, name


def test_a_horn_sounds_for_as_long_as_it_is_held():
    listener = Ear()
    listener.drive()
    for held in (True, False):
        listener.player.input = Input(horn=held)
        assert ("horn" in loops(listener.hear(0.2)[-1:])) == held


def test_an_engine_rises_with_speed_and_drops_at_each_change_of_gear():
    listener = Ear()
    car = listener.drive()
    idle = listener.hear(0.2)[-1].loops
    listener.player.input = Input(throttle=1)
    mixes = listener.hear(6)
    pitches = [mix.loops[car, "car note"].pitch for mix in mixes]
    rising = [after > before for before, after in pairwise(pitches)]
    changes = sum(was and not now for was, now in pairwise(rising))
    assert 2 <= changes <= MOTORS["car"].gears - 1
    assert max(pitches) > 5 * idle[car, "car note"].pitch
    assert mixes[-1].loops[car, "car rasp"].gain > 5 * idle[car, "car rasp"].gain
    assert loops(mixes) == {"car note", "car rasp", "rolling"}


def test_only_a_vehicle_with_a_driver_runs_its_engine_which_is_that_of_its_build():
    listener = Ear()
    listener.world.spawn("van", (0, 12), speed=5)
    driven(listener.world, (8, 0), kind="truck")
    assert loops(listener.hear(0.6)) == {"truck note", "truck rasp", "rolling"}


def test_an_engine_grows_fainter_with_distance_until_it_takes_no_voice():
    listener = Ear()
    car = driven(listener.world, (10, 0), speed=40).id
    heard = [mix.loops.get((car, "car note")) for mix in listener.hear(3.5)[30:]]
    assert heard[0].gain > 2 * heard[60].gain
    assert heard[0].velocity == pytest.approx((40, 0, 0), abs=2)
    assert heard[-1] is None


def test_tyres_squeal_in_a_handbrake_turn():
    listener = Ear()
    listener.drive(speed=20)
    listener.player.input = Input(steer=1, handbrake=True)
    assert "skid" in loops(listener.hear(0.5))


@pytest.mark.parametrize("listener", [(14, 5), (14, 60)], ids=["predicted", "interpolated"])
def test_a_crash_is_heard_once_for_each_car_whether_or_not_the_client_simulates_it(listener):
    listener = Ear(listener)
    listener.world.spawn("car", (25, 0))
    driven(listener.world, (0, 0), speed=25)
    assert 1 <= cues(listener.hear(2)).count("crash") <= 2


def test_footsteps_keep_time_with_the_pace():
    listener = Ear()
    assert "step" not in cues(listener.hear(0.5))
    listener.player.input = Input(move_x=0.5)
    strolling = cues(listener.hear(2)).count("step")
    listener.player.input = Input(move_x=1, sprint=True)
    assert 3 <= strolling < cues(listener.hear(2)).count("step") <= 9


def test_getting_into_a_car_opens_and_slams_its_door():
    listener = Ear((0, 1.8))
    listener.world.spawn("car", (0, 0))
    listener.hear(0.5)
    tap(listener.player, "use")
    assert cues(listener.hear(1.2)) == ["latch", "slam"]


def test_a_shot_is_heard_at_the_gun_and_where_it_strikes():
    listener = Ear((0, 0))
    listener.world.spawn("van", (12, 0))
    listener.arm(Item.GUN)
    tap(listener.player, "fire")
    heard = [
        (one_shot.clip, round(one_shot.position[0]))
        for mix in listener.hear(0.5)
        for one_shot in mix.one_shots
    ]
    assert heard == [("shot", 1), ("impact", 9)]


def test_a_rocket_is_launched_roars_and_explodes_once():
    listener = Ear((0, 0))
    listener.world.spawn("van", (25, 0))
    listener.arm(Item.LAUNCHER)
    tap(listener.player, "fire")
    mixes = listener.hear(1.2)
    assert [one_shot for one_shot in cues(mixes) if one_shot in ("launch", "blast")] == [
        "launch",
        "blast",
    ]
    assert "rocket" in loops(mixes)
    assert "rocket" not in loops(mixes[-1:])


def test_a_tyre_pops_once_and_then_flaps():
    listener = Ear()
    listener.world.spawn("nail_strip", (15, 0))
    listener.drive(speed=15)
    listener.player.input = Input(throttle=0.5)
    mixes = listener.hear(2)
    assert 1 <= cues(mixes).count("pop") <= 2
    assert "flap" in loops(mixes[-1:])


def test_a_burning_car_crackles_and_its_engine_has_stopped():
    listener = Ear()
    driven(listener.world, (6, 0)).condition = Condition.BURNING
    assert loops(listener.hear(0.5)[-5:]) == {"fire"}


def test_a_door_is_heard_to_open_and_shut_and_an_alarm_for_as_long_as_it_is_raised():
    listener = Ear()
    door = listener.world[listener.world.spawn("door", (3, 0), is_open=True)]
    camera = listener.world[listener.world.spawn("camera", (20, 0, 3))]
    assert cues(listener.hear(0.4)) == []
    door.is_open, camera.alarm = False, True
    mixes = listener.hear(0.4)
    assert (cues(mixes), loops(mixes)) == (["slam"], {"alarm"})
    door.is_open, camera.alarm = True, False
    mixes = listener.hear(0.4)
    assert (cues(mixes), loops(mixes[-1:])) == (["latch"], set())
