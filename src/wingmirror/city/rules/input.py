"""The input that a player of the city sends to the server in every tick."""

from dataclasses import dataclass

from wingmirror.engine import flag, press, real

# Analogue controls are quantised to this step.
CONTROL_STEP = 1 / 64
# Aim is quantised to this step (rad), which is 4 cm at the gun's range.
AIM_STEP = 1 / 4096


@dataclass(frozen=True, slots=True, kw_only=True)
class Input:
    """One tick's controls, neutral by default.

    Values past their range are clamped, and NaN counts as zero.
    Driving: `throttle` and `steer` run from -1 to 1 (positive is forward, and left), and `brake`
    from 0 to 1. Throttle against the direction of travel brakes first. `horn` sounds while held.
    Walking: `move_x` and `move_y` are the direction in the world's axes, up to a length of 1.
    Shooting: `aim_yaw` is a heading from -π to π and `aim_pitch` is upward, both from the
    shoulder. They count while `aim` is held, and with `fire`.
    `jump`, `use` and `fire` act once each time that they turn true.
    """

    throttle: float = real(-1, 1, CONTROL_STEP)
    steer: float = real(-1, 1, CONTROL_STEP)
    move_x: float = real(-1, 1, CONTROL_STEP)
    move_y: float = real(-1, 1, CONTROL_STEP)
    brake: float = real(0, 1, CONTROL_STEP)
    handbrake: bool = flag()
    sprint: bool = flag()
    jump: bool = press()
    use: bool = press()
    aim: bool = flag()
    fire: bool = press(aimed=True)
    aim_yaw: float = real(-4, 4, AIM_STEP)
    aim_pitch: float = real(-1.5625, 1.5625, AIM_STEP)
    horn: bool = flag()
