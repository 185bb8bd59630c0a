"""The soak test: a real server must neither fail nor grow while clients come and go.

Each client connects over real QUIC, plays for a while, and then acts out one `Scenario`.
"""

import math
import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from itertools import count, cycle, pairwise
from random import Random
from statistics import median
from typing import Any, NamedTuple

from wingmirror.bench.processes import (
    MEMORY_METRIC,
    ServerUnderTest,
    process_total,
    server_under_test,
)
from wingmirror.bench.report import BLUE, Report, new_figure, png_of
from wingmirror.chat import Say
from wingmirror.city.bots.bot import Bot
from wingmirror.city.game import CITY
from wingmirror.engine.client.client import Client
from wingmirror.engine.client.handshake import Handshake
from wingmirror.engine.protocol import bundles, chunked_transfer, messages
from wingmirror.engine.protocol.channel import IDLE_TIMEOUT, Channel
from wingmirror.engine.protocol.handshake import Credentials
from wingmirror.engine.protocol.inputs import InputCodec
from wingmirror.engine.protocol.reliable_messages import ReliableMessages
from wingmirror.engine.transport.dialer import Dialer, SimulatedLink
from wingmirror.engine.transport.invite import Invite
from wingmirror.errors import WingmirrorError
from wingmirror.level import Level


class Scenario(StrEnum):
    """What a client of the soak does, or has done to it."""

    LEAVES = "leaves"
    LEAVES_EARLY = "leaves while joining"
    REFUSED = "has the wrong secret"
    KICKED = "is kicked"
    REDIALS = "loses its connection and redials"
    RETURNS = "times out and resumes"
    VANISHES = "vanishes"


# A link is cut for this many seconds, which is long enough for the server to time it out.
OUTAGE = IDLE_TIMEOUT + 1
# A client that is this many seconds late in finishing its scenario counts as stuck.
STUCK_SECONDS = 60.0
_FRAME = 1 / 30


class _CuttableLink:
    """One direction of a link that is either perfect or cut."""

    def __init__(self) -> None:
        self.down_until = 0.0
        self._packets: list[Any] = []

    def send(self, item: Any, now: float, size: int, /) -> None:
        if now >= self.down_until:
            self._packets.append(item)

    def receive(self, now: float, /) -> list[Any]:
        packets, self._packets = self._packets, []
        return packets


class _LightPlayer:
    """Fetches the level, walks about and chats, but builds no world, so that it costs little."""

    def __init__(self, channel: Channel, name: str, credentials: Credentials, rng: Random) -> None:
        self.snapshots = 0
        self.ended: str | None = None
        self._channel, self._handshake = channel, Handshake(CITY, channel, name, credentials)
        self._has_level = False
        self._sequence = self._tick = self._ack_bits = 0
        self._reliable = ReliableMessages()
        self._reliable.send(CITY.request_registry.encode(Say(f"I am {name}.")), 0)
        codec = InputCodec(CITY.input)
        walking = CITY.input(move_x=rng.uniform(-1, 1), move_y=rng.uniform(-1, 1))
        self._inputs = codec.pack([codec.to_steps(walking, dict.fromkeys(codec.presses, 0))] * 8)

    def update(self, now: float) -> None:
        self.ended = self.ended or self._handshake.read_stream() or self._channel.lost
        if not self._has_level:
            self._has_level = self._handshake.fetch_level(now) is not None
            return
        for datagram in self._channel.datagrams_in:
            if bundles.is_bundle_or_receipt(datagram):
                self._reliable.receive(datagram, self._sequence)
            elif not (
                chunked_transfer.is_chunk_or_receipt(datagram) or messages.is_input_news(datagram)
            ):
                self._read(messages.read_snapshot(datagram))
        self._channel.datagrams_in.clear()
        self._sequence += 1
        packet = messages.InputPacket(self._sequence, self._tick, self._ack_bits, 8, self._inputs)
        self._reliable.fill(packet)
        self._channel.datagrams_out.append(messages.encode_datagram(packet))
        self._channel.datagrams_out += self._reliable.due(self._sequence)

    def _read(self, snapshot: messages.Snapshot) -> None:
        if snapshot.tick > self._tick:
            self._tick = snapshot.tick
            self._ack_bits = (self._ack_bits << 1 | 1) % (1 << messages.ACK_BITS)
            self._reliable.read(snapshot)
            self.snapshots += 1


class _FullPlayer:
    """A real client, whose bot takes a car and drives."""

    def __init__(self, channel: Channel, name: str, credentials: Credentials, rng: Random) -> None:
        self._client = Client(CITY, channel, name, credentials=credentials)
        self._bot = Bot(self._client, rng.randrange(1 << 30))
        self.snapshots = 0
        self.ended: str | None = None

    def update(self, now: float) -> None:
        self._bot.think()
        self._client.update(now)
        self.snapshots, self.ended = self._client.stats.snapshots, self._client.ended


