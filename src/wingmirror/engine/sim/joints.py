"""Joints as replicated state: each is an entity with no body, whose fields describe it in full.

So a joint is sent, rolled back, recorded and shown to late joiners as any entity is. Each machine
builds Rapier's joint from those fields, as the wire rounds them, whenever it has both bodies.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import atan2, dist, hypot, pi
from typing import Any

from wingmirror.engine.physics.constraints import Connection, Constraint, Freedom
from wingmirror.engine.sim.compound_fields import reference, vector
from wingmirror.engine.sim.entity import AnyWorld, Entity, Kind, round_fields
from wingmirror.engine.sim.fields import flag, real
from wingmirror.engine.sim.joint_types import (
    FASTEST,
    LONGEST,
    STRONGEST,
    Ball,
    Hinge,
    JointType,
    Slider,
    Spring,
    check_limits,
)
from wingmirror.errors import WingmirrorError, check_number
from wingmirror.vectors import NO_TURN, Pose, Quat, compose, inverse, multiply, relative, rotate

_LENGTH_STEP, _TURN_STEP, _FORCE_STEP = 2**-16, 2**-20, 2**-6


def _packed(turn: Sequence[float]) -> tuple[float, ...]:
    """Return a rotation as three numbers from -1 to 1, which is how rows hold one too."""
    divisor = turn[3] + (1 if turn[3] >= 0 else -1)
    return turn[0] / divisor, turn[1] / divisor, turn[2] / divisor


def _unpacked(x: float, y: float, z: float) -> Quat:
    size = x * x + y * y + z * z
    return 2 * x / (1 + size), 2 * y / (1 + size), 2 * z / (1 + size), (1 - size) / (1 + size)


def _turning_x_to(axis: Sequence[float]) -> Quat:
    """Return the shortest rotation from the x axis to a direction. Its own x is always zero."""
    x, y, z = (each / hypot(*axis) for each in axis)
    size = hypot(y, z, 1 + x)
    return (0.0, -z / size, y / size, (1 + x) / size) if size > 1e-9 else (0.0, 0.0, 1.0, 0.0)


class Joint(Entity):
    """A joint between the bodies `a` and `b`. To break it, despawn it."""

    a: Entity | None = reference()
    b: Entity | None = reference()
    # Where it holds each body, in that body's own axes.
    anchor_a: tuple[float, ...] = vector(-LONGEST, LONGEST, _LENGTH_STEP)
    anchor_b: tuple[float, ...] = vector(-LONGEST, LONGEST, _LENGTH_STEP)
    collides: bool = flag()

    # The two bodies and Rapier's joint, while it is connected.
    _ends: tuple[Entity, ...] = ()
    _connection: Connection | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        is_change = False
        if self._connection and name in _FIELDS:
            value = self._checked(name, value)
            is_change = value != getattr(self, name)
        super().__setattr__(name, value)
        if is_change:
            self.connect()
            for end in self._ends:
                self.world.wake(end)

    def _checked(self, name: str, value: Any) -> Any:
        """Return what a field is to hold for a value that a game assigns, or refuse that."""
        if name not in (settings := _SETTINGS[self.freedom]):
            raise WingmirrorError(
                f"a {self.kind}'s {name} cannot be set: set its {' or '.join(settings)}, or "
                "despawn it and add another joint"
            )
        if name == "limits":
            if value is None or value == (0, 0):
                return 0.0, 0.0
            check_limits(value, LONGEST if self.freedom is Freedom.SLIDE else pi)
        elif name in _UNITS:
            field, value = self.spec.fields[name], 0 if value is None else value
            check_number(f"a joint's {name}", value, field.low, field.high, _UNITS[name])
        return value

    @property
    def freedom(self) -> Freedom:
        return _FREEDOMS[self.spec]

    @property
    def is_driven(self) -> bool:
        """Whether a motor is trying to move it."""
        return False

    @property
    def travel(self) -> float:
        """A hinge's angle, from -π to π; how far a slider has slid; or a spring's length."""
        if not self._ends:
            return 0.0
        x, y, z, i, _, _, w = relative(*self.frames([end.state for end in self._ends]))
        if self.freedom is Freedom.TURN:
            return 2 * atan2(i if w >= 0 else -i, abs(w))
        return x if self.freedom is Freedom.SLIDE else hypot(x, y, z)

    def other(self, entity: Entity) -> Entity | None:
        """Return the body at its other end."""
        return self.b if entity is self.a else self.a

    def frames(self, poses: Sequence[Sequence[float]]) -> tuple[Pose, Pose]:
        """Return its frame on each body in the world's axes, given the poses of `a` and `b`."""
        on_a, on_b = (
            self._connection.constraint if self._connection else self._constraint()
        ).frames
        return compose(poses[0], on_a), compose(poses[1], on_b)

    def gap(self) -> float:
        """Return the distance between its two anchors."""
        on_a, on_b = self.frames([end.state for end in self._ends])
        return dist(on_a[:3], on_b[:3])

    def linked(self) -> tuple[Entity, ...]:
        return self._ends

    def visible_with(self) -> tuple[Entity, ...]:
        return self._ends

    def on_added(self, world: AnyWorld) -> None:
        self.connect()

    def on_spawn(self, world: AnyWorld) -> None:
        if not self._ends:
            world.despawn(self)
            raise WingmirrorError("a joint cannot be spawned: call world.add_joint(a, b, joint)")

    def on_fields(self, world: AnyWorld) -> None:
        self.connect()

    def on_despawn(self, world: AnyWorld) -> None:
        self.disconnect()
        world.entities.loose_joints.pop(self.id, None)

    def connect(self) -> None:
        """Make Rapier's joint match its fields, or wait if this client lacks one of the bodies."""
        round_fields(self)
        a, b, constraint, entities = self.a, self.b, self._constraint(), self.world.entities
        if self._connection and (self._ends, self._connection.constraint) == ((a, b), constraint):
            return
        self.disconnect()
        if a is not None and b is not None and a is not b:
            del entities.loose_joints[self.id]
            entities.joint_count += 1
            self._ends, self._connection = (
                (a, b),
                Connection(entities.space, a.body, b.body, constraint),
            )
            for end in self._ends:
                end._joints = tuple(sorted((*end._joints, self), key=lambda joint: joint.id))

    def disconnect(self) -> None:
        """Take Rapier's joint away, until `connect` is called again."""
        entities = self.world.entities
        entities.loose_joints[self.id] = self
        if self._connection is not None:
            self._connection.close()
            entities.joint_count -= 1
            for end in self._ends:
                end._joints = tuple(joint for joint in end._joints if joint is not self)
            self._ends, self._connection = (), None

    def _constraint(self) -> Constraint:
        frames = self.anchor_a + NO_TURN, self.anchor_b + NO_TURN
        return Constraint(self.freedom, frames, self.collides)


