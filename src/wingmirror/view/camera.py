"""The chase camera: where the eye is, given what it follows and how the player has turned it."""

import math
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from wingmirror.world.world import Effect

Vector = tuple[float, float, float]
# How far a ray gets, from an origin along a direction, up to a limit.
Clearance = Callable[[Vector, Vector, float], float]

_REST_PITCH = 0.16
_PITCH_RANGE = (-0.45, 1.3)
_WALL_MARGIN = 0.45
_NEAREST = 0.4
_FIELD_OF_VIEW, _FIELD_AT_SPEED, _FULL_SPEED = math.radians(52), math.radians(64), 45.0

# A subject that strays from its path by more than the first has hopped, as into a seat, and by
# more than the second has been teleported.
_HOP, _TELEPORT = 0.6, 12.0

# Rates are for each second, and applied as exponentials so that the frame rate does not matter.
_GLIDE_RATE, _BOB_RATE, _SWING_RATE, _RECOVER_RATE, _SHAKE_RATE = 4.0, 9.0, 3.5, 3.0, 6.0
_SWING_DELAY = 1.2
_SWING_SPEEDS = (0.5, 7.0)
_SHAKE_ANGLE = 0.03


@dataclass(frozen=True, slots=True)
class Subject:
    """What the camera follows. It looks at a point `height` above it, from `distance` away."""

    id: int
    position: np.ndarray
    velocity: np.ndarray
    heading: float
    height: float
    distance: float
    is_vehicle: bool


@dataclass(frozen=True, slots=True)
class View:
    """One frame's camera. `forward` has unit length, and the field of view is vertical."""

    eye: np.ndarray
    forward: np.ndarray
    field_of_view: float

    @staticmethod
    def towards(eye: ArrayLike, target: ArrayLike, field_of_view: float = _FIELD_OF_VIEW) -> "View":
        ray = np.subtract(target, eye, dtype=float)
        return View(np.array(eye, float), ray / np.linalg.norm(ray), field_of_view)


class ChaseCamera:
    def __init__(self) -> None:
        self.yaw = 0.0
        # Whether it looks over the shoulder of a subject on foot.
        self.aiming = False
        self.pitch = _REST_PITCH
        self._subject: Subject | None = None
        self._seconds = 0.0
        self._looked_at = -math.inf
        # How far the point looked at still is from where it belongs.
        self._glide = np.zeros(3)
        self._bob = 0.0
        self._distance = 0.0
        self._pulled_in = 0.0
        self._field = _FIELD_OF_VIEW
        self._shake = 0.0

    def look(self, left: float, down: float) -> None:
        """Turns the camera by these angles, and holds off its swing for a moment."""
        if left or down:
            self.yaw += left
            self.pitch = min(max(self.pitch + down, _PITCH_RANGE[0]), _PITCH_RANGE[1])
            self._looked_at = self._seconds

    def cut(self) -> None:
        """Makes the next view start afresh, behind its subject."""
        self._subject = None

    def shake(self, strength: float) -> None:
        self._shake = max(self._shake, strength)

    def feel(
        self, effects: Iterable[Effect], events: Iterable[object], own: Container[int | None]
    ) -> None:
        """Shakes for what has happened to the player's own entities."""
        for effect in effects:
            if effect.name == "crash" and effect.entity in own:
                self.shake(effect.strength)

    def follow(self, subject: Subject, dt: float, clearance: Clearance) -> View:
        self._seconds += dt
        self._track(subject, dt)
        speed = float(np.linalg.norm(subject.velocity[:2])) if subject.is_vehicle else 0.0
        self._swing(subject.heading, speed, dt)

        glide = _closed(_GLIDE_RATE, dt)
        self._distance += (subject.distance - self._distance) * glide
        field = float(np.interp(speed, (0, _FULL_SPEED), (_FIELD_OF_VIEW, _FIELD_AT_SPEED)))
        self._field += (field - self._field) * glide

        pivot = subject.position + self._glide + (0, 0, subject.height + self._bob)
        backward = -_direction(self.yaw, self.pitch)
        reach = self._distance + _WALL_MARGIN
        blocked = reach - clearance(_vector(pivot), _vector(backward), reach)
        # In at once, so that the eye is never inside a wall, but gently out again.
        self._pulled_in = max(blocked, self._pulled_in * math.exp(-_RECOVER_RATE * dt))
        eye = pivot + backward * max(self._distance - self._pulled_in, _NEAREST)

        self._shake *= math.exp(-_SHAKE_RATE * dt)
        left, down = (_SHAKE_ANGLE * self._shake * math.sin(self._seconds * w) for w in (43, 57))
        return View(eye, _direction(self.yaw + left, self.pitch + down), self._field)

    def _track(self, subject: Subject, dt: float) -> None:
        last, self._subject = self._subject, subject
        if last is None:
            self._snap(subject)
            return
        step = subject.position - last.position
        stray = step - subject.velocity * dt
        # A crash changes the velocity within a frame, which is no hop.
        slack = float(np.linalg.norm(subject.velocity - last.velocity)) * dt
        strayed = float(np.linalg.norm(stray)) - slack
        if strayed > _TELEPORT:
            self._snap(subject)
            return
        if strayed > _HOP or subject.id != last.id:
            self._glide -= np.add(stray, (0, 0, subject.height - last.height))
        elif dt > 0:
            # Trailing in height takes the edge off kerbs, jumps and suspension.
            settled = -step[2] / dt / _BOB_RATE
            self._bob += (settled - self._bob) * _closed(_BOB_RATE, dt)
        self._glide *= math.exp(-_GLIDE_RATE * dt)

    def _snap(self, subject: Subject) -> None:
        self.yaw, self.pitch = subject.heading, _REST_PITCH
        self._distance = subject.distance
        self._glide = np.zeros(3)
        self._bob = self._pulled_in = 0.0

    def _swing(self, heading: float, speed: float, dt: float) -> None:
        if self._seconds - self._looked_at < _SWING_DELAY:
            return
        share = _closed(float(np.interp(speed, _SWING_SPEEDS, (0, _SWING_RATE))), dt)
        self.yaw += math.remainder(heading - self.yaw, math.tau) * share
        self.pitch += (_REST_PITCH - self.pitch) * share


def _closed(rate: float, dt: float) -> float:
    """The share of a gap that closes in `dt`."""
    return 1 - math.exp(-rate * dt)


def _direction(yaw: float, pitch: float) -> np.ndarray:
    level = math.cos(pitch)
    return np.array([math.cos(yaw) * level, math.sin(yaw) * level, -math.sin(pitch)])


def _vector(array: np.ndarray) -> Vector:
    x, y, z = array.tolist()
    return x, y, z
