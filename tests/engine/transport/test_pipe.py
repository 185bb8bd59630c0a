import socket
from contextlib import closing

import pytest
from processes import needs_posix

from wingmirror.engine.transport.listener_process import Flush, StopAccepting, ToChild
from wingmirror.engine.transport.pipe import Pipe

pytestmark = needs_posix


@pytest.fixture
def ends():
    one, other = (Pipe(end, ToChild) for end in socket.socketpair())
    with closing(one), closing(other):
        yield one, other


def test_messages_larger_than_the_systems_buffers_cross_each_other_whole_and_in_order(ends):
    sent = [
        [Flush(1.0, {}, {0: bytes([number]) * 2_000_000}, {}), StopAccepting()] for number in (1, 2)
    ]
    for end, messages in zip(ends, sent, strict=True):
        for message in messages:
            end.send(message)
        assert not end.has_sent_all
    while sum(end.wait(0) for end in ends):
        pass
    assert [list(iter(end.take, None)) for end in reversed(ends)] == sent


def test_what_was_sent_before_the_other_end_went_can_still_be_read(ends):
    one, other = ends
    one.send(StopAccepting())
    one.close()
    assert other.wait(1)
    assert other.take() == StopAccepting()
    with pytest.raises(EOFError):
        other.wait(1)
    with pytest.raises(EOFError):
        other.send(StopAccepting())
