"""A match: the real server, clients and protocol in one process, on a virtual clock."""

import asyncio
import hashlib
import inspect
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain, count
from pathlib import Path
from random import Random
from typing import Any, Self

from wingmirror.chat import Say
from wingmirror.city.game import CITY
from wingmirror.engine.client.client import Client
from wingmirror.engine.client.settings import ClientSettings, Remotes
from wingmirror.engine.protocol.channel import Channel
from wingmirror.engine.protocol.handshake import Credentials
from wingmirror.engine.protocol.names import checked_name
from wingmirror.engine.protocol.reliable_messages import Backlog
from wingmirror.engine.runtime.hook_runner import awaited
from wingmirror.engine.server.admission_hook import AdmissionHook, Applicant, check_hook
from wingmirror.engine.server.save_file import opened_save
from wingmirror.engine.server.server import Server
from wingmirror.engine.server.session import Session
from wingmirror.engine.server.settings import ServerSettings
from wingmirror.engine.sim.game import Game
from wingmirror.engine.sim.time import DT, TICK_RATE
from wingmirror.errors import WingmirrorError
from wingmirror.lab.connection import MatchConnection, SimulatedConnection
from wingmirror.lab.link import Link
from wingmirror.lab.screen import ScreenContents, choose, read_screen
from wingmirror.mods.runner import ModRunner, ModSource

# Virtual seconds after which `join` gives up.
JOIN_TIMEOUT = 60


class Player:
    """One client of a match, with its link and its controls. `Match.join` makes it."""

    _session: Session
    _server: Server

    def __init__(
        self, client: Client, channel: Channel, link: Link, connection: MatchConnection
    ) -> None:
        self.client = client
        self.link = link
        self.identity: str | None = None
        # While this is true, the client's process is frozen, and its incoming packets wait.
        self.paused = False
        # The speed of the client's clock, relative to the server's.
        self.clock_rate = 1.0
        self._channel, self._connection = channel, connection
        self._now = 0.0

    @property
    def character(self) -> int:
        """The id of the player's character."""
        return self._session.character

    @property
    def backlog(self) -> Backlog:
        """The reliable events that the server has sent this player, and not had acknowledged."""
        return self._session.reliable.backlog(self._server.world.tick)

    @property
    def input(self) -> Any:
        """The player's input, which is held until it is replaced."""
        return self.client.input

    @input.setter
    def input(self, value: Any) -> None:
        self.client.input = value

    @property
    def screen(self) -> ScreenContents:
        """What the player can read now: the chat, and all that mods are showing."""
        return read_screen(self.client)

    def say(self, text: str) -> None:
        """Send a line of chat, or a command such as "/race"."""
        self.client.request(Say(text))

    def choose(self, option: str) -> None:
        """Take the first option that starts with some text, in the menu that a mod has opened."""
        choose(self.client, option)

    def _run_frame(self, now: float) -> None:
        self._connection.deliver_down(now, not self.paused)
        self._now += DT * self.clock_rate
        if not self.paused:
            self.client.update(self._now)
        self._connection.send_up(now)


def _start_hook(hook: AdmissionHook, applicant: Applicant) -> Future[object]:
    """Run an admission hook in no virtual time, unless it returns a `Future` to wait for."""
    verdict: object = hook(applicant)
    if inspect.isawaitable(verdict):
        # This thread may be running a loop already.
        with ThreadPoolExecutor(1) as thread:
            verdict = thread.submit(asyncio.run, awaited(verdict)).result()
    if isinstance(verdict, Future):
        return verdict
    answer: Future[object] = Future()
    answer.set_result(verdict)
    return answer


