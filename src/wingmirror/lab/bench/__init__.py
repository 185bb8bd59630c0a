"""The benchmarks. Speeds are CPU time, and are compared within one run."""

from collections.abc import Callable

from wingmirror.lab.bench import city, contact, dormancy, encounters, prediction, tick
from wingmirror.lab.bench.report import Report

BENCHMARKS: dict[str, Callable[[], Report]] = {
    "prediction": prediction.run,
    "encounters": encounters.run,
    "contact": contact.run,
    "dormancy": dormancy.run,
    "tick": tick.run,
    "city": city.run,
}
# These take most of an hour, so they run only when they are named.
LONG = {"city"}
