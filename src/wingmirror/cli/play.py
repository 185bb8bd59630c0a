"""The commands that open a window: `play`, with a server of its own, and `join`, without."""

import secrets
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from wingmirror.cli.hosting import DEFAULT_PORT, EVERY_ADDRESS, HostOptions
from wingmirror.cli.invites import is_anything_piped_in, take_invite
from wingmirror.cli.mods import ModOption, NoModOption
from wingmirror.cli.options import (
    PRINTED_BY_DEFAULT,
    AdvertiseOption,
    GameOption,
    InviteArgument,
    InviteFileOption,
    LevelOption,
    NameOption,
    Remotes,
    RemotesOption,
    UpnpOption,
)
from wingmirror.cli.saves import NoSaveOption, SaveOption, check_save_options
from wingmirror.cli.terminal import say
from wingmirror.engine.runtime.heap import gc_paused
from wingmirror.engine.transport.invite_sharing import may_print
from wingmirror.errors import WingmirrorError

if TYPE_CHECKING:
    from wingmirror.engine import Game, World
    from wingmirror.viewer.settings import Preferences

# Past these limits, a client cannot join or stay connected.
_MAX_DELAY_MS, _MAX_LOSS = 1000, 0.5


def _check_delay(milliseconds: float) -> float:
    if not 0 <= milliseconds <= _MAX_DELAY_MS:
        raise typer.BadParameter(f"give milliseconds, from 0 to {_MAX_DELAY_MS}.")
    return milliseconds


def _check_loss(share: float) -> float:
    if not 0 <= share <= _MAX_LOSS:
        raise typer.BadParameter(f"give a share from 0 to {_MAX_LOSS}, such as 0.05 for 5 %.")
    return share


def _load_other(reference: str) -> "Game":
    from wingmirror.cli.windows import load_presented

    return load_presented(reference)


def play(
    name: NameOption = None,
    game: GameOption = None,
    level: LevelOption = None,
    save: SaveOption = None,
    no_save: NoSaveOption = False,
    mod: ModOption = None,
    no_mod: NoModOption = None,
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
    upnp: UpnpOption = None,
    public: Annotated[
        bool, typer.Option("--public", help="With --host, let in anyone, with no secret.")
    ] = False,
    print_invite: Annotated[
        bool | None,
        typer.Option(help="With --host, print the invite.", show_default=PRINTED_BY_DEFAULT),
    ] = None,
    remotes: RemotesOption = Remotes.PREDICTED,
    rtt: Annotated[
        float,
        typer.Option(metavar="MS", callback=_check_delay, help="Feel a bad link: its round trip."),
    ] = 0,
    jitter: Annotated[
        float,
        typer.Option(metavar="MS", callback=_check_delay, help="The spread of its delay each way."),
    ] = 0,
    loss: Annotated[
        float,
        typer.Option(metavar="SHARE", callback=_check_loss, help="Its loss each way, as 0.05."),
    ] = 0,
) -> None:
    """Start a server of your own and play in a window."""
    if upnp and host is None:
        host = EVERY_ADDRESS
    if host is None and (port is not None or advertise is not None or public):
        raise WingmirrorError(
            "--port, --advertise and --public are for letting friends in: add --host."
        )
    if host is None:
        options = HostOptions(game, level, throwaway=True)
    else:
        port = DEFAULT_PORT if port is None else port
        options = HostOptions(game, level, host, port, advertise, public=public, upnp=bool(upnp))
    mods = [str(path) for path in mod or ()]
    options = replace(options, mods=mods, no_mods=no_mod or (), is_players_own=True)
    check_save_options(save, no_save)
    options = replace(options, keeps_save=not no_save, save=save)
    from wingmirror.cli.server_process import ServerProcess
    from wingmirror.viewer.display import require_display

    with ExitStack() as running:
        with gc_paused():
            # Another game is checked first, or both processes would report a mistake in it.
            other = None if game is None else _load_other(game)
            require_display()
            # The server starts on one core while all that follows is done on the other.
            server = running.enter_context(ServerProcess(options, preview=other is None))
            from wingmirror.city.game import CITY
            from wingmirror.cli.windows import preferences_for
            from wingmirror.engine.kernels import load_kernels
            from wingmirror.engine.runtime.guest import Guest
            from wingmirror.engine.transport.invite import Invite
            from wingmirror.viewer.window import open_game_window

            loaded = other or CITY
            preferences = preferences_for(loaded)
            name = _choose_name(name, preferences)
            opening = open_game_window(loaded, preferences, say, "Starting the server")
            window = running.enter_context(opening)
            # The client will need these, and there is nothing else to do until the level is made.
            load_kernels()
            if other is None:
                loaded = preload(CITY, server.packed_level, window.renderer.prepare)
        if not window.wait_for_server(server.has_started):
            return
        own, others = server.invites.for_this_machine, host and server.invites.for_others
        if others:
            if may_print(others) if print_invite is None else print_invite:
                print(others, flush=True)
            else:
                say("The invite was not printed. Copy it from the menu, or add --print-invite.")
            option = "" if game is None else f" --game {game}"
            say(f"Friends run `wingmirror join{option}` and paste the invite.")
        link = None
        if rtt or jitter or loss:
            from wingmirror.cli.simulated_link import relayed, simulated_link

            link = simulated_link(rtt, jitter, loss)
        guest = Guest(loaded, Invite.parse(own), name, remotes=remotes.value, link=link)
        running.enter_context(guest)
        running.enter_context(guest.kept_alive())
        if link:
            running.enter_context(relayed(guest))
        window.host(server.ask)
        window.run(guest.client, guest.poll, others)
        guest.raise_if_ended()


def join(
    invite: InviteArgument = None,
    invite_file: InviteFileOption = None,
    name: NameOption = None,
    game: GameOption = None,
    remotes: RemotesOption = Remotes.PREDICTED,
) -> None:
    """Join a server in a window. With no invite, show the start screen, which can also host."""
    is_given = invite is not None or invite_file is not None or is_anything_piped_in()
    parsed = take_invite(invite, invite_file) if is_given else None
    from wingmirror.viewer.display import require_display

    with gc_paused():
        from wingmirror.cli.windows import load_presented, preferences_for

        loaded = load_presented(game)
        require_display()
        from wingmirror.cli.start import Launcher

    preferences = preferences_for(loaded)
    launcher = Launcher(loaded, game, preferences, _choose_name(name, preferences), remotes)
    with closing(launcher):
        if parsed is None:
            launcher.run()
        else:
            launcher.join(parsed)


def _choose_name(name: str | None, preferences: "Preferences") -> str:
    """Return the name given, or else the one in the settings, making one up the first time."""
    from wingmirror.engine.protocol.names import checked_name

    if name is None and not preferences.settings.name:
        # The login name is not used, as it is not for strangers to see.
        preferences.change(None, name=f"player{secrets.randbelow(10_000):04}")
    return checked_name(preferences.settings.name if name is None else name)


def preload(game: "Game", packed: bytes, prepare: Callable[["World"], object]) -> "Game":
    """Do a client's work on a level while the server is still starting.

    This gives `prepare` an empty world on the level, and returns a copy of the game whose client
    need not unpack that level or make its colliders again. Any other level is loaded as usual.
    """
    from wingmirror.engine import World

    levels = game.levels
    level = levels.unpack(packed)
    geometry = levels.geometry(level)
    ready = replace(
        levels,
        unpack=lambda sent: level if sent == packed else levels.unpack(sent),
        geometry=lambda wanted: geometry if wanted is level else levels.geometry(wanted),
    )
    game = replace(game, level=ready)
    prepare(World(game, level, authoritative=False))
    return game
