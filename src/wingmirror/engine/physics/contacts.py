"""The contacts of the latest step: who pushed whom, where, and how hard."""

from collections.abc import Iterator
from math import hypot
from typing import NamedTuple

import numpy as np
import rapier3d as rapier

from wingmirror.engine.physics.body import Body
from wingmirror.engine.physics.space import Space
from wingmirror.vectors import Vec


class Push(NamedTuple):
    """What one body, or the static geometry if that is None, did to another."""

    by: Body | None
    point: Vec
    normal: Vec
    impulse: float


def pushes_on(space: Space, body: Body) -> Iterator[Push]:
    """Yield a push for each collider that gave a body an impulse in the latest step."""
    for pair in space.raw.narrow_phase.contact_pairs_with(body.collider_handle):
        is_second = pair.collider2 == body.collider_handle
        other = pair.collider1 if is_second else pair.collider2
        # The other may have been removed since.
        if other in space.raw.colliders and (point := _centre(space, pair)):
            x, y, z = pair.total_impulse().to_tuple()
            size = (hypot(x, y, z) or 1.0) * (1 if is_second else -1)
            normal = x / size, y / size, z / size
            yield Push(space.body_of(other), point, normal, pair.total_impulse_magnitude())


def _centre(space: Space, pair: rapier.ContactPair) -> Vec | None:
    """Return the mean of a pair's contact points, each weighted by its impulse."""
    points, weights = [], []
    for manifold in pair.manifolds:
        data, tracked = manifold.data, manifold.points
        for contact in data.solver_contacts:
            on_first, on_second = data.solver_contact_world_points(contact, space.raw.rigid_bodies)
            points.append(np.add(on_first.to_tuple(), on_second.to_tuple()) / 2)
            weights.append(tracked[contact.contact_id].impulse)
    if not sum(weights) > 0:
        return None
    x, y, z = np.average(points, axis=0, weights=weights).tolist()
    return x, y, z
