"""A stand-in with the members of Panda3D's InputDevice takes the place of a real pad."""

from types import SimpleNamespace

import pytest

pytest.importorskip("panda3d", reason="the view extra is not installed")

from panda3d.core import GamepadButton, InputDevice

from wingmirror import Input
from wingmirror.city.game import CITY
from wingmirror.city.presentation.declaration import PRESENTATION
from wingmirror.viewer.controls import Controls, Sticks
from wingmirror.viewer.devices import ButtonEvent
from wingmirror.viewer.gamepad import Gamepad
from wingmirror.viewer.input_mapper import InputMapper
from wingmirror.viewer.settings import Preferences

ACTIONS = PRESENTATION.actions_for(CITY)
input_of = InputMapper(CITY, PRESENTATION.bindings).input_of


def pad(*buttons, **axes):
    return SimpleNamespace(
        connected=True,
        poll=lambda: None,
        buttons=[
            SimpleNamespace(handle=getattr(GamepadButton, b)(), pressed=True) for b in buttons
        ],
        axes=[SimpleNamespace(axis=InputDevice.Axis[name], value=v) for name, v in axes.items()],
    )


def wish_of(device):
    gamepad, controls = Gamepad(lambda: device), Controls(Preferences(ACTIONS))
    for event in gamepad.events(0, dead_zone=0.2):
        controls.press(event.button)
    controls.sticks = gamepad.sticks
    return input_of(controls, 0)


def test_with_no_gamepad_nothing_is_pressed_and_nothing_is_printed(capfd):
    gamepad = Gamepad()
    if list(gamepad.events(0, 0.2)) or gamepad.connected:
        pytest.skip("a real gamepad is plugged in")
    assert gamepad.sticks == Sticks()
    assert capfd.readouterr() == ("", "")


def test_a_stick_that_rests_off_centre_does_nothing():
    assert wish_of(pad(left_x=0.12, left_y=-0.12, right_trigger=0.03)) == Input()


def test_the_left_stick_walks_as_far_as_it_is_pushed_and_steers():
    assert wish_of(pad(left_y=0.6)).move_x == pytest.approx(0.5)
    player_input = wish_of(pad(left_x=-1))
    assert (player_input.move_y, player_input.steer, player_input.throttle) == (1, 1, 0)


def test_the_triggers_drive_and_brake():
    assert wish_of(pad(right_trigger=0.525)).throttle == pytest.approx(0.5)
    assert wish_of(pad(left_trigger=1)).throttle == -1
    assert wish_of(pad("rtrigger")).throttle == 1


def test_buttons_act_as_they_are_bound():
    assert wish_of(pad("face_a", "face_x")) == Input(jump=True, handbrake=True, use=True)


def test_a_pad_is_found_when_it_is_plugged_in_and_lets_go_when_it_is_pulled_out():
    plugged = [None]
    gamepad = Gamepad(lambda: plugged[0])
    assert list(gamepad.events(0, 0.2)) == []
    plugged[0] = pad(left_y=-1)
    assert list(gamepad.events(1, 0.2)) == [ButtonEvent("stick_down", True)]
    assert list(gamepad.events(1.1, 0.2)) == []
    assert list(gamepad.events(1.5, 0.2)) == [ButtonEvent("stick_down", True, repeated=True)]
    plugged[0].connected = False
    assert list(gamepad.events(1.6, 0.2)) == [ButtonEvent("stick_down", False)]
    assert gamepad.sticks == Sticks()
