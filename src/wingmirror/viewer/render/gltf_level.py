"""Draws a `Geometry`: as its glTF file looks if it came from one, and otherwise with a grid."""

import numpy as np
from panda3d.core import NodePath

from wingmirror.engine import Geometry, Heightfield
from wingmirror.engine.physics.statics import hull_triangles
from wingmirror.gltf.scene import Gltf
from wingmirror.gltf.transforms import LEVEL_AXES, moved_normals
from wingmirror.viewer.render.colours import Colour, from_hex
from wingmirror.viewer.render.geoms import flat_normals, geom_node, split_quads
from wingmirror.viewer.render.gltf_surfaces import Surfaces
from wingmirror.viewer.render.lighting import cast_shadows
from wingmirror.viewer.render.shaders import program

# Meshes are drawn together by squares of this many metres, so that those out of view are skipped.
_CELL = 128
_GROUND, _SOLID = from_hex("8fae6e"), from_hex("b9b4aa")


def add_geometry(root: NodePath, geometry: Geometry) -> None:
    if geometry.ground is not None:
        _add_plain(root, _ground_triangles(geometry.ground), _GROUND)
    if geometry.gltf is not None:
        _add_gltf(root, geometry.gltf)
    # A file that holds nothing but colliders shows those.
    if geometry.gltf is None or not geometry.gltf.drawn:
        solids = [hull_triangles(hull) for hull in (*geometry.hulls, *geometry.overhead)]
        solids += [mesh.vertices[mesh.triangles] for mesh in geometry.meshes]
        if solids:
            _add_plain(root, np.concatenate(solids, dtype=float), _SOLID)


def _add_gltf(root: NodePath, gltf: Gltf) -> None:
    surfaces = Surfaces(gltf.source)
    for _, part, matrix, positions, triangles in gltf.placed(LEVEL_AXES, gltf.drawn):
        normals = None if part.normals is None else moved_normals(matrix, part.normals)
        cell = tuple((positions[0, :2] // _CELL).tolist())
        surfaces.add(part, positions, normals, triangles, group=cell)
    surfaces.attach(root, "gltf_level")


def _add_plain(root: NodePath, triangles: np.ndarray, colour: Colour) -> None:
    colours = np.broadcast_to(colour, triangles.shape)
    node = root.attach_new_node(
        geom_node("geometry", triangles, {"facing": flat_normals(triangles), "colour": colours})
    )
    node.set_shader(program("static", "grid"))
    node.set_two_sided(True)
    cast_shadows(node, "static")


def _ground_triangles(field: Heightfield) -> np.ndarray:
    rows, columns = np.indices(field.heights.shape) * field.cell
    points = np.dstack([columns + field.origin[0], rows + field.origin[1], field.heights])
    corners = points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]
    return split_quads(np.stack(corners, axis=2).reshape(-1, 4, 3))
