"""Gathers the triangles that share a shader, and flattens them into square chunks."""

import numpy as np
from numpy.typing import ArrayLike
from panda3d.core import NodePath

from wingmirror.view.geoms import flat_normals, geom_node, split_quads
from wingmirror.view.shaders import program

# Small enough to be culled usefully, and large enough to keep draw calls few.
_CHUNK = 192.0


class Layer:
    """`pattern` is three numbers for each corner, whose meaning is the fragment shader's."""

    def __init__(self, fragment_shader: str) -> None:
        self._shader = fragment_shader
        self._rows: list[np.ndarray] = []

    def add(self, triangles: np.ndarray, colour: ArrayLike, pattern: ArrayLike = 0.0) -> None:
        rows = np.empty((len(triangles), 3, 9), np.float32)
        rows[..., :3], rows[..., 3:6], rows[..., 6:] = triangles, colour, pattern
        self._rows.append(rows)

    def add_quads(self, quads: np.ndarray, colour: ArrayLike, pattern: ArrayLike = 0.0) -> None:
        self.add(split_quads(quads), colour, pattern)

    def attach(self, parent: NodePath) -> NodePath:
        root = parent.attach_new_node(self._shader)
        root.set_shader(program("still", self._shader))
        rows = np.concatenate([np.empty((0, 3, 9), np.float32), *self._rows])
        cells = rows[..., :2].mean(axis=1) // _CHUNK
        keys = cells[:, 0] + 1j * cells[:, 1]
        for key in np.unique(keys):
            triangles, colour, pattern = np.split(rows[keys == key], 3, axis=2)
            attributes = {"facing": flat_normals(triangles), "colour": colour, "pattern": pattern}
            root.attach_new_node(geom_node("chunk", triangles, attributes))
        return root


def upright_quads(
    starts: np.ndarray, ends: np.ndarray, bottom: ArrayLike, top: ArrayLike
) -> np.ndarray:
    """Quads (n, 4, 3) on lines (n, 2+), facing right. Heights are one, or a pair, for each."""
    quads = np.stack([starts[:, :2], ends[:, :2], ends[:, :2], starts[:, :2]], axis=1)
    heights = np.empty((len(quads), 4, 1))
    heights[:, (0, 1), 0], heights[:, (3, 2), 0] = bottom, top
    return np.concatenate([quads, heights], axis=2)
