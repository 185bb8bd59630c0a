import threading
import time
from contextlib import closing

import pytest
from processes import needs_posix

from wingmirror import Level, WingmirrorError
from wingmirror.city.game import CITY
from wingmirror.engine import connect, open_server
from wingmirror.engine.runtime.guest_group import GuestGroup

SHORT_IDLE_TIMEOUT = 2.0


class HostThread:
    def __init__(self, quic_process=False):
        self.host = open_server(CITY, Level.flat(size=200), quic_process=quic_process)
        self.invite = self.host.invite
        self.stopping = threading.Event()
        self.thread = threading.Thread(target=self.host.run, args=(self.stopping.is_set,))
        self.thread.start()

    def names(self):
        return sorted(player.name for player in self.host.server.players)

    def close(self):
        self.stopping.set()
        self.thread.join()


either_way = pytest.mark.parametrize(
    "hosted", [False, pytest.param(True, marks=needs_posix)], ids=["one", "two"], indirect=True
)


@pytest.fixture
def hosted(request):
    with closing(HostThread(getattr(request, "param", False))) as running:
        yield running


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("wingmirror.engine.transport.connection.IDLE_TIMEOUT", SHORT_IDLE_TIMEOUT)


def wait_until(done, poll=lambda: None, limit=20):
    deadline = time.perf_counter() + limit
    while not done():
        assert time.perf_counter() < deadline, "it never happened"
        poll()
        time.sleep(0.01)


@either_way
def test_a_guest_plays_and_is_forgotten_as_soon_as_it_hangs_up(hosted):
    with connect(CITY, hosted.invite, "ann") as ann:
        ann.join()
        wait_until(lambda: ann.client.stats.snapshots > 10, ann.poll)
        assert hosted.names() == ["ann"]
    wait_until(lambda: not hosted.names(), limit=5)  # Silence would take 10 s.
    assert len(hosted.host.tick_costs) > 10
    assert hosted.host.counters().packets_in > 10


@either_way
def test_a_host_that_stops_tells_its_guests_why(hosted):
    with connect(CITY, hosted.invite, "ann") as ann:
        ann.join()
        hosted.stopping.set()
        wait_until(lambda: ann.client.ended, ann.poll)
        with pytest.raises(WingmirrorError, match="shut down"):
            ann.raise_if_ended()


def test_a_guest_gives_up_on_a_server_that_never_lets_it_in(hosted, monkeypatch):
    monkeypatch.setattr("wingmirror.engine.runtime.guest.JOIN_TIMEOUT", 0.3)
    monkeypatch.setattr(hosted.host.server, "accept", lambda channel: None)
    with pytest.raises(WingmirrorError, match="too long"):
        connect(CITY, hosted.invite, "ann").join()


def test_a_guest_that_is_kept_alive_outlasts_a_very_long_frame(impatient, hosted):
    with connect(CITY, hosted.invite, "ann") as ann:
        ann.join()
        with ann.kept_alive():
            time.sleep(1.5 * SHORT_IDLE_TIMEOUT)
            ann.poll()
        assert ann.client.ended is None
        assert hosted.names() == ["ann"]


def test_a_group_stays_connected_through_a_frame_longer_than_the_idle_timeout(impatient, hosted):
    slow = []
    with closing(GuestGroup()) as group:
        for number in range(10):
            guest = connect(CITY, hosted.invite, f"guest{number}")
            group.add(guest, think=lambda: time.sleep(slow.pop() if slow else 0))
        group.join()
        slow += [0.15 * SHORT_IDLE_TIMEOUT] * 10
        group.run(until=lambda: not slow)
        group.run(limit=0.2)
        assert len(hosted.names()) == 10
