"""Ray-cast wheels with suspension, which push a body. They hold nothing to roll back."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot, pi

import rapier3d as rapier

from wingmirror.engine.physics.body import Body, groups
from wingmirror.engine.physics.numbers import LIMIT
from wingmirror.engine.physics.shapes import EVERYTHING
from wingmirror.engine.physics.space import GRAVITY, Space, WheelLoad, layers_filter
from wingmirror.errors import WingmirrorError, check_number


@dataclass(frozen=True, slots=True)
class Wheel:
    """One wheel. Its place, forward and to the left of the body's origin, is in metres."""

    x: float
    y: float
    radius: float
    # The share of the body's weight that it bears at rest: 0.25 for each of four, on a level body.
    load: float
    # The friction coefficient at which it starts to slide.
    grip: float
    steers: bool = False

    def __post_init__(self) -> None:
        check_number("a wheel's x", self.x, -100, 100, "metres")
        check_number("a wheel's y", self.y, -100, 100, "metres")
        check_number("a wheel's radius", self.radius, 0.005, 10, "metres")
        check_number("a wheel's load", self.load, 0, 1, "its share of the body's weight")
        check_number("a wheel's grip", self.grip, 0, 100, "a friction coefficient")


@dataclass(frozen=True, slots=True)
class Suspension:
    """The springs and dampers of a whole body, per kilogram. Its wheels share them by load."""

    # In N/m for each kilogram. The body bounces at sqrt(stiffness) / 2π Hz.
    stiffness: float
    # In N s/m for each kilogram. 2 * sqrt(stiffness) is critical damping.
    damping: float
    # How far (m) a wheel can rise from where it hangs in the air.
    travel: float
    # How far the body's origin rests above level ground.
    ride_height: float

    def __post_init__(self) -> None:
        # Past these limits, one step of a spring or a damper overshoots.
        check_number("a suspension's stiffness", self.stiffness, 1, 3600, "N/m for each kilogram")
        check_number("a suspension's damping", self.damping, 0, 60, "N s/m for each kilogram")
        check_number("a suspension's travel", self.travel, 0.001, 10, "metres")
        check_number("a suspension's ride_height", self.ride_height, -10, 20, "metres")


def _check_balance(body: Body, wheels: Sequence[Wheel], springs: Suspension, dt: float) -> None:
    """Raise `WingmirrorError` unless the wheels can hold the body up, and hold it steady."""
    load = sum(wheel.load for wheel in wheels)
    if not 0.5 <= load <= 1.5:
        raise WingmirrorError(
            f"the loads of these wheels add up to {load:g}: give each its share of the body's "
            "weight, so that they add up to 1"
        )
    sag = GRAVITY * (1 / load - springs.damping * dt) / springs.stiffness
    if sag >= springs.travel:
        raise WingmirrorError(
            f"these springs sag by {sag:.2f} m, which is more than their travel of "
            f"{springs.travel:g}: give more travel or more stiffness"
        )
    # Wheels that are far out turn the body more readily than they lift it.
    solid, leverage = body.solid, load
    if not solid.upright:
        roll = sum(wheel.load * wheel.y**2 for wheel in wheels) / solid.inertia[0]
        pitch = sum(wheel.load * wheel.x**2 for wheel in wheels) / solid.inertia[1]
        leverage = max(load, solid.mass * roll, solid.mass * pitch)
    if leverage * (springs.stiffness * dt + 2 * springs.damping) * dt >= 4:
        raise WingmirrorError(
            "this suspension would shake its body ever harder: give less stiffness or damping, "
            "or put the wheels nearer to the body"
        )


