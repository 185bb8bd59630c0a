"""The server: it owns the world, takes in clients' bytes, and gives them snapshots.

It does no I/O and reads no clock, so the same code runs over QUIC and, repeatably, in a `Match`.
`Server.step` is one tick.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from wingmirror.engine.kernels import load_kernels
from wingmirror.engine.protocol import messages
from wingmirror.engine.protocol.channel import Channel
from wingmirror.engine.protocol.inputs import InputCodec
from wingmirror.engine.protocol.rows import RowLayout
from wingmirror.engine.server.admission import Admission
from wingmirror.engine.server.capture import EntityTable
from wingmirror.engine.server.checkpoints import Checkpoints
from wingmirror.engine.server.command_executor import NOBODY, CommandExecutor
from wingmirror.engine.server.commands import HandleRequest, Join, Reset, Shed, StepWorld
from wingmirror.engine.server.event_queues import queue_events, send_bundles
from wingmirror.engine.server.input_buffer import take_inputs
from wingmirror.engine.server.pacing import LoadShedder
from wingmirror.engine.server.packet_reader import PacketReader
from wingmirror.engine.server.roster import Roster, Totals, log
from wingmirror.engine.server.save_file import SaveFile
from wingmirror.engine.server.session import Phase, RequestLimit, Session
from wingmirror.engine.server.settings import ServerSettings
from wingmirror.engine.server.snapshot_sender import SnapshotSender
from wingmirror.engine.sim.entity import Entity
from wingmirror.engine.sim.game import Game, Levels
from wingmirror.engine.sim.store import Store
from wingmirror.engine.sim.world import World
from wingmirror.errors import WingmirrorError


class Server:
    """The authoritative end of a game. `serve` and `Match` make one."""

    def __init__(
        self,
        game: Game,
        level: Any = None,
        *,
        seed: int = 0,
        secret: bytes = b"",
        start_tick: int = 0,
        settings: ServerSettings = ServerSettings(),  # noqa: B008 - frozen
        admission: Admission | None = None,
        contain_faults: bool = False,
        save: SaveFile | None = None,
    ) -> None:
        """With `contain_faults`, an exception over one client is logged, and drops that client."""
        if not 0 <= start_tick < messages.MAX_TICK // 2:
            raise WingmirrorError(f"cannot start at tick {start_tick}: give 0 to 2**45")
        if not isinstance(settings, ServerSettings):
            raise WingmirrorError(f"{settings!r:.40} is not for a server: give ServerSettings")
        if isinstance(level, Game):
            raise WingmirrorError("a game was given in place of a level: name it, as game=GAME")
        if level is None:
            level = game.levels.default()
        elif not isinstance(game.level, Levels):
            raise WingmirrorError(f"{game.name} has its one level built in: give it no other")
        load_kernels()
        self.settings, self.admission = settings, admission or Admission()
        # With the game and the level, these are all that it takes to make this world again.
        self.seed, self.secret = seed, secret
        store = Store(None if save is None else save.entries)
        self.world = World(game, level, seed=seed, secret=secret, tick=start_tick, store=store)
        self.executor = CommandExecutor(self.world, contain_faults=contain_faults)
        self.checkpoints = save and Checkpoints(self.executor, save)
        self._codec = InputCodec(game.input, game.sharing.fields)
        self.roster = Roster(self.executor, self.admission, self._codec, settings)
        self.sessions, self.packed_level = self.roster.sessions, self.roster.level
        self.entity_table = EntityTable(RowLayout(game))
        self.snapshots = SnapshotSender(
            self.entity_table, self.roster, self._codec, settings, start_tick
        )
        self.roster.before_slot_is_taken = self.snapshots.finish
        self._reader = PacketReader(
            self.world, self.roster, settings, contain_faults=contain_faults
        )
        self._shedder = LoadShedder(settings)
        # Each is called in every tick, once the world has been stepped. It may call `act`.
        self.after_step: list[Callable[[], None]] = []
        # Each is called when the server stops, after its players have left and before the save.
        self.after_stop: list[Callable[[], None]] = []
        # Each is called in every tick, once the world is captured as the snapshots will show it.
        self.after_capture: list[Callable[[], None]] = []

    @property
    def players(self) -> list[Session]:
        """The sessions that have a character in play, whether or not their link is up."""
        playing = Phase.PLAYING
        return [session for session in self.sessions if session.phase is playing]

    def totals(self) -> Totals:
        """Return the counts of packets and players since the server started."""
        totals = replace(self.roster.totals, refusals=self.roster.totals.refusals.copy())
        for session in self.roster.admitted:
            totals.add(session.connection)
        return totals

    def accept(self, channel: Channel, at: tuple[float, float] | None = None) -> Session:
        """Start a session for a new connection. Its character will start `at` a point, if given."""
        tick, steps = self.world.tick, self._codec.neutral
        requests = RequestLimit(self.settings, tick)
        session = Session(channel, steps, tick, tick + self.settings.greeting_ticks, requests, at)
        self.sessions.append(session)
        return session

    def step(self) -> None:
        """Run one tick."""
        # 1. Read what the clients have sent: hellos, inputs, acknowledgements and requests.
        headers = self._reader.read()
        self._start_new_players()
        self._answer_requests()
        self.world.lap("sessions")
        # 2. Step the world, with each player's input for this tick.
        self._step_world()
        self._replace_lost_characters()
        for call in self.after_step:
            call()
            self._replace_lost_characters()
        if self.checkpoints:
            self.checkpoints.tick()
            self.world.lap("save")
        self._queue_events()
        # 3. Capture what has changed, once the last tick's snapshots are written.
        self.snapshots.finish()
        self.entity_table.capture(self.world, self.executor.take_changed())
        for call in self.after_capture:
            call()
        # 4. Send snapshots to half of the players, and the level to those who are joining.
        players = self.players
        half_rate = self._shedder.halves_snapshots
        self.snapshots.send(self.world.tick, players, headers, half_rate=half_rate)
        send_bundles(players, self.world.tick)
        self._send_levels()
        self.world.lap("snapshots")

    def act(self, action: object) -> Any:
        """Carry out one of the game's actions, and return what its handler returns.

        Unlike a change made straight to the world, an action is in the recording, which so still
        verifies.
        """
        return self.executor.act(action)

    def note_tick_time(self, seconds: float) -> None:
        """Take in how long the last tick took, so that an overloaded server can do less."""
        self._shedder.note(seconds)
        if self.checkpoints:
            self.checkpoints.note_tick_time(seconds)
        if (share := self._shedder.share) != self.world.ambient_share:
            self.executor.apply(Shed(share))
            extra = {"event": "shed", "share": share}
            log.info("keeping %d %% of the ambient life", round(share * 100), extra=extra)

    def reset(self) -> None:
        """Put the level back as it started. The players stay."""
        self.executor.apply(Reset())
        self._replace_lost_characters()
        log.info("the level was reset", extra={"event": "reset"})

    def stop(self, reason: str) -> None:
        """End every session, and tell the clients why."""
        self.snapshots.finish()
        for session in list(self.sessions):
            self.dismiss(session, reason)
        for call in self.after_stop:
            call()

    def save_now(self) -> None:
        """Make a checkpoint, if there is a save."""
        if self.checkpoints:
            self.checkpoints.make()

    def close_save(self) -> None:
        """Write the save for the last time, if there is one, and let another server open it."""
        if self.checkpoints:
            self.checkpoints.close()

    def dismiss(self, session: Session, reason: str) -> None:
        """End a session, unless it has ended, and tell its client why."""
        self.roster.dismiss(session, reason)

    def _start_new_players(self) -> None:
        """Bring into play each client whose first input packet shows that it has the level."""
        # A lost character is replaced before a newcomer can take its id.
        self._replace_lost_characters()
        loading = Phase.LOADING
        for session in [
            each
            for each in self.sessions
            if each.phase is loading and each.connection.inputs.sequence
        ]:
            self._start_playing(session)
            self._replace_lost_characters()

    def _start_playing(self, session: Session) -> None:
        self.snapshots.open(session.slot)
        session.phase, session.level_transfer = Phase.PLAYING, None
        if session.character == NOBODY:
            self.roster.joined(session)
            self._spawn_character(session)
        else:
            self.roster.resumed(session)

    def _spawn_character(self, session: Session) -> None:
        self.executor.apply(Join(session.name, session.at, session.player_id))
        session.character = self.executor.newcomer
        self.roster.drop_if_faulted(session)

    def _replace_lost_characters(self) -> None:
        """Give a new character to each player whose own was despawned."""
        characters = self.world.players
        lost = [each for each in self.sessions if each.character not in characters]
        for session in lost:
            session.character = NOBODY
        for player in [each for each in lost if each.phase is Phase.PLAYING]:
            self._spawn_character(player)
            self.snapshots.resend(player.slot, self.world.tick)

    def _answer_requests(self) -> None:
        asking = [each for each in self.sessions if each.requests and each.phase is Phase.PLAYING]
        for player in asking:
            while player.requests and not player.channel.closing:
                self.executor.apply(HandleRequest(player.character, player.requests.popleft()))
                self.roster.drop_if_faulted(player)
                self._replace_lost_characters()

    def _step_world(self) -> None:
        """Take each player's input for the next tick from its buffer, and step the world."""
        tick, players, roster = self.world.tick + 1, self.players, self.roster
        slots = [each.slot for each in players]
        for index, steps in take_inputs(roster.input_buffers, roster.connections, slots, tick):
            players[index].steps = steps
        inputs = {each.character: each.steps for each in players}
        views = {each.character: each.views.pop(tick) for each in players if tick in each.views}
        self.executor.apply(StepWorld(inputs, views))
        by_character = dict(zip(inputs, players, strict=True)) if self.executor.faults else {}
        for character, fault in self.executor.faults.items():
            self.roster.drop(by_character[character], fault)

    def _queue_events(self) -> None:
        """Move the events that the game has sent into each player's reliable messages."""
        outbox, settings = self.world.outbox, self.settings
        if not outbox:
            return
        by_character: dict[Entity | None, list[bytes]] = {
            self.world.get(player.character): [] for player in self.players
        }
        for to, event in outbox:
            for events in by_character.values() if to is None else [by_character.get(to, [])]:
                events.append(event)
        for player in self.players:
            if events := by_character[self.world.get(player.character)]:
                queue_events(player, events, self.world.tick, settings)
        outbox.clear()

    def _send_levels(self) -> None:
        """Share a tick's chunks among the clients that are loading, who take turns to go first."""
        loading = [
            (each.channel, each.level_transfer)
            for each in self.sessions
            if each.level_transfer and not each.is_away
        ]
        left, first = self.settings.level_pieces_per_tick, self.world.tick % max(len(loading), 1)
        for channel, transfer in loading[first:] + loading[:first]:
            datagrams = transfer.due(self.world.tick, left)
            channel.datagrams_out += datagrams
            left -= len(datagrams)
