import json

import pytest

from wingmirror.bench.report import Report
from wingmirror.cli.bench import bench
from wingmirror.errors import WingmirrorError


@pytest.fixture(autouse=True)
def quick_benchmarks(monkeypatch):
    def benchmark(title, met):
        return lambda: Report(title, ("Case", "Cost"), [("one", "2 ms")], {"ms": 2}, met, "A note.")

    quick = {"fast": benchmark("Fast", True), "slow": benchmark("Slow", False)}
    quick["drawn"] = lambda: Report("Drawn", (), [], {}, True, "", lambda: b"a picture")
    monkeypatch.setattr("wingmirror.bench.BENCHMARKS", tuple(quick))
    monkeypatch.setattr("wingmirror.bench.benchmark", quick.__getitem__)


def test_with_no_name_every_benchmark_gets_a_table(capsys):
    bench()
    output = capsys.readouterr().out
    assert "Fast (fast): target met" in output
    assert "Slow (slow): target MISSED" in output
    assert output.count("2 ms") == output.count("A note.") == 2


def test_a_named_benchmark_runs_alone_and_can_print_json(capsys):
    bench("slow", as_json=True)
    assert json.loads(capsys.readouterr().out) == {"slow": {"met": False, "figures": {"ms": 2}}}


def test_a_benchmark_that_has_a_plot_draws_it_into_the_folder_named(tmp_path):
    bench(plots=tmp_path)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        "drawn.png": b"a picture"
    }


def test_a_missing_folder_for_plots_is_refused_before_anything_runs(tmp_path, capsys):
    with pytest.raises(WingmirrorError, match="no such folder"):
        bench("fast", plots=tmp_path / "missing")
    assert capsys.readouterr().out == ""
