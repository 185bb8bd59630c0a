"""Animates vehicles: their wheels, suspension, lamps, doors and damage."""

from collections.abc import Sequence

import numpy as np

from wingmirror.city.presentation import palette
from wingmirror.city.presentation.models.vehicles import (
    DOORS,
    FLAT_SAG,
    LID_OPTIONS,
    LIDS,
    PAINT_TINT,
    SPRINGS,
    STEERING,
    TAIL_LAMP_TINT,
    WHEEL_SPIN,
    wheel_places,
)
from wingmirror.city.rules.people.person import FULL_HEALTH, Stance
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle
from wingmirror.city.rules.vehicles.specs import MODEL_SPECS
from wingmirror.city.rules.vehicles.vehicle import Vehicle, model_spec_of
from wingmirror.engine import Kind
from wingmirror.viewer.camera import Raycast
from wingmirror.viewer.render.instancing import (
    CHARRING,
    DAMAGE,
    FIRST_ANGLE,
    OPTIONS,
    POSITION,
    ROTATION,
    angle_columns,
    tint_columns,
)
from wingmirror.viewer.render.posing import PoseBatch, pick, smoothstep
from wingmirror.viewer.render.rotations import compose

# The animation slots hold how open each door and the trunk is, how charred the body is, and how far
# each wheel has risen.
_OPEN, _CHARRED, RISES = slice(0, 5), slice(5, 6), slice(6, 10)
_LID_ANGLES = np.array([-1.05, 1.05, -1.05, 1.05, 1.25])
_LID_SECONDS = np.array([0.18, 0.18, 0.18, 0.18, 0.4])
# How charred a vehicle is in each condition, and the seconds that it takes to char fully.
_CHARRING, _CHARRING_SECONDS = np.array([0, 0.1, 0.75, 1, 0]), 1.5
# How far a wheel is drawn to drop and to rise, in metres. At full droop it is off the ground.
DROOP, _BUMP = -0.15, 0.12
# Only this many of the nearest moving vehicles, within this many metres, cast rays for their
# wheels.
_SPRUNG, _SPRUNG_RANGE = 4, 30.0
# These are plain numbers, because NumPy compares with an enum slowly.
_BOARDING, _EXITING = Stance.BOARDING.value, Stance.EXITING.value
_BITS = 1 << np.arange(4)
_TAIL_LAMPS = np.array([palette.TAIL_LAMP, palette.BRAKE_LAMP])


