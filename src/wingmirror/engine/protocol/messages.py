"""The protocol's messages, as MessagePack. docs/protocol.md specifies them.

`Hello`, `Welcome` and `Goodbye` go on the reliable stream. In play there are only datagrams: an
`InputPacket` from the client in every tick, and a `Snapshot` from the server in every second one.
"""

import unicodedata
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct

from wingmirror.engine.protocol.channel import MAX_DATAGRAM_BYTES
from wingmirror.engine.sim.ids import MAX_ENTITIES
from wingmirror.engine.sim.lag_compensation import ViewTimes
from wingmirror.errors import ProtocolError

PROTOCOL_VERSION = 4
MAX_NAME_LENGTH = 32
MAX_REASON_LENGTH = 300
# The longest stream message that each end accepts. The server's may hold a game's declaration.
MAX_CLIENT_MESSAGE_BYTES = 4096
MAX_SERVER_MESSAGE_BYTES = 1 << 20
MAX_LEVEL_BYTES = 32 << 20
MAX_GRACE_SECONDS = 3600
# How many earlier snapshots an input packet acknowledges beside the newest.
ACK_BITS = 16
# The most view times, for lag compensation, that an input packet repeats.
MAX_VIEWS = 2
# A tick and an id must fit 63 bits together. This many ticks last for 37,000 years.
MAX_TICK = 1 << 46
MAX_SMALL = 1 << 31
# An exact state is 13 float32 values.
STATE_BYTES = 13 * 4
# The most that an exact state takes in a snapshot, with its id.
EXACT_STATE_BYTES = STATE_BYTES + 3
# The most that a snapshot takes beside its body, its exact states and its reliable messages.
SNAPSHOT_HEADER_BYTES = 58
# The most of a large value's patch that one piece carries, and the most pieces in a patch.
PIECE_BYTES, MAX_PIECES = 120, 1024

Tick = Annotated[int, Meta(ge=0, lt=MAX_TICK)]
Id = Annotated[int, Meta(ge=0, lt=MAX_ENTITIES)]
Small = Annotated[int, Meta(ge=-MAX_SMALL, lt=MAX_SMALL)]


class Hello(Struct, tag="hello"):
    """A client's first message. Each version's has `protocol`, so any server can refuse it."""

    protocol: int
    # The fingerprint of the game's declaration.
    game: int = 0
    name: str = ""
    # These five are the client's `Credentials`.
    secret: str = ""
    key: bytes = b""
    proof: bytes = b""
    token: bytes = b""
    process: bytes = b""
    # The client is in a game here already, and this is a new connection for it.
    resuming: bool = False
    # What the client's program gave as `token`, for the server's admission hook.
    admission_token: str = ""

    def __repr__(self) -> str:
        return f"Hello(protocol={self.protocol}, name={self.name!r}, ...)"


class Welcome(Struct, tag="welcome"):
    """The server has admitted the client, and will now send the level."""

    level_bytes: Annotated[int, Meta(ge=0, le=MAX_LEVEL_BYTES)]
    grace_seconds: Annotated[float, Meta(ge=0, le=MAX_GRACE_SECONDS)] = 0.0


class Goodbye(Struct, tag="goodbye"):
    """The server refuses the client, or ends its session."""

    reason: str
    # The declaration of the server's game, if the client's differs from it.
    declaration: dict[str, str] | None = None
    # With the declaration, the server's release of Wingmirror.
    release: str = ""


class InputPacket(Struct, array_like=True, forbid_unknown_fields=True, gc=False):
    """A client's latest inputs, and its acknowledgements of snapshots."""

    sequence: Tick
    # The newest snapshot stored, or 0. Bit n stands for the one n + 1 intervals before it.
    ack: Tick
    ack_bits: Annotated[int, Meta(ge=0, lt=1 << ACK_BITS)]
    # The tick of the newest input, less `ack`.
    lead: Small
    # The inputs, as `InputCodec.pack` gives them.
    inputs: list[Small]
    # These three belong to `ReliableMessages`: events are acknowledged, and requests sent.
    messages_received: Tick = 0
    first_message: Tick = 0
    messages: list[bytes] = []
    # For the newest inputs that have an aimed press: each one's age in ticks, and its view times.
    views: Annotated[list[tuple[Tick, ViewTimes]], Meta(max_length=MAX_VIEWS)] = []


