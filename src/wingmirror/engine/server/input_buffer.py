"""The input buffer, in which each player's inputs wait for their ticks.

A client runs ahead of the server, so that its input for a tick arrives just before that tick. The
buffer absorbs the jitter. If an input has not come in time, the last one is held for a while, and
then the neutral one is used. A player has one input for each tick, so sending them faster gains a
client nothing.

`add_inputs` puts a packet's inputs in, and `take_inputs` takes a tick's out.
"""

from typing import NamedTuple, Self

import numpy as np

from wingmirror.columns import copy_into
from wingmirror.engine.kernel_records import Records
from wingmirror.engine.kernels import Ints1, Ints2, Ints3, kernel
from wingmirror.engine.protocol.inputs import (
    IS_PRESS,
    MAX_INPUTS,
    NEUTRAL,
    InputCodec,
    Steps,
    has_risen,
    unpack,
)
from wingmirror.engine.server.connection_state import ConnectionState, InputProgress
from wingmirror.engine.server.settings import ServerSettings

# The longest buffer, whatever the settings say. It is over a minute, and no client leads by that.
MAX_BUFFER_TICKS = 4096


class InputBuffers(NamedTuple):
    """The input buffers of all clients, by slot. An input is a row with a number for each field."""

    # A ring buffer of inputs, indexed by tick, and the tick that each is for.
    waiting: Ints3
    waiting_ticks: Ints2
    # The last input that came in time, with each press as a count.
    latest: Ints2
    # The input for this tick, with each press as 0 or 1.
    current: Ints2
    # These are the same for all: `InputCodec.fields`, and `ServerSettings.lapse_ticks`.
    fields: Ints2
    lapse_ticks: int
    # Scratch space for one packet's inputs.
    unpacked: Ints2

    @classmethod
    def allocate(cls, codec: InputCodec, settings: ServerSettings) -> Self:
        slots, width = settings.max_players, len(codec.fields)
        length = min(settings.buffer_ticks, MAX_BUFFER_TICKS) + 1
        waiting = np.zeros((slots, length, width), np.int64)
        ticks = np.zeros((slots, length), np.int64)
        latest, current = np.zeros((2, slots, width), np.int64)
        unpacked = np.zeros((MAX_INPUTS, width), np.int64)
        return cls(waiting, ticks, latest, current, codec.fields, settings.lapse_ticks, unpacked)

    def open(self, slot: int) -> None:
        """Prepare a slot for a new client."""
        self.waiting_ticks[slot] = 0
        self.latest[slot] = self.current[slot] = self.fields[:, NEUTRAL]


class PackedInputs(NamedTuple):
    """The inputs in one packet, as `InputCodec.pack` gave them, with the tick of the newest."""

    slot: int
    numbers: Ints1
    newest_tick: int


def add_inputs(
    buffers: InputBuffers, progress: InputProgress, packed: PackedInputs, next_tick: int
) -> bool:
    """Store those of a packet's inputs that are new, and return whether they are well formed."""
    waiting, ticks = buffers.waiting[packed.slot], buffers.waiting_ticks[packed.slot]
    newest = packed.newest_tick
    if not (len(packed.numbers) and progress.newest_tick < newest < next_tick + len(ticks)):
        return True
    wanted = max(newest - max(progress.newest_tick, next_tick - 1), 1)
    count = unpack(packed.numbers, buffers.fields, wanted, buffers.unpacked)
    for age in range(count):
        # If even the newest is too late for its own tick, it is still fresher than the one held.
        tick = max(newest, next_tick) - age
        at = tick % len(ticks)
        ticks[at] = tick
        copy_into(waiting[at], buffers.unpacked[age, : waiting.shape[1]])
    progress.newest_tick = newest
    return count >= 0


def take_inputs(
    buffers: InputBuffers, connections: Records[ConnectionState], slots: list[int], tick: int
) -> list[tuple[int, Steps]]:
    """Take some clients' inputs for a tick, and return those that differ from the tick before.

    Each comes with its client's index in `slots`.
    """
    slot_array, changed = np.array(slots, np.int64), np.empty(len(slots), np.int64)
    changed = changed[: _take_all(buffers, connections, slot_array, tick, changed)]
    inputs = buffers.current.take(slot_array.take(changed), axis=0).tolist()
    return list(zip(changed.tolist(), map(tuple, inputs), strict=True))


@kernel
def _take_all(
    buffers: InputBuffers,
    connections: Records[ConnectionState],
    slots: Ints1,
    tick: int,
    changed: Ints1,
) -> int:
    count = 0
    for index in range(len(slots)):
        if _take(buffers, connections[slots[index]].inputs, slots[index], tick):
            changed[count] = index
            count += 1
    return count


def _take(buffers: InputBuffers, progress: InputProgress, slot: int, tick: int) -> bool:
    """Make a client's `current` input the one for a tick, and return whether that changed it."""
    at = tick % buffers.waiting_ticks.shape[1]
    has_come = buffers.waiting_ticks[slot, at] == tick
    progress.held_ticks = 0 if has_come else progress.held_ticks + 1
    has_lapsed = progress.held_ticks > buffers.lapse_ticks
    progress.misses += not has_come
    progress.late += not (has_come or has_lapsed)
    latest, current, changed = buffers.latest[slot], buffers.current[slot], False
    for field in range(len(current)):
        before = latest[field]
        steps = latest[field] = buffers.waiting[slot, at, field] if has_come else before
        if has_lapsed:
            steps = buffers.fields[field, NEUTRAL]
        elif buffers.fields[field, IS_PRESS]:
            steps = int(has_risen(steps, before))
        changed |= current[field] != steps
        current[field] = steps
    return changed
