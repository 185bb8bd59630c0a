"""`wingmirror serve`: a dedicated server."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from wingmirror.cli.options import (
    DEFAULT_HOST,
    DEFAULT_MAX_PLAYERS,
    DEFAULT_PORT,
    AdvertiseOption,
    GameOption,
    LevelOption,
    check_writable,
    unwritable,
)
from wingmirror.cli.signals import StopRequest
from wingmirror.cli.terminal import prints_to_stderr, say, show_log
from wingmirror.files import write_atomically


def serve(
    host: Annotated[
        str, typer.Option(help="The address to listen on. 0.0.0.0 lets other machines in.")
    ] = DEFAULT_HOST,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The UDP port. 0 picks a free one.")
    ] = DEFAULT_PORT,
    advertise: AdvertiseOption = None,
    game: GameOption = None,
    level: LevelOption = None,
    invite_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the invite here, once ready.")
    ] = None,
    max_players: Annotated[
        int, typer.Option(min=1, max=512, help="Turn players away beyond this many.")
    ] = DEFAULT_MAX_PLAYERS,
) -> None:
    """Run a dedicated server and print its invite."""
    # Before the slow imports, so that even an early SIGTERM is a clean stop.
    stop_requested = StopRequest()
    from wingmirror.cli.hosting import Hosting, open_host

    if invite_file is not None:
        check_writable(invite_file, "the invite")
    show_log(logging.INFO)
    with prints_to_stderr():
        running = open_host(Hosting(game, level, host, port, advertise, max_players))
    with running:
        if invite_file is not None:
            try:
                write_atomically(invite_file, f"{running.invite}\n".encode())
            except OSError as error:
                raise unwritable(invite_file, "the invite", error.strerror) from error
        print(running.invite, flush=True)
        joining = "`wingmirror join INVITE`" if game is None else "this invite and the same game"
        say(f"Ready. Players join with {joining}. Ctrl-C stops the server.")
        with prints_to_stderr():
            running.run(stop_requested)
