"""The server: it owns the world, and turns each tick's bytes in into bytes out."""

import logging
from itertools import count
from typing import Any

from wingmirror.errors import ProtocolError, WingmirrorError
from wingmirror.server.input_buffer import InputBuffer
from wingmirror.server.replication import Replication
from wingmirror.server.session import Phase, Session
from wingmirror.server.settings import ServerSettings
from wingmirror.wire import messages
from wingmirror.wire.channel import Channel
from wingmirror.wire.inputs import InputCodec
from wingmirror.world.game import Game
from wingmirror.world.time import SNAPSHOT_INTERVAL_TICKS
from wingmirror.world.world import World

log = logging.getLogger("wingmirror.server")


class Server:
    def __init__(
        self,
        game: Game,
        level: Any,
        *,
        seed: int = 0,
        start_tick: int = 0,
        settings: ServerSettings = ServerSettings(),  # noqa: B008 - frozen
    ) -> None:
        if not 0 <= start_tick < messages.MAX_TICK // 2:
            raise WingmirrorError(f"cannot start at tick {start_tick}: give 0 to 2**45")
        self.settings = settings
        self.world = World(game, level, seed=seed, tick=start_tick)
        self.sessions: list[Session] = []
        self._welcome = messages.framed(messages.Welcome(game.pack_level(level)))
        self._codec = InputCodec(game.input)
        self._replication = Replication(self.world, settings)

    @property
    def players(self) -> list[Session]:
        return [session for session in self.sessions if session.phase is Phase.PLAYING]

    def accept(self, channel: Channel, at: tuple[float, float] | None = None) -> Session:
        inputs = InputBuffer(self._codec, self.settings)
        session = Session(channel, inputs, self.world.tick + self.settings.greeting_ticks, at)
        self.sessions.append(session)
        return session

    def step(self) -> None:
        """One tick: read every channel, step the world, and send half of the snapshots."""
        self._replace_lost_characters()
        for session in list(self.sessions):
            self._serve(session)
        players, tick = self.players, self.world.tick + 1
        self.world.step({player.character: player.inputs.take(tick) for player in players})
        self._replication.send(
            [player for player in players if (player.slot - tick) % SNAPSHOT_INTERVAL_TICKS == 0]
        )

    def stop(self, reason: str) -> None:
        for session in list(self.sessions):
            self.dismiss(session, reason)

    def dismiss(self, session: Session, reason: str) -> None:
        """End a session, and tell its client why."""
        session.say_goodbye(reason)
        self.sessions.remove(session)
        if session.phase is Phase.PLAYING:
            log.info("%s left", session.name)
            if session.character in self.world.players:
                self.world.despawn(session.character)

    def _replace_lost_characters(self) -> None:
        """Give a new character to each player whose own was despawned."""
        for player in [p for p in self.players if p.character not in self.world.players]:
            self._embody(player)

    def _embody(self, session: Session) -> None:
        session.character = self.world.game.join(self.world, session.at)
        self.world.mark_player(self.world[session.character])

    def _serve(self, session: Session) -> None:
        try:
            if session.channel.lost is not None:
                raise WingmirrorError(session.channel.lost)
            self._read_stream(session)
            self._read_datagrams(session)
            if session.phase is not Phase.PLAYING and self.world.tick > session.deadline_tick:
                raise WingmirrorError("joining took too long: try again")
        except ProtocolError as error:
            self.dismiss(session, f"the server could not read this client ({error}): join again")
        except WingmirrorError as error:
            self.dismiss(session, str(error))

    def _read_stream(self, session: Session) -> None:
        stream = session.channel.stream_in
        while message := messages.take_message(stream, messages.MAX_CLIENT_MESSAGE_BYTES):
            if session.phase is not Phase.GREETING or not isinstance(message, messages.Hello):
                raise ProtocolError("a message came out of turn")
            self._greet(session, message)

    def _greet(self, session: Session, hello: messages.Hello) -> None:
        if hello.protocol != messages.PROTOCOL_VERSION:
            raise WingmirrorError(
                f"the server speaks protocol version {messages.PROTOCOL_VERSION} and this client "
                f"version {hello.protocol}: install the same Wingmirror release on both"
            )
        if hello.game != self.world.game.name:
            raise WingmirrorError(
                f"the server runs the game {self.world.game.name!r}: join with that game"
            )
        session.name = messages.checked_name(hello.name)
        if sum(s.phase is not Phase.GREETING for s in self.sessions) >= self.settings.max_players:
            raise WingmirrorError(
                f"the server is full (it takes {self.settings.max_players}): try again later"
            )
        session.channel.stream_out += self._welcome
        session.phase = Phase.LOADING
        session.deadline_tick = self.world.tick + self.settings.loading_ticks

    def _read_datagrams(self, session: Session) -> None:
        datagrams = session.channel.datagrams_in[-self.settings.packets_per_tick :]
        session.channel.datagrams_in.clear()
        if session.phase is Phase.GREETING:
            return
        for data in datagrams:
            packet = messages.read_input_packet(data)
            if session.phase is Phase.LOADING:
                self._admit(session)
            if session.read(packet, self.world.tick + 1):
                self._replication.acknowledge(session, packet.ack, packet.ack_bits)

    def _admit(self, session: Session) -> None:
        self._embody(session)
        taken = {player.slot for player in self.players}
        session.slot = next(slot for slot in count() if slot not in taken)
        self._replication.interest.open(session.slot)
        session.phase = Phase.PLAYING
        log.info("%s joined", session.name)
