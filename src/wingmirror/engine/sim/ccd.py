"""Speculative continuous collision detection (CCD), for bodies that would tunnel or sink in.

A fast pair is two bodies that will meet within the tick, too fast for ordinary contact to catch.
Both get speculative contacts for that one step, so they stop at each other's surface. Nothing
else in the world is stepped more finely, or any differently.
"""

from dataclasses import dataclass
from math import hypot

from wingmirror.engine.physics.shapes import BODIES
from wingmirror.engine.physics.space import Space
from wingmirror.engine.sim.broad_phase import BroadPhase
from wingmirror.engine.sim.dormancy import Dormancy
from wingmirror.engine.sim.entity import Entity
from wingmirror.engine.sim.entity_store import EntityStore
from wingmirror.engine.sim.time import DT
from wingmirror.vectors import ZERO, Vec


@dataclass(frozen=True, slots=True)
class CcdSettings:
    # m/s. Slower pairs sink at most 5 cm into each other, which ordinary contact undoes.
    closing_speed: float = 3.0
    # Metres. Covers what the pair's controllers and spin add to their travel in one tick.
    slack: float = 0.1
    # Metres by which two bodies that are moved up to each other overlap: too little to be pushed
    # apart, but enough that Rapier keeps the pair even while both are still.
    overlap: float = 0.002
    # Metres. An upper bound only: Rapier looks as far ahead as the pair travels.
    look_ahead: float = 20.0


CCD = CcdSettings()


def prepare_fast_pairs(
    entities: EntityStore, broad_phase: BroadPhase, dormancy: Dormancy
) -> list[Entity]:
    """Turn on speculative contacts for the members of fast pairs, and return those members."""
    space = entities.space
    members: dict[int, Entity] = {}
    shifts: dict[int, Vec] = {}
    # The faster of a pair has at least half of its closing speed, and is the one that finds it.
    movers = [
        (entity, entity.state[7:10])
        for entity in broad_phase.near_bodies(2 * DT, CCD.slack, CCD.closing_speed / 2)
        if hypot(*entity.state[7:10]) * 2 > CCD.closing_speed and not entity.body.solid.sensor
    ]
    for mover, velocity in movers:
        solid, speed = mover.body.solid, hypot(*velocity)
        distance = 2 * speed * DT + CCD.slack
        if space.is_clear(mover.body, mover.state, distance, solid.hits & BODIES):
            continue
        near = space.within(solid, mover.state, distance, solid.hits & BODIES)
        for key in sorted(key for key in near if key is not None and key != mover.id):
            other = entities.by_id[key]
            travel = _closing_travel(velocity, other)
            if _will_meet(space, mover, travel, other):
                if key not in members and not other.body.held and other.speed < speed / 2:
                    # It is about to be pushed, and may hit the next in a row in this same tick.
                    share = solid.mass / (solid.mass + other.body.solid.mass)
                    dormancy.wake_around(other, speed * share)
                    movers.append((other, tuple(v * share for v in velocity)))
                _close_gap(space, mover, travel, other, shifts)
                members[mover.id], members[key] = mover, other
    for number, shift in shifts.items():
        members[number].body.shift(shift)
    fast = [each for each in members.values() if each.body.moves or not each.body.held]
    for entity in fast:
        entity.body.look_ahead(CCD.look_ahead)
    return fast


def _closing_travel(velocity: tuple[float, ...], other: Entity) -> Vec:
    """Return how far a body at this velocity moves in one tick, relative to the other."""
    theirs = ZERO if other.body.held and not other.body.moves else other.state[7:10]
    return (
        (velocity[0] - theirs[0]) * DT,
        (velocity[1] - theirs[1]) * DT,
        (velocity[2] - theirs[2]) * DT,
    )


def _will_meet(space: Space, mover: Entity, travel: Vec, other: Entity) -> bool:
    solid = mover.body.solid
    return (
        bool(other.body.solid.hits & solid.layer)
        and hypot(*travel) > CCD.closing_speed * DT
        and space.sweep(solid, mover.state, travel, other.body, CCD.slack) is not None
    )


def _close_gap(
    space: Space, mover: Entity, travel: Vec, other: Entity, shifts: dict[int, Vec]
) -> None:
    """Move two bodies up to each other before the step, keeping their centre of mass.

    Across a gap Rapier often keeps one corner of a flat contact, and the rest sinks in; and it
    finds none ahead of a body that has yet to be pushed. Two bodies that do not bounce end the tick
    in the same place whether they meet early in it or late.
    """
    a, b = mover.body.solid, other.body.solid
    is_held = mover.body.held or other.body.held
    if other.id in shifts or is_held or a.upright or b.upright or a.yields or b.yields:
        return
    # The sweep stops short, because bodies that touch have no reliable normal.
    hit = space.sweep(a, mover.state, travel, other.body, CCD.overlap)
    if hit is None:
        return
    x, y, z = hit.normal if hit.distance > 0 else ZERO
    gap = hit.distance * (travel[0] * x + travel[1] * y + travel[2] * z) - 2 * CCD.overlap
    if mover.id not in shifts:
        share = gap * b.mass / (a.mass + b.mass)
        shifts[mover.id] = (x * share, y * share, z * share)
    # A mover that has been shifted for one pair stays put, and the next in the row comes to it.
    i, j, k = shifts[mover.id]
    shifts[other.id] = (i - x * gap, j - y * gap, k - z * gap)
