"""Measures what a frame costs the client's main thread, in a busy street."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import islice

import numpy as np

from wingmirror.bench.recorded_street import RecordedStreet, play_back, timed
from wingmirror.bench.report import Report
from wingmirror.city.game import CITY
from wingmirror.engine.client.client import Client
from wingmirror.engine.protocol.channel import Channel
from wingmirror.engine.runtime.heap import freeze_heap
from wingmirror.engine.sim.time import DT, TICK_RATE
from wingmirror.errors import WingmirrorError
from wingmirror.level import Level
from wingmirror.viewer.display import require_panda

PLAYERS = 8
WARM_UP_SECONDS, SECONDS = 4, 20
TARGET = DT / 2
_TITLE = "The client's frame in a busy street"
_PARTS = ("network", "prediction", "picture", "opengl")
# With these, Mesa does all but rasterise, as a graphics card's driver does, and OpenAL is silent.
_QUIET = {"GALLIUM_NOOP": "1", "ALSOFT_DRIVERS": "null"}


@contextmanager
def _without_output() -> Iterator[None]:
    added = _QUIET.keys() - os.environ.keys()
    os.environ.update({name: _QUIET[name] for name in added})
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]


def _measure(level: Level, players: int, seconds: float) -> dict[str, dict[str, float]]:
    # These import Panda3D, which may not be installed.
    from wingmirror.viewer.audio.game_sounds import open_audio
    from wingmirror.viewer.graphics import open_offscreen
    from wingmirror.viewer.renderer import Renderer

    with _without_output(), ExitStack() as stack:
        surface = stack.enter_context(closing(open_offscreen((1280, 720))))
        sound = stack.enter_context(closing(open_audio(CITY, 1.0)))
        street, renderer = RecordedStreet(level, players, stack), Renderer(surface, CITY)
        renderer.on_frame.append(
            lambda shown, dt, *news: sound.update(
                shown.frame, shown.view, dt, shown.target.id, *news
            )
        )
        # The street is played first and drawn afterwards. On a player's machine no server and no
        # other client runs in this thread between two frames, to empty its caches.
        channel, joining = Channel(), len(street.recording)
        client = Client(CITY, channel, "player 1")
        warm_up_frames, plain_frames, overlay_frames = stages = [
            round(each * TICK_RATE)
            for each in (min(WARM_UP_SECONDS, seconds), seconds, seconds / 4)
        ]
        for _ in range(sum(stages)):
            street.step(drive=True)
        recording = iter(street.recording)
        for recorded in islice(recording, joining):
            play_back(client, channel, recorded)

        def play(frames: int) -> dict[str, float]:
            costs, entities = [], 0
            for recorded in islice(recording, frames):
                before = recorded.network, play_back(client, channel, recorded)
                costs.append((*before, timed(renderer.update, client, DT), timed(surface.render)))
                entities += len(client.world)
            means, totals = np.mean(costs, axis=0).tolist(), np.sum(costs, axis=1)
            return {
                **{f"{part}_s": mean for part, mean in zip(_PARTS, means, strict=True)},
                "mean_s": float(totals.mean()),
                "p99_s": float(np.percentile(totals, 99)),
                "entities": entities / len(costs),
            }

        renderer.draw(client, 0.0)
        freeze_heap()
        play(warm_up_frames)
        plain = play(plain_frames)
        renderer.ui.netcode = True
        overlay = play(overlay_frames)
        assert client.world.state_hash() == street.bots[0].client.world.state_hash()
        return {"plain": plain, "overlay": overlay}


def run(level: Level | None = None, players: int = PLAYERS, seconds: float = SECONDS) -> Report:
    try:
        require_panda()
        figures = _measure(level or Level.city(), players, seconds)
    except WingmirrorError as error:
        # The other benchmarks still run on a server that cannot draw.
        return Report(_TITLE, ("",), [("Not measured",)], {}, False, str(error))
    keys = (*(f"{part}_s" for part in _PARTS), "mean_s", "p99_s")
    return Report(
        _TITLE,
        ("", "Network", "Prediction", "Picture", "OpenGL", "Mean", "p99"),
        [
            (label, *(f"{each[key] * 1000:.2f} ms" for key in keys))
            for label, each in zip(("Driving", "With the overlay"), figures.values(), strict=True)
        ],
        figures,
        figures["plain"]["mean_s"] <= TARGET,
        f"{seconds:g} s of {players} players who set off together downtown, on the poor link over "
        f"QUIC. The one measured knows {figures['plain']['entities']:.0f} entities. The picture "
        "includes the screens and the sound; OpenGL is Panda3D and the driver, without "
        f"rasterising. The target for the mean when driving is {TARGET * 1000:.2f} ms.",
    )
