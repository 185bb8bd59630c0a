"""A busy street over QUIC, in which one client's packets are recorded to be played back."""

from collections.abc import Callable
from contextlib import ExitStack
from random import Random
from time import perf_counter
from typing import NamedTuple

from wingmirror.bench import scenes
from wingmirror.bench.scenes import places_downtown
from wingmirror.city.bots.bot import ARMED_ONE_IN, Bot
from wingmirror.city.game import CITY
from wingmirror.engine.client.client import Client
from wingmirror.engine.protocol.channel import Channel
from wingmirror.engine.runtime.stopwatch import process_clock
from wingmirror.engine.server.server import Server
from wingmirror.engine.sim.time import DT
from wingmirror.engine.transport.dialer import Dialer, SimulatedLink
from wingmirror.engine.transport.identity import make_identity
from wingmirror.engine.transport.invite import Invite
from wingmirror.engine.transport.listener import Listener
from wingmirror.engine.transport.own_address import LOOPBACK
from wingmirror.errors import WingmirrorError
from wingmirror.lab.link import LinkConditioner
from wingmirror.level import Level


class RecordedFrame(NamedTuple):
    """All that the first player's client was given in one frame, and its network's CPU time."""

    now: float
    stream: bytes
    datagrams: list[bytes]
    player_input: object
    requests: list[object]
    network: float


class RecordedStreet:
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
        self.recording: list[RecordedFrame] = []
        # The CPU time that each bot has taken for each frame of driving, its network included.
        self.bot_frames: list[float] = []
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
            thinking = timed(bot.think) if drive else 0.0
            network = timed(dialer.poll, self.now)
            arrived = bytes(dialer.channel.stream_in), list(dialer.channel.datagrams_in)
            updating = timed(bot.client.update, self.now)
            network += timed(dialer.flush, self.now)
            if drive:
                self.bot_frames.append(thinking + network + updating)
        self.recording.append(
            RecordedFrame(self.now, *arrived, bot.client.input, self._requests, network)
        )
        self._requests = []


def play_back(client: Client, channel: Channel, recorded: RecordedFrame) -> float:
    """Give a client a recorded frame, and return the CPU time of its update."""
    channel.stream_in[:], channel.datagrams_in[:] = recorded.stream, recorded.datagrams
    channel.datagrams_out.clear()
    client.input = recorded.player_input
    for request in recorded.requests:
        client.request(request)
    return timed(client.update, recorded.now)


def timed(call: Callable[..., object], *arguments: object) -> float:
    """Return the CPU time of a call, which includes the thread that Rapier steps in."""
    start = process_clock()
    call(*arguments)
    return process_clock() - start
