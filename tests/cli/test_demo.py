import contextlib
import json
import os
import signal
import sys
import time
from pathlib import Path

import pytest

from wingmirror.cli import bot_process


def running_processes():
    """Maps each to its parent. One that has ended but has not been reaped does not count."""
    parents = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, parent = path.read_text().rpartition(")")[2].split()[:2]
            if state != "Z":
                parents[int(path.parent.name)] = int(parent)
    return parents


@pytest.mark.slow
def test_the_demo_prints_one_json_object_and_leaves_no_files(shell, town):
    figures = json.loads(shell.succeeds("demo", "--level", town, "--seconds", 2, "--json"))
    assert figures["players"] == 8
    assert type(figures["snapshots"]) is int
    assert figures["snapshots"] > 8
    assert figures["down_bytes_per_second"] > 0
    assert figures["up_bytes_per_second"] > 0
    assert figures["tick_p99_ms"] > 0
    assert figures["dormant_cars"] > 0
    assert figures["lead_ticks"] > 4
    assert list(shell.folder.iterdir()) == []


def test_the_demo_explains_its_figures_and_saves_a_picture(shell, town):
    arguments = ["--level", town, "--seconds", 0.5, "--bots", 2, "--screenshot", "view.png"]
    status, output, errors = shell.finish(shell.start("demo", *arguments))
    if status and ("OpenGL" in errors or "Panda3D" in errors):
        pytest.skip(errors)
    assert status == 0, errors
    for measure in ("Prediction error", "Lead", "Bandwidth", "Server tick", "Cars dormant"):
        assert measure in output
    assert (shell.folder / "view.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.skipif(sys.platform != "linux", reason="it finds processes through /proc")
@pytest.mark.parametrize(("name", "bots"), [("SIGINT", 1), ("SIGTERM", 1), ("SIGKILL", 5)])
def test_the_demos_other_processes_end_however_their_parent_does(shell, flat, name, bots):
    demo = shell.start("demo", "--level", flat, "--bots", bots)
    shell.wait_for(demo, "The server is up")
    children = {pid for pid, parent in running_processes().items() if parent == demo.pid}
    # The server has a process, and the demo's own runs the first share of the bots.
    assert len(children) == len(bot_process.share_out(bots, 0, 0, 0))
    demo.send_signal(getattr(signal, name))
    assert shell.finish(demo)[0] != 0
    deadline = time.perf_counter() + 20
    while children & running_processes().keys():
        assert time.perf_counter() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("bots", "cores", "sizes"), [(8, 1, [8]), (8, 2, [4, 4]), (4, 8, [4]), (10, 8, [3, 3, 4])]
)
def test_the_bots_are_shared_out_among_the_cores_that_they_need(monkeypatch, bots, cores, sizes):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(cores), raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: cores)
    shares = [range(each.start, each.stop) for each in bot_process.share_out(bots, 0, 0, 0)]
    assert list(map(len, shares)) == sizes
    assert [number for share in shares for number in share] == list(range(bots))
