"""Rapier's colliders for a level's geometry."""

from math import pi

import numpy as np
import rapier3d as rapier

from wingmirror.columns import Floats
from wingmirror.engine.physics.geometry import Geometry, Heightfield
from wingmirror.engine.physics.seams import seamless_colliders
from wingmirror.gltf.transforms import rotation_matrices


def _ground(field: Heightfield) -> rapier.ColliderBuilder:
    rows, columns = field.heights.shape
    width, depth = (columns - 1) * field.cell, (rows - 1) * field.cell
    # Rapier's heightfields have y up. Tipping one onto z puts its first row in the north.
    shape = rapier.SharedShape.heightfield(field.heights[::-1], (width, 1.0, depth))
    centre = (field.origin[0] + width / 2, field.origin[1] + depth / 2, 0.0)
    tip = rapier.Rotation3.from_axis_angle((1.0, 0.0, 0.0), pi / 2)
    return rapier.Collider.new(shape).position(rapier.Isometry3(centre, tip))


def hull_of(points: Floats) -> rapier.ColliderBuilder:
    """Return the collider that is the convex hull of some points."""
    low, high = points.min(axis=0), points.max(axis=0)
    middle = (low + high) / 2
    if ((points == low) | (points == high)).all() and len(np.unique(points, axis=0)) == 8:
        # Contact with a box is exact at any size. On a hull as large as a floor, bodies hop.
        hull = rapier.Collider.cuboid(*(high - middle))
    else:
        try:
            # The hull is built around its own middle, where float32 is at its finest.
            hull = rapier.Collider.convex_hull((points - middle).astype(np.float32))
        except rapier.MeshConversionError:
            return _sliver(points)
    return hull.translation(tuple(middle))


def hull_triangles(points: Floats) -> Floats:
    """Return the triangles (n, 3, 3) of the collider that `hull_of` makes, for drawing it."""
    collider = hull_of(points).build()
    solid = collider.shape.as_cuboid() or collider.shape.as_convex_polyhedron()
    assert solid is not None
    vertices, triangles = solid.to_trimesh()
    turn = rotation_matrices(np.array(collider.rotation.to_tuple()))
    corners: Floats = (vertices @ turn.T + collider.translation.to_tuple())[triangles]
    return corners


def _sliver(points: Floats) -> rapier.ColliderBuilder:
    """Return a box around points that are too thin a shape for Rapier to find their hull."""
    along, across, _ = np.linalg.svd(points - points.mean(axis=0))[2]
    axes = np.array([np.cross(across, along), across, along])
    low, high = (points @ axes.T).min(axis=0), (points @ axes.T).max(axis=0)
    turn = rapier.Rotation3.face_toward(tuple(along), tuple(across))
    box = rapier.Collider.cuboid(*np.maximum((high - low) / 2, 1e-3))
    return box.position(rapier.Isometry3(tuple((low + high) / 2 @ axes), turn))


def static_colliders(geometry: Geometry) -> list[rapier.ColliderBuilder]:
    colliders = [] if geometry.ground is None else [_ground(geometry.ground)]
    colliders += map(hull_of, geometry.hulls)
    for mesh in geometry.meshes:
        if not mesh.seamless:
            vertices, triangles = mesh.vertices.astype(np.float32), mesh.triangles.astype(np.uint32)
            colliders.append(rapier.Collider.trimesh(vertices, triangles))
    if joined := [mesh.vertices[mesh.triangles] for mesh in geometry.meshes if mesh.seamless]:
        colliders += seamless_colliders(np.concatenate(joined, dtype=np.float64))
    return colliders
