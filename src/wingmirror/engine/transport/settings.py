"""The limits on how much work clients, and attackers, can make a server's port do."""

from dataclasses import dataclass

from wingmirror.engine.ranges import check_numbers


@dataclass(frozen=True, slots=True)
class ListenerSettings:
    """Limits on connections, handshakes and packets. docs/hosting.md lists them."""

    max_connections: int = 1024
    # Connections are pending from their first packet until the server has accepted their hello.
    max_pending: int = 256
    pending_per_address: int = 32
    # This rate applies after a burst that is large enough for one machine's bots to fill a server.
    handshakes_per_second_per_address: int = 20
    handshake_burst_per_address: int = 128
    # A handshake costs about a millisecond, so many at once are spread over several ticks.
    handshakes_per_tick: int = 2
    # A client skips the round trip that proves its address while fewer than this many connections
    # are pending, and at most this many clients a second do.
    unproven: int = 8
    retries_per_tick: int = 128
    # This is for one connection, after a burst of two seconds' worth. A client sends about 70.
    packets_per_second: int = 500
    packets_per_tick: int = 1024
    # It counts as a flood when this many packets in one tick belong to no connection.
    flood_packets: int = 64

    def __post_init__(self) -> None:
        check_numbers(self, ("unproven",))
