"""One level in three dimensions: its scenery, its sun and its entities, seen through a lens."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from panda3d.core import (
    AntialiasAttrib,
    Camera,
    NodePath,
    PerspectiveLens,
    Point3,
    PTA_float,
    PTA_LVecBase3f,
)

from wingmirror.client.frame import Frame
from wingmirror.engine import Kind
from wingmirror.level import Level
from wingmirror.view.camera import View
from wingmirror.view.entities import Entities
from wingmirror.view.graphics import Surface
from wingmirror.view.scenery.assembly import add_scenery
from wingmirror.view.shaders import SHADOW_SPAN, SIGHT
from wingmirror.view.sun import EYE_MASK, Sun

_NEAR = 0.25


class Scene:
    def __init__(
        self,
        surface: Surface,
        level: Level,
        kinds: Sequence[Kind],
        ground_z: Callable[[float, float], float],
    ) -> None:
        self._output = surface.output
        root = NodePath("scene")
        if surface.fine:
            root.set_antialias(AntialiasAttrib.M_multisample)
        # Arrays can be changed in place, where a plain input would remake every render state.
        self._eye, self._seconds = PTA_LVecBase3f.empty_array(1), PTA_float.empty_array(1)
        root.set_shader_inputs(eye=self._eye, seconds=self._seconds)

        self._sun = Sun(surface, root)
        add_scenery(root, level)
        self._entities = Entities(root, kinds, level.pieces, ground_z)

        self._lens = PerspectiveLens()
        self._lens.set_near_far(_NEAR, SIGHT)
        camera = Camera("eye", self._lens)
        camera.set_camera_mask(EYE_MASK)
        self._camera = root.attach_new_node(camera)
        self._region = self._output.make_display_region()
        self._region.set_camera(self._camera)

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

    def remove(self) -> None:
        self._output.remove_display_region(self._region)
        self._sun.remove()
