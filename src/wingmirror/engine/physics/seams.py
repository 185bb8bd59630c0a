"""Makes colliders for a surface of triangles, such that a sliding body snags on none of its seams.

A body that rests on a floor can strike any edge that is flush with that floor, which is called a
ghost collision. Three things together prevent it:

1. Each triangle pushes only along its own normal. Rapier does that for one that shares no edge.
   One that does share an edge may push sideways, even at its other, flat edges.
2. A ball would then sink into outside corners, so each gets a segment, just under the surface.
3. Where slabs abut or overlap, their hidden sides are sunk under the surface too.
"""

import numpy as np
import rapier3d as rapier
from numpy.typing import NDArray

from wingmirror.columns import Floats, Ints

Flags = NDArray[np.bool_]

# Metres. Vertices that round to the same multiple of this are one.
_WELD = 0.001
# Metres. An edge is flush with a surface that passes this near to it.
_FLUSH = 0.01
# Metres under the surface, which is beyond the 2 cm at which Rapier starts a contact.
_SINK = 0.03
# An edge is tested for being flush about once a metre, unless that would take more rays than this.
_RAYS = 200_000
# Cosines of the angle between two faces. Over the first, they are flat. Over the second, they meet
# too gently for one to be a slab's side.
_FLAT, _GENTLE = 0.9999, 0.85
# A face whose normal has more z than this may be driven on, so it never shrinks to leave a crack.
_FLOOR = 0.5
# Rapier's numbers for a triangle's anticlockwise face and for its other one.
_FRONT, _BACK = 0, 1


