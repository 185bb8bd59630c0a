"""`wingmirror join`: play on someone's server."""

from wingmirror.cli.options import GameOption, InviteArgument, NameOption, Remotes, RemotesOption
from wingmirror.net.invite import Invite


def join(
    invite: InviteArgument,
    name: NameOption = None,
    game: GameOption = None,
    remotes: RemotesOption = Remotes.PREDICTED,
) -> None:
    """Join a server by its invite, in a window."""
    Invite.parse(invite)
    from wingmirror.cli.games import load_game, require_drawable
    from wingmirror.view.display import require_display

    loaded = load_game(game)
    require_drawable(loaded)
    require_display()
    from wingmirror.cli.playing import choose_name, play_in_window
    from wingmirror.view.preferences import Preferences, settings_path

    preferences = Preferences(settings_path())
    name = choose_name(name, preferences)
    play_in_window(loaded, invite, name, remotes, preferences, for_friends=invite)
