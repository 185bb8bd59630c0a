"""The stack of open menus, and their pages: the main one, and messages."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from enum import Enum, auto
from functools import partial

from wingmirror.engine import Game
from wingmirror.presentation import Presentation
from wingmirror.viewer import clipboard
from wingmirror.viewer.controls import KeyNames
from wingmirror.viewer.settings import Preferences
from wingmirror.viewer.ui.help_page import help_page
from wingmirror.viewer.ui.menu import Callback, Menu, MenuColumn, MenuItem, Page
from wingmirror.viewer.ui.settings_pages import KeysPage, settings_page

_ALONE = (
    "Only this computer can reach this game. To let friends in, choose Host a game on the start "
    "screen, or run:\nwingmirror play --host 0.0.0.0"
)


class Exit(Enum):
    """Where a player goes from a game."""

    QUIT = auto()
    START_SCREEN = auto()
    REJOIN = auto()


class Menus:
    """The stack of open menus, of which only the top one is shown."""

    def __init__(
        self,
        game: Game,
        presentation: Presentation,
        preferences: Preferences,
        keys: KeyNames,
        notify: Callable[[str], None],
    ) -> None:
        self._game, self._presentation = game, presentation
        self._preferences, self._keys, self._notify = preferences, keys, notify
        self._open: list[Menu] = []
        # The invite by which others can join, if they can. It holds a secret, and is never drawn.
        self.invite: str | None = None
        # It is called to print a line in the terminal.
        self.say: Callable[[str], None] = lambda line: None
        self.quitting = False
        # It returns what the player should know before they leave the game, if anything.
        self.quit_warning: Callable[[], str | None] = lambda: None
        self._warning: Menu | None = None
        # Without a start screen, the only exit is to quit.
        self.has_start_screen, self.exit = False, Exit.QUIT
        # Whether the game has ended, so that the only choice left is an exit.
        self.is_final = False

    @property
    def top(self) -> Menu | None:
        return self._open[-1] if self._open else None

    def open(self, build_page: Callable[[], Page], *closed_by: str) -> None:
        self._open.append(Menu(build_page, *closed_by))

    def back(self) -> None:
        if self.is_final:
            self.leave(Exit.START_SCREEN)
        elif self._open:
            self._open.pop()

    def leave(self, by: Exit) -> None:
        """Leave the game, or first show a warning if there is one and it is not on the screen."""
        is_warned = self.is_final or (self.top is not None and self.top is self._warning)
        if not is_warned and (warning := self.quit_warning()):
            buttons = MenuItem("Stay", self.back), MenuItem("End the game", partial(self.leave, by))
            self.open(partial(Page, "End the game?", text=warning, buttons=buttons, width=520))
            self._warning = self.top
            return
        self.quitting, self.exit = True, by if self.has_start_screen else Exit.QUIT

    def close_all(self) -> None:
        if not self.is_final:
            self._open.clear()

    def pause(self, more: Iterable[MenuItem]) -> None:
        """Open the main menu, with a game's own items. It does not stop the others' game."""
        settings = partial(settings_page, self._preferences, self._open_keys, self.back)
        to_start, quit_item = self._exits()[1:]
        items = (
            MenuItem("Resume", self.back),
            MenuItem("Copy the invite", self._copy_invite),
            *more,
            MenuItem("How to play", self.help),
            MenuItem("Settings", partial(self.open, settings)),
            replace(quit_item, extra=to_start if self.has_start_screen else None),
        )
        page = Page(self._presentation.title_for(self._game), (MenuColumn(items),), width=360)
        self.open(lambda: page)

    def help(self) -> None:
        self.open(partial(help_page, self._game, self._presentation, self._keys, self.back), "help")

    def end(self, why: str) -> None:
        """Say why the game has ended, and from then on offer only the exits."""
        if not self.is_final:
            self.is_final = True
            self.open(partial(lost_page, why, self._exits()[0 if self.has_start_screen else 2 :]))

    def _exits(self) -> tuple[MenuItem, ...]:
        exits = {"Rejoin": Exit.REJOIN, "Start screen": Exit.START_SCREEN, "Quit": Exit.QUIT}
        return tuple(MenuItem(label, partial(self.leave, by)) for label, by in exits.items())

    def _open_keys(self) -> None:
        self.open(KeysPage(self._preferences, self._keys, self.back))

    def _copy_invite(self) -> None:
        if self.invite is None:
            self.open(partial(notice_page, "Playing alone", _ALONE, self.back))
        elif clipboard.copy(self.invite):
            self._notify("Copied. Friends paste it on their start screen.")
        else:
            self.say(self.invite)
            self._notify("The clipboard cannot be used, so the invite is in the terminal.")


def lost_page(why: str, exits: tuple[MenuItem, ...]) -> Page:
    text = why[:1].upper() + why[1:] + "." * (not why.endswith((".", "?")))
    return Page("Disconnected", text=text, buttons=exits, width=520)


def notice_page(title: str, text: str, back: Callback) -> Page:
    return Page(title, text=text, buttons=(MenuItem("Back", back),), width=520)
