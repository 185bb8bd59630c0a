"""Gathers the commands, and turns each error that a user can fix into one line and a status."""

from typing import Annotated

import typer

from wingmirror.cli import bench, bots, console, demo, level, new, play, replay, serve
from wingmirror.cli.compile import compile_
from wingmirror.cli.signals import INTERRUPTED, interrupt_on_signals
from wingmirror.cli.terminal import describe_error, say
from wingmirror.errors import WingmirrorError

_app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for _command in (play.play, demo.demo, serve.serve, play.join, bots.bots, bench.bench):
    _app.command()(_command)
_app.command()(new.new)
_app.command()(replay.replay)
_app.command()(console.console)
_app.command("compile")(compile_)
_app.add_typer(level.level, name="level")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"wingmirror {version('wingmirror')}")
        raise typer.Exit


@_app.callback()
def _wingmirror(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Walk and drive through a city with other players. Start with play, or with demo."""


def run(arguments: list[str]) -> int:
    """Run the command that `arguments` name, and return its exit status."""
    interrupt_on_signals()
    try:
        status = _app(arguments or ["--help"], prog_name="wingmirror", standalone_mode=False)
    except typer.TyperException as error:
        say(f"wingmirror: {error.format_message()} (Try --help.)")
        return error.exit_code
    except WingmirrorError as error:
        say(f"wingmirror: {describe_error(error)}")
        return 1
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    return status if isinstance(status, int) else 0
