"""Synthesises every sound clip of the city, and says how far each one carries."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from wingmirror.city.presentation.audio.motors import MOTORS, engine_clips
from wingmirror.columns import Floats
from wingmirror.viewer.audio.mixer import Falloff
from wingmirror.viewer.audio.synthesis import (
    SAMPLE_RATE,
    Clip,
    as_loop,
    as_one_shot,
    band_pass,
    decay,
    resonate,
    ring,
    thump,
    times,
    tone,
)

# The flat tyre's clip flaps this many times a second.
FLAP_RATE = 8


def _noise(random: Generator, t: Floats, low: float, high: float) -> Floats:
    return band_pass(random.normal(size=len(t)), low, high)


def _crackle(random: Generator, t: Floats, each_second: float, low: float, high: float) -> Floats:
    sparks = (random.random(len(t)) < each_second / SAMPLE_RATE) * random.normal(size=len(t))
    return np.tanh(0.15 * band_pass(sparks, low, high))


def _rolling(random: Generator) -> Floats:
    t = times(2)
    return _noise(random, t, 60, 300) + 0.45 * _noise(random, t, 500, 1100)


def _skid(random: Generator) -> Floats:
    t = times(2)
    squeal = 0.45 * _noise(random, t, 600, 2200)
    for hertz, share in ((870, 1.0), (1240, 0.55), (1790, 0.4), (2650, 0.15)):
        waver = 1 + 0.02 * _noise(random, t, 2, 25)
        squeal += share * tone(hertz * waver) * (1 + 0.3 * _noise(random, t, 4, 40))
    return squeal


def _flap(random: Generator) -> Floats:
    t = times(1)
    return _noise(random, t, 70, 600) * (0.1 + decay(t % (1 / FLAP_RATE), 0.022))


def _fire(random: Generator) -> Floats:
    t = times(3)
    roar = _noise(random, t, 45, 260) * (1 + 0.25 * _noise(random, t, 1, 5))
    return roar + 0.15 * _noise(random, t, 600, 2500) + 4 * _crackle(random, t, 35, 900, 5000)


def _rocket(random: Generator) -> Floats:
    t = times(1.5)
    return _noise(random, t, 300, 2200) * (1 + 0.3 * _noise(random, t, 20, 70))


def _alarm(_: Generator) -> Floats:
    hertz = 850 - 220 * np.cos(2 * np.pi * 2 * times(1))
    return band_pass(np.tanh(2.5 * tone(hertz)), 300, 3000)


def _horn(_: Generator) -> Floats:
    # A car's two horns are about a third apart, and each buzzes.
    steady = np.ones_like(times(1))
    low, high = (np.tanh(4 * tone(hertz * steady) + 1) for hertz in (415, 510))
    # Both waves start on an edge, so the seam is moved to where they are flat.
    return np.roll(band_pass(low + high, 350, 3200), -13)


def _bump(random: Generator) -> Floats:
    t = times(0.4)
    panel = resonate(random.normal(size=len(t)), (170, 310, 560), 6)
    return thump(t, 62, 0.07) + 0.35 * panel * decay(t, 0.06)


def _crash(random: Generator) -> Floats:
    t = times(1.2)
    metal = resonate(random.normal(size=len(t)), (230, 420, 690, 1150, 1900), 9)
    crumpling = decay(t, 0.11) + 0.5 * decay(t, 0.07, 0.06) + 0.3 * decay(t, 0.1, 0.17)
    glass = resonate(_crackle(random, t, 70, 2500, 9000), (3400, 4700, 6100, 7900), 120)
    crunch = 0.55 * metal * crumpling + 0.4 * _noise(random, t, 900, 6000) * decay(t, 0.05)
    return np.tanh(thump(t, 52, 0.11) + crunch + 0.12 * glass * decay(t, 0.28, 0.04))


def _thud(random: Generator) -> Floats:
    t = times(0.25)
    return thump(t, 80, 0.045) + 0.3 * _noise(random, t, 150, 900) * decay(t, 0.035)


def _clatter(random: Generator) -> Floats:
    t = times(0.7)
    strikes = ((0.0, 1.0), (0.13, 0.5), (0.23, 0.3), (0.3, 0.15))
    rung = sum(share * ring(t, (390, 1030, 1720, 2630), 0.08, at) for at, share in strikes)
    return rung + 0.5 * _noise(random, t, 300, 3000) * decay(t, 0.02)


def _step(random: Generator) -> Floats:
    t = times(0.16)
    heel = 0.8 * thump(t, 110, 0.014) + 0.4 * _noise(random, t, 400, 2200) * decay(t, 0.012)
    return heel + 0.14 * _noise(random, t, 900, 4000) * decay(t, 0.018, 0.045)


def _pop(random: Generator) -> Floats:
    t = times(1)
    burst = thump(t, 130, 0.025) + _noise(random, t, 300, 3500) * decay(t, 0.014)
    return np.tanh(burst + 0.12 * _noise(random, t, 2500, 7000) * decay(t, 0.25, 0.01))


def _shot(random: Generator) -> Floats:
    t = times(0.7)
    crack = 1.3 * _noise(random, t, 500, 7000) * decay(t, 0.016) + thump(t, 105, 0.04)
    echoes = decay(t, 0.13) + 0.5 * decay(t, 0.09, 0.11)
    return np.tanh(crack + 0.2 * _noise(random, t, 180, 1300) * echoes)


def _impact(random: Generator) -> Floats:
    t = times(0.2)
    return _noise(random, t, 900, 5000) * decay(t, 0.009) + 0.6 * ring(t, (1500, 2450), 0.03)


def _launch(random: Generator) -> Floats:
    t = times(0.9)
    whoosh = _noise(random, t, 350, 2800) * decay(t, 0.2) * np.minimum(t / 0.04, 1)
    return np.tanh(thump(t, 75, 0.07) + 0.55 * whoosh)


def _blast(random: Generator) -> Floats:
    t = times(2.6)
    boom = 1.2 * thump(t, 42, 0.3) + 0.8 * _noise(random, t, 30, 170) * decay(t, 0.55)
    tearing = _noise(random, t, 200, 1100) * decay(t, 0.18)
    crack = _noise(random, t, 900, 6000) * decay(t, 0.035)
    debris = _crackle(random, t, 60, 700, 3500) * decay(t, 0.6, 0.2)
    return np.tanh(boom + 0.6 * tearing + 0.6 * crack + 0.4 * debris)


def _splash(random: Generator) -> Floats:
    t = times(1.2)
    spray = _noise(random, t, 500, 4000) * decay(t, 0.25) * np.minimum(t / 0.05, 1)
    return thump(t, 70, 0.1) + 0.5 * spray * (1 + 0.4 * _noise(random, t, 8, 40))


def _latch(random: Generator) -> Floats:
    t = times(0.3)
    clicks = ring(t, (1250, 2100, 3300), 0.012) + 0.7 * ring(t, (820, 1900), 0.018, 0.07)
    return clicks + 0.12 * _noise(random, t, 200, 900) * decay(t, 0.07, 0.07)


def _slam(random: Generator) -> Floats:
    t = times(0.35)
    panel = 0.35 * _noise(random, t, 120, 700) * decay(t, 0.04)
    return thump(t, 72, 0.05) + panel + 0.3 * ring(t, (1100, 2300), 0.012, 0.025)


_LOOPS: dict[str, Callable[[Generator], Floats]] = {
    "rolling": _rolling,
    "skid": _skid,
    "flap": _flap,
    "fire": _fire,
    "rocket": _rocket,
    "alarm": _alarm,
    "horn": _horn,
}
_ONE_SHOTS: dict[str, Callable[[Generator], Floats]] = {
    "bump": _bump,
    "crash": _crash,
    "thud": _thud,
    "clatter": _clatter,
    "step": _step,
    "pop": _pop,
    "shot": _shot,
    "impact": _impact,
    "launch": _launch,
    "blast": _blast,
    "splash": _splash,
    "latch": _latch,
    "slam": _slam,
}


def make_clips() -> dict[str, Clip]:
    """Return every clip by its name. The noise is seeded, so the clips are always the same."""
    random = np.random.default_rng(0)
    clips = {name: Clip(as_loop(make(random)), True) for name, make in _LOOPS.items()}
    clips |= {name: Clip(as_one_shot(make(random)), False) for name, make in _ONE_SHOTS.items()}
    for build, motor in MOTORS.items():
        note, rasp = engine_clips(motor, random)
        clips |= {f"{build} note": Clip(note, True), f"{build} rasp": Clip(rasp, True)}
    return clips


FALLOFFS = {
    "note": Falloff(0.6, 9, 110),
    "rasp": Falloff(0.55, 9, 110),
    "rolling": Falloff(0.4, 9, 70),
    "skid": Falloff(0.8, 10, 120),
    "flap": Falloff(0.7, 9, 60),
    "fire": Falloff(0.8, 7, 70),
    "rocket": Falloff(0.7, 8, 150),
    "alarm": Falloff(0.2, 15, 160),
    "horn": Falloff(0.5, 14, 180),
    "bump": Falloff(1.0, 10, 100),
    "crash": Falloff(1.0, 14, 200),
    "thud": Falloff(0.8, 7, 50),
    "clatter": Falloff(0.8, 9, 80),
    "step": Falloff(0.6, 5, 22),
    "pop": Falloff(1.0, 12, 150),
    "shot": Falloff(0.9, 14, 300),
    "impact": Falloff(0.5, 6, 60),
    "launch": Falloff(0.9, 12, 200),
    "blast": Falloff(0.9, 35, 400),
    "splash": Falloff(0.9, 12, 100),
    "latch": Falloff(0.45, 6, 30),
    "slam": Falloff(0.55, 7, 45),
}
