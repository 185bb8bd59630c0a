"""Shared inputs: telling a client what its rivals are about to do.

An input waits in the server's buffer for a few ticks before it acts. A snapshot passes on the
changes that are waiting there, for the rivals in the client's reach and the fields that the game
names in `shares_input`. The client then has that many ticks fewer to guess. Steady inputs cost
nothing.

A sharp change, such as a key going down, does not wait for the client's next snapshot. It goes in
the ticks between them too, as `InputNews`, which saves a tick and makes up for a lost snapshot.
"""

from typing import NamedTuple, Self

import numpy as np

from wingmirror.engine.kernel_records import Records
from wingmirror.engine.kernels import Bytes1, Flags1, Floats1, Floats2, Ints1, kernel
from wingmirror.engine.protocol.inputs import (
    HIGH,
    IS_PRESS,
    LOW,
    MAX_SHARED_TICKS,
    InputCodec,
    has_risen,
)
from wingmirror.engine.protocol.kernel_msgpack import start_array, write_uint
from wingmirror.engine.protocol.rows import KIND
from wingmirror.engine.server.capture import EntityColumns, anchor_of
from wingmirror.engine.server.congestion_control import is_limiting
from wingmirror.engine.server.connection_state import ConnectionState
from wingmirror.engine.server.exact_states import Viewer, viewer_of
from wingmirror.engine.server.input_buffer import InputBuffers
from wingmirror.engine.server.interest_management import InterestSets, is_visible
from wingmirror.engine.sim.prediction_set import SPEED, SPHERE_COLUMNS, gap, measure, reach
from wingmirror.engine.sim.time import SNAPSHOT_INTERVAL_TICKS

# The most changes that are passed on for one rival, and the most bytes in one snapshot for all.
MOST_CHANGES = 4
MOST_BYTES = 200
# The most that the array's head, or a number in it, takes.
_HEAD_BYTES, _NUMBER_BYTES = 3, 5
# The most that `InputNews` takes, with its head and its tick.
MOST_NEWS_BYTES = MOST_BYTES + 10
# A change is sharp if it is a press, or moves a field by at least this share of its range.
SHARP = 0.25


class SharedInputs(NamedTuple):
    """The changes of input that are waiting in this tick, by rival, and scratch space."""

    # The indices of the input's shared fields, and the radius of each kind.
    fields: Ints1
    radii: Floats1
    # For each rival: its character, how many numbers it has, and where their bytes start.
    characters: Ints1
    counts: Ints1
    starts: Ints1
    data: Bytes1
    # Whether any of its changes is sharp.
    is_sharp: Flags1
    # Each rival's sphere, and last the viewer's.
    spheres: Floats2
    # The rivals that were chosen for one viewer, and one rival's input at some tick.
    chosen: Ints1
    values: Ints1

    @classmethod
    def allocate(cls, codec: InputCodec, radii: Floats1, players: int) -> Self:
        fields = np.array(codec.shared_indices, np.int64)
        characters, counts, starts, chosen = np.zeros((4, players + 1), np.int64)
        data = np.zeros(players * MOST_CHANGES * (2 + len(fields)) * _NUMBER_BYTES, np.uint8)
        spheres, values = np.zeros((players + 1, SPHERE_COLUMNS)), np.zeros_like(fields)
        sharp = np.zeros(players + 1, bool)
        return cls(fields, radii, characters, counts, starts, data, sharp, spheres, chosen, values)


class Players(NamedTuple):
    """All who are playing, and their inputs."""

    slots: Ints1
    characters: Ints1
    buffers: InputBuffers
    connections: Records[ConnectionState]


@kernel
def find_rivals(shared: SharedInputs, players: Players, entities: EntityColumns, tick: int) -> int:
    """Encode each player's waiting changes, once in a tick, and return how many have any."""
    count = 0
    for index in range(len(players.slots)):
        shared.characters[count] = character = players.characters[index]
        _encode_changes(shared, count, players.buffers, players.slots[index], tick)
        if shared.counts[count]:
            _measure(shared, count, anchor_of(entities, character), entities)
            count += 1
    return count


def _measure(shared: SharedInputs, index: int, body: int, entities: EntityColumns) -> None:
    measure(shared.spheres[index], entities.states[body], shared.radii[entities.rows[body, KIND]])


