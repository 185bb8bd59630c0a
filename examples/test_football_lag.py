"""Does the ball go where a player on a poor link saw it go? Run this with pytest."""

from dataclasses import replace
from random import Random

import pytest
from football import GAME, Ball, bot

from wingmirror.lab import Link, Match, Probe


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_ball_goes_where_the_player_saw_it_go(seed):
    match = Match(game=GAME, seed=seed)
    ann = match.join("ann", Link(rtt_ms=150, jitter_ms=20, loss=0.05), at=(-8, 2 * seed))
    match.run(1)
    [ball] = match.world.every(Ball)
    hands = Random(seed)

    def play():
        # She dribbles by what her own client shows, with unsteady hands.
        twins = ann.client.world
        car = twins[ann.character]
        keys = bot(twins, car)
        keys = replace(keys, steer=keys.steer + hands.uniform(-0.5, 0.5))
        ann.input = keys if car.speed < 9 else replace(keys, throttle=0, sprint=False)

    probe = Probe(match, ann, [ball.id])
    probe.run(25, play)

    touches = set(probe.contact_ticks)
    hits = [tick for tick in touches if touches.isdisjoint(range(tick - 10, tick))]
    print(f"{len(hits)} hits, p99 {probe.p99:.4f} m, worst {probe.worst_at_contact:.4f} m")
    assert len(hits) >= 5
    assert probe.p99 <= 0.05
