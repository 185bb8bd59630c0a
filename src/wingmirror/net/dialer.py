"""The client's end: a QUIC connection to the server that an invite names, and its channel."""

import ssl
from typing import NamedTuple, Protocol

from qh3.quic.connection import QuicConnection

from wingmirror.net.connection import IDLE_TIMEOUT, Address, Connection, Ending, configure
from wingmirror.net.invite import Invite
from wingmirror.net.udp import Lookup, UdpSocket
from wingmirror.wire.channel import Channel

# How long to wait for a first answer, shared among the addresses that the host has.
ANSWER_TIMEOUT = 5.0
MAX_PACKETS_PER_POLL = 1024
# The level comes down the stream in one message.
MAX_UNREAD_BYTES = 64 << 20
_WINDOW_BYTES = 4 << 20
_LEFT = "You left the game."


class Lane(Protocol):
    """One direction of a made-up link, which may delay, lose, swap or repeat packets."""

    def send(self, item: bytes, now: float, /) -> object: ...

    def receive(self, now: float, /) -> list[bytes]: ...


class Lanes(NamedTuple):
    up: Lane
    down: Lane


class _Call(NamedTuple):
    """An attempt on one of the host's addresses."""

    socket: UdpSocket
    address: Address
    connection: Connection
    answer_by: float


class Dialer:
    """Each frame, call `poll`, then read and write the channel, then call `flush`.

    No failure is raised: each sets `channel.lost`. Nothing blocks, not even on DNS.
    """

    def __init__(self, invite: Invite, lanes: Lanes | None = None) -> None:
        self.channel = Channel()
        self._invite = invite
        self._lanes = lanes
        self._call: _Call | None = None
        self._lookup = Lookup(invite.host, invite.port)
        self._tried = 0

    @property
    def bytes_up(self) -> int:
        return self._call.socket.bytes_sent if self._call else 0

    @property
    def bytes_down(self) -> int:
        return self._call.socket.bytes_received if self._call else 0

    def poll(self, now: float) -> None:
        """Fills the channel from the network."""
        # The first call starts here, so that time spent before it is not held against the server.
        if self._call is None and self.channel.lost is None and self._lookup.found is not None:
            self._try_next_address(now, "")
        if (call := self._live_call()) is None:
            return
        if self._lanes is None:
            packets = [packet for packet, _ in call.socket.receive(MAX_PACKETS_PER_POLL)]
        else:
            self.relay(now)
            packets = self._lanes.down.receive(now)
        for packet in packets:
            call.connection.receive(packet, call.address, now)

    def flush(self, now: float) -> None:
        """Empties the channel into the network, and notices if the connection is gone."""
        if (call := self._live_call()) is None:
            return
        packets = call.connection.packets_to_send(now)
        ending = call.connection.ending
        for packet, _ in packets:
            # Nobody will be here to take the last packets out of a lane.
            if self._lanes is None or ending is not None:
                call.socket.send(packet)
            else:
                self._lanes.up.send(packet, now)
        if ending is not None:
            call.socket.close()
            self.channel.lost = self._explain(ending)
        elif not call.connection.heard:
            # Later on a refusal is ignored, because anyone can forge one.
            self._check_for_answer(call, now)

    def relay(self, now: float) -> None:
        """Moves packets between socket and lanes. Between frames, it keeps their delay true."""
        if self._lanes is None or (call := self._live_call()) is None:
            return
        for packet in self._lanes.up.receive(now):
            call.socket.send(packet)
        for packet, _ in call.socket.receive(MAX_PACKETS_PER_POLL):
            self._lanes.down.send(packet, now)

    def close(self, now: float, why: str = _LEFT) -> None:
        """Hangs up at once, without waiting for the stream to be delivered."""
        if self.channel.lost is not None:
            return
        if self._call is not None:
            self._call.connection.end(Ending.WE_HUNG_UP)
            self.flush(now)
        self.channel.lost = why

    def _live_call(self) -> _Call | None:
        return self._call if self.channel.lost is None else None

    def _check_for_answer(self, call: _Call, now: float) -> None:
        place = self._invite.place
        if call.socket.refused:
            why = f"No server is running at {place}. Start it, or ask for a new invite."
        elif now >= call.answer_by:
            why = (
                f"No answer from {place}. Check that the server is running "
                f"and that its firewall and router let UDP port {self._invite.port} through."
            )
        else:
            return
        call.socket.close()
        self._try_next_address(now, why)

    def _try_next_address(self, now: float, why_not_the_last: str) -> None:
        addresses = self._lookup.found or []
        if self._tried == len(addresses):
            self.channel.lost = why_not_the_last or (
                f"The name {self._invite.host} does not resolve. Check the invite and your network."
            )
            return
        family, address = addresses[self._tried]
        self._tried += 1
        try:
            socket = UdpSocket(family, address, listen=False)
        except OSError as error:
            why = f"Cannot reach {self._invite.place}: {error.strerror}. Check your network."
            self._try_next_address(now, why_not_the_last or why)
            return
        configuration = configure(is_client=True, window_bytes=_WINDOW_BYTES)
        # The pinned fingerprint stands in for a certificate authority.
        configuration.verify_mode = ssl.CERT_NONE
        configuration.assert_fingerprint = self._invite.fingerprint
        quic = QuicConnection(configuration=configuration)
        quic.connect(address, now)
        connection = Connection(quic, self.channel, now, max_unread_bytes=MAX_UNREAD_BYTES)
        self._call = _Call(socket, address, connection, now + ANSWER_TIMEOUT / len(addresses))

    def _explain(self, ending: Ending) -> str:
        server = f"The server at {self._invite.place}"
        return {
            Ending.WE_HUNG_UP: _LEFT,
            Ending.THEY_HUNG_UP: f"{server} hung up. Try joining again.",
            Ending.SILENCE: (
                f"{server} has been silent for {IDLE_TIMEOUT:.0f} seconds. "
                "Check your network, then join again."
            ),
            Ending.WRONG_CERTIFICATE: (
                f"{server} does not match the invite's fingerprint. Ask its host for a new invite."
            ),
            Ending.FAULT: f"{server} did not keep to the protocol. Check the invite and try again.",
        }[ending]
