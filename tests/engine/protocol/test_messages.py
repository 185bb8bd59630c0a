import msgspec
import pytest

from wingmirror.engine.protocol import messages
from wingmirror.engine.protocol.messages import (
    EXACT_STATE_BYTES,
    MAX_TICK,
    SNAPSHOT_HEADER_BYTES,
    STATE_BYTES,
    InputPacket,
    Snapshot,
    encode_datagram,
)
from wingmirror.engine.protocol.reliable_messages import ReliableMessages
from wingmirror.errors import ProtocolError


@pytest.mark.parametrize("exact", [0, 1, 19])
@pytest.mark.parametrize("events", [[], [b"a"], [bytes(300), bytes(50), bytes(44)]])
def test_the_largest_snapshot_takes_no_more_than_the_server_allows_for(exact, events):
    last, body, reliable = MAX_TICK - 1, bytes(256), ReliableMessages()
    ids, states = [65535] * exact, bytes(STATE_BYTES * exact)
    snapshot = Snapshot(last, 65535, last, last, 1000, True, ids, states, 1150, body)
    reliable.received = reliable.delivered = last
    for event in events:
        reliable.send(event, 0)
    reliable.fill(snapshot)
    assert snapshot.messages == events
    allowed = SNAPSHOT_HEADER_BYTES + exact * EXACT_STATE_BYTES + len(body)
    allowed += len(reliable.encode_outgoing()) if events else 0
    assert len(encode_datagram(snapshot)) <= allowed


@pytest.mark.parametrize(
    ("ending", "items"), [((), 5), ((3,), 6), ((0, 0, [b"a"]), 8), ((0, 0, [], []), 5)]
)
def test_the_empty_items_at_the_end_of_a_datagram_are_left_off(ending, items):
    packet = InputPacket(1, 0, 0, 0, [], *ending)
    data = encode_datagram(packet)
    assert len(msgspec.msgpack.decode(data)) == items
    assert messages.read_input_packet(data) == packet


@pytest.mark.parametrize(
    ("index", "item"),
    [(0, -1), (1, None), (1, MAX_TICK), (2, 1 << 16), (3, 1 << 31), (4, [2**63]), (5, 1.0)],
)
def test_an_input_packet_with_an_item_out_of_range_is_refused(index, item):
    items = [1, 0, 0, 0, [], 0]
    items[index] = item
    with pytest.raises(ProtocolError):
        messages.read_input_packet(messages.encode(items))
