import logging
from dataclasses import dataclass, replace
from random import Random

import pytest
from arena import ARENA, Keys

from wingmirror.engine import ServerSettings, WingmirrorError
from wingmirror.engine.protocol import bundles
from wingmirror.engine.protocol.bundles import Bundle, Receipt
from wingmirror.engine.protocol.channel import MAX_DATAGRAM_BYTES
from wingmirror.engine.protocol.messages import MAX_TICK
from wingmirror.engine.protocol.reliable_messages import FRAGMENT_BYTES, FRAGMENT_SPAN
from wingmirror.engine.sim.rpc_registry import MAX_UNRELIABLE_BYTES
from wingmirror.lab import Link, Match

both_ways = pytest.mark.parametrize("way", ["down", "up"])


@dataclass
class Blob:
    number: int
    data: bytes = b""


class Line:
    """A match with one moving player, and the blobs that go one way between it and the server."""

    def __init__(self, way, link=None, seed=0, **settings):
        self.way, self.sent, self.arrived, self.delays = way, [], [], []
        requests = {Blob: lambda world, puck, blob: self._arrive(blob)}
        game = replace(ARENA, joined=lambda *_: None, leave=lambda *_: None, requests=requests)
        game = replace(game, events=[Blob], told=lambda world, blob: self._arrive(blob))
        self.match = Match(game=game, seed=seed, settings=ServerSettings(**settings))
        self.ann = self.match.join("ann", link or Link(150, 20, 0.05))
        self._sent_at = []
        self.ann.input = Keys(x=0.3)
        self.match.run(1)

    def _arrive(self, blob):
        self.arrived.append(blob)
        self.delays.append((self.match.world.tick - self._sent_at[blob.number]) / 60)

    def send(self, size, reliable=True):
        blob = Blob(len(self.sent), Random(len(self.sent)).randbytes(size))
        send = self.match.world.send if self.way == "down" else self.ann.client.request
        send(blob, reliable=reliable)
        self.sent.append(blob)
        self._sent_at.append(self.match.world.tick)

    def finish(self, seconds):
        for _ in range(round(seconds * 60)):
            if len(self.arrived) < len(self.sent):
                self.match.step()
        assert self.arrived == self.sent

    @property
    def backlog(self):
        return self.ann.backlog if self.way == "down" else self.ann.client.backlog

    def tally(self):
        """The snapshots that the client has stored, and the inputs that came late, so far."""
        return self.ann.client.stats.snapshots, self.match.server.totals().late_inputs


def narrow(tmp_path, way, kbit):
    (path := tmp_path / "narrow.trace").write_text(f"{round(12_000 / kbit)}\n")
    return Link(100, **{f"{way}_trace": path})


@both_ways
@pytest.mark.parametrize(("count", "size"), [(1, 11_000), (55, 200)])
def test_eleven_kilobytes_take_under_a_second_on_the_poor_link(way, count, size):
    line = Line(way)
    for _ in range(2):
        for _ in range(count):
            line.send(size)
        line.finish(1)
        line.match.run(1)


@pytest.mark.slow
def test_a_passing_delay_does_not_slow_the_messages_that_come_long_after_it():
    line = Line("down")
    for rtt_ms in (150, 400):
        line.ann.link.rtt_ms = rtt_ms
        line.send(30_000)
        line.finish(10)
    line.ann.link.rtt_ms = 150
    line.match.run(8)
    line.send(11_000)
    line.finish(1)


@both_ways
def test_a_steady_stream_does_not_fall_behind_or_cost_snapshots_or_inputs(way):
    line = Line(way)
    snapshots, late = line.tally()
    for _ in range(300):
        line.send(350)
        line.match.step()
    assert line.tally()[0] - snapshots > 132
    assert line.tally()[1] - late <= 1
    line.finish(1)
    assert max(line.delays) < 1


@pytest.mark.slow
@both_ways
def test_a_long_transfer_takes_only_what_a_narrow_link_has_left(way, tmp_path):
    line = Line(way, narrow(tmp_path, way, kbit := 200))
    for _ in range(300):
        line.send(3000)
    line.match.run(3)
    (snapshots, late), arrived, round_trips = line.tally(), len(line.arrived), []
    for _ in range(24):
        line.match.run(0.5)
        round_trips.append(line.ann.client.stats.samples[-1].round_trip)
    assert line.tally()[0] - snapshots > 340
    assert line.tally()[1] - late <= 7
    assert max(round_trips) < 0.35
    assert (len(line.arrived) - arrived) * 3000 / 12 > 0.3 * kbit * 125


@pytest.mark.slow
@both_ways
def test_messages_of_every_size_arrive_once_and_in_order_over_a_dreadful_link(way):
    line = Line(way, Link(200, 120, 0.25, duplicate=0.2, loss_burst=3))
    for size in [*range(FRAGMENT_BYTES - 22, FRAGMENT_BYTES), *range(712, 724), 0, 30_000, 1, 2]:
        line.send(size)
        line.match.step()
    line.ann.link.cut(3)
    line.finish(30)
    line.match.run(3)
    assert line.arrived == line.sent
    assert line.backlog == (0, 0, 0)


