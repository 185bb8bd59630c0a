import math

import pytest

from wingmirror import Input
from wingmirror.city.game import CITY
from wingmirror.city.presentation.declaration import PRESENTATION
from wingmirror.viewer.controls import Controls
from wingmirror.viewer.input_mapper import InputMapper
from wingmirror.viewer.settings import Preferences

ACTIONS = PRESENTATION.actions_for(CITY)
input_of = InputMapper(CITY, PRESENTATION.bindings).input_of


def holding(*keys):
    controls = Controls(Preferences(ACTIONS))
    for key in keys:
        controls.press(key)
    return controls


@pytest.mark.parametrize("keys", [("w", "a"), ("arrow_up", "arrow_left"), ("w", "arrow_up", "a")])
def test_letters_and_arrows_drive_alike(keys):
    player_input = input_of(holding(*keys), 0)
    assert (player_input.throttle, player_input.steer) == (1, 1)


@pytest.mark.parametrize(
    ("key", "way"), [("w", (0, 1)), ("s", (0, -1)), ("a", (-1, 0)), ("d", (1, 0))]
)
def test_walking_is_relative_to_the_camera(key, way):
    player_input = input_of(holding(key), math.pi / 2)
    assert (player_input.move_x, player_input.move_y) == pytest.approx(way)


def test_walking_diagonally_is_no_faster():
    player_input = input_of(holding("w", "d"), 0.3)
    assert math.hypot(player_input.move_x, player_input.move_y) == pytest.approx(1)


def test_opposite_keys_cancel():
    assert input_of(holding("w", "s", "a", "d"), 0) == Input()


def test_space_both_jumps_and_pulls_the_handbrake():
    assert input_of(holding("space"), 0) == Input(jump=True, handbrake=True)


def test_releasing_everything_leaves_the_input_neutral():
    controls = holding("w", "shift", "e")
    controls.release_all()
    assert input_of(controls, 0) == Input()
