"""The sounds of the nearest vehicles: engines, tyres, and crashes that no effect reports."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wingmirror.city.presentation.audio.clips import FLAP_RATE
from wingmirror.city.presentation.audio.motors import MOTORS, motor_for
from wingmirror.city.rules.vehicles.city_vehicle import Condition
from wingmirror.city.rules.vehicles.handling import HANDLING
from wingmirror.city.rules.vehicles.vehicle import Vehicle, model_spec_of
from wingmirror.city.rules.vehicles.vehicle_spec import ModelSpec
from wingmirror.columns import Floats
from wingmirror.engine import Frame, Kind
from wingmirror.vectors import ZERO, heading_of
from wingmirror.viewer.audio.mixer import Mix


@dataclass(frozen=True, slots=True)
class VehicleSoundSettings:
    # The rates (1/s) at which the revs, the throttle's rasp and a tyre's squeal follow their
    # causes.
    rev_rate: float = 9.0
    load_rate: float = 12.0
    squeal_rate: float = 14.0
    # The throttle is shut for this long at a change of gear.
    shift_seconds: float = 0.16
    # Reversing at 1 m/s revs the engine like driving forward at this fraction of the top speed.
    reverse_share: float = 0.016
    # The sideways speeds (m/s) at which tyres begin to squeal, and squeal loudest.
    slip: tuple[float, float] = (2.0, 6.0)
    # How loudly they squeal under the handbrake, and under braking harder than `locking_brake`.
    handbrake_squeal: float = 0.7
    brake_squeal: float = 0.3
    locking_brake: float = 0.9
    # The speed (m/s) at which road noise is loudest.
    roaring_speed: float = 40.0
    # Losing this many m/s at once is a crash: braking never does it, even across lost snapshots.
    crash_loss: float = 4.0
    # For this many seconds after a crash, further hits on the vehicle count as the same crash.
    crash_seconds: float = 0.25


SOUNDS = VehicleSoundSettings()
# Only this many of the nearest vehicles are heard. The rest would be lost behind them.
_MAX_VEHICLES, _MAX_HORNS = 5, 3


@dataclass(slots=True)
class _HeardVehicle:
    """The sound state of a vehicle, which is kept for as long as it is among the nearest."""

    generation: int
    model_spec: ModelSpec
    place: Sequence[float]
    speed: float
    throttle: float = 0.0
    brake: float = 0.0
    handbrake: float = 0.0
    flats: int = 0
    runs: bool = False
    velocity: Sequence[float] = ZERO
    gear: int = 0
    shifting: float = 0.0
    rpm: float = 0.0
    load: float = 0.0
    squeal: float = 0.0


def _follow(value: float, goal: float, rate: float, dt: float) -> float:
    return goal + (value - goal) * math.exp(-rate * dt)


class VehicleSounds:
    def __init__(self, kinds: Sequence[Kind]) -> None:
        self._model_specs = [
            model_spec_of(kind) if issubclass(kind.cls, Vehicle) else None for kind in kinds
        ]
        self._is_vehicle = np.array([model_spec is not None for model_spec in self._model_specs])
        self._heard: dict[int, _HeardVehicle] = {}
        # The ids of the nearest vehicles whose horns are sounding.
        self._horns: list[int] = []
        self._seconds = 0.0
        # The time and strength of each recent crash, by the vehicle's id.
        self._crashes: dict[int, tuple[float, float]] = {}

    def crash(self, mix: Mix, number: int, place: Sequence[float], strength: float) -> None:
        """Play a crash. One is reported on several ticks, so only a much harder hit plays again."""
        if strength > 2 * self._crashes.get(number, (0.0, 0.0))[1]:
            self._crashes[number] = self._seconds, strength
            mix.one_shot("bump", place, 0.25 + 2 * strength)
            mix.one_shot("crash", place, 1.6 * (strength - 0.2))

    def velocity_of(self, number: int | None) -> Sequence[float]:
        return self._heard[number].velocity if number in self._heard else ZERO

    def scan(self, frame: Frame, distances: Floats, dt: float) -> None:
        """Choose the vehicles to listen to, and read their controls."""
        self._seconds += dt
        since = self._seconds - SOUNDS.crash_seconds
        self._crashes = {key: crash for key, crash in self._crashes.items() if crash[0] > since}

        hooting = np.flatnonzero((frame.field("horn") > 0) & self._is_vehicle[frame.kinds])
        self._horns = frame.ids[hooting[np.argsort(distances[hooting])[:_MAX_HORNS]]].tolist()

        driven = set(frame.carriers[(frame.seats == 0) & (frame.carriers >= 0)].tolist())
        sounding = frame.speeds > 0
        # Keep any vehicle that has only just stopped, because it may have hit something.
        also = [*driven, *(number for number, heard in self._heard.items() if heard.speed)]
        sounding[frame.ids.searchsorted(also) % len(frame)] = True
        rows = np.flatnonzero(sounding & self._is_vehicle[frame.kinds])
        rows = rows[np.argsort(distances[rows])[:_MAX_VEHICLES]]

        before, self._heard = self._heard, {}
        if not len(rows):
            return
        fields = map(frame.field, ("throttle", "brake", "handbrake", "flat_tyres", "condition"))
        columns = (frame.ids, frame.generations, frame.kinds, frame.poses, frame.speeds, *fields)
        for number, generation, kind, pose, speed, *controls, flats, condition in zip(
            *(column[rows].tolist() for column in columns), strict=True
        ):
            heard, model_spec = before.get(number), self._model_specs[kind]
            assert model_spec is not None
            if heard is None or heard.generation != generation:
                heard = _HeardVehicle(generation, model_spec, pose[:3], speed)
            heard.throttle, heard.brake, heard.handbrake = controls
            heard.flats = int(flats).bit_count()
            heard.runs = number in driven and condition == Condition.SOUND and model_spec.pull > 0
            self._heard[number] = heard

    def add_sounds(self, mix: Mix, frame: Frame, dt: float) -> None:
        for number in filter(frame.__contains__, self._horns):
            model_spec = self._model_specs[frame.kinds[frame.ids.searchsorted(number)]]
            # A longer vehicle has a deeper horn.
            pitch = min((4.4 / model_spec.length) ** 0.7, 1.5) if model_spec else 1.0
            mix.loop(number, "horn", frame[number].position, 1.0, pitch, self.velocity_of(number))
        rows = frame.ids.searchsorted(list(self._heard)) % len(frame)
        columns = (column[rows].tolist() for column in (frame.ids, frame.poses, frame.speeds))
        for (number, heard), found, pose, speed in zip(self._heard.items(), *columns, strict=True):
            if found != number:
                continue
            if (lost := heard.speed - speed) > SOUNDS.crash_loss + HANDLING.brakes * dt:
                self.crash(mix, number, pose[:3], min(lost / HANDLING.crash_full, 1))
            ahead, aside = _move(heard, pose, speed)
            braking = heard.throttle * ahead < -HANDLING.walking_pace * abs(heard.throttle)
            if speed:
                brake = max(heard.brake, abs(heard.throttle) * braking)
                _squeal(heard, aside, brake, dt)
                _tyres(mix, number, heard)
            if heard.runs:
                _rev(heard, ahead, 0.0 if braking else abs(heard.throttle), dt)
                _engine(mix, number, heard)


def _move(heard: _HeardVehicle, pose: Sequence[float], speed: float) -> tuple[float, float]:
    """Update a vehicle's position and velocity, and return its forward and sideways speeds.

    A frame has speeds but no velocities, so the direction comes from the change in position.
    """
    east, north, heading = pose[0] - heard.place[0], pose[1] - heard.place[1], heading_of(pose[3:])
    course = math.atan2(north, east) if east or north else heading
    heard.place, heard.speed = pose[:3], speed
    heard.velocity = speed * math.cos(course), speed * math.sin(course), 0.0
    return speed * math.cos(course - heading), speed * math.sin(course - heading)


def _squeal(heard: _HeardVehicle, aside: float, brake: float, dt: float) -> None:
    sliding = (abs(aside) - SOUNDS.slip[0]) / (SOUNDS.slip[1] - SOUNDS.slip[0])
    locking = SOUNDS.brake_squeal * (brake > SOUNDS.locking_brake)
    squeal = min(max(sliding, locking, heard.handbrake * SOUNDS.handbrake_squeal), 1)
    squeal *= min(heard.speed / SOUNDS.slip[1], 1)
    heard.squeal = _follow(heard.squeal, squeal, SOUNDS.squeal_rate, dt)


def _tyres(mix: Mix, number: int, heard: _HeardVehicle) -> None:
    place, velocity, roar = heard.place, heard.velocity, heard.speed / SOUNDS.roaring_speed
    mix.loop(number, "rolling", place, roar**0.8, 0.6 + 0.8 * min(roar, 1.5), velocity)
    mix.loop(number, "skid", place, heard.squeal, 0.85 + 0.2 * heard.squeal, velocity)
    if flats := heard.flats:
        turns = heard.speed / (math.tau * heard.model_spec.wheel_radius)
        pitch = min(max(turns / FLAP_RATE, 0.25), 2.5)
        mix.loop(number, "flap", place, min(heard.speed / 6, 1) * (2 + flats) / 6, pitch, velocity)


def _rev(heard: _HeardVehicle, ahead: float, pedal: float, dt: float) -> None:
    model_spec, motor = heard.model_spec, MOTORS[motor_for(heard.model_spec)]
    share = ahead / model_spec.top_speed if ahead >= 0 else -ahead * SOUNDS.reverse_share * pedal
    gear = motor.next_gear(heard.gear, share, pedal) if ahead >= 0 else 0
    heard.shifting = SOUNDS.shift_seconds if gear > heard.gear else heard.shifting - dt
    heard.gear = gear
    rpm = motor.rpm(gear, share, pedal)
    heard.rpm = _follow(heard.rpm or rpm, rpm, SOUNDS.rev_rate, dt)
    heard.load = _follow(heard.load, pedal * (heard.shifting <= 0), SOUNDS.load_rate, dt)


def _engine(mix: Mix, number: int, heard: _HeardVehicle) -> None:
    motor = MOTORS[name := motor_for(heard.model_spec)]
    revs, pitch = heard.rpm / motor.red_line_rpm, heard.rpm / motor.clip_rpm
    note = motor.loudness * (0.4 + 0.3 * revs + 0.3 * heard.load)
    rasp = motor.loudness * (0.15 + 0.85 * heard.load) * (0.3 + 0.7 * revs)
    mix.loop(number, f"{name} note", heard.place, note, pitch, heard.velocity)
    mix.loop(number, f"{name} rasp", heard.place, rasp, pitch, heard.velocity)
