"""Raycast vehicle physics: how a vehicle's controls become forces at its wheels.

Steering also rolls an overturned vehicle back onto its wheels. Clients predict all of it.
"""

from functools import cache
from math import atan, copysign, dist, hypot

from wingmirror.city.rules.collision import PEOPLE, SUPPORT, VEHICLES
from wingmirror.city.rules.people.person import STANDING, Person
from wingmirror.city.rules.vehicles.handling import HANDLING
from wingmirror.city.rules.vehicles.vehicle import ANGLE_STEP, Vehicle
from wingmirror.city.rules.vehicles.vehicle_spec import ModelSpec
from wingmirror.engine import (
    DT,
    GRAVITY,
    STATIC,
    Wheel,
    Wheels,
    World,
)
from wingmirror.vectors import NO_TURN, Vec, compose, relative, rotate

# Metres below its wheels within which a vehicle takes a mover to be its floor.
_FLOOR_DEPTH = 0.3
_UP = (0.0, 0.0, 1.0)


@cache
def _wheel_layout(model_spec: ModelSpec, handbrake: bool, flat_tyres: int) -> tuple[Wheel, ...]:
    """Return each wheel's position, share of the load and grip."""
    radius, tyres = model_spec.wheel_radius, model_spec.tyres
    rear = HANDLING.handbrake_grip if handbrake else HANDLING.rear_grip
    kept = [
        model_spec.grip_scale * (HANDLING.flat_grip if flat_tyres >> tyre & 1 else 1.0)
        for tyre in range(4)
    ]
    back = model_spec.axles[-1]
    if len(model_spec.axles) == 2:
        grip, load = HANDLING.front_grip, back / (back - model_spec.axles[0]) / 2
        front = [Wheel(*tyres[i], radius, load, grip * kept[i], True) for i in (0, 1)]
    else:
        # A trailer's nose rests on a castor, which has no grip.
        reach = model_spec.hitch - 0.5
        front = [Wheel(reach, 0.0, radius, back / (back - reach), 0.0)]
    load = (1 - sum(wheel.load for wheel in front)) / 2
    return (*front, *(Wheel(*tyres[i], radius, load, rear * kept[i]) for i in (2, 3)))


def _is_tangled(world: World, vehicle: Vehicle) -> bool:
    """Return whether a wheel is mounted inside another vehicle, as when two are stacked."""
    for other in world.bodies_within(vehicle, 0.0, VEHICLES):
        box = other.body.solid.bounds
        for wheel in _wheel_layout(vehicle.model_spec, False, 0):
            mount = compose(vehicle.state, (wheel.x, wheel.y, 0.0, *NO_TURN))
            at = relative(other.state, mount)
            if all(abs(at[i] - box.centre[i]) < box.half[i] for i in range(3)):
                return True
    return False


def _wheels(world: World, vehicle: Vehicle, *, is_rising: bool) -> Wheels:
    """Return the vehicle's `Wheels` for its present tyres and handbrake, creating them once."""
    # Tangled vehicles would each stand on the other, and climb into the sky. The overlap test is
    # made only for one that is rising.
    tangled = is_rising and _is_tangled(world, vehicle)
    # A tyre's grip does not push back on what it stands on, so a heap of wrecks would creep.
    # Their wheels therefore rest only on static geometry, as those of tangled vehicles do.
    tangled = tangled or vehicle.is_derelict
    key = (vehicle.flat_tyres, vehicle.handbrake, tangled)
    if (wheels := vehicle.wheels.get(key)) is None:
        springs = vehicle.model_spec.suspension
        layout = _wheel_layout(vehicle.model_spec, vehicle.handbrake, vehicle.flat_tyres)
        support = STATIC if tangled else SUPPORT
        wheels = vehicle.wheels[key] = Wheels(world.space, vehicle.body, layout, springs, support)
    return wheels


