"""The client's end of the transport: it connects to the server that an invite names.

The client sees one channel throughout. If the server goes silent, the dialer opens new connections
beside the old one, and carries on with whichever works first.
"""

import contextlib
import ssl
from collections.abc import Callable
from math import inf
from typing import NamedTuple, Protocol

from qh3.quic.connection import QuicConnection

from wingmirror.engine.protocol.channel import IDLE_TIMEOUT, REDIAL_AFTER, Channel
from wingmirror.engine.transport.connection import CloseReason, Connection, configure
from wingmirror.engine.transport.invite import Invite
from wingmirror.engine.transport.qh3_internals import HOW_TO_FIX, check_qh3
from wingmirror.engine.transport.udp import DnsLookup, Meter, ResolvedAddress, UdpSocket

MAX_PACKETS_PER_POLL = 1024
# The longest message on the stream is a goodbye with a game's declaration.
MAX_UNREAD_BYTES = 2 << 20
# The least time between attempts to reconnect, in seconds.
_RECONNECT_PAUSE = 0.5
# Seconds for which such an attempt waits for an answer. After that, QUIC's own retransmissions are
# too far apart.
_RECONNECT_ANSWER_TIMEOUT = 2.0
# Seconds to wait for a first answer, divided among the addresses that the host has.
ANSWER_TIMEOUT = 5.0
# A gap between polls of more seconds than this is our own stall, and not the server's silence.
_LONGEST_COUNTED_GAP = 1.0
# The server counts as stopped once its machine has refused a packet and it has been silent for this
# many seconds. One refusal must do, as Linux sends an address only one a second. The wait is there
# because anyone can forge one, and because a firewall that is reloading refuses for a moment too.
_STOPPED_AFTER = 7.0
_LEFT = "You left the game."


class LinkDirection(Protocol):
    """One direction of a simulated link, which may delay, lose, reorder or duplicate packets."""

    def send(self, item: "tuple[ConnectionAttempt, bytes]", now: float, size: int, /) -> object: ...

    def receive(self, now: float, /) -> "list[tuple[ConnectionAttempt, bytes]]": ...


class SimulatedLink(NamedTuple):
    """A simulated bad link that a client's packets pass through, next to its real socket."""

    up: LinkDirection
    down: LinkDirection


class ConnectionAttempt:
    """One attempt to connect to one address, with a socket and a QUIC connection of its own."""

    def __init__(
        self, server: ResolvedAddress, fingerprint: str, channel: Channel, meter: Meter, now: float
    ) -> None:
        """Start the handshake. Raises `OSError` if there is no route to the server."""
        self.server, self.started_at = server, now
        family, self._address = server
        self.socket = UdpSocket.connected(family, self._address, meter)
        configuration = configure(is_client=True, window_bytes=MAX_UNREAD_BYTES)
        # The invite's fingerprint is checked in place of a certificate authority.
        configuration.verify_mode = ssl.CERT_NONE
        configuration.assert_fingerprint = fingerprint
        quic = QuicConnection(configuration=configuration)
        quic.connect(self._address, now)
        self.connection = Connection(quic, channel, now, max_unread_bytes=MAX_UNREAD_BYTES)

    @property
    def is_refused(self) -> bool:
        """Whether the server's machine has said that nothing listens on the port.

        Once the server has answered, such a refusal is ignored, because anyone can forge one.
        """
        return self.socket.refused and not self.connection.heard

    def collect(self, now: float, link: SimulatedLink | None) -> None:
        """Read the socket's packets into the connection, or into the simulated link if any."""
        for packet, _ in self.socket.receive(MAX_PACKETS_PER_POLL):
            if link is None:
                self.receive(packet, now)
            else:
                link.down.send((self, packet), now, len(packet) + self.socket.header_bytes)

    def receive(self, packet: bytes, now: float) -> None:
        self.connection.receive(packet, self._address, now)

    def flush(self, now: float, link: SimulatedLink | None) -> None:
        """Send the connection's packets, through the simulated link if there is one."""
        channel = self.connection.channel
        copies = channel.copies if channel.datagrams_out else 1
        packets = self.connection.packets_to_send(now) * copies
        is_over = self.connection.close_reason is not None
        for packet, _ in packets:
            # The last packets skip the simulated link, which will not be polled again.
            if link is None or is_over:
                self.socket.send(packet)
            else:
                link.up.send((self, packet), now, len(packet) + self.socket.header_bytes)
        if is_over:
            self.socket.close()

    def close(self, now: float) -> None:
        """Close the connection, and tell the server."""
        self.connection.end(CloseReason.CLOSED_LOCALLY)
        self.flush(now, None)

    def abandon(self) -> None:
        """Drop the connection silently, as the server would take a close for the player leaving."""
        self.connection.end(CloseReason.TIMED_OUT)
        self.socket.close()


