"""Routes the player's keys, mouse and gamepad to the UI, the camera or the client's input.

The UI is offered each button first. What it does not take counts as held, and the held actions
become the input that the client sends to the server and predicts with.
"""

import math

from panda3d.core import GraphicsWindow

from wingmirror.engine import Client
from wingmirror.presentation.buttons import CLICK
from wingmirror.viewer.controls import Controls
from wingmirror.viewer.devices import CLOSE_REQUEST, ButtonEvent, ButtonReader, Mouse, key_labels
from wingmirror.viewer.gamepad import Gamepad
from wingmirror.viewer.input_mapper import InputMapper
from wingmirror.viewer.renderer import Renderer
from wingmirror.viewer.settings import Preferences
from wingmirror.viewer.ui.menus import Exit

# The camera turns this many radians a second with the right stick pushed all the way.
_STICK_TURN = 3.2
# Look sensitivity is multiplied by this while aiming.
_AIMING_PACE = 0.55
_LONGEST_FRAME = 0.1


class InputRouter:
    def __init__(
        self, window: GraphicsWindow, renderer: Renderer, preferences: Preferences
    ) -> None:
        self._window, self._renderer, self._preferences = window, renderer, preferences
        self._ui = renderer.ui
        self._ui.keys.printed = key_labels(window)
        self._buttons, self._mouse = ButtonReader(window), Mouse(window)
        self.gamepad = Gamepad()
        game = self._ui.game
        self._mapper = InputMapper(game, self._ui.presentation.bindings_for(game))
        # While the UI is busy, the game gets controls on which nothing is held.
        self._controls, self._idle = self._ui.controls, Controls(preferences)
        self._now, self._aim = 0.0, (0.0, 0.0)
        self._focused = False
        # The mouse is taken only once the player has pressed something in this window.
        self._engaged = False

    def read(self, client: Client, now: float, dt: float) -> None:
        """Read the devices and set `client.input`. Call it once a frame."""
        ui, self._now = self._ui, now
        if (place := self._mouse.moved_to()) is not None:
            ui.point(*place)
        for event in self._buttons.events():
            if isinstance(event, str):
                ui.type(event)
            else:
                self._on_button(client, event)
        if self._buttons.is_asked_to_close:
            self._buttons.is_asked_to_close = False
            ui.menus.leave(Exit.QUIT)

        focused = self._window.get_properties().get_foreground()
        if self._focused and not focused:
            # The window has lost focus, so it will not be told when the held buttons are released.
            self._buttons.forget()
            self._controls.release_all()
            ui.release()
            self._engaged = False
        self._focused = focused
        # A gamepad reports to every window, so its events count only while this one has focus.
        events = list(self.gamepad.events(now, self._preferences.settings.gamepad.dead_zone))
        ui.keys.has_pad = self.gamepad.connected
        if focused:
            self._controls.sticks = self.gamepad.sticks
            for event in events:
                self._on_button(client, event)

        self._look(min(dt, _LONGEST_FRAME))
        if self._engaged and ui.camera.takes_mouse and ui.menu is None and ui.client is not None:
            self._mouse.capture()
        else:
            self._mouse.release()
        self._set_input(client)

    def take_close_button(self) -> None:
        """Have the window's close button do what the menu's Quit does, until this is closed."""
        self._window.set_close_request_event(CLOSE_REQUEST)

    def close(self) -> None:
        self._window.set_close_request_event("")
        self._mouse.release()

    def _on_button(self, client: Client, event: ButtonEvent) -> None:
        button, ui = event.button, self._ui
        if not event.down:
            self._controls.release(button)
            ui.release(button)
        else:
            # The click that takes the mouse must not also fire.
            is_taking = button == CLICK and not self._engaged and ui.camera.takes_mouse
            self._engaged = True
            if button == CLICK:
                ui.point(*self._mouse.position)
            if not ui.press(button, event.repeated) and not is_taking:
                self._controls.press(button)
        # Set the input after every event, so that the client sees even a tap within one frame.
        self._set_input(client)

    def _look(self, dt: float) -> None:
        settings, camera = self._preferences.settings, self._renderer.camera
        sticks, turn = self._controls.sticks, self._mouse.turn()
        if self._ui.menu is not None:
            return
        # The response is squared, so that a small push is fine enough to aim with.
        push = math.hypot(sticks.look_left, sticks.look_down) * _STICK_TURN * dt
        pushed = sticks.look_left * push, sticks.look_down * push
        for (left, down), device in ((turn, settings.mouse), (pushed, settings.gamepad)):
            pace = device.sensitivity * (_AIMING_PACE if camera.aiming else 1)
            camera.look(left * pace, down * pace * (-1 if device.invert else 1))

    def _set_input(self, client: Client) -> None:
        ui, rendered = self._ui, self._renderer.rendered
        if self._mapper.aims and not ui.busy:
            self._aim = self._aimed() or self._aim
        controls = self._idle if ui.busy else self._controls
        player_input = self._mapper.input_of(controls, ui.camera.yaw, self._aim)
        if rendered is not None:
            for plugin in ui.plugins:
                player_input = plugin.adjust_input(rendered, player_input, self._now)
        client.input = player_input

    def _aimed(self) -> tuple[float, float] | None:
        """Return the yaw and the upward pitch in which the player aims, if they do."""
        camera, rendered, sticks = self._ui.camera, self._renderer.rendered, self._controls.sticks
        if camera.takes_mouse:
            return camera.yaw, -camera.pitch
        if sticks.look_left or sticks.look_down:
            return camera.yaw + math.atan2(sticks.look_left, -sticks.look_down), 0.0
        if rendered is None or self._ui.keys.on_pad:
            return None
        width, height = (max(pixels, 1) for pixels in self._window.get_size())
        x, y = self._mouse.position
        right, up = (2 * x - width) / height, 1 - 2 * y / height
        return rendered.view.heading_to(right, up, rendered.target.position), 0.0
