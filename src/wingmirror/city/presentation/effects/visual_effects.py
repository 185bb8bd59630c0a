"""Runs all visual effects in each frame, from the latest events and the entities that are drawn."""

from collections import deque
from collections.abc import Iterable

import numpy as np
from panda3d.core import NodePath

from wingmirror.city.presentation.animation.figures import FigurePoser
from wingmirror.city.presentation.animation.vehicles import VehiclePoser
from wingmirror.city.presentation.effects import decals, emitters
from wingmirror.city.presentation.effects.decals import GroundMarks
from wingmirror.city.presentation.effects.markers import VisionCones
from wingmirror.city.presentation.effects.one_shots import OneShotEffects
from wingmirror.city.presentation.model_registry import ModelCategory
from wingmirror.city.rules.combat.weapon_effects import WeaponEffect
from wingmirror.engine import Effect, Frame
from wingmirror.viewer.camera import Raycast
from wingmirror.viewer.render.instancing import DECAL_ORDER
from wingmirror.viewer.render.lighting import PointLights
from wingmirror.viewer.render.particles import Particles
from wingmirror.viewer.render.posing import PoseBatch
from wingmirror.viewer.render.quads import QuadBatch

# After a frame longer than this many seconds, emitters do not catch up on what they missed.
_LONGEST_FRAME = 0.5
# At most this many events are queued for the next frame, as when the window is minimised.
_MAX_WAITING = 64


class VisualEffects:
    def __init__(
        self,
        root: NodePath,
        raycast: Raycast,
        vehicles: VehiclePoser,
        figures: FigurePoser,
        lines: QuadBatch,
        lights: PointLights,
    ) -> None:
        self._vehicles, self._figures, self._lines = vehicles, figures, lines
        self._particles, self._marks, self._lights = Particles(root), GroundMarks(), lights
        self._one_shots = OneShotEffects(self._particles, self._marks, raycast)
        self._cones = VisionCones(raycast)
        self._decal_quads = QuadBatch(root, DECAL_ORDER)
        self._waiting: deque[Effect | WeaponEffect] = deque(maxlen=_MAX_WAITING)
        self._seconds = 0.0

    def add_events(self, effects: Iterable[Effect], weapon_effects: Iterable[object]) -> None:
        """Queue effects and weapon effects for the next update. Other events are ignored."""
        self._waiting += [
            *effects,
            *(
                weapon_effect
                for weapon_effect in weapon_effects
                if isinstance(weapon_effect, WeaponEffect)
            ),
        ]

    def update(
        self, frame: Frame, drawn: dict[ModelCategory, PoseBatch], eye: np.ndarray, seconds: float
    ) -> None:
        dt, self._seconds = min(max(seconds - self._seconds, 0), _LONGEST_FRAME), seconds
        particles, decal_quads, vehicles = self._particles, self._decal_quads, self._vehicles
        particles.begin(seconds, dt)
        cars = drawn.get(ModelCategory.VEHICLE)
        while self._waiting:
            if isinstance(event := self._waiting.popleft(), WeaponEffect):
                self._one_shots.weapon_effect(event, seconds)
            else:
                self._one_shots.effect(event, frame, cars, vehicles.halves)
        self._one_shots.show(self._lines, self._lights, eye, seconds)
        emitters.burn(frame, vehicles, particles, self._lights, eye, seconds)
        if cars:
            self._marks.skid(cars, vehicles.treads, particles)
            decal_quads.add(decals.vehicle_shadows(cars, vehicles))
        if figures := drawn.get(ModelCategory.FIGURE):
            decal_quads.add(decals.figure_shadows(figures, self._figures))
        if rockets := drawn.get(ModelCategory.ROCKET):
            emitters.trail(rockets, particles, self._lights)
        if cameras := drawn.get(ModelCategory.CAMERA):
            self._cones.show(cameras, decal_quads)
        decal_quads.add(self._marks.quads(seconds))
        decal_quads.show()
        particles.show(eye)