def steering_lock(model_spec: ModelSpec, speed: float) -> float:
    """Return the front wheels' angle (rad) at full steering, which narrows with speed."""
    wheelbase = model_spec.axles[0] - model_spec.axles[-1]
    cornering = HANDLING.cornering * model_spec.grip_scale
    return min(HANDLING.full_lock, atan(cornering * wheelbase / max(speed * speed, 1.0)))


def _turn_wheels(vehicle: Vehicle, model_spec: ModelSpec, speed: float) -> None:
    """Move the front wheels one tick towards the angle that the steering asks for."""
    lock = steering_lock(model_spec, speed / 2 if vehicle.handbrake else speed)
    angle = vehicle.wheel_angle
    turn = vehicle.steer * lock - angle
    if abs(turn) < ANGLE_STEP / 2:
        return
    most = max(max(lock, abs(angle)) * DT / HANDLING.steering_seconds, ANGLE_STEP)
    angle += most if turn > most else -most if turn < -most else turn
    vehicle.wheel_angle = round(angle / ANGLE_STEP) * ANGLE_STEP


def _pedals(vehicle: Vehicle, model_spec: ModelSpec, speed: float) -> tuple[float, float]:
    """Return the engine's acceleration and the brakes' deceleration (m/s²). One is zero."""
    throttle, pace = vehicle.throttle, abs(speed)
    if vehicle.parked:
        vehicle.parked = not throttle
    elif not throttle and pace < HANDLING.walking_pace:
        vehicle.parked = True
    braking = vehicle.brake * model_spec.brakes
    if throttle * speed < 0 and pace > HANDLING.walking_pace:
        braking = max(braking, abs(throttle) * model_spec.brakes)
    if vehicle.handbrake:
        braking = max(braking, HANDLING.handbrake)
    drag = HANDLING.rolling_drag + HANDLING.drag_per_speed * pace
    if braking or not throttle:
        return 0.0, max(braking, drag, HANDLING.parking_brake * vehicle.parked)
    # The throttle sets a share of the top speed, and the pull fades as the car nears it.
    if vehicle.flat_tyres:
        throttle *= 1 - HANDLING.flat_drag * vehicle.flat_tyres.bit_count()
    if throttle > 0:
        pull = model_spec.pull * (throttle - pace / model_spec.top_speed)
        most = model_spec.traction
        return (most if pull > most else pull if pull > -drag else -drag), 0.0
    pull = model_spec.pull * (throttle + pace / min(HANDLING.reverse_speed, model_spec.top_speed))
    # To set off backwards tips the body as braking does.
    return min(max(pull, -model_spec.brakes), drag), 0.0


def drive(world: World) -> None:
    """Apply gravity, suspension, engine, brakes and steering to every awake vehicle."""
    floor_motion = world.space.floor_motion
    for vehicle in world.awake(Vehicle):
        _, _, _, x, y, z, w, vx, vy, vz, _, _, _ = vehicle.state
        model_spec, body, is_rising = vehicle.model_spec, vehicle.body, vz > HANDLING.walking_pace
        if body.disturbed:
            vx, vy, vz = body.motion()[:3]
        floor = floor_motion(body, model_spec.ride_height + _FLOOR_DEPTH, SUPPORT)
        i, j, k = vx - floor[0], vy - floor[1], vz - floor[2]
        # The velocity over the floor along the vehicle's forward axis: negative in reverse.
        speed = i * (1 - 2 * (y * y + z * z)) + 2 * (j * (x * y + w * z) + k * (x * z - w * y))
        if vehicle.steer or vehicle.wheel_angle:
            _turn_wheels(vehicle, model_spec, speed)
        if not vehicle.spec.seats and (tower := vehicle.joined) is not None:
            # A trailer brakes with whatever tows it.
            pull, braking = 0.0, _pedals(tower, tower.model_spec, speed)[1]
            vehicle.parked = tower.parked
        else:
            pull, braking = _pedals(vehicle, model_spec, speed)
        vehicle.velocity_before = (vx, vy, vz)
        # The first term is the upward part of the vehicle's up axis: the cosine of its tilt.
        if 1 - 2 * (x * x + y * y) < HANDLING.upright and roll_upright(
            world, vehicle, (vx, vy, vz)
        ):
            continue
        # Gravity comes first, so that springs and brakes cancel it within the same tick.
        body.set_velocity((vx, vy, vz - GRAVITY * DT))
        _wheels(world, vehicle, is_rising=is_rising).push(
            vehicle.wheel_angle, pull * model_spec.mass, braking * model_spec.mass
        )
        if vehicle.parked:
            motion = body.motion()
            if (
                dist(motion[:3], floor[:3]) < HANDLING.rest_speed
                and dist(motion[3:], floor[3:]) < HANDLING.rest_spin
            ):
                body.set_motion((floor[0], floor[1], floor[2]), (floor[3], floor[4], floor[5]))


