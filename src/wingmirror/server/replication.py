"""Snapshots: from the world's columns to one datagram for each client whose turn it is."""

from itertools import accumulate

import numpy as np

from wingmirror.columns import Ints, distinct
from wingmirror.server import budget
from wingmirror.server.exact import choose_exact
from wingmirror.server.figures import Tally
from wingmirror.server.interest import Interest
from wingmirror.server.session import Sent, Session
from wingmirror.server.settings import ServerSettings
from wingmirror.server.table import Table
from wingmirror.wire import mail, messages, nibbles
from wingmirror.wire.baselines import MAX_AGE_TICKS, Baselines
from wingmirror.wire.channel import MAX_DATAGRAM_BYTES
from wingmirror.wire.deltas import Entries, Flags, id_gaps
from wingmirror.wire.rows import OWNER, Layout
from wingmirror.world.ids import MAX_ENTITIES
from wingmirror.world.time import DT, SNAPSHOT_INTERVAL_TICKS, TICK_RATE
from wingmirror.world.world import World

# The most that a snapshot takes beside its body and exact states, and that each of those takes.
HEADER_BYTES = 56
STATE_BYTES = 13 * 4
EXACT_BYTES = STATE_BYTES + 3
# However narrow a link, a body has room for the player's own rows and a few more.
LEAST_BODY_BYTES = 160


