"""How far apart two solids are, or how deep they overlap, by separating axes."""

from functools import cache
from itertools import product

import numpy as np

from wingmirror.columns import Floats
from wingmirror.engine.physics.body import faces_of
from wingmirror.engine.physics.shapes import Box, Capsule, Part, Solid

# Rounds of the search for two parts' nearest points. Upright parts need only two.
_SEARCH_ROUNDS = 4
# A shorter vector has no direction to speak of.
_SHORTEST_AXIS = 1e-3


def _axes_of(poses: Floats) -> Floats:
    """Return each pose's own x, y and z axes in the world, as the rows of a matrix."""
    x, y, z, w = poses[:, 3:].T
    halves = (
        (0.5 - y * y - z * z, x * y + z * w, x * z - y * w),
        (x * y - z * w, 0.5 - x * x - z * z, y * z + x * w),
        (x * z + y * w, y * z - x * w, 0.5 - x * x - y * y),
    )
    axes: Floats = 2 * np.array(halves).transpose(2, 0, 1)
    return axes


@cache
def _other_normals(part: Part) -> Floats:
    """Return the normals, in the solid's axes, of a part's faces if those are not a box's."""
    if isinstance(part, Box | Capsule):
        return np.zeros((0, 3))
    a, b, c = faces_of(part).transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    return np.unique((normals / np.linalg.norm(normals, axis=1)[:, None]).round(6), axis=0)


class _PlacedPart:
    """One part in many poses: its corners with a skin around them, and the box around those.

    A capsule's corners are only the ends of a line.
    """

    def __init__(self, part: Part, poses: Floats) -> None:
        solid_axes, own_axes = _axes_of(poses), _axes_of(np.array([(*part.centre, *part.turn)]))[0]
        self.axes, self.normals = own_axes @ solid_axes, _other_normals(part) @ solid_axes
        self.centres = poses[:, :3] + np.array(part.centre) @ solid_axes
        self.skin = part.radius if isinstance(part, Capsule) else 0.0
        self.half = np.array(part.half) - self.skin
        if isinstance(part, Capsule):
            corners = part.centre + np.outer((-1, 1), own_axes[2]) * part.half_height
        else:
            corners = np.array(part.corners)
        self.corners = poses[:, None, :3] + corners @ solid_axes

    def nearest_to(self, points: Floats) -> Floats:
        local = np.einsum("nij,nj->ni", self.axes, points - self.centres).clip(
            -self.half, self.half
        )
        nearest: Floats = self.centres + np.einsum("ni,nij->nj", local, self.axes)
        return nearest

    def span_along(self, directions: Floats) -> tuple[Floats, Floats]:
        """Return where it begins and ends along each of some directions."""
        along = directions @ self.corners.transpose(0, 2, 1)
        return along.min(axis=2) - self.skin, along.max(axis=2) + self.skin


def _part_separation(a: _PlacedPart, b: _PlacedPart) -> Floats:
    on_b = b.centres
    for _ in range(_SEARCH_ROUNDS):
        on_b = b.nearest_to(on_a := a.nearest_to(on_b))
    crossed = np.cross(a.axes[:, :, None], b.axes[:, None]).reshape(-1, 9, 3)
    faces = a.axes, b.axes, a.normals, b.normals
    directions = np.concatenate((*faces, crossed, (on_b - on_a)[:, None]), axis=1)
    lengths = np.linalg.norm(directions, axis=2)
    directions /= np.maximum(lengths, _SHORTEST_AXIS)[:, :, None]
    (low_a, high_a), (low_b, high_b) = a.span_along(directions), b.span_along(directions)
    apart = np.maximum(low_b - high_a, low_a - high_b)
    widest: Floats = np.where(lengths > _SHORTEST_AXIS, apart, -np.inf).max(axis=1)
    return widest


def separation(a: Solid, poses_a: Floats, b: Solid, poses_b: Floats) -> Floats:
    """Return the metres between two solids for each pair of poses, which are rows of 7 numbers.

    Where they overlap it is negative: the shortest move that would part their deepest parts.
    """
    parts_a = [_PlacedPart(part, poses_a) for part in a.parts]
    parts_b = [_PlacedPart(part, poses_b) for part in b.parts]
    least: Floats = np.min([_part_separation(*pair) for pair in product(parts_a, parts_b)], axis=0)
    return least
