"""Measures what a frame costs the client's main thread, in a busy street."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from random import Random
from time import perf_counter
from typing import NamedTuple

import numpy as np

from wingmirror.bench import scenes
from wingmirror.bench.report import Report
from wingmirror.bench.scenes import places_downtown
from wingmirror.city.bots.bot import ARMED_ONE_IN, Bot
from wingmirror.city.game import CITY
from wingmirror.engine.client.client import Client
from wingmirror.engine.protocol.channel import Channel
from wingmirror.engine.runtime.heap import freeze_heap
from wingmirror.engine.runtime.stopwatch import thread_clock
from wingmirror.engine.server.server import Server
from wingmirror.engine.sim.time import DT, TICK_RATE
from wingmirror.engine.transport.dialer import Dialer, SimulatedLink
from wingmirror.engine.transport.identity import make_identity
from wingmirror.engine.transport.invite import Invite
from wingmirror.engine.transport.listener import Listener
from wingmirror.engine.transport.own_address import LOOPBACK
from wingmirror.errors import WingmirrorError
from wingmirror.lab.link import LinkConditioner
from wingmirror.level import Level
from wingmirror.viewer.display import require_panda

PLAYERS = 8
WARM_UP_SECONDS, SECONDS = 4, 20
TARGET = DT / 2
_TITLE = "The client's frame in a busy street"
_PARTS = ("network", "prediction", "picture", "opengl")
# With these, Mesa does all but rasterise, as a graphics card's driver does, and OpenAL is silent.
_QUIET = {"GALLIUM_NOOP": "1", "ALSOFT_DRIVERS": "null"}


class _RecordedFrame(NamedTuple):
    """All that the first player's client was given in one frame, and its network's CPU time."""

    now: float
    stream: bytes
    datagrams: list[bytes]
    player_input: object
    requests: list[object]
    network: float


class _RecordedStreet:
    """A server and its players over QUIC, which records what the first player's client is given.

    All run on a virtual clock, so each frame has one tick and its share of packets, however busy
    the machine is.
    """

    def __init__(self, level: Level, players: int, stack: ExitStack) -> None:
        identity, link = make_identity(), scenes.poor_link()
        self.now = perf_counter()
        self._server, self._listener = Server(CITY, level), Listener(LOOPBACK, 0, identity)
        stack.callback(lambda: self._listener.close(self.now))
        invite = Invite(LOOPBACK, self._listener.address[1], identity.fingerprint)
        self.dialers: list[Dialer] = []
        self.bots: list[Bot] = []
        self.recording: list[_RecordedFrame] = []
        self._requests: list[object] = []
        for number, (at, heading) in enumerate(places_downtown(level, players)):
            conditions = (link.rtt_ms / 2000, link.jitter_ms / 1000, link.loss, 0, Random(number))
            dialer = Dialer(
                invite,
                SimulatedLink(up=LinkConditioner(*conditions), down=LinkConditioner(*conditions)),
            )
            stack.callback(dialer.close, self.now)
            client = Client(CITY, dialer.channel, f"player {number + 1}")
            if not number:
                self._record_requests(client)
            self.dialers.append(dialer)
            # Bots with these seeds start by driving.
            self.bots.append(Bot(client, ARMED_ONE_IN * number))
            while not client.ready:
                self.step()
                if client.ended is not None:
                    raise WingmirrorError(client.ended)
            world = self._server.world
            world.seat(client.character, world.spawn("car", at, heading, paint=number))

    def _record_requests(self, client: Client) -> None:
        send = client.request

        def request(request: object) -> None:
            self._requests.append(request)
            send(request)

        vars(client)["request"] = request

    def step(self, drive: bool = False) -> None:
        self.now += DT
        for channel in self._listener.poll(self.now):
            self._server.accept(channel)
        self._server.step()
        self._listener.flush(self.now)
        for bot, dialer in zip(self.bots[::-1], self.dialers[::-1], strict=True):
            if drive:
                bot.think()
            network = _timed(dialer.poll, self.now)
            arrived = bytes(dialer.channel.stream_in), list(dialer.channel.datagrams_in)
            bot.client.update(self.now)
            network += _timed(dialer.flush, self.now)
        self.recording.append(
            _RecordedFrame(self.now, *arrived, bot.client.input, self._requests, network)
        )
        self._requests = []


def _play_back(client: Client, channel: Channel, recorded: _RecordedFrame) -> float:
    """Give a client a recorded frame, and return the CPU time of its update."""
    channel.stream_in[:], channel.datagrams_in[:] = recorded.stream, recorded.datagrams
    channel.datagrams_out.clear()
    client.input = recorded.player_input
    for request in recorded.requests:
        client.request(request)
    return _timed(client.update, recorded.now)


def _timed(call: Callable[..., object], *arguments: object) -> float:
    start = thread_clock()
    call(*arguments)
    return thread_clock() - start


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
        street, renderer = _RecordedStreet(level, players, stack), Renderer(surface, CITY)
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
            _play_back(client, channel, recorded)

        def play(frames: int) -> dict[str, float]:
            costs, entities = [], 0
            for recorded in islice(recording, frames):
                before = recorded.network, _play_back(client, channel, recorded)
                costs.append((*before, _timed(renderer.update, client, DT), _timed(surface.render)))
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