class Match:
    """A server and its players, with simulated links in place of the sockets and QUIC.

    The same seed gives the same run.
    """

    def __init__(
        self,
        level: Any = None,
        seed: int = 0,
        start_tick: int = 0,
        *,
        game: Game = CITY,
        settings: ServerSettings = ServerSettings(),  # noqa: B008 - frozen
        save: Path | str | None = None,
        admit: AdmissionHook | None = None,
        mods: Iterable[ModSource] | None = None,
    ) -> None:
        if admit is not None:
            check_hook(admit)
        with opened_save(save, game.name) as file:
            self.server = Server(
                game, level, seed=seed, start_tick=start_tick, settings=settings, save=file
            )
            self._mods = (
                None if mods is None else ModRunner(self.server, mods, contain_faults=False)
            )
        self.server.admission.start_hook = None if admit is None else partial(_start_hook, admit)
        self.world = self.server.world
        self.players: list[Player] = []
        # While this is true, the server's process is frozen. It does not catch up afterwards.
        self.paused = False
        self._rng = Random(f"links {seed}")
        self._steps = 0

    @property
    def mods(self) -> ModRunner:
        """The match's mods: `mods[name]` is one, and `mods.reload(name)` runs its file again."""
        if self._mods is None:
            raise WingmirrorError("this match has no mods: make it with Match(mods=[...])")
        return self._mods

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Have every player leave, and close the save, if there is one."""
        try:
            for player in list(self.players):
                self.leave(player)
            self.server.stop("the match is over")
        finally:
            self.server.close_save()

    def step(self) -> None:
        """Advance by 1/60 s: the server's tick, and then a frame of each client."""
        self.step_server()
        self.step_clients()

    def step_server(self) -> None:
        """Run the server's half of a step. The halves are separate so that each can be timed."""
        self._steps += 1
        for player in self.players:
            player._connection.deliver_up(self._steps * DT, not self.paused)
        if not self.paused:
            self._tick(self._steps * DT)

    def _tick(self, now: float) -> None:
        self.server.step()

    def step_clients(self) -> None:
        """Run the clients' half of a step, which is one frame of each."""
        for player in self.players:
            player._run_frame(self._steps * DT)

    def run(self, seconds: float) -> None:
        """Step for some virtual seconds."""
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
        credentials: Credentials | None = None,
        token: str = "",
        identity: str | None = None,
    ) -> Player:
        """Add a player, and step until their client has its first snapshot.

        Players who are given the same `identity`, in any match, have the same lasting id. By
        default it is the name, unless a player who is here has that identity.
        """
        if identity is None and credentials is None:
            here = {each.identity for each in self.players if each._session in self.server.sessions}
            spares = (f"{name} ({number})" for number in count(2))
            identity = next(each for each in chain([str(name)], spares) if each not in here)
        link, credentials = link or Link(), credentials or Credentials()
        if identity is not None:
            credentials = replace(
                credentials, key=hashlib.sha256(identity.encode(errors="replace")).digest()
            )
        if token != "":
            credentials = replace(credentials, admission_token=token)
        if not isinstance(link, Link):
            raise WingmirrorError(f"a {type(link).__name__} is not a link: give a Link second")
        # Check the name before connecting, so that a bad one leaves nothing behind.
        name = checked_name(name)
        channel, connection = self._connect(link, Random(self._rng.random()), at)
        client = Client(
            self.world.game,
            channel,
            name,
            remotes=remotes,
            settings=settings or ClientSettings(),
            credentials=credentials,
        )
        player = Player(client, channel, link, connection)
        player.identity = identity
        self.players.append(player)
        for _ in range(JOIN_TIMEOUT * TICK_RATE):
            self.step()
            if client.ready or client.ended is not None:
                break
        for session in [each for each in self.server.sessions if each.token == credentials.token]:
            if client.ready:
                player._session, player._server = session, self.server
                return player
            self.server.dismiss(session, "could not join")
        self.players.remove(player)
        raise WingmirrorError(client.ended or f"{name} could not join: give a better link")

    def _connect(
        self, link: Link, rng: Random, at: tuple[float, float] | None
    ) -> tuple[Channel, MatchConnection]:
        """Make a new player's connection, and return it after the client's end of it."""
        server_end = self.server.accept(Channel(), at).channel
        connection = SimulatedConnection(link, self.server, server_end, rng, self._steps * DT)
        return connection.client_end, connection

    def leave(self, player: Player) -> None:
        """Disconnect a player, and remove their character at once."""
        self.players.remove(player)
        self.server.dismiss(player._session, "left the match")
