"""Says what the chase camera follows and how it frames it, and what shakes the camera."""

import math
from collections.abc import Container, Iterable, Sequence

import numpy as np

from wingmirror.city.rules.combat.weapon_effects import WeaponEffect
from wingmirror.city.rules.vehicles.vehicle import Vehicle, model_spec_of
from wingmirror.engine import Drawn, Effect, Frame, Kind, World
from wingmirror.viewer.camera import CameraTarget, ChaseCamera

_WALKING_HEIGHT, _WALKING_DISTANCE = 0.85, 5.0
_DRIVER_HEIGHT = 1.05
# How hard each of the player's own effects shakes the camera, at full strength.
_SHAKES = {"crash": 1.0, "knock": 0.8, "launch": 0.3, "pop": 0.25, "shot": 0.08}
# A blast shakes the camera from up to this many metres away.
_BLAST_RANGE = 45.0


def target_of(world: World, frame: Frame, character: int) -> CameraTarget | None:
    """Return the camera's target: the character, or the vehicle that it rides in.

    Return None while the character is being replaced.
    """
    if character not in frame or character not in world:
        return None
    twin = world[character]
    if twin.carrier is not None and twin.carrier.id in frame:
        twin = twin.carrier
    return target_for(twin.spec, twin.id, frame[twin.id], twin.velocity)


def target_for(kind: Kind, number: int, drawn: Drawn, velocity: Sequence[float]) -> CameraTarget:
    """Return a target that frames the entity with id `number` to suit its size."""
    height, distance = _WALKING_HEIGHT, _WALKING_DISTANCE
    if is_vehicle := issubclass(kind.cls, Vehicle):
        model_spec = model_spec_of(kind)
        # The driver of an open vehicle sits above its bodywork.
        roof = max(*(block.top for block in model_spec.blocks), _DRIVER_HEIGHT)
        height, distance = roof + 0.45 - model_spec.ride_height, 2.4 + model_spec.length + roof
    elif not kind.on_foot:
        radius = kind.solid.radius
        height, distance = radius + 0.45, _WALKING_DISTANCE + 2 * radius
    position = np.array(drawn.position)
    return CameraTarget(
        number, position, np.array(velocity), drawn.heading, height, distance, is_vehicle
    )


def shake_camera(
    camera: ChaseCamera,
    effects: Iterable[Effect],
    events: Iterable[object],
    own: Container[int | None],
) -> None:
    """Shake the camera for blasts nearby, and for crashes and shots of the entities in `own`."""
    for effect in effects:
        if effect.entity in own:
            camera.shake(effect.strength * _SHAKES.get(effect.name, 0.0))
    for event in events:
        if isinstance(event, WeaponEffect) and event.name == "blast" and camera.target is not None:
            camera.shake(1 - math.dist(event.start, camera.target.position) / _BLAST_RANGE)
