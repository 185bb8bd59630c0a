"""A server and its load-test clients in one process, over loopback QUIC on a virtual clock."""

import gc
from collections import defaultdict
from random import Random
from typing import Self

import shapely
from msgspec.structs import replace

from wingmirror.bench.load_test.clients import LoadBot, LoadClient
from wingmirror.bench.scenes import poor_link
from wingmirror.city.game import CITY
from wingmirror.engine.runtime.stopwatch import process_clock
from wingmirror.engine.server.admission import Admission
from wingmirror.engine.server.server import Server
from wingmirror.engine.server.settings import ServerSettings
from wingmirror.engine.sim.game import Game
from wingmirror.engine.sim.time import DT, TICK_RATE
from wingmirror.engine.transport.dialer import SimulatedLink
from wingmirror.engine.transport.identity import make_identity, new_secret
from wingmirror.engine.transport.invite import Invite
from wingmirror.engine.transport.listener import Listener
from wingmirror.engine.transport.listener_process import ListenerProcess
from wingmirror.engine.transport.own_address import LOOPBACK
from wingmirror.lab.link import LinkConditioner
from wingmirror.level import Level
from wingmirror.level.format import Point

MOST_PLAYERS, TRAFFIC, CROWD = 200, 200, 400
# A city of this many blocks has enough parking bays for 10,000 cars.
BLOCKS = 17
# Each player's input changes this often.
THINK_TICKS = 4


def standard_city(dormant: int = 10_000) -> Level:
    """Return the load test's city, whose streets are the same for any number of parked cars."""
    city = Level.city(blocks=BLOCKS)
    kept = set(Random(0).sample([bay for lot in city.lots for bay in lot.bays], dormant))
    lots = (replace(lot, bays=tuple(filter(kept.__contains__, lot.bays))) for lot in city.lots)
    return replace(city, lots=tuple(lots), traffic=TRAFFIC, crowd=CROWD)


def square_of(level: Level) -> Point:
    """Return the middle of a level's largest park."""
    middle = max((shapely.Polygon(p.outline) for p in level.parks), key=shapely.area).centroid
    return middle.x, middle.y


class LoadTest:
    """A server under load, which times each part of its tick. Use it as a context manager."""

    def __init__(
        self,
        level: Level,
        square: Point | None = None,
        *,
        quic_process: bool = False,
        game: Game = CITY,
    ) -> None:
        """Start a server with no players. If `square` is given, players will crowd there.

        With `quic_process`, QUIC runs in a process of its own, which reads packets while the server
        runs the tick before, and a thread writes the snapshots. Neither counts in the tick's time.
        """
        identity, secret = make_identity(), new_secret()
        admission, settings = Admission(identity.fingerprint, secret), ServerSettings(MOST_PLAYERS)
        self.server = Server(game, level, settings=settings, admission=admission)
        if quic_process:
            self.server.snapshots.start_thread()
        self.listener = (ListenerProcess if quic_process else Listener)(LOOPBACK, 0, identity)
        self.world = self.server.world
        self.clients: list[LoadClient] = []
        # The total CPU time of each part of the tick. Reading the clock adds about 1 %.
        self.part_seconds: defaultdict[str, float] = defaultdict(float)
        self.world.lap = self._lap
        self._lap_at = self._collecting_since = 0.0
        # The longest garbage collection in the server's tick. It walks the clients' objects too.
        self.longest_collection = 0.0
        self._invite = Invite(LOOPBACK, self.listener.address[1], identity.fingerprint, secret)
        self._square = square
        self._bots: list[LoadBot] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for client in self.clients:
            client.dialer.close(self.world.tick * DT)
        self.listener.close(self.world.tick * DT)

    def add_client(self) -> None:
        link, rng = poor_link(), Random(len(self.clients))
        conditions = (link.rtt_ms / 2000, link.jitter_ms / 1000, link.loss, 0, rng)
        simulated = SimulatedLink(
            up=LinkConditioner(*conditions), down=LinkConditioner(*conditions)
        )
        name = f"player {len(self.clients)}"
        self._bots.append(LoadBot(self.world, len(self.clients), self._square))
        up = link.rtt_ms / 2000 + DT * isinstance(self.listener, ListenerProcess)
        self.clients.append(LoadClient(self.world.game, self._invite, name, simulated, up))

    def fill(self, players: int) -> list[float]:
        """Add clients and step until `players` are playing. Return each tick's CPU time."""
        costs = []
        while len(self.clients) < players or any(each.character < 0 for each in self.clients):
            if len(self.clients) < players and self.listener.traffic().pending < 24:
                self.add_client()
            costs.append(self.step())
        return costs

    @property
    def second_core_seconds(self) -> float:
        """The CPU time that any QUIC process and snapshot thread have used so far."""
        quic = self.listener.cpu_seconds if isinstance(self.listener, ListenerProcess) else 0.0
        return quic + self.server.snapshots.thread_seconds

    def _clock(self) -> float:
        return process_clock() - self.server.snapshots.thread_seconds

    def reset(self) -> float:
        """Reset the level, and return the longest stall in CPU time until all is back.

        That is the reset with the tick that follows it, or else any tick of the next two seconds.
        """
        start = process_clock()
        self.server.reset()
        seconds = process_clock() - start
        first, *later = self.run(2)
        return max(seconds + first, *later)

    def _lap(self, name: str) -> None:
        now = self._clock()
        self.part_seconds[name] += now - self._lap_at
        self._lap_at = now

    def _time_collection(self, phase: str, _: object) -> None:
        if phase == "start":
            self._collecting_since = process_clock()
        else:
            seconds = process_clock() - self._collecting_since
            self.longest_collection = max(self.longest_collection, seconds)

    def step(self) -> float:
        """Run one tick of the server and a frame of each client. Return the server's CPU time."""
        now = self.world.tick * DT
        gc.callbacks.append(self._time_collection)
        start = self._lap_at = self._clock()
        for channel in self.listener.poll(now):
            self.server.accept(channel)
        if isinstance(self.listener, ListenerProcess):
            self.listener.expect_poll(now + DT, 0.0)
        self._lap("receive")
        self.server.step()
        self.server.snapshots.finish()
        self.listener.flush(now)
        self._lap("send")
        gc.callbacks.remove(self._time_collection)
        tick = self.world.tick
        for number, (client, bot) in enumerate(zip(self.clients, self._bots, strict=True)):
            if (tick + number) % THINK_TICKS == 0:
                client.set_input(bot.think(client.character))
            client.step(tick)
        return self._lap_at - start

    def run(self, seconds: float) -> list[float]:
        """Step for some seconds, and return the server's CPU time in each tick."""
        return [self.step() for _ in range(round(seconds * TICK_RATE))]
