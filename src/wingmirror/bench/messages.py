"""Measures how soon a burst of reliable messages crosses the poor link, in each direction."""

from dataclasses import dataclass, replace
from statistics import median

from wingmirror.bench.report import Report
from wingmirror.bench.scenes import poor_link
from wingmirror.city.game import CITY
from wingmirror.engine.sim.time import DT, TICK_RATE
from wingmirror.lab.match import Match
from wingmirror.level import Level

SEEDS, BURSTS = range(10), 5
COUNT, SIZE = 30, 370
MOST_SECONDS = 1.0
_GIVE_UP_TICKS = 20 * TICK_RATE


@dataclass(frozen=True, slots=True)
class Blob:
    data: bytes


def _burst_seconds(seed: int, is_up: bool) -> list[float]:
    """Return the time from sending each burst until its last message has arrived."""
    arrived: list[object] = []
    game = replace(
        CITY,
        requests={**CITY.requests, Blob: lambda world, character, blob: arrived.append(blob)},
        events=(*CITY.events, Blob),
    )
    match = Match(Level.flat(), seed, game=game)
    client, seconds = match.join("ann", poor_link()).client, []
    for _ in range(BURSTS):
        match.run(1)
        arrived.clear()
        for _ in range(COUNT):
            (client.request if is_up else match.world.send)(Blob(bytes(SIZE)))
        ticks = 0
        while len(arrived) < COUNT and ticks < _GIVE_UP_TICKS:
            match.step()
            arrived += [event for event in client.take_events() if isinstance(event, Blob)]
            ticks += 1
        seconds.append(ticks * DT)
    return seconds


def run() -> Report:
    figures = {}
    for name, is_up in (("events", False), ("requests", True)):
        seconds = [each for seed in SEEDS for each in _burst_seconds(seed, is_up)]
        figures[name] = {"median_s": median(seconds), "worst_s": max(seconds)}
    return Report(
        f"{COUNT * SIZE / 1000:.0f} kB of reliable messages on the poor link",
        ("Messages", "Median", "Worst"),
        [(name, *(f"{s:.2f} s" for s in each.values())) for name, each in figures.items()],
        figures,
        all(each["worst_s"] < MOST_SECONDS for each in figures.values()),
        f"{len(SEEDS) * BURSTS} bursts each way, of {COUNT} messages of {SIZE} bytes, at 150 ms "
        f"with 20 ms of jitter and 5 % loss. The target is under {MOST_SECONDS:.0f} s.",
    )
