"""Makes the camera that a game declares, and says what it follows and what is in its way."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from wingmirror.engine import BODIES, Frame, Game, Kind, World
from wingmirror.engine.physics import rays
from wingmirror.presentation import Chase, DrawnEntity, FirstPerson, TopDown, Viewpoint
from wingmirror.presentation.cameras import Camera
from wingmirror.presentation.checks import require
from wingmirror.vectors import Vec
from wingmirror.viewer.camera import (
    CameraRig,
    CameraTarget,
    CameraView,
    ChaseCamera,
    Raycast,
    direction_of,
)

_WALKING_HEIGHT, _WALKING_DISTANCE = 0.85, 5.0
# The camera looks this far above the top of a body.
_HEADROOM = 0.45
# The driver of an open vehicle reaches this high above the ground.
_DRIVER_HEIGHT = 1.05
_STEEPEST = 1.5
# The eyes are this share of the way from a collider's origin to its top.
_EYE_SHARE = 0.8
# The camera keeps out of bodies that are at least this long and this thick, in half sizes.
_BULKY_LENGTH, _BULKY_THICKNESS = 1.2, 0.3


class FirstPersonCamera(CameraRig):
    """Looks out from inside the character, and turns with whatever that rides in."""

    is_inside = True

    def __init__(self, declared: FirstPerson) -> None:
        super().__init__()
        self._declared = declared

    def look(self, left: float, down: float) -> None:
        self.yaw += left
        self.pitch = min(max(self.pitch + down, -_STEEPEST), _STEEPEST)

    def follow(self, target: CameraTarget, dt: float, raycast: Raycast) -> CameraView:
        last, self.target = self.target, target
        if last is None or (target.is_vehicle and last.id != target.id):
            self.yaw, self.pitch = target.heading, 0.0
        elif target.is_vehicle:
            self.yaw += math.remainder(target.heading - last.heading, math.tau)
        character, height = target.character, self._declared.height
        assert character is not None
        if height is None:
            height = _EYE_SHARE * _top_of(character.spec)
        eye = np.add(character.position, (0.0, 0.0, height))
        return CameraView(eye, np.array(direction_of(self.yaw, self.pitch)), self.field_of_view)


class TopDownCamera(CameraRig):
    """Stays above its target, and never turns."""

    takes_mouse = False

    def __init__(self, declared: TopDown) -> None:
        super().__init__()
        self._distance = declared.distance
        # Looking straight down, the view would have no heading.
        self.yaw, self.pitch = declared.heading, math.pi / 2 - max(declared.tilt, 0.001)

    def follow(self, target: CameraTarget, dt: float, raycast: Raycast) -> CameraView:
        self.target, forward = target, np.array(direction_of(self.yaw, self.pitch))
        return CameraView(target.position - forward * self._distance, forward, self.field_of_view)


class FunctionCamera(CameraRig):
    """Goes wherever a game's function says."""

    takes_mouse = False

    def __init__(self, function: Callable[[Any, float], Viewpoint]) -> None:
        super().__init__()
        self._function = function

    def follow(self, target: CameraTarget, dt: float, raycast: Raycast) -> CameraView:
        self.target, point = target, self._function(target.entity, dt)
        fix = "return a Viewpoint(eye, target)"
        require(isinstance(point, Viewpoint), "the result of a camera function", point, fix)
        field_of_view = point.field_of_view or self.field_of_view
        view = CameraView.looking_at(point.eye, point.target, field_of_view)
        east, north, _ = view.forward.tolist()
        self.yaw = math.atan2(north, east) if east or north else math.pi / 2
        return view


def rig_for(declared: Camera) -> CameraRig:
    match declared:
        case Chase():
            return ChaseCamera()
        case FirstPerson():
            return FirstPersonCamera(declared)
        case TopDown():
            return TopDownCamera(declared)
    return FunctionCamera(declared)


def _top_of(kind: Kind) -> float:
    bounds = kind.solid.bounds
    return bounds.centre[2] + bounds.half[2]


class _Framing(NamedTuple):
    """How a kind is followed. `CameraTarget` describes these."""

    height: float
    distance: float
    swings: bool
    kept_height: float


