"""The examples as a user has them: copied to a folder of their own, and run from there."""

import os
import runpy
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def start(tmp_path):
    """Starts Python with some arguments, among copies of the examples."""
    for path in EXAMPLES.glob("*.py"):
        shutil.copy(path, tmp_path)
    env = os.environ | {"SDL_VIDEODRIVER": "dummy"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, *map(str, arguments)]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, env=env, **pipes))
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture(scope="session")
def football():
    return SimpleNamespace(**runpy.run_path(str(EXAMPLES / "football.py")))


@pytest.fixture(scope="session")
def crates():
    pytest.importorskip("pygame", reason="pygame-ce is not installed")
    return SimpleNamespace(**runpy.run_path(str(EXAMPLES / "crates.py")))


@pytest.fixture(scope="session")
def obstacles():
    return SimpleNamespace(**runpy.run_path(str(EXAMPLES / "obstacles.py")))
