"""Joins a game as the player at the window."""

import secrets
import time
from contextlib import nullcontext

from wingmirror.cli.options import Remotes
from wingmirror.cli.poor_link import relayed
from wingmirror.cli.terminal import say
from wingmirror.engine import Game
from wingmirror.live.guest import FRAME, Guest
from wingmirror.net.dialer import Lanes
from wingmirror.net.invite import Invite
from wingmirror.view.preferences import Preferences
from wingmirror.view.window import run_window
from wingmirror.wire.messages import checked_name


def choose_name(name: str | None, preferences: Preferences) -> str:
    if name is None and not preferences.settings.name:
        # Not the login name, which is not for strangers to see.
        preferences.change(None, name=f"player{secrets.randbelow(10_000):04}")
    return checked_name(preferences.settings.name if name is None else name)


def play_in_window(
    game: Game,
    invite: str,
    name: str,
    remotes: Remotes,
    preferences: Preferences,
    *,
    for_friends: str | None,
    lanes: Lanes | None = None,
) -> None:
    """Returns when the player quits, and raises if the game had ended in any other way."""
    with Guest(game, Invite.parse(invite), name, remotes=remotes.value, lanes=lanes) as guest:
        # Waiting to be let in means that a bad invite never flashes up a window.
        while not (guest.client.progress or guest.client.ready):
            guest.poll()
            guest.raise_if_ended()
            time.sleep(FRAME)
        with guest.kept_alive(), relayed(guest) if lanes else nullcontext():
            run_window(guest.client, guest.poll, preferences, for_friends, say)
        guest.raise_if_ended()
