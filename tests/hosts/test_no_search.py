"""No test searches the network of the machine that runs it for a router.

The suite's `conftest.py` stops a search in a test's own process. This sees to those that it starts.
"""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
# These run only on the machines of `homes`, which refuses to make one outside its own namespaces.
ISOLATED = {"tests/hosts/router_scenario.py", "tests/packaging/bundle_check.py"}
ASKS_FOR_UPNP = re.compile(r"--upnp|\bupnp ?= ?[Tt]rue|WINGMIRROR_UPNP|\bPortMapping\(")
# This one replaces the search with a stand-in for a router.
STANDS_IN = {"tests/engine/transport/test_port_mapping.py"}


def test_only_the_scenarios_in_namespaces_ask_for_a_port_to_be_opened():
    folders = ("tests", "fuzz", "examples", "docs", "src/wingmirror/bench", "src/wingmirror/lab")
    files = {path for folder in folders for path in (ROOT / folder).rglob("*.py")}
    asking = {
        path.relative_to(ROOT).as_posix()
        for path in files - {Path(__file__)}
        if ASKS_FOR_UPNP.search(path.read_text("utf-8"))
    }
    assert asking == ISOLATED | STANDS_IN
