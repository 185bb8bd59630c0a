"""Gathers a game's sounds: the files that it declares for effects and events, and its plugins."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
from panda3d.core import Datagram, Filename, MovieAudio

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
# Panda3D decodes these by itself, on every system.
_SUFFIXES = (".wav", ".ogg", ".flac")
# A sound has its full volume within this share of its reach.
_NEAR_SHARE = 1 / 8


@cache
def read_sound(path: Path) -> Clip:
    """Decode a file, and mix it down to one channel so that it can be heard from a place."""
    cursor = None
    if path.suffix.lower() in _SUFFIXES:
        with stderr_muted():
            cursor = MovieAudio.get(Filename.from_os_specific(str(path))).open()
    rate, channels = (cursor.audio_rate(), cursor.audio_channels()) if cursor else (0, 0)
    if cursor is None or not (0 < rate <= 192_000 and 0 < channels <= 8 and cursor.length() > 0):
        raise WingmirrorError(f"cannot read the sound {path}: save it as WAV, Ogg Vorbis or FLAC")
    if cursor.length() > _LONGEST_SECONDS:
        raise WingmirrorError(f"the sound {path} is over {_LONGEST_SECONDS} s long: shorten it")
    data = Datagram()
    cursor.read_samples(max(round(cursor.length() * rate), 1), data)
    samples = np.frombuffer(bytes(data), "<i2").reshape(-1, channels)
    return Clip(samples.mean(axis=1) / 32768, loops=False, rate=rate)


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
