"""One level in three dimensions: its scenery, its sun and its entities, seen through a lens."""

import math
from collections.abc import Callable, Iterable, Sequence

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

from wingmirror.client.client import Client
from wingmirror.client.frame import Frame
from wingmirror.engine import World
from wingmirror.level import Level
from wingmirror.view.aiming import Targets
from wingmirror.view.camera import View
from wingmirror.view.entities import Entities
from wingmirror.view.graphics import Surface
from wingmirror.view.scenery.assembly import add_scenery
from wingmirror.view.shaders import SHADOW_SPAN, SIGHT
from wingmirror.view.sun import EYE_MASK, Sun
from wingmirror.world.world import Effect

_NEAR = 0.25


class Scene:
    def __init__(
        self, surface: Surface, world: World, progress: Callable[[float], object] = float
    ) -> None:
        """`progress` is told the share that has been built."""
        self.level: Level = world.level
        # Where the mission's beacon stands, and the client whose netcode is made visible.
        self.goal: Sequence[float] | None = None
        self.netcode: Client | None = None
        self.clearance = world.static_distance
        self._targets = Targets(world.game.kinds)
        self._output = surface.output
        root = NodePath("scene")
        if surface.fine:
            root.set_antialias(AntialiasAttrib.M_multisample)
        # Arrays can be changed in place, where a plain input would remake every render state.
        self._eye, self._seconds = PTA_LVecBase3f.empty_array(1), PTA_float.empty_array(1)
        root.set_shader_inputs(eye=self._eye, seconds=self._seconds)

        self._sun = Sun(surface, root)
        add_scenery(root, self.level)
        self._entities = Entities(root, world.game.kinds, self.level.pieces, world.ground_z)
        progress(1.0)

        self._lens = PerspectiveLens()
        self._lens.set_near_far(_NEAR, SIGHT)
        camera = Camera("eye", self._lens)
        camera.set_camera_mask(EYE_MASK)
        self._camera = root.attach_new_node(camera)
        self._region = self._output.make_display_region()
        self._region.set_camera(self._camera)

    def notice(self, effects: Iterable[Effect], events: Iterable[object]) -> None:
        """Takes what has happened since the last frame."""

    def update(self, frame: Frame, view: View, player: np.ndarray, seconds: float) -> None:
        aspect = max(self._output.get_x_size(), 1) / max(self._output.get_y_size(), 1)
        across = 2 * math.atan(math.tan(view.field_of_view / 2) * aspect)
        self._lens.set_fov(math.degrees(across), math.degrees(view.field_of_view))
        eye = Point3(*view.eye)
        self._camera.set_pos(eye)
        self._camera.look_at(Point3(*(view.eye + view.forward * 100)))
        self._eye.set_element(0, eye)
        self._seconds.set_element(0, seconds)

        # Most of the shadow map goes ahead, where the player is looking.
        self._sun.centre_on(player + view.forward * (1, 1, 0) * (0.3 * SHADOW_SPAN))
        self._entities.update(frame, view, aspect, player, seconds)

    def aim_point(self, frame: Frame, view: View, ignore: Sequence[int] = ()) -> np.ndarray:
        """What is drawn in the middle of the view."""
        return self._targets.under_crosshair(frame, view, self.clearance, ignore)

    def project(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where points (n, 3) were last drawn, from -1 to 1, and which of them were in view."""
        to_lens = LMatrix4f()
        to_lens.invert_from(self._camera.get_mat())
        matrix = np.array(to_lens * self._lens.get_projection_mat(), float)
        clip = np.reshape(points, (-1, 3)) @ matrix[:3] + matrix[3]
        places = clip[:, :2] / np.maximum(clip[:, 3:], 1e-6)
        return places, (clip[:, 3] > _NEAR) & (np.abs(places) <= 1).all(axis=1)

    def remove(self) -> None:
        self._output.remove_display_region(self._region)
        self._sun.remove()
