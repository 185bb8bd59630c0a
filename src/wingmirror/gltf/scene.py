"""What a glTF file holds, once it has been checked: nodes, meshes, materials and animations."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wingmirror.columns import Floats, Ints
from wingmirror.gltf import schema
from wingmirror.gltf.naming import Role
from wingmirror.gltf.source import Source, blaming
from wingmirror.gltf.transforms import moved_points

Float32s = NDArray[np.float32]


class TextureUse(NamedTuple):
    image: int
    sampler: schema.Sampler


@dataclass(frozen=True, eq=False, slots=True)
class Part:
    """A mesh's triangles of one material. All arrays but `triangles` have a row for each vertex."""

    positions: Float32s
    triangles: Ints
    material: schema.Material
    # With no normals, it is shaded flat.
    normals: Float32s | None
    colours: Float32s | None
    # The textures of its base colour and of its glow, and for each, where the vertices are on it.
    textures: tuple[TextureUse | None, ...]
    coordinates: tuple[Float32s | None, ...]
    # The joints of its skin that move each vertex, as indices into the skin, and their weights.
    joints: Ints | None
    weights: Float32s | None


class Skin(NamedTuple):
    nodes: Ints
    inverse_binds: Floats
    # How each joint moves the vertices that follow it into the scene, when nothing is animated.
    at_rest: Floats


@dataclass(frozen=True, eq=False, slots=True)
class Node:
    name: str
    role: Role
    # The index of its parent, or -1, and how many ancestors it has.
    parent: int
    depth: int
    # Its translation, rotation and scale in its parent, that as a matrix, and its matrix in the
    # scene.
    local: Floats
    local_matrix: Floats
    matrix: Floats
    parts: Sequence[Part]
    skin: Skin | None
    # The matrices, within the node, of the copies of its mesh. Most have one, the identity.
    instances: Floats
    # Whether it is in the scene, and has neither a mesh nor a skin's use for it.
    is_empty: bool
    properties: Mapping[str, Any]


class Track(NamedTuple):
    """The keyframes of one node's translation, rotation or scale, which are these columns."""

    node: int
    columns: slice
    interpolation: str
    times: Float32s
    # A cubic spline has three rows for each time: in-tangent, value and out-tangent.
    values: Float32s


class Placed(NamedTuple):
    """One copy of a part, at rest."""

    instance: int
    part: Part
    # One matrix, or for a skinned part, one for each vertex.
    matrix: Floats
    positions: Floats
    # They are anticlockwise from outside, even if the matrix is a mirror.
    triangles: Ints


@dataclass(frozen=True, eq=False)
class Gltf:
    source: Source
    nodes: Sequence[Node] = field(repr=False)
    animations: Mapping[str, Sequence[Track]] = field(repr=False)

    def placed(self, axes: Floats, nodes: Sequence[int]) -> Iterator[Placed]:
        """Yield each copy of each part of these nodes, moved into the scene and then by `axes`."""
        for number in nodes:
            node = self.nodes[number]
            for part in node.parts:
                for instance, matrix in enumerate(self._matrices(node, part)):
                    moving = axes @ matrix
                    is_mirror = np.linalg.det(moving.reshape(-1, 4, 4)[0, :3, :3]) < 0
                    triangles = part.triangles[:, ::-1] if is_mirror else part.triangles
                    yield Placed(
                        instance, part, moving, moved_points(moving, part.positions), triangles
                    )

    def _matrices(self, node: Node, part: Part) -> Floats:
        if node.skin is None or part.joints is None or part.weights is None:
            return node.matrix @ node.instances
        # glTF ignores the transform of a skinned mesh's own node.
        blended = np.zeros((1, len(part.joints), 4, 4))
        for which, weights in zip(part.joints.T, part.weights.T, strict=True):
            blended += node.skin.at_rest[which] * weights[:, None, None]
        return blended

    @property
    def drawn(self) -> list[int]:
        """The indices of the nodes that have something to draw."""
        return [i for i, node in enumerate(self.nodes) if node.parts and node.role.is_drawn]

    def check_images(self) -> None:
        """Raise a WingmirrorError if a texture that would be drawn cannot be read."""
        parts = {part for number in self.drawn for part in self.nodes[number].parts}
        with blaming(self.source.path):
            for image in sorted({use.image for part in parts for use in part.textures if use}):
                self.source.image(image)