class Reconnector:
    """Makes one attempt after another to reconnect to a server that has gone silent.

    Each attempt has a new socket, and so uses whatever network the machine is on by then.
    """

    def __init__(self, connect: Callable[[float], ConnectionAttempt]) -> None:
        self.attempt: ConnectionAttempt | None = None
        self.met_wrong_certificate = self.was_refused = False
        self._connect = connect
        self._started_at = -inf

    def flush(self, now: float, link: SimulatedLink | None) -> None:
        """Send the current attempt's packets, giving it up or starting another if it is time."""
        if self.attempt is None and now - self._started_at >= _RECONNECT_PAUSE:
            self._started_at = now
            # For the moment there may be no network at all.
            with contextlib.suppress(OSError):
                self.attempt = self._connect(now)
        if (attempt := self.attempt) is None:
            return
        attempt.flush(now, link)
        close_reason = attempt.connection.close_reason
        self.met_wrong_certificate |= close_reason is CloseReason.WRONG_CERTIFICATE
        is_unanswered = (
            not attempt.connection.heard and now - attempt.started_at > _RECONNECT_ANSWER_TIMEOUT
        )
        if close_reason is not None or attempt.is_refused or is_unanswered:
            self.was_refused |= attempt.is_refused
            attempt.abandon()
            self.attempt = None


