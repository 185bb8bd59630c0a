"""How a vehicle's controls become the angle of its wheels, the engine's pull and the brakes' hold.

These rules run as Python on one `Vehicle`, and on a server with many also as a kernel, on records
whose fields have the same names. Both give the same numbers to the last bit, as prediction needs.
"""

import struct
from collections.abc import Iterator, Sequence
from math import atan

import numpy as np

from wingmirror.city.rules.vehicles.handling import HANDLING
from wingmirror.city.rules.vehicles.vehicle import ANGLE_STEP, Vehicle
from wingmirror.city.rules.vehicles.vehicle_spec import ModelSpec
from wingmirror.columns import Floats
from wingmirror.engine import DT
from wingmirror.engine.kernel_records import Record, Records, from_attributes
from wingmirror.engine.kernels import Flags1, Floats2, kernel

# How many tyres are flat, for each value of `flat_tyres`.
_FLAT_COUNTS = tuple(flat_tyres.bit_count() for flat_tyres in range(16))
# Unlike `tolist`, this makes one row at a time, and so does not set off the garbage collector.
_rows_of_six = struct.Struct("=6d").iter_unpack


class _Controls(Record):
    """The fields of a `Vehicle` that these rules use."""

    wheel_angle: float
    steer: float
    throttle: float
    brake: float
    handbrake: bool
    parked: bool
    flat_tyres: int


class _Model(Record):
    """The numbers of a `ModelSpec` that these rules use."""

    mass: float
    wheelbase: float
    pull: float
    top_speed: float
    grip_scale: float
    traction: float
    brakes: float


def forward_speed(state: Sequence[float] | Floats, vx: float, vy: float, vz: float) -> float:
    """Return a velocity's part along the forward axis of a body in a state: negative in reverse."""
    x, y, z, w = state[3], state[4], state[5], state[6]
    return vx * (1 - 2 * (y * y + z * z)) + 2 * (vy * (x * y + w * z) + vz * (x * z - w * y))


def is_tilted(state: Sequence[float] | Floats) -> bool:
    """Return whether a vehicle in a state leans so far that it may be overturned."""
    # This is the upward part of its up axis: the cosine of its tilt.
    return 1 - 2 * (state[3] * state[3] + state[4] * state[4]) < HANDLING.upright


def steering_lock(model: ModelSpec | _Model, speed: float) -> float:
    """Return the front wheels' angle (rad) at full steering, which narrows with speed."""
    cornering = HANDLING.cornering * model.grip_scale
    return min(HANDLING.full_lock, atan(cornering * model.wheelbase / max(speed * speed, 1.0)))


def turn_wheels(vehicle: Vehicle | _Controls, model: ModelSpec | _Model, speed: float) -> None:
    """Move the front wheels one tick towards the angle that the steering asks for."""
    angle = vehicle.wheel_angle
    if not (vehicle.steer or angle):
        return
    lock = steering_lock(model, speed / 2 if vehicle.handbrake else speed)
    turn = vehicle.steer * lock - angle
    if abs(turn) < ANGLE_STEP / 2:
        return
    most = max(max(lock, abs(angle)) * DT / HANDLING.steering_seconds, ANGLE_STEP)
    angle += most if turn > most else -most if turn < -most else turn
    vehicle.wheel_angle = round(angle / ANGLE_STEP) * ANGLE_STEP


def pedals(
    vehicle: Vehicle | _Controls, model: ModelSpec | _Model, speed: float
) -> tuple[float, float]:
    """Return the engine's acceleration and the brakes' deceleration (m/s²). One is zero."""
    throttle, pace = vehicle.throttle, abs(speed)
    if vehicle.parked:
        vehicle.parked = not throttle
    elif not throttle and pace < HANDLING.walking_pace:
        vehicle.parked = True
    braking = vehicle.brake * model.brakes
    if throttle * speed < 0 and pace > HANDLING.walking_pace:
        braking = max(braking, abs(throttle) * model.brakes)
    if vehicle.handbrake:
        braking = max(braking, HANDLING.handbrake)
    drag = HANDLING.rolling_drag + HANDLING.drag_per_speed * pace
    if braking or not throttle:
        return 0.0, max(braking, drag, HANDLING.parking_brake * vehicle.parked)
    # The throttle sets a share of the top speed, and the pull fades as the car nears it.
    if vehicle.flat_tyres:
        throttle *= 1 - HANDLING.flat_drag * _FLAT_COUNTS[vehicle.flat_tyres]
    if throttle > 0:
        pull = model.pull * (throttle - pace / model.top_speed)
        most = model.traction
        return (most if pull > most else pull if pull > -drag else -drag), 0.0
    pull = model.pull * (throttle + pace / min(HANDLING.reverse_speed, model.top_speed))
    # To set off backwards tips the body as braking does.
    return min(max(pull, -model.brakes), drag), 0.0


def plan_pushes(
    vehicles: Sequence[Vehicle], states: Floats
) -> tuple[list[bool], Iterator[tuple[float, ...]]]:
    """Apply these rules to copies of many vehicles, taking each to be on a floor that is still.

    Returns whether each is upright and under way, and if so a row of six numbers: its velocity,
    and then the angle, the force and the braking for its `Wheels.push`.
    """
    controls = from_attributes(_Controls, vehicles)
    models = from_attributes(_Model, [vehicle.model_spec for vehicle in vehicles])
    is_under_way, pushes = np.empty(len(vehicles), bool), np.empty((len(vehicles), 6))
    _plan_pushes(is_under_way, pushes, controls, models, states)
    return is_under_way.tolist(), _rows_of_six(pushes.data)


@kernel
def _plan_pushes(
    is_under_way: Flags1,
    pushes: Floats2,
    controls: Records[_Controls],
    models: Records[_Model],
    states: Floats2,
) -> None:
    for at in range(len(states)):
        vehicle, model, state, push = controls[at], models[at], states[at], pushes[at]
        was_parked = vehicle.parked
        speed = forward_speed(state, state[7], state[8], state[9])
        turn_wheels(vehicle, model, speed)
        pull, braking = pedals(vehicle, model, speed)
        push[0], push[1], push[2] = state[7], state[8], state[9]
        push[3], push[4], push[5] = vehicle.wheel_angle, pull * model.mass, braking * model.mass
        is_under_way[at] = not (was_parked or vehicle.parked or is_tilted(state))
