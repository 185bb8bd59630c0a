"""One rigid body, which is either dynamic or held (kinematic).

A held body is motionless, unless it is a mover's and is told where to go in each step.
"""

import struct
from collections.abc import Callable, Sequence
from functools import cache
from math import pi
from typing import Any, NamedTuple

import numpy as np
import rapier3d as rapier

from wingmirror.columns import Floats
from wingmirror.engine.physics.bulk_reading import is_layout_known, states_in
from wingmirror.engine.physics.numbers import LIMIT, check_vector
from wingmirror.engine.physics.shapes import EVERYTHING, Box, Cylinder, Hull, Part, Solid
from wingmirror.errors import WingmirrorError
from wingmirror.vectors import NO_TURN, ZERO, Pose, State, Vec, from_axis, multiply

# Rapier's own sleep is state that no snapshot carries, so a simulated body never uses it. A held
# one does, to leave the active set again whenever Rapier has woken it.
_NEVER_SLEEPS = rapier.RigidBodyActivation.cannot_sleep()
_SLEEPS_AT_ONCE = rapier.RigidBodyActivation.active()
_SLEEPS_AT_ONCE.time_until_sleep = 0.0

# The share of its mass that a yielding body has in contacts. Rapier's dominance groups would be
# exact, but they take the dominant body to be standing still.
YIELDING_WEIGHT = 1e-3
# `shape_of` has this many tilts, this far apart. The largest moves a car's corner by under 2 mm.
TILTS, TILT_RADIANS = 127, 1e-5
_IMMOVABLE_MASS = 1e12
# Fewer bodies than this are quicker to read one at a time.
_LEAST_IN_BULK = 16
_rows_as_states = struct.Struct("=13d").iter_unpack
_Y_TO_Z = from_axis((1.0, 0.0, 0.0), pi / 2)


def isometry(pose: Any) -> rapier.Isometry3:
    return rapier.Isometry3(pose[:3], pose[3:7])


@cache
def groups(layer: int, hits: int) -> rapier.InteractionGroups:
    return rapier.InteractionGroups(rapier.Group(layer), rapier.Group(hits))


def _groups_of(solid: Solid) -> rapier.InteractionGroups:
    return groups(EVERYTHING, 0) if solid.sensor else groups(solid.layer, solid.hits)


def _part_shape(part: Part) -> rapier.SharedShape:
    if isinstance(part, Box):
        return rapier.SharedShape.cuboid(*part.half)
    if isinstance(part, Hull):
        return rapier.SharedShape.convex_hull(np.subtract(part.corners, part.centre, dtype="f4"))
    if isinstance(part, Cylinder):
        return rapier.SharedShape.cylinder(part.half_height, part.radius)
    if part.half_height == 0:
        return rapier.SharedShape.ball(part.radius)
    return rapier.SharedShape.capsule_z(part.half_height, part.radius)


def faces_of(part: Box | Cylinder | Hull) -> Floats:
    """Return a part's triangles (n, 3, 3) in the solid's axes, anticlockwise from outside."""
    # Rapier flattens a long, thin shape, so it is given one stretched to be as thick as it is long.
    middle = np.mean(part.corners, axis=0)
    stretched, sizes, axes = np.linalg.svd(part.corners - middle, full_matrices=False)
    hull = rapier.SharedShape.convex_hull(
        np.array(stretched, "f4", order="C")
    ).as_convex_polyhedron()
    assert hull is not None
    points, triangles = hull.to_trimesh()
    faces: Floats = ((points * sizes) @ axes + middle)[triangles]
    return faces if np.linalg.det(axes) > 0 else faces[:, ::-1]


def _part_pose(part: Part, tilt: rapier.Rotation3) -> rapier.Isometry3:
    # Rapier's cylinders lie along y.
    turn = multiply(part.turn, _Y_TO_Z) if isinstance(part, Cylinder) else part.turn
    return rapier.Isometry3(
        part.centre, tilt if turn == NO_TURN else multiply(tilt.to_tuple(), turn)
    )