def _encode_changes(
    shared: SharedInputs, rival: int, buffers: InputBuffers, slot: int, tick: int
) -> None:
    """Write the character, the ticks ahead and the shared values, for each tick that differs."""
    fields, values, ticks = shared.fields, shared.values, buffers.waiting_ticks[slot]
    for index in range(len(fields)):
        values[index] = buffers.current[slot, fields[index]]
    before, end, changes = buffers.latest[slot], shared.starts[rival], 0
    shared.is_sharp[rival] = False
    for ahead in range(1, MAX_SHARED_TICKS + 1):
        if changes == MOST_CHANGES or ticks[(tick + ahead) % len(ticks)] != tick + ahead:
            break
        steps, differs = buffers.waiting[slot, (tick + ahead) % len(ticks)], False
        for index in range(len(fields)):
            field = fields[index]
            is_press = buffers.fields[field, IS_PRESS]
            value = int(has_risen(steps[field], before[field])) if is_press else steps[field]
            span = 1 if is_press else buffers.fields[field, HIGH] - buffers.fields[field, LOW]
            shared.is_sharp[rival] |= abs(value - values[index]) >= SHARP * span
            differs |= value != values[index]
            values[index] = value
        before = steps
        if differs:
            changes += 1
            end = write_uint(shared.data, end, shared.characters[rival])
            end = write_uint(shared.data, end, ahead)
            for index in range(len(fields)):
                steps_above_low = values[index] - buffers.fields[fields[index], LOW]
                end = write_uint(shared.data, end, steps_above_low)
    shared.counts[rival], shared.starts[rival + 1] = changes * (2 + len(fields)), end


def choose_rivals(
    shared: SharedInputs, count: int, viewer: Viewer, entities: EntityColumns, sets: InterestSets
) -> tuple[Ints1, int]:
    """Return the rivals that a viewer has in reach, and the most bytes that they take."""
    chosen, size, own = 0, _HEAD_BYTES, shared.spheres[-1]
    if count:
        _measure(shared, len(shared.spheres) - 1, viewer.body, entities)
    for rival in range(count):
        character, sphere = shared.characters[rival], shared.spheres[rival]
        more = shared.starts[rival + 1] - shared.starts[rival]
        if (
            gap(own, sphere) < reach(own[SPEED], sphere[SPEED], viewer.horizon)
            and character != viewer.character
            and is_visible(sets, viewer.slot, character)
            and size + more <= MOST_BYTES
        ):
            shared.chosen[chosen], size = rival, size + more
            chosen += 1
    return shared.chosen[:chosen], size if chosen else 0


def write_shared_inputs(out: Bytes1, at: int, shared: SharedInputs, rivals: Ints1) -> int:
    """Write a datagram's `shared_inputs`, and return where they end."""
    count = 0
    for rival in rivals:
        count += shared.counts[rival]
    at = start_array(out, at, count)
    for rival in rivals:
        for index in range(shared.starts[rival], shared.starts[rival + 1]):
            out[at] = shared.data[index]
            at += 1
    return at


class News(NamedTuple):
    """What `write_news` works from in one tick, and where it puts each player's datagram."""

    tick: int
    rival_count: int
    # Each has `MOST_NEWS_BYTES` of `out`, and uses as many as its size says.
    out: Bytes1
    sizes: Ints1


@kernel
def write_news(
    news: News, shared: SharedInputs, players: Players, entities: EntityColumns, sets: InterestSets
) -> None:
    """Write `InputNews` for each player who is due no snapshot, and has a rival's sharp change."""
    for index in range(len(players.slots)):
        slot, connection = players.slots[index], players.connections[players.slots[index]]
        if (slot - news.tick) % SNAPSHOT_INTERVAL_TICKS == 0 or is_limiting(connection.send_rate):
            continue
        viewer = viewer_of(slot, players.characters[index], connection.uplink, entities, news.tick)
        rivals, _ = choose_rivals(shared, news.rival_count, viewer, entities, sets)
        is_sharp = False
        for rival in rivals:
            is_sharp |= shared.is_sharp[rival]
        if is_sharp:
            out = news.out[index * MOST_NEWS_BYTES :]
            at = write_uint(out, start_array(out, 0, 2), news.tick)
            news.sizes[index] = write_shared_inputs(out, at, shared, rivals)
