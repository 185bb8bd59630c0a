"""Picks out what collides in a glTF level, by the names of its nodes."""

import numpy as np
import xxhash

from wingmirror.columns import Floats, Ints
from wingmirror.gltf.limits import (
    MAX_COLLIDING_TRIANGLES,
    MAX_DISTANCE,
    GltfError,
    check_limit,
    quoted,
)
from wingmirror.gltf.naming import split_number
from wingmirror.gltf.scene import Gltf, Node
from wingmirror.gltf.source import blaming
from wingmirror.gltf.transforms import LEVEL_AXES


def colliders_of(gltf: Gltf) -> tuple[list[tuple[Floats, Ints]], list[Floats]]:
    """Return the vertices and triangles of a level's meshes, and the points of its hulls."""
    with blaming(gltf.source.path):
        numbers = _colliding(gltf)
        check_limit(
            sum(_triangle_count(gltf.nodes[number]) for number in numbers),
            MAX_COLLIDING_TRIANGLES,
            "triangles that collide",
            "end the names of scenery in -nocol, or add simpler meshes that end in -colonly",
        )
        meshes, hulls = [], []
        for number in numbers:
            node = gltf.nodes[number]
            copies = list(gltf.placed(LEVEL_AXES, [number]))
            if any(np.abs(each.positions).max() > MAX_DISTANCE for each in copies):
                raise GltfError(
                    f"has {quoted(node.name)} past the limit of {MAX_DISTANCE:,} m from the "
                    "origin: move it nearer, or export in metres"
                )
            if node.role.collider == "mesh":
                meshes += [(each.positions, each.triangles) for each in copies]
            else:
                # The copies come part by part, and the parts of one instance make one hull.
                count = len(copies) // len(node.parts)
                used = [each.positions[each.triangles.ravel()] for each in copies]
                hulls += [np.unique(np.concatenate(used[i::count]), axis=0) for i in range(count)]
        if not numbers:
            raise GltfError("has no mesh that collides: add one, and check that it is exported")
    return meshes, hulls


def _triangle_count(node: Node) -> int:
    return len(node.instances) * sum(len(part.triangles) for part in node.parts)


def _colliding(gltf: Gltf) -> list[int]:
    """Return the nodes that collide, less each that a mesh for collisions takes the place of."""
    solid = [i for i, node in enumerate(gltf.nodes) if node.role.collider and _triangle_count(node)]
    names, parents = set(), set()
    for node in (gltf.nodes[i] for i in solid):
        if (name := node.role.replaces) is not None:
            # Blender numbers the copy of a parent and that of its child separately.
            parent = gltf.nodes[node.parent].name if node.parent >= 0 else None
            if parent is not None and split_number(parent)[0] == split_number(name)[0]:
                parents.add(node.parent)
            else:
                names.add(name)
    return [i for i in solid if i not in parents and gltf.nodes[i].name not in names]


def fingerprint_of(gltf: Gltf) -> str:
    """Return a hash of what collides, which is the same on any platform and for any look.

    It is of the file's own numbers, since the last bit of a computed one can differ.
    """
    digest, given = xxhash.xxh64(), gltf.source.document.nodes
    for number, node in enumerate(gltf.nodes):
        each = given[number]
        numbers = (
            node.parent,
            *each.translation,
            *each.rotation,
            *each.scale,
            *(each.matrix or ()),
        )
        digest.update(np.array(numbers, "<f8").tobytes())
    for number in _colliding(gltf):
        node = gltf.nodes[number]
        digest.update(f"{number} {node.role.collider}".encode())
        digest.update(node.instances[:, :3, 3].astype("<f4").tobytes())
        for part in node.parts:
            digest.update(part.positions.astype("<f4").tobytes())
            digest.update(part.triangles.astype("<u4").tobytes())
    return digest.hexdigest()
