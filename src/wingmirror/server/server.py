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
from wingmirror.wire.declarations import fingerprint
from wingmirror.wire.inputs import InputCodec
from wingmirror.world.game import Game, Levels
from wingmirror.world.time import DT, SNAPSHOT_INTERVAL_TICKS
from wingmirror.world.world import World

log = logging.getLogger("wingmirror.server")


class Server:
    def __init__(
        self,
        game: Game,
        level: Any = None,
        *,
        seed: int = 0,
        secret: bytes = b"",
        start_tick: int = 0,
        settings: ServerSettings = ServerSettings(),  # noqa: B008 - frozen
    ) -> None:
        if not 0 <= start_tick < messages.MAX_TICK // 2:
            raise WingmirrorError(f"cannot start at tick {start_tick}: give 0 to 2**45")
        if isinstance(level, Game):
            raise WingmirrorError("a game was given in place of a level: name it, as game=GAME")
        if level is None:
            level = game.levels.default()
        elif not isinstance(game.level, Levels):
            raise WingmirrorError(f"{game.name} has its one level built in: give it no other")
        self.settings = settings
        self.world = World(game, level, seed=seed, secret=secret, tick=start_tick)
        self.sessions: list[Session] = []
        self._welcome = messages.framed(messages.Welcome(game.levels.pack(level)))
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
        for session in list(self.sessions):
            self._serve(session)
        # The game's own code runs outside `_serve`, so that its mistakes are not blamed on clients.
        # A lost character is replaced before a newcomer can take its id.
        self._replace_lost_characters()
        for session in self.sessions:
            if session.phase is Phase.LOADING and session.sequence:
                self._admit(session)
                self._replace_lost_characters()
        self._answer_requests()
        tick = self.world.tick + 1
        inputs = {player.character: player.inputs.take(tick) for player in self.players}
        views = {p.character: view for p in self.players if (view := p.inputs.take_view(tick))}
        self.world.step(inputs, views)
        self._replace_lost_characters()
        self._post_events()
        players = self.players
        self._replication.send(
            [player for player in players if (player.slot - tick) % SNAPSHOT_INTERVAL_TICKS == 0]
        )

    def stop(self, reason: str) -> None:
        for session in list(self.sessions):
            self.dismiss(session, reason)

    def dismiss(
        self, session: Session, reason: str, declaration: dict[str, str] | None = None
    ) -> None:
        """End a session, unless it has ended, and tell its client why."""
        if session not in self.sessions:
            return
        session.say_goodbye(reason, declaration)
        self.sessions.remove(session)
        if session.phase is Phase.PLAYING:
            log.info("%s left", session.name)
            if (character := self.world.players.get(session.character)) is not None:
                self.world.game.leave(self.world, character)
                if self.world.get(character.id) is character:
                    self.world.despawn(character.id)

    def _answer_requests(self) -> None:
        world = self.world
        for player in self.players:
            for request in player.requests:
                world.game.requests[type(request)](world, world[player.character], request)
                self._replace_lost_characters()
            player.requests.clear()

    def _post_events(self) -> None:
        outbox = self.world.outbox
        for player in self.players if outbox else ():
            character, waiting = self.world[player.character], player.mailbox.unacknowledged
            waiting.extend(event for to, event in outbox if to is None or to is character)
            if len(waiting) > self.settings.most_unacknowledged_events:
                # It is dismissed when it is next served, by which time the outbox is empty.
                player.channel.lost = (
                    "this client fell too far behind the game's events: join again"
                )
        outbox.clear()

    def _replace_lost_characters(self) -> None:
        """Give a new character to each player whose own was despawned."""
        for player in [p for p in self.players if p.character not in self.world.players]:
            self._embody(player)
            self._replication.interest.resend(player.slot, self.world.tick)

    def _embody(self, session: Session) -> None:
        world = self.world
        number = world.game.join(world, session.name)
        character = world.get(number) if isinstance(number, int) else None
        if character is None or character.is_player or not character.spec.has_body:
            raise WingmirrorError(
                f"the game's join returned {number!r}: return the id of a new entity with a body"
            )
        session.character = number
        world.mark_player(character)
        if session.at is not None:
            world.teleport((character.carrier or character).id, session.at)
        world.game.joined(world, character, session.name)

    def _serve(self, session: Session) -> None:
        """Read what a client has sent, and dismiss it if that is not allowed."""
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
        while not session.channel.closing and (
            message := messages.take_message(stream, messages.MAX_CLIENT_MESSAGE_BYTES)
        ):
            if session.phase is not Phase.GREETING or not isinstance(message, messages.Hello):
                raise ProtocolError("a message came out of turn")
            self._greet(session, message)

    def _greet(self, session: Session, hello: messages.Hello) -> None:
        if hello.protocol != messages.PROTOCOL_VERSION:
            raise WingmirrorError(
                f"the server speaks protocol version {messages.PROTOCOL_VERSION} and this client "
                f"version {hello.protocol}: install the same Wingmirror release on both"
            )
        declaration = self.world.game.declaration
        if hello.game != fingerprint(declaration):
            self.dismiss(session, "the server runs another game", declaration)
            return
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
        rate = self.settings.requests_per_second
        session.request_allowance = min(session.request_allowance + rate * DT, rate)
        for data in datagrams:
            packet = messages.read_input_packet(data)
            if session.read(packet, self.world.tick + 1):
                self._replication.acknowledge(session, packet.ack, packet.ack_bits)
                for request in session.mailbox.read(packet, int(session.request_allowance)):
                    session.requests.append(self.world.game.request_catalogue.decode(request))
                    session.request_allowance -= 1

    def _admit(self, session: Session) -> None:
        self._embody(session)
        taken = {player.slot for player in self.players}
        session.slot = next(slot for slot in count() if slot not in taken)
        self._replication.interest.open(session.slot)
        session.phase = Phase.PLAYING
        log.info("%s joined", session.name)
