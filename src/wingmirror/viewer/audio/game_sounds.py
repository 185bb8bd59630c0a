"""Gathers a game's sounds: the files that it declares for effects and events, and its plugins."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
import soundfile

from wingmirror.engine import Effect, Frame, Game
from wingmirror.errors import WingmirrorError
from wingmirror.presentation import Sound
from wingmirror.presentation.declaration import presentation_of
from wingmirror.vectors import ZERO
from wingmirror.viewer.audio.mixer import Falloff, Mix
from wingmirror.viewer.audio.player import AudioPlayer
from wingmirror.viewer.audio.synthesis import Clip
from wingmirror.viewer.graphics import stderr_muted
from wingmirror.viewer.plugins import SoundPlugin, plugins_of

_LONGEST_SECONDS = 60
# A sound has its full volume within this share of its reach.
_NEAR_SHARE = 1 / 8


@cache
def read_sound(path: Path) -> Clip:
    """Decode a file, and mix it down to one channel so that it can be heard from a place."""
    try:
        with stderr_muted(), soundfile.SoundFile(path) as file:
            rate, is_usual = file.samplerate, file.samplerate <= 192_000 and file.channels <= 8
            samples = file.read(_LONGEST_SECONDS * rate + 1 if is_usual else 0, always_2d=True)
    # A file that is named .raw is taken to have no header, which gives the TypeError.
    except (soundfile.SoundFileError, TypeError):
        samples = ()
    if not len(samples):
        raise WingmirrorError(f"cannot read the sound {path}: save it as WAV, Ogg, FLAC or MP3")
    if len(samples) > _LONGEST_SECONDS * rate:
        raise WingmirrorError(f"the sound {path} is over {_LONGEST_SECONDS} s long: shorten it")
    return Clip(np.nan_to_num(samples.mean(axis=1)).clip(-1, 1), loops=False, rate=rate)


@dataclass(frozen=True)
class _Clips:
    """Makes all of a game's clips. Two for the same game are equal, so that it is done once."""

    sounds: tuple[Sound, ...]
    plugins: tuple[type[SoundPlugin], ...]

    def __call__(self) -> dict[str, Clip]:
        clips = {_name_of(sound): read_sound(Path(sound.file)) for sound in self.sounds}
        for plugin in self.plugins:
            clips |= plugin.clips()
        return clips


def _name_of(sound: Sound) -> str:
    return f"file{abs(hash(sound))}"


class GameSoundscape:
    """Plays the declared sounds, and leaves every other effect to the plugins."""

    def __init__(
        self, game: Game, sounds: Mapping[str | type, Sound], plugins: Iterable[type[SoundPlugin]]
    ) -> None:
        self._sounds, self._plugins = sounds, [plugin(game) for plugin in plugins]

    def add_events(
        self, mix: Mix, frame: Frame, effects: Iterable[Effect], events: Iterable[object]
    ) -> None:
        others, events = [], list(events)
        for effect in effects:
            if (sound := self._sounds.get(effect.name)) is None:
                others.append(effect)
            else:
                drawn = frame.get(effect.entity)
                place = mix.listener if drawn is None else drawn.position
                mix.one_shot(_name_of(sound), place, effect.strength, sound.pitch)
        for event in events:
            if (sound := self._sounds.get(type(event))) is not None:
                mix.one_shot(_name_of(sound), mix.listener, 1.0, sound.pitch)
        for plugin in self._plugins:
            plugin.add_events(mix, frame, others, events)

    def add_sounds(self, mix: Mix, frame: Frame, dt: float) -> None:
        for plugin in self._plugins:
            plugin.add_sounds(mix, frame, dt)

    def velocity_of(self, entity: int | None) -> Sequence[float]:
        velocities = (plugin.velocity_of(entity) for plugin in self._plugins)
        return next(filter(any, velocities), ZERO)


def open_audio(game: Game, volume: float) -> AudioPlayer:
    """Return a player of a game's sounds, or raise an error if one of its files cannot be read."""
    presentation = presentation_of(game)
    sounds, plugins = presentation.sounds, tuple(plugins_of(presentation, SoundPlugin))
    falloffs = {name: each for plugin in plugins for name, each in plugin.falloffs.items()}
    for sound in sounds.values():
        read_sound(Path(sound.file))
        falloffs[_name_of(sound)] = Falloff(sound.volume, sound.reach * _NEAR_SHARE, sound.reach)
    clips = _Clips(tuple(sounds.values()), plugins)
    return AudioPlayer(clips, falloffs, partial(GameSoundscape, game, sounds, plugins), volume)
