"""Measures the server's tick under the standard load: its cost, its floor and how it scales."""

from contextlib import ExitStack, closing
from functools import partial
from typing import Any

import numpy as np

from wingmirror.bench.load_test.floor import BareQuic, wheels_seconds
from wingmirror.bench.load_test.rig import LoadTest, square_of, standard_city
from wingmirror.bench.processes import resident_bytes
from wingmirror.bench.report import BLUE, GREY, ORANGE, Report, new_figure, png_of
from wingmirror.engine import Entity, Mode
from wingmirror.engine.protocol.channel import OVERHEAD_BYTES
from wingmirror.engine.runtime.heap import freeze_heap
from wingmirror.engine.server.commands import Shed
from wingmirror.engine.sim.time import DT, TICK_RATE
from wingmirror.engine.transport.listener_process import ListenerProcess, has_a_core_to_spare

PLAYERS, IN_A_SQUARE = 200, 100
# Memory is measured with this many players.
USUAL = 128
FEWER = (0, 20, 64)
FEW_DORMANT = 1000
WARM_UP_SECONDS, SECONDS = 4, 15
# Targets: the tick as a multiple of its floor, the factor that dormancy saves, the share by which
# ten times the dormant cars may slow the tick, and memory.
MOST_OVER_FLOOR, LEAST_SAVING, MOST_RISE, MOST_BYTES = 2.2, 10, 0.1, 500e6
FLOOR_TICKS = 30

PARTS_SHOWN = 12


def _summary(costs: list[float]) -> dict[str, float]:
    mean, p99 = float(np.mean(costs)), float(np.percentile(costs, 99))
    return {"mean_s": mean, "p99_s": p99, "worst_s": max(costs)}


