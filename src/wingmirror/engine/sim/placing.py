"""Placing bodies: standing one on the static ground, and refusing to move what cannot be."""

from collections.abc import Sequence
from math import atan2, cos, dist, hypot, isfinite, sin

from wingmirror.engine.physics.numbers import LIMIT
from wingmirror.engine.physics.space import Space
from wingmirror.engine.sim.entity import Entity, Kind
from wingmirror.engine.sim.movers import LONGEST_MOVE
from wingmirror.errors import WingmirrorError
from wingmirror.vectors import ZERO, State, from_heading, from_spin, multiply, rotate


def ground_z(space: Space, x: float, y: float) -> float:
    """Return the height of the static geometry, ignoring what is overhead, or zero if none."""
    return space.top_at(x, y) or 0.0


def check_is_free(entity: Entity, action: str) -> None:
    """Raise `WingmirrorError` if an entity is a mover, which only its path may put anywhere."""
    if entity.spec.path is not None:
        raise WingmirrorError(
            f"cannot {action} {entity.kind} {entity.id}, which has a path: change the fields that "
            "its path reads"
        )


def check_stays_put(entity: Entity, state: State, tick: int) -> None:
    """Raise `WingmirrorError` for a state that would set an entity of a fixed kind in motion.

    It may be put somewhere else. But moved tick by tick it would carry nothing, and clients would
    collide with it where it was a round trip ago.
    """
    then, pose = entity._last_put or (tick, state[:7])
    glides = then == tick - 1 and 0 < dist(state[:7], pose) < LONGEST_MOVE
    if any(state[7:]) or glides:
        raise WingmirrorError(
            f"{entity.kind} {entity.id} is of a fixed kind, so it cannot be given a velocity or "
            "moved in every tick: give the kind a path in place of fixed=True"
        )
    entity._last_put = tick, state[:7]


def standing(
    space: Space, kind: Kind, at: Sequence[float], heading: float, speed: float = 0.0
) -> State:
    """Return the state of a body on the ground, leaning with the slope unless it is upright."""
    if len(at) not in (2, 3) or not (hypot(*at, speed) < LIMIT and isfinite(heading)):
        raise WingmirrorError(
            f"cannot place a {kind.name} at {at} with heading {heading} and speed {speed}: "
            f"give finite numbers under {LIMIT:,.0f}, and the place as (x, y) or (x, y, z)"
        )
    x, y = float(at[0]), float(at[1])
    rotation = from_heading(heading)
    if len(at) == 3:
        z = float(at[2])
    elif kind.solid.upright:
        z = ground_z(space, x, y) + kind.stand_height
    else:
        # The ground is probed at about where a vehicle's wheels are.
        long, wide = 0.6 * kind.solid.bounds.half[0], 0.85 * kind.solid.bounds.half[1]
        c, s = cos(heading), sin(heading)
        front_left, front_right, back_left, back_right = (
            ground_z(space, x + a * c - b * s, y + a * s + b * c)
            for a in (long, -long)
            for b in (wide, -wide)
        )
        pitch = atan2(front_left + front_right - back_left - back_right, 4 * long)
        roll = atan2((front_left + back_left - front_right - back_right) * cos(pitch), 4 * wide)
        rotation = multiply(
            rotation, multiply(from_spin((0, -1, 0), pitch), from_spin((1, 0, 0), roll))
        )
        z = (front_left + front_right + back_left + back_right) / 4
        z += kind.stand_height / (cos(pitch) * cos(roll))
    return (x, y, z, *rotation, *rotate(rotation, (speed, 0.0, 0.0)), *ZERO)
