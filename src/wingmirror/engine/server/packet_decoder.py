"""Decodes all of a tick's input packets in one kernel, so that Python need not see each.

The kernel reads an `InputPacket` as far as `messages_received`, and accepts there just what msgspec
does. Nearly every packet ends by then. One that goes on, and any datagram that is something else,
is listed as *unusual*, for msgspec to read.
"""

from typing import NamedTuple

import numpy as np

from wingmirror.engine.kernel_records import Records, first, zeroed
from wingmirror.engine.kernels import Bytes1, Ints1, kernel
from wingmirror.engine.protocol.channel import MAX_DATAGRAM_BYTES
from wingmirror.engine.protocol.kernel_msgpack import FAILED, read_array_length, read_int
from wingmirror.engine.protocol.messages import ACK_BITS, MAX_SMALL, MAX_TICK
from wingmirror.engine.server.connection_state import PacketHeader

# A packet has at least the items up to its inputs. A usual one has at most one more.
_LEAST_ITEMS = 5


class DecodedPackets(NamedTuple):
    """The input packets among some datagrams, in the order that they came."""

    headers: Records[PacketHeader]
    # The inputs of all of them, end to end.
    inputs: Ints1
    # For each packet, the index of its datagram.
    sources: Ints1
    # The indices of the unusual datagrams.
    unusual: Ints1


def decode_packets(datagrams: list[bytes], slots: list[int]) -> DecodedPackets:
    """Decode some datagrams, given the slot of the client that sent each."""
    data = np.frombuffer(bytearray().join(datagrams), np.uint8)
    sizes, slot_array = np.array((list(map(len, datagrams)), slots), np.int64)
    headers, inputs = zeroed(PacketHeader, len(sizes)), np.empty(len(data), np.int64)
    sources, unusual = np.empty((2, len(sizes)), np.int64)
    out = DecodedPackets(headers, inputs, sources, unusual)
    count, unusual_count = _decode_all(out, data, sizes, slot_array)
    return DecodedPackets(first(headers, count), inputs, sources[:count], unusual[:unusual_count])


@kernel
def _decode_all(out: DecodedPackets, data: Bytes1, sizes: Ints1, slots: Ints1) -> tuple[int, int]:
    """Return how many of the datagrams are input packets, and how many are unusual."""
    count = unusual_count = start = inputs_end = 0
    for index in range(len(sizes)):
        header = out.headers[count]
        is_packet = _decode(header, out.inputs, inputs_end, data[start : start + sizes[index]])
        start += sizes[index]
        if is_packet:
            header.slot, out.sources[count], inputs_end = slots[index], index, header.inputs_end
            count += 1
        if header.has_extras or not is_packet:
            out.unusual[unusual_count] = index
            unusual_count += 1
    return count, unusual_count


def _decode(header: PacketHeader, inputs: Ints1, inputs_start: int, data: Bytes1) -> bool:
    """Fill in a header and add to the inputs, and return whether the data is an input packet."""
    items, at = read_array_length(data, 0)
    header.sequence, at = read_int(data, at, 0, MAX_TICK)
    header.ack, at = read_int(data, at, 0, MAX_TICK)
    header.ack_bits, at = read_int(data, at, 0, 1 << ACK_BITS)
    header.lead, at = read_int(data, at, -MAX_SMALL, MAX_SMALL)
    length, at = read_array_length(data, at)
    for index in range(length):
        inputs[inputs_start + index], at = read_int(data, at, -MAX_SMALL, MAX_SMALL)
    header.inputs_end, header.events_received = inputs_start + length, 0
    if items > _LEAST_ITEMS:
        header.events_received, at = read_int(data, at, 0, MAX_TICK)
    header.has_extras = int(items > _LEAST_ITEMS + 1)
    is_whole = at != FAILED if header.has_extras else at == len(data)
    return is_whole and items >= _LEAST_ITEMS and len(data) <= MAX_DATAGRAM_BYTES
