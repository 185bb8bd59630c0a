"""Ray casts against one collider at any pose, for bodies that were or are drawn elsewhere.

Lag compensation and a client's crosshair need these, since Rapier knows only present poses.
"""

from collections.abc import Sequence
from functools import cache
from math import copysign, inf, sqrt

import numpy as np
import rapier3d as rapier
from numpy.typing import NDArray

from wingmirror.columns import Floats
from wingmirror.engine.physics.body import shape_of
from wingmirror.engine.physics.numbers import LIMIT
from wingmirror.engine.physics.shapes import Box, Capsule, Solid
from wingmirror.vectors import NO_TURN, Vec, inverse, rotate

# The distance along a ray at which it enters a shape, and the surface's normal there.
Crossing = tuple[float, Vec]


def _box(half: Vec, start: Vec, way: Vec) -> Crossing | None:
    near, far, axis = 0.0, inf, 0
    for i in range(3):
        if abs(way[i]) < 1e-12:
            if abs(start[i]) > half[i]:
                return None
            continue
        side = copysign(half[i], way[i])
        if (enters := (-side - start[i]) / way[i]) > near:
            near, axis = enters, i
        far = min(far, (side - start[i]) / way[i])
    x, y, z = (-copysign(i == axis, way[axis]) for i in range(3))
    return (near, (x, y, z)) if near <= far else None


def _ball(radius: float, start: Vec, way: Vec) -> Crossing | None:
    """Cross a ball at the origin, or with no z in either vector, an endless upright cylinder."""
    a = way[0] ** 2 + way[1] ** 2 + way[2] ** 2
    b = start[0] * way[0] + start[1] * way[1] + start[2] * way[2]
    c = start[0] ** 2 + start[1] ** 2 + start[2] ** 2 - radius**2
    if c > 0 and (b >= 0 or b * b < a * c):
        return None
    distance = (-b - sqrt(b * b - a * c)) / a if c > 0 else 0.0
    x, y, z = ((start[i] + way[i] * distance) / radius for i in range(3))
    return distance, (x, y, z)


def _capsule(part: Capsule, start: Vec, way: Vec) -> Crossing | None:
    x, y, z = start
    side = _ball(part.radius, (x, y, 0.0), (way[0], way[1], 0.0))
    if side is None or abs(z + way[2] * side[0]) <= part.half_height:
        return side
    ends = (_ball(part.radius, (x, y, z + s * part.half_height), way) for s in (1, -1))
    return min(filter(None, ends), default=None)


@cache
def _space_of(solid: Solid) -> rapier.PhysicsWorld:
    """Return a Rapier world that holds one solid at its origin, and nothing else."""
    world = rapier.PhysicsWorld()
    world.add_collider(rapier.Collider.new(shape_of(solid)))
    world.update_query_pipeline()
    return world


def _any_solid(solid: Solid, start: Vec, way: Vec) -> Crossing | None:
    queries = _space_of(solid).query_pipeline
    found = queries.cast_ray_and_get_normal(rapier.Ray(start, way), LIMIT, True)
    return None if found is None else (found[1].toi, found[1].normal.to_tuple())


def cross(
    solid: Solid, pose: Sequence[float], origin: Vec, direction: Vec, limit: float = inf
) -> Crossing | None:
    """Return where a ray enters a solid, in lengths of `direction`, if that is within `limit`."""
    if solid.sensor:
        return None
    back = inverse(pose[3:7])
    x, y, z = rotate(back, (origin[0] - pose[0], origin[1] - pose[1], origin[2] - pose[2]))
    way, crossings = rotate(back, direction), []
    for part in solid.parts:
        start = (x - part.centre[0], y - part.centre[1], z - part.centre[2])
        if part.turn != NO_TURN or not isinstance(part, Box | Capsule):
            found = _any_solid(solid, (x, y, z), way)
        elif isinstance(part, Box):
            found = _box(part.half, start, way)
        else:
            found = _capsule(part, start, way)
        if found is not None and found[0] <= limit:
            crossings.append(found)
    if not crossings:
        return None
    distance, normal = min(crossings)
    return distance, rotate(pose[3:7], normal)


def passes_near(
    points: Floats, origin: Vec, direction: Vec, limit: float, distance: float
) -> NDArray[np.bool_]:
    """Return for each point whether it is within a distance of a ray."""
    way, offsets = np.array(direction), points - origin
    along = (offsets @ way / max(way @ way, 1e-24)).clip(0, limit)
    near: NDArray[np.bool_] = ((offsets - along[:, None] * way) ** 2).sum(axis=1) < distance**2
    return near
