"""Draws every instance of a model in one call, from rows of numbers."""

import numpy as np
from panda3d.core import (
    GeomEnums,
    NodePath,
    OmniBoundingVolume,
    Texture,
    TransparencyAttrib,
)

from wingmirror.view.geoms import geom_node
from wingmirror.view.models.model import ANGLES, TINTS, Design, Model
from wingmirror.view.shaders import program
from wingmirror.view.sun import cast_shadows

# The columns of an instance's row, as `moving.vert` reads them.
POSITION, SCALE, ROTATION = slice(0, 3), 3, slice(4, 8)
FIRST_ANGLE = 8
JOINTS = slice(FIRST_ANGLE, FIRST_ANGLE + ANGLES)
ROW = JOINTS.stop + 4 * TINTS

# Glass is blended over everything else, the sky included.
_GLASS_ORDER = 100


def tint(number: int) -> slice:
    """The columns of the tint that a model's parts know by this number."""
    first = JOINTS.stop + 4 * (number - 1)
    return slice(first, first + 3)


def blank_rows(count: int) -> np.ndarray:
    rows = np.zeros((count, ROW), np.float32)
    rows[:, SCALE] = 1
    return rows


class Batch:
    """One model of a design, with the glass that goes with it."""

    def __init__(self, root: NodePath, design: Design, near: bool) -> None:
        self._root = root.attach_new_node("batch")
        # Only the shader knows where the instances are, so the rows are culled beforehand.
        self._root.node().set_bounds(OmniBoundingVolume())
        self._root.node().set_final(True)
        self._rows = Texture("instances")
        self._capacity = self._count = 0
        self._root.set_shader_input("instances", self._rows)
        self._root.stash()

        model = design.near if near else design.far or design.near
        cast_shadows(self._attach(model, design.origin_height, "body"), "moving")
        if near and design.glass:
            glass = self._attach(design.glass, design.origin_height, "glass")
            glass.set_transparency(TransparencyAttrib.M_alpha)
            glass.set_depth_write(False)
            glass.set_bin("fixed", _GLASS_ORDER)

    def _attach(self, model: Model, origin_height: float, shader: str) -> NodePath:
        node: NodePath = self._root.attach_new_node(geom_node(shader, *model.arrays(origin_height)))
        node.set_shader(program("moving", shader))
        return node

    def show(self, rows: np.ndarray) -> None:
        count = len(rows)
        if count > self._capacity:
            self._capacity = 1 << count.bit_length()
            texels = self._capacity * ROW // 4
            self._rows.setup_buffer_texture(
                texels, Texture.T_float, Texture.F_rgba32, GeomEnums.UH_dynamic
            )
        if count:
            memory = memoryview(self._rows.modify_ram_image())  # type: ignore[arg-type]
            image = np.frombuffer(memory, np.float32)
            image[: rows.size] = rows.ravel()
        if count != self._count:
            # A count of zero would mean one copy, without instancing.
            if not count:
                self._root.stash()
            elif not self._count:
                self._root.unstash()
            self._root.set_instance_count(count)
            self._count = count
