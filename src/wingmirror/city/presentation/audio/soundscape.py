"""The city's soundscape, which turns frames, effects and events into the sounds of a mix."""

from collections.abc import Iterable, Sequence

import numpy as np

from wingmirror.city.presentation.audio.clips import FALLOFFS, make_clips
from wingmirror.city.presentation.audio.footsteps import FootstepSounds
from wingmirror.city.presentation.audio.props import PropSounds
from wingmirror.city.presentation.audio.vehicles import VehicleSounds
from wingmirror.city.rules.combat.weapon_effects import WeaponEffect
from wingmirror.engine import Effect, Frame, Game
from wingmirror.viewer.audio.mixer import Mix
from wingmirror.viewer.plugins import SoundPlugin

# Seconds between scans of the whole frame, for what is near and what its fields say.
_SCAN_INTERVAL = 0.06
# The clip of each effect, its level at a strength of zero, and its pitch.
_EFFECTS = {
    "knock": ("thud", 0.5, 1.0),
    "clatter": ("clatter", 0.3, 1.0),
    "land": ("thud", 0.1, 1.3),
    "jump": ("step", 0.0, 0.8),
    "click": ("latch", 0.0, 1.8),
}


class CitySoundscape(SoundPlugin):
    falloffs = FALLOFFS
    clips = staticmethod(make_clips)

    def __init__(self, game: Game) -> None:
        kinds = game.kinds
        self._vehicles, self._footsteps = VehicleSounds(kinds), FootstepSounds(kinds)
        self._props = PropSounds(kinds)
        self._waited = 0.0

    def add_sounds(self, mix: Mix, frame: Frame, dt: float) -> None:
        """Add the sounds that follow from the entities' motion and fields over `dt` seconds."""
        if not len(frame):
            return
        self._waited += dt
        if self._waited >= _SCAN_INTERVAL:
            offsets = frame.poses[:, :3] - mix.listener
            distances = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
            self._vehicles.scan(frame, distances, self._waited)
            self._footsteps.scan(mix, frame, distances, self._waited)
            self._props.scan(mix, frame, distances)
            self._waited = 0.0
        self._vehicles.add_sounds(mix, frame, dt)
        self._footsteps.add_sounds(mix, dt)
        self._props.add_sounds(mix, frame)

    def add_events(
        self, mix: Mix, frame: Frame, effects: Iterable[Effect], events: Iterable[object]
    ) -> None:
        """Add the sounds of these effects, and of the shots and blasts among the events."""
        for event in events:
            if isinstance(event, WeaponEffect):
                mix.one_shot(event.name, event.start)
                if event.name == "shot":
                    mix.one_shot("impact", event.end)
        for name, entity, strength in effects:
            if entity not in frame:
                continue
            place = frame[entity].position
            if name == "crash":
                self._vehicles.crash(mix, entity, place, strength)
            elif name in _EFFECTS:
                clip, level, pitch = _EFFECTS[name]
                mix.one_shot(clip, place, level + strength, pitch)

    def velocity_of(self, entity: int | None) -> Sequence[float]:
        return self._vehicles.velocity_of(entity)
