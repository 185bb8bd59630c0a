"""The connection state: what changes for a client in every tick, kept where kernels can reach it.

The server has one array of `ConnectionState` records, and a client's index in it is its *slot*.
All that changes only now and then is in the client's `Session`, which is plain Python.
"""

from wingmirror.engine.kernel_records import Record
from wingmirror.engine.protocol.messages import MAX_TICK
from wingmirror.engine.server.acks import SentPackets
from wingmirror.engine.server.congestion_control import SendRate

# The uplink's loss is a running mean over about two seconds of packets. It starts as that of a
# poor link, so that a new client keeps a margin until its link has proved good.
LOSS_WEIGHT = 1 / 128
ASSUMED_LOSS = 0.05
# More packets than this lost in a row are an outage, which no margin would have bridged.
LONGEST_COUNTED_GAP = 8


class Uplink(Record):
    """What a client's input packets show of its link. Snapshots report it, to set its clock."""

    # The newest packet that has been read.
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
    # The most events that the client has acknowledged.
    events_received: int


class InputProgress(Record):
    """How far a client's inputs have come. The inputs themselves are in `InputBuffers`."""

    newest_tick: int
    # How often the client's tick has gone back.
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


def note_packet(uplink: Uplink, sequence: int, lead_ticks: int, next_tick: int) -> None:
    """Take in an input packet that is the newest so far. A kernel calls this."""
    missed = min(sequence - uplink.sequence - 1, LONGEST_COUNTED_GAP)
    uplink.packets_read += 1
    uplink.packets_lost += missed
    for _ in range(missed):
        uplink.loss = 1 - (1 - uplink.loss) * (1 - LOSS_WEIGHT)
    uplink.loss *= 1 - LOSS_WEIGHT
    uplink.sequence, uplink.lead_ticks = sequence, max(lead_ticks, 0)
    if uplink.echo_was_sent or next_tick - sequence >= uplink.echo_tick - uplink.echo:
        uplink.echo, uplink.echo_tick, uplink.echo_was_sent = sequence, next_tick, False