@cache
def shape_of(solid: Solid, tilt: int = TILTS // 2) -> rapier.SharedShape:
    """Return a solid's Rapier shape, in one of many tilts that are too slight to see.

    Two like boxes on level ground meet with their edges exactly in line. Which contact points
    Rapier then finds hangs on the last bit, so platforms would disagree about the whole crash.
    """
    angle = (tilt - TILTS // 2) * TILT_RADIANS
    turn = rapier.Rotation3.from_scaled_axis((angle, 0.62 * angle, 0.37 * angle))
    return rapier.SharedShape.compound(
        [(_part_pose(part, turn), _part_shape(part)) for part in solid.parts]
    )


@cache
def _collider(solid: Solid, tilt: int) -> rapier.ColliderBuilder:
    return (
        rapier.Collider.new(shape_of(solid, tilt))
        .density(0.0)
        .friction(solid.friction)
        .friction_combine_rule(rapier.CoefficientCombineRule.MIN)
        .collision_groups(_groups_of(solid))
        .sensor(solid.sensor)
    )


def _refuse_motion(motion: Vec) -> None:
    if any(motion):
        raise WingmirrorError(
            "a body of a fixed kind, or one with a path, cannot be given a velocity or a spin: "
            "for one that carries and pushes use Kind(path=), and change what the path returns"
        )


class BodyHooks(NamedTuple):
    """What a body calls with its key, so that its world can see to what is affected."""

    # A held body is about to be pushed.
    wake: Callable[[int], None]
    # A body is about to take another shape.
    reshaping: Callable[[int], object]
    # Two bodies are to be joined at a point of each. It returns a function that parts them.
    join: Callable[[int, Vec, int, Vec], Callable[[], None]]


class Body:
    """A rigid body with its collider. `Space.add` makes it, and it is held to begin with."""

    __slots__ = (
        "_changed",
        "_collider",
        "_given_velocity",
        "_hooks",
        "_raw",
        "collider_handle",
        "disturbed",
        "handle",
        "held",
        "is_immovable",
        "key",
        "mass",
        "moves",
        "present",
        "solid",
        "state",
    )

    def __init__(
        self,
        world: rapier.PhysicsWorld,
        key: int,
        solid: Solid,
        state: State,
        hooks: BodyHooks,
        changed: set[int],
    ) -> None:
        tilts = not solid.upright
        weight = YIELDING_WEIGHT if solid.yields else 1.0
        inertia = [weight * part for part in solid.inertia]
        builder = (
            rapier.RigidBody.kinematic_position_based()
            .position(isometry(state))
            # Rapier loses a collider's mass if its shape is set while absent, so the body has it.
            .additional_mass_properties(rapier.MassProperties(None, weight * solid.mass, inertia))
            .gravity_scale(1.0 if solid.falls else 0.0)
            .linear_damping(solid.drag)
            .angular_damping(solid.spin_drag)
            .enabled_rotations((tilts, tilts, True))
        )
        self._hooks, self._changed = hooks, changed
        changed.add(key)
        # Whether its velocity has been changed since its state was last read or set.
        self.disturbed = False
        self._given_velocity = ZERO
        # Its state when it was last read or simulated.
        self.state = state
        self.key = key
        self.solid = solid
        self.mass = weight * solid.mass
        self.held = self.present = True
        # Whether it is of a fixed kind or a mover's, and whether it is a mover that is under way.
        self.is_immovable = self.moves = False
        self.handle = world.add_body(builder, [_collider(solid, key % TILTS)])
        # Its setters take tuples, which their stubs do not allow.
        self._raw: Any = world.rigid_bodies[self.handle]
        self.collider_handle = self._raw.colliders[0]
        self._collider = world.colliders[self.collider_handle]
        # Wheels and pushes need its mass before its first step.
        self._raw.recompute_mass_properties_from_colliders(world.colliders)
        self._raw.activation = _SLEEPS_AT_ONCE
        self._raw.sleep()

    def make_immovable(self, colliders: rapier.ColliderSet) -> None:
        """Have it refuse a velocity, and be as solid under wheels as the ground is.

        Rapier's brakes are weaker on a light body, even one that is held.
        """
        self.is_immovable, heavy = True, _IMMOVABLE_MASS
        self._raw.set_additional_mass_properties(rapier.MassProperties(None, heavy, [heavy] * 3))
        self._raw.recompute_mass_properties_from_colliders(colliders)
        self._raw.sleep()

    def read(self) -> State:
        """Return its position, rotation, velocity and spin from Rapier."""
        if self.moves:
            return self.state
        raw, self.disturbed = self._raw, False
        state: State = (
            raw.translation.to_tuple()
            + raw.rotation.to_tuple()
            + raw.linvel.to_tuple()
            + raw.angvel.to_tuple()
        )
        self.state = state
        return state

    def simulate(self, state: State) -> None:
        """Make it dynamic, in this state."""
        raw, self.disturbed, self.state = self._raw, False, state
        if self.held:
            self.held = False
            raw.body_type = rapier.RigidBodyType.DYNAMIC
            raw.activation = _NEVER_SLEEPS
            raw.wake_up()
        raw.position = isometry(state)
        raw.linvel = state[7:10]
        raw.angvel = state[10:13]

    def hold(self, pose: Sequence[float]) -> None:
        """Make it a motionless obstacle at this pose, which the step does not visit."""
        raw = self._raw
        if not self.held or self.moves:
            self.held, self.moves = True, False
            # FIXED would not do: a body that was dynamic would stay in Rapier's active set.
            raw.body_type = rapier.RigidBodyType.KINEMATIC_POSITION_BASED
            raw.activation = _SLEEPS_AT_ONCE
        raw.position = isometry(pose)
        raw.sleep()

    def start_moving(self, state: State) -> None:
        """Make a held body one that `move_to` moves, and put it in this state."""
        raw, self.moves, self.state = self._raw, True, state
        raw.activation = _NEVER_SLEEPS
        raw.wake_up()
        raw.position = isometry(state)

    def move_to(self, state: State) -> None:
        """Have the next step bring it to a state, carrying and pushing whatever it touches."""
        self.state = state
        # Rapier's wheels would read its velocity in the last step, which no rollback restores.
        self._raw.sleep()
        self._raw.wake_up()
        self._raw.set_next_kinematic_position(isometry(state))

    def set_present(self, present: bool) -> None:
        """Enable or disable the body. One that is absent touches nothing, and no query finds it."""
        self._raw.is_enabled = self.present = present
        self._changed.add(self.key)

    def reshape(self, solid: Solid) -> None:
        """Take another solid's shape and layers. The mass and the material stay."""
        if solid is not self.solid:
            self._hooks.reshaping(self.key)
            self.solid = solid
            self._changed.add(self.key)
            self._collider.shape = shape_of(solid, self.key % TILTS)
            self._collider.collision_groups = _groups_of(solid)
            self._collider.is_sensor = solid.sensor

    def poses(self) -> list[Pose]:
        """Return where it is, and where the last step or refresh left its collider."""
        both = (self._raw, self._collider)
        return [each.translation.to_tuple() + each.rotation.to_tuple() for each in both]

    def places(self) -> tuple[Vec, Vec]:
        """Return the positions of `poses`."""
        return self._raw.translation.to_tuple(), self._collider.translation.to_tuple()

    def collider_copy(self) -> rapier.ColliderBuilder:
        """Return a collider like its own, at the place where the body now is."""
        return _collider(self.solid, self.key % TILTS).position(self._raw.position)

    def motion(self) -> tuple[float, ...]:
        """Return its velocity and spin, including whatever has pushed it since the last step."""
        if self.moves:
            return self.state[7:]
        motion: tuple[float, ...] = self._raw.linvel.to_tuple() + self._raw.angvel.to_tuple()
        return motion

    def set_motion(self, velocity: Vec, spin: Vec) -> None:
        check_vector(spin, "spin")
        self.set_velocity(velocity)
        if self.is_immovable:
            _refuse_motion(spin)
        else:
            self._raw.angvel = spin

    def set_velocity(self, velocity: Vec) -> None:
        check_vector(velocity, "velocity")
        if self.held:
            if self.is_immovable:
                return _refuse_motion(velocity)
            self._hooks.wake(self.key)
        self.disturbed = True
        self._raw.linvel = self._given_velocity = velocity

    def velocity_into_step(self) -> Sequence[float]:
        """Return the velocity with which it began the step. Call it before `read`."""
        if self.held:
            return self.state[7:10] if self.moves else ZERO
        return self._given_velocity if self.disturbed else self.state[7:10]

    def push(self, impulse: Vec) -> None:
        """Apply an impulse, in newton seconds, through its centre of mass."""
        self.kick(self._accept_push(impulse))
        self._given_velocity = self._raw.linvel.to_tuple()

    def push_at(self, impulse: Vec, point: Vec) -> None:
        """Apply an impulse, in newton seconds, at a point in the world's axes."""
        check_vector(point, "point")
        self.kick_at(self._accept_push(impulse), point)
        self._given_velocity = self._raw.linvel.to_tuple()

    def twist(self, impulse: Vec) -> None:
        """Apply an angular impulse, in newton metre seconds, about the world's axes."""
        check_vector(impulse, "twist", LIMIT * min(self.solid.inertia))
        self._raw.apply_torque_impulse(self._accept_push(impulse))
        self._given_velocity = self._raw.linvel.to_tuple()

    def _accept_push(self, impulse: Vec) -> Vec:
        """Wake for a push, and return it scaled to the mass that the body has in contacts."""
        check_vector(impulse, "push", LIMIT * self.solid.mass)
        if self.is_immovable:
            return ZERO
        if self.held:
            self._hooks.wake(self.key)
        self.disturbed = True
        scale = self.mass / self.solid.mass
        return impulse[0] * scale, impulse[1] * scale, impulse[2] * scale

    def kick(self, impulse: Vec) -> None:
        """Apply an impulse against the mass that it has in contacts, which is less if it yields."""
        self._raw.apply_impulse(impulse)

    def add_motion(self, motion: Sequence[float], times: float) -> None:
        """Add a multiple of a velocity and a spin, which are six numbers, to its own."""
        if any(motion):
            total = [own + times * more for own, more in zip(self.motion(), motion, strict=True)]
            self._raw.linvel, self._raw.angvel = tuple(total[:3]), tuple(total[3:])

    def kick_at(self, impulse: Vec, point: Vec) -> None:
        self._raw.apply_impulse_at_point(impulse, point)

    def add_force_at(self, force: Vec, point: Vec) -> None:
        """Apply a force throughout each step, until `clear_forces`."""
        self._raw.add_force_at_point(force, point)

    def clear_forces(self) -> None:
        self._raw.reset_forces()
        self._raw.reset_torques()

    def solve_finely(self, substeps: int, iterations: int) -> None:
        """Give it, and all that it touches, more substeps and more iterations in each."""
        self._raw.additional_solver_iterations = substeps
        self._raw.additional_pgs_iterations = iterations

    def shift(self, by: Vec) -> None:
        self._raw.translation += by

    def look_ahead(self, distance: float) -> None:
        """Have steps find its contacts up to `distance` ahead, so that it stops at the surface."""
        raw = self._raw
        raw.soft_ccd_prediction = distance
        if distance:
            # Rapier widens a collider's bounds in time only if it takes it to have changed.
            self._collider.shape = shape_of(self.solid, self.key % TILTS)


def read_all(bodies: list[Body]) -> Floats | None:
    """Have each body `read` its state. If they are read in bulk, return the states as an array."""
    if len(bodies) < _LEAST_IN_BULK or not is_layout_known():
        for body in bodies:
            body.read()
        return None
    states = states_in([body._raw.to_bytes() for body in bodies])
    for row, (body, state) in enumerate(zip(bodies, _rows_as_states(states.data), strict=True)):
        if body.moves:
            states[row] = body.state
        else:
            body.state, body.disturbed = state, False
    return states
