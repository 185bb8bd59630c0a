"""The benchmarks. Speeds are CPU time, and are compared within one run."""

from collections.abc import Callable

from wingmirror.lab.bench import dormancy, prediction, tick
from wingmirror.lab.bench.report import Report

__all__ = ["BENCHMARKS", "Report"]

BENCHMARKS: dict[str, Callable[[], Report]] = {
    "prediction": prediction.run,
    "dormancy": dormancy.run,
    "tick": tick.run,
}
