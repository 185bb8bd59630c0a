"""The snapshot sender, which gathers what a tick's snapshots need, and has them written.

The writing is one kernel, which needs no entity and releases the GIL. With a second core it runs in
a thread, on the captured columns, while the server reads and steps the next tick. Until `finish`,
nothing else may change what it uses: the capture, the interest sets and the connections' records.
"""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from time import thread_time
from typing import NamedTuple

import numpy as np

from wingmirror.engine.kernel_records import Records
from wingmirror.engine.kernels import Ints1
from wingmirror.engine.protocol.baselines import (
    Baselines,
)
from wingmirror.engine.protocol.channel import MAX_DATAGRAM_BYTES
from wingmirror.engine.protocol.inputs import InputCodec
from wingmirror.engine.server.capture import EntityTable
from wingmirror.engine.server.connection_state import PacketHeader
from wingmirror.engine.server.field_filter import FieldFilter
from wingmirror.engine.server.interest_management import (
    Interest,
    Scan,
)
from wingmirror.engine.server.roster import Roster
from wingmirror.engine.server.session import Session
from wingmirror.engine.server.settings import ServerSettings
from wingmirror.engine.server.shared_inputs import (
    MOST_NEWS_BYTES,
    News,
    Players,
    SharedInputs,
    find_rivals,
    write_news,
)
from wingmirror.engine.server.snapshots import Recipients, Scratch, Sources, write_snapshots
from wingmirror.engine.server.value_sender import ValueSender, encode_pieces
from wingmirror.engine.server.value_transfer import Piece
from wingmirror.engine.server.visibility import Visibility
from wingmirror.engine.sim.time import SNAPSHOT_INTERVAL_TICKS

# The baselines start with space for a second of all that moves in a large city.
BASELINE_ROWS = 1 << 16


class _Batch(NamedTuple):
    """The snapshots of one tick, between their start and their delivery."""

    tick: int
    sessions: list[Session]
    # For each session: the size of what the kernel writes, and the events that are to follow that.
    sizes: Ints1
    events: list[bytes]
    # The pieces of large values, by the index of the session.
    pieces: dict[int, list[Piece]]


