"""Plays voices through OpenAL, which pans them and applies the Doppler shift."""

import io
import wave
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from panda3d.core import (
    AudioManager,
    AudioSound,
    Filename,
    VirtualFileMountRamdisk,
    VirtualFileSystem,
)

from wingmirror.viewer.audio.mixer import MIXER, Voice, limiter_gain
from wingmirror.viewer.audio.synthesis import MakeClips
from wingmirror.viewer.graphics import stderr_muted

_FOLDER = "/wingmirror-sounds"
_UP = (0.0, 0.0, 1.0)


@cache
def _mount_clips(make_clips: MakeClips) -> dict[str, bool]:
    """Write the clips to a RAM disk as WAV files, and return whether each one loops.

    Panda3D shares samples between sounds only when they are loaded from the same file.
    """
    files = VirtualFileSystem.get_global_ptr()
    files.mount(VirtualFileMountRamdisk(), Filename(_FOLDER), 0)
    clips = make_clips()
    for name, clip in clips.items():
        data = io.BytesIO()
        with wave.open(data, "wb") as file:
            file.setparams((1, 2, clip.rate, 0, "NONE", ""))
            file.writeframes((clip.samples * 32767).astype("int16").tobytes())
        files.write_file(Filename(f"{_FOLDER}/{name}.wav"), data.getvalue(), False)
    return {name: clip.loops for name, clip in clips.items()}


def open_speakers(make_clips: MakeClips) -> "Speakers | None":
    """Open the sound device, or return None if there is none."""
    with stderr_muted():
        manager = AudioManager.create_AudioManager()
    return Speakers(manager, make_clips) if manager.is_valid() else None


class Speakers:
    """A bounded pool of OpenAL voices, for loops and for one-shots."""

    def __init__(self, manager: AudioManager, make_clips: MakeClips) -> None:
        self._manager = manager
        manager.audio_3d_set_distance_factor(1.0)
        # The mixer has already applied the falloff with distance, so OpenAL must not.
        manager.audio_3d_set_drop_off_factor(0.0)
        self._looping = _mount_clips(make_clips)
        self._idle = defaultdict[str, list[AudioSound]](list)
        for clip in self._looping:
            self._idle[clip].append(self._load(clip))
        self._loops: dict[tuple[int, str], AudioSound] = {}
        # These loops are muted, and are stopped at the next update. OpenAL smooths a change of
        # gain, but stopping at once would click.
        self._fading: list[tuple[str, AudioSound]] = []
        self._one_shots: list[tuple[Voice, AudioSound]] = []
        self._started = 0

    @property
    def busy(self) -> int:
        """The number of voices in use."""
        return len(self._loops) + len(self._fading) + len(self._one_shots)

    def set_volume(self, volume: float) -> None:
        self._manager.set_volume(MIXER.headroom * volume)

    def set_listener(
        self, listener: Sequence[float], forward: Sequence[float], velocity: Sequence[float]
    ) -> None:
        pose = (*listener, *velocity, *forward, *_UP)
        self._manager.audio_3d_set_listener_attributes(*pose)
        self._manager.update()

    def set_loops(self, wanted: dict[tuple[int, str], Voice]) -> None:
        """Keep the loudest of these loops playing, and stop all others."""
        for clip, sound in self._fading:
            sound.stop()
            self._idle[clip].append(sound)
        keys = sorted(wanted, key=lambda key: -wanted[key].gain)[: MIXER.loops]
        self._fading = [(key[1], self._loops.pop(key)) for key in self._loops.keys() - keys]
        for _, sound in self._fading:
            sound.set_volume(0)
        scale = limiter_gain(wanted[key].gain for key in keys)
        for key in keys:
            if (playing := self._loops.get(key)) is not None:
                _tune(playing, wanted[key], scale)
            elif len(self._loops) + len(self._fading) < MIXER.loops:
                self._loops[key] = self._start_loop(wanted[key])

    def play(self, one_shots: list[Voice]) -> None:
        """Start each one-shot. With no voice free, it replaces one that is quieter by now."""
        for voice, sound in self._one_shots:
            if sound.status() != AudioSound.PLAYING:
                self._idle[voice.clip].append(sound)
        self._one_shots = [
            one_shot for one_shot in self._one_shots if one_shot[1].status() == AudioSound.PLAYING
        ]
        one_shots = sorted(one_shots, key=lambda voice: -voice.gain)[: MIXER.one_shots]
        # Copies of a clip that start together are in phase, so their gains add, not their powers.
        together = defaultdict[str, float](float)
        for voice in one_shots:
            together[voice.clip] += voice.gain
        scale = limiter_gain(together.values(), map(_gain_left, self._one_shots))
        for voice in [one_shot._replace(gain=one_shot.gain * scale) for one_shot in one_shots]:
            if len(self._one_shots) == MIXER.one_shots:
                faintest = min(self._one_shots, key=_gain_left)
                if _gain_left(faintest) >= voice.gain:
                    return
                self._one_shots.remove(faintest)
                faintest[1].stop()
                self._idle[faintest[0].clip].append(faintest[1])
            sound = self._take(voice, 1.0)
            sound.play()
            self._one_shots.append((voice, sound))

    def close(self) -> None:
        self._manager.stop_all_sounds()
        self._manager.set_active(False)

    def _start_loop(self, voice: Voice) -> AudioSound:
        # It is silent until the next update, so that it fades in.
        sound = self._take(voice, 0.0)
        # Each starts at a different point, because two copies in phase would sound hollow.
        self._started += 1
        sound.set_time(sound.length() * (self._started * 0.618 % 1))
        sound.play()
        return sound

    def _take(self, voice: Voice, scale: float) -> AudioSound:
        idle = self._idle[voice.clip]
        sound = idle.pop() if idle else self._load(voice.clip)
        _tune(sound, voice, scale)
        return sound

    def _load(self, clip: str) -> AudioSound:
        path = Filename(f"{_FOLDER}/{clip}.wav")
        sound = self._manager.get_sound(path, True, AudioManager.SM_sample)
        sound.set_loop(self._looping[clip])
        return sound


def _tune(sound: AudioSound, voice: Voice, scale: float) -> None:
    sound.set_3d_attributes(*voice.position, *voice.velocity)
    sound.set_play_rate(voice.pitch)
    sound.set_volume(voice.gain * scale)


def _gain_left(one_shot: tuple[Voice, AudioSound]) -> float:
    """Estimate how loud a one-shot still is, from how much of it has played."""
    voice, sound = one_shot
    return voice.gain * max(1 - sound.get_time() / sound.length(), 0) ** 3
