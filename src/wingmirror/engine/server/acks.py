"""Acknowledgements: the buffer of snapshots that were sent to a client, and what each carried.

Each input packet names the newest snapshot that the client has, with a bit for each of the 16
before it. When a snapshot turns out to have arrived, every row in it becomes the baseline for its
entity's next delta. When one turns out to be lost, nothing is resent: its entities are simply still
unacknowledged. Either way, congestion control is told. Kernels call the functions here.
"""

from typing import Annotated, NamedTuple

import numpy as np

from wingmirror.engine.kernel_records import Record
from wingmirror.engine.kernels import Bytes1, Ints1, UInt16s1
from wingmirror.engine.protocol.messages import ACK_BITS
from wingmirror.engine.server.congestion_control import SendRate, note_delivery, note_round_trip
from wingmirror.engine.server.interest_management import InterestSets, acknowledge
from wingmirror.engine.sim.time import SNAPSHOT_INTERVAL_TICKS

# The buffer remembers this many snapshots, which is about four seconds of them,
MAX_SNAPSHOTS = 128
# as long as they carried no more entities than this in all. Over a second of the fullest fit. A
# client that is slower to answer is sent its entities whole, and then a snapshot holds far fewer.
MAX_SENT_ENTITIES = 1 << 14


class Ack(NamedTuple):
    """What one input packet acknowledges."""

    slot: int
    # The newest snapshot that the client has. Bit n stands for the one n + 1 intervals before it.
    tick: int
    bits: int


class SentPackets(Record):
    """One client's sent-packet buffer, which is two ring buffers indexed by running counts."""

    # Counts of snapshots: all that were sent, and those that have left the buffer.
    sent: int
    dropped: int
    # Counts of the snapshots that are known to have arrived, and to be lost.
    acked: int
    lost: int
    # For each snapshot: its tick, its size in bytes, and what `entities_sent` was after it.
    ticks: Annotated[Ints1, MAX_SNAPSHOTS]
    sizes: Annotated[Ints1, MAX_SNAPSHOTS]
    entity_ends: Annotated[Ints1, MAX_SNAPSHOTS]

    # Counts of the entities in those snapshots: all that were sent, and those that have left.
    entities_sent: int
    entities_dropped: int
    # For each entity: its id, and whether it went as a `ROW`, a `FAR_ROW` or an `EXACT_STATE`.
    entity_ids: Annotated[UInt16s1, MAX_SENT_ENTITIES]
    entity_forms: Annotated[Bytes1, MAX_SENT_ENTITIES]


def _drop_oldest(packets: SentPackets) -> None:
    packets.entities_dropped = packets.entity_ends[packets.dropped % MAX_SNAPSHOTS]
    packets.dropped += 1


def note_entity(packets: SentPackets, number: int, form: int) -> None:
    """Remember that the snapshot which is being written carries an entity, in some form."""
    while packets.entities_sent - packets.entities_dropped == MAX_SENT_ENTITIES:
        _drop_oldest(packets)
    at = packets.entities_sent % MAX_SENT_ENTITIES
    packets.entity_ids[at], packets.entity_forms[at] = number, form
    packets.entities_sent += 1


def note_snapshot(packets: SentPackets, tick: int, size: int) -> None:
    """Remember a snapshot of so many bytes, which carries the entities noted since the last."""
    if packets.sent - packets.dropped == MAX_SNAPSHOTS:
        _drop_oldest(packets)
    at = packets.sent % MAX_SNAPSHOTS
    packets.ticks[at], packets.sizes[at], packets.entity_ends[at] = (
        tick,
        size,
        packets.entities_sent,
    )
    packets.sent += 1


def process_ack(
    packets: SentPackets, rate: SendRate, sets: InterestSets, ack: Ack, now: int
) -> None:
    """Learn what became of each snapshot up to the acknowledged one, at the tick `now`.

    A client never stores a snapshot that is older than its newest, so none of them can still come.
    """
    stamps, acked_far = sets.stamps[ack.slot], sets.acked_far[ack.slot]
    while packets.dropped < packets.sent:
        oldest = packets.dropped % MAX_SNAPSHOTS
        tick = packets.ticks[oldest]
        if tick > ack.tick:
            return
        age = (ack.tick - tick) // SNAPSHOT_INTERVAL_TICKS
        if age == 0:
            note_round_trip(rate, now - tick)
        # The bits say nothing about a snapshot that is older than this.
        if age <= ACK_BITS:
            arrived = age == 0 or ack.bits >> (age - 1) & 1 == 1
            note_delivery(rate, packets.sizes[oldest], arrived)
            if arrived:
                packets.acked += 1
                ids, forms = packets.entity_ids, packets.entity_forms
                for index in range(packets.entities_dropped, packets.entity_ends[oldest]):
                    at = index % MAX_SENT_ENTITIES
                    number = int(np.int64(ids[at]))
                    acknowledge(stamps, acked_far, tick - sets.epoch, number, forms[at])
            else:
                packets.lost += 1
        _drop_oldest(packets)
