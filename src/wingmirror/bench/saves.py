"""Measures what a save costs a tick with 128 players, and a start with 10,000 past players."""

import gc
import shutil
from math import atan2
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from wingmirror.bench.report import Report
from wingmirror.city.game import CITY
from wingmirror.city.rules.input import Input
from wingmirror.city.rules.items.bags import Item, Stack
from wingmirror.city.rules.people.citizen import Citizen
from wingmirror.city.rules.placement import PlaceFinder
from wingmirror.city.rules.saving.cars import GARAGE
from wingmirror.city.rules.saving.saved_forms import SavedCar, SavedPlayer, SavedStack, SavedStash
from wingmirror.city.rules.vehicles import locks
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle
from wingmirror.engine.runtime.stopwatch import process_clock, thread_clock
from wingmirror.engine.server.checkpoints import CHECKPOINT_TICKS, Checkpoints
from wingmirror.engine.server.command_executor import CommandExecutor
from wingmirror.engine.server.commands import Join
from wingmirror.engine.server.save_file import SaveFile
from wingmirror.engine.sim.store import Store
from wingmirror.engine.sim.world import World
from wingmirror.lab.match import Match
from wingmirror.level import Level
from wingmirror.level.lanes import lane_graph

PLAYERS, PAST_PLAYERS, PILES = 128, 10_000, 256
CHECKPOINTS, STARTS = 5, 3
# Saving may add this share to the tick, and past players so many seconds to the start.
MOST_SHARE, MOST_DELAY = 0.02, 1.0


def _places(level: Level, count: int, random: Random) -> list[tuple[float, float, float, float]]:
    """Return random places on the streets. No two are close until the streets are full."""
    spots = []
    for lane in (each for each in lane_graph(level).lanes if each.junction is None):
        for station in range(4, int(lane.length) - 4, 9):
            (x, y), ahead = lane.point_at(station), lane.point_at(station + 1)
            spots.append((x, y, 0.0, atan2(ahead[1] - y, ahead[0] - x)))
    random.shuffle(spots)
    return [spots[number % len(spots)] for number in range(count)]


def _write_past_players(path: Path, level: Level) -> None:
    """Write the save of a well-used city, where everyone has a car, full pockets and records."""
    store, places = Store(), _places(level, PAST_PLAYERS + PILES, Random(1))
    items = tuple(SavedStack(item.name.lower(), 25) for item in list(Item)[1:10])
    owners = [f"{number:016x}" for number in range(PAST_PLAYERS)]
    for owner, place in zip(owners, places, strict=False):
        store.table("players", SavedPlayer)[owner] = SavedPlayer(owner, 1, 90, place, items)
        store.table("cars", SavedCar)[owner] = SavedCar("car", place, 2, 70, trunk=items[:3])
        store.table("records")[owner] = {"kills": 12, "deaths": 9, "jobs": 3}
    for number, place in enumerate(places[PAST_PLAYERS:]):
        store.table("stashes", SavedStash)[str(number)] = SavedStash(place, items[:2])
    store.table("city")["parked"] = owners[-GARAGE.most_parked :]
    file = SaveFile(path, CITY.name)
    file.write(store.take_changes())
    file.close()


def _start(level: Level, path: Path) -> tuple[float, int]:
    """Return the CPU time from opening a save to the end of the first tick, and the cars left."""
    gc.collect()
    start = process_clock()
    with Match(level, save=path) as match:
        match.step()
        seconds = process_clock() - start
        return seconds, sum(bool(car.left_by) for car in match.world.every(CityVehicle))


def _drivers(executor: CommandExecutor) -> list[Citizen]:
    """Join the players, and put each at the wheel of a car of their own on some street."""
    world, drivers = executor.world, []
    for number, (x, y, _, heading) in enumerate(_places(world.level, PLAYERS, Random(2))):
        executor.apply(Join(f"bot {number}", player_id=f"{number:015x}f"[::-1]))
        driver, place = world[executor.newcomer], PlaceFinder(world, "car").near((x, y), heading)
        assert place is not None
        car = world[world.spawn("car", *place, dozes=True)]
        assert isinstance(driver, Citizen) and isinstance(car, CityVehicle)  # noqa: PT018
        world.seat(driver, car)
        locks.claim(world, driver, car)
        for item in list(Item)[1:10]:
            driver.bag.add(Stack(item, 25))
        drivers.append(driver)
    return drivers


def _tick_costs(level: Level, path: Path) -> tuple[float, float, float]:
    """Return the mean CPU time of a step, and of a checkpoint on the tick's thread and in all."""
    file = SaveFile(path, CITY.name)
    executor = CommandExecutor(world := World(CITY, level, store=Store(file.entries)))
    checkpoints, drivers = Checkpoints(executor, file), _drivers(executor)
    inputs = {driver.id: Input(throttle=0.25, steer=1 / 16) for driver in drivers}
    stepping = on_the_tick = in_all = 0.0
    gc.collect()
    gc.freeze()
    try:
        for _ in range(CHECKPOINTS):
            start = process_clock()
            for _ in range(CHECKPOINT_TICKS):
                world.step(inputs)
            stepping += process_clock() - start
            for driver in drivers:
                driver.bag.add(Stack(Item.CASH))
            start, thread_start = process_clock(), thread_clock()
            checkpoints.make()
            on_the_tick += thread_clock() - thread_start
            file.wait()
            in_all += process_clock() - start
    finally:
        gc.unfreeze()
        checkpoints.close()
    return (
        stepping / CHECKPOINTS / CHECKPOINT_TICKS,
        on_the_tick / CHECKPOINTS,
        in_all / CHECKPOINTS,
    )


def run() -> Report:
    level = Level.city()
    with TemporaryDirectory() as name:
        folder = Path(name)
        _write_past_players(folder / "used", level)
        size = (folder / "used").stat().st_size
        # The first start of a process is slower, whatever its save.
        _start(level, folder / "first")
        starts = [
            (
                _start(level, folder / f"empty {number}"),
                _start(level, Path(shutil.copy(folder / "used", folder / f"used {number}"))),
            )
            for number in range(STARTS)
        ]
        step, on_the_tick, in_all = _tick_costs(level, folder / "used")
    (empty, _), (used, parked) = (min(each) for each in zip(*starts, strict=True))
    share = in_all / CHECKPOINT_TICKS / step
    return Report(
        f"A save of the default city, with {PAST_PLAYERS:,} past players",
        ("What", "Figure", "Target"),
        [
            (f"The world's step with {PLAYERS} drivers", f"{step * 1000:.2f} ms", ""),
            ("A checkpoint, in its tick", f"{on_the_tick * 1000:.2f} ms", ""),
            ("The same with the writer's thread", f"{in_all * 1000:.2f} ms", ""),
            ("Added to the average step", f"{share:.2%}", f"{MOST_SHARE:.0%}"),
            ("A start with an empty save", f"{empty:.2f} s", ""),
            (f"Added by this one, of {size / 1e6:.1f} MB", f"{used - empty:.2f} s", "1 s"),
        ],
        {
            "step_s": step,
            "checkpoint_on_the_tick_s": on_the_tick,
            "checkpoint_s": in_all,
            "share": share,
            "empty_start_s": empty,
            "used_start_s": used,
            "parked": parked,
            "bytes": size,
        },
        share < MOST_SHARE and used - empty <= MOST_DELAY,
        "CPU time. Every player's place, car and pockets change before each checkpoint. The step "
        "leaves out snapshots and QUIC, so the share of a whole tick is smaller. The start brings "
        f"back {parked} parked cars and {PILES} piles, and is the best of {STARTS}.",
    )
