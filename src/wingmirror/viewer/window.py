"""The game's window and its main loop: read input, poll the network, draw."""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager
from typing import cast

from panda3d.core import GraphicsWindow, WindowProperties

from wingmirror.engine import Client, Effect, Game
from wingmirror.engine.runtime.heap import freeze_heap
from wingmirror.ops.host_requests import HostRequest, HostState
from wingmirror.presentation.declaration import presentation_of
from wingmirror.viewer.audio.game_sounds import open_audio
from wingmirror.viewer.audio.player import AudioPlayer
from wingmirror.viewer.declared_looks import check_files
from wingmirror.viewer.graphics import RenderTarget, open_window
from wingmirror.viewer.input_router import InputRouter
from wingmirror.viewer.plugins import RenderedFrame
from wingmirror.viewer.renderer import Renderer
from wingmirror.viewer.settings import Preferences
from wingmirror.viewer.ui.host_menu import HostMenu

# This limits the frame rate where there is no vsync, or on a monitor that is faster still.
_SHORTEST_FRAME = 1 / 240
# With nothing to draw, the loop only has to keep the connection alive.
_IDLE_FRAME = 1 / 60
# While a server starts, these are the seconds between frames, and the seconds before the wait is
# explained.
_WAITING_FRAME, _SLOW_START = 0.25, 3.0

# It logs the stages of starting up, which `wingmirror bench startup` times.
_log = logging.getLogger("wingmirror.view")


@contextmanager
def open_game_window(
    game: Game,
    preferences: Preferences,
    say: Callable[[str], None],
    stage: str,
    render_target: RenderTarget | None = None,
) -> Iterator["GameWindow"]:
    """Open the window, showing a loading screen that says `stage` until the game is run.

    `say` prints a line in the terminal. A `render_target` that is given is used, and is left open.
    """
    presentation, wanted = presentation_of(game), preferences.settings.window
    check_files(game)
    with ExitStack() as stack:
        sound = stack.enter_context(closing(open_audio(game, 0.0)))
        if render_target is None:
            opened = open_window(presentation.title_for(game), (wanted.width, wanted.height))
            render_target = stack.enter_context(closing(opened))
        window = stack.enter_context(closing(GameWindow(render_target, game, sound, preferences)))
        window.renderer.ui.menus.say = say
        # Draw twice, because a frame is shown only when the next one begins.
        for _ in range(2):
            window.renderer.draw_loading(stage, 0.0)
        _log.debug("window")
        window.follow_settings()
        yield window


class GameWindow:
    def __init__(
        self, render_target: RenderTarget, game: Game, sound: AudioPlayer, preferences: Preferences
    ) -> None:
        self._audio, self._preferences = sound, preferences
        self._window = cast(GraphicsWindow, render_target.output)
        self.renderer = Renderer(render_target, game, preferences)
        self._input_router = InputRouter(self._window, self.renderer, preferences)
        self._is_fullscreen = self._window.get_properties().get_fullscreen()
        self._reported: set[str] = set()
        self.renderer.on_frame.append(self._play_audio)
        preferences.on_change.append(self.follow_settings)

    def close(self) -> None:
        self._preferences.on_change.remove(self.follow_settings)
        self._input_router.close()
        self.renderer.close()

    def wait_for_server(self, has_started: Callable[[float], bool]) -> bool:
        """Show the loading screen until the server is up. Return False if the window is closed.

        `has_started(seconds)` waits up to that long for the server.
        """
        slow_at = time.perf_counter() + _SLOW_START
        while not has_started(_WAITING_FRAME):
            is_slow = time.perf_counter() > slow_at
            stage = "Starting the server" + ", which is slow the first time" * is_slow
            self.renderer.draw_loading(stage, self.renderer.built_share)
            if self._window.is_closed():
                return False
        return True

    def host(self, ask: Callable[[HostRequest], Future[HostState]]) -> None:
        """Give the player the host's menu. `ask` sends a request to their server."""
        ui = self.renderer.ui
        ui.plugins.append(HostMenu(ui, ask))
        self._input_router.take_close_button()

    def run(self, client: Client, poll: Callable[[], None], invite: str | None) -> None:
        """Play until the player quits, calling `poll` once a frame to send and receive.

        `invite` is what the menu copies for friends, or None if nobody else can join.
        """
        menus = self.renderer.ui.menus
        menus.invite = invite
        last, frames = time.perf_counter(), 0
        while not (self._window.is_closed() or menus.quitting):
            now = time.perf_counter()
            self._input_router.read(client, now, now - last)
            poll()
            if client.ended is not None:
                menus.end(client.ended)
            if client.ready and not frames:
                _log.debug("joined")
            self.renderer.draw(client, now - last)
            frames += client.ready
            if frames == 1:
                self._begin()
            elif frames == 2:
                _log.debug("shown")
            self._report_problems()
            last = now
            is_idle = self._window.get_properties().get_minimized() or not client.ready
            shortest = _IDLE_FRAME if is_idle or menus.is_final else _SHORTEST_FRAME
            time.sleep(max(now + shortest - time.perf_counter(), 0))

    def _begin(self) -> None:
        freeze_heap()
        if self._preferences.take_first_help():
            self.renderer.ui.menus.help()

    def _play_audio(
        self, rendered: RenderedFrame, dt: float, effects: list[Effect], events: list[object]
    ) -> None:
        if rendered.client.ended is None:
            self._audio.update(
                rendered.frame, rendered.view, dt, rendered.target.id, effects, events
            )
        elif self._audio.volume:
            self._audio.volume = 0

    def _report_problems(self) -> None:
        """Report each problem with the settings or audio once, on screen and in the terminal."""
        for problem in (self._preferences.problem, self._audio.problem):
            if problem and problem not in self._reported:
                self._reported.add(problem)
                self.renderer.ui.notify(problem)
                self.renderer.ui.menus.say(problem)

    def follow_settings(self) -> None:
        """Apply the settings for volume and full screen."""
        settings = self._preferences.settings
        self._audio.volume = settings.sound.volume
        if settings.window.fullscreen != self._is_fullscreen:
            self._is_fullscreen = whole = settings.window.fullscreen
            pipe, size = self._window.get_pipe(), (settings.window.width, settings.window.height)
            if whole:
                size = pipe.get_display_width(), pipe.get_display_height()
            self._window.request_properties(WindowProperties(fullscreen=whole, size=size))
