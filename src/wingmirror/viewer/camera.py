"""What every camera has, and the chase camera, which follows a target and keeps out of walls.

The player orbits it with `look`, and it swings back behind a moving vehicle. All smoothing is
exponential in time, so it moves alike at any frame rate. The wall checks use tuples, which are
faster than NumPy arrays of three numbers.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from wingmirror.presentation import DrawnEntity
from wingmirror.vectors import ZERO, Vec

# Given an origin, a direction and a limit, it returns the distance to the first hit, or the limit.
Raycast = Callable[[Vec, Vec, float], float]

# Metres that the eye keeps from a wall beside or above it.
_SIDE_MARGIN = 0.3
# The near plane is normally the first distance away, for depth precision. Next to a wall it may
# come as close as the second.
_NEAR_PLANE, _NEAREST_PLANE = 0.3, 0.01

_REST_PITCH = 0.16
_PITCH_RANGE = (-0.8, 1.3)
# Metres that the eye keeps from a wall behind it.
_WALL_MARGIN = 0.45
# When aiming, the camera is this many metres to the right, lower and back.
_SHOULDER, _AIM_DROP, _AIM_DISTANCE = 0.6, 0.08, 2.3
_AIM_RATE = 14.0
_FIELD_OF_VIEW = math.radians(52)
# The field of view narrows to this share for aiming, and widens by this angle at this speed.
_AIM_ZOOM, _WIDENING, _FULL_SPEED = 42 / 52, math.radians(12), 45.0

# A target that lands further than the first distance from where its velocity leads has hopped, as
# into a seat, and the camera glides after it. Past the second it has teleported, and the camera
# snaps.
_HOP_DISTANCE, _TELEPORT_DISTANCE = 0.6, 12.0

# Smoothing rates, per second.
_GLIDE_RATE, _BOB_RATE, _SWING_RATE, _RECOVER_RATE, _SHAKE_RATE = 4.0, 9.0, 3.5, 3.0, 6.0
# Seconds after the player last turned the camera before it swings back behind a vehicle.
_SWING_DELAY = 1.2
# The swing starts at the first speed, and is at full rate from the second (m/s).
_SWING_SPEEDS = (0.5, 7.0)
# After getting in, the camera turns to behind the vehicle at up to this many radians a second,
# which it takes this many seconds to reach.
_BOARDING_TURN, _BOARDING_RAMP = 2.2, 0.5
_SHAKE_ANGLE = 0.03


@dataclass(frozen=True, slots=True)
class CameraTarget:
    """What the camera follows. It looks at a point `height` above it, from `distance` away."""

    id: int
    position: np.ndarray
    velocity: np.ndarray
    heading: float
    height: float
    distance: float
    # Whether the camera swings behind it as it moves.
    is_vehicle: bool
    # The same as it is drawn, and the player's character, which may be riding in it.
    entity: DrawnEntity | None = None
    character: DrawnEntity | None = None
    # The height of the part of it that is kept in sight, if that is below the point looked at.
    kept_height: float = math.inf


@dataclass(frozen=True, slots=True)
class CameraView:
    """The camera in one frame. `forward` has unit length, and the field of view is vertical."""

    eye: np.ndarray
    forward: np.ndarray
    field_of_view: float

    @staticmethod
    def looking_at(
        eye: ArrayLike, target: ArrayLike, field_of_view: float = _FIELD_OF_VIEW
    ) -> "CameraView":
        ray = np.subtract(target, eye, dtype=float)
        return CameraView(np.array(eye, float), ray / np.linalg.norm(ray), field_of_view)

    def heading_to(self, right: float, up: float, start: np.ndarray) -> float:
        """Return the heading from `start` to what is level with it at a place on the screen.

        The place is measured from the centre, in halves of the screen's height.
        """
        x, y, z = self.forward.tolist()
        yaw, down = math.atan2(y, x) if x or y else math.pi / 2, math.atan2(-z, math.hypot(x, y))
        across, above = direction_of(yaw - math.pi / 2, 0), direction_of(yaw, down - math.pi / 2)
        aside = np.multiply(across, right) + np.multiply(above, up)
        ray = self.forward + aside * math.tan(self.field_of_view / 2)
        drop = start[2] - self.eye[2]
        # A ray that never comes level with the start gives its own heading.
        way = self.eye + ray * (drop / ray[2]) - start if drop * ray[2] > 0 else ray
        return math.atan2(way[1], way[0])

    def cull(
        self, points: np.ndarray, half_angle: float, margin: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each point's distance from the eye, and a mask of those that may be in view.

        A point counts if it is within `margin` metres of the cone of this half angle.
        """
        rays = points - self.eye
        squares, ahead = (rays * rays) @ np.ones(3), rays @ self.forward
        aside = np.sqrt(np.abs(squares - ahead * ahead))
        return np.sqrt(squares), aside * math.cos(half_angle) - ahead * math.sin(
            half_angle
        ) < margin


