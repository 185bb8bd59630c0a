"""Joins a game as the player at the window."""

import secrets

from wingmirror.cli.options import Remotes
from wingmirror.engine import Game, connect
from wingmirror.live.heap import freeze_heap
from wingmirror.view.window import run_window
from wingmirror.wire.messages import checked_name


def choose_name(name: str | None) -> str:
    # Not the login name, which is not for strangers to see.
    return f"player{secrets.randbelow(10_000):04}" if name is None else checked_name(name)


def play_in_window(game: Game, invite: str, name: str, remotes: Remotes) -> None:
    """Returns when the window is closed, and raises if the game ends in any other way."""
    with connect(game, invite, name, remotes=remotes.value) as guest:
        # Joining first means that a bad invite never flashes up a window.
        guest.join()
        freeze_heap()
        with guest.kept_alive():
            run_window(guest.client, guest.poll)
        guest.raise_if_ended()
