import math
from itertools import groupby, pairwise
from random import Random

import pytest
from stories import new_match, steps

from wingmirror import Input, Level, WingmirrorError
from wingmirror.bench.scenes import poor_link
from wingmirror.city.bots.bot import Bot
from wingmirror.engine import ClientSettings
from wingmirror.engine.sim.invariants import check_invariants
from wingmirror.lab import Link, Match
from wingmirror.lab.link import LinkConditioner, LossBursts
from wingmirror.lab.probe import Probe


def test_the_example_in_the_manual_rams_a_parked_car():
    match = Match(Level.flat(), seed=1)
    ann = match.join("ann", Link(rtt_ms=150, jitter_ms=20, loss=0.05), at=(0, 6))
    car = match.world.spawn("car", at=(0, 0))
    parked = match.world.spawn("car", at=(50, 0), dozes=True)
    match.world.seat(ann.character, car)
    match.run(2)
    assert match.world[parked].mode == "dormant"

    ann.input = Input(throttle=1.0)
    match.run(6)
    assert match.world[parked].mode == "simulated"
    x, _, _ = ann.client.frame()[car].position
    assert x > 50
    assert ann.client.frame()[car].timeline == "own"


def test_a_conditioner_delays_jitters_loses_and_duplicates_as_asked():
    conditioner = LinkConditioner(0.075, 0.02, 0.1, 0.2, Random(0))
    arrived = []
    for millisecond in range(5100):
        if millisecond < 5000:
            conditioner.send(millisecond, millisecond / 1000)
        arrived += [(sent, millisecond - sent) for sent in conditioner.receive(millisecond / 1000)]
    sent, delays = zip(*arrived, strict=True)
    assert (min(delays), max(delays)) == (66, 85)
    assert len(set(sent)) / 5000 == pytest.approx(0.9, abs=0.015)
    assert len(sent) / len(set(sent)) == pytest.approx(1.2, abs=0.02)
    assert any(a > b for a, b in pairwise(sent))


@pytest.mark.parametrize(
    ("loss", "length", "mean"), [(0.1, None, 1 / 0.9), (0.1, 1, 1), (0.1, 6, 6), (0.8, 2, 4)]
)
def test_bursts_have_their_mean_length_and_lose_the_same_share(loss, length, mean):
    conditioner = LinkConditioner(0, 0, loss, 0, Random(0), bursts=LossBursts(length))
    fates = [conditioner.send(None, 0) for _ in range(50_000)]
    bursts = sum(not arrives for arrives, _ in groupby(fates))
    assert fates.count(False) / len(fates) == pytest.approx(loss, rel=0.08)
    assert fates.count(False) / bursts == pytest.approx(mean, rel=0.08)


def test_a_link_without_bursts_draws_once_for_loss_duplicate_and_jitter_in_turn():
    conditioner, rng = LinkConditioner(0.1, 0.02, 0.3, 0, Random(0)), Random(0)
    for _ in range(100):
        if arrives := rng.random() >= 0.3:
            rng.random(), rng.random()
        assert conditioner.send(None, 0) == arrives


def test_bursts_can_be_turned_on_in_a_match():
    match = new_match()
    ann = match.join("ann", Link(loss=0.2))

    def longest_silence():
        return max(match.world.tick - ann.client.replica.tick for _ in steps(match, 8))

    assert longest_silence() < 12
    ann.link.loss_burst = 10
    assert longest_silence() > 16


def test_each_direction_may_have_its_own_delay():
    match = new_match()
    ann = match.join("ann", Link(rtt_ms=100, up_ms=200))

    def age_and_lead():
        """Return the ticks that snapshots take, and those by which inputs are sent ahead."""
        match.run(4)
        age = min(match.world.tick - ann.client.replica.tick for _ in steps(match, 0.1))
        return age, ann.client.tick - match.world.tick

    assert age_and_lead() == (3, pytest.approx(12, abs=1))
    ann.link.up_ms, ann.link.down_ms = None, 200
    assert age_and_lead() == (12, pytest.approx(3, abs=1))


def test_a_cut_loses_all_that_is_sent_meanwhile_and_bytes_count_the_headers():
    match = new_match()
    ann = match.join("ann")
    match.run(1)
    snapshots, down = ann.client.stats.snapshots, ann.link.bytes_down
    ann.link.cut(1)
    match.run(1)
    assert ann.client.stats.snapshots == snapshots
    assert 30 * 58 < ann.link.bytes_down - down < 30 * 80
    match.run(1)
    assert ann.client.stats.snapshots == snapshots + 30


def test_driving_sends_under_forty_eight_kilobits_a_second():
    match = new_match()
    ann = match.join("ann", poor_link())
    before = ann.link.bytes_up
    for step in steps(match, 3):
        ann.input = Input(throttle=1, steer=math.sin(step / 10))
    assert 0 < ann.link.bytes_up - before < 48_000 / 8 * 3


@pytest.mark.parametrize(
    "link",
    [
        {"loss": 5},
        {"rtt_ms": -1},
        {"jitter_ms": math.nan},
        {"up_ms": -1},
        {"down_ms": math.inf},
        {"loss_burst": 0.5},
        {"loss_burst": "long"},
    ],
)
def test_an_impossible_link_is_refused(link):
    with pytest.raises(WingmirrorError, match="link's"):
        Link(**link)


def test_a_join_that_cannot_happen_says_so():
    match = new_match()
    with pytest.raises(WingmirrorError, match="could not join"):
        match.join("ann", Link(loss=1))
    assert match.players == []


def test_players_who_name_no_place_do_not_start_inside_each_other():
    match = new_match()
    places = [match.world[match.join("p").character].position for _ in range(3)]
    assert min(math.dist(a, b) for a, b in pairwise(places)) >= 0.9


def test_the_probe_sees_an_error_that_is_there():
    match = new_match()
    ann = match.join("ann", poor_link())
    me, probe = match.world[ann.character], Probe(match, ann, [ann.character])
    probe.run(1)
    match.world.place(me, (0.25, *me.state[1:]))
    probe.run(1)
    assert probe.p99 == max(ann.client.stats.errors) == pytest.approx(0.25)


@pytest.mark.slow
def test_bots_walk_to_cars_and_drive_the_streets():
    match = Match(Level.city(blocks=3))
    bots = [Bot(match.join("bot", poor_link()).client, seed) for seed in range(2)]
    for step in steps(match, 30):
        for bot in bots:
            bot.think()
        if step % 300 == 0:
            check_invariants(match.world)
    assert all(bot.driving and bot.distance > 80 for bot in bots)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda match, ann: Probe(match, ann.client, [ann.character]),
        lambda match, ann: Probe(match, ann, ann.character),
        lambda match, ann: Probe(match, ann, [ann]),
        lambda match, _: match.join("bob", ClientSettings()),
        lambda *_: Match(Level.flat(), settings=ClientSettings()),
    ],
)
def test_an_argument_of_the_wrong_sort_is_refused_with_what_to_give(mistake):
    match = Match(Level.flat())
    with pytest.raises(WingmirrorError, match="give"):
        mistake(match, match.join("ann"))
