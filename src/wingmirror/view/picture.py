"""What one player sees: the scene through the chase camera, under the HUD."""

import math

import numpy as np

from wingmirror.client.client import Client
from wingmirror.client.frame import Frame
from wingmirror.game import players
from wingmirror.game.interaction import prompt_for
from wingmirror.game.vehicles import Vehicle
from wingmirror.level import Level
from wingmirror.view.camera import ChaseCamera, Subject
from wingmirror.view.controls import hint_for
from wingmirror.view.graphics import Surface
from wingmirror.view.hud import Hud
from wingmirror.view.scene import Scene

_BACKDROP = (0.11, 0.15, 0.2, 1.0)
_WALKING_HEIGHT, _WALKING_DISTANCE = 0.85, 5.0
# Faster than this (m/s), the offer to get out would only be in the way.
_PROMPT_SPEED = 3.0


class Picture:
    def __init__(self, surface: Surface) -> None:
        self.camera = ChaseCamera()
        self._surface = surface
        surface.output.set_clear_color(_BACKDROP)
        surface.output.set_clear_color_active(True)
        surface.output.set_clear_depth_active(True)
        self._hud = Hud(surface.output)
        self._level: Level | None = None
        self._scene: Scene | None = None
        self._seconds = 0.0

    def draw(self, client: Client, dt: float, mouse_captured: bool = False) -> None:
        self._seconds += dt
        if not client.ready:
            self.draw_joining()
            return
        self._update(client, dt, mouse_captured)
        self._surface.render()

    def draw_joining(self) -> None:
        self._hud.show_joining()
        self._surface.render()

    def _update(self, client: Client, dt: float, mouse_captured: bool) -> None:
        scene, frame = self._scene_of(client), client.frame()
        # While the character is being replaced, the last picture stands.
        if (subject := _subject(client, frame)) is None:
            return
        view = self.camera.follow(subject, dt, client.world.static_distance)
        scene.update(frame, view, subject.position, self._seconds)

        speed = math.hypot(*subject.velocity[:2]) if subject.is_vehicle else None
        busy = speed is not None and speed > _PROMPT_SPEED
        # Only the city's rules act on what the prompt offers.
        is_city = client.world.game.apply_input is players.apply_input
        prompt = prompt_for(client.world, client.character) if is_city and not busy else None
        game, character = client.world.game, client.world[client.character]
        caption = game.caption(client.world, character) if game.caption else ""
        hint = hint_for(character, is_city, mouse_captured)
        self._hud.show(speed, prompt.verb if prompt else None, hint, caption)

    def _scene_of(self, client: Client) -> Scene:
        world = client.world
        if self._scene is None or world.level is not self._level:
            if self._scene is not None:
                self._scene.remove()
            self._level = world.level
            self._scene = Scene(self._surface, world.level, world.game.kinds, world.ground_z)
        return self._scene


def _subject(client: Client, frame: Frame) -> Subject | None:
    """The player's vehicle, or else their character."""
    if client.character not in frame or client.character not in client.world:
        return None
    twin = client.world[client.character]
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
    x, y, z, w = drawn.rotation
    heading = math.atan2(2 * (x * y + z * w), 1 - 2 * (y * y + z * z))
    position, velocity = np.array(tuple(drawn.position)), np.array(tuple(twin.velocity))
    return Subject(twin.id, position, velocity, heading, height, distance, is_vehicle)
