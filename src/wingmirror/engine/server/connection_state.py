"""The connection state: what changes for a client in every tick, kept where kernels can reach it.

The server has one array of `ConnectionState` records, and a client's index in it is its *slot*.
All that changes only now and then is in the client's `Session`, which is plain Python.

The packet reader alone writes `inputs`, and the snapshot kernel all the rest. So that kernel can
run in a thread while the next tick's packets are read.
"""

from wingmirror.engine.kernel_records import Record, Records
from wingmirror.engine.protocol.messages import MAX_TICK
from wingmirror.engine.server.acks import Ack, SentPackets, process_ack
from wingmirror.engine.server.congestion_control import SendRate
from wingmirror.engine.server.interest_management import InterestSets

# The uplink's loss is a running mean over about two seconds of packets. It starts as that of a
# poor link, so that a new client keeps a margin until its link has proved good.
LOSS_WEIGHT = 1 / 128
ASSUMED_LOSS = 0.05
# More packets than this lost in a row are an outage, which no margin would have bridged.
LONGEST_COUNTED_GAP = 8


class Uplink(Record):
    """What a client's input packets show of its link. Snapshots report it, to set its clock."""

    # The newest packet that has been counted.
    sequence: int
    packets_read: int
    packets_lost: int
    loss: float = ASSUMED_LOSS
    # The packet to echo, and the first tick that it was in time for. A mobile link delivers in
    # bursts, so the client's clock must allow for the slowest packet since the last snapshot.
    echo: int
    echo_tick: int
    echo_was_sent: bool = True
    # How far the client predicts past its newest snapshot.
    lead_ticks: int


class InputProgress(Record):
    """How far a client's inputs have come. The inputs themselves are in `InputBuffers`."""

    # The newest packet that has been read, or 0, and the snapshots that it acknowledges.
    sequence: int
    ack_tick: int
    ack_bits: int
    # The most events that the client has acknowledged.
    events_received: int
    # The tick of the newest input.
    newest_tick: int
    # Ticks since an input last came in time.
    held_ticks: int = MAX_TICK
    # Counts of the ticks whose input had not arrived, and of those on which the last was held.
    misses: int
    late: int


class ConnectionState(Record):
    uplink: Uplink
    inputs: InputProgress
    send_rate: SendRate
    sent_packets: SentPackets


class PacketHeader(Record):
    """The numbers of an `InputPacket`, as kernels take them."""

    slot: int
    sequence: int
    ack: int
    ack_bits: int
    lead: int
    events_received: int
    # Where its inputs end, among those of all the packets of its tick.
    inputs_end: int
    # 1 if it goes on with requests or view times.
    has_extras: int


def process_headers(
    headers: Records[PacketHeader],
    connections: Records[ConnectionState],
    interest: InterestSets,
    tick: int,
) -> None:
    """Learn of each link from the packets that were read before a tick. A kernel calls this."""
    for index in range(len(headers)):
        header = headers[index]
        connection = connections[header.slot]
        if header.sequence > connection.uplink.sequence:
            _note_packet(connection.uplink, header.sequence, header.lead, tick)
            ack = Ack(header.slot, header.ack, header.ack_bits)
            process_ack(connection.sent_packets, connection.send_rate, interest, ack, tick - 1)


def _note_packet(uplink: Uplink, sequence: int, lead_ticks: int, next_tick: int) -> None:
    missed = min(sequence - uplink.sequence - 1, LONGEST_COUNTED_GAP)
    uplink.packets_read += 1
    uplink.packets_lost += missed
    for _ in range(missed):
        uplink.loss = 1 - (1 - uplink.loss) * (1 - LOSS_WEIGHT)
    uplink.loss *= 1 - LOSS_WEIGHT
    uplink.sequence, uplink.lead_ticks = sequence, max(lead_ticks, 0)
    if uplink.echo_was_sent or next_tick - sequence >= uplink.echo_tick - uplink.echo:
        uplink.echo, uplink.echo_tick, uplink.echo_was_sent = sequence, next_tick, False
