import numpy as np
import pytest

from wingmirror.engine.kernel_records import fresh
from wingmirror.engine.server.acks import (
    MAX_SENT_ENTITIES,
    MAX_SNAPSHOTS,
    Ack,
    SentPackets,
    note_entity,
    note_snapshot,
    process_ack,
)
from wingmirror.engine.server.congestion_control import SendRate
from wingmirror.engine.server.interest_management import ACKED_AT, ROW, InterestSets


@pytest.mark.parametrize(("each", "kept"), [(3, MAX_SNAPSHOTS), (2000, MAX_SENT_ENTITIES // 2000)])
def test_a_full_buffer_forgets_its_oldest_and_never_mixes_up_the_rest(each, kept):
    packets, sent = fresh(SentPackets), kept + 5
    for snapshot in range(sent):
        for number in range(snapshot * each, (snapshot + 1) * each):
            note_entity(packets, number, ROW)
        note_snapshot(packets, 2 * snapshot + 2, 100)
    sets, rate = InterestSets.allocate(1, 1 << 15, 0), fresh(SendRate)
    for snapshot in range(sent):
        process_ack(packets, rate, sets, Ack(0, 2 * snapshot + 2, 0), 999)
    ticks = np.repeat(2 * np.arange(sent) + 2, each)
    ticks[: 5 * each] = 0
    assert (sets.stamps[0, : sent * each, ACKED_AT] == ticks).all()
    assert (packets.acked, packets.lost) == (kept, 0)
