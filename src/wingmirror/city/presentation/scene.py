"""Draws a level of the city's format, the city's kinds, and their visual effects."""

from collections.abc import Iterable, Sequence

import numpy as np

from wingmirror.city.presentation.effects.markers import beacon
from wingmirror.city.presentation.effects.visual_effects import VisualEffects
from wingmirror.city.presentation.entities import EntityRenderer
from wingmirror.city.presentation.replayed_shots import weapon_effects_of
from wingmirror.city.presentation.scenery.assembly import add_scenery
from wingmirror.city.presentation.scenery.traffic_lights import LitLamps
from wingmirror.city.presentation.ui.hud import goal_of
from wingmirror.city.rules.collision import FITTINGS
from wingmirror.city.rules.combat.weapon_effects import WeaponEffectTracker
from wingmirror.city.rules.people.citizen import Citizen
from wingmirror.engine import Client, Effect, Frame
from wingmirror.level import Level
from wingmirror.level.format import KERB_HEIGHT
from wingmirror.level.ground import ground_height
from wingmirror.viewer.plugins import SceneFrame, ScenePlugin, Stage


class CityScene(ScenePlugin):
    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        root, world, raycast = stage.root, stage.world, stage.static_distance
        # The level, if it has the city's format, and the position of the mission's beacon.
        self.level = world.level if isinstance(world.level, Level) else None
        self.goal: Sequence[float] | None = None
        self._lamps = None if self.level is None else LitLamps(self.level)
        if self.level is not None:
            stage.credit, stage.floor_height = self.level.credit, self._pavement_height
            stage.camera_mask |= FITTINGS
            if not stage.is_level_drawn:
                add_scenery(root, self.level, stage.progress)
                stage.is_level_drawn = True
        self._entities = entities = EntityRenderer(root, world, raycast, stage.undrawn_kinds)
        stage.undrawn_kinds -= entities.kinds
        self._effects = VisualEffects(
            root, raycast, entities.vehicles, entities.figures, stage.lines, stage.lights
        )
        self._has_weapons = any(issubclass(kind.cls, Citizen) for kind in world.game.kinds)
        self._weapons = WeaponEffectTracker()

    def _pavement_height(self, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
        assert self.level is not None
        return ground_height(self.level.terrain, xs, ys) + KERB_HEIGHT

    def warm_up(self) -> None:
        self._entities.show_each()

    def find_events(
        self, client: Client | None, frame: Frame, effects: list[Effect]
    ) -> Iterable[object]:
        if not self._has_weapons:
            return ()
        if client is None:
            return weapon_effects_of(effects, frame, self.stage.world)
        return self._weapons.update(client, frame, effects)

    def add_events(self, effects: list[Effect], events: list[object]) -> None:
        self._effects.add_events(effects, events)

    def update(self, shot: SceneFrame) -> None:
        frame, view, seconds = shot.frame, shot.view, shot.seconds
        drawn = self._entities.update(
            frame,
            view,
            shot.half_angle,
            shot.focus,
            seconds,
            shot.highlighter,
            shot.hidden,
            shot.steps,
        )
        self._effects.update(frame, drawn, view.eye, seconds)
        if self._lamps:
            self.stage.lines.add(self._lamps.quads(self.stage.world.tick, view.eye))
        self.goal = None if shot.client is None else goal_of(shot.client)
        if self.goal is not None and self.level is not None:
            x, y, *_ = self.goal
            foot = np.array([x, y, ground_height(self.level.terrain, x, y)])
            self.stage.lines.add(beacon(foot, view.eye, seconds, shot.draw_distance))
