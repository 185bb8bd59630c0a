"""Links that replay a trace, and the game over them."""

from dataclasses import replace
from random import Random

import pytest
from arena import ARENA, Crate
from stories import new_match, steps

from wingmirror import Level, WingmirrorError
from wingmirror.bench import links
from wingmirror.bench.quic_match import QuicMatch
from wingmirror.bench.scenes import poor_link
from wingmirror.engine import System
from wingmirror.engine.server.congestion_control import is_limiting
from wingmirror.lab import Link, Match
from wingmirror.lab.trace import Bottleneck, read_trace


@pytest.fixture
def trace(tmp_path):
    def write(*stretches, name="link"):
        """Write a trace of some stretches, each given as its seconds and its kbit/s."""
        start, times = 0, []
        for seconds, kbit in stretches:
            count = round(seconds * kbit / 12)
            times += [round((start + (i + 1) * seconds / count) * 1000) for i in range(count)]
            start += seconds
        (tmp_path / name).write_text("".join(f"{time}\n" for time in times))
        return tmp_path / name

    return write


def test_each_line_of_a_trace_lets_1500_bytes_out_and_the_trace_repeats():
    queue = Bottleneck([10, 10, 50], 10_000)
    sizes = [1000, 500, 1000, 1000, 1000, 1000]
    assert [queue.leaves_at(size, 0) for size in sizes] == [0.01, 0.01, 0.01, 0.05, 0.05, 0.06]


def test_an_opportunity_that_finds_the_queue_empty_is_not_saved_up():
    queue = Bottleneck([10, 50], 10_000, start=100)
    assert [queue.leaves_at(1500, 107.02) for _ in range(3)] == [107.05, 107.06, 107.1]


def test_a_full_queue_drops_what_comes_until_there_is_room():
    queue = Bottleneck([1000], 3000)
    assert [queue.leaves_at(1500, now) for now in (0, 0, 0.9, 1.1)] == [1, 2, None, 3]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "lasts no time"),
        (b"0\n0\n", "lasts no time"),
        (b"5\n4\n", "line 2"),
        (b"1\n\n-2\n", "line 3"),
        (b"1.5\n", "line 1"),
        (b"9" * 5000, "line 1"),
        (None, "cannot read"),
    ],
)
def test_a_bad_trace_is_refused_in_one_line(tmp_path, data, words):
    if data is not None:
        (tmp_path / "bad").write_bytes(data)
    with pytest.raises(WingmirrorError, match=words):
        Link(up_trace=str(tmp_path / "bad"))


def test_a_trace_may_come_from_windows(tmp_path):
    (tmp_path / "trace").write_bytes(b"\xef\xbb\xbf0\r\n7\r\n\r\n")
    assert read_trace(tmp_path / "trace") == [0, 7]


