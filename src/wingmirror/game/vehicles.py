"""Vehicles: their fields, and how their controls become forces at the wheels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import atan, copysign, hypot

from wingmirror.engine import (
    DT,
    GRAVITY,
    MAX_ENTITIES,
    Box,
    Entity,
    Kind,
    Solid,
    Suspension,
    Wheel,
    Wheels,
    WingmirrorError,
    World,
    flag,
    real,
    whole,
)
from wingmirror.game.builds import BUILDS, HITCH_HEIGHT, Build
from wingmirror.game.input import CONTROL_STEP, Input
from wingmirror.game.layers import SUPPORT, VEHICLES
from wingmirror.vectors import NO_TURN, ZERO, Vec, compose, heading_of, rotate


@dataclass(frozen=True, slots=True)
class Handling:
    # For each kilogram: 1.7 Hz and half of critical damping, firm but with visible lean.
    stiffness: float = 112.0
    damping: float = 10.5
    travel: float = 0.3  # m, enough to take a kerb without the body touching
    # Friction coefficients. More at the rear, so that a car pushes wide rather than spins,
    front_grip: float = 1.45
    rear_grip: float = 1.7
    # unless the handbrake lets the rear go.
    handbrake_grip: float = 0.6
    # Decelerations in m/s².
    brakes: float = 10.0
    handbrake: float = 4.0
    parking_brake: float = 3.5  # holds on a 30 % grade, yet a car can push it along
    rolling_drag: float = 1.2
    drag_per_speed: float = 0.06  # for each m/s
    reverse_speed: float = 11.0  # m/s
    # Full steering asks for this much turning (m/s²), so that a key is safe at any speed,
    cornering: float = 12.0
    full_lock: float = 0.6  # rad, up to the lock of the wheels
    steering_seconds: float = 0.15  # from straight to fully turned
    # Below this (m/s) the throttle no longer brakes, and with no throttle the car parks itself.
    walking_pace: float = 0.4
    # A parked car that is left with less than this (m/s, rad/s) is stopped dead, so that it
    # neither creeps on a slope nor costs bytes.
    rest_speed: float = 0.045
    rest_spin: float = 0.03
    # An overturned car rolls back at this rate (rad/s) while its driver steers.
    righting_spin: float = 2.6
    # A change of velocity within one tick (m/s) that is heard as a crash, and as the loudest.
    crash_faint: float = 1.5
    crash_full: float = 15.0


HANDLING = Handling()
ANGLE_STEP = 1 / 4096
PAINTS = 16


class Vehicle(Entity):
    wheel_angle: float = real(-1, 1, ANGLE_STEP)
    steer: float = real(-1, 1, CONTROL_STEP)
    throttle: float = real(-1, 1, CONTROL_STEP)
    brake: float = real(0, 1, CONTROL_STEP)
    handbrake: bool = flag()
    parked: bool = flag(default=True)
    paint: int = whole(0, PAINTS - 1, set_by="server")
    # The id, plus one, of its trailer or of what tows it.
    partner: int = whole(0, MAX_ENTITIES, set_by="server")

    def __init__(self) -> None:
        # By whether the handbrake is on. Made on first use, which for most parked cars is never.
        self.wheels: dict[bool, Wheels] = {}
        self.velocity_before: tuple[float, ...] = ZERO
        # The partner, once it is joined to this one, and what undoes that.
        self.joined: Vehicle | None = None
        self._part: Callable[[], object] = object

    @property
    def is_trailer(self) -> bool:
        return not self.spec.seats

    @property
    def hitch_offset(self) -> Vec:
        return self.build.hitch, 0.0, HITCH_HEIGHT - self.build.ride_height

    @property
    def build(self) -> Build:
        return BUILDS[self.spec.name]

    def control(self, wish: Input) -> None:
        self.throttle, self.steer = wish.throttle, wish.steer
        self.brake, self.handbrake = wish.brake, wish.handbrake

    def effort(self) -> float:
        return HANDLING.walking_pace if self.throttle else 0.0

    def on_spawn(self, world: World) -> None:
        self.parked = self.speed == 0

    def on_placed(self, world: World) -> None:
        self.parked = True
        trailer = self.joined
        if trailer is None or self.is_trailer:
            self.unhitch(world)
            return
        # A trailer goes where its vehicle is put, but not the other way round.
        self.unhitch(world)
        behind = compose(self.state, (self.build.hitch - trailer.build.hitch, 0.0, 0.0, *NO_TURN))
        world.teleport(trailer.id, (behind[0], behind[1]), heading_of(self.rotation))
        self.partner, trailer.partner = trailer.id + 1, self.id + 1
        self.match_joint(world)

    def on_fields(self, world: World) -> None:
        if self.partner or self.joined:
            self.match_joint(world)

    def on_despawn(self, world: World) -> None:
        if world.authoritative:
            self.unhitch(world)
        else:
            self._part_from_joined()

    def linked(self) -> tuple[Entity, ...]:
        return () if self.joined is None else (self.joined,)

    def unhitch(self, world: World) -> None:
        if (other := self.joined) is not None:
            world.wake(other)
            self.partner = other.partner = 0
            self._part_from_joined()

    def match_joint(self, world: World) -> None:
        """Call after changing `partner`. There is a joint while two vehicles name each other."""
        other = world.get(self.partner - 1)
        if not isinstance(other, Vehicle) or other is self or other.partner != self.id + 1:
            self._part_from_joined()
        elif other is not self.joined:
            self._part_from_joined()
            other._part_from_joined()
            # In the same order on every machine.
            a, b = sorted((self, other), key=lambda vehicle: vehicle.is_trailer)
            a._part = b._part = world.space.join(a.body, a.hitch_offset, b.body, b.hitch_offset)
            a.joined, b.joined = b, a

    def _part_from_joined(self) -> None:
        if (other := self.joined) is not None:
            self._part()
            self.joined = other.joined = None


def vehicle_kind(model: str, cls: type[Vehicle] = Vehicle) -> Kind:
    """The kind for one of the builds, with any more fields that a subclass declares."""
    if model not in BUILDS:
        raise WingmirrorError(f"there is no vehicle {model!r}: use one of {', '.join(BUILDS)}")
    build = BUILDS[model]
    boxes = tuple(
        Box(
            ((block.front - block.back) / 2, block.width / 2, (block.top - block.bottom) / 2),
            (
                (block.front + block.back) / 2,
                0.0,
                (block.top + block.bottom) / 2 - build.ride_height,
            ),
        )
        for block in build.blocks
    )
    # Slippery bodywork glances off walls and other cars instead of climbing them. It has no bounce,
    # which Rapier solves in a single pass whose result differs between platforms.
    solid = Solid(boxes, build.mass, friction=0.25, layer=VEHICLES, falls=False, spin_drag=0.3)
    seats = tuple((x, y, z - build.ride_height, *NO_TURN) for x, y, z in build.seats)
    return Kind(build.name, cls, solid, clearance=build.blocks[0].bottom, seats=seats)


@cache
def _wheel_layout(build: Build, handbrake: bool) -> tuple[Wheel, ...]:
    radius, half = build.wheel_radius, build.track / 2
    rear = HANDLING.handbrake_grip if handbrake else HANDLING.rear_grip
    back = build.axles[-1]
    if len(build.axles) == 2:
        front = [
            Wheel(build.axles[0], y, radius, 0.25, HANDLING.front_grip, True) for y in (half, -half)
        ]
    else:
        # A trailer's nose rests on a castor, which has no grip.
        reach = build.hitch - 0.5
        front = [Wheel(reach, 0.0, radius, back / (back - reach), 0.0)]
    load = (1 - sum(wheel.load for wheel in front)) / 2
    return (*front, *(Wheel(back, y, radius, load, rear) for y in (half, -half)))


def _wheels(world: World, vehicle: Vehicle) -> Wheels:
    wheels = vehicle.wheels.get(vehicle.handbrake)
    if wheels is None:
        build = vehicle.build
        springs = Suspension(
            HANDLING.stiffness, HANDLING.damping, HANDLING.travel, build.ride_height
        )
        layout = _wheel_layout(build, vehicle.handbrake)
        wheels = Wheels(world.space, vehicle.body, layout, springs, SUPPORT)
        vehicle.wheels[vehicle.handbrake] = wheels
    return wheels


def steering_lock(build: Build, speed: float) -> float:
    """The angle of the front wheels that full steering gives at a speed."""
    wheelbase = build.axles[0] - build.axles[-1]
    return min(HANDLING.full_lock, atan(HANDLING.cornering * wheelbase / max(speed * speed, 1.0)))


def _turn_wheels(vehicle: Vehicle, build: Build, speed: float) -> None:
    lock = steering_lock(build, speed / 2 if vehicle.handbrake else speed)
    angle = vehicle.wheel_angle
    most = max(lock, abs(angle)) * DT / HANDLING.steering_seconds
    angle += min(max(vehicle.steer * lock - angle, -most), most)
    vehicle.wheel_angle = round(angle / ANGLE_STEP) * ANGLE_STEP


def _pedals(vehicle: Vehicle, build: Build, speed: float) -> tuple[float, float]:
    """The acceleration from the engine and the deceleration from the brakes; one is zero."""
    throttle = vehicle.throttle
    if throttle:
        vehicle.parked = False
    elif abs(speed) < HANDLING.walking_pace:
        vehicle.parked = True
    braking = vehicle.brake * HANDLING.brakes
    if throttle * speed < 0 and abs(speed) > HANDLING.walking_pace:
        braking = max(braking, abs(throttle) * HANDLING.brakes)
    if vehicle.handbrake:
        braking = max(braking, HANDLING.handbrake)
    drag = HANDLING.rolling_drag + HANDLING.drag_per_speed * abs(speed)
    if braking or not throttle:
        return 0.0, max(braking, drag, HANDLING.parking_brake * vehicle.parked)
    # The throttle sets a share of the top speed, and the pull fades as the car nears it.
    top = build.top_speed if throttle > 0 else HANDLING.reverse_speed
    pull = max(build.pull * (abs(throttle) - abs(speed) / top), -drag)
    return pull * copysign(1.0, throttle), 0.0


def drive(world: World) -> None:
    for vehicle in world.awake(Vehicle):
        _, _, _, x, y, z, w, vx, vy, vz, _, _, _ = vehicle.state
        build, body = BUILDS[vehicle.spec.name], vehicle.body
        speed = vx * (1 - 2 * (y * y + z * z)) + 2 * (vy * (x * y + w * z) + vz * (x * z - w * y))
        if vehicle.steer or vehicle.wheel_angle:
            _turn_wheels(vehicle, build, speed)
        if vehicle.joined is not None and vehicle.is_trailer:
            # A trailer brakes with whatever tows it.
            pull, braking = 0.0, _pedals(vehicle.joined, vehicle.joined.build, speed)[1]
            vehicle.parked = vehicle.joined.parked
        else:
            pull, braking = _pedals(vehicle, build, speed)
        # Gravity comes first, so that springs and brakes cancel it within the same tick.
        body.set_velocity((vx, vy, vz - GRAVITY * DT))
        _wheels(world, vehicle).push(vehicle.wheel_angle, pull * build.mass, braking * build.mass)
        vehicle.velocity_before = (vx, vy, vz)
        if vehicle.steer and x * x + y * y > 0.3 and hypot(vx, vy, vz) < 3:
            roll = -copysign(HANDLING.righting_spin, vehicle.steer)
            body.set_motion((vx, vy, vz - GRAVITY * DT), rotate((x, y, z, w), (roll, 0.0, 0.0)))
        elif vehicle.parked:
            motion = body.motion()
            if hypot(*motion[:3]) < HANDLING.rest_speed and hypot(*motion[3:]) < HANDLING.rest_spin:
                body.set_motion(ZERO, ZERO)


def report_crashes(world: World) -> None:
    for vehicle in world.awake(Vehicle):
        before, state = vehicle.velocity_before, vehicle.state
        change = hypot(state[7] - before[0], state[8] - before[1], state[9] - before[2])
        if change > HANDLING.crash_faint:
            world.emit("crash", vehicle, change / HANDLING.crash_full)
