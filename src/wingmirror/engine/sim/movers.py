"""Movers: platforms, lifts and sweepers, whose pose is a function of the tick.

A mover is a kinematic body, so it carries and pushes, and nothing can stop it. Every machine can
work out where it is at any tick, so a client is never wrong about one unless its fields change.
The server rounds those as the wire does, since a path magnifies any difference by the tick.
"""

from math import dist, hypot

from wingmirror.engine.physics.numbers import check_state
from wingmirror.engine.sim.entity import Entity
from wingmirror.engine.sim.time import DT
from wingmirror.errors import WingmirrorError
from wingmirror.vectors import AT_REST, Pose, State, spin_between

# A path that goes further in one tick, in metres or radians, has jumped. A jump pushes nothing.
LONGEST_MOVE, LONGEST_TURN = 1.0, 0.5


def pose_on_path(mover: Entity, tick: int) -> Pose:
    """Return the pose that a mover's path gives for a tick, with a rotation of length 1."""
    assert mover.spec.path is not None
    given = mover.spec.path(mover, tick)
    try:
        check_state(given, 7)
    except (WingmirrorError, TypeError):
        raise WingmirrorError(
            f"the path of a {mover.kind} gave {given!r} for tick {tick}: return 7 finite numbers, "
            "as in (x, y, z, *NO_TURN) or (x, y, z, *from_heading(angle))"
        ) from None
    x, y, z, i, j, k, w = map(float, given)
    size = hypot(i, j, k, w)
    return x, y, z, i / size, j / size, k / size, w / size


def motion_between(start: Pose, end: Pose) -> tuple[float, ...] | None:
    """Return the velocity and spin that lead from one pose to the next, or None for a jump."""
    spin = spin_between(start[3:7], end[3:7], DT)
    if dist(start[:3], end[:3]) > LONGEST_MOVE or hypot(*spin) * DT > LONGEST_TURN:
        return None
    return (end[0] - start[0]) / DT, (end[1] - start[1]) / DT, (end[2] - start[2]) / DT, *spin


def state_on_path(mover: Entity, tick: int) -> State:
    """Return a mover's state at the end of a tick."""
    pose = pose_on_path(mover, tick)
    return pose + (motion_between(pose_on_path(mover, tick - 1), pose) or AT_REST)
