"""Reads what each client has sent, and notices those that have gone or broken the rules."""

from wingmirror.errors import ProtocolError
from wingmirror.server.door import Refusal
from wingmirror.server.replication import Replication
from wingmirror.server.roster import Roster
from wingmirror.server.session import Phase, Session
from wingmirror.server.settings import ServerSettings
from wingmirror.wire import messages
from wingmirror.wire.messages import read_input_packet
from wingmirror.wire.pieces import Receipt, is_about_the_level
from wingmirror.world.world import World

# Looking a member up in its enum is slow, for every client in every tick.
_GREETING, _PLAYING = Phase.GREETING, Phase.PLAYING


class Reader:
    def __init__(
        self, world: World, roster: Roster, replication: Replication, settings: ServerSettings
    ) -> None:
        self._world, self._roster = world, roster
        self._replication, self._settings = replication, settings

    def serve(self, session: Session) -> None:
        channel = session.channel
        if session.phase is _PLAYING and session.away_until is None and channel.lost is None:
            if channel.datagrams_in or channel.stream_in:
                self._read(session)
            return
        roster, tick = self._roster, self._world.tick
        if session.away_until is not None:
            if tick >= session.away_until:
                roster.dismiss(session, "the link did not come back in time")
        elif (lost := channel.lost) is None:
            self._read(session)
        elif channel.went_silent and session.phase is not Phase.GREETING:
            roster.hold(session)
        else:
            roster.dismiss(session, lost)
        if session.phase is not _PLAYING and tick > session.deadline_tick:
            roster.dismiss(session, "joining took too long: try again")

    def _read(self, session: Session) -> None:
        channel = session.channel
        try:
            if channel.stream_in:
                self._read_stream(session)
            if datagrams := channel.datagrams_in:
                if session.phase is not _GREETING:
                    self._read_datagrams(session, datagrams[-self._settings.packets_per_tick :])
                datagrams.clear()
        except ProtocolError as error:
            why = f"the server could not read this client ({error}): join again"
            self._roster.refuse(session, Refusal("protocol", why))
        except Refusal as refusal:
            self._roster.refuse(session, refusal)

    def _read_stream(self, session: Session) -> None:
        stream = session.channel.stream_in
        if message := messages.take_message(stream, messages.MAX_CLIENT_MESSAGE_BYTES):
            if session.phase is not Phase.GREETING or not isinstance(message, messages.Hello):
                raise ProtocolError("a message came out of turn")
            self._roster.greet(session, message)

    def _read_datagrams(self, session: Session, datagrams: list[bytes]) -> None:
        tick, tally, receipt = self._world.tick, self._roster.tally, None
        for data in datagrams:
            if is_about_the_level(data):
                receipt = data
                continue
            packet = read_input_packet(data)
            if (missed := session.read(packet, tick + 1)) is None:
                continue
            tally.inputs_read += 1
            tally.inputs_lost += missed
            if session.unacknowledged and session.unacknowledged[0].tick <= packet.ack:
                self._replication.acknowledge(session, packet.ack, packet.ack_bits)
            if session.mailbox.has_news_in(packet):
                self._read_mail(session, packet)
        if receipt is not None and session.delivery is not None:
            session.delivery.read(Receipt.read(receipt), tick)

    def _read_mail(self, session: Session, packet: messages.InputPacket) -> None:
        allowance, tick = session.request_allowance, self._world.tick
        for request in session.mailbox.read(packet, int(allowance.left(tick))):
            # So that a malformed one is the client's fault, and never becomes an act.
            self._world.game.request_catalogue.decode(request)
            session.requests.append(request)
            allowance.take(tick)
