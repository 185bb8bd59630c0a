"""The packet reader, which takes in all that clients have sent since the last tick.

One kernel decodes the input packets, and another buffers their inputs. Their acknowledgements are
left for the snapshot kernel. Python sees a packet only if it has something rarer in it, such as a
request. The reader also notices the clients that have gone, or have broken the protocol.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from wingmirror.engine.kernel_records import Record, Records, as_tuples, zeroed
from wingmirror.engine.kernels import Flags1, kernel
from wingmirror.engine.protocol import bundles, messages
from wingmirror.engine.protocol.chunked_transfer import Receipt, is_chunk_or_receipt
from wingmirror.engine.protocol.messages import InputPacket, read_input_packet
from wingmirror.engine.server.admission import Refusal
from wingmirror.engine.server.connection_state import ConnectionState, PacketHeader
from wingmirror.engine.server.input_buffer import (
    InputBuffers,
    PackedInputs,
    add_inputs,
)
from wingmirror.engine.server.level_transfer import LevelTransfer
from wingmirror.engine.server.packet_decoder import DecodedPackets, decode_packets
from wingmirror.engine.server.roster import Roster
from wingmirror.engine.server.session import Phase, Session
from wingmirror.engine.server.settings import ServerSettings
from wingmirror.engine.sim.world import World
from wingmirror.errors import ProtocolError


class _PacketBatch(NamedTuple):
    """All the input packets that have come after one tick."""

    tick: int
    packets: DecodedPackets
    # By slot, whether requests that came earlier are waiting to be taken.
    is_holding: Flags1


class _FollowUp(Record):
    """What the kernel has found out about a packet that Python must look at again."""

    # The index of the packet's datagram.
    datagram: int
    inputs_are_valid: bool
    # The tick of the client's newest input before this packet.
    previous_input_tick: int


class PacketReader:
    def __init__(
        self,
        world: World,
        roster: Roster,
        settings: ServerSettings,
        *,
        contain_faults: bool,
    ) -> None:
        self._world, self._roster = world, roster
        self._settings, self._contain_faults = settings, contain_faults
        self._is_holding = np.zeros(settings.max_players, bool)

    def read(self) -> Records[PacketHeader]:
        """Read every client's channel at the start of a tick, and return the packets' headers."""
        playing = Phase.PLAYING
        for session in [
            each
            for each in self._roster.sessions
            if each.phase is not playing or each.channel.stream_in or each.channel.lost is not None
        ]:
            self._guarded(self._check_connection, session)
        return self._read_datagrams()

    def _guarded(self, read: Callable[..., None], session: Session, *arguments: Any) -> None:
        """Call a function for a session, unless it has ended. An error ends that session alone."""
        if session.channel.closing and session not in self._roster.sessions:
            return
        try:
            read(session, *arguments)
        except ProtocolError as error:
            why = f"the server could not read this client ({error}): join again"
            self._roster.refuse(session, Refusal("protocol", why))
        except Refusal as refusal:
            self._roster.refuse(session, refusal)
        except Exception as fault:
            if not self._contain_faults:
                raise
            self._roster.drop(session, fault)

    # Input packets

    def _read_datagrams(self) -> Records[PacketHeader]:
        """Read the newest few datagrams of each client, and dismiss any that sent a bad one."""
        senders, datagrams, newest = [], [], slice(-self._settings.packets_per_tick, None)
        for session in self._roster.sessions:
            waiting = session.channel.datagrams_in
            for datagram in waiting[newest]:
                senders.append(session)
                datagrams.append(datagram)
            waiting.clear()
        packets = decode_packets(datagrams, [session.slot for session in senders])
        for index in packets.unusual.tolist():
            self._guarded(self._read_unusual, senders[index], datagrams[index])

        roster, follow_ups = self._roster, zeroed(_FollowUp, len(packets.headers))
        batch = _PacketBatch(self._world.tick, packets, self._is_holding)
        count = _receive_packets(batch, roster.connections, roster.input_buffers, follow_ups)
        for index, is_valid, previous_input_tick in as_tuples(follow_ups, count):
            found = datagrams[index], is_valid, previous_input_tick
            self._guarded(self._follow_up, senders[index], *found)
        return packets.headers

    def _read_unusual(self, session: Session, datagram: bytes) -> None:
        if bundles.is_bundle_or_receipt(datagram):
            session.reliable.receive(datagram, self._world.tick + 1)
            self._note_holding(session)
        # A receipt for the level may still come after play has begun.
        elif not is_chunk_or_receipt(datagram):
            # This raises, unless it is a packet that has more in it than inputs.
            read_input_packet(datagram)

    def _note_holding(self, session: Session) -> None:
        reliable = session.reliable
        self._is_holding[session.slot] = bool(reliable.held or reliable.held_unreliable)

    def _follow_up(
        self, session: Session, datagram: bytes, is_valid: bool, previous_input_tick: int
    ) -> None:
        if not is_valid:
            raise ProtocolError("an input is cut short or out of range")
        packet = read_input_packet(datagram)
        self._read_views(session, packet, previous_input_tick)
        self._read_requests(session, packet)
        self._note_holding(session)

    def _read_views(self, session: Session, packet: InputPacket, previous_input_tick: int) -> None:
        """Keep the view times of the packet's new inputs, for lag compensation at their ticks."""
        newest, next_tick = packet.ack + packet.lead, self._world.tick + 1
        is_buffered = newest <= next_tick + self._settings.buffer_ticks
        for age, view in reversed(packet.views):
            if is_buffered and newest - age > previous_input_tick:
                session.views[max(newest - age, next_tick)] = view

    def _read_requests(self, session: Session, packet: InputPacket) -> None:
        allow = partial(session.request_limit.allow, self._world.tick)
        for request in session.reliable.read(packet, allow):
            # Decoding it now makes a malformed one the client's fault, and never a command.
            self._world.game.request_registry.decode(request)
            session.requests.append(request)

    # Joining and leaving

    def _check_connection(self, session: Session) -> None:
        """See to a session that is joining, is away, has lost its link or has used its stream."""
        roster, channel, tick = self._roster, session.channel, self._world.tick
        if session.away_until is not None:
            if tick >= session.away_until:
                roster.dismiss(session, "the link did not come back in time")
        elif channel.lost is None:
            self._read_stream(session)
            if session.application is not None:
                roster.await_hook(session, session.application, self._contain_faults)
        elif channel.went_silent and session.phase is not Phase.HANDSHAKE:
            roster.hold(session)
        else:
            roster.dismiss(session, channel.lost)
        if session.phase is not Phase.PLAYING and tick > session.deadline_tick:
            roster.dismiss(session, "joining took too long: try again")
        if channel.lost is not None or (session.slot < 0 and session in roster.sessions):
            channel.datagrams_in.clear()
        elif session.level_transfer is not None:
            self._read_receipts(session.level_transfer, channel.datagrams_in)

    def _read_stream(self, session: Session) -> None:
        stream = session.channel.stream_in
        if message := messages.take_message(stream, messages.MAX_CLIENT_MESSAGE_BYTES):
            is_first = session.phase is Phase.HANDSHAKE and session.application is None
            if not (is_first and isinstance(message, messages.Hello)):
                raise ProtocolError("a message came out of turn")
            self._roster.answer_hello(session, message)

    def _read_receipts(self, transfer: LevelTransfer, datagrams: list[bytes]) -> None:
        """Take the receipts for the level out of some datagrams, and read the last of them."""
        newest = datagrams[-self._settings.packets_per_tick :]
        datagrams[:] = [each for each in newest if not is_chunk_or_receipt(each)]
        if receipts := [each for each in newest if is_chunk_or_receipt(each)]:
            transfer.read(Receipt.read(receipts[-1]), self._world.tick)


