"""Raycast vehicle physics: the forces that a vehicle's wheels put on it in each tick.

Steering also rolls an overturned vehicle back onto its wheels. Clients predict all of it.
"""

from functools import cache
from math import copysign, dist, hypot

from wingmirror.city.rules.collision import PEOPLE, SUPPORT, VEHICLES
from wingmirror.city.rules.people.person import STANDING, Person
from wingmirror.city.rules.vehicles.controls import (
    forward_speed,
    is_tilted,
    pedals,
    plan_pushes,
    turn_wheels,
)
from wingmirror.city.rules.vehicles.handling import HANDLING
from wingmirror.city.rules.vehicles.vehicle import Vehicle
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
# With fewer vehicles than this, working out the controls of each in turn is quicker.
_LEAST_IN_BULK = 32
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


def _wheels(world: World, vehicle: Vehicle, upward_speed: float) -> Wheels:
    """Return the vehicle's `Wheels` for its present tyres and handbrake, creating them once."""
    # Tangled vehicles would each stand on the other, and climb into the sky. The overlap test is
    # made only for one that is rising.
    tangled = upward_speed > HANDLING.walking_pace and _is_tangled(world, vehicle)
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


def drive(world: World) -> None:
    """Apply gravity, suspension, engine, brakes and steering to every awake vehicle."""
    vehicles = world.awake(Vehicle)
    if len(vehicles) < _LEAST_IN_BULK or not world.authoritative or world.space.has_movers:
        for vehicle in vehicles:
            _drive_one(world, vehicle)
        return
    # Most of many vehicles are simply under way. For those, this does what `_drive_one` would.
    plans = plan_pushes(vehicles, world.awake_states(Vehicle))
    for vehicle, is_under_way, push in zip(vehicles, *plans, strict=True):
        body = vehicle.body
        # A trailer and what tows it park each other.
        if not is_under_way or body.disturbed or vehicle.parked or not vehicle.spec.seats:
            _drive_one(world, vehicle)
            continue
        vx, vy, vz, angle, force, braking = push
        if angle != vehicle.wheel_angle:
            vehicle.wheel_angle = angle
        vehicle.velocity_before = (vx, vy, vz)
        body.set_velocity((vx, vy, vz - GRAVITY * DT))
        _wheels(world, vehicle, vz).push(angle, force, braking)


def _drive_one(world: World, vehicle: Vehicle) -> None:
    model_spec, body, state = vehicle.model_spec, vehicle.body, vehicle.state
    vx, vy, vz = body.motion()[:3] if body.disturbed else state[7:10]
    floor = world.space.floor_motion(body, model_spec.ride_height + _FLOOR_DEPTH, SUPPORT)
    speed = forward_speed(state, vx - floor[0], vy - floor[1], vz - floor[2])
    turn_wheels(vehicle, model_spec, speed)
    if not vehicle.spec.seats and (tower := vehicle.joined) is not None:
        # A trailer brakes with whatever tows it.
        pull, braking = 0.0, pedals(tower, tower.model_spec, speed)[1]
        vehicle.parked = tower.parked
    else:
        pull, braking = pedals(vehicle, model_spec, speed)
    vehicle.velocity_before = (vx, vy, vz)
    if is_tilted(state) and roll_upright(world, vehicle, (vx, vy, vz)):
        return
    # Gravity comes first, so that springs and brakes cancel it within the same tick.
    body.set_velocity((vx, vy, vz - GRAVITY * DT))
    _wheels(world, vehicle, state[9]).push(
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
