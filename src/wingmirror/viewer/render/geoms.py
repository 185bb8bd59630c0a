"""Builds Panda3D geometry from NumPy arrays of triangles, with no Python loop over vertices."""

from collections.abc import Mapping, Sequence

import numpy as np
from panda3d.core import (
    Geom,
    GeomNode,
    GeomTriangles,
    GeomVertexArrayFormat,
    GeomVertexData,
    GeomVertexFormat,
    InternalName,
)


def flat_normals(triangles: np.ndarray) -> np.ndarray:
    """Return the face normal at each corner of anticlockwise triangles (n, 3, 3)."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
    return np.broadcast_to(normals[:, None], triangles.shape)


def split_quads(quads: np.ndarray) -> np.ndarray:
    """Return quads (n, 4, k) as triangles (2n, 3, k)."""
    return quads[:, (0, 1, 2, 0, 2, 3)].reshape(-1, 3, quads.shape[2])


def geom_node(name: str, triangles: np.ndarray, attributes: Mapping[str, np.ndarray]) -> GeomNode:
    """Return a node of these triangles. Shaders get each attribute (n, 3, k) under its name."""
    data, rows = _vertex_data(name, 3 * len(triangles), attributes)
    columns = [triangles, *attributes.values()]
    np.concatenate(columns, axis=2, out=rows.reshape(len(triangles), 3, rows.shape[1]))
    primitive = GeomTriangles(Geom.UH_static)
    primitive.add_consecutive_vertices(0, 3 * len(triangles))
    return _node(data, primitive)


def indexed_geom_node(
    name: str, pieces: Sequence[tuple[np.ndarray, np.ndarray, Mapping[str, np.ndarray]]]
) -> GeomNode:
    """Return one node for pieces that each have vertices, triangles of indices and attributes.

    An attribute has a row for each of the piece's vertices, or one for all of them.
    """
    firsts = np.cumsum([0, *(len(vertices) for vertices, _, _ in pieces)])
    data, rows = _vertex_data(name, int(firsts[-1]), pieces[0][2])
    indices = []
    for first, (vertices, triangles, attributes) in zip(firsts, pieces, strict=False):
        column = 0
        for values in (vertices, *attributes.values()):
            rows[first : first + len(vertices), column : column + values.shape[-1]] = values
            column += values.shape[-1]
        indices.append(triangles + first)
    primitive = GeomTriangles(Geom.UH_static)
    primitive.set_index_type(Geom.NT_uint32)
    handle = primitive.modify_vertices().modify_handle()
    handle.set_data(np.concatenate(indices).astype(np.uint32).tobytes())
    del handle
    return _node(data, primitive)


def _vertex_data(
    name: str, count: int, attributes: Mapping[str, np.ndarray]
) -> tuple[GeomVertexData, np.ndarray]:
    """Return room for some vertices with these attributes, and its memory as a row for each."""
    layout = GeomVertexArrayFormat()
    layout.add_column(InternalName.get_vertex(), 3, Geom.NT_float32, Geom.C_point)
    for key, values in attributes.items():
        layout.add_column(InternalName.make(key), values.shape[-1], Geom.NT_float32, Geom.C_other)
    vertex_format = GeomVertexFormat.register_format(GeomVertexFormat(layout))
    data = GeomVertexData(name, vertex_format, Geom.UH_static)
    data.unclean_set_num_rows(count)
    rows = np.frombuffer(memoryview(data.modify_array(0)).cast("B"), np.float32)  # type: ignore[arg-type]
    return data, rows.reshape(count, layout.get_stride() // 4)


def _node(data: GeomVertexData, primitive: GeomTriangles) -> GeomNode:
    geom = Geom(data)
    geom.add_primitive(primitive)
    node = GeomNode(data.name)
    node.add_geom(geom)
    return node
