"""`wingmirror bench`: runs the lab's benchmarks."""

from typing import Annotated

import typer

from wingmirror.cli.options import JsonOption
from wingmirror.cli.terminal import print_json, print_table
from wingmirror.errors import WingmirrorError


def bench(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="One benchmark.", show_default="all")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Measure the engine against its targets."""
    from wingmirror.lab.bench import BENCHMARKS

    if name is not None and name not in BENCHMARKS:
        raise WingmirrorError(f"No benchmark is called {name!r}. Choose: {', '.join(BENCHMARKS)}.")
    results = {}
    for each in BENCHMARKS if name is None else [name]:
        report = BENCHMARKS[each]()
        results[each] = {"met": report.met, "figures": report.figures}
        if not as_json:
            title = f"{report.title} ({each}): target {'met' if report.met else 'MISSED'}"
            print_table(title, report.columns, report.rows, report.note)
    if as_json:
        print_json(results)
