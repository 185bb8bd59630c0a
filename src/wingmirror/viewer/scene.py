"""The 3D scene of one level: its sun, its lens, the netcode overlay, and all that draws in it."""

import math
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np
from panda3d.core import (
    AntialiasAttrib,
    Camera,
    LMatrix4f,
    NodePath,
    PerspectiveLens,
    Point3,
    PTA_float,
    PTA_LVecBase3f,
)

from wingmirror.engine import Client, Effect, Frame, World
from wingmirror.presentation import Presentation
from wingmirror.vectors import Vec
from wingmirror.viewer import netcode_overlay
from wingmirror.viewer.camera import CameraView, near_plane
from wingmirror.viewer.declared_looks import DeclaredLooks, PlainLooks
from wingmirror.viewer.footing import Footing
from wingmirror.viewer.graphics import RenderTarget
from wingmirror.viewer.plugins import SceneFrame, ScenePlugin, Stage, plugins_of
from wingmirror.viewer.render.instancing import LINE_ORDER
from wingmirror.viewer.render.lighting import CAMERA_MASK, PointLights, Sun
from wingmirror.viewer.render.quads import QuadBatch, quad_rows
from wingmirror.viewer.render.shaders import SHADOW_SPAN
from wingmirror.viewer.settings import GraphicsSettings

P = TypeVar("P", bound=ScenePlugin)


