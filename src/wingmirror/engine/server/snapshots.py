"""Snapshots: from the captured world to one datagram for each client whose turn it is.

`_write_snapshot` is the heart of the server's replication, and the place to start reading it. It
is five steps: interest, priority, delta, write and acknowledge. It runs in a kernel, for one client
after another, which `SnapshotSender` runs in every tick.
"""

from typing import NamedTuple, Self

import numpy as np

from wingmirror.columns import copy_into
from wingmirror.engine.kernel_records import Records
from wingmirror.engine.kernels import Bytes1, Flags1, Ints1, Ints2, kernel
from wingmirror.engine.protocol.baselines import (
    MAX_AGE_TICKS,
    StoredRows,
    extrapolate,
    find_row,
)
from wingmirror.engine.protocol.channel import MAX_DATAGRAM_BYTES
from wingmirror.engine.protocol.delta_compression import (
    REMOVED,
    Entries,
    encode,
    set_delta,
    set_removal,
)
from wingmirror.engine.protocol.kernel_msgpack import (
    start_array,
    start_bytes,
    write_bool,
    write_raw_float32,
    write_uint,
)
from wingmirror.engine.protocol.messages import (
    EXACT_STATE_BYTES,
    SNAPSHOT_HEADER_BYTES,
    STATE_BYTES,
)
from wingmirror.engine.protocol.rows import RowFilters, RowLayout, filter_row
from wingmirror.engine.server.acks import SentPackets, note_entity, note_snapshot
from wingmirror.engine.server.capture import EntityColumns
from wingmirror.engine.server.congestion_control import next_budget, spend
from wingmirror.engine.server.connection_state import (
    ConnectionState,
    PacketHeader,
    Uplink,
    process_headers,
)
from wingmirror.engine.server.exact_states import (
    ExactChoice,
    ExactSearch,
    Viewer,
    choose_exact,
    leave_out_unseen,
    measure_awake,
    viewer_of,
)
from wingmirror.engine.server.field_filter import FilterState, apply_mask
from wingmirror.engine.server.interest_management import (
    EXACT_STATE,
    FAR_ROW,
    NO_BASELINE,
    ROW,
    SENT_AT,
    InterestSets,
    Scan,
    Unacknowledged,
    find_unacknowledged,
    is_visible,
    update_views,
)
from wingmirror.engine.server.priority_accumulator import Priorities, fit_to_budget, prioritise
from wingmirror.engine.server.settings import ServerSettings
from wingmirror.engine.server.shared_inputs import (
    SharedInputs,
    choose_rivals,
    write_shared_inputs,
)
from wingmirror.engine.sim.time import SNAPSHOT_INTERVAL_TICKS

# However narrow a link is, a snapshot's body has space for the player's own rows and a few more.
MIN_BODY_BYTES = 160
# The items of a `Snapshot` before its shared inputs, its large values and its reliable messages.
_REQUIRED_ITEMS = 10


class Recipients(NamedTuple):
    """The clients whose turn it is, with an item for each."""

    slots: Ints1
    characters: Ints1
    is_away: Ints1
    # These two are as in `_Client`.
    requests_received: Ints1
    event_bytes: Ints1
    # Where its array of large values ends in `Sources.values`.
    value_ends: Ints1
    # The kernel puts here the bytes that it has written for each, or 0 for no snapshot.
    sizes: Ints1


class Sources(NamedTuple):
    """All that this tick's snapshots are made from."""

    tick: int
    # The input packets that were read for this tick, whose acknowledgements come first.
    headers: Records[PacketHeader]
    # The clients whose interest has yet to be brought up to date.
    scan: Scan
    entities: EntityColumns
    awake: Ints1
    interest: InterestSets
    baselines: StoredRows
    filters: RowFilters
    shared: SharedInputs
    rival_count: int
    field_filter: FilterState
    # Whether the game hides entities.
    hides: bool
    # The encoded arrays of the pieces of large values, end to end, for the clients that have any.
    values: Bytes1


class _Client(NamedTuple):
    """The client that one snapshot is for."""

    viewer: Viewer
    # The most that congestion control lets the snapshot take.
    budget_bytes: int
    # How many of its requests have arrived, and the bytes of the events that are to be appended.
    requests_received: int
    event_bytes: int
    # The rivals whose inputs it is told of, and the bytes that those take.
    rivals: Ints1
    shared_bytes: int
    # Its encoded array of large values, or nothing.
    values: Bytes1


class _Contents(NamedTuple):
    """What one snapshot says of the world. The fields are those of `Snapshot`."""

    complete: bool
    exact_ids: Ints1
    entry_count: int
    body: Bytes1


