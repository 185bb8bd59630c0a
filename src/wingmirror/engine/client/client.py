"""The client: it takes the player's input, bytes and the time, and gives bytes and frames.

It does no I/O and reads no clock, so the same code runs over QUIC and, repeatably, in a `Match`.
`Client._play` is one frame of play.
"""

from collections import deque
from collections.abc import Callable
from math import ceil
from typing import Any, get_args

from wingmirror.engine.client.aim import drawn_times, ray_as_drawn
from wingmirror.engine.client.clock_sync import SEND_TIMES, Clock
from wingmirror.engine.client.frame import Frame, make_frame
from wingmirror.engine.client.handshake import Handshake
from wingmirror.engine.client.reconciliation import Reconciler
from wingmirror.engine.client.replica import Replica
from wingmirror.engine.client.settings import ClientSettings, Remotes, check_input_delay
from wingmirror.engine.client.stats import Stats
from wingmirror.engine.kernels import load_kernels
from wingmirror.engine.physics.shapes import EVERYTHING
from wingmirror.engine.physics.space import Hit
from wingmirror.engine.protocol import bundles, chunked_transfer, messages
from wingmirror.engine.protocol.channel import REDIAL_AFTER, Channel
from wingmirror.engine.protocol.handshake import Credentials
from wingmirror.engine.protocol.inputs import MAX_SHARED_TICKS, InputCodec
from wingmirror.engine.protocol.names import checked_name
from wingmirror.engine.protocol.reliable_messages import Backlog, ReliableMessages
from wingmirror.engine.sim.game import Game
from wingmirror.engine.sim.lag_compensation import Ray
from wingmirror.engine.sim.time import DT, TICK_RATE
from wingmirror.engine.sim.world import Effect, World
from wingmirror.errors import ProtocolError, WingmirrorError
from wingmirror.vectors import Vec

# A frame of several ticks sends them together, so the first leaves late and the clock allows for
# that. A frame that is longer than the usual one by more ticks than this is only a hitch.
HITCH_TICKS = 7
# A slow client's next packet would come too late to make up for a lost one, so it sends a copy for
# each tick of its frame, up to this many. Leading by more would only make its frames slower.
MOST_COPIES = 3
# Seconds. A longer wait between two frames counts as this long.
LONGEST_FRAME = 10.0
# The most requests that wait for the server, and the most events that wait to be taken: past
# that, the oldest event is forgotten.
MESSAGES_KEPT = 4096
REQUEST_BYTES_KEPT = 4 << 20


