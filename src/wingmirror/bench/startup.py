"""Measures how soon `wingmirror play` shows the city, and the first start after an install."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from wingmirror.bench.report import Report
from wingmirror.engine.kernels import WAIT_VARIABLE, compile_kernels
from wingmirror.errors import WingmirrorError
from wingmirror.viewer.display import require_display, require_panda

LAUNCHES = 3
TARGET = 5.0
# After an install: the seconds to a first `Match`, and the first frame's time against a warm one.
MATCH_TARGET, FIRST_FRAME_TARGET = 4.0, 1.5
STAGES = ("window", "joined", "shown")
_TITLE = "From wingmirror play to the first frame"
# This runs the real command, and prints each line of the window's log with the CPU time so far.
_PLAY = """
import logging, time
from wingmirror.cli import main
log = logging.getLogger("wingmirror.view")
log.setLevel(logging.DEBUG)
log.addFilter(lambda record: print(record.msg, time.process_time(), flush=True))
main()
"""
# This makes a first `Match`, and then keeps it to the clock until its kernels have changed over.
_MATCH = """
import json, threading, time
from wingmirror import Level, lab
match = lab.Match(Level.city())
match.join("ann")
print(flush=True)
costs, joined = [], time.perf_counter()
while any(thread.name == "kernels" for thread in threading.enumerate()):
    start = time.perf_counter()
    match.step()
    costs.append(time.perf_counter() - start)
    time.sleep(max(0, start + 1 / 60 - time.perf_counter()))
print(json.dumps([time.perf_counter() - joined, costs]))
"""
_DRIVERS = {"As it is": {}, "GALLIUM_NOOP=1": {"GALLIUM_NOOP": "1"}}


@contextmanager
def _display() -> Iterator[dict[str, str]]:
    """Yield the environment variables for a display: the user's own, or else a virtual one."""
    require_panda()
    if os.environ.get("DISPLAY") or not shutil.which("Xvfb"):
        require_display()
        yield {}
        return
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x800x24", "-nolisten", "tcp"]
    with subprocess.Popen(
        [*command, "-noreset"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            assert server.stdout is not None
            yield {"DISPLAY": f":{server.stdout.readline().strip()}"}
        finally:
            server.terminate()


def launch(variables: dict[str, str], *flags: str) -> dict[str, float]:
    """Start the game, and return the wall-clock seconds to each stage and the window's CPU time."""
    with TemporaryDirectory() as home:
        env = os.environ | variables | {"WINGMIRROR_HOME": home}
        # Let Python cache its bytecode, which an installed package would have.
        env.pop("PYTHONDONTWRITEBYTECODE", None)
        reached, line, start = {}, "", perf_counter()
        with subprocess.Popen(
            [sys.executable, "-P", "-c", _PLAY, "play", *flags],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=env,
        ) as game:
            try:
                assert game.stdout is not None
                for line in game.stdout:
                    stage, _, cpu = line.partition(" ")
                    if stage in STAGES:
                        reached[f"{stage}_s"] = perf_counter() - start
                    if stage == STAGES[-1]:
                        return reached | {"cpu_s": float(cpu)}
                raise WingmirrorError(f"The game did not start: {line.strip()}")
            finally:
                game.terminate()
                game.communicate()


@contextmanager
def _fresh_install() -> Iterator[dict[str, str]]:
    """Yield the environment variables for a copy of the package that has no compiled kernels."""
    with TemporaryDirectory() as folder:
        copy = Path(folder, "wingmirror")
        shutil.copytree(Path(__file__).parents[1], copy, ignore=shutil.ignore_patterns("*.kernel"))
        # As pip does.
        subprocess.run([sys.executable, "-m", "compileall", "-qq", copy], check=False)
        variables = {"PYTHONPATH": folder, "NUMBA_CACHE_DIR": folder, WAIT_VARIABLE: "0"}
        yield variables
        # This waits for the compiler in the background, which would slow what is measured next.
        command = [sys.executable, "-P", "-m", "wingmirror", "compile"]
        subprocess.run(command, env=os.environ | variables, capture_output=True, check=True)


def first_match(variables: dict[str, str]) -> dict[str, float]:
    """Return the wall-clock seconds to a `Match` with one player, and how it then changed over."""
    command, start = [sys.executable, "-P", "-c", _MATCH], perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | variables) as script:
        assert script.stdout is not None
        script.stdout.readline()
        joined = perf_counter() - start
        waited, costs = json.loads(script.stdout.read())
    return {
        "match_s": joined,
        "compiled_s": joined + waited,
        "median_tick_s": median(costs),
        "longest_tick_s": max(costs),
    }


def run(launches: int = LAUNCHES) -> Report:
    try:
        with _display() as display:
            compile_kernels()
            rounds = [
                [launch(display | each) for each in _DRIVERS.values()] for _ in range(launches)
            ]
            with _fresh_install() as install:
                first = launch(display | install)
        with _fresh_install() as install:
            match = first_match(install)
    except WingmirrorError as error:
        return Report(_TITLE, ("",), [("Not measured",)], {}, False, str(error))
    plain, unrasterised = (
        {key: median(each[key] for each in runs) for key in runs[0]}
        for runs in zip(*rounds, strict=True)
    )
    rows = dict(zip((*_DRIVERS, "After an install"), (plain, unrasterised, first), strict=True))
    ratio = first["shown_s"] / plain["shown_s"]
    return Report(
        _TITLE,
        ("Launch", "Window open", "Joined", "City shown", "The window's CPU"),
        [(label, *(f"{value:.2f} s" for value in each.values())) for label, each in rows.items()],
        {"plain": plain, "unrasterised": unrasterised, "first": first, "first_match": match},
        plain["shown_s"] <= TARGET
        and ratio <= FIRST_FRAME_TARGET
        and match["match_s"] <= MATCH_TARGET,
        f"The median of {launches} launches with new settings, by the clock on the wall, so other "
        f"work slows it. The target is {TARGET:g} s. With GALLIUM_NOOP=1, Mesa does all but "
        f"rasterise. One launch with no compiled kernels took {ratio:.2f} times as long (at most "
        f"{FIRST_FRAME_TARGET:g}). A first Match of the default city had its player after "
        f"{match['match_s']:.1f} s (at most {MATCH_TARGET:g}), and its compiled kernels after "
        f"{match['compiled_s']:.0f} s. Until then its median tick, with the client's, took "
        f"{match['median_tick_s'] * 1000:.0f} ms, and its longest "
        f"{match['longest_tick_s'] * 1000:.0f} ms.",
    )
