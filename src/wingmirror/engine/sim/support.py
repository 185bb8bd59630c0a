"""Support: which bodies rest on which, and what the step does about it.

A physics engine usually keeps a stack up by starting each step from the last one's impulses (warm
starting). No snapshot carries those, so here the solver starts from nothing, and is given more
iterations for the bodies that rest on others. Who rests on what is worked out anew in each tick,
from poses and velocities, so a client that has rolled back decides just as the server did.
"""

from dataclasses import dataclass, replace
from functools import cache
from math import dist

import numpy as np

from wingmirror.engine.physics.body import Body
from wingmirror.engine.physics.loads import apply_loads
from wingmirror.engine.physics.shapes import BODIES, Box, Cylinder, Hull, Part, Solid
from wingmirror.engine.physics.space import Space
from wingmirror.engine.sim.broad_phase import BroadPhase
from wingmirror.engine.sim.entity import Entity, Kind
from wingmirror.engine.sim.entity_store import EntityStore
from wingmirror.vectors import inverse, rotate


@dataclass(frozen=True, slots=True)
class SupportSettings:
    # Metres. Bodies this close are touching. It allows for the quantised poses of dormant ones.
    touch: float = 0.03
    # A body rests on what it would hit if it were `inset` metres smaller all round, which clears
    # its neighbours, and fell by `drop` metres.
    inset: float = 0.025
    drop: float = 0.1
    # Wheels and legs reach down by this many times their kind's clearance.
    stretch: float = 1.5
    # With no axis this near the vertical (the cosine of 3°), a body may lean on what it touches.
    level: float = 0.9986
    # m/s. Bodies that move faster against each other are colliding, and not resting.
    resting_speed: float = 1.0
    # What the solver adds for a stack: substeps, and iterations in each substep.
    substeps: int = 4
    iterations: int = 28


SUPPORT = SupportSettings()


def reach_down(kind: Kind) -> float:
    """Return how far below its solid a body of this kind may find its support, in metres."""
    return kind.clearance * SUPPORT.stretch + SUPPORT.drop


@cache
def _inset(solid: Solid) -> Solid:
    def less(size: float) -> float:
        return max(size - SUPPORT.inset, size / 2)

    def smaller(part: Part) -> Part:
        x, y, z = map(less, part.half)
        if isinstance(part, Hull):
            scale = np.divide((x, y, z), part.half)
            return Hull((np.subtract(part.corners, part.centre) * scale + part.centre).tolist())
        if isinstance(part, Cylinder):
            return replace(part, radius=x, half_height=z)
        return replace(part, half=(x, y, z)) if isinstance(part, Box) else replace(part, radius=x)

    return replace(solid, parts=list(map(smaller, solid.parts)))


def stands_on(space: Space, upper: Entity, lower: Entity) -> bool:
    """Return whether one body is directly on top of another, or on wheels or legs above it."""
    solid, fall = upper.body.solid, (0.0, 0.0, -reach_down(upper.spec))
    # Wheels and legs have layers of their own, which the engine is not told.
    if not (upper.spec.clearance or solid.collides_with(lower.body.solid)):
        return False
    return space.sweep(_inset(solid), upper.state, fall, lower.body, 0.0) is not None


def rests_on(space: Space, upper: Entity, lower: Entity) -> bool:
    """Return whether one body stands on another or leans on it, and so might fall without it."""
    if stands_on(space, upper, lower):
        return True
    solid, fall = upper.body.solid, (0.0, 0.0, -SUPPORT.touch)
    return (
        max(map(abs, rotate(inverse(upper.rotation), (0.0, 0.0, 1.0)))) < SUPPORT.level
        and solid.collides_with(lower.body.solid)
        and space.sweep(solid, upper.state, fall, lower.body, SUPPORT.touch) is not None
    )


def prepare_supports(entities: EntityStore, broad_phase: BroadPhase, reach: float) -> list[Body]:
    """Put the weight of feet and wheels on their floors, and have stacks solved more finely.

    `reach` is the greatest `reach_down` of any kind. Returns the bodies that are solved finely.
    """
    space, stacked = entities.space, []
    for entity in broad_phase.near_bodies(0.0, reach, 0.0):
        if entity.id in space.rolling:
            _press_with_wheels(entities, entity)
        if entity.body.solid.falls and _is_stacked(entities, entity):
            stacked.append(entity.body)
    for floor, loads in space.loads.items():
        if floor.present and not floor.held:
            is_sprung = entities.by_id[floor.key].spec.clearance > 0
            apply_loads(floor, loads, space.dt, is_sprung=is_sprung)
            if floor.solid.falls:
                stacked.append(floor)
    for body in stacked:
        # Substeps apply to all that a body touches, and debris must not change a car's path.
        body.solve_finely(0 if body.solid.yields else SUPPORT.substeps, SUPPORT.iterations)
    return stacked


def _press_with_wheels(entities: EntityStore, vehicle: Entity) -> None:
    space, solid = entities.space, vehicle.body.solid
    if loads := space.rolling[vehicle.id]():
        # These are the only floors that the broad phase is sure to notice, so a client, which has
        # none, must leave out any other too.
        near = space.within(solid, vehicle.state, reach_down(vehicle.spec), solid.hits & BODIES)
        for floor, force, point in loads:
            if floor.key in near:
                space.press(floor, force, point)


def _is_stacked(entities: EntityStore, entity: Entity) -> bool:
    """Return whether a body is resting on another simulated one."""
    space, solid, state = entities.space, entity.body.solid, entity.state
    layers = solid.hits & BODIES
    if space.is_clear(entity.body, state, SUPPORT.touch, layers):
        return False
    for key in space.within(solid, state, SUPPORT.touch, layers):
        if key is not None and key != entity.id:
            other = entities.by_id[key]
            if (
                not other.body.held
                # Debris on a car's bonnet must not change how the car is solved.
                and (other.body.solid.yields or not solid.yields)
                and dist(state[7:10], _velocity_at(other, state[:3])) < SUPPORT.resting_speed
                and stands_on(space, entity, other)
            ):
                return True
    return False


def _velocity_at(entity: Entity, point: tuple[float, ...]) -> tuple[float, ...]:
    x, y, z, _, _, _, _, vx, vy, vz, wx, wy, wz = entity.state
    x, y, z = point[0] - x, point[1] - y, point[2] - z
    return vx + wy * z - wz * y, vy + wz * x - wx * z, vz + wx * y - wy * x
