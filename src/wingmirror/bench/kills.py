"""Kills a server again and again while its players trade, and counts what is in its save."""

import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import IO

from wingmirror.bench.report import Report
from wingmirror.engine.server.checkpoints import CHECKPOINT_TICKS
from wingmirror.engine.sim.time import DT

KILLS = 100
MOST_AGE_SECONDS = 5.0
_TITLE = "Killing a server with SIGKILL while four players trade"


def _kill(lines: IO[str], pid: int, journal: Path, random: Random) -> int:
    """Kill a server some time after its first checkpoint, and return the last tick that it ran."""
    # Half of the kills come at any moment. The rest are aimed at the next write to the file.
    is_aimed = random.random() < 0.5
    due = 2 * CHECKPOINT_TICKS - (1 if is_aimed else random.randrange(CHECKPOINT_TICKS // 2))
    if not is_aimed and random.random() < 0.5:
        due += CHECKPOINT_TICKS // 2
    tick = 0
    while tick < due:
        tick = int(lines.readline())
    deadline = time.perf_counter() + 0.2
    while is_aimed and not _is_hot(journal) and time.perf_counter() < deadline:
        time.sleep(0)
    os.kill(pid, signal.SIGKILL)
    while (line := lines.readline().strip()) not in ("dead", ""):
        tick = int(line)
    return tick


def _is_hot(journal: Path) -> bool:
    """Return whether SQLite's journal shows that a transaction is under way."""
    try:
        with journal.open("rb") as file:
            return any(file.read(28))
    except OSError:
        return False


def run(kills: int = KILLS) -> Report:
    if sys.platform == "win32":
        return Report(_TITLE, ("",), [("Not measured",)], {}, False, "It needs fork and SIGKILL.")
    # The package must not import a module that is also run as a program.
    from wingmirror.bench.traders import NAMES, STAKE

    expected = {item.name: count * len(NAMES) for item, count in STAKE.items()}
    random, ages, wrong, in_a_write, last_tick = Random(0), [0.0], 0, 0, 0
    found_in = Counter[str]()
    with TemporaryDirectory() as folder:
        path = Path(folder) / "city.sqlite"
        journal = path.with_name(f"{path.name}-journal")
        command = [sys.executable, "-P", "-m", "wingmirror.bench.traders", str(path)]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, bufsize=1) as forker:
            assert forker.stdin is not None and forker.stdout is not None  # noqa: PT018
            # Each server reports on the kill before it, so there is one more of them.
            for number in range(kills + 1):
                print(number, file=forker.stdin)
                pid, found = int(forker.stdout.readline()), json.loads(forker.stdout.readline())
                if number:
                    total = sum(map(Counter, found["held"].values()), Counter[str]())
                    wrong += total != expected
                    found_in.update(found["held"].keys())
                    ages.append((last_tick - (found["tick"] or 0)) * DT)
                last_tick = _kill(forker.stdout, pid, journal, random)
                in_a_write += number < kills and _is_hot(journal)
    places = ", ".join(f"{kind} {count}" for kind, count in sorted(found_in.items()))
    return Report(
        _TITLE,
        ("Kills", "In a write", "Saves with an item doubled or lost", "Oldest save", "Target"),
        [(str(kills), str(in_a_write), str(wrong), f"{max(ages):.1f} s", "5 s")],
        {
            "kills": kills,
            "in_a_write": in_a_write,
            "wrong": wrong,
            "oldest_s": max(ages),
            "found_in": dict(found_in),
        },
        not wrong and max(ages) <= MOST_AGE_SECONDS,
        "Each server opens the save that the last one left, and counts the items. Its players drop "
        "them, pick them up, use trunks and containers, steal cars, leave and join twice. Ages are "
        f"in the game's time, which runs ahead of the disk's. Saves with items in each: {places}.",
    )
