"""Movers: platforms, lifts and sweepers, whose pose is a function of the tick.

A mover is a kinematic body, so it carries and pushes, and nothing can stop it. Every machine can
work out where it is at any tick, so a client is never wrong about one unless its fields change.
The server rounds those as the wire does, since a path magnifies any difference by the tick.

A path may read only what every client has, and the server refuses one that reads more. Text and
records can reach a client after the rest of a mover. Until they do, its twin *coasts*: it goes on
at the velocity that the latest snapshot gave it.
"""

from collections.abc import Mapping
from copy import copy
from functools import cache
from math import dist, hypot
from typing import Any

from wingmirror.engine.physics.numbers import check_state
from wingmirror.engine.sim.entity import Entity, Kind
from wingmirror.engine.sim.time import DT
from wingmirror.errors import WingmirrorError
from wingmirror.vectors import AT_REST, Pose, State, advance, spin_between

# A path that goes further in one tick, in metres or radians, has jumped. A jump pushes nothing.
LONGEST_MOVE, LONGEST_TURN = 1.0, 0.5
# A path agrees with a snapshot if their poses differ by less than this, which allows for rounding.
_AGREEMENT = 0.02
# The key, in a coasting twin's `__dict__`, of the tick and the state that it coasts from.
_COASTS_FROM = "_coasts_from"
# The state that a path is shown when it is checked. No mover is likely to be in it.
_ELSEWHERE = (1234.5, -2345.6, 345.7, 0.5, 0.5, 0.5, 0.5, 1.1, 2.2, 3.3, 0.4, 0.5, 0.6)


def pose_on_path(mover: Entity, tick: int) -> Pose:
    """Return the pose that a mover's path gives for a tick, with a rotation of length 1."""
    if start := vars(mover).get(_COASTS_FROM):
        return advance(start[1], (tick - start[0]) * DT)
    if mover.world.authoritative and _unshared_defaults(mover.spec):
        # Such a field may have been at its default when the mover was spawned.
        check_path(mover, tick, vars(mover))
    return _ask_path(mover, tick)


def _ask_path(mover: Entity, tick: int) -> Pose:
    assert mover.spec.path is not None
    given = mover.spec.path(mover, tick)
    try:
        check_state(given, 7)
    except (WingmirrorError, TypeError):
        raise WingmirrorError(
            f"the path of a {mover.kind} gave {given!r} for tick {tick}: return 7 finite numbers, "
            "as in (x, y, z, *NO_TURN) or (x, y, z, *from_heading(angle))"
        ) from None
    x, y, z, i, j, k, w = map(float, given)
    size = hypot(i, j, k, w)
    return x, y, z, i / size, j / size, k / size, w / size


@cache
def _unshared_defaults(kind: Kind) -> dict[str, Any]:
    """Return the default of each of a kind's fields that some client may lack."""
    return {
        name: field.default
        for name, field in kind.fields.items()
        if field.seen_by != "everyone" or field.is_reference
    }


def check_path(mover: Entity, tick: int, attributes: Mapping[str, Any]) -> None:
    """Raise `WingmirrorError` unless a mover's path gives the same pose for any client's twin.

    `attributes` is what a twin has in its `__dict__` apart from the fields.
    """
    pose, kind, twin = _ask_path(mover, tick), mover.spec, copy(mover)
    fields = {key: v for key, v in vars(mover).items() if key in kind.fields or "." in key}
    twin.__dict__ = {**attributes, **fields, **_unshared_defaults(kind)}
    twin._state, cause = _ELSEWHERE, None
    try:
        if _ask_path(twin, tick) == pose:
            return
    except Exception as error:
        cause = error
    raise WingmirrorError(
        f"clients could not follow the path of a {mover.kind}, since it reads the entity's own "
        "pose or motion, a reference, a field that not everyone sees, or an attribute from "
        "on_spawn: copy what it needs into fields that everyone sees, and read only those"
    ) from cause


def coast_if_lost(twin: Entity, tick: int, state: State) -> None:
    """Have a twin that lacks large values coast, unless its path agrees with a snapshot."""
    stop_coasting(twin)
    try:
        pose = _ask_path(twin, tick)
    except Exception:
        # The game's path need not work on default values, which it never meets on the server.
        pose = None
    if pose is None or not _agree(pose, state):
        vars(twin)[_COASTS_FROM] = tick, state


def stop_coasting(twin: Entity) -> None:
    vars(twin).pop(_COASTS_FROM, None)


def _agree(pose: Pose, state: State) -> bool:
    turn = hypot(*spin_between(pose[3:7], state[3:7], 1.0))
    return max(dist(pose[:3], state[:3]), turn) < _AGREEMENT


def motion_between(start: Pose, end: Pose) -> tuple[float, ...] | None:
    """Return the velocity and spin that lead from one pose to the next, or None for a jump."""
    spin = spin_between(start[3:7], end[3:7], DT)
    if dist(start[:3], end[:3]) > LONGEST_MOVE or hypot(*spin) * DT > LONGEST_TURN:
        return None
    return (end[0] - start[0]) / DT, (end[1] - start[1]) / DT, (end[2] - start[2]) / DT, *spin


def state_on_path(mover: Entity, tick: int) -> State:
    """Return a mover's state at the end of a tick."""
    pose = pose_on_path(mover, tick)
    return pose + (motion_between(pose_on_path(mover, tick - 1), pose) or AT_REST)