def seamless_colliders(corners: Floats) -> list[rapier.ColliderBuilder]:
    """Return the colliders for triangles (n, 3, 3), which are anticlockwise from outside."""
    vertices, triangles = _welded(corners)
    if not len(triangles):
        return []
    edges = _Edges(vertices, triangles)
    hidden = _hidden(edges)
    colliders = []
    if len(corners := _with_sides_sunk(edges, hidden)):
        indices = np.arange(corners.size // 3, dtype=np.uint32).reshape(-1, 3)
        flags = rapier.TriMeshFlags.FIX_INTERNAL_EDGES_TWO_SIDED
        colliders.append(rapier.Collider.trimesh(_apart(corners), indices, flags))
    if len(ends := _corner_segments(edges, hidden).reshape(-1, 3)):
        indices = np.arange(len(ends), dtype=np.uint32).reshape(-1, 2)
        colliders.append(rapier.Collider.polyline(ends.astype(np.float32), indices))
    return colliders


class _Edges:
    """A welded surface, as arrays with a row for each edge of each triangle in turn."""

    def __init__(self, vertices: Floats, triangles: Ints) -> None:
        self.first, second = triangles.ravel(), np.roll(triangles, -1, axis=1).ravel()
        self.starts = vertices[self.first]
        self.spans = vertices[second] - self.starts
        self.lengths = np.linalg.norm(self.spans, axis=1)
        normals = np.cross(self.spans[::3], self.spans[1::3]).repeat(3, axis=0)
        double_areas = np.linalg.norm(normals, axis=1)
        self.normals = normals / double_areas[:, None]
        # How far the triangle reaches from the edge, and in which direction.
        self.heights = double_areas / self.lengths
        self.inwards = np.cross(self.normals, self.spans) / self.lengths[:, None]

        shared = _row_numbers(np.sort(np.column_stack([self.first, second]), axis=1))[1]
        own = np.arange(len(shared))
        # The same edge in the neighbouring triangle, or itself unless there is exactly one such.
        # Of two indices, each is their sum less the other.
        sums = np.bincount(shared, own).astype(np.int64)[shared]
        self.twins = np.where(np.bincount(shared)[shared] == 2, sums - own, own)
        self.is_shared = self.twins != own
        self.cosines = (self.normals * self.normals[self.twins]).sum(axis=1)
        self.is_convex = self.is_shared & (
            (self.normals * self.inwards[self.twins]).sum(axis=1) < 0
        )

        self._world = rapier.PhysicsWorld()
        self._world.set_num_threads(1)
        self._world.add_collider(
            rapier.Collider.trimesh(vertices.astype(np.float32), triangles.astype(np.uint32))
        )
        self._world.update_query_pipeline()

    def rays_meet(self, face: int, origins: Floats, ways: Floats, limit: float) -> Flags:
        """Return for each ray whether the first that it meets is this face of a triangle."""
        cast, anything = self._world.query_pipeline.cast_ray_and_get_normal, rapier.QueryFilter()
        hits = (
            cast(rapier.Ray(origin, way), limit, True, anything)
            for origin, way in zip(origins.tolist(), ways.tolist(), strict=True)
        )
        return np.array([hit is not None and hit[1].feature.id == face for hit in hits], bool)


def _row_numbers(rows: Ints) -> tuple[Ints, Ints]:
    """Return the index of the first of each distinct row, and which of those each row equals."""
    order = np.lexsort(rows.T)
    is_new = np.ones(len(rows), bool)
    is_new[1:] = (np.diff(rows[order], axis=0) != 0).any(axis=1)
    numbers = np.empty(len(rows), np.int64)
    numbers[order] = np.cumsum(is_new) - 1
    return order[is_new], numbers


def _has_area(corners: Floats) -> Flags:
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    has_area: Flags = np.linalg.norm(normals, axis=1) > _WELD**2 / 4
    return has_area


def _welded(corners: Floats) -> tuple[Floats, Ints]:
    """Return triangles as shared vertices and indices, less those that have no area."""
    points = corners.reshape(-1, 3)
    firsts, numbers = _row_numbers(np.rint(points / _WELD).astype(np.int64))
    vertices, triangles = points[firsts], numbers.reshape(-1, 3)
    return vertices, triangles[_has_area(vertices[triangles])]


def _apart(corners: Floats) -> NDArray[np.float32]:
    """Return the vertices of triangles that have grown by a hair, so that none shares an edge."""
    outwards = corners - corners.mean(axis=1, keepdims=True)
    outwards /= np.linalg.norm(outwards, axis=2, keepdims=True)
    # It is several steps of float32, however far from the origin.
    hair = np.maximum(2e-4, 4e-7 * np.abs(corners).max(axis=2, keepdims=True))
    grown: NDArray[np.float32] = (corners + hair * outwards).reshape(-1, 3).astype(np.float32)
    return grown


def _hidden(edges: _Edges) -> Flags:
    """Return for each edge whether it tops a side, along which another surface carries on."""
    is_sharp = ~edges.is_shared | (edges.is_convex & (edges.cosines < _GENTLE))
    tested = np.flatnonzero(is_sharp & (edges.normals[:, 2] < _FLOOR))
    lengths = edges.lengths[tested]
    counts = np.ceil(lengths / max(1.0, lengths.sum() / _RAYS)).astype(np.int64)
    which = tested.repeat(counts)
    steps = np.arange(len(which)) - (np.cumsum(counts) - counts).repeat(counts)
    points = (
        edges.starts[which] + edges.spans[which] * ((steps + 0.5) / counts.repeat(counts))[:, None]
    )
    # Each ray comes down on the edge, just in front of the side.
    ways = edges.inwards[which]
    origins = points + _FLUSH * (edges.normals[which] / 2 - ways)
    hidden = np.zeros(len(edges.first), bool)
    hidden[which[edges.rays_meet(_FRONT, origins, ways, 2 * _FLUSH)]] = True
    return hidden


def _with_sides_sunk(edges: _Edges, hidden: Flags) -> Floats:
    """Return the triangles, with each hidden edge moved in. A side too thin for that is dropped."""
    # The triangles of one flat face move together where they share a vertex.
    facing = np.rint(edges.normals * 8).astype(np.int64)
    shared = _row_numbers(np.column_stack([edges.first, facing]))[1]
    is_thin = edges.heights < 2.2 * _SINK
    moving = hidden & ~is_thin
    most, least = np.zeros((2, len(shared), 3))
    for end in (shared, np.roll(shared.reshape(-1, 3), -1, axis=1).ravel()):
        np.maximum.at(most, end[moving], _SINK * edges.inwards[moving])
        np.minimum.at(least, end[moving], _SINK * edges.inwards[moving])
    corners = (edges.starts + (most + least)[shared]).reshape(-1, 3, 3)
    kept: Floats = corners[_has_area(corners) & ~(hidden & is_thin).reshape(-1, 3).any(axis=1)]
    return kept


def _corner_segments(edges: _Edges, hidden: Flags) -> Floats:
    """Return a segment (n, 2, 3) just inside each outside corner."""
    depths = np.minimum(_SINK, 0.45 * np.minimum(edges.heights, edges.heights[edges.twins]))
    would_snag = (hidden | hidden[edges.twins]) & (depths < _SINK)
    is_corner = edges.is_convex & (edges.cosines < _FLAT) & ~would_snag
    i = np.flatnonzero(is_corner & (edges.twins > np.arange(len(depths))))
    # This step is 1 deep under both faces, except in a knife's edge.
    steps = -(edges.normals[i] + edges.normals[edges.twins[i]])
    steps /= np.maximum(1 + edges.cosines[i, None], 0.3)
    offsets = steps * depths[i, None]
    # If the faces are inside out, that is in the open air. It then stays on the edge.
    doubtful = np.flatnonzero(steps[:, 2] > -0.3)
    middles = (edges.starts[i] + edges.spans[i] / 2 + offsets)[doubtful]
    upwards = np.broadcast_to((0.0, 0.0, 1.0), middles.shape)
    offsets[doubtful[~edges.rays_meet(_BACK, middles, upwards, 1e6)]] = 0
    # Its ends are under whatever surfaces the edge runs between.
    shares = np.minimum(_SINK / edges.lengths[i, None], 0.4)
    starts, spans = edges.starts[i] + offsets, edges.spans[i]
    return np.stack([starts + spans * shares, starts + spans * (1 - shares)], axis=1)
