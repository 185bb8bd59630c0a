"""A model of each vehicle's engine and gearbox, which is used only for its sound."""

import math
from dataclasses import dataclass

import numpy as np

from wingmirror.city.rules.vehicles.specs import MODEL_SPECS
from wingmirror.city.rules.vehicles.vehicle_spec import ModelSpec
from wingmirror.columns import Floats
from wingmirror.viewer.audio.synthesis import SAMPLE_RATE, as_loop, band_pass, resonate

# A clip holds this many cycles of the engine, so that its roughness is not heard to repeat.
_CYCLES = 20
# Each gear reaches this many times the speed of the one below it.
_GEAR_STEP = 1.48
# The gearbox changes up at these fractions of the red line, with no throttle and at full throttle.
_CHANGE_UP = (0.5, 0.95)
# It changes down when the lower gear would rev under this fraction of that limit, so that it never
# hunts between two gears.
_CHANGE_DOWN = 0.8
# With the clutch slipping, full throttle holds this share of the red line.
_LAUNCH = 0.42


@dataclass(frozen=True, slots=True)
class Motor:
    cylinders: int
    idle_rpm: float
    red_line_rpm: float
    gears: int
    # The resonances of its exhaust in Hz, and how unequal its cylinders are.
    exhaust: tuple[float, ...]
    burble: float
    loudness: float

    @property
    def clip_length(self) -> int:
        """The clip's length in samples.

        Its pitch is midway between idle and the red line, so that playback stretches it least, and
        its length is a round number, so that its FFT is fast.
        """
        rpm = math.sqrt(self.idle_rpm * self.red_line_rpm)
        return 1000 * round(_CYCLES * 120 / rpm * SAMPLE_RATE / 1000)

    @property
    def clip_rpm(self) -> float:
        return _CYCLES * 120 * SAMPLE_RATE / self.clip_length

    def revs(self, gear: int, share_of_top_speed: float) -> float:
        """Return the engine's speed in a gear, as a fraction of the red line."""
        return share_of_top_speed * _GEAR_STEP ** (self.gears - 1 - gear)

    def next_gear(self, gear: int, share_of_top_speed: float, throttle: float) -> int:
        limit = _CHANGE_UP[0] + (_CHANGE_UP[1] - _CHANGE_UP[0]) * throttle
        while gear < self.gears - 1 and self.revs(gear, share_of_top_speed) > limit:
            gear += 1
        while gear > 0 and self.revs(gear - 1, share_of_top_speed) < limit * _CHANGE_DOWN:
            gear -= 1
        return gear

    def rpm(self, gear: int, share_of_top_speed: float, throttle: float) -> float:
        share = min(max(self.revs(gear, share_of_top_speed), _LAUNCH * throttle), 1.05)
        return max(share * self.red_line_rpm, self.idle_rpm)


MOTORS = {
    "car": Motor(4, 1000, 6200, 5, (115, 260, 590), 0.18, 0.8),
    "hatchback": Motor(3, 1100, 6800, 5, (150, 370, 820), 0.12, 0.7),
    "coupe": Motor(8, 900, 6600, 6, (95, 215, 480), 0.5, 1.0),
    "van": Motor(4, 850, 4400, 5, (90, 200, 700), 0.25, 0.85),
    "truck": Motor(6, 650, 2700, 6, (62, 150, 430), 0.3, 1.0),
}


def motor_for(model_spec: ModelSpec) -> str:
    """Return the name of a vehicle's motor: its own, or that of the one most like it in mass."""
    if model_spec.name in MOTORS:
        return model_spec.name
    return min(MOTORS, key=lambda name: abs(math.log(MODEL_SPECS[name].mass / model_spec.mass)))


def engine_clips(motor: Motor, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Return two looping clips: the exhaust's note, and the rasp that the throttle adds to it."""
    length = motor.clip_length
    count = _CYCLES * motor.cylinders
    order = np.arange(count)
    lopsided = motor.burble * np.cos(2.4 * (order % motor.cylinders) ** 2)
    firings = np.zeros(length)
    at = (order + 0.1 * lopsided + random.normal(0, 0.008, count)) * length / count
    firings[at.astype(int) % length] = 1 + lopsided + random.normal(0, 0.07, count)

    note = band_pass(resonate(firings, motor.exhaust, 3.0), 35, 700)
    # Gas rushes out just after each firing, so the noise pulses with the note.
    rush = band_pass(random.normal(size=length), 300, 1400) * np.maximum(note, 0.2)
    bark = resonate(firings, [3.1 * hertz for hertz in motor.exhaust], 5.0)
    rasp = band_pass(np.tanh(0.4 * bark + 0.15 * rush), 200, 1500)
    return as_loop(np.tanh(0.6 * note + 0.04 * rush)), as_loop(rasp)
