"""Pairs of bodies that will meet within the tick, too fast for ordinary contact to catch.

Both get speculative contacts for that one step, so they stop at each other's surface. Nothing
else in the world is stepped more finely, or any differently.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import hypot
from typing import TYPE_CHECKING

from wingmirror.physics.shapes import BODIES
from wingmirror.physics.vectors import ZERO
from wingmirror.world.dormancy import wake_around
from wingmirror.world.entity import Entity
from wingmirror.world.time import DT

if TYPE_CHECKING:
    from wingmirror.world.world import World


@dataclass(frozen=True, slots=True)
class FastPairSettings:
    # m/s. Slower pairs sink at most 5 cm into each other, which ordinary contact undoes.
    closing_speed: float = 3.0
    # Metres. Covers what the pair's controllers and spin add to their travel in one tick.
    slack: float = 0.1
    # Metres. An upper bound only: Rapier looks as far ahead as the pair travels.
    look_ahead: float = 20.0


FAST_PAIRS = FastPairSettings()


def find_fast_pairs(world: World) -> list[Entity]:
    """Prepare the members of fast pairs for the step, and return them."""
    members: dict[int, Entity] = {}
    # The faster of a pair has at least half of its closing speed, and is the one that finds it.
    movers = [
        (entity, entity.state[7:10])
        for entity in world.awake(Entity)
        if hypot(*entity.state[7:10]) * 2 > FAST_PAIRS.closing_speed
    ]
    for mover, velocity in movers:
        solid, speed = mover.body.solid, hypot(*velocity)
        distance = 2 * speed * DT + FAST_PAIRS.slack
        for key in world.space.within(solid, mover.state, distance, solid.hits & BODIES):
            if key is None or key == mover.id:
                continue
            other = world[key]
            if _will_meet(world, mover, velocity, other):
                if key not in members and not other.body.held and other.speed < speed / 2:
                    # It is about to be pushed, and may hit the next in a row in this same tick.
                    share = solid.mass / (solid.mass + other.body.solid.mass)
                    wake_around(world, other, speed * share)
                    movers.append((other, tuple(v * share for v in velocity)))
                members[mover.id], members[key] = mover, other
    fast = [entity for entity in members.values() if not entity.body.held]
    for entity in fast:
        entity.body.look_ahead(FAST_PAIRS.look_ahead)
    return fast


def _will_meet(world: World, mover: Entity, velocity: tuple[float, ...], other: Entity) -> bool:
    if not other.body.solid.hits & mover.body.solid.layer:
        return False
    theirs = ZERO if other.body.held else other.state[7:10]
    x, y, z = velocity[0] - theirs[0], velocity[1] - theirs[1], velocity[2] - theirs[2]
    return hypot(x, y, z) > FAST_PAIRS.closing_speed and world.space.will_touch(
        mover.body.solid, mover.state, (x * DT, y * DT, z * DT), other.body, FAST_PAIRS.slack
    )
