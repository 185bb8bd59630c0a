"""Reads a glTF file and checks all of it, so that nothing later can fail on what it holds."""

from collections.abc import Sequence
from math import cos, sin
from os import PathLike
from pathlib import Path

import numpy as np

from wingmirror.columns import Floats, Ints
from wingmirror.errors import WingmirrorError
from wingmirror.gltf import limits, schema
from wingmirror.gltf.accessors import Accessors
from wingmirror.gltf.limits import Damaged, GltfError, check_limit
from wingmirror.gltf.naming import IGNORED, Role, role_of
from wingmirror.gltf.scene import Float32s, Gltf, Node, Part, Skin, TextureUse, Track
from wingmirror.gltf.schema import item
from wingmirror.gltf.source import Source, blaming
from wingmirror.gltf.transforms import ROTATION, SCALE, TRANSLATION, UNMOVED, matrices_of, row_of

# The modes of a primitive. Below these are points and lines, and above them is a fan.
_TRIANGLES, _STRIP = 4, 5
_COLUMNS = {"translation": TRANSLATION, "rotation": ROTATION, "scale": SCALE}
_ONE_COPY = np.eye(4)[None]
# A name in a file is cut to this many characters. Blender's are shorter.
_NAME_LENGTH = 256


def read_gltf(path: str | PathLike[str]) -> Gltf:
    """Read a .glb or .gltf file, or raise a WingmirrorError that says what is wrong with it."""
    if not isinstance(path, str | PathLike):
        raise WingmirrorError(f"a glTF file cannot be a {type(path).__name__}: give its path")
    with blaming(Path(path)):
        source = Source(Path(path))
        reader = _Reader(source)
        return Gltf(source, reader.nodes(), reader.animations())