def report_crashes(world: World) -> None:
    """Emit a "crash" effect for each vehicle whose velocity changed sharply in this tick."""
    for vehicle in world.awake(Vehicle):
        change = dist(vehicle.state[7:10], vehicle.velocity_before)
        if change > HANDLING.crash_faint:
            world.emit("crash", vehicle, change / HANDLING.crash_full)


def _dot(a: Vec, b: Vec) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _righting_steer(world: World, vehicle: Vehicle) -> float:
    """Return the steering that asks for a vehicle to be righted, or zero if nobody asks."""
    if not vehicle.is_trailer:
        return vehicle.steer
    if vehicle.joined is not None:
        return vehicle.joined.steer
    if vehicle.is_wreck:
        return 0.0
    near = world.bodies_within(vehicle, HANDLING.righting_reach, PEOPLE)
    return float(any(isinstance(each, Person) and each.stance == STANDING for each in near))


def _righting_axis(vehicle: Vehicle, ground: Vec, steer: float) -> Vec:
    """Return the axis to turn a vehicle about: the shortest way up, but sideways off its roof."""
    forward, left, up = (rotate(vehicle.rotation, a) for a in ((1, 0, 0), (0, 1, 0), _UP))
    if _dot(up, ground) < 0 and abs(_dot(forward, ground)) < 0.7:
        lean = _dot(left, ground)
        way = -copysign(1.0, lean if abs(lean) > 0.5 else steer)
        return forward[0] * way, forward[1] * way, forward[2] * way
    x, y, z = (up[i - 2] * ground[i - 1] - up[i - 1] * ground[i - 2] for i in range(3))
    size = hypot(x, y, z)
    return x / size, y / size, z / size


def roll_upright(world: World, vehicle: Vehicle, velocity: Vec) -> bool:
    """Roll an overturned vehicle towards its wheels for one tick, and return whether it did."""
    if hypot(*velocity) > HANDLING.righting_speed or not (steer := _righting_steer(world, vehicle)):
        return False
    x, y, z = vehicle.position
    hit = world.space.ray((x, y, z), (0.0, 0.0, -1.0), vehicle.spec.solid.radius + 0.5, STATIC)
    ground = hit.normal if hit is not None and hit.normal[2] > 0.5 else _UP
    if _dot(rotate(vehicle.rotation, _UP), ground) > HANDLING.upright:
        return False
    axis, rate = _righting_axis(vehicle, ground, steer), HANDLING.righting_spin
    i, j, k = vehicle.spin
    # The vehicle sinks gently, but is lifted while something keeps it from turning.
    is_held = hit is not None and _dot((i, j, k), axis) < rate / 2
    rise = max(velocity[2] - GRAVITY * DT, HANDLING.righting_lift * (1 if is_held else -1))
    kept = 1 - HANDLING.righting_drag * DT
    vehicle.body.set_motion(
        (velocity[0] * kept, velocity[1] * kept, rise),
        (axis[0] * rate, axis[1] * rate, axis[2] * rate),
    )
    return True
