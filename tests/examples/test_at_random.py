"""Each example survives whatever its players can do."""

import runpy
from pathlib import Path

import pytest

from wingmirror.lab import play_at_random

EXAMPLES = Path(__file__).parents[2] / "examples"
GAMES = sorted(path.stem for path in EXAMPLES.glob("*.py") if b"\nGAME = " in path.read_bytes())


@pytest.mark.slow
@pytest.mark.parametrize("name", GAMES)
def test_an_example_survives_random_play(name):
    if name == "crates":
        pytest.importorskip("pygame", reason="pygame-ce is not installed")
    game = runpy.run_path(str(EXAMPLES / f"{name}.py"))["GAME"]
    counts = play_at_random(game, seconds=12, players=3)
    assert all(counts[mishap] for mishap in ("reset", "leave", "link cut"))
