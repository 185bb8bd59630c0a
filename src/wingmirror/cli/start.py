"""Runs the start screen's choices in one window: it hosts or joins, plays, and comes back."""

import time
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property, partial

from wingmirror.city.presentation.models.figures import PERSON_COLOURS
from wingmirror.city.presentation.outfits import LOOKS
from wingmirror.city.rules.players.looks import Wear
from wingmirror.cli.hosting import DEFAULT_PORT, EVERY_ADDRESS, HostOptions
from wingmirror.cli.options import Remotes
from wingmirror.cli.server_process import ServerProcess
from wingmirror.cli.terminal import say
from wingmirror.engine import Game, Guest
from wingmirror.engine.runtime.guest import FRAME
from wingmirror.engine.transport.invite import Invite
from wingmirror.engine.transport.key_files import home
from wingmirror.errors import WingmirrorError
from wingmirror.presentation.declaration import presentation_of
from wingmirror.viewer.declared_looks import check_files
from wingmirror.viewer.graphics import RenderTarget, open_window
from wingmirror.viewer.settings import Preferences
from wingmirror.viewer.start.pages import Audience, Choice, HostChoice, Outfit, StartPages
from wingmirror.viewer.start.recent_servers import RecentServers, recent_servers_path
from wingmirror.viewer.start.screen import StartScreen
from wingmirror.viewer.ui.menus import Exit
from wingmirror.viewer.window import open_game_window

_STARTING = "This takes a few seconds."
_HOW_TO_INVITE = "To let friends in, press Esc and choose Copy the invite."


class Launcher:
    """A window that shows the start screen between games. It opens when it is first needed."""

    def __init__(
        self,
        game: Game,
        reference: str | None,
        preferences: Preferences,
        name: str,
        remotes: Remotes,
    ) -> None:
        """`reference` is the `--game` that names the game, for a server's process to load it by."""
        self._game, self._reference, self._remotes = game, reference, remotes
        self._preferences, self._opened = preferences, ExitStack()
        self._recent = RecentServers(recent_servers_path(), game.name)
        presentation = presentation_of(game)
        check_files(game)
        self._pages = StartPages(
            presentation.title_for(game),
            name,
            preferences,
            self._recent,
            outfits=_outfits() if Wear in game.requests else (),
            levels_folder=home() / "levels" if game.levels.load else None,
            port=DEFAULT_PORT,
        )

    @cached_property
    def _target(self) -> RenderTarget:
        wanted = self._preferences.settings.window
        return self._opened.enter_context(
            closing(open_window(self._pages.title, (wanted.width, wanted.height)))
        )

    def close(self) -> None:
        self._opened.close()

    def join(self, invite: Invite) -> None:
        """Go straight into a game. Raise if the join fails, or the player quits on losing it."""
        with self._guest(invite) as guest:
            # Waiting to be let in means that a bad invite never flashes up a window.
            while not _is_admitted(guest):
                time.sleep(FRAME)
            if (ended := self._play(guest, str(invite), None, invite)) is Exit.QUIT:
                guest.raise_if_ended()
                return
        self.run(invite if ended is Exit.REJOIN else None)

    def run(self, choice: Choice | None = None) -> None:
        """Act on `choice`, and then on each that the player makes, until they quit."""
        while True:
            with ExitStack() as session:
                with closing(StartScreen(self._target, self._pages, self._preferences)) as screen:
                    if (choice := choice or screen.choose()) is None:
                        return
                    try:
                        joined = self._connect(choice, screen, session)
                    except WingmirrorError as error:
                        self._pages.show_failure(choice, str(error))
                        joined = None
                ended = Exit.START_SCREEN if joined is None else self._play(*joined, choice)
            if ended is Exit.QUIT:
                return
            choice = choice if ended is Exit.REJOIN else None

    def _play(
        self, guest: Guest, invite: str | None, server: ServerProcess | None, choice: Choice
    ) -> Exit:
        """Play as a guest who has been let in, and return how the player left."""
        if isinstance(choice, Invite):
            self._recent.remember(choice)
        self._pages.show_main_page()
        outfit, has_arrived = self._pages.outfit, False

        def poll() -> None:
            nonlocal has_arrived
            guest.poll()
            if guest.client.ready and not has_arrived:
                has_arrived = True
                if outfit is not None:
                    guest.client.request(Wear(LOOKS.index(outfit.name)))
                if isinstance(choice, HostChoice) and invite is not None:
                    window.renderer.ui.notify(_HOW_TO_INVITE)

        with (
            guest.kept_alive(),
            open_game_window(self._game, self._preferences, say, "Joining", self._target) as window,
        ):
            menus = window.renderer.ui.menus
            menus.has_start_screen = True
            if server is not None:
                window.host(server.ask)
            window.run(guest.client, poll, invite)
            return menus.exit

    def _connect(
        self, choice: Choice, screen: StartScreen, session: ExitStack
    ) -> tuple[Guest, str | None, ServerProcess | None] | None:
        """Start any server, and get in. Return the guest, any invite for others, and the server.

        Return None if the player cancels. `session` closes whatever has been opened.
        """
        for_others: str | None
        server = None
        if isinstance(choice, Invite):
            invite, for_others = choice, str(choice)
        else:
            server = session.enter_context(ServerProcess(host_options(choice, self._reference)))
            if not screen.wait("Starting the server", _STARTING, partial(server.has_started, 0)):
                return None
            invite = Invite.parse(server.invites.for_this_machine)
            for_others = None if choice.audience is Audience.NOBODY else server.invites.for_others
        guest = session.enter_context(self._guest(invite))
        text = f"Connecting to {invite.host_port}"
        is_in = screen.wait("Joining", text, lambda: _is_admitted(guest))
        return (guest, for_others, server) if is_in else None

    def _guest(self, invite: Invite) -> Guest:
        return Guest(self._game, invite, self._pages.name.text, remotes=self._remotes.value)


def host_options(choice: HostChoice, reference: str | None) -> HostOptions:
    """Return the server that a choice on the host's page stands for."""
    own = HostOptions(reference, choice.level, keeps_save=True, mods=(), is_players_own=True)
    if choice.audience is Audience.NOBODY:
        return replace(own, throwaway=True)
    return replace(
        own,
        host=EVERY_ADDRESS,
        port=choice.port,
        advertise=choice.address,
        public=choice.public,
        upnp=choice.audience is Audience.INTERNET,
    )


def _outfits() -> list[Outfit]:
    """Return the city's outfits, with their colours turned from linear light back to sRGB."""
    outfits = []
    for number, name in enumerate(LOOKS):
        colours = ((table[number % len(table)] ** (1 / 2.2)).tolist() for table in PERSON_COLOURS)
        outfits.append(Outfit(name, *((red, green, blue, 1.0) for red, green, blue in colours)))
    return outfits


def _is_admitted(guest: Guest) -> bool:
    """Poll, and return whether the server has begun to send its level. Raise if it refuses."""
    guest.poll()
    guest.raise_if_ended()
    return bool(guest.client.progress or guest.client.ready)