class SoakClient:
    """One client, from connecting to the end of its scenario."""

    def __init__(
        self,
        invite: Invite,
        name: str,
        scenario: Scenario,
        play_seconds: float,
        rng: Random,
        *,
        drives: bool,
    ) -> None:
        self.name, self.scenario, self.drives = name, scenario, drives
        self._directions = (_CuttableLink(), _CuttableLink())
        self._dialer = Dialer(invite, SimulatedLink(*self._directions))
        # Each client has a new identity, so that anything kept for each player would pile up.
        credentials = Credentials(fingerprint=invite.fingerprint, secret=invite.secret)
        if scenario is Scenario.REFUSED:
            credentials = replace(credentials, secret=invite.secret[::-1])
        make = _FullPlayer if drives else _LightPlayer
        self._player = make(self._dialer.channel, name, credentials, rng)
        self._script = self._act_out(play_seconds, rng.randint(1, 6))
        self._now = self._deadline = 0.0
        self._play_seconds = play_seconds
        self.wants_a_kick = False

    def poll(self, now: float) -> str | None:
        """Run one frame, and return None unless the client has finished.

        Once it has, return what went wrong, or "" if nothing did.
        """
        self._now, self._deadline = now, self._deadline or now + self._play_seconds + STUCK_SECONDS
        self._dialer.poll(now)
        self._player.update(now)
        self._dialer.flush(now)
        if (ended := self._player.ended) is not None:
            expected = {Scenario.REFUSED: "private", Scenario.KICKED: "enough"}.get(self.scenario)
            outcome = "" if expected and expected in ended else ended
        elif now > self._deadline:
            outcome = "it got stuck"
        elif next(self._script, True):
            outcome = ""
        else:
            return None
        self.close(now)
        return outcome

    def close(self, now: float) -> None:
        self._dialer.close(now)

    def _act_out(self, play_seconds: float, early_polls: int) -> Iterator[None]:
        """Go through the scenario, yielding once for each frame that it waits."""
        if self.scenario is Scenario.LEAVES_EARLY:
            yield from [None] * early_polls
            return
        yield from self._await_snapshots()
        yield from self._wait(play_seconds)
        if self.scenario is Scenario.KICKED:
            self.wants_a_kick = True
            yield from self._wait(math.inf)
        elif self.scenario is Scenario.REDIALS:
            self._dialer.drop_connection()
            yield from self._await_snapshots()
        elif self.scenario is not Scenario.LEAVES:
            for direction in self._directions:
                direction.down_until = self._now + OUTAGE
            yield from self._wait(OUTAGE - 0.5)
            if self.scenario is not Scenario.VANISHES:
                yield from self._await_snapshots()

    def _await_snapshots(self) -> Iterator[None]:
        enough = self._player.snapshots + 5
        while self._player.snapshots < enough:
            yield

    def _wait(self, seconds: float) -> Iterator[None]:
        until = self._now + seconds
        while self._now < until:
            yield


@dataclass(frozen=True, slots=True)
class SoakSettings:
    """The length and the mix of a soak."""

    seconds: float = 1200.0
    blocks: int = 4
    # The clients at any one time. They are few, so that they and the server fit in one core.
    walkers: int = 10
    drivers: int = 2
    # The most seconds that each sort plays before it acts out its scenario.
    walker_seconds: float = 4.0
    driver_seconds: float = 90.0
    scenarios: tuple[Scenario, ...] = tuple(Scenario)
    # This is longer than any outage, but short enough that vanished players do not pile up.
    grace_seconds: float = 15.0
    reset_seconds: float = 120.0
    sample_seconds: float = 5.0
    # The target for memory, from the second quarter to the last. Caches fill in the first.
    most_growth: float = 0.01


class SoakSample(NamedTuple):
    seconds: float
    memory_mb: float
    descriptors: float
    players: float


class Churn:
    """Keeps clients coming and going on a server, and samples its metrics."""

    def __init__(self, server: ServerUnderTest, settings: SoakSettings) -> None:
        self.samples: list[SoakSample] = []
        self.scenarios: Counter[str] = Counter()
        self.problems: list[str] = []
        self._server, self._settings = server, settings
        self._clients: list[SoakClient] = []
        self._rng, self._numbers, self._next_scenarios = (
            Random(1),
            count(1),
            cycle(settings.scenarios),
        )

    def run(self) -> None:
        settings, start = self._settings, time.perf_counter()
        sample_at, reset_at = 0.0, settings.reset_seconds
        try:
            while (
                seconds := time.perf_counter() - start
            ) < settings.seconds and self._server.running:
                self._add_client()
                self._poll_clients()
                if seconds >= sample_at and (found := self._server.scrape()):
                    self.samples.append(_sample(seconds, found))
                    sample_at += settings.sample_seconds
                if seconds >= reset_at:
                    self._command("reset")
                    reset_at += settings.reset_seconds
                time.sleep(max(0.0, start + seconds + _FRAME - time.perf_counter()))
        finally:
            for client in self._clients:
                client.close(time.perf_counter())

    def _add_client(self) -> None:
        settings = self._settings
        if len(self._clients) < settings.walkers + settings.drivers:
            drives = sum(client.drives for client in self._clients) < settings.drivers
            play_seconds = self._rng.random() * (
                settings.driver_seconds if drives else settings.walker_seconds
            )
            name, scenario = f"client {next(self._numbers)}", next(self._next_scenarios)
            client = SoakClient(
                self._server.invite, name, scenario, play_seconds, self._rng, drives=drives
            )
            self._clients.append(client)

    def _poll_clients(self) -> None:
        for client in list(self._clients):
            if (outcome := client.poll(time.perf_counter())) is not None:
                self._clients.remove(client)
                self.scenarios[client.scenario] += 1
                if outcome:
                    self.problems.append(f"{client.name}, who {client.scenario}: {outcome}")
            elif client.wants_a_kick:
                client.wants_a_kick = False
                self._command("kick", client.name, "enough")

    def _command(self, *words: str) -> None:
        try:
            if (answer := self._server.command(*words)).failed:
                self.problems.append(answer.message)
        except WingmirrorError as error:
            self.problems.append(str(error))