class Scene:
    def __init__(
        self,
        render_target: RenderTarget,
        world: World,
        presentation: Presentation,
        graphics: GraphicsSettings,
        progress: Callable[[float], object] = float,
    ) -> None:
        """Build the scene, calling `progress` with the fraction that is done."""
        self.level = world.level
        # The client that is drawn, unless this is a replay, and whether to show its netcode.
        self.client: Client | None = None
        self.netcode = False
        self._render_target, self._graphics = render_target, graphics
        self._output = render_target.output
        root = NodePath("scene")
        if render_target.high_quality:
            root.set_antialias(AntialiasAttrib.M_multisample)
        # These arrays are changed in place. Setting a shader input would rebuild every render
        # state.
        self._eye, self._seconds = PTA_LVecBase3f.empty_array(1), PTA_float.empty_array(1)
        root.set_shader_inputs(eye=self._eye, seconds=self._seconds)

        self._lines = QuadBatch(root, LINE_ORDER)
        kinds = {number for number, kind in enumerate(world.game.kinds) if kind.has_body}
        self.stage = Stage(
            root, world, presentation, self._lines, PointLights(root), progress, kinds
        )
        # Each draws only what those before it have left.
        named = plugins_of(presentation, ScenePlugin)
        classes: list[type[ScenePlugin]] = [DeclaredLooks, *named, PlainLooks]
        self._plugins = [plugin(self.stage) for plugin in classes]
        self._footing = Footing(world.game.kinds)
        self._outlines = netcode_overlay.Outlines(world.game.kinds)
        progress(1.0)
        # The sun is made last, or its shadow maps would be drawn with each frame of the loading
        # bar.
        self._sun = self._new_sun()

        self._lens = PerspectiveLens()
        camera = Camera("eye", self._lens)
        camera.set_camera_mask(CAMERA_MASK)
        self._camera = root.attach_new_node(camera)
        self._region = self._output.make_display_region()
        self._region.set_camera(self._camera)

    def warm_up(self, render: Callable[[], object]) -> None:
        """Draw into one pixel, so that the driver compiles the shaders and uploads the meshes.

        The scene is then left out of each frame until its first update.
        """
        eye = np.array([0.0, 0.0, self.stage.world.ground_z(0, 0) + 2])
        self._aim_lens(CameraView.looking_at(eye, np.add(eye, (1, 0, 0))))
        for plugin in self._plugins:
            plugin.warm_up()
        self._lines.add(quad_rows(np.zeros((1, 4, 3)), 0, 0))
        self._lines.show()
        width, height = (max(pixels, 1) for pixels in self._output.get_size())
        self._region.set_dimensions(0, 1 / width, 0, 1 / height)
        self._sun.centre_on(eye)
        render()
        self._sun.rest()
        self._region.set_dimensions(0, 1, 0, 1)
        self._region.set_active(False)

    def plugin(self, cls: type[P]) -> P:
        return next(each for each in self._plugins if isinstance(each, cls))

    def set_graphics(self, graphics: GraphicsSettings) -> None:
        last, self._graphics = self._graphics, graphics
        if graphics is not last:
            self._sun.remove()
            self._sun = self._new_sun()

    def _new_sun(self) -> Sun:
        graphics = self._graphics
        return Sun(self._render_target, self.stage.root, graphics.shadows, graphics.draw_distance)

    def raycast(self, origin: Vec, direction: Vec, limit: float) -> float:
        """Return the distance along a ray to a wall, or to whatever else is built like one."""
        hit = self.stage.world.space.ray(origin, direction, limit, self.stage.camera_mask)
        return limit if hit is None else hit.distance

    def add_events(self, frame: Frame, effects: list[Effect], events: list[object]) -> None:
        """Tell the plugins what has happened, having added to `events` those that they find."""
        for plugin in self._plugins:
            events += plugin.find_events(self.client, frame, effects)
        if effects or events:
            for plugin in self._plugins:
                plugin.add_events(effects, events)

    def update(
        self, frame: Frame, view: CameraView, focus: np.ndarray, seconds: float, hidden: int = -1
    ) -> None:
        """Pose the scene for a frame, without the entity whose id is `hidden`.

        Draw ranges and the near shadow map centre on `focus`.
        """
        self._region.set_active(True)
        half_angle = self._aim_lens(view)
        self._seconds.set_element(0, seconds)
        # Most of the shadow map goes ahead, where the player is looking.
        self._sun.centre_on(focus + view.forward * (1, 1, 0) * (0.3 * SHADOW_SPAN))

        client, far = self.client, self._graphics.draw_distance
        tints = partial(netcode_overlay.tints, client) if client and self.netcode else None
        steps = self._footing.update(frame, seconds)
        shot = SceneFrame(
            frame, view, half_angle, far, focus, seconds, client, tints, hidden, steps
        )
        for plugin in self._plugins:
            plugin.update(shot)
        if client and self.netcode:
            floor = self.stage.floor_height or partial(self._floor_under, float(focus[2]))
            self._lines.add(netcode_overlay.reach_ring(client, frame, view.eye, floor))
            self._lines.add(self._outlines.quads(client, view.eye))
        self._lines.show()
        self.stage.lights.show(view.eye.tolist())

    def _floor_under(self, z: float, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
        """Return the height of one level floor at all these places, which is the one under `z`."""
        middle = float(xs.mean()), float(ys.mean()), z
        return np.full(len(xs), z - self.stage.static_distance(middle, (0.0, 0.0, -1.0), 3.0))

    def _aim_lens(self, view: CameraView) -> float:
        """Place the camera, and return the angle from the centre of the view to its corners."""
        aspect = max(self._output.get_x_size(), 1) / max(self._output.get_y_size(), 1)
        up = math.tan(view.field_of_view / 2)
        x, y, z = view.eye.tolist()
        east, north, rise = forward = view.forward.tolist()
        across = 2 * math.atan(up * aspect)
        self._lens.set_fov(math.degrees(across), math.degrees(view.field_of_view))
        self._lens.set_near_far(
            near_plane((x, y, z), forward, up * aspect, up, self.raycast),
            self._graphics.draw_distance,
        )
        heading, pitch = math.atan2(-east, north), math.atan2(rise, math.hypot(east, north))
        self._camera.set_pos_hpr(x, y, z, math.degrees(heading), math.degrees(pitch), 0)
        self._eye.set_element(0, Point3(x, y, z))
        return math.atan(up * math.hypot(1, aspect))

    def project(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return where points (n, 3) are on screen, from -1 to 1, and a mask of those in view."""
        to_lens = LMatrix4f()
        to_lens.invert_from(self._camera.get_mat())
        matrix = np.array(to_lens * self._lens.get_projection_mat(), float)
        clip = np.reshape(points, (-1, 3)) @ matrix[:3] + matrix[3]
        places = clip[:, :2] / np.maximum(clip[:, 3:], 1e-6)
        return places, (clip[:, 3] > 0) & (np.abs(places) <= 1).all(axis=1)

    def remove(self) -> None:
        self._output.remove_display_region(self._region)
        self._sun.remove()
