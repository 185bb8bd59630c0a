"""What one player sees: the scene through the chase camera, under the HUD."""

import math

from wingmirror.client.client import Client
from wingmirror.game import players
from wingmirror.game.interaction import prompt_for
from wingmirror.level import Level
from wingmirror.view.camera import ChaseCamera
from wingmirror.view.controls import hint_for
from wingmirror.view.graphics import Surface
from wingmirror.view.hud import Hud
from wingmirror.view.scene import Scene
from wingmirror.view.subject import subject_of

_BACKDROP = (0.11, 0.15, 0.2, 1.0)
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
        if (subject := subject_of(client.world, frame, client.character)) is None:
            return
        view = self.camera.follow(subject, dt, scene.clearance)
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
            self._scene = Scene(self._surface, world)
        return self._scene