class VehiclePoser:
    def __init__(self, kinds: Sequence[Kind], raycast: Raycast) -> None:
        model_specs = [
            model_spec_of(kind) if issubclass(kind.cls, Vehicle) else MODEL_SPECS["car"]
            for kind in kinds
        ]
        self.has_health = np.array([issubclass(kind.cls, CityVehicle) for kind in kinds])
        self._raycast = raycast
        self._seats = [
            np.reshape(model_spec.seats, (-1, 3))[:DOORS, :2] for model_spec in model_specs
        ]
        self._radii = np.array([model_spec.wheel_radius for model_spec in model_specs])
        # Where each wheel meets the road, and the body's half length and half width, by kind.
        self.treads = np.array(
            [
                np.insert(wheel_places(model_spec), 2, -model_spec.ride_height, axis=1)
                for model_spec in model_specs
            ]
        )
        self.halves = np.array(
            [(model_spec.length / 2, model_spec.width / 2) for model_spec in model_specs]
        )

    def pose(self, batch: PoseBatch) -> None:
        rows = batch.rows
        rows[:, FIRST_ANGLE + WHEEL_SPIN] = batch.advance_phase(
            batch.displacements[:, 0] / self._radii[batch.kinds]
        )
        rows[:, FIRST_ANGLE + STEERING] = batch.field("wheel_angle")
        rows[:, tint_columns(PAINT_TINT)] = pick(palette.PAINTS, batch.field("paint"))
        slowing = (batch.field("brake") > 0) | (
            batch.field("throttle") * batch.displacements[:, 0] < 0
        )
        lit = (slowing | (batch.field("handbrake") > 0)) & (batch.speeds > 0.2)
        rows[:, tint_columns(TAIL_LAMP_TINT)] = _TAIL_LAMPS[lit.astype(np.intp)]

        rows[:, DAMAGE] = damage_of(batch.field("health"), self.has_health[batch.kinds])
        charring = pick(_CHARRING, batch.field("condition"))[:, None]
        rows[:, CHARRING] = batch.approach(_CHARRED, charring, _CHARRING_SECONDS)[:, 0]

        opened = batch.approach(_OPEN, self._lids_wanted(batch), _LID_SECONDS)
        rows[:, angle_columns(LIDS)] = smoothstep(opened) * _LID_ANGLES
        flats = batch.field("flat_tyres").astype(np.intp)
        rows[:, OPTIONS] = (opened > 0) @ LID_OPTIONS + flats

        self._raycast_wheels(batch)
        rows[:, angle_columns(SPRINGS)] = batch.slots[:, RISES]
        if flats.any():
            self._sag(batch, flats)

    def _lids_wanted(self, batch: PoseBatch) -> np.ndarray:
        """Return 1 for each door and trunk that should be open, and 0 for the others."""
        wanted = np.zeros((len(batch.ids), len(LIDS)))
        wanted[:, -1] = batch.field("trunk_open")
        frame = batch.frame
        stances = frame.field("stance")
        for rider in np.flatnonzero((stances == _BOARDING) | (stances == _EXITING)):
            for car in np.flatnonzero(batch.ids == frame.carriers[rider]):
                # Open the nearest door, which need not be the door of the rider's own seat.
                local = batch.axes[car, :2] @ (frame.poses[rider, :3] - batch.positions[car])
                gaps = ((self._seats[batch.kinds[car]] - local) ** 2).sum(axis=1)
                wanted[car, gaps.argmin()] = 1
        return wanted

    def _raycast_wheels(self, batch: PoseBatch) -> None:
        """Set each wheel's height by a ray, since suspension travel is not in the frame."""
        distances = batch.distances
        moving = np.flatnonzero((batch.speeds > 0) & (distances < _SPRUNG_RANGE))
        chosen = moving[np.argsort(distances[moving])[:_SPRUNG]]
        batch.slots[batch.speeds > 0, RISES] = 0
        treads, axes = self.treads[batch.kinds[chosen]], batch.axes[chosen]
        mounts = batch.positions[chosen, None] + treads[..., :2] @ axes[:, :2]
        for number, four, down, height in zip(
            chosen,
            mounts.tolist(),
            (-axes[:, 2]).tolist(),
            (-treads[:, 0, 2]).tolist(),
            strict=True,
        ):
            batch.slots[number, RISES] = [
                min(height - self._raycast(tuple(mount), tuple(down), height - DROOP), _BUMP)
                for mount in four
            ]

    def _sag(self, batch: PoseBatch, flats: np.ndarray) -> None:
        """Tilt the body towards its flat tyres, which the physics leaves at their full size."""
        indices = np.flatnonzero(flats)
        treads = self.treads[batch.kinds[indices]]
        sinks = (
            (flats[indices, None] & _BITS > 0) * FLAT_SAG * self._radii[batch.kinds[indices], None]
        )
        slopes = (sinks[..., None] * treads[..., :2]).sum(axis=1) / (treads[..., :2] ** 2).sum(
            axis=1
        )
        middle = sinks.mean(axis=1, keepdims=True)
        batch.rows[indices, angle_columns(SPRINGS)] += (
            middle + (treads[..., :2] * slopes[:, None]).sum(axis=2) - sinks
        )
        batch.rows[indices, POSITION] -= middle * batch.axes[indices, 2]
        tilts = np.column_stack([-slopes[:, 1] / 2, slopes[:, 0] / 2, 0 * middle, 1 + 0 * middle])
        batch.rows[indices, ROTATION] = compose(batch.rows[indices, ROTATION], tilts)


def damage_of(health: np.ndarray, has_health: np.ndarray) -> np.ndarray:
    """Return each entity's damage from 0 to 1. It is 0 where `has_health` is false."""
    damage: np.ndarray = (1 - health / FULL_HEALTH) * has_health
    return damage
