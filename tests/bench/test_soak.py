import sys

import pytest

from wingmirror.bench import soak
from wingmirror.bench.soak import Scenario

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the soak reads /proc")

QUICK_SCENARIOS = (Scenario.LEAVES, Scenario.REDIALS, Scenario.KICKED, Scenario.REFUSED)
SHORT = soak.SoakSettings(
    seconds=6.0,
    blocks=1,
    walkers=3,
    drivers=1,
    walker_seconds=0.2,
    driver_seconds=0.2,
    scenarios=QUICK_SCENARIOS,
    grace_seconds=0.0,
    reset_seconds=2.0,
    sample_seconds=0.5,
)
# Run by every Python that starts with it on its path: here, the soak's server.
LEAK = """
from wingmirror.engine.server.server import Server
accept, kept = Server.accept, []
def leak(self, channel):
    kept.append((b"x" * 1_000_000, open(__file__)))
    return accept(self, channel)
Server.accept = leak
"""


@pytest.mark.slow
def test_the_soak_sees_a_server_that_keeps_memory_and_a_file_for_each_caller(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(LEAK)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    report = soak.run(SHORT)
    figures = report.figures
    assert not report.met
    assert figures["memory_growth"] > SHORT.most_growth
    assert figures["descriptors"][3] > figures["descriptors"][1]
    assert figures["joins"] > 0
    assert figures["problems"] == []
    assert report.plot().startswith(b"\x89PNG")
