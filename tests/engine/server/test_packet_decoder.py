"""The kernel that decodes input packets, against the library."""

from contextlib import suppress
from random import Random

import pytest

from wingmirror.engine.kernel_records import as_tuples
from wingmirror.engine.protocol.messages import encode, read_input_packet
from wingmirror.engine.server import packet_decoder
from wingmirror.errors import ProtocolError

EDGES = [sign * 2**bits + by for sign in (1, -1) for bits in range(63) for by in (-1, 0)]


def any_number(random):
    """Return a small number or one at an edge, as MessagePack in any form that it fits."""
    value = random.choice(EDGES) if random.random() < 0.15 else random.randrange(200)
    form, is_signed = random.randrange(8), random.random() < 0.5
    if form < 4:
        with suppress(OverflowError):
            digits = value.to_bytes(1 << form, "big", signed=is_signed)
            return bytes([0xCC + 4 * is_signed + form]) + digits
    return encode(value + 2**64 if value < 0 and random.random() < 0.2 else value)


def any_array(random, items):
    heads = [b"\xdc" + len(items).to_bytes(2, "big"), b"\xdd" + len(items).to_bytes(4, "big")]
    if len(items) < 16:
        heads += [bytes([0x90 + len(items)])] * 4
    return random.choice(heads) + b"".join(items)


def any_datagram(random):
    inputs = [any_number(random) for _ in range(random.choice([0, 1, 3, 3, 3, 17]))]
    items = [*(any_number(random) for _ in range(4)), any_array(random, inputs)]
    items += any_number(random), any_number(random), encode([b"request"])
    data = any_array(random, items[: random.choice([4, 5, 5, 6, 6, 7, 8])])
    at = random.randrange(len(data))
    damaged = data[:at], data + b"\0", data[:at] + random.randbytes(1) + data[at + 1 :]
    return random.choice([data] * 6 + list(damaged))


@pytest.mark.parametrize("is_compiled", [True, False])
def test_it_reads_just_what_the_library_does_and_leaves_it_the_rest(is_compiled, monkeypatch):
    if not is_compiled:
        monkeypatch.setattr(packet_decoder, "_decode_all", packet_decoder._decode_all.function)
    random = Random(0)
    datagrams = [any_datagram(random) for _ in range(4000)]
    datagrams += b"", encode([1, 2, 3, 4, [0] * 1200]), b"\x95\x01\x02\x03\x04\xdd\xff\xff\xff\xff"
    packets = packet_decoder.decode_packets(datagrams, list(range(len(datagrams))))
    found, start, unusual = {}, 0, set(packets.unusual.tolist())
    for slot, *numbers, end, _ in as_tuples(packets.headers, len(packets.headers)):
        found[slot], start = (*numbers, packets.inputs[start:end].tolist()), end
    assert list(found) == packets.sources.tolist()
    for index, datagram in enumerate(datagrams):
        try:
            p = read_input_packet(datagram)
        except ProtocolError:
            assert index in unusual
        else:
            numbers = p.sequence, p.ack, p.ack_bits, p.lead, p.messages_received
            assert found[index] == (*numbers, p.inputs)
            assert index in unusual or not (p.first_message or p.messages)
    assert 500 < len(unusual) < len(datagrams) - 500
