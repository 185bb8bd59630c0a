"""Snapshots: from the world's columns to one datagram for each client whose turn it is."""

from itertools import compress

import numpy as np

from wingmirror.columns import Ints
from wingmirror.server.bodies import Bodies, Desk, Viewers, write_bodies
from wingmirror.server.exact import Exact, choose_exact
from wingmirror.server.figures import Tally
from wingmirror.server.interest import Interest
from wingmirror.server.session import Sent, Session
from wingmirror.server.settings import ServerSettings
from wingmirror.server.table import Table
from wingmirror.wire import mail, messages
from wingmirror.wire.baselines import Baselines
from wingmirror.wire.channel import MAX_DATAGRAM_BYTES
from wingmirror.wire.rows import Layout
from wingmirror.world.time import DT, SNAPSHOT_INTERVAL_TICKS, TICK_RATE
from wingmirror.world.world import World

# The most that a snapshot takes beside its body and exact states, and that each of those takes.
HEADER_BYTES = 56
STATE_BYTES = 13 * 4
EXACT_BYTES = STATE_BYTES + 3
# However narrow a link, a body has room for the player's own rows and a few more.
LEAST_BODY_BYTES = 160
# A second of all that moves in a large city.
BASELINE_ROWS = 1 << 16


class Replication:
    def __init__(self, world: World, settings: ServerSettings, tally: Tally) -> None:
        self._world = world
        self._tally = tally
        self._settings = settings
        self.table = Table(Layout(world.game))
        self.interest = Interest(self.table, settings)
        self._baselines = Baselines(self.table.layout.width, BASELINE_ROWS)
        self._desk, self._loads = Desk.room(0, 0), np.zeros(0, np.int64)

    def acknowledge(self, session: Session, newest: int, bits: int) -> None:
        # A client never stores a snapshot older than its newest, so all up to that are settled.
        waiting, throttle = session.unacknowledged, session.throttle
        while waiting and waiting[0].tick <= newest:
            sent = waiting.popleft()
            age = (newest - sent.tick) // SNAPSHOT_INTERVAL_TICKS
            arrived = not age or bits >> age - 1 & 1 == 1
            if not age:
                throttle.acknowledged(self._world.tick - sent.tick)
            # Of an older one the bits say nothing.
            if age <= messages.ACK_BITS:
                throttle.settled(sent.size, arrived)
                if arrived:
                    self._tally.snapshots_acked += 1
                    self.interest.acknowledge(session.slot, sent.tick, sent.loads)
                else:
                    self._tally.snapshots_lost += 1

    def send(self, turn: list[Session], *, halved: bool = False) -> None:
        """Call once a tick, after the step and its capture, with the clients whose turn it is."""
        table, tick = self.table, self._world.tick
        if not turn:
            return
        slots = np.array([session.slot for session in turn])
        characters = np.array([session.character for session in turn])
        # Those that miss their turn are looked out for too, or what changed in it would be lost.
        self.interest.look(tick, slots, table.anchors(characters))
        sizes = np.array([0 if each.is_away else each.throttle.room() for each in turn])
        if halved:
            sizes[(slots + tick) // SNAPSHOT_INTERVAL_TICKS % 2 == 0] = 0
        if served := list(compress(turn, sizes.tolist())):
            self._serve(served, sizes[sizes > 0])

    def _serve(self, sessions: list[Session], sizes: Ints) -> None:
        table, tick = self.table, self._world.tick
        letters = [each.mailbox.outgoing() for each in sessions]
        slots, characters, replays = np.array(
            [
                [each.slot for each in sessions],
                [each.character for each in sessions],
                [each.replay_ticks for each in sessions],
            ]
        )
        horizons = (np.minimum(replays, TICK_RATE) + SNAPSHOT_INTERVAL_TICKS) * DT
        most = min(self._settings.exact_bodies, MAX_DATAGRAM_BYTES // EXACT_BYTES)
        exact = choose_exact(table, self.interest.pairs, slots, characters, horizons, most)
        narrow = sizes < MAX_DATAGRAM_BYTES
        np.minimum(exact.counts, sizes // (2 * EXACT_BYTES), out=exact.counts, where=narrow)
        taken = EXACT_BYTES * exact.counts
        if any(letters):
            taken += [mail.size_of(each) for each in letters]
        rooms = 2 * np.minimum(
            np.maximum(sizes - HEADER_BYTES - taken, LEAST_BODY_BYTES),
            MAX_DATAGRAM_BYTES - HEADER_BYTES - taken,
        )
        bodies = self._write(Viewers(slots, characters, horizons, np.maximum(rooms, 0)), exact)

        exact_ids = exact.ids[np.arange(exact.ids.shape[1]) < exact.counts[:, None]]
        numbers, states = exact_ids.tolist(), table.states[exact_ids].astype("<f4").tobytes()
        loads, data = bodies.loads[: bodies.facts[-1, -1]].copy(), bodies.data.data.cast("B")
        first_byte = first_load = first = 0
        for session, letter, count, (size, listed, complete, last_load) in zip(
            sessions, letters, exact.counts.tolist(), bodies.facts.tolist(), strict=True
        ):
            last = first + count
            snapshot = messages.Snapshot(
                tick,
                session.character,
                session.echo,
                tick - session.echo_tick,
                round(session.loss * 1000),
                complete > 0,
                numbers[first:last],
                states[STATE_BYTES * first : STATE_BYTES * last],
                listed,
                bytes(data[first_byte : first_byte + size]),
            )
            session.mailbox.fill(snapshot, letter)
            session.channel.datagrams_out.append(datagram := messages.encode(snapshot))
            session.throttle.spend(len(datagram))
            session.echo_was_sent = True
            session.unacknowledged.append(Sent(tick, loads[first_load:last_load], len(datagram)))
            first_byte, first_load, first = first_byte + MAX_DATAGRAM_BYTES, last_load, last
        self._tally.snapshots_sent += len(sessions)

    def _write(self, viewers: Viewers, exact: Exact) -> Bodies:
        table, tick, count = self.table, self._world.tick, len(viewers.slots)
        if table.capacity > len(self._desk.carried):
            self._desk = Desk.room(table.capacity, table.layout.width)
        # An entry takes a byte at least, and an exact state many.
        data = np.empty((count, MAX_DATAGRAM_BYTES), np.uint8)
        if data.size > len(self._loads):
            self._loads = np.empty(2 * data.size, np.int64)
        bodies = Bodies(data, np.empty((count, 4), np.int64), self._loads)
        write_bodies(
            bodies,
            self._desk,
            tick,
            viewers,
            exact,
            table.columns,
            self.interest.pairs,
            self._baselines.stored,
            table.layout.veils,
        )
        carried = self._desk.carried.nonzero()[0]
        self._desk.carried[carried] = False
        self._baselines.add(tick, carried, table.rows.take(carried, axis=0))
        return bodies
