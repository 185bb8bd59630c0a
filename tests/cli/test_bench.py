import json

import pytest

from wingmirror.cli.bench import bench
from wingmirror.lab.bench import Report


@pytest.fixture(autouse=True)
def quick_benchmarks(monkeypatch):
    def benchmark(title, met):
        return lambda: Report(title, ("Case", "Cost"), [("one", "2 ms")], {"ms": 2}, met, "A note.")

    quick = {"fast": benchmark("Fast", True), "slow": benchmark("Slow", False)}
    monkeypatch.setattr("wingmirror.lab.bench.BENCHMARKS", quick)


def test_with_no_name_every_benchmark_gets_a_table(capsys):
    bench()
    output = capsys.readouterr().out
    assert "Fast (fast): target met" in output
    assert "Slow (slow): target MISSED" in output
    assert output.count("2 ms") == output.count("A note.") == 2


def test_a_named_benchmark_runs_alone_and_can_print_json(capsys):
    bench("slow", as_json=True)
    assert json.loads(capsys.readouterr().out) == {"slow": {"met": False, "figures": {"ms": 2}}}
