"""The listener in its own process. A poll waits for its answer, so the clock can stay virtual."""

import os
import signal
import socket

import pytest
from processes import needs_posix

from wingmirror import WingmirrorError
from wingmirror.engine.protocol.channel import IDLE_TIMEOUT
from wingmirror.engine.transport.listener_process import ListenerProcess

pytestmark = needs_posix


@pytest.fixture
def net(net_with):
    return net_with(ListenerProcess)


def test_streams_and_datagrams_reach_the_right_channels_both_ways(net):
    pairs = [net.connect() for _ in range(3)]
    for number, (dialer, channel) in enumerate(pairs):
        assert channel.address == "127.0.0.1"
        dialer.channel.datagrams_out += [b"up %d" % number, b"again"]
        channel.datagrams_out.append(b"down %d" % number)
        channel.stream_out += bytes([number]) * 300_000
    net.run_until(lambda: all(len(dialer.channel.stream_in) >= 300_000 for dialer, _ in pairs))
    for number, (dialer, channel) in enumerate(pairs):
        assert channel.datagrams_in == [b"up %d" % number, b"again"]
        assert dialer.channel.datagrams_in == [b"down %d" % number]
        assert dialer.channel.stream_in == bytes([number]) * 300_000
    traffic = net.listener.traffic()
    assert (traffic.connections, traffic.pending) == (3, 0)
    assert traffic.meter.bytes_sent > 900_000


def test_a_closing_channel_delivers_its_stream_first_and_an_abandoned_one_does_not(net):
    (told, closing), (dropped, abandoned) = net.connect(), net.connect()
    for channel in (closing, abandoned):
        channel.stream_out += b"goodbye"
    closing.closing = abandoned.abandoned = True
    net.run_until(lambda: all(each.lost for each in (told.channel, dropped.channel, closing)))
    assert (told.channel.stream_in, dropped.channel.stream_in) == (b"goodbye", b"")
    assert net.listener.traffic().connections == 0


def test_silence_is_told_and_then_ends_the_channel(net):
    dialer, channel = net.connect()
    net.frozen.append(dialer)
    net.run(3)
    assert channel.silence == pytest.approx(3, abs=0.3)
    assert not channel.lost
    net.run(IDLE_TIMEOUT - 2)
    assert channel.went_silent
    assert "silent" in channel.lost


def test_the_process_refuses_a_port_in_use_and_frees_its_own_on_closing(net):
    with pytest.raises(WingmirrorError, match="port is in use"):
        ListenerProcess("127.0.0.1", net.invite.port, net.identity)
    net.listener.close(net.now)
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", net.invite.port))


@pytest.mark.parametrize(
    ("name", "what"), [("SIGKILL", "has ended"), ("SIGSTOP", "did not answer")]
)
def test_a_process_that_dies_or_hangs_gives_an_error_and_is_not_left_behind(
    net, monkeypatch, name, what
):
    monkeypatch.setattr("wingmirror.engine.transport.listener_process.IDLE_TIMEOUT", 0.3)
    os.kill(net.listener.pid, getattr(signal, name))
    with pytest.raises(WingmirrorError, match=f"QUIC process {what}.*--no-quic-process"):
        net.run(1)
    with pytest.raises(ProcessLookupError):
        os.kill(net.listener.pid, 0)