class AxisJoint(Joint):
    """A hinge, a slider, a ball joint or a fixed one. Its axis is the x of its two frames."""

    # Each frame's rotation, as `_packed` gives it. The first needs only its y and z.
    turn_a: tuple[float, ...] = vector(-1, 1, _TURN_STEP, default=(0.0, 0.0))
    turn_b: tuple[float, ...] = vector(-1, 1, _TURN_STEP)
    # It has limits if the first is lower.
    limits: tuple[float, ...] = vector(-LONGEST, LONGEST, _LENGTH_STEP, default=(0.0, 0.0))
    motor_speed: float = real(-FASTEST, FASTEST, _LENGTH_STEP)
    motor_force: float = real(0, STRONGEST, _FORCE_STEP)

    @property
    def is_driven(self) -> bool:
        return bool(self.motor_speed and self.motor_force)

    def _constraint(self) -> Constraint:
        on_a = self.anchor_a + _unpacked(0.0, *self.turn_a)
        (low, high), has_motor = self.limits, self.freedom in (Freedom.TURN, Freedom.SLIDE)
        return Constraint(
            self.freedom,
            (on_a, self.anchor_b + _unpacked(*self.turn_b)),
            self.collides,
            limits=(low, high) if low < high else None,
            motor=(self.motor_speed, self.motor_force) if has_motor and self.motor_force else None,
        )


class SpringJoint(Joint):
    length: float = real(0, LONGEST, _LENGTH_STEP)
    # Zero stands for no limit.
    longest: float = real(0, LONGEST, _LENGTH_STEP)
    stiffness: float = real(0, STRONGEST, _FORCE_STEP)
    damping: float = real(0, STRONGEST, _FORCE_STEP)

    def _constraint(self) -> Constraint:
        has_spring = self.stiffness or self.damping
        return Constraint(
            Freedom.STRETCH,
            (self.anchor_a + NO_TURN, self.anchor_b + NO_TURN),
            self.collides,
            limits=(0.0, self.longest) if self.longest else None,
            spring=(self.length, self.stiffness, self.damping) if has_spring else None,
        )


def _kind(name: str, cls: type[Joint]) -> Kind:
    return Kind(f"{name} joint", cls, fixed=True, hideable=False)