@pytest.mark.slow
@pytest.mark.parametrize(("way", "limit"), [("down", 1 << 20), ("up", 1 << 16)])
def test_the_largest_message_arrives_and_a_larger_one_is_refused(way, limit):
    line = Line(way, Link(30))
    with pytest.raises(WingmirrorError, match=f"split it into .* of {limit:,} at most"):
        line.send(limit)
    line.send(limit - 20)
    line.finish(12)


def test_an_event_never_comes_before_the_snapshot_of_its_tick():
    line = Line("down", Link(150, 60, 0.2))
    client, sent_at = line.ann.client, []
    for _ in range(200):
        line.send(200, reliable=len(sent_at) % 2 == 0)
        sent_at.append(line.match.world.tick + 1)
        line.match.step()
        assert all(client.replica.tick >= sent_at[blob.number] for blob in client.take_events())
    assert len(line.arrived) > 100


@both_ways
def test_unreliable_messages_are_prompt_never_doubled_and_hold_nothing_up(way):
    line = Line(way, Link(150, 20, 0.1, duplicate=0.3))
    for _ in range(200):
        line.send(100, reliable=False)
        line.match.run(1 / 30)
        assert line.backlog.messages == 0
    numbers = [blob.number for blob in line.arrived]
    assert 160 < len(numbers) == len(set(numbers)) < 195
    assert sorted(line.delays)[-10] < 0.2
    with pytest.raises(WingmirrorError, match="or send it reliably"):
        line.send(MAX_UNRELIABLE_BYTES, reliable=False)


@pytest.mark.slow
@both_ways
def test_too_many_unreliable_messages_are_dropped_and_starve_nothing(way, tmp_path):
    line = Line(way, narrow(tmp_path, way, 300))
    line.send(8000)
    for _ in range(360):
        line.send(1000, reliable=False)
        line.send(1000, reliable=False)
        line.match.step()
    assert line.sent[0] in line.arrived
    assert line.ann.client.stats.samples[-1].round_trip < 0.35
    assert max(line.delays[-20:]) < 0.6


@pytest.mark.parametrize(("size", "reliable"), [(5000, True), (1000, False)])
def test_a_client_gets_no_more_bytes_of_requests_through_than_the_limit(size, reliable):
    line = Line("up", Link(), request_bytes_per_second=10_000)
    for _ in range(240):
        line.send(size, reliable)
        line.match.step()
    assert 50_000 <= len(line.arrived) * size <= 60_000
    assert len(line.ann._session.reliable.held) <= FRAGMENT_SPAN


@both_ways
def test_the_backlog_says_how_much_is_waiting_and_for_how_long(way):
    line = Line(way)
    line.ann.link.cut(1.5)
    line.send(2000)
    line.send(1000)
    line.match.run(1)
    assert line.backlog == (2, pytest.approx(3000, abs=50), pytest.approx(1, abs=0.05))
    line.finish(4)


def test_a_client_that_falls_behind_is_logged_once_and_then_dismissed(tmp_path, caplog):
    line = Line("down", narrow(tmp_path, "down", 100), most_unacknowledged_bytes=500_000)
    with caplog.at_level(logging.WARNING):
        for _ in range(12):
            line.send(60_000)
            line.match.run(1)
    assert [record.event for record in caplog.records] == ["backlog"]
    assert "too far behind" in line.ann.client.ended


def test_a_client_refuses_to_queue_without_end():
    line = Line("up", Link())
    for _ in range(69):
        line.send(60_000)
    with pytest.raises(WingmirrorError, match=r"client\.backlog"):
        line.send(60_000)


@pytest.mark.parametrize(
    "contents",
    [
        [Bundle(1, 0, FRAGMENT_SPAN, [b"a"], [])],
        [Bundle(1, 0, 0, [bytes(FRAGMENT_BYTES + 1)], [])],
        [Bundle(1, 0, 0, [], [b"\x07"])],
        [Bundle(n, 0, 3 * n, [bytes(FRAGMENT_BYTES)] * 3, []) for n in range(70)],
        [[0, "nonsense"]],
    ],
)
def test_a_bad_bundle_ends_its_own_session(contents):
    line = Line("up", Link())
    for content in contents:
        line.ann._session.channel.datagrams_in.append(bundles.datagram_of(content))
        line.match.step()
    line.match.run(0.5)
    assert "could not read this client" in line.ann.client.ended


def test_a_receipt_for_what_was_never_sent_changes_nothing():
    line = Line("down")
    line.send(5000)
    line.match.step()
    line.ann._session.channel.datagrams_in.append(bundles.datagram_of(Receipt(MAX_TICK - 1, 1)))
    line.finish(2)


def test_the_fullest_bundles_fit_a_datagram():
    last = MAX_TICK - 1
    for fragments, unreliable in (
        ([], [bytes(MAX_UNRELIABLE_BYTES)]),
        ([bytes(FRAGMENT_BYTES)] * 3, []),
    ):
        assert (
            len(bundles.datagram_of(Bundle(last, last, last, fragments, unreliable)))
            <= MAX_DATAGRAM_BYTES
        )
