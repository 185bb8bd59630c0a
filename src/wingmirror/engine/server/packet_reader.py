"""The packet reader, which takes in all that clients have sent since the last tick.

Each input packet is decoded once. One kernel then buffers the inputs of all of them, and their
acknowledgements are left for the snapshot kernel. Python sees a packet again only if it has
something rarer in it, such as a request. The reader also notices the clients that have gone, or
have broken the protocol.
"""

from array import array
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from wingmirror.engine.kernel_records import Record, Records, as_tuples, from_ints, zeroed
from wingmirror.engine.kernels import Ints1, kernel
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
from wingmirror.engine.server.roster import Roster
from wingmirror.engine.server.session import Phase, Session
from wingmirror.engine.server.settings import ServerSettings
from wingmirror.engine.sim.world import World
from wingmirror.errors import ProtocolError


class _PacketBatch(NamedTuple):
    """All the input packets that have come after one tick."""

    tick: int
    packets: Records[PacketHeader]
    inputs: Ints1


class _FollowUp(Record):
    """What the kernel has found out about a packet that Python must look at again."""

    # The packet's index in the batch.
    packet: int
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

    def read(self) -> Records[PacketHeader]:
        """Read every client's channel at the start of a tick, and return the packets' headers."""
        playing = Phase.PLAYING
        for session in [
            each
            for each in self._roster.sessions
            if each.phase is not playing or each.channel.stream_in or each.channel.lost is not None
        ]:
            self._guarded(self._check_connection, session)
        return self._receive(self._decode_input_packets())

    def _guarded(self, read: Callable[..., None], session: Session, *arguments: Any) -> None:
        """Call a function for a session, unless it has ended. An error ends that session alone."""
        if session.channel.closing and session not in self._roster.sessions:
            return
        try:
            read(session, *arguments)
        except ProtocolError as error:
            self._refuse_unreadable(session, error)
        except Refusal as refusal:
            self._roster.refuse(session, refusal)
        except Exception as fault:
            if not self._contain_faults:
                raise
            self._roster.drop(session, fault)

    def _refuse_unreadable(self, session: Session, error: ProtocolError) -> None:
        why = f"the server could not read this client ({error}): join again"
        self._roster.refuse(session, Refusal("protocol", why))

    # Input packets

    def _decode_input_packets(self) -> list[tuple[Session, InputPacket]]:
        """Return the newest few packets of each client, and dismiss any that sent a bad one."""
        packets, newest = [], slice(-self._settings.packets_per_tick, None)
        for session in self._roster.sessions.copy():
            datagrams = session.channel.datagrams_in
            for datagram in datagrams[newest]:
                try:
                    packets.append((session, read_input_packet(datagram)))
                except ProtocolError as error:
                    if bundles.is_bundle_or_receipt(datagram):
                        self._guarded(self._read_bundle, session, datagram)
                    # A receipt for the level may still come after play has begun.
                    elif not is_chunk_or_receipt(datagram):
                        self._refuse_unreadable(session, error)
                        break
            datagrams.clear()
        return packets

    def _read_bundle(self, session: Session, datagram: bytes) -> None:
        session.reliable.receive(datagram, self._world.tick + 1)

    def _receive(self, packets: list[tuple[Session, InputPacket]]) -> Records[PacketHeader]:
        """Hand the packets to the kernel, and follow up on those that it sends back."""
        numbers: list[int] = []
        inputs: list[int] = []
        for session, packet in packets:
            inputs += packet.inputs
            reliable = session.reliable
            is_holding = reliable.held or reliable.held_unreliable
            numbers += (
                session.slot,
                packet.sequence,
                packet.ack,
                packet.ack_bits,
                packet.lead,
                packet.messages_received,
                len(inputs),
                1 if is_holding or packet.messages or packet.first_message or packet.views else 0,
            )
        batch = _PacketBatch(
            self._world.tick,
            from_ints(PacketHeader, numbers),
            np.frombuffer(array("q", inputs), np.int64),
        )
        roster, follow_ups = self._roster, zeroed(_FollowUp, len(packets))
        count = _receive_packets(batch, roster.connections, roster.input_buffers, follow_ups)
        for index, is_valid, previous_input_tick in as_tuples(follow_ups, count):
            session, packet = packets[index]
            self._guarded(self._follow_up, session, packet, is_valid, previous_input_tick)
        return batch.packets

    def _follow_up(
        self, session: Session, packet: InputPacket, is_valid: bool, previous_input_tick: int
    ) -> None:
        if not is_valid:
            raise ProtocolError("an input is cut short or out of range")
        self._read_views(session, packet, previous_input_tick)
        self._read_requests(session, packet)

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
    count, next_tick, end = 0, batch.tick + 1, 0
    for index in range(len(batch.packets)):
        packet = batch.packets[index]
        progress, start, end = connections[packet.slot].inputs, end, packet.inputs_end
        # An older packet is ignored, since the newer one repeats all that matters.
        if packet.sequence <= progress.sequence:
            continue
        progress.sequence = packet.sequence
        progress.ack_tick, progress.ack_bits = packet.ack, packet.ack_bits

        follow_up = follow_ups[count]
        follow_up.packet, follow_up.previous_input_tick = index, progress.newest_tick
        packed = PackedInputs(packet.slot, batch.inputs[start:end], packet.ack + packet.lead)
        follow_up.inputs_are_valid = add_inputs(buffers, progress, packed, next_tick)

        acks_events = packet.events_received > progress.events_received
        if acks_events:
            progress.events_received = packet.events_received
        if not follow_up.inputs_are_valid or acks_events or packet.has_extras:
            count += 1
    return count