class SnapshotSender:
    """Sends each client its snapshots of the captured world."""

    def __init__(
        self,
        table: EntityTable,
        roster: Roster,
        codec: InputCodec,
        settings: ServerSettings,
        tick: int,
    ) -> None:
        self.interest, world = Interest(table, settings, tick), roster.world
        visible, slots = world.game.visible, settings.max_players
        self._visibility = (
            None if visible is None else Visibility(world, visible, table, settings.forget_radius)
        )
        self._filter = FieldFilter(world, table, slots)
        self._values = ValueSender(world, table, self.interest, self._filter, slots)
        self._table, self._roster, self._settings = table, roster, settings
        self._shared = SharedInputs.allocate(codec, table.layout.radii, settings.max_players)
        self._baselines = Baselines(table.layout.width, BASELINE_ROWS)
        self._scratch = Scratch.allocate(table.layout, 0, settings)
        self._out = np.zeros(settings.max_players * MAX_DATAGRAM_BYTES, np.uint8)
        self._thread: ThreadPoolExecutor | None = None
        # What the thread is writing, and the future of its bytes.
        self._unfinished: tuple[_Batch, Future[bytes]] | None = None
        # The CPU time that the thread has used.
        self.thread_seconds = 0.0

    def start_thread(self) -> None:
        """From now on, write snapshots in a thread, which ends when this object is collected.

        They then reach the channels only at `finish`, which the server calls in the next tick.
        """
        self._thread = ThreadPoolExecutor(1, "snapshots")

    def open(self, slot: int) -> None:
        """Prepare a slot for a new client, which knows of nothing."""
        self.finish()
        self.interest.open(slot)

    def resend(self, slot: int, tick: int) -> None:
        """Send a client all that it sees whole again."""
        self.finish()
        self.interest.resend(slot, tick)

    def send(
        self,
        tick: int,
        players: list[Session],
        headers: Records[PacketHeader],
        *,
        half_rate: bool = False,
    ) -> None:
        """Send to the players whose turn it is. Call this in every tick, after the capture.

        Those in even slots have the even ticks, and the others the odd ones.
        At `half_rate`, which is for an overloaded server, each misses every other turn.
        """
        table, interest = self._table, self.interest
        interest.advance_epoch(tick)
        rival_count = self._share_inputs(tick, players, with_news=not half_rate)
        sessions = [s for s in players if (s.slot - tick) % SNAPSHOT_INTERVAL_TICKS == 0]
        if not (sessions or len(headers)):
            return
        if table.capacity > len(self._scratch.was_sent):
            self._scratch = Scratch.allocate(table.layout, table.capacity, self._settings)
        events = [
            s.reliable.encode_outgoing() if s.reliable.unacknowledged else b"" for s in sessions
        ]
        recipients = _recipients(sessions, events)
        # This is for those that miss their turn too, or they would never hear what changed in it.
        scan = self._update_views(tick, sessions, recipients)
        pieces = self._values.choose(sessions, events)
        sources = Sources(
            tick,
            headers,
            scan,
            table.columns,
            table.awake,
            interest.sets,
            self._baselines.stored,
            table.layout.filters,
            self._shared,
            rival_count,
            self._filter.state,
            self._visibility is not None,
            encode_pieces(pieces, recipients.value_ends),
        )
        batch = _Batch(tick, sessions, recipients.sizes, events, pieces)
        write = partial(self._write, recipients, sources, half_rate)
        if self._thread is None:
            self._deliver(batch, write())
        else:
            self._unfinished = batch, self._thread.submit(self._timed, write)
        while self._visibility is not None and self._visibility.faults:
            self.finish()
            self._roster.drop_or_raise(*self._visibility.faults.pop())

    def _write(self, recipients: Recipients, sources: Sources, half_rate: bool) -> bytes:
        """Return the snapshots end to end, and keep their rows, since any may be acknowledged."""
        scratch, connections = self._scratch, self._roster.connections
        size = write_snapshots(self._out, recipients, connections, sources, scratch, half_rate)
        ids = scratch.was_sent.nonzero()[0]
        scratch.was_sent[ids] = False
        self._baselines.add(sources.tick, ids, self._table.rows.take(ids, axis=0))
        return self._out[:size].tobytes()

    def _timed(self, write: Callable[[], bytes]) -> bytes:
        data = write()
        self.thread_seconds = thread_time()
        return data

    def finish(self, seconds: float | None = None) -> None:
        """Wait for the thread, for so long at most, and put what it has written in the channels."""
        if self._unfinished is not None:
            batch, written = self._unfinished
            if wait([written], seconds).done:
                self._unfinished = None
                self._deliver(batch, written.result())

    def _deliver(self, batch: _Batch, data: bytes) -> None:
        sessions, sizes, start = batch.sessions, batch.sizes.tolist(), 0
        for session, size, ending in zip(sessions, sizes, batch.events, strict=True):
            if size:
                session.channel.datagrams_out.append(data[start : start + size] + ending)
                start += size
        for index, pieces in batch.pieces.items():
            if sizes[index]:
                self._values.sent(sessions[index], batch.tick, pieces)

    def _update_views(self, tick: int, sessions: list[Session], recipients: Recipients) -> Scan:
        """Find which columns and large values each of some clients may now have.

        Those depend on what it sees. In a game that has none to limit, finding that is left to the
        snapshot kernel, as the search that this returns.
        """
        slots, characters = recipients.slots, recipients.characters
        allowed = None if self._visibility is None else self._visibility.allowed(sessions)
        scan = self.interest.plan_scan(tick, slots, characters, allowed)
        if self._filter.is_used or self._table.layout.large_fields:
            scan = self.interest.update(scan)
        if self._filter.is_used:
            self._filter.update(tick, slots, characters, self.interest.sets)
        self._values.update(sessions, slots)
        return scan

    def _share_inputs(self, tick: int, sessions: list[Session], *, with_news: bool) -> int:
        """Find who has changes of input waiting, send any news of them, and return how many."""
        shared, roster, entities = self._shared, self._roster, self._table.columns
        if not len(shared.fields) or len(sessions) < 2:
            return 0
        sessions = [each for each in sessions if each.away_until is None]
        columns = [each.slot for each in sessions], [each.character for each in sessions]
        slots, characters = np.array(columns, np.int64)
        players = Players(slots, characters, roster.input_buffers, roster.connections)
        count = find_rivals(shared, players, entities, tick)
        if with_news and shared.is_sharp[:count].any():
            news = News(tick, count, self._out, np.zeros_like(slots))
            write_news(news, shared, players, entities, self.interest.sets)
            for index in news.sizes.nonzero()[0].tolist():
                datagram = self._out[index * MOST_NEWS_BYTES :][: news.sizes[index]]
                sessions[index].channel.datagrams_out.append(datagram.tobytes())
        return count


def _recipients(sessions: list[Session], events: list[bytes]) -> Recipients:
    columns = [
        [each.slot for each in sessions],
        [each.character for each in sessions],
        [each.away_until is not None for each in sessions],
        [each.reliable.received for each in sessions],
        list(map(len, events)),
        [0] * len(sessions),
        [0] * len(sessions),
    ]
    return Recipients._make(np.array(columns, np.int64))