class ValuePiece(Struct, array_like=True, forbid_unknown_fields=True, gc=False):
    """A piece of the patch that turns one revision of a large value into another."""

    # These four are as in `large_values.LargeValue`.
    entity: Id
    generation: Tick
    field: Tick
    revision: Tick
    # The revision that the patch is against, or 0 for none.
    base: Tick
    index: Tick
    count: Annotated[int, Meta(ge=1, le=MAX_PIECES)]
    data: Annotated[bytes, Meta(min_length=1, max_length=PIECE_BYTES)]


class Snapshot(Struct, array_like=True, forbid_unknown_fields=True):
    """What one client should know of the world after a tick."""

    tick: Tick
    character: Id
    # For the client's clock: the sequence number of the slowest of its latest input packets, and
    # how many ticks ago that was read.
    echo: Tick
    echo_age: Tick
    loss_per_mille: Annotated[int, Meta(ge=0, le=1000)]
    # False if there was no room even to list all that was left out.
    complete: bool
    # The bodies that are sent at full precision.
    exact_ids: list[Id]
    exact_states: bytes
    # The number of entries in the body, which `delta_compression.py` writes.
    count: Annotated[int, Meta(ge=0, le=MAX_DATAGRAM_BYTES)]
    body: bytes
    # The inputs that rivals in reach have waiting, as `InputCodec.read_shared` takes them.
    shared_inputs: list[Tick] = []
    values: list[ValuePiece] = []
    # These three belong to `ReliableMessages`: requests are acknowledged, and events sent.
    messages_received: Tick = 0
    first_message: Tick = 0
    messages: list[bytes] = []


class InputNews(Struct, array_like=True, forbid_unknown_fields=True):
    """Rivals' inputs that cannot wait for the next snapshot, in the form that it has them."""

    tick: Tick
    shared_inputs: list[Tick]


StreamMessage = Hello | Welcome | Goodbye
M = TypeVar("M")

encode = msgspec.msgpack.Encoder().encode
_stream_messages: "msgspec.msgpack.Decoder[StreamMessage]" = msgspec.msgpack.Decoder(StreamMessage)
_input_packets = msgspec.msgpack.Decoder(InputPacket)
_snapshots = msgspec.msgpack.Decoder(Snapshot)
_input_news = msgspec.msgpack.Decoder(InputNews)
# MessagePack's head for an array of two items.
_INPUT_NEWS_MARK = b"\x92"


def decode(decoder: "msgspec.msgpack.Decoder[M]", data: bytes, limit: int, what: str) -> M:
    if len(data) > limit:
        raise ProtocolError(f"{what} is longer than {limit} bytes")
    try:
        return decoder.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise ProtocolError(f"{what} is malformed") from None


def encode_datagram(packet: InputPacket | Snapshot) -> bytes:
    """Return a packet's bytes, without the optional items at its end that are zero or empty."""
    items = list(msgspec.structs.astuple(packet))
    for _ in packet.__struct_defaults__:
        if not items[-1]:
            items.pop()
    return encode(items)


def read_input_packet(data: bytes) -> InputPacket:
    return decode(_input_packets, data, MAX_DATAGRAM_BYTES, "an input packet")


def read_snapshot(data: bytes) -> Snapshot:
    return decode(_snapshots, data, MAX_DATAGRAM_BYTES, "a snapshot")


def is_input_news(data: bytes) -> bool:
    return data.startswith(_INPUT_NEWS_MARK)


def read_input_news(data: bytes) -> InputNews:
    return decode(_input_news, data, MAX_DATAGRAM_BYTES, "news of inputs")


def framed(message: StreamMessage) -> bytes:
    """Return a message as it goes on the stream, after its length."""
    data = encode(message)
    return len(data).to_bytes(4, "big") + data


def take_message(stream: bytearray, limit: int) -> StreamMessage | None:
    """Remove the next message from a stream, if all of it has arrived."""
    if len(stream) < 4:
        return None
    length = int.from_bytes(stream[:4], "big")
    if length > limit:
        raise ProtocolError(f"a message is longer than {limit} bytes")
    if len(stream) < 4 + length:
        return None
    data = bytes(stream[4 : 4 + length])
    del stream[: 4 + length]
    return decode(_stream_messages, data, limit, "a message")


def _is_inert(character: str) -> bool:
    # Joiners are invisible, but Persian and Indic names and many emoji need them.
    return unicodedata.category(character) not in {"Cc", "Cf", "Cs", "Zl", "Zp"} or (
        character in "\u200c\u200d"
    )


def inert(text: str) -> str:
    """Return a peer's text as one short line, with nothing that could control a terminal."""
    return "".join(c if _is_inert(c) else " " for c in text[:MAX_REASON_LENGTH])
