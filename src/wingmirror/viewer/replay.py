"""The controls for watching a recording: its clock, its camera and its seek bar."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wingmirror.engine import Frame, World
from wingmirror.engine.recording.playback import Playback
from wingmirror.presentation import Chase, FirstPerson
from wingmirror.presentation.cameras import Camera
from wingmirror.viewer.camera import CameraView
from wingmirror.viewer.camera_rigs import Targets, rig_for
from wingmirror.viewer.ui import style
from wingmirror.viewer.ui.canvas import LEFT, MIDDLE, RIGHT, Canvas

SPEEDS = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0)

# The free camera's speed (m/s), and how many times faster it is with Shift.
_FLY_SPEED, _FAST_FACTOR = 14.0, 5.0
_STEEPEST = 1.5  # rad
# With nobody to follow, the camera starts here and looks at the middle of the level.
_START = (-45.0, -45.0, 40.0)

# The seek bar's height, greatest width and padding, in points.
_HEIGHT, _WIDEST, _PADDING = 92, 1000, 18
_KEY_HINTS = (
    ("Space", "pause"),
    ("← →", "seek"),
    ("↑ ↓", "speed"),
    ("F", "next player"),
    ("WASD QE", "fly"),
    (", .", "step"),
    ("H", "hide"),
    ("Esc", "quit"),
)


@dataclass(slots=True)
class ReplayClock:
    """The position in a recording, and the speed at which it plays."""

    duration: float
    seconds: float = 0.0
    speed: float = 1.0
    paused: bool = False

    def advance(self, dt: float) -> None:
        if not self.paused:
            self.seek(self.seconds + dt * self.speed)
            self.paused = self.seconds == self.duration

    def seek(self, seconds: float) -> None:
        self.seconds = min(max(seconds, 0.0), self.duration)

    def toggle(self) -> None:
        """Pause or resume. Resuming at the end starts again from the beginning."""
        self.paused = not self.paused
        if not self.paused and self.seconds == self.duration:
            self.seconds = 0.0

    def change_speed(self, notches: int) -> None:
        self.speed = SPEEDS[min(max(SPEEDS.index(self.speed) + notches, 0), len(SPEEDS) - 1)]


class ReplayFrame(NamedTuple):
    """A recorded frame, and the view from which to draw it."""

    frame: Frame
    view: CameraView
    # The point round which entities are drawn, and the id of the entity that is followed.
    focus: np.ndarray
    target: int | None


class ReplayCamera:
    """A camera that either follows a recorded player or flies freely."""

    def __init__(self, playback: Playback, world: World, declared: Camera) -> None:
        # A recording does not say where a player looked.
        declared = Chase() if isinstance(declared, FirstPerson) else declared
        # The followed player is kept by name, because their character can be replaced. The name
        # stays while they are away.
        self.following: str | None = None
        self._playback, self._world = playback, world
        self._targets, self.rig = Targets(playback.game, declared), rig_for(declared)
        middle = np.array((0.0, 0.0, world.ground_z(0, 0)))
        self._view = CameraView.looking_at(middle + _START, middle)
        # Until the viewer chooses, the first player to turn up is followed.
        self._has_chosen = False

    def follow_next(self, seconds: float, step: int = 1) -> None:
        if names := sorted(set(self._playback.players(seconds).values())):
            at = names.index(self.following) + step if self.following in names else 0
            self.following, self._has_chosen = names[at % len(names)], True
            self.cut()

    def free(self) -> None:
        self.following, self._has_chosen = None, True

    def cut(self) -> None:
        self.rig.cut()

    def turn(self, left: float, down: float) -> None:
        self.rig.look(left, down)
        x, y, z = self._view.forward.tolist()
        yaw = math.atan2(y, x) + left
        pitch = min(max(math.atan2(z, math.hypot(x, y)) - down, -_STEEPEST), _STEEPEST)
        level = math.cos(pitch)
        forward = np.array((level * math.cos(yaw), level * math.sin(yaw), math.sin(pitch)))
        self._view = CameraView(self._view.eye, forward, self._view.field_of_view)

    def fly(self, ahead: float, right: float, up: float, fast: bool, dt: float) -> None:
        """Move the free camera. Any movement stops it following a player."""
        if not (ahead or right or up):
            return
        self.free()
        view = self._view
        side = np.array((view.forward[1], -view.forward[0], 0.0))
        way = view.forward * ahead + side / (np.linalg.norm(side) or 1) * right + (0, 0, up)
        eye = view.eye + way * (_FLY_SPEED * (_FAST_FACTOR if fast else 1) * dt)
        self._view = CameraView(eye, view.forward, view.field_of_view)

    def look(self, seconds: float, dt: float, paused: bool = False) -> ReplayFrame:
        """Return the frame at `seconds` into the recording, and the view of it.

        `dt` is the recorded time since the last call, or the real time while `paused`.
        """
        playback, players = self._playback, self._playback.players(seconds)
        if not self._has_chosen:
            self.follow_next(seconds)
        character = next((n for n, name in players.items() if name == self.following), None)
        if character is not None and (motion := playback.motion(seconds, character)):
            number, position, velocity = motion
            velocity *= not paused
            frame = playback.frame(seconds, position.tolist())
            if (target := self._targets.of(frame, number, velocity.tolist())) is not None:
                raycast = self._targets.raycast(frame, target, self._world.static_distance)
                self._view = self.rig.follow(target, dt, raycast)
                return ReplayFrame(frame, self._view, target.position, number)
        view = self._view
        return ReplayFrame(playback.frame(seconds, view.eye.tolist()), view, view.eye, None)


def _track(width: float, height: float) -> tuple[float, float, float]:
    """Return the seek bar's left end, the y of its centre line, and its length."""
    length = min(width - 2 * style.MARGIN, _WIDEST) - 2 * _PADDING
    return (width - length) / 2, height - style.MARGIN - _HEIGHT + 44, length


def share_at(width: float, height: float, x: float, y: float | None) -> float | None:
    """Return the fraction of the seek bar at a point, or None if the point is off the bar.

    While dragging, pass None for `y`, and any point counts as on the bar.
    """
    left, middle, length = _track(width, height)
    if y is not None and (abs(y - middle) > 16 or not -8 < x - left < length + 8):
        return None
    return (x - left) / length


def draw_bar(canvas: Canvas, time: str, pace: str, camera: str) -> None:
    left, y, length = _track(canvas.width, canvas.height)
    canvas.box(left - _PADDING, y - 44, length + 2 * _PADDING, _HEIGHT, style.PLATE)
    for align, words, colour in (
        (LEFT, time, style.INK),
        (MIDDLE, pace, style.ACCENT),
        (RIGHT, camera, style.FRIEND),
    ):
        x = left + length * align
        canvas.text(x, y - 22, words, colour=colour, bold=True, align=align, max_width=length / 3)
    x = left
    for key, action in _KEY_HINTS:
        if x + canvas.key_width(key) + 6 + canvas.measure(action, style.SMALL) > left + length:
            break
        x += canvas.key(x, y + 26, key, style.DIM) + 6
        x += canvas.text(x, y + 26, action, style.SMALL, style.DIM) + 16


def draw_progress(canvas: Canvas, share: float) -> None:
    left, y, length = _track(canvas.width, canvas.height)
    canvas.bar(left, y, length, share, style.ACCENT, style.TRACK)
    canvas.disc(left + length * share, y, 8, style.INK)
