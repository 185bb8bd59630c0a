"""The benchmarks that `wingmirror bench NAME` runs. Each is the `run` of the module NAME.

The other modules are what they share: `report`, `scenes`, `quic_match`, `processes` and
`load_test`, and `peer_server` for the benchmark `peer`. Speeds are measured in CPU time, and are
compared within one run.
"""

from collections.abc import Callable
from importlib import import_module
from keyword import iskeyword

from wingmirror.bench.report import Report

BENCHMARKS = (
    "prediction",
    "encounters",
    "contact",
    "mechanisms",
    "messages",
    "rules",
    "fire",
    "dormancy",
    "tick",
    "load",
    "visibility",
    "bots",
    "links",
    "frame",
    "client",
    "reconciliation",
    "bandwidth",
    "peer",
    "startup",
    "missions",
    "evening",
    "city",
    "recording",
    "saves",
    "kills",
    "soak",
    "random",
    "level",
    "import",
)
# These take from a few minutes to an hour, so they run only when they are named.
LONG = {"level", "import", "missions", "evening", "city", "recording", "kills", "soak", "random"}


def benchmark(name: str) -> Callable[..., Report]:
    """Import one benchmark alone, so that the memory which it measures holds none of the others."""
    run: Callable[..., Report] = import_module(f"{__name__}.{name}{'_' * iskeyword(name)}").run
    return run