def test_snapshots_shrink_and_slow_down_on_a_narrow_link_and_recover_after(trace):
    def shake(world):
        for crate in world.awake(Crate):
            crate.body.set_velocity([world.random.uniform(-3, 3) for _ in range(2)] + [0])

    match = Match(game=replace(ARENA, after_physics=[System(shake, predicted=False)]))
    for i in range(80):
        match.world.spawn("crate", (60 + i % 10 * 6, i // 10 * 6))
    ann = match.join("ann", Link(60, down_trace=trace((1, 2000), (9, 64), (9, 2000))), at=(0, 0))

    def watch(start, end):
        """Return the snapshots a second, their mean size, and their greatest age in ticks."""
        match.run(start - match.world.tick / 60)
        sent, count, age = ann.link.bytes_down, match.server.totals().snapshots_sent, 0
        while match.world.tick < end * 60:
            match.step()
            age = max(age, match.world.tick - ann.client.replica.tick)
        count = match.server.totals().snapshots_sent - count
        return count / (end - start), (ann.link.bytes_down - sent) / count, age

    narrow_rate, narrow_size, age = watch(7, 10)
    assert 5 < narrow_rate < 25
    assert narrow_rate * narrow_size < 64_000 / 8 * 1.1
    assert age < 40
    rate, size, age = watch(14, 15)
    assert (rate, age <= 5) == (30, True)
    assert size > 1.2 * narrow_size
    assert not is_limiting(ann._session.connection.send_rate)


@pytest.mark.parametrize(("loss", "is_throttled"), [(0.2, False), (0.6, True)])
def test_a_link_that_drops_most_is_sent_less_and_a_noisy_one_is_not(loss, is_throttled):
    match = Match(game=ARENA)
    ann = match.join("ann", Link(60))
    ann.link.loss = loss
    assert (
        any(is_limiting(ann._session.connection.send_rate) for _ in steps(match, 4)) == is_throttled
    )


def test_prediction_is_back_within_two_seconds_of_each_stall_in_a_trace(trace):
    down = trace((3, 2000), (1.1, 0), (20, 2000), name="down")
    up = trace((8, 500), (4.1, 0), (20, 500), name="up")
    gaps = [gap for each in (down, up) for gap in links.stalls_of(read_trace(each), 14)]
    drive = links.drive(new_match(), Link(50, down_trace=down, up_trace=up), 14, gaps, cut=False)
    assert drive.kept_character
    assert drive.worst > 0.05
    assert drive.usual == links.LEAST_USUAL
    assert len(drive.recoveries) == 2
    assert max(drive.recoveries) < 2


@pytest.mark.parametrize("times", [[100], range(150, 750, 10)], ids=["always", "now and then"])
def test_inputs_are_sent_early_enough_for_a_link_that_delivers_in_bursts(tmp_path, times):
    (tmp_path / "bursts").write_text("\n".join(map(str, times)))
    match = Match(game=ARENA)
    ann = match.join("ann", Link(50, up_trace=tmp_path / "bursts"))
    match.run(4)
    late = ann._session.connection.inputs.late
    match.run(2)
    assert ann._session.connection.inputs.late == late


def test_at_300_ms_and_a_fifth_lost_nobody_is_dropped():
    with QuicMatch(Level.flat(500)) as match:
        drive = links.drive(match, Link(300, 20, 0.2), 14, [links.Stall(9, 12)], cut=True)
    assert drive.kept_character
    assert drive.recoveries[0] < 2


def with_level(match, size):
    """Have a match send `size` bytes as its level. The arena's clients accept any bytes."""
    match.server.roster.level = Random(0).randbytes(size)
    return match


def test_a_city_sized_level_arrives_in_under_two_seconds_on_the_poor_link():
    match = with_level(Match(game=ARENA), 150_000)
    for number in range(3):
        start, progress = match.world.tick, []
        match.server.after_capture[:] = [
            lambda seen=progress: seen.append(match.players[-1].client.progress)
        ]
        player = match.join(f"player {number}", poor_link())
        assert match.world.tick - start < 120
        assert player.link.bytes_down < 190_000
        assert progress == sorted(progress)
        assert (progress[0], progress[-1]) == (0, 1)
        assert len(set(progress)) > 5


@pytest.mark.parametrize("queue_bytes", [6000, 500_000])
def test_the_level_fills_a_narrow_link_without_swamping_it(trace, queue_bytes):
    match = with_level(Match(game=ARENA), 150_000)
    ann = match.join("ann", Link(60, down_trace=trace((1, 300)), queue_bytes=queue_bytes))
    assert match.world.tick / 60 < 1.4 * 150_000 * 8 / 300_000
    assert ann.link.bytes_down < 300_000


def test_a_slow_client_makes_up_for_loss_with_copies_of_its_quic_packets():
    with QuicMatch(Level.flat()) as match:
        ann = match.join("ann", Link(100, 0, 0.1))
        uplink = ann._session.connection.uplink
        for step in range(1260):
            ann.paused = step % 4 > 0
            if step == 60:
                read, lost = int(uplink.packets_read), int(uplink.packets_lost)
            match.step()
        # One in ten would be lost without copies, and one in a thousand is with three.
        assert uplink.packets_read - read > 290
        assert uplink.packets_lost - lost < 5
