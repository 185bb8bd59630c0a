"""`wingmirror join`: play on someone's server."""

from wingmirror.cli.options import InviteArgument, NameOption, Remotes, RemotesOption
from wingmirror.net.invite import Invite


def join(
    invite: InviteArgument, name: NameOption = None, remotes: RemotesOption = Remotes.PREDICTED
) -> None:
    """Join a server by its invite, in a window."""
    from wingmirror.view.display import require_display

    Invite.parse(invite)
    require_display()
    from wingmirror.cli.playing import choose_name, play_in_window

    play_in_window(invite, choose_name(name), remotes)