class Scratch(NamedTuple):
    """Scratch space for the kernel, which can allocate nothing."""

    # These five have an item for each entry of the snapshot that is being written.
    unacknowledged: Unacknowledged
    priorities: Priorities
    entries: Entries
    baseline_rows: Ints2
    baseline_indices: Ints1

    exact_search: ExactSearch
    row: Ints1
    body: Bytes1
    # By id: whether any snapshot of this tick has a delta of it, which makes its row a baseline.
    was_sent: Flags1

    @classmethod
    def allocate(cls, layout: RowLayout, capacity: int, settings: ServerSettings) -> Self:
        entries = Entries.allocate(capacity, layout.width)
        most_exact = min(settings.exact_bodies, MAX_DATAGRAM_BYTES // EXACT_STATE_BYTES)
        return cls(
            unacknowledged=Unacknowledged.allocate(entries.ids),
            priorities=Priorities.allocate(capacity),
            entries=entries,
            baseline_rows=np.zeros((capacity, layout.width), np.int64),
            baseline_indices=np.zeros(capacity, np.int64),
            exact_search=ExactSearch.allocate(layout, capacity, most_exact),
            row=np.zeros(layout.width, np.int64),
            body=np.zeros(MAX_DATAGRAM_BYTES, np.uint8),
            was_sent=np.zeros(capacity, bool),
        )


def _write_snapshot(
    out: Bytes1, client: _Client, connection: ConnectionState, sources: Sources, scratch: Scratch
) -> int:
    """Write one client's snapshot, except its events, and return its size in bytes."""
    viewer, entities, interest = client.viewer, sources.entities, sources.interest
    entries, priorities = scratch.entries, scratch.priorities

    # 1. Interest: of all that the client sees, what has it not acknowledged?
    is_filtered = len(sources.field_filter.masks) > 0
    changed_at = (
        sources.field_filter.changed_at[viewer.slot] if is_filtered else entities.changed_at
    )
    count = find_unacknowledged(scratch.unacknowledged, interest, viewer.slot, changed_at)

    # 2. Priority: which need their exact states, which can be coarse, and which can wait?
    exact = choose_exact(scratch.exact_search, viewer, entities, sources.awake, interest)
    exact, budget_nibbles = _divide_budget(client, exact)
    prioritise(priorities, entries.ids[:count], viewer, exact, entities, interest)

    # 3. Delta: how does each differ from the newest row that the client is known to have?
    _compute_deltas(count, viewer, sources, scratch)

    # 4. Write as many as fit, choosing by priority.
    complete = fit_to_budget(entries, count, priorities, budget_nibbles)
    entry_count, body_bytes = encode(entries, count, scratch.body)
    contents = _Contents(complete, exact.ids, entry_count, scratch.body[:body_bytes])
    size = _write_datagram(out, client, connection.uplink, contents, sources)

    # 5. Acknowledge: remember what it carried, for when the client says that it has arrived.
    _note_entities(connection.sent_packets, count, exact.ids, viewer, interest, scratch)
    note_snapshot(connection.sent_packets, viewer.tick, size + client.event_bytes)
    return size


def _divide_budget(client: _Client, exact: ExactChoice) -> tuple[ExactChoice, int]:
    """Return the exact states that a snapshot has space for, and the nibbles left for its body."""
    taken = SNAPSHOT_HEADER_BYTES + client.event_bytes + client.shared_bytes + len(client.values)
    count = min(len(exact.ids), (MAX_DATAGRAM_BYTES - taken) // EXACT_STATE_BYTES)
    if client.budget_bytes < MAX_DATAGRAM_BYTES:
        # On a congested link they get no more than half.
        count = min(count, client.budget_bytes // (2 * EXACT_STATE_BYTES))
    taken += count * EXACT_STATE_BYTES
    body_bytes = min(max(client.budget_bytes - taken, MIN_BODY_BYTES), MAX_DATAGRAM_BYTES - taken)
    return ExactChoice(exact.ids[:count], exact.simulated_extent), 2 * body_bytes


def _compute_deltas(count: int, viewer: Viewer, sources: Sources, scratch: Scratch) -> None:
    """Make each entry a delta against its baseline, or a removal if the entity is out of view."""
    found, entries, row, filters = (
        scratch.unacknowledged,
        scratch.entries,
        scratch.row,
        sources.filters,
    )
    masks, _, defaults = sources.field_filter
    _fetch_baselines(count, viewer.tick, sources.baselines, scratch)
    for at in range(count):
        number = entries.ids[at]
        if not is_visible(sources.interest, viewer.slot, number):
            set_removal(entries, at)
            continue
        copy_into(row, sources.entities.rows[number, : len(row)])
        filter_row(row, viewer.character, scratch.priorities.is_far[at], filters)
        if mask := masks[viewer.slot, number] if len(masks) else 0:
            apply_mask(row, mask, defaults)
        # All clients share the stored baselines, so filter this one as it was for this client.
        expected, age_ticks = scratch.baseline_rows[at], 0
        if found.baseline_ticks[at] != NO_BASELINE:
            age_ticks = viewer.tick - found.baseline_ticks[at]
            filter_row(expected, viewer.character, found.baseline_is_far[at], filters)
            if mask:
                apply_mask(expected, mask, defaults)
            extrapolate(expected, age_ticks)
        set_delta(entries, at, row, expected, age_ticks)


def _fetch_baselines(count: int, tick: int, baselines: StoredRows, scratch: Scratch) -> None:
    """Copy out each entry's baseline, or zeros if it has none that is recent enough.

    In loops of their own, these reads wait for memory all at once, and not in turn.
    """
    ticks, indices = scratch.unacknowledged.baseline_ticks, scratch.baseline_indices
    for at in range(count):
        if ticks[at] == NO_BASELINE or tick - ticks[at] > MAX_AGE_TICKS:
            ticks[at], indices[at] = NO_BASELINE, 0
        else:
            indices[at] = find_row(baselines, ticks[at], scratch.entries.ids[at])
    for at in range(count):
        copy, row = scratch.baseline_rows[at], baselines.rows[indices[at]]
        has_baseline = ticks[at] != NO_BASELINE
        for column in range(min(len(copy), len(row))):
            copy[column] = row[column] * has_baseline


def _write_datagram(
    out: Bytes1, client: _Client, uplink: Uplink, contents: _Contents, sources: Sources
) -> int:
    """Write the items of a `Snapshot` in order, up to its events, and return their size."""
    tick, exact_ids, body = client.viewer.tick, contents.exact_ids, contents.body
    has_messages = client.event_bytes > 0 or client.requests_received > 0
    optional_items = 2 if len(client.values) else min(len(client.rivals), 1)
    if has_messages:
        optional_items = 5 if client.event_bytes else 3
    at = start_array(out, 0, _REQUIRED_ITEMS + optional_items)
    at = write_uint(out, at, tick)
    at = write_uint(out, at, client.viewer.character)
    at = write_uint(out, at, uplink.echo)
    at = write_uint(out, at, tick - uplink.echo_tick)
    at = write_uint(out, at, round(uplink.loss * 1000))
    at = write_bool(out, at, contents.complete)
    at = start_array(out, at, len(exact_ids))
    for number in exact_ids:
        at = write_uint(out, at, number)
    at = start_bytes(out, at, STATE_BYTES * len(exact_ids))
    for number in exact_ids:
        for value in sources.entities.states[number]:
            at = write_raw_float32(out, at, value)
    at = write_uint(out, at, contents.entry_count)
    at = start_bytes(out, at, len(body))
    at = _append(out, at, body)
    if optional_items:
        at = write_shared_inputs(out, at, sources.shared, client.rivals)
    if optional_items > 1:
        at = _append(out, at, client.values) if len(client.values) else start_array(out, at, 0)
    return write_uint(out, at, client.requests_received) if has_messages else at


def _append(out: Bytes1, at: int, data: Bytes1) -> int:
    copy_into(out[at:], data)
    return at + len(data)


def _note_entities(
    packets: SentPackets,
    count: int,
    exact_ids: Ints1,
    viewer: Viewer,
    interest: InterestSets,
    scratch: Scratch,
) -> None:
    """Note each entity that a snapshot carries, for `process_ack` and for its priority."""
    entries, stamps = scratch.entries, interest.stamps[viewer.slot]
    for at in range(count):
        if entries.sent[at]:
            number = entries.ids[at]
            stamps[number, SENT_AT] = viewer.tick - interest.epoch
            scratch.was_sent[number] |= entries.codes[at] != REMOVED
            note_entity(packets, number, FAR_ROW if scratch.priorities.is_far[at] else ROW)
    for number in exact_ids:
        note_entity(packets, number, EXACT_STATE)


@kernel
def write_snapshots(
    out: Bytes1,
    recipients: Recipients,
    connections: Records[ConnectionState],
    sources: Sources,
    scratch: Scratch,
    half_rate: bool,
) -> int:
    """Write a snapshot for each recipient that is due one, end to end, and return their size."""
    tick, end = sources.tick, 0
    process_headers(sources.headers, connections, sources.interest, tick)
    update_views(sources.interest, sources.scan, sources.entities)
    measure_awake(scratch.exact_search, sources.entities, sources.awake)
    for at in range(len(recipients.slots)):
        slot, character = recipients.slots[at], recipients.characters[at]
        connection, event_bytes = connections[slot], recipients.event_bytes[at]
        budget_bytes = 0 if recipients.is_away[at] else next_budget(connection.send_rate)
        if not budget_bytes or (half_rate and (slot + tick) // SNAPSHOT_INTERVAL_TICKS % 2 == 0):
            continue
        viewer = viewer_of(slot, character, connection.uplink, sources.entities, tick)
        if sources.hides:
            measure_awake(scratch.exact_search, sources.entities, sources.awake)
            leave_out_unseen(scratch.exact_search, sources.awake, sources.interest, slot)
        # A congested link has no room for what is only a help.
        count = sources.rival_count if budget_bytes >= MAX_DATAGRAM_BYTES else 0
        rivals, shared_bytes = choose_rivals(
            sources.shared, count, viewer, sources.entities, sources.interest
        )
        requests = recipients.requests_received[at]
        values = sources.values[
            recipients.value_ends[at - 1] if at else 0 : recipients.value_ends[at]
        ]
        client = _Client(viewer, budget_bytes, requests, event_bytes, rivals, shared_bytes, values)
        size = _write_snapshot(out[end:], client, connection, sources, scratch)
        spend(connection.send_rate, size + event_bytes)
        connection.uplink.echo_was_sent = True
        recipients.sizes[at], end = size, end + size
    return end
