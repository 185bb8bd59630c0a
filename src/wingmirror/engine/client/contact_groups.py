"""Contact groups: bodies that are in touch, and so must be drawn in the same time.

A truck that is drawn in the present is metres ahead of itself in the past, so whoever stands on it
must be in the present too. Bodies are in touch if one is seated in the other, if they are
joined, or if their boxes meet in the newest snapshot. A box reaches down to where wheels or
feet do. Dormant and fixed bodies are the same at any time, and belong to no group.
"""

from collections.abc import Iterable
from math import hypot

import numpy as np

from wingmirror.engine.client.replica import Replica
from wingmirror.engine.client.spheres import find_close_pairs
from wingmirror.engine.physics.shapes import Box
from wingmirror.engine.protocol.rows import KIND
from wingmirror.engine.sim.entity import Kind, joined_to
from wingmirror.engine.sim.world import World
from wingmirror.vectors import NO_TURN, Pose, compose, relative, rotate

# Metres. Boxes this close are in touch, which allows for suspension and for a shove that bounces.
TOUCHING = 0.25
# m/s. Two bodies that are both slower are in much the same place at any time.
_MOVING = 0.05


def _standing_box(kind: Kind) -> Box:
    (x, y, z), (i, j, k) = kind.solid.bounds.half, kind.solid.bounds.centre
    return Box((x, y, z + kind.clearance / 2), (i, j, k - kind.clearance / 2))


def _is_separated(pose: Pose, box: Box, other_pose: Pose, other: Box) -> bool:
    """Return whether a face of the first box separates it from the second."""
    local = compose(relative(pose, other_pose), (*other.centre, *NO_TURN))
    x, y, z = other.half
    edges = [rotate(local[3:], edge) for edge in ((x, 0.0, 0.0), (0.0, y, 0.0), (0.0, 0.0, z))]
    return any(
        abs(local[axis] - box.centre[axis]) - box.half[axis] - abs(a) - abs(b) - abs(c) > TOUCHING
        for axis, (a, b, c) in enumerate(zip(*edges, strict=True))
    )


class ContactGroups:
    def __init__(self, world: World, replica: Replica) -> None:
        self._world, self._replica = world, replica
        layout = replica.layout
        self._boxes = [_standing_box(kind) for kind in layout.kinds]
        radii = [hypot(*box.half) + hypot(*box.centre) + TOUCHING / 2 for box in self._boxes]
        can_move = layout.is_movable & [not kind.solid.sensor for kind in layout.kinds]
        self._radii = np.where(can_move, radii, -np.inf)

    def grow(self, groups: Iterable[set[int]]) -> None:
        """Add to each group all that is in touch with it, directly or through others.

        An entity goes to the first group that reaches it, and a group that is reached by an
        earlier one is emptied into that.
        """
        groups = list(groups)
        neighbours = self._neighbours({number for group in groups for number in group}, groups[0])
        taken: set[int] = set()
        for group in groups:
            group -= taken
            frontier = set(group)
            while frontier:
                frontier = {other for n in frontier for other in neighbours.get(n, ())} - group
                group |= frontier
            taken |= group

    def _neighbours(self, seeds: set[int], together: set[int]) -> dict[int, set[int]]:
        """Return what touches each seed, what touches those, and so on.

        Pairs that are both among those already `together` are not looked at.
        """
        bodies = self._replica.bodies
        found: dict[int, set[int]] = {}
        while seeds:
            for number in seeds:
                found[number] = self._attached(number)
            ids = np.array(list(seeds), np.int64)
            pairs = np.empty((len(ids) * len(bodies.ids), 2), np.int64)
            count = find_close_pairs(pairs, bodies, ids, self._radii, _MOVING)
            for a, b in pairs[:count].tolist():
                if not (a in together and b in together) and self._touch(a, b):
                    found[a].add(b)
            seeds = {other for number in seeds for other in found[number]} - found.keys()
        return found

    def _attached(self, number: int) -> set[int]:
        twin = self._world.get(number)
        if twin is None or not (twin.riders or twin.carrier or twin._joints):
            return set()
        joined = (other for other in joined_to(twin) if not other.spec.fixed)
        others = (*twin.riders.values(), *joined, twin.carrier)
        return {other.id for other in others if other is not None and other.id in self._replica}

    def _touch(self, a: int, b: int) -> bool:
        replica = self._replica
        first, second = (
            (tuple(replica.states[number, :7].tolist()), self._boxes[replica.rows[number, KIND]])
            for number in (a, b)
        )
        return not (_is_separated(*first, *second) or _is_separated(*second, *first))