_HINGE, _SLIDER, BALL_JOINT, _FIXED = (
    _kind(name, AxisJoint) for name in ("hinge", "slider", "ball", "fixed")
)
_SPRING = _kind("spring", SpringJoint)
_FREEDOMS = {
    _HINGE: Freedom.TURN,
    _SLIDER: Freedom.SLIDE,
    BALL_JOINT: Freedom.SWIVEL,
    _FIXED: Freedom.NONE,
    _SPRING: Freedom.STRETCH,
}
# Every game has these kinds, after its own.
JOINT_KINDS = tuple(_FREEDOMS)
# The fields that a game may change while a joint is there.
_SETTINGS = {
    Freedom.NONE: ("collides",),
    Freedom.TURN: ("motor_speed", "motor_force", "limits", "collides"),
    Freedom.SLIDE: ("motor_speed", "motor_force", "limits", "collides"),
    Freedom.SWIVEL: ("limits", "collides"),
    Freedom.STRETCH: ("length", "longest", "stiffness", "damping", "collides"),
}
_UNITS = {
    "motor_speed": "rad/s or m/s",
    "motor_force": "newtons or newton metres",
    "length": "metres",
    "longest": "metres",
    "stiffness": "N/m",
    "damping": "N s/m",
}
_FIELDS = frozenset({*AxisJoint.declared, *SpringJoint.declared})


def check_ends(a: Entity, b: Entity) -> None:
    """Raise `WingmirrorError` unless a joint can hold these two."""
    for end in (a, b):
        if not end.spec.has_body or (not end.body.present and end.world.authoritative):
            raise WingmirrorError(
                f"cannot join {end.kind} {end.id}, which has no body now: give its kind a solid, "
                "and join it while it is neither riding nor guided"
            )
    if a is b or (a.body.is_immovable and b.body.is_immovable):
        raise WingmirrorError(
            f"a joint between {a} and {b} would do nothing: give two entities, of which at least "
            "one is not fixed and has no path"
        )


def _local(entity: Entity, anchor: Sequence[float]) -> Pose:
    if dist(entity.position, anchor) > LONGEST:
        raise WingmirrorError(
            f"the anchor {tuple(anchor)} is over {LONGEST} m from {entity.kind} {entity.id}: give "
            "it in the world's axes, and join bodies that are near it"
        )
    return relative(entity.state, (*anchor, *NO_TURN))[:3]


def describe(a: Entity, b: Entity, joint: JointType) -> tuple[Kind, dict[str, Any]]:
    """Return the kind and the fields of the joint that a game has asked for."""
    if not isinstance(joint, JointType):
        raise WingmirrorError(
            f"{joint!r} is not a joint: give Hinge(anchor, axis), Slider(axis), Ball(anchor), "
            "Fixed() or Spring(anchor, other_anchor, stiffness)"
        )
    # Without an anchor it holds at the body that moves, which keeps the solver's levers short.
    anchor = getattr(joint, "anchor", (a if b.body.is_immovable else b).position)
    fields: dict[str, Any] = {"a": a, "b": b, "collides": getattr(joint, "collides", False)}
    fields["anchor_a"] = _local(a, anchor)
    fields["anchor_b"] = _local(b, getattr(joint, "other_anchor", anchor))
    if isinstance(joint, Spring):
        length = dist(joint.anchor, joint.other_anchor) if joint.length is None else joint.length
        fields |= {"length": length, "longest": joint.longest or 0.0}
        return _SPRING, fields | {"stiffness": joint.stiffness, "damping": joint.damping}

    kind, axis = _FIXED, (1.0, 0.0, 0.0)
    if isinstance(joint, Hinge | Slider):
        kind, axis = _HINGE if isinstance(joint, Hinge) else _SLIDER, joint.axis
        fields["limits"] = joint.limits or (0.0, 0.0)
        if joint.motor is not None:
            fields |= {"motor_speed": joint.motor.speed, "motor_force": joint.motor.force}
    elif isinstance(joint, Ball):
        x, y, z = (p - q for p, q in zip(b.position, anchor, strict=True))
        kind, axis = BALL_JOINT, (x, y, z) if hypot(x, y, z) > 1e-3 else (0.0, 0.0, 1.0)
        fields["limits"] = 0.0, joint.swing or 0.0
    turn_a = _turning_x_to(rotate(inverse(a.rotation), axis))
    turn_b = multiply(inverse(b.rotation), multiply(a.rotation, turn_a))
    return kind, fields | {"turn_a": _packed(turn_a)[1:], "turn_b": _packed(turn_b)}
