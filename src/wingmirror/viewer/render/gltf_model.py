"""Draws every instance of one glTF model together. The GPU moves its nodes and skins it."""

from collections.abc import Collection, Mapping
from math import cos, sin
from os import PathLike

import numpy as np
from panda3d.core import NodePath

from wingmirror.gltf.limits import GltfError
from wingmirror.gltf.reader import read_gltf
from wingmirror.gltf.source import blaming
from wingmirror.gltf.transforms import MODEL_AXES, matrices_of, moved_normals, moved_points
from wingmirror.vectors import ZERO, Vec
from wingmirror.viewer.render.gltf_surfaces import Surfaces
from wingmirror.viewer.render.instancing import Instances
from wingmirror.viewer.render.skeleton import NodeMotion, Skeleton, no_such

# The columns of an instance's row, as `gltf_model.vert` reads them. Each bone has 12.
_POSITION, _SCALE, _ROTATION = slice(0, 3), 3, slice(4, 8)
_TINT, _HIGHLIGHT, _FIRST_BONE = slice(8, 11), slice(12, 16), 16
_ONLY_THE_FIRST = np.array([1.0, 0, 0, 0])


class GltfModel:
    """A model whose front, which in glTF is +Z, faces +x, before `scale`, `heading` and `offset`.

    `moving` names the nodes that `show` may move. `tinted` names the materials or nodes that take
    an instance's tint, and with None all of them do.
    """

    def __init__(
        self,
        root: NodePath,
        path: str | PathLike[str],
        scale: float = 1.0,
        offset: Vec = ZERO,
        heading: float = 0.0,
        moving: Collection[str] = (),
        tinted: Collection[str] | None = None,
    ) -> None:
        gltf = read_gltf(path)
        placing = (*offset, 0, 0, sin(heading / 2), cos(heading / 2), scale, scale, scale)
        axes = matrices_of(np.array(placing, float)) @ MODEL_AXES
        with blaming(gltf.source.path):
            if not gltf.drawn:
                raise GltfError("has no mesh to draw: add one, and check that it is exported")
            names = [gltf.nodes[i].name for i in gltf.drawn]
            names = [p.material.name for i in gltf.drawn for p in gltf.nodes[i].parts] + names
            for name in tinted or ():
                if name not in names:
                    raise no_such("material or node", name, names)
            self.skeleton = skeleton = Skeleton(gltf, axes, moving)
        self.animations = skeleton.animations
        self.node_box = skeleton.node_box
        # Its box, and the radius of the ball around its origin, at rest.
        self.low, self.high = skeleton.box_of(gltf.drawn)
        self.radius = float(np.linalg.norm(np.maximum(-self.low, self.high)))

        surfaces = Surfaces(gltf.source)
        for number in gltf.drawn:
            for part, matrix, triangles, bones, weights in skeleton.bound_parts(number):
                own = {gltf.nodes[number].name, part.material.name}
                surfaces.add(
                    part,
                    moved_points(matrix, part.positions),
                    None if part.normals is None else moved_normals(matrix, part.normals),
                    triangles,
                    is_tinted=tinted is None or not own.isdisjoint(tinted),
                    bones=bones,
                    weights=_ONLY_THE_FIRST if weights is None else weights,
                )
        self._instances = Instances(root)
        self._row_length = _FIRST_BONE + 12 * skeleton.bone_count
        self._instances.node.set_shader_input("row_texels", self._row_length // 4)
        surfaces.attach(self._instances.node, "gltf_model")

    def show(
        self,
        poses: np.ndarray,
        scales: np.ndarray | None = None,
        tints: np.ndarray | None = None,
        highlights: np.ndarray | None = None,
        motions: Mapping[str, NodeMotion] | None = None,
        playing: np.ndarray | None = None,
    ) -> None:
        """Draw one instance at each pose (n, 7), until the next call.

        Tints are linear colours. `playing` is what an `Animator` has returned for the instances.
        """
        rows = np.empty((len(poses), self._row_length), np.float32)
        if len(poses):
            rows[:, _POSITION], rows[:, _ROTATION] = poses[:, :3], poses[:, 3:7]
            rows[:, _SCALE] = 1 if scales is None else scales
            rows[:, _TINT] = 1 if tints is None else tints
            rows[:, _HIGHLIGHT] = 0 if highlights is None else highlights
            bones = self.skeleton.pose(len(poses), motions or {}, playing)
            rows[:, _FIRST_BONE:] = bones[:, :, :3].reshape(len(bones), -1)
        self._instances.show(rows)
