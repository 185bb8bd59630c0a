"""The signals and filters from which sound clips are synthesised.

The filters work on the spectrum, so they wrap around, and a filtered signal loops seamlessly.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from wingmirror.columns import Floats

SAMPLE_RATE = 24_000  # Hz
# Headroom for the overshoot of resampling.
_PEAK = 0.9
_FADE_IN, _FADE_OUT = 0.001, 0.03  # s


def times(seconds: float) -> Floats:
    """Return the time of each sample in a clip of this length."""
    return np.arange(round(seconds * SAMPLE_RATE)) / float(SAMPLE_RATE)


def _unit(signal: Floats) -> Floats:
    scaled: Floats = signal / np.sqrt(np.mean(signal**2))
    return scaled


def band_pass(signal: Floats, low: float, high: float) -> Floats:
    """Keep the frequencies from `low` to `high` Hz, with slopes of 12 dB an octave, at RMS 1."""
    hertz = np.fft.rfftfreq(len(signal), 1 / SAMPLE_RATE)
    above, below = (hertz / low) ** 2, (hertz / high) ** 2
    gain = above / np.sqrt((1 + above**2) * (1 + below**2))
    return _unit(np.fft.irfft(np.fft.rfft(signal) * gain, len(signal)))


def resonate(signal: Floats, peaks: Sequence[float], sharpness: float) -> Floats:
    """Filter the signal through resonances at `peaks` Hz, and return it at RMS 1."""
    hertz = np.fft.rfftfreq(len(signal), 1 / SAMPLE_RATE)[1:, None] / peaks
    gain = np.append(0, (1 / (1 + 1j * sharpness * (hertz - 1 / hertz))).sum(axis=1))
    return _unit(np.fft.irfft(np.fft.rfft(signal) * gain, len(signal)))


def decay(t: Floats, life: float, start: float = 0.0) -> Floats:
    """Return an envelope that opens at `start` and falls by a factor of e every `life` seconds."""
    since = np.maximum(t - start, 0)
    return np.exp(-since / life) * np.minimum(since / _FADE_IN, 1)


def tone(hertz: Floats) -> Floats:
    """Return a sine wave with a frequency for each sample, retuned slightly so that it loops."""
    turns = np.cumsum(hertz) / SAMPLE_RATE
    wave: Floats = np.sin(2 * np.pi * turns * (round(turns[-1]) / turns[-1]))
    return wave


def thump(t: Floats, hertz: float, life: float, start: float = 0.0) -> Floats:
    """Return a drum hit: a low tone that starts an octave higher and decays."""
    return tone(hertz * (1 + np.exp(-np.abs(t - start) / (life / 3)))) * decay(t, life, start)


def ring(t: Floats, partials: Sequence[float], life: float, start: float = 0.0) -> Floats:
    """Return the sound of a struck object, whose higher partials die away sooner."""
    struck = np.zeros_like(t)
    for hertz in partials:
        fading = decay(t, life * (partials[0] / hertz) ** 0.5, start)
        struck += np.sin(2 * np.pi * hertz * (t - start)) * fading
    return struck / math.sqrt(len(partials))


def as_loop(signal: Floats) -> Floats:
    """Remove a signal's DC offset and normalise it, for use as a looping clip."""
    signal = signal - signal.mean()
    scaled: Floats = signal * (_PEAK / np.abs(signal).max())
    return scaled


def as_one_shot(signal: Floats) -> Floats:
    """Fade a signal in and out and normalise it, for use as a clip that plays once."""
    t = np.arange(len(signal)) / SAMPLE_RATE
    faded = signal * np.minimum(t / _FADE_IN, 1) * np.minimum(t[::-1] / _FADE_OUT, 1)
    scaled: Floats = faded * (_PEAK / np.abs(faded).max())
    return scaled


@dataclass(frozen=True, slots=True)
class Clip:
    """Mono samples from -1 to 1."""

    samples: Floats
    loops: bool
    rate: int = SAMPLE_RATE


# A game's function that returns all of its clips, by name.
MakeClips = Callable[[], dict[str, Clip]]
