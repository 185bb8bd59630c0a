"""What the chase camera follows for a character: itself, or what it rides in."""

import numpy as np

from wingmirror.client.frame import Frame
from wingmirror.engine import World
from wingmirror.game.vehicles import Vehicle
from wingmirror.view.camera import Subject

_WALKING_HEIGHT, _WALKING_DISTANCE = 0.85, 5.0


def subject_of(world: World, frame: Frame, character: int) -> Subject | None:
    """None while the character is being replaced."""
    if character not in frame or character not in world:
        return None
    twin = world[character]
    if twin.carrier is not None and twin.carrier.id in frame:
        twin = twin.carrier
    height, distance = _WALKING_HEIGHT, _WALKING_DISTANCE
    is_vehicle = isinstance(twin, Vehicle)
    if isinstance(twin, Vehicle):
        build = twin.build
        roof = max(block.top for block in build.blocks)
        height, distance = roof + 0.45 - build.ride_height, 2.4 + build.length + roof
    elif not twin.spec.on_foot:
        radius = twin.spec.solid.radius
        height, distance = radius + 0.45, _WALKING_DISTANCE + 2 * radius
    drawn = frame[twin.id]
    position, velocity = np.array(drawn.position), np.array(twin.velocity)
    return Subject(twin.id, position, velocity, drawn.heading, height, distance, is_vehicle)
