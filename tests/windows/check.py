"""Runs the Windows wheels under Wine, for `make windows-check`. Name steps to run only those.

What it measures and draws is left in build/windows-check.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE

from screens import Screen

from wingmirror.cli.terminal import print_table
from wingmirror.engine.transport.invite import Invite

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "build" / "windows-check"
PYTHON = {"Linux": [sys.executable], "Windows": [ROOT / "wine" / "python"]}
WINGMIRROR = {system: [*python, "-m", "wingmirror"] for system, python in PYTHON.items()}


@contextmanager
def running(*command, **how):
    with subprocess.Popen(command, **{"stdin": DEVNULL} | how) as process:
        try:
            yield process
        finally:
            process.kill()


def output_of(*command, **how):
    return subprocess.run(command, stdout=PIPE, text=True, check=True, timeout=600, **how).stdout


def tests():
    """Every test that Windows can run, but for the slow ones. PYTEST_ADDOPTS chooses fewer."""
    command = [*PYTHON["Windows"], "-m", "pytest", "-q", "-n", "2", "-m", "not slow"]
    with Screen() as screen:
        subprocess.run(command, cwd=ROOT, env=screen.env, stdin=DEVNULL, check=True)


def demo():
    """The demo, with its server in a second process."""
    print(output_of(*WINGMIRROR["Windows"], "demo", "--bots=2", "--seconds=5", stdin=DEVNULL))


def window():
    """The game in its window, with a key held down, and a screenshot."""
    with Screen() as screen, running(*WINGMIRROR["Windows"], "play", env=screen.env) as game:
        screen.wait_for_window(game)
        screen.wait_for_daylight(game)
        screen.press("Escape")
        with screen.holding("w"):
            time.sleep(3)
        screen.grab().save(RESULTS / "window.png")
        assert game.poll() is None
    print(f"Look at {RESULTS / 'window.png'}")


def joins():
    """Bots of each system on a server of the other, over QUIC."""
    for server, client in (("Linux", "Windows"), ("Windows", "Linux")):
        serve = [*WINGMIRROR[server], "serve", "--port=0", "--print-invite", "--no-metrics"]
        with running(*serve, stdout=PIPE, text=True) as serving:
            invite = serving.stdout.readline()
            bots = [*WINGMIRROR[client], "bots", "--count=2", "--seconds=10", "--json"]
            figures = json.loads(output_of(*bots, input=invite))
            port = f"--server={Invite.parse(invite).port}"
            output_of(*WINGMIRROR[server], "console", port, "stop", stdin=DEVNULL)
            assert serving.wait(60) == 0
        print(f"{client} bots on a {server} server: {figures}")
        assert figures["snapshots"] > 100
        assert figures["error_median_m"] < 0.01


def prediction():
    """Prediction error, and the share of snapshots replayed, within and across the systems."""
    script, columns = Path(__file__).with_name("lockstep.py"), {}
    for server, client in (("Linux", "Linux"), ("Linux", "Windows"), ("Windows", "Linux")):
        path = RESULTS / f"{client}-on-{server}.json"
        with ExitStack() as both:
            far = both.enter_context(
                running(*PYTHON[client], script, "client", stdin=PIPE, stdout=PIPE)
            )
            command = [*PYTHON[server], script, "server", path]
            subprocess.run(command, stdin=far.stdout, stdout=far.stdin, check=True, timeout=3600)
        columns[f"{client} on {server}"] = json.loads(path.read_text("utf-8"))

    def cell(case):
        return f"{case['p99_m'] * 100:.3f} cm, {case['replayed']:.0%}"

    names = next(iter(columns.values()))
    rows = [(name, *(cell(cases[name]) for cases in columns.values())) for name in names]
    print_table("Error at p99, and snapshots replayed: client on server", ("", *columns), rows)
    for cases in columns.values():
        assert all(case["p99_m"] <= case["target_m"] for case in cases.values())


def main(names):
    steps = {step.__name__: step for step in (demo, window, joins, prediction, tests)}
    if not set(names) <= set(steps):
        sys.exit(f"The steps are: {', '.join(steps)}.")
    # The steps run in real time, which uncompiled kernels could not keep.
    os.environ["WINGMIRROR_WAIT_FOR_KERNELS"] = "1"
    RESULTS.mkdir(parents=True, exist_ok=True)
    for name in names or steps:
        print(f"== {name}: {steps[name].__doc__}", flush=True)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
            os.environ |= {"WINGMIRROR_HOME": home, "ALSOFT_DRIVERS": "null"}
            steps[name]()
    print("The Windows wheels work under Wine.")


if __name__ == "__main__":
    main(sys.argv[1:])