class Client:
    """One player's end of a game. `connect` and `Match.join` make one."""

    def __init__(
        self,
        game: Game,
        channel: Channel,
        name: str,
        *,
        remotes: Remotes = "predicted",
        settings: ClientSettings | None = None,
        credentials: Credentials | None = None,
    ) -> None:
        if remotes not in get_args(Remotes):
            raise WingmirrorError(f"remotes cannot be {remotes!r}: give predicted or interpolated")
        if not isinstance(settings := settings or ClientSettings(), ClientSettings):
            raise WingmirrorError(f"settings cannot be {settings!r}: give a ClientSettings(...)")
        self.name = checked_name(name)
        self.remotes = remotes
        self.stats = Stats()
        # True from the first snapshot on.
        self.ready = False
        # Why the connection is over, as one line.
        self.ended: str | None = None
        self.character = -1
        # Each is called when a tick has been predicted for the first time.
        self.on_tick: list[Callable[[], None]] = []
        self._game, self._channel, self._settings = game, channel, settings
        self._codec = InputCodec(game.input, game.sharing.fields)
        self._input = game.input()
        self._press_counts = dict.fromkeys(self._codec.presses, 0)
        self._steps = self._codec.to_steps(self._input, self._press_counts)
        self._clock = Clock(settings)
        self._reliable = ReliableMessages()
        # The time that has been played, in ticks, which is the clock of the messages.
        self._played_ticks = 0.0
        self._events: deque[Any] = deque(maxlen=MESSAGES_KEPT)
        self._reconciler: Reconciler | None = None
        self._now = self._sent_at = -float("inf")
        # The newest input's tick in each packet, by sequence number, and in the newest echoed.
        self._sequence = 0
        self._packets: dict[int, int] = {}
        self._echoed = 0
        self._input_delay_ticks = settings.input_delay_ticks
        self._handshake = Handshake(game, channel, self.name, credentials or Credentials())

    @property
    def progress(self) -> float:
        """The share of the level that has arrived. At 1 it is being built, until `ready`."""
        return self._handshake.progress

    @property
    def reconnecting(self) -> bool:
        """Whether the server has gone silent, and is being dialled again."""
        channel = self._channel
        return self.ended is None and bool(channel.hello_again) and channel.silence >= REDIAL_AFTER

    @property
    def _playing(self) -> Reconciler:
        if self._reconciler is None:
            raise WingmirrorError("the level has not arrived yet: wait until the client is ready")
        return self._reconciler

    @property
    def world(self) -> World:
        """The twins, under the server's ids."""
        return self._playing.world

    @property
    def replica(self) -> Replica:
        """What the server last said, to be read only."""
        return self._playing.replica

    @property
    def tick(self) -> int:
        """The latest tick predicted."""
        return self.world.tick

    @property
    def controlled(self) -> int | None:
        """The id of what the input moves."""
        twin = self._reconciler and self._reconciler.controlled
        return twin.id if twin else None

    @property
    def input(self) -> Any:
        """The input, held until it is replaced. A press counts as it turns true, at any time."""
        return self._input

    @input.setter
    def input(self, value: Any) -> None:
        if not isinstance(value, self._game.input):
            raise WingmirrorError(
                f"{value!r} is not this game's input: give a {self._game.input.__name__}(...)"
            )
        for name in self._press_counts:
            if getattr(value, name) and not getattr(self._input, name):
                self._press_counts[name] += 1
                if name in self._game.aimed_presses and (reconciler := self._reconciler):
                    reconciler.predictor.aimed_at = drawn_times(self.world, reconciler.timelines)
        self._input, self._steps = value, self._codec.to_steps(value, self._press_counts)

    @property
    def input_delay_ticks(self) -> int:
        """How many ticks after it is given each input acts. It may be changed at any time."""
        return self._input_delay_ticks

    @input_delay_ticks.setter
    def input_delay_ticks(self, ticks: int) -> None:
        check_input_delay(ticks)
        self._input_delay_ticks = ticks

    def frame(self) -> Frame:
        """Return what to draw, as of the last update."""
        reconciler = self._playing
        return make_frame(reconciler.world, reconciler.replica, reconciler.timelines)

    def ray(
        self, origin: Vec, direction: Vec, limit: float, layers: int = EVERYTHING
    ) -> Hit | None:
        """Cast a ray through what is drawn now, except the player's character."""
        ray = Ray(origin, direction, limit)
        return ray_as_drawn(self.world, self.frame(), ray, layers, skip=self.character)

    def take_effects(self) -> list[Effect]:
        """Return what predicted systems have emitted since the last call, each thing once."""
        effects = self._playing.predictor.effects
        return [effects.popleft() for _ in range(len(effects))]

    def take_events(self) -> list[Any]:
        """Return the events that the server has sent since the last call, in order."""
        return [self._events.popleft() for _ in range(len(self._events))]

    @property
    def backlog(self) -> Backlog:
        """The reliable requests that the server has yet to take: `messages`, `bytes`, `seconds`."""
        return self._reliable.backlog(self._played_ticks)

    def request(self, request: object, *, reliable: bool = True) -> None:
        """Ask the server for something. Reliable requests arrive once each, and in order."""
        data = self._game.request_registry.encode(request, reliable=reliable)
        count, size, _ = self.backlog
        if reliable and (count >= MESSAGES_KEPT or size + len(data) > REQUEST_BYTES_KEPT):
            raise WingmirrorError(
                f"{count} requests of {size:,} bytes are already on their way: send fewer, or "
                "wait for client.backlog to shrink"
            )
        self._reliable.send(data, self._played_ticks)

    def update(self, now: float) -> None:
        """Do one frame's work, given the time in seconds on any steady clock."""
        if self.ended is not None:
            return
        # Building the level takes long enough to make `now` useless, so play starts a call later.
        reconciler = self._reconciler
        try:
            self.ended = self._handshake.read_stream()
            if reconciler is None and self.ended is None:
                self._load(now)
        except WingmirrorError as error:
            self.ended = f"could not read the server ({messages.inert(str(error))})"
        self.ended = self.ended or self._channel.lost
        if self.ended is not None:
            self._channel.closing = True
        elif reconciler is not None:
            self._play(reconciler, now)
        elif self._reconciler is not None:
            load_kernels()

    def _load(self, now: float) -> None:
        if (packed := self._handshake.fetch_level(now)) is not None:
            world = World(self._game, self._game.levels.unpack(packed), authoritative=False)
            self._reconciler = Reconciler(world, self._codec, self.stats, self._settings)

    def _play(self, reconciler: Reconciler, now: float) -> None:
        """Read snapshots, set the clock, reconcile, predict up to the present, and send inputs."""
        is_first = self._now == -float("inf")
        seconds, self._now = min(max(now - self._now, 0.0), LONGEST_FRAME), now
        self._played_ticks += 0 if is_first else seconds * TICK_RATE
        predictor, replica = reconciler.predictor, reconciler.replica
        expected_tick, input_tick = replica.tick + seconds * TICK_RATE, predictor.input_tick
        snapshot = self._read_snapshots(reconciler)
        if snapshot is not None:
            self._clock.received(snapshot, now)
            self._echoed = self._packets.get(snapshot.echo, self._echoed)
        if self._clock.is_set:
            predictor.input_delay_ticks = self._input_delay_ticks
            self._clock.queue_ticks = self._reliable.queue_ticks
            self._clock.advance(now, seconds, self._input_delay_ticks)
            self.stats.lead_ticks = self._clock.lead_ticks
            if snapshot is not None:
                if not self.ready:
                    # The first frame has all that is known, with no wait for its time.
                    replica.interpolation.skip_ahead(replica.ids.tolist())
                self.character, self.ready = snapshot.character, True
                gap_ticks = replica.tick - expected_tick
                reconciler.reconcile(self.character, self._clock, self.remotes, gap_ticks)
                self.stats.add_sample(self._clock.round_trip, snapshot.loss_per_mille / 1000)
            elif predictor.has_news_of_rivals and self.ready:
                # The last snapshot still holds, but what was predicted from it does not.
                reconciler.reconcile(self.character, self._clock, self.remotes, gap_ticks=0)
            reconciler.advance(self._clock, seconds, self._steps, self._ticked)
        # With no new input, a packet still acknowledges and still keeps the clock set.
        if (ticks := predictor.input_tick - input_tick) or now - self._sent_at > 1.5 * DT:
            is_usual = 1 < ticks <= self._clock.frame_ticks + HITCH_TICKS
            self._send(reconciler, now - (ticks - 1) * DT if is_usual else now, max(ticks, 1))

    def _ticked(self) -> None:
        for call in self.on_tick:
            call()

    def _read_snapshots(self, reconciler: Reconciler) -> messages.Snapshot | None:
        """Store all the snapshots that have arrived in the replica, and return the newest."""
        newest = None
        # Bundles go first, so that their events come out with a snapshot of the same frame.
        for datagram in sorted(
            self._channel.datagrams_in, key=lambda d: not bundles.is_bundle_or_receipt(d)
        ):
            if chunked_transfer.is_chunk_or_receipt(datagram):
                continue
            try:
                if bundles.is_bundle_or_receipt(datagram):
                    self._reliable.receive(datagram, self._played_ticks)
                    self.stats.count_packet(datagram, self._now)
                    continue
                if messages.is_input_news(datagram):
                    self._read_input_news(reconciler, datagram)
                    continue
                snapshot = messages.read_snapshot(datagram)
                shared_inputs = self._codec.read_shared(snapshot.shared_inputs)
                if reconciler.replica.store(snapshot):
                    reconciler.predictor.share(snapshot.tick, shared_inputs)
                    if (players := reconciler.replica.values.take_player_list()) is not None:
                        reconciler.world.entities.profiles.restore(players)
                    newest = snapshot
                    self.stats.snapshots += 1
                    self.stats.count_packet(datagram, self._now)
                    for data in self._reliable.read(snapshot):
                        self._events.append(self._game.event_registry.decode(data))
                        self._game.told(reconciler.world, self._events[-1])
            except ProtocolError:
                self.stats.malformed += 1
        self._channel.datagrams_in.clear()
        return newest

    def _read_input_news(self, reconciler: Reconciler, datagram: bytes) -> None:
        news = messages.read_input_news(datagram)
        inputs = self._codec.read_shared(news.shared_inputs)
        self.stats.count_packet(datagram, self._now)
        if reconciler.replica.tick < news.tick <= reconciler.world.tick + MAX_SHARED_TICKS:
            reconciler.predictor.share(news.tick, inputs)

    def _send(self, reconciler: Reconciler, due_at: float, new_ticks: int) -> None:
        """Send the inputs that the server may still lack, and acknowledge its snapshots."""
        replica, predictor = reconciler.replica, reconciler.predictor
        tick = predictor.input_tick
        self._sequence += 1
        self._sent_at = self._now
        self._clock.sent(self._sequence, due_at)
        self._packets[self._sequence] = tick
        self._packets.pop(self._sequence - SEND_TIMES, None)
        # The server has no use for an input whose tick is past, so it is not repeated. But
        # one that has gone silent may have stalled, and will then read only the last few packets.
        too_late = 0 if self._clock.is_starved else tick - new_ticks - ceil(self._clock.spare_ticks)
        packet = messages.InputPacket(
            self._sequence,
            replica.tick,
            replica.ack_bits,
            max(tick - replica.tick, 0) if self.ready else 0,
            predictor.inputs_after(max(self._echoed, too_late)),
            views=predictor.views_after(self._echoed),
        )
        self._reliable.fill(packet)
        datagrams = [messages.encode_datagram(packet)]
        if self._reliable.is_busy:
            datagrams += self._reliable.due(self._played_ticks, frame_ticks=new_ticks)
        # Bundles may be filling the link already.
        copies = min(self._clock.frame_ticks, MOST_COPIES) if len(datagrams) == 1 else 1
        self._channel.datagrams_out += datagrams
        self._channel.copies = copies
        for datagram in datagrams * copies:
            self.stats.count_packet(datagram, self._now)
