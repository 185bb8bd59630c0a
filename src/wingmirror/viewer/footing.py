"""Finds who stands on a moving body, so that legs and wheels move only with the way made over it.

Without this, someone who stands on a truck's roof would be drawn and heard sprinting. It reads
nothing but the drawn poses, so it works alike on every timeline and in replays.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wingmirror.engine import Frame, Kind
from wingmirror.engine.physics import rays
from wingmirror.vectors import ZERO, Vec, inverse, rotate

# Seconds between searches for floors, and the seconds over which a rider's velocity is smoothed.
_SEARCH_INTERVAL, _SMOOTHING = 0.1, 0.08
# A floor is found this many metres under the feet, and kept down to the second, as in a jump.
_FOUND_WITHIN, _KEPT_WITHIN = 0.4, 2.0
_DOWN = (0.0, 0.0, -1.0)


@dataclass(slots=True)
class _Ride:
    floor: int
    # The rider's position and velocity, in the floor's axes.
    place: Vec
    velocity: Vec = ZERO


class Footing:
    def __init__(self, kinds: Sequence[Kind]) -> None:
        self._kinds = kinds
        solid = [kind.has_body and not kind.solid.sensor for kind in kinds]
        # These arrays are indexed by kind. A rider has legs or wheels.
        self._rides = np.array(solid) & [
            k.has_body and bool(k.on_foot or k.seats or k.solid.upright) for k in kinds
        ]
        self._bears = np.array(solid) & [not kind.on_foot for kind in kinds]
        # A turntable has no speed, but a vehicle with none is standing still.
        self._may_spin = np.array([bool(k.path or not (k.seats or k.fixed)) for k in kinds])
        self._radii, self._legs, self._undersides = np.array([_sizes(k) for k in kinds]).T
        self._riding: dict[int, _Ride] = {}
        self._seconds, self._searched_at = 0.0, -math.inf

    def update(self, frame: Frame, seconds: float) -> dict[int, Vec]:
        """Make each rider's speed in the frame its speed over its floor.

        Return the step that each, by its id, has made over it since the last frame.
        """
        dt, self._seconds = seconds - self._seconds, seconds
        if not 0 <= seconds - self._searched_at < _SEARCH_INTERVAL:
            self._searched_at = seconds
            self._riding = self._search(frame)
        steps = {}
        for number, ride in self._riding.items():
            if number in frame and ride.floor in frame:
                rider, floor = frame.ids.searchsorted((number, ride.floor))
                steps[number] = _advance(ride, frame.poses[rider], frame.poses[floor], dt)
                frame.speeds[rider] = math.hypot(*ride.velocity)
        return steps

    def _search(self, frame: Frame) -> dict[int, _Ride]:
        kinds, poses, is_moving = frame.kinds, frame.poses, frame.speeds > 0
        floors = np.flatnonzero(self._bears[kinds] & (is_moving | self._may_spin[kinds]))
        # Someone who walks against their floor may have no speed.
        is_moving[np.isin(frame.ids, list(self._riding))] = True
        riders = np.flatnonzero(self._rides[kinds] & is_moving & (frame.carriers < 0))
        (x, y, z), (floor_x, floor_y, floor_z) = poses[riders, :3].T[..., None], poses[floors, :3].T
        is_over = (x - floor_x) ** 2 + (y - floor_y) ** 2 < self._radii[kinds[floors]] ** 2
        is_over &= z - self._legs[kinds[riders], None] > floor_z + self._undersides[kinds[floors]]
        found: dict[int, tuple[float, _Ride]] = {}
        for i, j in np.argwhere(is_over & (riders[:, None] != floors)).tolist():
            rider, floor = riders[i], floors[j]
            number, under = int(frame.ids[rider]), int(frame.ids[floor])
            ride = self._riding.get(number)
            is_kept = ride is not None and ride.floor == under
            reach = float(self._legs[kinds[rider]]) + (_KEPT_WITHIN if is_kept else _FOUND_WITHIN)
            solid, start = self._kinds[kinds[floor]].solid, tuple(poses[rider, :3].tolist())
            crossing = rays.cross(solid, poses[floor].tolist(), start, _DOWN, reach)
            if crossing is not None and 0 < crossing[0] < found.get(number, (math.inf,))[0]:
                if ride is None or not is_kept:
                    ride = _Ride(under, _place_on(poses[floor], poses[rider]))
                found[number] = crossing[0], ride
        return {number: ride for number, (_, ride) in found.items()}


def _sizes(kind: Kind) -> tuple[float, float, float]:
    """Return a kind's radius, its origin's height as it stands, and the z of its underside."""
    if not kind.has_body:
        return ZERO
    bounds = kind.solid.bounds
    return kind.solid.radius, kind.stand_height, bounds.centre[2] - bounds.half[2]


def _place_on(floor: np.ndarray, rider: np.ndarray) -> Vec:
    return rotate(inverse(floor[3:].tolist()), (rider[:3] - floor[:3]).tolist())


def _advance(ride: _Ride, rider: np.ndarray, floor: np.ndarray, dt: float) -> Vec:
    """Follow a rider to its new pose, and return the step that it made itself, in world axes."""
    place = _place_on(floor, rider)
    step = np.subtract(place, ride.place)
    if dt > 0:
        share = 1 - math.exp(-dt / _SMOOTHING)
        ride.velocity = tuple((ride.velocity + (step / dt - ride.velocity) * share).tolist())
    ride.place = place
    return rotate(floor[3:].tolist(), step.tolist())