class Replication:
    def __init__(self, world: World, settings: ServerSettings, tally: Tally) -> None:
        self._world = world
        self._tally = tally
        self._settings = settings
        self.table = Table(Layout(world.game))
        self.interest = Interest(self.table, settings)
        self._baselines = Baselines(self.table.layout.width)

    def acknowledge(self, session: Session, newest: int, bits: int) -> None:
        # A client never stores a snapshot older than its newest, so all up to that are settled.
        while session.unacknowledged and session.unacknowledged[0].tick <= newest:
            sent = session.unacknowledged.popleft()
            age = (newest - sent.tick) // SNAPSHOT_INTERVAL_TICKS
            arrived = bool((bits << 1 | 1) >> age & 1)
            if age == 0:
                session.throttle.acknowledged(self._world.tick - sent.tick)
            # Of an older one the bits say nothing.
            if age <= messages.ACK_BITS:
                session.throttle.settled(sent.size, arrived)
                self._tally.snapshots_acked += arrived
                self._tally.snapshots_lost += not arrived
            if arrived:
                self.interest.acked[session.slot][sent.ids] = sent.tick
                for number in sent.exact_ids:
                    self.interest.exact_acked[session.slot, number] = sent.tick

    def send(self, turn: list[Session], *, halved: bool = False) -> None:
        """Call once a tick, after the step and its capture, with the clients whose turn it is."""
        table, tick = self.table, self._world.tick
        if not turn:
            return
        slots = np.array([session.slot for session in turn])
        characters = np.array([session.character for session in turn])
        # Those that miss their turn are looked out for too, or what changed in it would be lost.
        viewers, ids = self.interest.owed(tick, slots, table.places(characters))
        sizes = np.array([0 if each.is_away else each.throttle.room() for each in turn])
        if halved:
            sizes[(slots + tick) // SNAPSHOT_INTERVAL_TICKS % 2 == 0] = 0
        if not (served := sizes > 0).all():
            turn = [each for each, is_served in zip(turn, served, strict=True) if is_served]
            slots, characters, sizes = slots[served], characters[served], sizes[served]
            kept = served[viewers]
            viewers, ids = (np.cumsum(served) - 1)[viewers[kept]], ids[kept]
        if turn:
            self._serve(turn, slots, characters, sizes, viewers, ids)

    def _serve(
        self,
        sessions: list[Session],
        slots: Ints,
        characters: Ints,
        sizes: Ints,
        viewers: Ints,
        ids: Ints,
    ) -> None:
        table, interest, tick = self.table, self.interest, self._world.tick
        own = table.anchors(characters)
        replays = np.minimum([session.replay_ticks for session in sessions], TICK_RATE)
        horizons = (replays + SNAPSHOT_INTERVAL_TICKS) * DT
        exact = choose_exact(
            table, interest, slots, characters, horizons, self._settings.exact_bodies
        )
        for i in np.flatnonzero(sizes < MAX_DATAGRAM_BYTES).tolist():
            del exact[i][sizes[i] // (2 * EXACT_BYTES) :]

        entries = self._entries(slots, characters, viewers, ids)
        letters = [session.mailbox.outgoing() for session in sessions]
        taken = [
            EXACT_BYTES * len(e) + mail.size_of(m) for e, m in zip(exact, letters, strict=True)
        ]
        rooms = 2 * np.minimum(
            np.maximum(sizes - HEADER_BYTES - taken, LEAST_BODY_BYTES),
            MAX_DATAGRAM_BYTES - HEADER_BYTES - np.array(taken),
        )
        listed, sent, complete = self._fit(entries, slots, own, exact, rooms)
        bodies = entries.encode(len(sessions), listed, sent)

        viewers, ids = viewers[sent], ids[sent]
        interest.sent_at[slots[viewers], ids] = tick
        carried = distinct(ids)
        self._baselines.add(tick, carried, table.rows[carried])
        cuts = np.searchsorted(viewers, np.arange(len(sessions) + 1)).tolist()
        states = table.states[[n for each in exact for n in each]].astype("<f4").tobytes()
        ends = [0, *accumulate(STATE_BYTES * len(each) for each in exact)]
        for i, session in enumerate(sessions):
            snapshot = messages.Snapshot(
                tick,
                session.character,
                session.echo,
                tick - session.echo_tick,
                round(session.loss * 1000),
                complete[i],
                exact[i],
                states[ends[i] : ends[i + 1]],
                *bodies[i],
            )
            session.mailbox.fill(snapshot, letters[i])
            session.channel.datagrams_out.append(data := messages.encode(snapshot))
            session.throttle.spend(len(data))
            session.echo_was_sent = True
            sent_ids = ids[cuts[i] : cuts[i + 1]]
            session.unacknowledged.append(Sent(tick, sent_ids, exact[i], len(data)))
        self._tally.snapshots_sent += len(sessions)

    def _entries(self, slots: Ints, characters: Ints, viewers: Ints, ids: Ints) -> Entries:
        interest, tick = self.interest, self._world.tick
        table, hide = self.table, self.table.layout.hide
        visible, (flipped_at, _, acked, _) = interest.standing(slots[viewers], ids)
        ages = (tick - acked) * ((acked >= flipped_at) & (tick - acked <= MAX_AGE_TICKS) & visible)
        # Viewers who have one baseline share one delta, unless it could show what one of them owns.
        owners = characters[viewers] + 1
        is_personal = table.rows[ids, OWNER] == owners
        is_personal |= table.handed_over_at[ids] > tick - ages
        keys = (owners * is_personal * MAX_ENTITIES + ids) * (MAX_AGE_TICKS + 1) + ages
        keys, shared = np.unique(keys, return_inverse=True)
        keys, base_ages = np.divmod(keys, MAX_AGE_TICKS + 1)
        owners, subjects = np.divmod(keys, MAX_ENTITIES)
        owners[owners == 0] = -1
        differences = hide(table.rows.take(subjects, axis=0), owners)
        differences -= hide(
            self._baselines.expected(tick, subjects, base_ages), owners, base_ages > 0
        )
        return Entries(viewers, ids, ~visible, ages, differences, shared)

    def _fit(
        self, entries: Entries, slots: Ints, own: Ints, exact: list[list[int]], rooms: Ints
    ) -> tuple[Flags, Flags, list[bool]]:
        """Which entries are listed and which sent, and whose lists are complete."""
        table, interest = self.table, self.interest
        listed, sent = np.ones(len(entries.ids), bool), np.ones(len(entries.ids), bool)
        complete = [True] * len(slots)
        costs = entries.costs + nibbles.lengths(id_gaps(entries.bodies, entries.ids))
        for i in np.flatnonzero(np.bincount(entries.bodies, costs, len(slots)) > rooms).tolist():
            part = slice(*np.searchsorted(entries.bodies, (i, i + 1)))
            ids, removed = entries.ids[part], entries.removed[part]
            sent_at = interest.sent_at[slots[i], ids]
            known = (sent_at >= interest.flipped_at[slots[i], ids]) | removed
            anchors = table.anchors(ids)
            distances = np.hypot(*(table.states[anchors, :2] - table.states[own[i], :2]).T)
            vital = (anchors[:, None] == [own[i], *exact[i]]).any(axis=1) | table.is_everywhere(ids)
            scores = budget.priorities(
                distances * ~removed, self._world.tick - sent_at, known, vital
            )
            listed[part], sent[part], complete[i] = budget.fit(
                ids, entries.costs[part], scores, known, int(rooms[i])
            )
        return listed, sent, complete
