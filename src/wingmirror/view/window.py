"""The game's window and its loop."""

import time
from collections.abc import Callable
from typing import cast

from panda3d.core import GraphicsWindow

from wingmirror.client.client import Client
from wingmirror.view.controls import Controls
from wingmirror.view.devices import CLICK, Buttons, Mouse
from wingmirror.view.graphics import Surface, open_window
from wingmirror.view.picture import Picture

_TITLE = "Wingmirror"
_SIZE = (1280, 720)
# This binds only where there is no vsync, or on a faster monitor than this.
_SHORTEST_FRAME = 1 / 165
# With nothing to draw, there is only the connection to keep up.
_MINIMISED_FRAME = 1 / 60


def run_window(client: Client, poll: Callable[[], None]) -> None:
    """Plays until the window is closed or the client has ended. `poll` is called once a frame."""
    surface = open_window(_TITLE, _SIZE)
    try:
        _Window(surface, client).run(poll)
    finally:
        surface.close()


class _Window:
    def __init__(self, surface: Surface, client: Client) -> None:
        self._client = client
        self._window = cast(GraphicsWindow, surface.output)
        self._picture = Picture(surface)
        self._buttons, self._mouse = Buttons(self._window), Mouse(self._window)
        self._controls = Controls()
        self._focused = False
        self._quitting = False

    def run(self, poll: Callable[[], None]) -> None:
        # This stays up while the level is built. Twice, as a frame is shown when the next begins.
        for _ in range(2):
            self._picture.draw_joining()
        last = time.perf_counter()
        while not self._window.is_closed():
            self._read_devices()
            now = time.perf_counter()
            poll()
            if self._quitting or self._client.ended is not None:
                return
            if self._client.ready:
                self._feel_crashes()
            self._picture.draw(self._client, now - last, self._mouse.captured)
            last = now
            minimised = self._window.get_properties().get_minimized()
            shortest = _MINIMISED_FRAME if minimised else _SHORTEST_FRAME
            time.sleep(max(now + shortest - time.perf_counter(), 0))

    def _read_devices(self) -> None:
        camera = self._picture.camera
        camera.look(*self._mouse.turn())
        for button, down in self._buttons.changes():
            self._on_button(button, down)
            # After each change and not just the last, so that the client latches a brief tap.
            self._client.input = self._controls.input(camera.yaw)

        focused = self._window.get_properties().get_foreground()
        if self._focused and not focused:
            # The releases will go to some other window.
            self._controls.release_all()
            self._mouse.release()
        self._focused = focused
        self._client.input = self._controls.input(camera.yaw)

    def _on_button(self, button: str, down: bool) -> None:
        if not down:
            self._controls.release(button)
        elif button == CLICK:
            self._mouse.capture()
        elif self._controls.press(button) and button == "escape":
            self._quitting = not self._mouse.captured
            self._mouse.release()

    def _feel_crashes(self) -> None:
        client = self._client
        for name, entity, strength in client.take_effects():
            if name == "crash" and entity in (client.character, client.controlled):
                self._picture.camera.shake(strength)
