"""`wingmirror level`: makes, checks and draws level files."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from wingmirror.cli.options import ForceOption, JsonOption
from wingmirror.cli.outputs import Output
from wingmirror.cli.terminal import inert, print_json, say
from wingmirror.errors import WingmirrorError

level = typer.Typer(help="Make, check and draw level files.")

_File = Annotated[Path, typer.Argument(metavar="FILE", help="A level file.")]
_Output = Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")]


class Side(StrEnum):
    LEFT = "left"
    RIGHT = "right"


@level.command()
def generate(
    output: _Output,
    seed: Annotated[int, typer.Option(help="The same seed gives the same city.")] = 0,
    blocks: Annotated[int, typer.Option(help="Blocks to a side, up to 24.")] = 8,
    force: ForceOption = False,
) -> None:
    """Write a generated city."""
    from wingmirror.level import Level

    target = Output(output, "the level", force)
    city = Level.city(seed, blocks)
    target.check()
    city.save(output)
    say(f"Wrote {output}. Play it: wingmirror play --level {output}")


@level.command("import")
def import_(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="MAP", help="A .osm, .osm.gz, .osm.bz2, .osm.pbf or Overpass .json file."
        ),
    ],
    output: _Output,
    bbox: Annotated[
        str | None,
        typer.Option(metavar="W,S,E,N", help="Crop to these degrees.", show_default="all of it"),
    ] = None,
    drive_on: Annotated[
        Side | None, typer.Option(help="The side that traffic keeps to.", show_default="the map's")
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The level's name.", show_default="the file's")
    ] = None,
    seed: Annotated[int, typer.Option(help="Chooses the parked cars and the missions.")] = 0,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Make a level from OpenStreetMap data."""
    from wingmirror.level.osm import Bounds, import_map

    target = Output(output, "the level", force, [source])
    with _progress_bar() as progress:
        town, summary = import_map(
            source,
            bbox=None if bbox is None else Bounds.parse(bbox),
            drive_on=None if drive_on is None else "left" if drive_on is Side.LEFT else "right",
            name=name,
            seed=seed,
            progress=progress,
        )
    target.check()
    town.save(output)
    counts = {"taken": summary.taken, "skipped": summary.skipped, "adjusted": summary.adjusted}
    if as_json:
        print_json({"name": town.name, "credit": town.credit, **counts})
        return
    for title, counted in counts.items():
        if counted:
            print(title.capitalize())
            print("".join(f"{n:8,}  {what}\n" for what, n in sorted(counted.items())))
    say(f"Map data {town.credit}")
    say(f"Wrote {output}. Play it: wingmirror play --level {output}")


@level.command()
def check(
    file: _File,
    strict: Annotated[bool, typer.Option("--strict", help="Fail for warnings too.")] = False,
    as_json: JsonOption = False,
) -> None:
    """List a level's faults, and warn of parts that overlap."""
    from wingmirror.level.checks import MOST_PARTS
    from wingmirror.level.decoding import MAX_FAULTS, LevelError
    from wingmirror.level.lint import warnings_about
    from wingmirror.level.storage import read_level, repeated_keys

    faults: list[str] = []
    try:
        found = read_level(file, thorough=True)
    except LevelError as error:
        faults, warnings, counts = error.faults, [], {}
    else:
        warnings = [*repeated_keys(file), *islice(warnings_about(found), MAX_FAULTS)][:MAX_FAULTS]
        counts = {field: len(getattr(found, field)) for field in MOST_PARTS}
        counts["bays"] = sum(len(lot.bays) for lot in found.lots)
    if as_json:
        print_json({"faults": faults, "warnings": warnings, "parts": counts})
    else:
        for line in (*faults, *(f"warning: {warning}" for warning in warnings)):
            say(f"{file}: {line}")
        if MAX_FAULTS in (len(faults), len(warnings)):
            say(f"{file}: these are the first {MAX_FAULTS}; mend them and check again")
        if not faults:
            parts = ", ".join(f"{field} {count:,}" for field, count in counts.items() if count)
            print(inert(f"{found.name} is a valid level, with {parts or 'bare ground'}."))
    if faults or (strict and warnings):
        raise typer.Exit(1)


@level.command()
def plot(
    file: _File,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="PNG", show_default="FILE, ending in .png"),
    ] = None,
    pixels: Annotated[int, typer.Option(min=200, max=8000, help="On the longer side.")] = 2000,
    around: Annotated[
        tuple[float, float, float] | None,
        typer.Option(metavar="X Y METRES", help="Only what is this near a point."),
    ] = None,
    force: ForceOption = False,
) -> None:
    """Draw a level as a map."""
    from wingmirror.level import Level
    from wingmirror.level.format import MAX_COORDINATE

    if find_spec("matplotlib") is None:
        raise WingmirrorError("Plots need Matplotlib. Add it: pip install matplotlib")
    from wingmirror.level.plot import plot as draw

    window = None
    if around is not None:
        x, y, reach = around
        if not (reach >= 1 and all(abs(value) <= MAX_COORDINATE for value in around)):
            raise WingmirrorError(
                f"Give --around a point and a distance, within {MAX_COORDINATE:g} m."
            )
        window = x - reach, y - reach, x + reach, y + reach
    target = Output(output or file.parent / f"{file.stem}.png", "the plot", force, [file])
    target.write(draw(Level.load(file), pixels, window))
    say(f"Wrote {target.path}.")


@level.command()
def schema() -> None:
    """Print the JSON Schema of a level file."""
    from wingmirror.level.schema import json_schema

    print(json_schema(), end="")


@contextmanager
def _progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Show a progress bar if standard error is a terminal, and remove it afterwards."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Opening the map", total=1)
        yield lambda doing, share: bar.update(task, description=doing, completed=min(share, 0.99))
