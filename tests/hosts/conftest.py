"""Runs a scenario in new user, network and process namespaces, from which nothing leads out."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

# When its first process ends, so do all the others, and the namespaces with them.
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]
PROBE = "ip link add name near type veth peer name far && nft add table inet link"


@pytest.fixture(scope="session")
def run_isolated():
    """A function that runs a script of this folder, and returns the JSON that it prints."""
    env = os.environ | {"PATH": f"{os.environ['PATH']}{os.pathsep}/usr/sbin"}

    def run(script, *arguments, needs=()):
        tools = ("unshare", "ip", "nft", *needs)
        if not all(shutil.which(tool, path=env["PATH"]) for tool in tools):
            pytest.skip(f"it needs Linux, with {', '.join(tools)}")
        probe = [*ISOLATED, "sh", "-c", PROBE]
        done = subprocess.run(probe, env=env, capture_output=True, text=True)
        if done.returncode:
            pytest.skip(f"this machine does not allow network namespaces: {done.stderr.strip()}")
        command = [*ISOLATED, sys.executable, Path(__file__).with_name(script), *arguments]
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        print(done.stdout)
        return json.loads(done.stdout)

    return run
