"""The window in which a recording is watched, and its main loop."""

import math
import time
from collections.abc import Callable
from contextlib import closing
from typing import cast

from panda3d.core import GraphicsWindow, WindowProperties

from wingmirror.chat import printable
from wingmirror.engine import Effect, World
from wingmirror.engine.recording.playback import Playback
from wingmirror.engine.recording.reader import format_time
from wingmirror.presentation.buttons import CLICK
from wingmirror.presentation.declaration import presentation_of
from wingmirror.viewer import replay
from wingmirror.viewer.audio.game_sounds import open_audio
from wingmirror.viewer.audio.player import AudioPlayer
from wingmirror.viewer.declared_looks import check_files
from wingmirror.viewer.devices import ButtonEvent, ButtonReader, Mouse
from wingmirror.viewer.graphics import RenderTarget, open_window
from wingmirror.viewer.replay import ReplayCamera, ReplayClock, ReplayFrame
from wingmirror.viewer.scene import Scene
from wingmirror.viewer.settings import PlayerSettings
from wingmirror.viewer.ui.layers import UiRoot
from wingmirror.viewer.ui.name_tags import NameTags
from wingmirror.viewer.ui.screens import draw_credit, draw_loading
from wingmirror.viewer.ui.style import BACKDROP

# The shortest frame, and the most real time by which one frame advances the replay, in seconds.
_SHORTEST_FRAME, _LONGEST_FRAME = 1 / 240, 0.25
# The seconds by which each key seeks, and how many times further it goes with Shift.
_SEEKS, _FURTHER = {"arrow_left": -5.0, "arrow_right": 5.0}, 12
_STEPS = {",": -1 / 30, ".": 1 / 30}
# A seek of more seconds than this puts the camera straight behind the player again.
_CUT = 1.0
_SPEEDS = {"arrow_down": -1, "arrow_up": 1}


def run_replay(
    playback: Playback, world: World, settings: PlayerSettings, say: Callable[[str], None]
) -> None:
    """Show a recording until the user quits. `world` is empty, and only supplies the level."""
    presentation, size = (
        presentation_of(world.game),
        (settings.window.width, settings.window.height),
    )
    check_files(world.game)
    with (
        closing(open_audio(world.game, settings.sound.volume)) as sound,
        closing(open_window(presentation.title_for(world.game), size)) as render_target,
    ):
        if sound.problem:
            say(sound.problem)
        _ReplayWindow(render_target, playback, world, settings, sound).run()


