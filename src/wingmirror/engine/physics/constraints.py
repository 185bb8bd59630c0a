"""Constraints: Rapier's joints between two bodies, made from plain values.

Rapier starts a joint's impulses from nothing in each step, so a constraint has no state of its own
for a rollback to restore.
"""

from dataclasses import dataclass
from enum import Enum, auto

import rapier3d as rapier

from wingmirror.engine.physics.body import Body, isometry
from wingmirror.engine.physics.space import Space
from wingmirror.vectors import Pose

_MASK, _AXIS = rapier.JointAxesMask, rapier.JointAxis
# A motor makes up this share of its error in speed each second, so only its force limits it.
_MOTOR_GAIN = 1e5


class Freedom(Enum):
    """How two frames may move against each other. The axis is their x."""

    NONE = auto()
    TURN = auto()
    SLIDE = auto()
    SWIVEL = auto()
    STRETCH = auto()


# For each freedom: the axes that are locked, those that count as one, and the one with the limits.
_AXES = {
    Freedom.NONE: (_MASK.LOCKED_FIXED_AXES, _MASK.empty(), _AXIS.LIN_X),
    Freedom.TURN: (_MASK.LOCKED_REVOLUTE_AXES, _MASK.empty(), _AXIS.ANG_X),
    Freedom.SLIDE: (_MASK.LOCKED_PRISMATIC_AXES, _MASK.empty(), _AXIS.LIN_X),
    Freedom.SWIVEL: (_MASK.LOCKED_SPHERICAL_AXES, _MASK.ANG_Y | _MASK.ANG_Z, _AXIS.ANG_Y),
    Freedom.STRETCH: (_MASK.empty(), _MASK.LIN_AXES, _AXIS.LIN_X),
}


@dataclass(frozen=True, slots=True)
class Constraint:
    freedom: Freedom
    # The joint's frame in the axes of each body.
    frames: tuple[Pose, Pose]
    # Whether the two bodies still hit each other.
    collides: bool
    limits: tuple[float, float] | None = None
    # A motor's speed and the most force that it has; a spring's length, stiffness and damping.
    motor: tuple[float, float] | None = None
    spring: tuple[float, float, float] | None = None


class Connection:
    """A constraint that is acting on two bodies."""

    def __init__(self, space: Space, a: Body, b: Body, constraint: Constraint) -> None:
        self.constraint = constraint
        locked, coupled, axis = _AXES[constraint.freedom]
        joint = rapier.GenericJointBuilder(locked).contacts_enabled(constraint.collides)
        first, second = map(isometry, constraint.frames)
        joint = joint.local_frame1(first).local_frame2(second).coupled_axes(coupled)
        if constraint.limits is not None:
            joint = joint.limits(axis, *constraint.limits)
        if constraint.motor is not None:
            speed, force = constraint.motor
            joint = joint.motor_velocity(axis, speed, _MOTOR_GAIN).motor_max_force(axis, force)
        if constraint.spring is not None:
            joint = joint.motor_position(axis, *constraint.spring)
            joint = joint.motor_model(axis, rapier.MotorModel.FORCE_BASED)
        self._joints = space.raw.impulse_joints
        self._handle = self._joints.insert(a.handle, b.handle, joint.build())

    def close(self) -> None:
        self._joints.remove(self._handle)
