"""Measures what a game's `visible` adds to the server's tick."""

from contextlib import ExitStack
from dataclasses import replace
from math import dist

import numpy as np

from wingmirror.bench.load_test.rig import LoadTest
from wingmirror.bench.report import Report
from wingmirror.city.game import CITY
from wingmirror.engine import Entity, World
from wingmirror.engine.runtime.heap import freeze_heap
from wingmirror.engine.sim.time import DT, TICK_RATE
from wingmirror.level import Level

PLAYERS = 64
WARM_UP_SECONDS, SECONDS = 2, 3
SIGHT = 60.0


def _everything(world: World, viewer: Entity, entity: Entity) -> bool:
    return True


def _within_sight(world: World, viewer: Entity, entity: Entity) -> bool:
    return dist(viewer.position, entity.position) < SIGHT


def _questions(load: LoadTest) -> float:
    """Return how many entities the game is asked about for the average player's snapshot."""
    table, radius = load.server.entity_table, load.server.settings.forget_radius
    ids = [number for number in load.world if load.world[number].spec.hideable]
    places = table.columns.xy.T
    counts = [
        np.count_nonzero(np.hypot(*(places[ids] - places[number]).T) < radius)
        for number in load.world.players
    ]
    return float(np.mean(counts))


def run() -> Report:
    only_people = [replace(kind, hideable=kind.name == "person") for kind in CITY.kinds]
    games = {
        "None": CITY,
        "Always true": replace(CITY, visible=_everything),
        f"Within {SIGHT:.0f} m": replace(CITY, visible=_within_sight),
        "The same, of people alone": replace(CITY, visible=_within_sight, kinds=only_people),
    }
    level = Level.city()
    with ExitStack() as stack:
        loads = {name: stack.enter_context(LoadTest(level, game=g)) for name, g in games.items()}
        for load in loads.values():
            load.fill(PLAYERS)
            load.run(WARM_UP_SECONDS)
        freeze_heap()
        costs: dict[str, list[float]] = {name: [] for name in loads}
        # The loads take turns, so that noise from the machine affects them all alike.
        for _ in range(4 * SECONDS):
            for name, load in loads.items():
                costs[name] += load.run(1 / 4)
        figures = {
            name: {
                "entities_asked": _questions(load) if load.world.game.visible else 0.0,
                "mean_s": float(np.mean(costs[name])),
            }
            for name, load in loads.items()
        }
    plain = figures["None"]["mean_s"]
    return Report(
        f"The server's tick with {PLAYERS} players in the default city, by the game's `visible`",
        ("Function", "Asked about, for each snapshot", "Mean tick", "Against none"),
        [
            (name, f"{asked:.0f}", f"{mean * 1000:.1f} ms", f"{mean / plain:.2f}x")
            for name, (asked, mean) in ((n, each.values()) for n, each in figures.items())
        ],
        figures,
        figures["The same, of people alone"]["mean_s"] <= DT,
        f"{SECONDS * TICK_RATE} ticks of each, in turns, with the load test's clients over QUIC on "
        "loopback. In the last row every other kind has hideable=False, and that one should fit "
        "in a tick.",
    )