class _ReplayWindow:
    def __init__(
        self,
        render_target: RenderTarget,
        playback: Playback,
        world: World,
        settings: PlayerSettings,
        sound: AudioPlayer,
    ) -> None:
        self._render_target, self._playback = render_target, playback
        self._settings, self._audio = settings, sound
        self._window = window = cast(GraphicsWindow, render_target.output)
        window.set_clear_color(BACKDROP)
        window.set_clear_color_active(True)
        window.set_clear_depth_active(True)
        self._buttons, self._mouse = ButtonReader(window), Mouse(window)
        self._ui_root = UiRoot(window)
        self._tags = NameTags(self._ui_root)
        self._bar, self._progress, self._credit = (self._ui_root.layer() for _ in range(3))
        presentation = presentation_of(world.game)
        self._name = self._title = presentation.title_for(world.game)
        self._scene = Scene(
            render_target, world, presentation, settings.graphics, self._show_building
        )
        self._clock = ReplayClock(playback.duration)
        self._camera = ReplayCamera(playback, world, presentation.camera)
        self._camera.rig.field_of_view = math.radians(settings.graphics.field_of_view)
        self._held: set[str] = set()
        self._is_dragging = self._is_hidden = self._is_quitting = self._was_focused = False

    def run(self) -> None:
        replay_clock, last = self._clock, time.perf_counter()
        while not (self._window.is_closed() or self._is_quitting):
            now = time.perf_counter()
            dt, last = min(now - last, _LONGEST_FRAME), now
            shown = replay_clock.seconds
            self._read_devices(dt)
            if replay_clock.seconds != shown:
                self._audio.silence()
            if abs(replay_clock.seconds - shown) > _CUT:
                self._camera.cut()
            start = replay_clock.seconds
            replay_clock.advance(0.0 if self._is_dragging else dt)
            self._draw(start, dt)
            time.sleep(max(now + _SHORTEST_FRAME - time.perf_counter(), 0))

    def _show_building(self, share: float) -> None:
        self._ui_root.fit(self._settings.window.scale)
        self._bar.show(draw_loading, self._name, "Building the level", share)
        self._render_target.render()

    def _read_devices(self, dt: float) -> None:
        for event in self._buttons.events():
            if isinstance(event, ButtonEvent) and event.down:
                self._held.add(event.button)
                self._press(event.button, event.repeated)
            elif isinstance(event, ButtonEvent):
                self._held.discard(event.button)
        focused = self._window.get_properties().get_foreground()
        if self._was_focused and not focused:
            # The window has lost focus, so it will not be told when the held buttons are released.
            self._held.clear()
            self._buttons.forget()
            self._mouse.release()
        self._was_focused = focused
        if self._is_dragging:
            self._clock.seek((self._share_pointed_at() or 0) * self._clock.duration)
            self._is_dragging = CLICK in self._held

        held, mouse, (left, down) = self._held, self._settings.mouse, self._mouse.turn()
        down *= -1 if mouse.invert else 1
        self._camera.turn(left * mouse.sensitivity, down * mouse.sensitivity)
        ahead, right, up = ((more in held) - (less in held) for more, less in ("ws", "da", "eq"))
        self._camera.fly(ahead, right, up, "shift" in held, dt)

    def _share_pointed_at(self) -> float | None:
        ui_root, (x, y) = self._ui_root, self._mouse.position
        level = None if self._is_dragging else y / ui_root.scale
        return replay.share_at(ui_root.width, ui_root.height, x / ui_root.scale, level)

    def _press(self, button: str, repeated: bool) -> None:
        replay_clock, shifted = self._clock, "shift" in self._held
        if button in _SEEKS:
            replay_clock.seek(replay_clock.seconds + _SEEKS[button] * (_FURTHER if shifted else 1))
        elif button in _STEPS:
            replay_clock.paused = True
            replay_clock.seek(replay_clock.seconds + _STEPS[button])
        elif repeated:
            pass
        elif button in _SPEEDS:
            replay_clock.change_speed(_SPEEDS[button])
        elif button in ("home", "end"):
            replay_clock.seek(0.0 if button == "home" else replay_clock.duration)
        elif button == "space":
            replay_clock.toggle()
        elif button == "f":
            self._camera.follow_next(replay_clock.seconds, -1 if shifted else 1)
        elif button == "h":
            self._is_hidden = not self._is_hidden
        elif button == "escape":
            self._is_quitting = not self._mouse.captured
            self._mouse.release()
        elif button == CLICK and not self._mouse.captured:
            self._is_dragging = not self._is_hidden and self._share_pointed_at() is not None
            if not self._is_dragging:
                self._mouse.capture()

    def _draw(self, start: float, dt: float) -> None:
        replay_clock, scene = self._clock, self._scene
        seconds = replay_clock.seconds
        paused = seconds == start
        look = self._camera.look(seconds, dt if paused else seconds - start, paused)
        effects, events = self._playback.effects_and_events(start, seconds)
        scene.add_events(look.frame, effects, events)
        # Some of what is drawn, such as a traffic light, follows from the tick alone.
        scene.stage.world.tick = self._playback.tick_at(seconds)
        scene.update(look.frame, look.view, look.focus, seconds)
        self._play_audio(look, dt, effects, events)
        self._show_controls(look)
        self._render_target.render()

    def _play_audio(
        self, look: ReplayFrame, dt: float, effects: list[Effect], events: list[object]
    ) -> None:
        if self._clock.paused or self._clock.speed != 1 or self._is_dragging:
            self._audio.silence()
        else:
            self._audio.update(look.frame, look.view, dt, look.target, effects, events)

    def _show_controls(self, look: ReplayFrame) -> None:
        replay_clock, following = self._clock, self._camera.following
        players = self._playback.players(replay_clock.seconds)
        away = "" if following in players.values() else " (away)"
        words = (
            f"{format_time(replay_clock.seconds)} / {format_time(replay_clock.duration)}",
            f"{'Paused' if replay_clock.paused else 'Playing'} at {replay_clock.speed:g}x",
            "Free camera" if following is None else f"Following {printable(following)}{away}",
        )
        if (title := " - ".join((self._name, *words))) != self._title:
            self._title = title
            self._window.request_properties(WindowProperties(title=title))
        self._ui_root.fit(self._settings.window.scale)
        shown, credit = not self._is_hidden, self._scene.stage.credit
        self._credit.show_if(credit, draw_credit, credit)
        self._bar.show_if(shown, replay.draw_bar, *words)
        share = replay_clock.seconds / replay_clock.duration if replay_clock.duration else 1.0
        self._progress.show_if(shown, replay.draw_progress, round(share, 3))
        others = {
            number: (name, drawn.position, self._playback.game.kind(drawn.kind))
            for number, name in players.items()
            if shown and name != following and (drawn := look.frame.get(number))
        }
        self._tags.choose(look.view, self._scene.raycast, others)
        self._tags.show(look.frame, self._scene.project)
