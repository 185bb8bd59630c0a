"""`wingmirror bench`: runs the benchmarks."""

import os
from importlib.util import find_spec
from inspect import signature
from pathlib import Path
from typing import Annotated

import typer

from wingmirror.cli.options import ForceOption, JsonOption
from wingmirror.cli.outputs import Output
from wingmirror.cli.terminal import print_json, print_table, say
from wingmirror.errors import WingmirrorError


def bench(
    name: Annotated[
        str | None,
        typer.Argument(metavar="[NAME]", help="One benchmark.", show_default="all but the longest"),
    ] = None,
    as_json: JsonOption = False,
    plots: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Draw plots there, as NAME.png.")
    ] = None,
    level: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The level, for `level` or `evening`.")
    ] = None,
    map_file: Annotated[
        Path | None,
        typer.Option("--map", metavar="FILE", help="The map, for the benchmark `import`."),
    ] = None,
    down_trace: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A Mahimahi trace, for the benchmark `links`."),
    ] = None,
    up_trace: Annotated[Path | None, typer.Option(metavar="FILE", help="Likewise, up.")] = None,
    force: ForceOption = False,
) -> None:
    """Measure the engine against its targets."""
    from wingmirror.bench import BENCHMARKS, LONG, benchmark
    from wingmirror.engine.kernels import WAIT_VARIABLE
    from wingmirror.level import Level

    if name is not None and name not in BENCHMARKS:
        raise WingmirrorError(f"No benchmark is called {name!r}. Choose: {', '.join(BENCHMARKS)}.")
    names = [each for each in BENCHMARKS if each not in LONG] if name is None else [name]
    pictures: dict[str, Output] = {}
    if plots is not None:
        inputs = [level, map_file, down_trace, up_trace]
        pictures = {each: Output(plots / f"{each}.png", "a plot", force, inputs) for each in names}
        if find_spec("matplotlib") is None:
            raise WingmirrorError("Plots need Matplotlib. Add it: pip install matplotlib")
    given: dict[str, object] = {}
    if level is not None:
        given["level"] = Level.load(level)
    if map_file is not None:
        given["map"] = map_file
    traces = {"down_trace": down_trace, "up_trace": up_trace}
    given |= {option: path for option, path in traces.items() if path is not None}
    for option in given:
        if name is None or option not in signature(benchmark(name)).parameters:
            takers = [n for n in BENCHMARKS if option in signature(benchmark(n)).parameters]
            flag = option.replace("_", "-")
            raise WingmirrorError(f"--{flag} is only for: {', '.join(takers)}. Name one.")
    # No figure may come from uncompiled kernels, in this process or in any that it starts.
    os.environ[WAIT_VARIABLE] = "1"
    results = {}
    for each in names:
        if not as_json:
            say(f"Running {each}...")
        report = benchmark(each)(**given)
        results[each] = {"met": report.met, "figures": report.figures}
        if not as_json:
            title = f"{report.title} ({each}): target {'met' if report.met else 'MISSED'}"
            print_table(title, report.columns, report.rows, report.note)
        if pictures and report.plot is not None:
            pictures[each].write(report.plot())
    if as_json:
        print_json(results)