def _sample(seconds: float, found: dict[str, float]) -> SoakSample:
    memory, descriptors = (
        process_total(found, name) for name in (MEMORY_METRIC, "process_open_fds")
    )
    return SoakSample(seconds, memory / 1e6, descriptors, found["wingmirror_players"])


def _once_emptied(server: ServerUnderTest, timeout: float) -> dict[str, float]:
    """Wait until the server has no players or connections, and return its metrics."""
    deadline = time.perf_counter() + timeout
    while (found := server.scrape()) and time.perf_counter() < deadline:
        if not found["wingmirror_players"] + found["wingmirror_connections"]:
            break
        time.sleep(0.25)
    return found


class Quarters(NamedTuple):
    first: float
    second: float
    third: float
    last: float


def quarters(samples: list[SoakSample], field: str) -> Quarters:
    """Return the median of a field of the samples, in each quarter of the run."""
    values = [getattr(sample, field) for sample in samples] or [0.0]
    edges = [len(values) * quarter // 4 for quarter in range(5)]
    return Quarters(*(median(values[low : max(high, low + 1)]) for low, high in pairwise(edges)))


def run(settings: SoakSettings = SoakSettings()) -> Report:
    if sys.platform != "linux":
        raise WingmirrorError("The soak reads memory and descriptors from /proc: run it on Linux.")
    level = Level.city(blocks=settings.blocks)
    with server_under_test(level, f"--grace-seconds={settings.grace_seconds}") as server:
        churn = Churn(server, settings)
        churn.run()
        last = _once_emptied(server, 2 * (IDLE_TIMEOUT + settings.grace_seconds))
        status, errors = server.stop(), server.errors()
    totals = {
        name: int(last.get(f"wingmirror_{name}", -1))
        for name in ("joins_total", "resumes_total", "players", "connections")
    }
    memory, descriptors = (quarters(churn.samples, field) for field in ("memory_mb", "descriptors"))
    growth = memory.last / (memory.second or 1) - 1
    problems = [*errors, *churn.problems, *([f"it exited with status {status}"] if status else [])]
    if totals["players"] or totals["connections"]:
        problems.append("it did not empty once everyone had gone")
    return Report(
        f"A server through {settings.seconds / 60:.0f} minutes of coming and going",
        ("The server's median", "First quarter", "Second", "Third", "Last", "Growth", "Target"),
        [
            (
                "Memory, MB",
                *(f"{each:.1f}" for each in memory),
                f"{growth:+.2%}",
                f"{settings.most_growth:.0%}",
            ),
            (
                "Descriptors",
                *(f"{each:.0f}" for each in descriptors),
                f"{descriptors.last - descriptors.second:+.0f}",
                "0",
            ),
        ],
        {
            "memory_mb": memory,
            "memory_growth": growth,
            "descriptors": descriptors,
            "joins": totals["joins_total"],
            "resumes": totals["resumes_total"],
            "scenarios": dict(churn.scenarios),
            "problems": problems,
            "samples": [sample._asdict() for sample in churn.samples],
        },
        not problems and growth <= settings.most_growth and descriptors.last <= descriptors.second,
        f"{churn.scenarios.total()} clients over QUIC on loopback, with {totals['joins_total']} "
        f"joins and {totals['resumes_total']} resumes. "
        "Growth is from the second quarter to the last. "
        f"Problems: {'; '.join(problems[:3]) or 'none'}.",
        partial(_plot, churn.samples),
    )


def _plot(samples: list[SoakSample]) -> bytes:
    figure = new_figure(11, 3)
    minutes = [sample.seconds / 60 for sample in samples]
    titles = {"memory_mb": "Memory, MB", "descriptors": "Descriptors", "players": "Players"}
    for axes, (field, title) in zip(figure.subplots(1, 3), titles.items(), strict=True):
        values = [getattr(sample, field) for sample in samples]
        axes.plot(minutes, values, color=BLUE)
        axes.set(title=title, xlabel="Minutes", ylim=(0, 1.2 * max(values, default=1)))
    return png_of(figure)
