"""`wingmirror play`: a server of one's own, and a window on it."""

from typing import Annotated

import typer

from wingmirror.cli.options import (
    DEFAULT_PORT,
    AdvertiseOption,
    GameOption,
    LevelOption,
    NameOption,
    Remotes,
    RemotesOption,
)
from wingmirror.cli.terminal import say
from wingmirror.errors import WingmirrorError


def play(
    name: NameOption = None,
    game: GameOption = None,
    level: LevelOption = None,
    host: Annotated[
        str | None,
        typer.Option(help="Let friends join: listen on this address, or on all with 0.0.0.0."),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(
            min=0, max=65535, help="The UDP port, with --host.", show_default=str(DEFAULT_PORT)
        ),
    ] = None,
    advertise: AdvertiseOption = None,
    remotes: RemotesOption = Remotes.PREDICTED,
) -> None:
    """Start a server of your own and play in a window."""
    if host is None and (port is not None or advertise is not None):
        raise WingmirrorError("--port and --advertise are for letting friends in: add --host.")
    from wingmirror.cli.games import load_game, require_drawable
    from wingmirror.view.display import require_display

    loaded = load_game(game)
    require_drawable(loaded)
    require_display()
    from wingmirror.cli.hosting import Hosting
    from wingmirror.cli.playing import choose_name, play_in_window
    from wingmirror.cli.server_process import ServerProcess

    name = choose_name(name)
    if host is None:
        hosting = Hosting(game, level, private=True)
    else:
        hosting = Hosting(game, level, host, DEFAULT_PORT if port is None else port, advertise)
    with ServerProcess(hosting) as server:
        if host is not None:
            print(server.invites.for_others, flush=True)
            option = "" if game is None else f" --game {game}"
            say(f"Friends join with `wingmirror join INVITE{option}`.")
        play_in_window(loaded, server.invites.for_this_machine, name, remotes)
