"""A made-up link in front of a real socket."""

import random

from wingmirror.lab.link import Lane
from wingmirror.net.dialer import Lanes


def poor_link(rtt_ms: float, jitter_ms: float, loss: float, seed: int = 0) -> Lanes:
    rng = random.Random(seed)
    delay, jitter = rtt_ms / 2000, jitter_ms / 1000
    return Lanes(up=Lane(delay, jitter, loss, 0, rng), down=Lane(delay, jitter, loss, 0, rng))
