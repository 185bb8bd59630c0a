"""The mailbox between a server or a client and whatever carries its bytes."""

from dataclasses import dataclass, field

# The most that fits a 1,200-byte QUIC packet, which every path must carry unfragmented.
MAX_DATAGRAM_BYTES = 1150


@dataclass(slots=True)
class Channel:
    """One end of a connection: an ordered, reliable stream, and datagrams that may be lost.

    The carrier (QUIC, or the lab's `Link`) fills the `_in` halves and empties the `_out` halves.
    The server or client does the reverse, so neither of them does any I/O.
    """

    stream_in: bytearray = field(default_factory=bytearray)
    stream_out: bytearray = field(default_factory=bytearray)
    datagrams_in: list[bytes] = field(default_factory=list)
    datagrams_out: list[bytes] = field(default_factory=list)
    # Set by the server or client: deliver what is left of the stream, then hang up.
    closing: bool = False
    # Set by the carrier once the connection is gone: why, as a line for a person.
    lost: str | None = None
