"""The game's window and its loop."""

import time
from collections.abc import Callable
from typing import cast

from panda3d.core import GraphicsWindow, WindowProperties

from wingmirror.client.client import Client
from wingmirror.engine import Effect
from wingmirror.live.heap import freeze_heap
from wingmirror.view.graphics import Surface, open_window
from wingmirror.view.hands import Hands
from wingmirror.view.picture import Picture
from wingmirror.view.preferences import Preferences
from wingmirror.view.screens.hud import Shown
from wingmirror.view.sound.sound import Sound

_TITLE = "Wingmirror"
# This binds only where there is no vsync, or on a faster monitor than this.
_SHORTEST_FRAME = 1 / 240
# With nothing to draw, there is only the connection to keep up.
_IDLE_FRAME = 1 / 60


def run_window(
    client: Client,
    poll: Callable[[], None],
    preferences: Preferences,
    invite: str | None,
    say: Callable[[str], None],
) -> None:
    """Plays until the player quits. `poll` is called once a frame.

    `invite` is the one to pass on to friends, and `say` writes a line to the terminal.
    """
    wanted = preferences.settings.window
    surface = open_window(_TITLE, (wanted.width, wanted.height))
    try:
        window = _Window(surface, client, preferences)
        window.picture.screens.menus.invite, window.picture.screens.menus.say = invite, say
        try:
            window.run(poll)
        finally:
            window.close()
    finally:
        surface.close()


class _Window:
    def __init__(self, surface: Surface, client: Client, preferences: Preferences) -> None:
        self._client, self._preferences = client, preferences
        self._window = cast(GraphicsWindow, surface.output)
        self.picture = Picture(surface, preferences)
        self._hands = Hands(self._window, self.picture, preferences)
        self._sound: Sound | None = None
        self._is_fullscreen = False
        self._reported: set[str] = set()
        self.picture.on_frame.append(self._play_sound)
        preferences.on_change.append(self._follow_settings)

    def run(self, poll: Callable[[], None]) -> None:
        client, menus = self._client, self.picture.screens.menus
        self._follow_settings()
        # This stays up while the level is built. Twice, as a frame is shown when the next begins.
        for _ in range(2):
            self.picture.draw_loading("Joining", 0.0)
        last = time.perf_counter()
        while not (self._window.is_closed() or menus.quitting):
            now = time.perf_counter()
            self._hands.read(client, now, now - last)
            poll()
            if client.ended is not None:
                menus.end(client.ended)
            self.picture.draw(client, now - last)
            if client.ready and self._sound is None:
                self._begin()
            self._report_problems()
            last = now
            is_idle = self._window.get_properties().get_minimized() or not client.ready
            shortest = _IDLE_FRAME if is_idle or menus.is_final else _SHORTEST_FRAME
            time.sleep(max(now + shortest - time.perf_counter(), 0))

    def close(self) -> None:
        if self._sound is not None:
            self._sound.close()

    def _begin(self) -> None:
        freeze_heap()
        settings = self._preferences.settings
        self._sound = Sound(self._client.world.game.kinds, settings.sound.volume)
        if settings.window.help_at_start:
            self.picture.screens.menus.help(self._client)
            self._preferences.change("window", help_at_start=False)

    def _play_sound(
        self, shown: Shown, dt: float, effects: list[Effect], events: list[object]
    ) -> None:
        if self._sound is None:
            return
        if self._client.ended is None:
            self._sound.update(shown.frame, shown.view, dt, shown.subject.id, effects, events)
        elif self._sound.volume:
            self._sound.volume = 0

    def _report_problems(self) -> None:
        """Each once, in the window and in the terminal."""
        for problem in (self._preferences.problem, self._sound and self._sound.problem):
            if problem and problem not in self._reported:
                self._reported.add(problem)
                self.picture.screens.notify(problem)
                self.picture.screens.menus.say(problem)

    def _follow_settings(self) -> None:
        settings = self._preferences.settings
        if self._sound is not None:
            self._sound.volume = settings.sound.volume
        if settings.window.fullscreen != self._is_fullscreen:
            self._is_fullscreen = whole = settings.window.fullscreen
            pipe, size = self._window.get_pipe(), (settings.window.width, settings.window.height)
            if whole:
                size = pipe.get_display_width(), pipe.get_display_height()
            self._window.request_properties(WindowProperties(fullscreen=whole, size=size))
