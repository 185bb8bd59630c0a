"""The handling that all vehicles share.

Springs, grip, brakes and cornering are given for a full-sized car on road tyres. `VehicleSpec`
scales them to each vehicle.
"""

from typing import NamedTuple


class Handling(NamedTuple):
    """The tuning values that decide how every vehicle handles. A kernel can read a tuple."""

    # The suspension, per kilogram: 1.7 Hz and half of critical damping, firm but with visible lean.
    stiffness: float = 112.0
    damping: float = 10.5
    travel: float = 0.3  # m, enough to take a kerb without the body touching
    # Friction coefficients. The rear has more, so that a car understeers rather than spins.
    front_grip: float = 1.45
    rear_grip: float = 1.7
    # With the handbrake on, the rear has this much, and slides.
    handbrake_grip: float = 0.6
    # A flat tyre keeps `flat_grip` of its grip, and costs `flat_drag` of the pull and top speed.
    flat_grip: float = 0.5
    flat_drag: float = 1 / 12
    # Decelerations in m/s².
    brakes: float = 10.0
    handbrake: float = 4.0
    parking_brake: float = 3.5  # holds on a 30 % grade, yet a car can push it along
    rolling_drag: float = 1.2
    drag_per_speed: float = 0.06  # for each m/s
    reverse_speed: float = 11.0  # m/s
    # Full steering asks for this lateral acceleration (m/s²), so a key press is safe at any speed.
    cornering: float = 12.0
    full_lock: float = 0.6  # rad, the furthest that the wheels turn
    steering_seconds: float = 0.15  # from straight to fully turned
    # Below this (m/s) the throttle no longer brakes, and with no throttle the car parks itself.
    walking_pace: float = 0.4
    # A parked car that moves slower than this (m/s, rad/s) is stopped dead, so that it neither
    # creeps on a slope nor costs bandwidth.
    rest_speed: float = 0.045
    rest_spin: float = 0.03
    # A vehicle is overturned when the cosine of its tilt from the ground is less than this: 20°.
    upright: float = 0.94
    # An overturned vehicle that is steered, and slower than `righting_speed` (m/s), rolls back onto
    # its wheels at `righting_spin` (rad/s).
    righting_speed: float = 4.0
    righting_spin: float = 2.0
    # As it rolls, it rises or sinks at `righting_lift` (m/s), and loses `righting_drag` of its
    # horizontal speed per second.
    righting_lift: float = 1.2
    righting_drag: float = 2.0
    # Someone on foot within this distance (m) rights an unhitched trailer.
    righting_reach: float = 1.5
    # The changes of velocity within one tick (m/s) of the faintest and of the loudest crash.
    crash_faint: float = 1.5
    crash_full: float = 15.0


HANDLING = Handling()
