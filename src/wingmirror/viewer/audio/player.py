"""Plays a game's audio: it asks the game's soundscape for a mix, and sends it to the speakers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from random import Random
from typing import Protocol

from wingmirror.engine import Effect, Frame
from wingmirror.viewer.audio.mixer import MIXER, Falloff, Mix
from wingmirror.viewer.audio.speakers import Speakers, open_speakers
from wingmirror.viewer.audio.synthesis import MakeClips
from wingmirror.viewer.camera import CameraView

# Each one-shot's pitch is varied by up to this much, so that repeats do not sound identical.
_PITCH_SPREAD = 0.06


class Soundscape(Protocol):
    """A game's rules for what is heard."""

    def add_events(
        self, mix: Mix, frame: Frame, effects: Iterable[Effect], events: Iterable[object]
    ) -> None:
        """Add the sounds of the effects and events that have just arrived."""

    def add_sounds(self, mix: Mix, frame: Frame, dt: float) -> None:
        """Add the sounds that follow from the entities' state over the last `dt` seconds."""

    def velocity_of(self, entity: int | None) -> Sequence[float]:
        """Return the velocity of the entity that the listener follows, for the Doppler shift."""


class AudioPlayer:
    """Plays a game's sounds. With no sound device it is silent, and `problem` says why."""

    def __init__(
        self,
        make_clips: MakeClips,
        falloffs: Mapping[str, Falloff],
        new_soundscape: Callable[[], Soundscape],
        volume: float,
    ) -> None:
        self.problem: str | None = None
        self._make_clips, self._falloffs = make_clips, falloffs
        self._new_soundscape = new_soundscape
        self._soundscape = new_soundscape()
        self._speakers: Speakers | None = None
        self._random = Random(0)
        self._waited = 0.0
        self.volume = volume

    @property
    def volume(self) -> float:
        """The master volume, from 0 to 1. A device is opened only for something to hear."""
        return self._volume

    @volume.setter
    def volume(self, volume: float) -> None:
        self._volume = min(max(volume, 0.0), 1.0)
        if self._volume and self._falloffs and self._speakers is None and self.problem is None:
            self._speakers = open_speakers(self._make_clips)
            if self._speakers is None:
                self.problem = "There is no sound device, so the game is silent."
        if self._speakers is not None:
            self._speakers.set_volume(self._volume)

    def update(
        self,
        frame: Frame,
        view: CameraView,
        dt: float,
        target: int | None,
        effects: Sequence[Effect] = (),
        events: Sequence[object] = (),
    ) -> None:
        """Play this frame's sounds, heard from the camera, which moves with the entity `target`."""
        self._waited += dt
        due = self._waited >= MIXER.interval
        if (speakers := self._speakers) is None or not (due or effects or events):
            return
        mix = Mix(view.eye.tolist(), self._falloffs)
        self._soundscape.add_events(mix, frame, effects, events)
        if due:
            self._soundscape.add_sounds(mix, frame, self._waited)
            self._waited = 0.0
            velocity = self._soundscape.velocity_of(target)
            speakers.set_listener(mix.listener, view.forward.tolist(), velocity)
            speakers.set_loops(mix.loops)
        if mix.one_shots:
            spread = self._random.uniform
            speakers.play(
                [
                    one_shot._replace(pitch=one_shot.pitch + spread(-_PITCH_SPREAD, _PITCH_SPREAD))
                    for one_shot in mix.one_shots
                ]
            )

    def silence(self) -> None:
        """Stop the loops and reset the soundscape, as when a replay pauses or seeks."""
        self._soundscape = self._new_soundscape()
        if self._speakers is not None:
            self._speakers.set_loops({})

    def close(self) -> None:
        if self._speakers is not None:
            self._speakers.close()
            self._speakers = None
