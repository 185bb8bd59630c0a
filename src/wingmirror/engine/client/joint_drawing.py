"""Drawing joints closed.

Blends and extrapolation move a body in a straight line, which would take a swinging
hammer off its pivot. Its rotation is right, so it is shifted until its anchor is back in place.
"""

from wingmirror.engine.physics.constraints import Freedom
from wingmirror.engine.sim.entity import Entity
from wingmirror.engine.sim.entity_states import Mode
from wingmirror.vectors import Pose

# These joints hold a point of one body to a point of the other.
_PINS = (Freedom.NONE, Freedom.TURN, Freedom.SWIVEL)


def close_joints(poses: dict[Entity, Pose], own: Entity | None) -> None:
    """Shift the poses of joined twins, outwards from what is fixed or is the player's own body."""
    joined = [twin for twin in poses if twin._joints]
    ends = {end: None for twin in joined for joint in twin._joints for end in joint.linked()}
    roots = [end for end in ends if end.body.is_immovable or end.mode is Mode.DORMANT or end is own]
    done = set(roots)
    _spread(poses, roots, done)
    for twin in joined:
        if twin not in done:
            done.add(twin)
            _spread(poses, [twin], done)


def _spread(poses: dict[Entity, Pose], placed: list[Entity], done: set[Entity]) -> None:
    for twin in placed:
        for joint in twin._joints:
            ends = joint.linked()
            other = ends[ends[0] is twin]
            if other in done or other not in poses or joint.freedom not in _PINS:
                continue
            frames = joint.frames([poses.get(end) or end.state for end in ends])
            held, loose = frames if ends[0] is twin else frames[::-1]
            pose = poses[other]
            poses[other] = (*(pose[i] + held[i] - loose[i] for i in range(3)), *pose[3:])
            done.add(other)
            placed.append(other)