class Wheels:
    """A set of wheels under one body. Rapier cannot change a wheel's grip: make another set."""

    __slots__ = (
        "_all",
        "_angle",
        "_arguments",
        "_body",
        "_braking",
        "_controller",
        "_depth",
        "_floors",
        "_force",
        "_layers",
        "_limit",
        "_reach",
        "_space",
        "_steered",
    )

    def __init__(
        self, space: Space, body: Body, wheels: Sequence[Wheel], springs: Suspension, layers: int
    ) -> None:
        _check_balance(body, wheels, springs, space.dt)
        controller = rapier.DynamicRayCastVehicleController(body.handle)
        controller.index_up_axis = 2
        controller.index_forward_axis = 0
        # Gravity is applied before the wheels act, so at rest the dampers bear some of it too.
        sag = GRAVITY * (1 - springs.damping * space.dt) / springs.stiffness
        for wheel in wheels:
            tuning = rapier.WheelTuning(
                suspension_stiffness=springs.stiffness * wheel.load,
                suspension_compression=springs.damping * wheel.load,
                suspension_damping=springs.damping * wheel.load,
                max_suspension_travel=springs.travel,
                friction_slip=wheel.grip,
                side_friction_stiffness=1.0,
                max_suspension_force=8 * GRAVITY * body.solid.mass * wheel.load,
            )
            mount = (wheel.x, wheel.y, wheel.radius + springs.travel - sag - springs.ride_height)
            controller.add_wheel(
                mount, (0.0, 0.0, -1.0), (0.0, -1.0, 0.0), springs.travel, wheel.radius, tuning
            )
        raw = space.raw
        space.under_wheels |= layers
        self._space, self._body, self._controller = space, body, controller
        # What the wheels can press on, and how far from the body's origin that can be.
        self._floors = rapier.QueryFilter.only_dynamic().exclude_rigid_body(body.handle)
        self._floors = self._floors.groups(groups(EVERYTHING, layers))
        depth = abs(springs.ride_height) + abs(sag) + springs.travel
        self._reach = max((hypot(w.x, w.y, depth + w.radius) for w in wheels), default=0.0)
        self._depth, self._layers = depth, layers
        self._limit = LIMIT * body.solid.mass
        self._all = range(len(wheels))
        # What the controller was last given, which it keeps.
        self._angle = self._force = self._braking = 0.0
        self._steered = [i for i, wheel in enumerate(wheels) if wheel.steers]
        self._arguments = (
            space.dt,
            raw.rigid_bodies,
            raw.colliders,
            raw.query_pipeline,
            layers_filter(layers),
        )

    def push(self, angle: float, force: float, braking: float) -> None:
        """Act on the body for one step. Forces are in newtons, in all; a driven wheel is free."""
        if not (hypot(force, braking) < self._limit and -pi <= angle <= pi and braking >= 0):
            raise WingmirrorError(
                f"wheels cannot take an angle of {angle}, a force of {force} and braking of "
                f"{braking}: give finite numbers: radians from -π to π, and newtons under "
                f"{self._limit:,.0f}, with braking of 0 or more"
            )
        controller = self._controller
        if angle != self._angle:
            self._angle = angle
            for i in self._steered:
                controller.set_steering(i, angle)
        if force != self._force:
            self._force, share = force, force / len(self._all)
            for i in self._all:
                controller.apply_engine_force(i, share)
        if braking != self._braking:
            self._braking, share = braking, braking * self._arguments[0] / len(self._all)
            for i in self._all:
                controller.set_brake(i, share)
        if self._space.stale:
            self._space.refresh_near(self._body.state[:3], self._reach)
        if self._space.has_movers:
            self._update_on_floor()
        else:
            controller.update_vehicle(*self._arguments)
        self._space.rolling[self._body.key] = self._loads

    def _update_on_floor(self) -> None:
        """Act in the frame of any mover below, which Rapier would take to be standing still."""
        floor = self._space.floor_motion(self._body, self._depth, self._layers)
        self._body.add_motion(floor, -1)
        self._controller.update_vehicle(*self._arguments)
        self._body.add_motion(floor, 1)

    def update(self) -> None:
        """Run Rapier's own part of `push` and nothing else, for the load benchmark to time."""
        self._controller.update_vehicle(*self._arguments)

    def _loads(self) -> list[WheelLoad]:
        """Return how each wheel that is on a simulated body pressed on it when it last acted."""
        (x, y, z), reach = self._body.state[:3], self._reach
        bounds = rapier.Aabb((x - reach, y - reach, z - reach), (x + reach, y + reach, z + reach))
        # Reading the wheels is slow, and most of the time there is only the ground to stand on.
        if not self._space.queries.test_aabb(bounds, self._floors):
            return []
        loads = []
        for wheel in self._controller.wheels():
            ray = wheel.raycast_info
            floor = None if ray.ground_object is None else self._space.body_of(ray.ground_object)
            if floor is not None and not floor.held:
                force = min(wheel.wheel_suspension_force, wheel.max_suspension_force)
                loads.append(WheelLoad(floor, force, ray.contact_point_ws.to_tuple()))
        return loads

    def contacts(self) -> list[bool]:
        """Return which wheels touched something when they last acted."""
        return [wheel.raycast_info.is_in_contact for wheel in self._controller.wheels()]