@kernel
def _receive_packets(
    batch: _PacketBatch,
    connections: Records[ConnectionState],
    buffers: InputBuffers,
    follow_ups: Records[_FollowUp],
) -> int:
    """Buffer each packet's inputs, and return how many packets need following up."""
    headers, inputs, sources, _ = batch.packets
    count, next_tick, end = 0, batch.tick + 1, 0
    for index in range(len(headers)):
        packet = headers[index]
        progress, start, end = connections[packet.slot].inputs, end, packet.inputs_end
        # An older packet is ignored, since the newer one repeats all that matters.
        if packet.sequence <= progress.sequence:
            continue
        progress.sequence = packet.sequence
        progress.ack_tick, progress.ack_bits = packet.ack, packet.ack_bits

        follow_up = follow_ups[count]
        follow_up.datagram, follow_up.previous_input_tick = sources[index], progress.newest_tick
        packed = PackedInputs(packet.slot, inputs[start:end], packet.ack + packet.lead)
        follow_up.inputs_are_valid = add_inputs(buffers, progress, packed, next_tick)

        acks_events = packet.events_received > progress.events_received
        if acks_events:
            progress.events_received = packet.events_received
        has_requests = packet.has_extras or batch.is_holding[packet.slot]
        if not follow_up.inputs_are_valid or acks_events or has_requests:
            count += 1
    return count
