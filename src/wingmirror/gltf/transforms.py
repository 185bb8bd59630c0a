"""Matrices for glTF's nodes. They are 4 by 4, act on column vectors, and come in stacks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wingmirror.columns import Floats

# A node's translation, rotation (x, y, z, w) and scale, as the columns of one row.
TRANSLATION, ROTATION, SCALE = slice(0, 3), slice(3, 7), slice(7, 10)
UNMOVED = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0)

# From glTF's axes to ours. For a level this undoes Blender's export, so that its coordinates are
# Blender's. A model is also turned so that its front, which in glTF is +Z, is along +x.
LEVEL_AXES = np.array([(1.0, 0, 0, 0), (0, 0, -1, 0), (0, 1, 0, 0), (0, 0, 0, 1)])
MODEL_AXES = np.array([(0.0, 0, 1, 0), (1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 0, 1)])


def _rotation_table() -> Floats:
    """Return the matrix that maps the 16 products of a quaternion's parts to its rotation."""
    table = np.zeros((4, 4, 3, 3))
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        table[[3, i, j, k], [3, i, j, k], i, i] = 1, 1, -1, -1
        table[[i, 3], [j, k], j, i] = 2, 2
        table[[i, 3], [j, k], i, j] = 2, -2
    return table.reshape(16, 9)


_PRODUCTS_TO_ROTATION = _rotation_table()


def rotation_matrices(quaternions: NDArray[Any]) -> Floats:
    """Return the 3 by 3 matrix of each quaternion, which need not have a length of 1."""
    stack = quaternions.shape[:-1]
    products = (quaternions[..., :, None] * quaternions[..., None, :]).reshape(*stack, 16)
    squares = np.maximum(products[..., ::5].sum(axis=-1, keepdims=True), 1e-24)
    matrices: Floats = (products @ _PRODUCTS_TO_ROTATION / squares).reshape(*stack, 3, 3)
    return matrices


def matrices_of(rows: NDArray[Any]) -> Floats:
    """Return the matrix for each row of translation, rotation and scale."""
    matrices = np.zeros((*rows.shape[:-1], 4, 4))
    matrices[..., :3, :3] = rotation_matrices(rows[..., ROTATION]) * rows[..., None, SCALE]
    matrices[..., :3, 3] = rows[..., TRANSLATION]
    matrices[..., 3, 3] = 1
    return matrices


def row_of(matrix: Floats) -> Floats:
    """Return the translation, rotation and scale that come nearest to a matrix."""
    scale = np.linalg.norm(matrix[:3, :3], axis=0)
    if np.linalg.det(matrix[:3, :3]) < 0:
        # A mirror is put across the third axis, which leaves the first pointing as it does.
        scale[2] *= -1
    turn = matrix[:3, :3] / np.where(scale == 0, 1, scale)
    # The quaternion whose matrix is most like `turn` maximises this quadratic form.
    form = (_PRODUCTS_TO_ROTATION @ turn.ravel()).reshape(4, 4)
    quaternion = np.linalg.eigh(form + form.T)[1][:, -1]
    return np.concatenate([matrix[:3, 3], quaternion * np.copysign(1, quaternion[3]), scale])


def moved_points(matrices: Floats, points: NDArray[Any]) -> Floats:
    """Return points (n, 3) moved by one matrix, or each by its own."""
    turns = matrices[..., :3, :3]
    turned = points @ turns.T if turns.ndim == 2 else (turns @ points[..., None])[..., 0]
    moved: Floats = turned + matrices[..., :3, 3]
    return moved


def moved_normals(matrices: Floats, normals: NDArray[Any]) -> Floats:
    """Return normals (n, 3) for a surface that is moved by one matrix, or each by its own."""
    x, y, z = (matrices[..., :3, axis] for axis in range(3))
    cofactors = np.cross(y, z), np.cross(z, x), np.cross(x, y)
    moved: Floats = np.sum([normals[:, [i]] * cofactors[i] for i in range(3)], axis=0)
    moved *= np.copysign(1, (x * cofactors[0]).sum(axis=-1, keepdims=True))
    moved /= np.maximum(np.linalg.norm(moved, axis=1, keepdims=True), 1e-30)
    return moved
