"""Particle emitters that run while an entity is in some state: smoke, fire and trails."""

import math

import numpy as np

from wingmirror.city.presentation.animation.vehicles import VehiclePoser, damage_of
from wingmirror.city.presentation.effects import particle_types
from wingmirror.city.rules.vehicles.city_vehicle import Condition
from wingmirror.engine import Frame
from wingmirror.viewer.render.lighting import PointLights
from wingmirror.viewer.render.particles import Particles
from wingmirror.viewer.render.posing import PoseBatch
from wingmirror.viewer.render.rotations import axes_of

# An engine steams once this share of its health is gone.
_STEAMING = 0.55
# With more emitters of one sort than this, each emits less, which bounds the number of particles.
_FULL_SOURCES = 6
_FIRE_POWER = 16.0
_WRECK_RANGE = 70.0


def burn(
    frame: Frame,
    poser: VehiclePoser,
    particles: Particles,
    lights: PointLights,
    eye: np.ndarray,
    seconds: float,
) -> None:
    """Emit steam, smoke and flames from damaged vehicles.

    It includes those out of view, so that the smoke is already there when the player turns.
    """
    damage = damage_of(frame.field("health"), poser.has_health[frame.kinds])
    if not len(indices := np.flatnonzero(damage > _STEAMING)):
        return
    positions, axes = frame.poses[indices, :3], axes_of(frame.poses[indices, 3:])
    halves, conditions = poser.halves[frame.kinds[indices]], frame.field("condition")[indices]
    engines = positions + axes[:, 0] * (0.65 * halves[:, :1]) + (0, 0, 0.45)
    burning = conditions == Condition.BURNING
    burnt = (conditions == Condition.BURNT) & (np.abs(positions - eye).max(axis=1) < _WRECK_RANGE)
    for particle_type, chosen, sources, rate, spread in (
        (particle_types.STEAM, conditions == Condition.SOUND, engines, 9, 0.2),
        (particle_types.WISP, conditions == Condition.WRECKED, engines, 14, 0.3),
        (particle_types.WISP, burnt, positions + np.array((0, 0, 0.7)), 3, 0.5),
        (particle_types.FLAME, burning, engines, 36, (0.5, 0.5, 0.1)),
        (particle_types.FLAME, burning, positions + np.array((0, 0, 0.6)), 26, (0.7, 0.7, 0.2)),
        (particle_types.EMBER, burning, engines, 10, 0.6),
        (particle_types.SMOKE, burning, (positions + engines) / 2 + (0, 0, 1.5), 11, 0.5),
    ):
        if count := int(chosen.sum()):
            share = min(_FULL_SOURCES / count, 1) ** 0.7
            particles.stream(particle_type, sources[chosen], rate * share, spread=spread)
    for x, y, z in engines[burning].tolist():
        flicker = 1 + 0.15 * math.sin(seconds * 13 + x) + 0.1 * math.sin(seconds * 29 + y)
        lights.add((x, y, z + 1.0), _FIRE_POWER * flicker)


def trail(rockets: PoseBatch, particles: Particles, lights: PointLights) -> None:
    tails = rockets.positions - 0.6 * rockets.axes[:, 0]
    particles.stream(
        particle_types.TRAIL,
        tails,
        110,
        displacements=(rockets.displacements[:, None] @ rockets.axes)[:, 0],
    )
    for place in tails.tolist():
        lights.add(place, _FIRE_POWER / 2)