class CameraRig(ABC):
    """A camera that follows a target. Call `follow` once a frame."""

    # Whether the mouse turns it, or else is left free to point; and whether it is in the character.
    takes_mouse, is_inside = True, False

    def __init__(self) -> None:
        # The heading in which it looks, and the angle downward.
        self.yaw = self.pitch = 0.0
        # The player's setting, which a camera may vary.
        self.field_of_view = _FIELD_OF_VIEW
        # Whether the player is aiming, for which a chase camera looks over the shoulder.
        self.aiming = False
        # Whether a chase camera is to look back past its target, without changing `yaw`.
        self.looks_behind = False
        self.target: CameraTarget | None = None
        self._shake = 0.0

    def look(self, left: float, down: float) -> None:  # noqa: B027
        """Turn the camera by these angles, if the player can turn it."""

    def cut(self) -> None:
        """Make the next view jump straight to its target, with no smoothing."""
        self.target = None

    def shake(self, strength: float) -> None:
        """Shake a chase camera, with a strength from 0 to 1 that dies away."""
        self._shake = max(self._shake, strength)

    @abstractmethod
    def follow(self, target: CameraTarget, dt: float, raycast: Raycast) -> CameraView:
        """Advance the camera by `dt` seconds, and return this frame's view."""


class ChaseCamera(CameraRig):
    """A third-person camera."""

    def __init__(self) -> None:
        super().__init__()
        self.pitch = _REST_PITCH
        self._seconds = 0.0
        self._boarded_at: float | None = None
        self._looked_at = -math.inf
        # The offset of the point looked at from where it belongs, which decays after a hop.
        self._glide = np.zeros(3)
        self._bob = 0.0
        self._distance = 0.0
        self._pulled_in = 0.0
        self._widening = 0.0
        # The blend from 0, behind the target, to 1, over its shoulder.
        self._aim = 0.0

    def look(self, left: float, down: float) -> None:
        """Turn the camera by these angles, and delay its swing back behind the target."""
        if left or down:
            self.yaw += left
            self.pitch = min(max(self.pitch + down, _PITCH_RANGE[0]), _PITCH_RANGE[1])
            self._looked_at, self._boarded_at = self._seconds, None

    def follow(self, target: CameraTarget, dt: float, raycast: Raycast) -> CameraView:
        self._seconds += dt
        self._track(target, dt)
        speed = math.hypot(*target.velocity[:2]) if target.is_vehicle else 0.0
        self._swing(target.heading, speed, dt)
        self._turn_behind(target.heading, dt)

        glide = _ease(_GLIDE_RATE, dt)
        self._distance += (target.distance - self._distance) * glide
        self._widening += (_WIDENING * min(speed / _FULL_SPEED, 1) - self._widening) * glide
        field = self.field_of_view + self._widening

        self._aim += ((self.aiming and not target.is_vehicle) - self._aim) * _ease(_AIM_RATE, dt)

        self._shake *= math.exp(-_SHAKE_RATE * dt)
        left, down = (_SHAKE_ANGLE * self._shake * math.sin(self._seconds * w) for w in (43, 57))
        yaw = self.yaw
        if self.looks_behind:
            yaw = (target.heading if target.is_vehicle else yaw) + math.pi
        return CameraView(
            np.array(self._eye(target, yaw, dt, raycast)),
            np.array(direction_of(yaw + left, self.pitch + down)),
            field + (self.field_of_view * _AIM_ZOOM - field) * self._aim,
        )

    def _eye(self, target: CameraTarget, yaw: float, dt: float, raycast: Raycast) -> Vec:
        """Return the eye's position, reached from the target by rays so that no wall is between."""
        aim, right = self._aim, direction_of(yaw - math.pi / 2, 0)
        x, y, z = self._glide.tolist()
        lift = max(target.height - target.kept_height, 0.0)
        above = x, y, z + target.height - lift + self._bob - _AIM_DROP * aim
        pivot = _step_until_wall(tuple(target.position.tolist()), above, raycast)
        pivot = _step_until_wall(pivot, _moved(ZERO, right, _SHOULDER * aim), raycast)
        backward = direction_of(yaw + math.pi, -self.pitch)
        distance = self._distance + (_AIM_DISTANCE - self._distance) * aim
        if lift:
            # The eye moves in along its line of sight, so the target keeps its place on screen.
            x, y, z = _moved((0.0, 0.0, lift), backward, distance)
            distance = max(math.hypot(x, y, z), 1e-6)
            backward = x / distance, y / distance, z / distance
        free = raycast(pivot, backward, distance + _WALL_MARGIN)
        blocked = 1 - max(free - _WALL_MARGIN, free / 3) / distance
        # The eye moves in at once, so that it is never inside a wall, but eases out again.
        self._pulled_in = max(blocked, self._pulled_in * math.exp(-_RECOVER_RATE * dt))
        eye = _moved(pivot, backward, distance * (1 - self._pulled_in))
        return _clear_of_walls(eye, right, raycast)

    def _track(self, target: CameraTarget, dt: float) -> None:
        """Smooth over the target's hops and bumps, or snap to it if it has teleported."""
        last, self.target = self.target, target
        if last is None:
            self._snap(target)
            return
        step = target.position - last.position
        stray = step - target.velocity * dt
        # A crash changes the velocity within a frame, which must not count as a hop.
        slack = math.dist(target.velocity, last.velocity) * dt
        strayed = math.hypot(*stray) - slack
        if strayed > _TELEPORT_DISTANCE:
            self._snap(target)
            return
        if target.id != last.id:
            self._boarded_at = self._seconds if target.is_vehicle else None
        if strayed > _HOP_DISTANCE or target.id != last.id:
            self._glide -= np.add(stray, (0, 0, target.height - last.height))
        elif dt > 0:
            # Lagging behind in height softens kerbs, jumps and suspension.
            settled = -step[2] / dt / _BOB_RATE
            self._bob += (settled - self._bob) * _ease(_BOB_RATE, dt)
        self._glide *= math.exp(-_GLIDE_RATE * dt)

    def _snap(self, target: CameraTarget) -> None:
        self.yaw, self.pitch = target.heading, _REST_PITCH
        self._distance = target.distance
        self._glide = np.zeros(3)
        self._bob = self._pulled_in = 0.0
        self._boarded_at = None

    def _turn_behind(self, heading: float, dt: float) -> None:
        """Turn to behind a vehicle that the player has just got into, unless they look away."""
        if self._boarded_at is None:
            return
        gap, share = math.remainder(heading - self.yaw, math.tau), _ease(_GLIDE_RATE, dt)
        most = _BOARDING_TURN * min((self._seconds - self._boarded_at) / _BOARDING_RAMP, 1) * dt
        self.yaw += min(max(gap * share, -most), most)
        self.pitch += (_REST_PITCH - self.pitch) * share
        if abs(gap) < 0.01:
            self._boarded_at = None

    def _swing(self, heading: float, speed: float, dt: float) -> None:
        if self._seconds - self._looked_at < _SWING_DELAY:
            return
        slow, fast = _SWING_SPEEDS
        share = _ease(_SWING_RATE * min(max((speed - slow) / (fast - slow), 0), 1), dt)
        self.yaw += math.remainder(heading - self.yaw, math.tau) * share
        self.pitch += (_REST_PITCH - self.pitch) * share


