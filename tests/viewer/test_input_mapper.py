import math
from dataclasses import dataclass, replace

import pytest
from arena import ARENA, Mood

from wingmirror.engine import choice, real
from wingmirror.presentation import Action, Aim, Axis, Presentation
from wingmirror.viewer.controls import Controls, Sticks
from wingmirror.viewer.input_mapper import InputMapper
from wingmirror.viewer.settings import Preferences


@dataclass(frozen=True)
class Keys:
    flaps: float = real(0, 40, default=10)
    brake: float = real(0, 2)
    yaw: float = real(-math.pi, math.pi)
    mood: Mood = choice(Mood.CALM)


BINDINGS = {
    "flaps": Axis(Action("More", "w"), Action("Less", "s"), "down"),
    "brake": Action("Brake", "b"),
    "yaw": Aim(),
    "mood": Action("Mood", "m"),
}
GAME = replace(ARENA, input=Keys)


@pytest.fixture
def controls():
    return Controls(Preferences(Presentation(bindings=BINDINGS).actions_for(GAME)))


def test_numbers_go_from_their_defaults_to_the_ends_of_their_ranges(controls):
    read = InputMapper(GAME, BINDINGS).input_of
    assert read(controls, 0) == Keys()
    controls.sticks = Sticks(forward=-0.5)
    assert read(controls, 0).flaps == 25
    controls.press("s")
    controls.press("b")
    assert read(controls, 0) == Keys(flaps=0, brake=2)


def test_an_aim_stays_in_range_however_far_the_camera_has_turned(controls):
    keys = InputMapper(GAME, BINDINGS).input_of(controls, 0, (5 * math.tau - 1, 0))
    assert keys.yaw == pytest.approx(-1)


def test_each_press_steps_a_choice_once_and_it_stays(controls):
    read, moods = InputMapper(GAME, BINDINGS).input_of, []
    for step in (controls.press, controls.press, controls.release, controls.press):
        step("m")
        moods.append(read(controls, 0).mood)
    assert moods == [Mood.CROSS, Mood.CROSS, Mood.CROSS, Mood.CALM]
