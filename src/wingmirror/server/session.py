"""One client's connection, as the server sees it.

    greeting --a good hello; the level is sent--> loading --the first input packet--> playing

From any of them, a goodbye or a hang-up ends it. If the connection only goes silent, a session
that is past its greeting is *away*: it waits out the grace time for a new connection.
"""

from collections import deque
from dataclasses import dataclass, field
from enum import Enum, auto

from msgspec import Struct

from wingmirror.allowance import Allowance
from wingmirror.columns import Ints
from wingmirror.server.delivery import Delivery
from wingmirror.server.input_buffer import InputBuffer
from wingmirror.server.stage import NOBODY
from wingmirror.server.throttle import Throttle
from wingmirror.wire.channel import Channel
from wingmirror.wire.mail import Mailbox
from wingmirror.wire.messages import Goodbye, InputPacket, framed

# The loss estimate is a running mean over about two seconds of packets. It starts as that of a
# poor link, so that a new client keeps a margin until its link has proved good.
LOSS_WEIGHT = 1 / 128
ASSUMED_LOSS = 0.05
_KEPT = 1 - LOSS_WEIGHT
# A longer gap is an outage, which no margin would have bridged.
LONGEST_COUNTED_GAP = 8
# Snapshots that are remembered for their acknowledgement: about four seconds of them.
UNACKNOWLEDGED_LIMIT = 128


class Phase(Enum):
    GREETING = auto()
    LOADING = auto()
    PLAYING = auto()


class Sent(Struct, frozen=True, gc=False):
    tick: int
    # What it carried, as `Interest` numbers that.
    loads: Ints
    size: int


@dataclass(slots=True, eq=False)
class Session:
    channel: Channel
    inputs: InputBuffer
    first_tick: int
    deadline_tick: int
    # On the clock of ticks.
    request_allowance: Allowance
    # Where its character is to start, if not where the game chooses.
    at: tuple[float, float] | None = None
    phase: Phase = Phase.GREETING
    # The tick at which its grace ends, while it is away.
    away_until: int | None = None
    number: int = 0
    name: str = ""
    player_id: str = ""
    token: bytes = field(default=b"", repr=False)
    process: bytes = b""
    # The addresses that it counts against: the one that it joined from, and its latest.
    callers: tuple[str, ...] = ()
    delivery: Delivery | None = None
    throttle: Throttle = field(default_factory=Throttle)
    character: int = NOBODY
    # Its row in the columns of interest. Odd slots are served on odd ticks.
    slot: int = -1
    sequence: int = 0
    # The packet to echo, and the tick at which it was read. A mobile link delivers in bursts, and
    # the client's clock must allow for the packet that waited longest since the last snapshot.
    echo: int = 0
    echo_tick: int = 0
    echo_was_sent: bool = True
    loss: float = ASSUMED_LOSS
    # How far the client predicts past its newest snapshot.
    replay_ticks: int = 0
    unacknowledged: deque[Sent] = field(default_factory=lambda: deque(maxlen=UNACKNOWLEDGED_LIMIT))
    mailbox: Mailbox = field(default_factory=Mailbox)
    # Requests that have arrived for the next tick.
    requests: deque[bytes] = field(default_factory=deque)

    @property
    def is_away(self) -> bool:
        return self.away_until is not None

    def read(self, packet: InputPacket, next_tick: int) -> int | None:
        """Take in a packet, and return how many were lost before it.

        It is ignored if a newer one, which repeats all that matters, came first.
        """
        sequence = packet.sequence
        if missed := sequence - self.sequence - 1:
            if missed < 0:
                return None
            missed = min(missed, LONGEST_COUNTED_GAP)
            self.loss = 1 - (1 - self.loss) * _KEPT**missed
        self.loss *= _KEPT
        self.sequence = sequence
        if self.echo_was_sent or next_tick - sequence >= self.echo_tick - self.echo:
            self.echo, self.echo_tick, self.echo_was_sent = sequence, next_tick, False
        self.replay_ticks = packet.lead if packet.lead > 0 else 0
        self.inputs.add(packet, next_tick)
        return missed

    def say_goodbye(self, reason: str, declaration: dict[str, str] | None = None) -> None:
        self.channel.stream_out += framed(Goodbye(reason, declaration))
        self.channel.closing = True