class Dialer:
    """Carries a client's channel over QUIC, and reconnects when the connection is lost.

    Each frame, call `poll`, then read and write the channel, then call `flush`. A failure of the
    connection raises nothing, but sets `channel.lost`. Nothing blocks, not even on DNS.
    """

    def __init__(self, invite: Invite, link: SimulatedLink | None = None) -> None:
        check_qh3()
        self.channel = Channel()
        self._invite, self._link = invite, link
        self._meter = Meter()
        self._attempt: ConnectionAttempt | None = None
        self._reconnector: Reconnector | None = None
        self._lookup = DnsLookup(invite.host, invite.port)
        self._tried = 0
        self._polled_at = 0.0

    @property
    def bytes_up(self) -> int:
        return self._meter.bytes_sent

    @property
    def bytes_down(self) -> int:
        return self._meter.bytes_received

    def poll(self, now: float) -> None:
        """Fill the channel from the network."""
        channel = self.channel
        # The first attempt starts here, so that earlier time does not count towards its timeout.
        if self._attempt is None and channel.lost is None and self._lookup.found is not None:
            self._try_next_address(now, "")
        if self._attempt is None or channel.lost is not None:
            return
        heard_at = self._attempt.connection.heard_at
        self._collect(now)
        for attempt, packet in self._link.down.receive(now) if self._link else ():
            attempt.receive(packet, now)
        gap, self._polled_at = min(now - self._polled_at, _LONGEST_COUNTED_GAP), now
        if self._attempt.connection.heard_at == heard_at:
            channel.silence += gap
        else:
            channel.silence, self._attempt.socket.refused = 0.0, False
        if (spare := self._spare) and spare.connection.established:
            self._switch_to(spare)

    def flush(self, now: float) -> None:
        """Empty the channel into the network, and reconnect or give up if the server is gone."""
        attempt, channel = self._attempt, self.channel
        if attempt is None or channel.lost is not None:
            return
        attempt.flush(now, self._link)
        close_reason = attempt.connection.close_reason
        can_resume = channel.hello_again is not None and not channel.closing
        if close_reason is CloseReason.INTERNAL_ERROR:
            self._give_up(now, f"A call into qh3 failed ({attempt.connection.error}). {HOW_TO_FIX}")
        elif close_reason is not None and not (
            can_resume and close_reason is CloseReason.TIMED_OUT
        ):
            self._give_up(now, self._explain(close_reason))
        elif can_resume and (close_reason is not None or channel.silence >= REDIAL_AFTER):
            self._keep_reconnecting(attempt, now)
        elif self._reconnector is not None:
            self._stop_reconnecting(now)
        elif not attempt.connection.heard:
            self._check_for_answer(attempt, now)

    def relay(self, now: float) -> None:
        """Move packets between the socket and the simulated link.

        Calling this between frames keeps the frame time from adding to the simulated delay.
        """
        if self._link is not None and self.channel.lost is None:
            self._collect(now)

    def drop_connection(self) -> None:
        """Drop the connection without telling the server, as a change of network would."""
        if self._attempt is not None:
            self._attempt.abandon()

    def close(self, now: float, why: str = _LEFT) -> None:
        """Close at once, without waiting for the stream to be delivered."""
        if self.channel.lost is None:
            self._give_up(now, why)

    @property
    def _spare(self) -> ConnectionAttempt | None:
        """The attempt to reconnect that is under way, if any."""
        return self._reconnector.attempt if self._reconnector else None

    def _collect(self, now: float) -> None:
        for attempt, packet in self._link.up.receive(now) if self._link else ():
            attempt.socket.send(packet)
        for attempt in filter(None, (self._attempt, self._spare)):
            attempt.collect(now, self._link)

    def _connect(self, server: ResolvedAddress, channel: Channel, now: float) -> ConnectionAttempt:
        return ConnectionAttempt(server, self._invite.fingerprint, channel, self._meter, now)

    def _keep_reconnecting(self, old: ConnectionAttempt, now: float) -> None:
        # The old connection is kept meanwhile: if the link has only stalled, it recovers first.
        if self._reconnector is None:
            self._reconnector = Reconnector(lambda at: self._connect(old.server, Channel(), at))
        self._reconnector.flush(now, self._link)
        server, silence = f"The server at {self._invite.host_port}", self.channel.silence
        if self._reconnector.met_wrong_certificate:
            self._give_up(now, f"{server} has been replaced. Ask its host for a new invite.")
        elif (old.socket.refused or self._reconnector.was_refused) and silence >= _STOPPED_AFTER:
            self._give_up(now, f"{server} has stopped. Join again once it is back.")
        elif silence >= self.channel.patience:
            self._give_up(now, self._explain(CloseReason.TIMED_OUT))

    def _stop_reconnecting(self, now: float) -> None:
        if spare := self._spare:
            spare.close(now)
        self._reconnector = None

    def _switch_to(self, attempt: ConnectionAttempt) -> None:
        """Move the channel to a new connection, and ask the server to resume the session."""
        self.drop_connection()
        channel = attempt.connection.channel = self.channel
        channel.stream_in.clear()
        channel.stream_out[:] = channel.hello_again or b""
        self._attempt, self._reconnector, channel.silence = attempt, None, 0.0

    def _give_up(self, now: float, why: str) -> None:
        self._stop_reconnecting(now)
        if self._attempt is not None:
            self._attempt.close(now)
        self.channel.lost = why

    def _check_for_answer(self, attempt: ConnectionAttempt, now: float) -> None:
        """Try the host's next address if this one has refused, or has not answered in time."""
        host_port = self._invite.host_port
        if attempt.is_refused:
            why = f"No server is running at {host_port}. Start it, or ask for a new invite."
        elif now - attempt.started_at >= ANSWER_TIMEOUT / len(self._lookup.found or [attempt]):
            why = (
                f"No answer from {host_port}. Check that the server is running "
                f"and that its firewall and router let UDP port {self._invite.port} through."
            )
        else:
            return
        attempt.abandon()
        self._try_next_address(now, why)

    def _try_next_address(self, now: float, last_failure: str) -> None:
        addresses = self._lookup.found or []
        if self._tried == len(addresses):
            self.channel.lost = last_failure or (
                f"The name {self._invite.host} does not resolve. Check the invite and your network."
            )
            return
        self._tried += 1
        try:
            self._attempt = self._connect(addresses[self._tried - 1], self.channel, now)
        except OSError as error:
            why = f"Cannot reach {self._invite.host_port}: {error.strerror}. Check your network."
            self._try_next_address(now, last_failure or why)

    def _explain(self, close_reason: CloseReason) -> str:
        server = f"The server at {self._invite.host_port}"
        return {
            CloseReason.CLOSED_LOCALLY: _LEFT,
            CloseReason.CLOSED_BY_PEER: f"{server} hung up. Try joining again.",
            CloseReason.TIMED_OUT: (
                f"{server} has been silent for {self.channel.patience or IDLE_TIMEOUT:.0f} "
                "seconds. Check your network, then join again."
            ),
            CloseReason.WRONG_CERTIFICATE: (
                f"{server} does not match the invite's fingerprint. Ask its host for a new invite."
            ),
            CloseReason.PROTOCOL_ERROR: (
                f"{server} did not keep to the protocol. Check the invite and try again."
            ),
        }[close_reason]
