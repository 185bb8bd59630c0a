"""The channel: the queues of bytes between a server or a client and its transport.

The limits of a connection are here too, and the rule for which addresses count as one client.
"""

import ipaddress
from dataclasses import dataclass, field
from functools import lru_cache

# The most that fits a 1,200-byte QUIC packet, which every path must carry unfragmented.
MAX_DATAGRAM_BYTES = 1150
# What IP, UDP and QUIC add to each packet.
OVERHEAD_BYTES = 58
# Seconds of silence after which a connection is over. A process that freezes for 6 s carries on.
IDLE_TIMEOUT = 10.0
# Seconds of silence after which a client dials again, keeping the old connection meanwhile.
REDIAL_AFTER = 2.0


@dataclass(slots=True)
class Channel:
    """One end of a connection: an ordered, reliable stream, and datagrams that may be lost.

    The transport (QUIC, or the lab's `Link`) fills the `_in` queues and empties the `_out` queues.
    The server or client does the reverse, so neither of them does any I/O.
    """

    stream_in: bytearray = field(default_factory=bytearray, repr=False)
    stream_out: bytearray = field(default_factory=bytearray, repr=False)
    datagrams_in: list[bytes] = field(default_factory=list)
    datagrams_out: list[bytes] = field(default_factory=list)

    # Set by the server or client: deliver what is left of the stream, then hang up.
    closing: bool = False
    # Set by the server: the client is admitted, so the limits on handshakes no longer apply to it.
    trusted: bool = False
    # Set by the server: the client has moved to another connection, so drop this one silently.
    abandoned: bool = False
    # Set by the client once it has a session to resume: the hello to send on a new connection,
    # and for how many seconds of silence that is worth trying.
    hello_again: bytes | None = field(default=None, repr=False)
    patience: float = 0.0
    # Set by the client: how many times to send the packets that carry these datagrams.
    copies: int = 1

    # Set by the transport once the connection is gone: why, as a line for a person; and whether it
    # only went silent, so that the other end may come back.
    lost: str | None = None
    went_silent: bool = False
    # Set by the transport: seconds since the other end was last heard, and its IP address.
    silence: float = 0.0
    address: str = ""


@lru_cache(maxsize=1024)
def subscriber(address: str) -> str:
    """Return what limits and bans count an IP address as.

    That is an IPv4 address itself, or the /64 of an IPv6 one, since a household has a whole /64.
    """
    if ":" not in address:
        return address
    parsed = ipaddress.IPv6Address(address.partition("%")[0])
    if parsed.ipv4_mapped or parsed.is_loopback:
        return str(parsed.ipv4_mapped or parsed)
    return str(ipaddress.IPv6Network((parsed, 64), strict=False))


def is_this_machine(address: str) -> bool:
    """Return whether an address is loopback, or is empty as that of a channel with no socket."""
    network = subscriber(address)
    return network in ("", "::1") or network.startswith("127.")