def _framing(kind: Kind, declared: Camera) -> _Framing:
    if kind.seats:
        roof = max(_top_of(kind) + kind.stand_height, _DRIVER_HEIGHT)
        height = roof + _HEADROOM - kind.stand_height
        distance = 2.4 + 2 * kind.solid.bounds.half[0] + roof
    elif kind.on_foot:
        height, distance = _WALKING_HEIGHT, _WALKING_DISTANCE
    else:
        height, distance = kind.solid.radius + _HEADROOM, _WALKING_DISTANCE + 2 * kind.solid.radius
    kept_height = height if kind.seats or kind.on_foot else _EYE_SHARE * _top_of(kind)
    if not isinstance(declared, Chase):
        return _Framing(height, distance, bool(kind.seats), kept_height)
    return _Framing(
        height if declared.height is None else declared.height,
        distance if declared.distance is None else declared.distance,
        bool(kind.seats) if declared.swings is None else declared.swings,
        kept_height,
    )


def _is_bulky(kind: Kind) -> bool:
    if not kind.has_body or kind.on_foot or kind.solid.yields or kind.solid.sensor:
        return False
    half = kind.solid.bounds.half
    is_large = max(half[:2]) >= _BULKY_LENGTH and min(half[:2]) >= _BULKY_THICKNESS
    return is_large and bool(kind.solid.hits & BODIES)


class Targets:
    """Finds what a game's camera follows in each frame, and what it must keep out of."""

    def __init__(self, game: Game, declared: Camera) -> None:
        self._kinds = game.kinds
        self._framings = {kind.name: _framing(kind, declared) for kind in game.kinds}
        # A kind that is not in the way has a radius that no distance is under.
        self._radii = np.array([k.solid.radius if _is_bulky(k) else -math.inf for k in game.kinds])

    def of_character(self, world: World, frame: Frame, character: int) -> CameraTarget | None:
        """Return the character or what it rides in, or None while it is being replaced."""
        if (twin := world.get(character)) is None or (own := self._drawn(frame, character)) is None:
            return None
        if twin.carrier is not None and twin.carrier.id in frame:
            twin = twin.carrier
        return self.of(frame, twin.id, twin.velocity, own)

    def of(
        self,
        frame: Frame,
        number: int,
        velocity: Sequence[float],
        character: DrawnEntity | None = None,
    ) -> CameraTarget | None:
        """Return a target that frames the entity with this id, or None if it is not drawn."""
        if (entity := self._drawn(frame, number)) is None:
            return None
        height, distance, swings, kept_height = self._framings[entity.kind]
        motion = np.array(entity.position), np.array(velocity), entity.heading
        return CameraTarget(
            number, *motion, height, distance, swings, entity, character or entity, kept_height
        )

    def _drawn(self, frame: Frame, number: int) -> DrawnEntity | None:
        index = int(frame.ids.searchsorted(number))
        if index == len(frame.ids) or frame.ids[index] != number:
            return None
        return DrawnEntity(self._kinds[frame.kinds[index]], frame, index)

    def raycast(self, frame: Frame, target: CameraTarget, walls: Raycast) -> Raycast:
        """Return a ray cast that stops at `walls`, and at large bodies where they are drawn."""
        (x, y, _), reach = target.position.tolist(), target.distance + 1
        gaps = np.hypot(frame.poses[:, 0] - x, frame.poses[:, 1] - y) - self._radii.take(
            frame.kinds
        )
        bodies = [
            (self._kinds[frame.kinds[index]].solid, frame.poses[index].tolist())
            for index in (gaps < reach).nonzero()[0].tolist()
            if frame.ids[index] != target.id and frame.carriers[index] != target.id
        ]
        if not bodies:
            return walls

        def raycast(origin: Vec, direction: Vec, limit: float) -> float:
            limit = walls(origin, direction, limit)
            for solid, pose in bodies:
                if _passes_within(solid.radius, pose, origin, direction, limit):
                    crossing = rays.cross(solid, pose, origin, direction, limit)
                    # A body that the ray starts inside is not in the way.
                    if crossing is not None and crossing[0] > 0:
                        limit = crossing[0]
            return limit

        return raycast


def _passes_within(radius: float, at: list[float], origin: Vec, way: Vec, limit: float) -> bool:
    x, y, z = at[0] - origin[0], at[1] - origin[1], at[2] - origin[2]
    along = min(max(x * way[0] + y * way[1] + z * way[2], 0), limit)
    return math.hypot(x - way[0] * along, y - way[1] * along, z - way[2] * along) < radius