def _floor(load: LoadTest, quic: BareQuic) -> tuple[float, float]:
    """Return the CPU time of a tick's wheels, and of bare QUIC with the load's packet sizes."""
    meter = load.listener.traffic().meter
    up = bytes(meter.bytes_received // meter.packets_received - OVERHEAD_BYTES)
    snapshots = load.server.totals().snapshots_sent
    down = bytes((meter.bytes_sent - meter.packets_sent * OVERHEAD_BYTES) // snapshots)
    return wheels_seconds(load), float(np.mean([quic.step(up, down) for _ in range(FLOOR_TICKS)]))


def _without_dormancy(load: LoadTest) -> tuple[float, float]:
    """Return the mean tick time before and after every entity is woken and kept awake."""
    before = float(np.mean(load.run(1)))
    for entity in load.world.every(Entity):
        entity.dozes = False
        if entity.mode is Mode.DORMANT:
            load.world.wake(entity)
    load.step()
    return before, float(np.mean(load.run(0.25)))


def _memory(load: LoadTest) -> int | None:
    """Return the resident bytes of this process and of the QUIC process, if they are known."""
    sizes = [resident_bytes()]
    if isinstance(load.listener, ListenerProcess):
        sizes.append(resident_bytes(load.listener.pid))
    return None if None in sizes else sum(filter(None, sizes))


def _measure() -> dict[str, Any]:
    level = standard_city()
    # The ratios are of loads that use one core, so that they count all the CPU time.
    separate = has_a_core_to_spare()
    # Each load is a level, a square to crowd into, a player count, and whether it has two cores.
    loads = {
        "usual_as_served": (level, None, USUAL, separate),
        "spread_as_served": (level, None, PLAYERS, separate),
        "shed_as_served": (level, None, PLAYERS, separate),
        "square_as_served": (level, square_of(level), IN_A_SQUARE, separate),
        "spread": (level, None, PLAYERS, False),
        "few_dormant": (None, None, PLAYERS, False),
        **{str(players): (level, None, players, False) for players in FEWER},
    }
    with ExitStack() as stack:
        tests: dict[str, LoadTest] = {}
        figures: dict[str, Any] = {}
        for name, (place, square, players, is_separate) in loads.items():
            load = tests[name] = stack.enter_context(
                LoadTest(place or standard_city(FEW_DORMANT), square, quic_process=is_separate)
            )
            if name == "shed_as_served":
                load.server.executor.apply(Shed(0.0))
            # The traffic and the crowd start with physics bodies, and drop them in a few ticks.
            load.run(1)
            freeze_heap()
            figures.setdefault("worst_while_joining_s", max(load.fill(players), default=0))
            load.run(WARM_UP_SECONDS)
            load.part_seconds.clear()
            load.longest_collection = 0.0
            figures.setdefault("memory_bytes", _memory(load))
        spread, quic = tests["spread"], stack.enter_context(closing(BareQuic(PLAYERS)))
        freeze_heap()
        costs: dict[str, list[float]] = {name: [] for name in tests}
        floors, served = [], tests["spread_as_served"]
        second_core_before = served.second_core_seconds
        # The loads take turns, so that noise from the machine affects them all alike.
        for _ in range(SECONDS):
            for name, load in tests.items():
                costs[name] += load.run(1)
            floors.append(_floor(spread, quic))
        ticks = SECONDS * TICK_RATE
        figures["parts_s"] = {
            name: seconds / ticks for name, seconds in spread.part_seconds.items()
        }
        figures["second_core_s"] = (served.second_core_seconds - second_core_before) / ticks
        wheels, packets = np.mean(floors, axis=0).tolist()
        figures["floor_s"] = {
            "step": figures["parts_s"]["rapier"],
            "wheels": wheels,
            "quic": packets,
        }
        figures["floor_quic_range_s"] = [each(quic for _, quic in floors) for each in (min, max)]
        figures["longest_collection_s"] = spread.longest_collection
        figures["ticks"] = {name: _summary(each) for name, each in costs.items()}
        figures["reset_s"] = tests[str(FEWER[-1])].reset()
        figures["with_dormancy_s"], figures["without_dormancy_s"] = _without_dormancy(spread)
    return figures


def _plot(figures: dict[str, Any], players: tuple[int, ...]) -> bytes:
    """Return a PNG of the tick time against the number of players, and of the tick's parts."""
    figure = new_figure(10, 3.6)
    scaling, profile = figure.subplots(1, 2)
    ticks = [figures["ticks"].get(str(count), figures["ticks"]["spread"]) for count in players]
    for key, label, colour, marker in (
        ("p99_s", "p99", ORANGE, "s"),
        ("mean_s", "Mean", BLUE, "o"),
    ):
        times = [1000 * tick[key] for tick in ticks]
        scaling.plot(players, times, label=label, color=colour, marker=marker)
        if figures["second_core_s"]:
            names = ("usual_as_served", "spread_as_served")
            served = [1000 * figures["ticks"][name][key] for name in names]
            label += ", on two cores"
            style = {"label": label, "ec": colour, "fc": "none", "marker": marker}
            scaling.scatter((USUAL, PLAYERS), served, **style)
    scaling.axhline(1000 * DT, color=GREY, linestyle=":", label="1/60 s")
    scaling.set(xlabel="Players, spread out", ylabel="ms", xticks=players, ylim=(0, None))
    scaling.set_title("The server's tick", fontsize=10)
    scaling.legend(frameon=False, loc="upper left", fontsize=8)

    parts = sorted(figures["parts_s"].items(), key=lambda part: part[1])
    parts[:-PARTS_SHOWN] = [("all else", sum(seconds for _, seconds in parts[:-PARTS_SHOWN]))]
    profile.barh([name for name, _ in parts], [1000 * s for _, s in parts], color=BLUE)
    profile.set_title(f"Where it goes, with {players[-1]}", fontsize=10)
    profile.set(xlabel="ms")
    return png_of(figure)


def run() -> Report:
    figures = _measure()
    ticks, memory = figures["ticks"], figures["memory_bytes"]
    mean, empty = ticks["spread"]["mean_s"], ticks["0"]["mean_s"]
    over_floor = mean / sum(figures["floor_s"].values())
    saving = figures["without_dormancy_s"] / figures["with_dormancy_s"]
    few, many = (ticks[str(FEWER[1])]["mean_s"] - empty) / FEWER[1], (mean - empty) / PLAYERS
    rise = mean / ticks["few_dormant"]["mean_s"] - 1
    quickest, slowest = figures["floor_quic_range_s"]

    def times(name: str) -> str:
        return " / ".join(f"{seconds * 1000:.1f}" for seconds in ticks[name].values()) + " ms"

    def tick(name: str) -> tuple[str, str, bool]:
        return times(name), f"p99 {DT * 1000:.1f} ms", ticks[name]["p99_s"] <= DT

    rows = {
        f"{PLAYERS} spread out: mean / p99 / worst": tick("spread_as_served"),
        f"{PLAYERS} with the ambient life shed": tick("shed_as_served"),
        f"{USUAL} spread out": tick("usual_as_served"),
        f"{IN_A_SQUARE} in one square": tick("square_as_served"),
        "Against the floor": (
            f"{over_floor:.1f}x",
            f"{MOST_OVER_FLOOR}x",
            over_floor <= MOST_OVER_FLOOR,
        ),
        "Cheaper than with no dormancy": (
            f"{saving:.0f}x",
            f"{LEAST_SAVING}x",
            saving >= LEAST_SAVING,
        ),
        f"What a player adds, at {FEWER[1]} and at {PLAYERS}": (
            f"{few * 1e6:.0f} and {many * 1e6:.0f} µs",
            "no rise",
            many <= few,
        ),
        f"From {FEW_DORMANT:,} to 10,000 dormant cars": (
            f"{rise:+.0%}",
            f"{MOST_RISE:+.0%}",
            rise <= MOST_RISE,
        ),
        f"Memory with {USUAL}, and their load-test clients'": (
            "unknown" if memory is None else f"{memory / 1e6:.0f} MB",
            f"{MOST_BYTES / 1e6:.0f} MB",
            memory is not None and memory <= MOST_BYTES,
        ),
    }
    return Report(
        "The server's tick under the standard load",
        ("Case", "Measured", "Target", "Met"),
        [(name, got, target, "yes" if met else "NO") for name, (got, target, met) in rows.items()],
        figures,
        all(met for _, _, met in rows.values()),
        f"{SECONDS} s each, over QUIC on loopback and the poor link. The first four rows are as "
        "`serve` runs here, and for the first its QUIC process and its snapshots took "
        f"{figures['second_core_s'] * 1000:.1f} ms of another core. On one core it takes "
        f"{times('spread')}, and the ratios are of that. "
        "The slowest tick while all "
        f"joined took {figures['worst_while_joining_s'] * 1000:.0f} ms, the longest collection of "
        f"garbage {figures['longest_collection_s'] * 1000:.1f} ms, and a reset of the level "
        f"{figures['reset_s']:.2f} s. The floor was {sum(figures['floor_s'].values()) * 1000:.1f} "
        f"ms. Its QUIC, which is the same work each time, took from {quickest * 1000:.1f} to "
        f"{slowest * 1000:.1f} ms: that is how noisy the machine was.",
        partial(_plot, figures, (*FEWER, PLAYERS)),
    )
