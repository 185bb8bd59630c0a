"""Error smoothing: hiding the jump that a correction makes.

When a rollback moves a body, the simulation takes the new place at once, since all that follows
depends on it. The picture does not: the difference is kept as a visual offset, which is added to
the body's pose and dies away.

An ordinary correction dies away on a critically damped spring, which starts with the difference
in velocity too, so that the drawn path has neither a step nor a corner. A correction after a gap
in the snapshots is mostly an error of time, and may be tens of metres. It dies away no faster than
the body travels, so the body seems only to hurry or to dawdle.
"""

from dataclasses import dataclass
from math import atan2, copysign, exp, hypot

from wingmirror.vectors import Pose, from_spin, inverse, multiply

# Six numbers in the world's axes: a shift and a rotation vector, or a velocity and a spin.
Twist = tuple[float, ...]
NOTHING: Twist = (0.0,) * 6
# An offset or a rate under this is dropped, which saves the work of carrying it.
_NEGLIGIBLE = 1e-6
# Metres and radians.
_UNSEEN = 0.002


@dataclass(frozen=True, slots=True)
class SmoothingSettings:
    # The spring's time constant. It makes up 60 % of a correction in twice this many seconds,
    # which is quick, but is not seen as a jump.
    seconds: float = 0.05
    # Metres. Smoothing a larger correction would look worse than jumping.
    longest: float = 10.0
    # m/s and rad/s. A larger change of motion is a crash, and easing that would sink a body into
    # what it has hit.
    most_eased_motion: float = 2.0
    # However slow a body is, an error of time is gone after so many seconds.
    longest_catch_up: float = 3.5
    # m/s. A slower body has no pace to keep to.
    least_pace: float = 1.0


SMOOTHING = SmoothingSettings()


def difference(drawn: Pose, corrected: Pose) -> Twist:
    """Return the shift and the turn that take a corrected pose to the one that was drawn."""
    x, y, z, w = multiply(drawn[3:7], inverse(corrected[3:7]))
    sine = hypot(x, y, z)
    scale = copysign(2 * atan2(sine, abs(w)) / sine, w) if sine else 0.0
    shift = (drawn[0] - corrected[0], drawn[1] - corrected[1], drawn[2] - corrected[2])
    return (*shift, x * scale, y * scale, z * scale)


class VisualOffset:
    """How far one body is drawn from where the simulation has it."""

    __slots__ = ("_error", "_lag", "_least_speed", "_rate")

    def __init__(self) -> None:
        # The part that is on the spring, and how fast that is changing.
        self._error = self._rate = NOTHING
        # The part that is an error of time, and the least speed at which that is made up.
        self._lag, self._least_speed = NOTHING, 0.0

    @property
    def is_gone(self) -> bool:
        """Whether it could be dropped unseen."""
        return self._lag is NOTHING and hypot(*self._error) < _UNSEEN

    def correct(self, offset: Twist, motion_change: Twist) -> None:
        """Take on the whole offset that keeps a body where it was drawn, after a rollback.

        `motion_change` is the body's velocity and spin before the rollback, less those after.
        """
        error = tuple([whole - lag for whole, lag in zip(offset, self._lag, strict=True)])
        if not hypot(*error[:3]) < SMOOTHING.longest:
            self._error = self._rate = self._lag = NOTHING
            return
        if hypot(*motion_change) < SMOOTHING.most_eased_motion:
            self._rate = tuple([a + b for a, b in zip(self._rate, motion_change, strict=True)])
        self._error = error

    def fall_behind(self, offset: Twist) -> None:
        """Take on that offset as an error of time, after a gap in the snapshots."""
        self._error = self._rate = NOTHING
        self._lag, self._least_speed = offset, hypot(*offset[:3]) / SMOOTHING.longest_catch_up

    def advance(self, seconds: float, speed: float, spare_pace: float) -> None:
        """Let time pass. The body may seem faster or slower than its speed by `spare_pace`."""
        if self._lag is self._error is self._rate is NOTHING:
            return
        if self._lag is not NOTHING:
            distance = hypot(*self._lag[:3])
            made_up = max(speed, self._least_speed) * spare_pace * seconds
            if distance <= made_up or speed < SMOOTHING.least_pace:
                # What is left, which may be all of the turn, goes on the spring.
                left = [0.0] * 3 if distance <= made_up else self._lag[:3]
                rest = zip(self._error, (*left, *self._lag[3:]), strict=True)
                self._error, self._lag = tuple([a + b for a, b in rest]), NOTHING
            else:
                self._lag = tuple([each * (1 - made_up / distance) for each in self._lag])
        if hypot(*self._error, *self._rate) < _NEGLIGIBLE:
            self._error = self._rate = NOTHING
            return
        # This is the spring's exact solution, so the result does not depend on the frame rate.
        stiffness = 1 / SMOOTHING.seconds
        decay = exp(-stiffness * seconds)
        pairs = [(x, (v + stiffness * x)) for x, v in zip(self._error, self._rate, strict=True)]
        self._error = tuple([(x + push * seconds) * decay for x, push in pairs])
        self._rate = tuple([(push - stiffness * (x + push * seconds)) * decay for x, push in pairs])

    def applied_to(self, pose: Pose) -> Pose:
        """Return the pose at which to draw the body."""
        offset = self._error
        if self._lag is not NOTHING:
            offset = tuple([a + b for a, b in zip(offset, self._lag, strict=True)])
        elif offset is NOTHING:
            return pose
        turn = multiply(from_spin(offset[3:], 1.0), pose[3:7])
        return (pose[0] + offset[0], pose[1] + offset[1], pose[2] + offset[2], *turn)
