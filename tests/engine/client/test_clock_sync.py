import pytest
from stories import flat, new_match, steps, tap, until

from wingmirror import Input
from wingmirror.bench.scenes import driver, poor_link
from wingmirror.engine.protocol.inputs import InputCodec
from wingmirror.engine.server.interest_management import ACKED_AT
from wingmirror.lab import Link, Match
from wingmirror.lab.probe import Probe


def weave(match, player, car, seconds):
    """Drives with changing input, and returns the probe."""
    probe = Probe(match, player, [car])
    for turn in range(round(seconds / 0.25)):
        player.input = Input(throttle=0.5, steer=(-1) ** turn)
        probe.run(0.25)
    return probe


def assert_as_good_as_ever(match, player, car):
    probe = weave(match, player, car, 3)
    assert len(probe.errors) > 150
    assert probe.p99 < 0.001
    assert 5 <= min(probe.leads) <= max(probe.leads) <= 11


@pytest.mark.parametrize("wish", [Input(), Input(throttle=1, move_x=1)])
@pytest.mark.parametrize("on_foot", [True, False])
def test_standing_still_or_going_straight_on_a_clean_link_needs_no_correction(wish, on_foot):
    match = new_match()
    ann = match.join("ann", Link(80)) if on_foot else driver(match, (0, 0), Link(80))[0]
    match.run(1)
    ann.input = wish
    match.run(5)
    assert ann.client.stats.corrections == 0
    assert len(ann.client.stats.errors) > 150
    assert max(ann.client.stats.errors) < 1e-4


def test_a_good_link_adds_next_to_no_delay():
    match = new_match()
    ann = match.join("ann")
    match.run(10)
    assert ann.client.tick - match.world.tick == 1


def test_the_lead_grows_with_loss_and_follows_a_change_of_route():
    match = new_match()
    ann, car = driver(match, (0, 0), Link(50))
    match.run(8)
    before = ann.client.tick - match.world.tick
    ann.link.loss = 0.2
    match.run(6)
    assert ann.client.tick - match.world.tick >= before + 3
    ann.link.rtt_ms, ann.link.jitter_ms, ann.link.loss = 150, 20, 0.05
    match.run(4)
    assert_as_good_as_ever(match, ann, car)
    assert ann.client.stats.lead_ticks == pytest.approx(ann.client.tick - match.world.tick, abs=1.5)


def test_only_a_stored_snapshot_is_acknowledged():
    match = new_match()
    ann, car = driver(match, (0, 0), Link(100))
    ann.input = Input(throttle=1, steer=0.5)
    match.run(1)
    update, waiting, thrown_away = ann.client.update, [], []

    def in_swapped_pairs(now):
        waiting.extend(ann._channel.datagrams_in)
        ann._channel.datagrams_in.clear()
        if len(waiting) == 2:
            ann._channel.datagrams_in.extend((waiting.pop(), waiting.pop()))
            update(now)
            thrown_away.append(ann.client._reconciler.replica.tick - 2)
        else:
            update(now)

    ann.client.update = in_swapped_pairs
    sets, connection = match.server.snapshots.interest.sets, ann._session.connection
    lost, acknowledged = int(connection.sent_packets.lost), []
    acknowledged += [sets.stamps[0, car, ACKED_AT] for _ in steps(match, 3)]
    # The newer of a pair hides the older in the stamps, but not in the counts.
    assert 40 < connection.sent_packets.lost - lost <= len(thrown_away)
    assert len(set(acknowledged)) > 40
    assert set(acknowledged).isdisjoint(thrown_away)
    assert ann.client.stats.malformed == ann.client.stats.corrections == 0


def test_a_client_that_froze_for_six_seconds_recovers_within_two_with_no_long_replay():
    match = new_match()
    ann, car = driver(match, (0, 0), poor_link())
    weave(match, ann, car, 2)
    ann.paused = True
    match.run(6)
    ann.paused = False
    ticks, step = [], ann.client.world.step
    ann.client.world.step = lambda *a, **k: ticks.append(match.world.tick) or step(*a, **k)
    match.run(2)
    assert max(ticks.count(tick) for tick in set(ticks)) <= 22
    assert_as_good_as_ever(match, ann, car)


@pytest.mark.parametrize("seconds", [0.15, 0.5, 2])
def test_a_client_finds_the_time_of_a_server_that_froze(seconds):
    match = new_match()
    ann, car = driver(match, (0, 0), poor_link())
    weave(match, ann, car, 3)
    match.paused = True
    match.run(seconds)
    assert ann.client.tick - match.world.tick <= 60
    match.paused = False
    match.run(1)
    assert_as_good_as_ever(match, ann, car)


@pytest.mark.parametrize("rate", [1.005, 0.995])
def test_a_clock_that_runs_half_a_percent_off_keeps_the_servers_time(rate):
    match = new_match()
    ann, car = driver(match, (0, 0), poor_link())
    ann.clock_rate = rate
    # Uncorrected, it would be nine ticks off by now.
    match.run(30)
    assert_as_good_as_ever(match, ann, car)


def test_prediction_recovers_from_a_cut_link():
    match = new_match()
    ann, car = driver(match, (0, 0), poor_link())
    weave(match, ann, car, 2)
    ann.link.cut(3)
    match.run(4)
    assert_as_good_as_ever(match, ann, car)


@pytest.mark.parametrize("start_tick", [7 * 24 * 3600 * 60, 2**32 - 100, 2**40])
def test_joining_a_server_that_has_run_for_long_loses_no_precision(start_tick):
    match = Match(flat(), start_tick=start_tick)
    ann, car = driver(match, (0, 0), poor_link())
    assert 0 < ann.client.tick - match.world.tick <= 11
    match.run(1)
    assert_as_good_as_ever(match, ann, car)


def test_a_round_trip_longer_than_the_history_still_moves_the_player():
    match = new_match()
    ann = match.join("ann", Link(1400))
    ann.input = Input(move_x=1)
    match.run(5)
    assert match.world[ann.character].position[0] > 10
    assert ann.client.stats.replay_ticks <= 60


def jumps(match, seconds):
    return sum(e.name == "jump" for _ in steps(match, seconds) for e in match.world.effects)


@pytest.mark.parametrize("when", ["between ticks", "in a slow frame", "in lost packets", "held"])
def test_one_key_press_acts_exactly_once(when):
    match = new_match()
    ann = match.join("ann", poor_link())
    match.run(2)
    presses = []
    codec = InputCodec(Input)
    match.server.after_capture.append(lambda: presses.append(codec.of_one_tick(ann._session.steps)))
    if when == "in a slow frame":
        ann.paused = True
        match.run(4 / 60)
        ann.paused = False
    ann.link.cut(1 * (when == "in lost packets"))
    if when == "held":
        ann.input = Input(jump=True)
    else:
        tap(ann, "jump")
    assert jumps(match, 4) == 1
    assert sum(wish.jump for wish in presses) == 1


def test_a_client_at_twenty_frames_a_second_gets_its_inputs_there_in_time():
    match = new_match()
    ann, car = driver(match, (0, 0), Link(100))
    misses = None
    for step in steps(match, 14):
        ann.paused = step % 3 > 0
        ann.input = Input(throttle=0.5, steer=step % 7 / 7)
        if step == 600:
            misses = ann._session.connection.inputs.misses
    assert ann._session.connection.inputs.misses == misses
    until(match, lambda: match.world[car].speed > 5)
