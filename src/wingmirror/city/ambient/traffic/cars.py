"""The table of traffic cars, and how each decision becomes motion.

A guided car glides along the chosen arc. A real car gets the throttle, brake and steering that
follow the same arc.
"""

from collections.abc import Sequence

import numpy as np

from wingmirror.city.ambient.agents import (
    DECISION_SECONDS,
    AgentTable,
    destination,
    quantise_controls,
)
from wingmirror.city.ambient.ground import GroundSurface
from wingmirror.city.ambient.plane import Mask
from wingmirror.city.ambient.traffic.lanes import DRIVING, LaneTracks
from wingmirror.city.rules.input import CONTROL_STEP, Input
from wingmirror.city.rules.vehicles.controls import steering_lock
from wingmirror.city.rules.vehicles.handling import HANDLING
from wingmirror.city.rules.vehicles.vehicle import Vehicle
from wingmirror.columns import Floats, Ints
from wingmirror.engine import GRAVITY, Entity, World

# A real car becomes guided again only if its height (m) and its rotation (as a quaternion, about
# 2°) are this close to what gliding would give it.
_SAME_HEIGHT, _SAME_ROTATION = 0.03, 0.02


class Cars(AgentTable[Vehicle]):
    """The traffic, with one row for each car."""

    tracks: LaneTracks

    def __init__(self, world: World, streets: LaneTracks, surface: GroundSurface) -> None:
        super().__init__(world, streets)
        self.surface = surface
        self.drivers: list[Entity] = []
        # The cars that have left the table since this list was last emptied, each with its driver.
        self.dropped: list[tuple[Vehicle, Entity]] = []
        self.wheelbase, self.pace = np.zeros((2, 0))
        # The latest decision: a speed (m/s, negative in reverse) and a curvature (1/m, positive
        # left).
        self.wanted, self.curvature = np.zeros((2, 0))
        # For junctions: whether it may take the next connector, the tick since which it has been
        # asking to (or zero), and the lane that it was on before this one.
        self.granted = np.zeros(0, bool)
        self.asked_at, self.came_from = np.zeros((2, 0), np.int64)
        # For passing: its offset (m) to the left of its lane, and for how many more metres it keeps
        # it.
        self.shift, self.shift_left = np.zeros((2, 0))
        # The point at which it last made progress, and the seconds since then.
        self.progress_point = np.zeros(0, complex)
        self.stuck_seconds = np.zeros(0)
        # How many of those seconds it spent behind a lasting obstacle, or pushing without moving.
        self.obstructed = np.zeros(0)
        # The unbroken seconds that it has stood behind a lasting obstacle, and pushed without
        # moving.
        self.blocked, self.stalled = np.zeros((2, 0))
        # The ticks until which it sits still after a crash, reverses, and keeps to the lane it
        # chose.
        self.dazed_until, self.backing_until, self.committed_until = np.zeros((3, 0), np.int64)
        # Whether it is far from its lane, or not pointing along it.
        self.astray = np.zeros(0, bool)

    @property
    def manoeuvring(self) -> Mask:
        """Which cars have crashed or left their line, and so may hit things that no table holds."""
        busy = np.maximum(self.dazed_until, self.backing_until) > self.world.tick
        mask: Mask = self.astray | (self.shift != 0) | busy
        return mask

    def add(self, entities: Sequence[Vehicle], stations: Ints) -> Ints:
        rows = super().add(entities, stations)
        self.drivers += [car.riders[0] for car in entities]
        self.wheelbase[rows] = [car.model_spec.wheelbase for car in entities]
        self.pace[rows] = [self.world.random.uniform(DRIVING.slowest_pace, 1) for _ in entities]
        self.progress_point[rows] = self.tracks.points[stations]
        return rows

    def drop(self, row: int) -> None:
        self.dropped.append((self.entities[row], self.drivers.pop(row)))
        super().drop(row)

    def start_routes(self, rows: Ints, stations: Ints) -> None:
        super().start_routes(rows, stations)
        self.came_from[rows] = self.routes[rows, 0]
        self.granted[rows], self.asked_at[rows], self.shift_left[rows] = False, 0, 0

    def is_member(self, row: int) -> bool:
        driver = self.entities[row].riders.get(0)
        return super().is_member(row) and driver is self.drivers[row]

    def guide(self, rows: Ints) -> None:
        for row in rows.tolist():
            self.entities[row].control(Input())
            self.entities[row].wheel_angle = 0.0
        super().guide(rows)

    def drive(self) -> None:
        """Carry out the latest decision, by gliding or by setting each real car's controls."""
        boxes, wanted, curvature = self.boxes(), self.wanted, self.curvature
        speed = (boxes.velocity * boxes.facing.conj()).real
        change = (wanted - speed) / DRIVING.response
        change = change.clip(-DRIVING.hard_braking, DRIVING.acceleration)
        stopping = (wanted == 0) & (np.abs(speed) < DRIVING.standing_speed)
        after = np.where(stopping, 0, speed + change * DECISION_SECONDS)
        most = np.tan(HANDLING.full_lock) / self.wheelbase
        curvature = curvature.clip(-most, most)

        # As a real car does, it turns about its rear axle, so its middle slips towards the turn.
        spin = (speed + after) / 2 * curvature
        facing = boxes.facing * np.exp(1j * spin * DECISION_SECONDS)
        velocity = after * facing * (1 + 0.5j * self.wheelbase * curvature)
        road, rotation = self.surface.under_wheels(
            destination(boxes, velocity), facing, self.half_length, self.half_width
        )
        height = road + self.stand_height
        rise = self.states[:, 9] * DECISION_SECONDS
        tilt, wanted_tilt = (np.hypot(q[:, 0], q[:, 1]) for q in (self.states[:, 3:5], rotation))
        self.switch(
            self.manoeuvring,
            (np.abs(self.states[:, 2] + rise - height) < _SAME_HEIGHT)
            & (np.abs(tilt - wanted_tilt) < _SAME_ROTATION),
        )
        self.aim(velocity, height, rotation, spin)
        self._set_controls(np.flatnonzero(self.real), speed, wanted, change, curvature)

    def _set_controls(
        self, rows: Ints, speed: Floats, wanted: Floats, change: Floats, curvature: Floats
    ) -> None:
        """Set the controls that give the real cars in `rows` their acceleration and curvature."""
        if not len(rows):
            return
        cars = [self.entities[row] for row in rows.tolist()]
        speed, wanted = speed[rows], wanted[rows]
        pull, top, lock = np.array(
            [
                (car.model_spec.pull, car.model_spec.top_speed, steering_lock(car.model_spec, now))
                for car, now in zip(cars, speed.tolist(), strict=True)
            ]
        ).T
        x, y, z, w = self.states[rows, 3:7].T
        push = change[rows] + GRAVITY * 2 * (x * z - w * y)
        # This inverts the formulas by which a vehicle's pedals become acceleration.
        throttle = np.maximum(push / pull + speed / top, CONTROL_STEP)
        drag = HANDLING.rolling_drag + HANDLING.drag_per_speed * np.abs(speed)
        braking = (push < -np.minimum(drag, pull * speed / top)) & (push < -DRIVING.standing_speed)
        brake = np.where(braking, -push / HANDLING.brakes, 0)
        holding = (wanted == 0) & (speed < 2 * DRIVING.standing_speed)
        brake = np.where(holding, DRIVING.braking / HANDLING.brakes, brake)
        throttle = np.where(braking | holding, 0, throttle)
        reversing = wanted < 0
        throttle[reversing] = np.minimum(speed[reversing] / wanted[reversing] - 1, 0)
        steer = np.arctan(curvature[rows] * self.wheelbase[rows]) / lock
        controls = quantise_controls(np.column_stack((throttle, brake * ~reversing, steer)))
        for car, (pedal, stop, wheel) in zip(cars, controls.tolist(), strict=True):
            car.control(Input(throttle=pedal, brake=stop, steer=wheel))
