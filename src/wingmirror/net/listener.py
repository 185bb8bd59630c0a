"""The server's end: one UDP port, and a QUIC connection and a channel for each caller."""

import errno
from collections import deque

from qh3.quic.connection import QuicConnection

from wingmirror.errors import WingmirrorError
from wingmirror.net.connection import (
    CONNECTION_ID_BYTES,
    PACKET_BYTES,
    Address,
    Connection,
    Ending,
    configure,
)
from wingmirror.net.identity import Identity
from wingmirror.net.invite import format_place
from wingmirror.net.udp import UdpSocket, resolve
from wingmirror.wire.channel import Channel

MAX_CONNECTIONS = 1024
MAX_PENDING = 128
MAX_PACKETS_PER_POLL = 1024
# A handshake costs about a millisecond, so a crowd at the door is let in over several ticks.
MAX_HANDSHAKES_PER_POLL = 2
MAX_WAITING_INITIALS = 512
# Clients send only short messages on the stream.
MAX_UNREAD_BYTES = 256 << 10

_LONG_HEADER = 0x80
_TYPE_BITS, _INITIAL = 0xF0, 0xC0
_QUIC_VERSION_1 = b"\0\0\0\1"

_WHY_LOST = {
    Ending.WE_HUNG_UP: "The server hung up.",
    Ending.THEY_HUNG_UP: "The player hung up.",
    Ending.SILENCE: "The player's connection went silent.",
    Ending.WRONG_CERTIFICATE: "The player refused the server's certificate.",
    Ending.FAULT: "The player's connection failed.",
}


class Listener:
    """Each tick, call `poll`, then read and write the channels, then call `flush`."""

    def __init__(self, host: str, port: int, identity: Identity) -> None:
        self._configuration = configure(is_client=False, window_bytes=MAX_UNREAD_BYTES)
        self._configuration.load_cert_chain(identity.certificate_pem, identity.key_pem)
        self.socket = _bind(host, port)
        # Every connection, with the ids under which `_routes` holds it.
        self._connections: dict[Connection, set[bytes]] = {}
        self._routes: dict[bytes, Connection] = {}
        self._pending: set[Connection] = set()
        self._initials: deque[tuple[bytes, Address]] = deque(maxlen=MAX_WAITING_INITIALS)
        self._arrivals: list[Channel] = []
        self._accepting = True

    @property
    def connection_count(self) -> int:
        return len(self._connections)

    def poll(self, now: float) -> list[Channel]:
        """Fills the channels from the network, and returns those that are new."""
        for packet, sender in self.socket.receive(MAX_PACKETS_PER_POLL):
            connection = self._routes.get(_destination_id(packet))
            if connection is not None:
                self._deliver(connection, packet, sender, now)
            elif self._accepting and _is_initial(packet):
                self._initials.append((packet, sender))
        self._answer_initials(now)
        arrivals, self._arrivals = self._arrivals, []
        return arrivals

    def flush(self, now: float) -> None:
        """Empties the channels into the network. More often than once a tick only adds packets."""
        ended = []
        for connection in self._connections:
            for packet, address in connection.packets_to_send(now):
                self.socket.send(packet, address)
            if connection.ending is not None:
                connection.channel.lost = _WHY_LOST[connection.ending]
                ended.append(connection)
        for connection in ended:
            self._forget(connection)

    def stop_accepting(self) -> None:
        """Lets nobody else in, and closes each channel once its stream is delivered."""
        self._accepting = False
        self._initials.clear()
        for connection in self._connections:
            connection.channel.closing = True

    def close(self, now: float) -> None:
        """Hangs up on everyone, without waiting for their streams to be delivered."""
        for connection in self._connections:
            connection.end(Ending.WE_HUNG_UP)
        self.flush(now)
        self.socket.close()

    def _answer_initials(self, now: float) -> None:
        handshakes = 0
        while self._initials:
            packet, sender = self._initials[0]
            # A hello takes two packets, so the first may have opened a route for this one.
            connection = self._routes.get(_destination_id(packet))
            if connection is not None:
                self._deliver(connection, packet, sender, now)
            elif handshakes == MAX_HANDSHAKES_PER_POLL:
                return
            elif len(self._pending) < MAX_PENDING and len(self._connections) < MAX_CONNECTIONS:
                handshakes += self._open(packet, sender, now)
            self._initials.popleft()

    def _open(self, packet: bytes, sender: Address, now: float) -> bool:
        """Starts a handshake, unless the packet only looked like the start of one."""
        first_id = _destination_id(packet)
        quic = QuicConnection(
            configuration=self._configuration, original_destination_connection_id=first_id
        )
        connection = Connection(quic, Channel(), now, max_unread_bytes=MAX_UNREAD_BYTES)
        connection.receive(packet, sender, now)
        if not connection.heard:
            return False
        connection.ids.add(first_id)
        self._connections[connection] = set()
        self._pending.add(connection)
        self._route(connection, connection.ids)
        return True

    def _deliver(self, connection: Connection, packet: bytes, sender: Address, now: float) -> None:
        connection.receive(packet, sender, now)
        if connection.ids != self._connections[connection]:
            self._route(connection, connection.ids)
        if connection in self._pending and connection.established:
            self._pending.remove(connection)
            self._arrivals.append(connection.channel)

    def _route(self, connection: Connection, ids: set[bytes]) -> None:
        for old_id in self._connections[connection]:
            self._routes.pop(old_id, None)
        self._routes.update(dict.fromkeys(ids, connection))
        self._connections[connection] = set(ids)

    def _forget(self, connection: Connection) -> None:
        self._route(connection, set())
        del self._connections[connection]
        self._pending.discard(connection)


def _destination_id(packet: bytes) -> bytes:
    if len(packet) > 5 and packet[0] & _LONG_HEADER:
        return packet[6 : 6 + packet[5]]
    return packet[1 : 1 + CONNECTION_ID_BYTES]


def _is_initial(packet: bytes) -> bool:
    return (
        len(packet) >= PACKET_BYTES
        and packet[0] & _TYPE_BITS == _INITIAL
        and packet[1:5] == _QUIC_VERSION_1
    )


def _bind(host: str, port: int) -> UdpSocket:
    own_address = "Give as the host an address of this machine, or 0.0.0.0 for all of them."
    addresses = resolve(host, port)
    if not addresses:
        raise WingmirrorError(f"Cannot listen on {host}: the name does not resolve. {own_address}")
    try:
        return UdpSocket(*addresses[0], listen=True)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            why = "the port is in use. Stop what is using it, or choose another port."
        elif error.errno == errno.EACCES:
            why = "this user may not use that port. Choose one above 1023."
        else:
            why = f"{error.strerror}. {own_address}"
        raise WingmirrorError(f"Cannot listen on {format_place(host, port)}: {why}") from error
