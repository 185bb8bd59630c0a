"""The real server, clients and codec in one process, on a virtual clock."""

from random import Random
from typing import Any

from wingmirror.client.client import Client
from wingmirror.client.settings import ClientSettings, Remotes
from wingmirror.errors import WingmirrorError
from wingmirror.game.city import CITY
from wingmirror.lab.link import Link, Path
from wingmirror.server.server import Server
from wingmirror.server.session import Session
from wingmirror.wire.channel import Channel
from wingmirror.world.game import Game
from wingmirror.world.time import DT, TICK_RATE

# Virtual seconds after which a join that has not happened never will.
JOIN_PATIENCE = 60


class Player:
    """One client of a match, and the person at it. Made by `Match.join`."""

    def __init__(
        self, client: Client, channel: Channel, session: Session, link: Link, rng: Random
    ) -> None:
        self.client = client
        self.link = link
        # True: its process is frozen, and what arrives for it waits.
        self.paused = False
        # How fast its clock runs, against the server's.
        self.clock_rate = 1.0
        self._channel, self._session = channel, session
        self._up = Path(link, channel, session.channel, rng)
        self._down = Path(link, session.channel, channel, rng)
        self._now = 0.0

    @property
    def character(self) -> int:
        return self._session.character

    @property
    def input(self) -> Any:
        """Held until it is replaced."""
        return self.client.input

    @input.setter
    def input(self, wish: Any) -> None:
        self.client.input = wish

    def _exchange(self, now: float) -> None:
        self.link.bytes_down += self._down.send(now)
        self._down.deliver(now)
        self._now += DT * self.clock_rate
        if not self.paused:
            self.client.update(self._now)
        self.link.bytes_up += self._up.send(now)


class Match:
    """Only the sockets and QUIC are replaced, by links. The same seed gives the same run."""

    def __init__(
        self, level: Any = None, seed: int = 0, start_tick: int = 0, *, game: Game = CITY
    ) -> None:
        self._server = Server(game, level, seed=seed, start_tick=start_tick)
        self.world = self._server.world
        self.players: list[Player] = []
        # True: the server's process is frozen, and it does not make up the time afterwards.
        self.paused = False
        self._rng = Random(f"links {seed}")
        self._steps = 0

    def step(self) -> None:
        """Advance by 1/60 s: the server's tick, and then a frame of each client."""
        self.step_server()
        self.step_clients()

    def step_server(self) -> None:
        """The first half of a step, for timing the halves apart."""
        self._steps += 1
        for player in self.players:
            player._up.deliver(self._steps * DT)
        if not self.paused:
            self._server.step()

    def step_clients(self) -> None:
        for player in self.players:
            player._exchange(self._steps * DT)

    def run(self, seconds: float) -> None:
        for _ in range(round(seconds * TICK_RATE)):
            self.step()

    def join(
        self,
        name: str,
        link: Link | None = None,
        at: tuple[float, float] | None = None,
        remotes: Remotes = "predicted",
        *,
        settings: ClientSettings | None = None,
    ) -> Player:
        """Step until a new client has its first snapshot."""
        channel = Channel()
        client = Client(
            self.world.game, channel, name, remotes=remotes, settings=settings or ClientSettings()
        )
        session = self._server.accept(Channel(), at)
        player = Player(client, channel, session, link or Link(), Random(self._rng.random()))
        self.players.append(player)
        for _ in range(JOIN_PATIENCE * TICK_RATE):
            self.step()
            if client.ready:
                return player
            if client.ended is not None:
                break
        self.leave(player)
        raise WingmirrorError(client.ended or f"{name} could not join: give a better link")

    def leave(self, player: Player) -> None:
        """Hang up. The player's character is gone at once."""
        self.players.remove(player)
        self._server.dismiss(player._session, "left the match")
