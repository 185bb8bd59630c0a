"""Real processes on two hosts, which are network namespaces of the test's own."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from wingmirror import Level

# When its first process ends, so do all the others, and the namespaces with them.
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]
PROBE = "ip link add name near type veth peer name far && nft add table inet link"


def test_bots_keep_their_characters_through_loss_a_partition_and_a_new_address(tmp_path):
    env = os.environ | {"PATH": f"{os.environ['PATH']}{os.pathsep}/usr/sbin"}
    if not all(shutil.which(tool, path=env["PATH"]) for tool in ("unshare", "ip", "nft")):
        pytest.skip("it needs Linux, with util-linux, iproute2 and nftables")
    probe = subprocess.run([*ISOLATED, "sh", "-c", PROBE], env=env, capture_output=True, text=True)
    if probe.returncode:
        pytest.skip(f"this machine does not allow network namespaces: {probe.stderr.strip()}")

    Level.flat(400).save(level := tmp_path / "flat.level")
    command = [*ISOLATED, sys.executable, Path(__file__).with_name("scenario.py"), level]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=180)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    print(report)

    before, *later = report["characters"].values()
    assert len({number for number, _ in before}) == 3
    assert later == [before, before]
    assert report["log"].count(" joined") == 3
    assert report["log"].count(" is back") >= 3
    assert " left" not in report["log"]
    assert "has stopped" in report["ended"]
    assert report["seconds"] < 10
