"""The controls for watching a recording: its clock and its camera."""

import numpy as np
import pytest
from recordings import SAMPLE, opened
from stories import flat

from wingmirror.city.game import CITY
from wingmirror.engine import World
from wingmirror.engine.recording.playback import Playback
from wingmirror.presentation import Chase
from wingmirror.viewer.replay import ReplayCamera, ReplayClock


@pytest.fixture(scope="module")
def world():
    return World(CITY, flat(), authoritative=False)


@pytest.fixture
def camera(world):
    return ReplayCamera(Playback(opened(SAMPLE.read_bytes()), CITY), world, Chase())


def test_a_replay_pauses_at_its_end_and_plays_again_from_its_start():
    replay_clock = ReplayClock(10)
    replay_clock.change_speed(2)
    replay_clock.advance(1)
    assert replay_clock.seconds == 4
    replay_clock.advance(2)
    assert (replay_clock.seconds, replay_clock.paused) == (10, True)
    replay_clock.toggle()
    assert (replay_clock.seconds, replay_clock.paused) == (0, False)


def test_the_first_player_is_followed_on_foot_and_then_in_their_vehicle(camera):
    assert camera.look(0, 0).target is None
    for seconds, kind in ((0.5, "person"), (20, "van")):
        look = camera.look(seconds, 0)
        assert (camera.following, look.frame[look.target].kind) == ("ann", kind)
        assert np.linalg.norm(look.view.eye - look.frame[look.target].position) < 12


def test_a_player_who_has_left_is_picked_up_again_on_going_back(camera):
    camera.look(3, 0)
    camera.follow_next(3)
    there = camera.look(3, 0)
    gone = camera.look(10, 0)
    assert (camera.following, gone.target) == ("bob", None)
    assert (gone.view.eye == there.view.eye).all()
    assert camera.look(3, 0).target == there.target


def test_the_free_camera_sets_off_from_the_chase_cameras_place_and_flies_where_it_looks(camera):
    start = camera.look(1, 0).view
    camera.fly(1, 0, 0, False, 0.001)
    camera.turn(np.pi / 2, 0)
    camera.fly(1, 0, 0, False, 1)
    end = camera.look(20, 0)
    assert (camera.following, end.target) == (None, None)
    assert end.view.forward[:2] == pytest.approx((-start.forward[1], start.forward[0]))
    assert end.view.eye - start.eye == pytest.approx(14 * end.view.forward, abs=0.02)