def _ease(rate: float, dt: float) -> float:
    """Return the fraction of a gap that exponential smoothing at `rate` closes in `dt` seconds."""
    return 1 - math.exp(-rate * dt)


def direction_of(yaw: float, down: float) -> Vec:
    """Return the unit vector for a yaw and a downward pitch."""
    level = math.cos(down)
    return math.cos(yaw) * level, math.sin(yaw) * level, -math.sin(down)


def _moved(start: Vec, along: Vec, distance: float) -> Vec:
    return (
        start[0] + along[0] * distance,
        start[1] + along[1] * distance,
        start[2] + along[2] * distance,
    )


def _step_until_wall(start: Vec, step: Vec, raycast: Raycast) -> Vec:
    """Return the point reached by taking as much of `step` as keeps a margin from any wall."""
    if (length := math.hypot(*step)) < 1e-4:
        return start
    along = step[0] / length, step[1] / length, step[2] / length
    return _moved(start, along, max(raycast(start, along, length + _SIDE_MARGIN) - _SIDE_MARGIN, 0))


def _clear_of_walls(eye: Vec, right: Vec, raycast: Raycast) -> Vec:
    """Return the eye moved away from any wall, ceiling or ground that is just beside it."""
    for x, y, z in (right, (0.0, 0.0, 1.0)):
        room = raycast(eye, (x, y, z), _SIDE_MARGIN) - raycast(eye, (-x, -y, -z), _SIDE_MARGIN)
        eye = _moved(eye, (x, y, z), room / 2)
    return eye


def near_plane(
    eye: Vec, forward: Sequence[float], half_width: float, half_height: float, raycast: Raycast
) -> float:
    """Return the distance to a near plane that has no corner inside a wall.

    `half_width` and `half_height` are the half sizes of the view at a distance of 1.
    """
    x, y, z = forward
    yaw, down = math.atan2(y, x), math.atan2(-z, math.hypot(x, y))
    up, right = direction_of(yaw, down - math.pi / 2), direction_of(yaw - math.pi / 2, 0)
    length = math.hypot(1, half_width, half_height)
    middle = x / length, y / length, z / length
    free = min(
        raycast(
            eye,
            _moved(_moved(middle, up, high / length), right, wide / length),
            2 * _NEAR_PLANE * length,
        )
        for high in (half_height, -half_height)
        for wide in (half_width, -half_width)
    )
    return max(free / length / 2, _NEAREST_PLANE)