class _Reader:
    def __init__(self, source: Source) -> None:
        self._document, self._accessors = source.document, Accessors(source)
        self._meshes: dict[int, list[Part]] = {}
        self._skins: dict[int, Skin] = {}

    def nodes(self) -> list[Node]:
        given = self._document.nodes
        check_limit(len(given), limits.MAX_NODES, "nodes", "join some objects")
        parents, depths = _hierarchy(given)
        order = sorted(range(len(given)), key=depths.__getitem__)
        roles = self._roles(parents, order)
        self._check_size([n for n, role in zip(given, roles, strict=True) if role != IGNORED])
        rows, locals_, matrices = _transforms(given, parents, order)
        joints = {joint for skin in self._document.skins for joint in skin.joints}
        nodes = []
        for i, (node, role) in enumerate(zip(given, roles, strict=True)):
            parts, skin, instances = [], None, _ONE_COPY
            if node.mesh is not None and role != IGNORED:
                parts, instances = self._mesh(node.mesh), self._instances(node)
                skin = None if node.skin is None else self._skin(node.skin, parts, matrices)
            nodes.append(
                Node(
                    name=node.name[:_NAME_LENGTH],
                    role=role,
                    parent=parents[i],
                    depth=depths[i],
                    local=rows[i],
                    local_matrix=locals_[i],
                    matrix=matrices[i],
                    parts=parts,
                    skin=skin,
                    instances=instances,
                    is_empty=node.mesh is None and role != IGNORED and i not in joints,
                    properties=node.extras if isinstance(node.extras, dict) else {},
                )
            )
        return nodes

    def _roles(self, parents: list[int], order: list[int]) -> list[Role]:
        """Return each node's role. Those outside the file's default scene are ignored."""
        document = self._document
        roots = set(range(len(parents)))
        if document.scenes:
            roots = set(item(document.scenes, document.scene, "scene").nodes)
            for root in roots:
                item(parents, root, "node")
        roles = [IGNORED] * len(parents)
        for i in order:
            outer = IGNORED if parents[i] < 0 else roles[parents[i]]
            if outer == IGNORED and i in roots and (parents[i] < 0 or document.scenes):
                outer = Role()
            roles[i] = role_of(document.nodes[i].name[:_NAME_LENGTH], outer)
        return roles

    def _check_size(self, nodes: list[schema.Node]) -> None:
        """Refuse too large a scene by its counts alone, before any of its meshes is read."""
        copies: dict[int, int] = {}
        for node in nodes:
            if node.mesh is not None:
                copies[node.mesh] = copies.get(node.mesh, 0) + max(self._instance_count(node), 1)
        parts = triangles = vertices = 0
        for mesh, count in copies.items():
            for primitive in item(self._document.meshes, mesh, "mesh").primitives:
                parts += count
                if _has_triangles(primitive):
                    corners = points = self._accessors.count(primitive.attributes["POSITION"])
                    if primitive.indices is not None:
                        corners = self._accessors.count(primitive.indices)
                    triangles += count * (corners // 3 if primitive.mode == _TRIANGLES else corners)
                    vertices += count * points
        check_limit(triangles, limits.MAX_TRIANGLES, "triangles")
        check_limit(vertices, limits.MAX_VERTICES, "vertices")
        check_limit(parts, limits.MAX_PARTS, "placed meshes", "join some objects")

    def _instance_count(self, node: schema.Node) -> int:
        instancing = node.extensions.instancing
        accessors = instancing.attributes.values() if instancing else ()
        return max(map(self._accessors.count, accessors), default=0)

    def _instances(self, node: schema.Node) -> Floats:
        if node.extensions.instancing is None:
            return _ONE_COPY
        rows = np.tile(UNMOVED, (self._instance_count(node), 1))
        for name, columns in _COLUMNS.items():
            if (index := node.extensions.instancing.attributes.get(name.upper())) is not None:
                width = columns.stop - columns.start
                rows[:, columns] = self._accessors.floats(index, width, rows=len(rows))
        return matrices_of(rows)

    def _mesh(self, index: int) -> list[Part]:
        if index not in self._meshes:
            mesh = self._document.meshes[index]
            parts = (self._part(p, mesh.weights) for p in mesh.primitives if _has_triangles(p))
            self._meshes[index] = [part for part in parts if len(part.triangles)]
        return self._meshes[index]

    def _part(self, primitive: schema.Primitive, morph_weights: Sequence[float]) -> Part:
        attributes, read = primitive.attributes, self._accessors
        positions = read.floats(attributes["POSITION"], 3)
        count = len(positions)

        def optional(name: str, *widths: int) -> Float32s | None:
            index = attributes.get(name)
            return None if index is None else read.floats(index, *widths, rows=count)

        # Shape keys are applied as they were exported, and are not animated.
        for target, weight in zip(primitive.targets, morph_weights, strict=False):
            if weight and "POSITION" in target:
                positions += weight * read.floats(target["POSITION"], 3, rows=count)
        corners = np.arange(count)
        if primitive.indices is not None:
            corners = read.indices(primitive.indices, 1, count)[:, 0]
        material = schema.Material()
        if primitive.material is not None:
            material = item(self._document.materials, primitive.material, "material")
        infos = material.pbr_metallic_roughness.base_color_texture, material.emissive_texture
        joints, weights = None, optional("WEIGHTS_0", 4)
        if weights is not None and "JOINTS_0" in attributes:
            joints = read.indices(attributes["JOINTS_0"], 4, 2**16, count)
            weights = np.maximum(weights, (1e-9, 0, 0, 0), dtype=np.float32)
            weights /= weights.sum(axis=1, keepdims=True)
        return Part(
            positions,
            _triangles(corners, primitive.mode),
            material,
            optional("NORMAL", 3),
            optional("COLOR_0", 3, 4),
            tuple(self._texture(info) if info else None for info in infos),
            tuple(_transformed(optional(_uv_name(i), 2), i) if i else None for i in infos),
            joints,
            weights,
        )

    def _texture(self, info: schema.TextureInfo) -> TextureUse | None:
        texture = item(self._document.textures, info.index, "texture")
        image = texture.extensions.webp.source if texture.source is None else texture.source
        if image is None:
            return None
        item(self._document.images, image, "image")
        if texture.sampler is None:
            return TextureUse(image, schema.Sampler())
        return TextureUse(image, item(self._document.samplers, texture.sampler, "sampler"))

    def _skin(self, index: int, parts: list[Part], matrices: Floats) -> Skin:
        if index not in self._skins:
            given = item(self._document.skins, index, "skin")
            joints, count = np.array(given.joints), len(given.joints)
            check_limit(count, limits.MAX_BONES, "joints in one skin")
            item(self._document.nodes, max(given.joints), "node")
            binds = np.tile(np.eye(4), (count, 1, 1))
            if given.inverse_bind_matrices is not None:
                columns = self._accessors.floats(given.inverse_bind_matrices, 16)
                if len(columns) < count:
                    raise Damaged(f"skin {index} has too few matrices")
                binds[:, :3] = columns[:count].reshape(-1, 4, 4).transpose(0, 2, 1)[:, :3]
            self._skins[index] = Skin(joints, binds, matrices[joints] @ binds)
        skin = self._skins[index]
        if any(part.joints is not None and part.joints.max() >= len(skin.nodes) for part in parts):
            raise Damaged(f"a mesh uses a joint that skin {index} does not have")
        return skin

    def animations(self) -> dict[str, list[Track]]:
        animations: dict[str, list[Track]] = {}
        given = self._document.animations
        check_limit(sum(len(a.channels) for a in given), limits.MAX_PARTS, "animation channels")
        for number, animation in enumerate(given):
            tracks = [
                self._track(node, columns, item(animation.samplers, channel.sampler, "sampler"))
                for channel in animation.channels
                if (node := channel.target.node) is not None
                and (columns := _COLUMNS.get(channel.target.path))
            ]
            animations.setdefault(animation.name[:_NAME_LENGTH] or str(number), []).extend(tracks)
        return animations

    def _track(self, node: int, columns: slice, sampler: schema.AnimationSampler) -> Track:
        item(self._document.nodes, node, "node")
        times = self._accessors.floats(sampler.input, 1)[:, 0]
        if not len(times) or (np.diff(times) < 0).any():
            raise Damaged(f"the times in accessor {sampler.input} do not rise")
        rows = len(times) * (3 if sampler.interpolation == "CUBICSPLINE" else 1)
        values = self._accessors.floats(sampler.output, columns.stop - columns.start, rows=rows)
        return Track(node, columns, sampler.interpolation, times, values)


def _has_triangles(primitive: schema.Primitive) -> bool:
    return primitive.mode >= _TRIANGLES and "POSITION" in primitive.attributes


def _hierarchy(nodes: Sequence[schema.Node]) -> tuple[list[int], list[int]]:
    """Return each node's parent, or -1, and its number of ancestors."""
    parents, depths = [-1] * len(nodes), [-1] * len(nodes)
    for parent, node in enumerate(nodes):
        for child in node.children:
            if item(parents, child, "node") >= 0:
                raise Damaged(f"node {child} has two parents")
            parents[child] = parent
    level, depth = [i for i, parent in enumerate(parents) if parent < 0], 0
    while level:
        if depth == limits.MAX_DEPTH:
            raise GltfError(f"has nodes nested past the limit of {depth} deep: flatten them")
        for i in level:
            depths[i] = depth
        level, depth = [child for i in level for child in nodes[i].children], depth + 1
    if -1 in depths:
        raise Damaged("some nodes are their own ancestors")
    return parents, depths


def _transforms(
    nodes: Sequence[schema.Node], parents: list[int], order: list[int]
) -> tuple[Floats, Floats, Floats]:
    """Return each node's `local`, `local_matrix` and `matrix`."""
    rows = np.array([(*n.translation, *n.rotation, *n.scale) for n in nodes], float).reshape(-1, 10)
    local = matrices_of(rows)
    matrices = np.empty_like(local)
    for i in order:
        if (columns := nodes[i].matrix) is not None:
            local[i, :3] = np.reshape(columns, (4, 4)).T[:3]
            rows[i] = row_of(local[i])
        matrices[i] = local[i] if parents[i] < 0 else matrices[parents[i]] @ local[i]
        if np.abs(matrices[i]).max() > 1e12:
            raise Damaged(f"node {i} has a transform that is far too large")
    return rows, local, matrices


def _triangles(corners: Ints, mode: int) -> Ints:
    if mode == _TRIANGLES:
        return corners[: len(corners) // 3 * 3].reshape(-1, 3)
    i = np.arange(max(len(corners) - 2, 0))
    picks = (i, i + 1 + i % 2, i + 2 - i % 2) if mode == _STRIP else (i + 1, i + 2, 0 * i)
    return corners[np.column_stack(picks)]


def _uv_name(info: schema.TextureInfo) -> str:
    chosen = info.extensions.transform.tex_coord
    return f"TEXCOORD_{info.tex_coord if chosen is None else chosen}"


def _transformed(coordinates: Float32s | None, info: schema.TextureInfo) -> Float32s | None:
    """Apply KHR_texture_transform to texture coordinates."""
    if coordinates is None:
        return None
    transform = info.extensions.transform
    c, s = cos(transform.rotation), sin(transform.rotation)
    turned = (coordinates * np.array(transform.scale)) @ np.array([(c, -s), (s, c)])
    moved: Float32s = (turned + transform.offset).astype(np.float32)
    return moved
