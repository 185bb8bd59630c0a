"""The short, seeded version of the fuzzing."""

import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from random import Random

import pytest

from fuzz import TARGETS, trees
from fuzz.strictness import strictly

ROOT = Path(__file__).parents[2]
MUTANTS = {"invites": 2000, "levels": 100, "to_server": 80, "to_client": 80, "recordings": 100}
needs_atheris = pytest.mark.skipif(not find_spec("atheris"), reason="atheris is not installed")


@pytest.mark.slow
@pytest.mark.parametrize("name", TARGETS)
def test_only_our_own_errors_come_out_of_seeds_and_their_mutants(name):
    target, rng = import_module(f"fuzz.{name}"), Random(1)
    seeds = target.seeds()
    mutants = [
        trees.mutate(rng.choice(seeds), rng, trees.scrambler(rng)) for _ in range(MUTANTS[name])
    ]
    assert len(set(mutants) - set(seeds)) > len(mutants) / 2
    for data in seeds + mutants:
        with strictly():
            target.run(data)


@needs_atheris
@pytest.mark.parametrize(
    ("fault", "finding"),
    [
        ("pass", None),
        ("int(text)", "ValueError"),
        ("bytearray(600 << 20)", "MemoryError"),
        ("logging.getLogger('wingmirror.x').error('', exc_info=KeyError())", "KeyError"),
    ],
)
def test_atheris_keeps_the_input_of_a_planted_fault(tmp_path, fault, finding):
    program = (
        "import atheris, logging, runpy\n"
        "with atheris.instrument_imports(include=['wingmirror']):\n"
        "    from wingmirror.engine.transport.invite import Invite\n"
        f"def parse(text, parse=Invite.parse): {fault}; return parse(text)\n"
        "Invite.parse = parse\n"
        "runpy.run_module('fuzz')"
    )
    options = ["invites", "--seconds=0.1", "--memory-mb=512", f"--folder={tmp_path}"]
    done = subprocess.run(
        [sys.executable, "-c", program, *options], cwd=ROOT, capture_output=True, text=True
    )
    kept = [path.name.split("-")[0] for path in tmp_path.glob("invites/*Error*")]
    assert (done.returncode, kept) == ((1, [finding]) if finding else (0, [])), done.stderr
