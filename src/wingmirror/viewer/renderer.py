"""Draws one player's view of the game: the scene through its camera, and the UI over it."""

import math
import time
from collections.abc import Callable
from functools import partial

from panda3d.core import GraphicsWindow

from wingmirror.engine import Client, Effect, Game, World
from wingmirror.presentation.declaration import presentation_of
from wingmirror.viewer.camera_rigs import Targets, rig_for
from wingmirror.viewer.graphics import RenderTarget
from wingmirror.viewer.plugins import RenderedFrame
from wingmirror.viewer.scene import Scene
from wingmirror.viewer.settings import Preferences
from wingmirror.viewer.ui.game_ui import GameUi
from wingmirror.viewer.ui.style import BACKDROP

# This fraction of the loading bar is for fetching the level, and the rest is for building it.
_FETCHING = 0.4
# Seconds between redraws of the loading bar while building, since each one delays the build.
_BAR_INTERVAL = 0.15


class Renderer:
    """Draws a client's frames into a window or an offscreen buffer."""

    def __init__(
        self, render_target: RenderTarget, game: Game, preferences: Preferences | None = None
    ) -> None:
        self._presentation = presentation = presentation_of(game)
        self._preferences = preferences = preferences or Preferences(presentation.actions_for(game))
        self.camera = rig_for(presentation.camera)
        self._targets = Targets(game, presentation.camera)
        self.ui = GameUi(render_target.output, game, presentation, preferences, self.camera)
        self.scene: Scene | None = None
        # The last frame that was drawn, or None while the player has no character.
        self.rendered: RenderedFrame | None = None
        # Each is called with that frame, its length in seconds, and its effects and events.
        self.on_frame: list[Callable[[RenderedFrame, float, list[Effect], list[object]], None]] = []
        self._render_target = render_target
        render_target.output.set_clear_color(BACKDROP)
        render_target.output.set_clear_color_active(True)
        render_target.output.set_clear_depth_active(True)
        self._seconds = 0.0
        self._bar_due = 0.0

    @property
    def built_share(self) -> float:
        """The fraction of the loading bar that building the scene has filled."""
        return 0.0 if self.scene is None else 1 - _FETCHING

    def prepare(self, world: World) -> None:
        """Build the scene early, for a client that will join on this world's level."""
        scene = self._build(world, fetched=0.0)
        scene.warm_up(partial(self.draw_loading, "Starting the server", 1 - _FETCHING))

    def draw(self, client: Client, dt: float) -> None:
        """Draw one frame, or the loading screen. It consumes the client's effects and events."""
        if client.ready:
            self.update(client, dt)
            self._render_target.render()
        else:
            progress = client.progress
            stage = "Fetching the level" if progress < 1 else "Joining"
            self.draw_loading(stage, self.built_share + progress * _FETCHING)

    def draw_loading(self, stage: str, share: float) -> None:
        self.ui.show_loading(stage, share)
        self._render_target.render()

    def update(self, client: Client, dt: float) -> None:
        """Update the camera, the scene and the UI from the client's frame, without rendering."""
        self._seconds += dt
        scene, frame = self._scene_of(client), client.frame()
        effects, events = client.take_effects(), client.take_events()
        graphics, camera = self._preferences.settings.graphics, self.camera
        scene.set_graphics(graphics)
        scene.client, scene.netcode = client, self.ui.netcode
        scene.add_events(frame, effects, events)
        for event in events:
            for plugin in self.ui.plugins:
                plugin.on_event(client, event)
        # While the character is being replaced, the scene stays as it was last drawn.
        self.rendered = None
        if (
            target := self._targets.of_character(client.world, frame, client.character)
        ) is not None:
            for name, entity, strength in effects:
                if entity in (client.character, target.id):
                    camera.shake(strength * self._presentation.shakes.get(name, 0.0))
            camera.field_of_view = math.radians(graphics.field_of_view)
            view = camera.follow(target, dt, self._targets.raycast(frame, target, scene.raycast))
            hidden = client.character if camera.is_inside else -1
            scene.update(frame, view, target.position, self._seconds, hidden)
            self.rendered = RenderedFrame(client, frame, view, target, scene.project)
            for call in self.on_frame:
                call(self.rendered, dt, effects, events)
        self.ui.show(client, self.rendered, dt)

    def close(self) -> None:
        """Take the scene and the UI off the render target, which can then show something else."""
        if self.scene is not None:
            self.scene.remove()
        self.ui.ui_root.remove()

    def _scene_of(self, client: Client) -> Scene:
        scene, world = self.scene, client.world
        if scene is None or world.level is not scene.level:
            scene = self._build(world, fetched=_FETCHING)
        scene.stage.world = world
        return scene

    def _build(self, world: World, *, fetched: float) -> Scene:
        """Build a new scene. `fetched` is the fraction of the loading bar that is already full."""
        if self.scene is not None:
            self.scene.remove()
            self.scene = None
        progress = partial(self._show_building, fetched)
        progress(0.0)
        for plugin in self.ui.plugins:
            plugin.load_level(world)
        graphics = self._preferences.settings.graphics
        self.scene = Scene(self._render_target, world, self._presentation, graphics, progress)
        self.ui.credit = self.scene.stage.credit
        return self.scene

    def _show_building(self, fetched: float, share: float) -> None:
        if (
            isinstance(self._render_target.output, GraphicsWindow)
            and time.perf_counter() >= self._bar_due
        ):
            self.draw_loading("Building the level", fetched + (1 - _FETCHING) * share)
            self._bar_due = time.perf_counter() + _BAR_INTERVAL
