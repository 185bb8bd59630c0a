"""The stack of open menus, and their pages: pause, help, the list of players and messages."""

from collections.abc import Callable, Mapping
from functools import partial

from wingmirror.chat import ChatState
from wingmirror.city.presentation.bindings import ACTIONS, MOVE_ACTIONS
from wingmirror.city.presentation.scene import is_city
from wingmirror.city.presentation.ui.icons import icon_of
from wingmirror.city.rules.players.social import GoTo
from wingmirror.engine import Client
from wingmirror.viewer import clipboard
from wingmirror.viewer.controls import KeyNames
from wingmirror.viewer.settings import Preferences
from wingmirror.viewer.ui.menu import Callback, Menu, MenuColumn, MenuItem, Page
from wingmirror.viewer.ui.settings_pages import KeysPage, settings_page

_ALONE = (
    "Only this computer can reach this game. To let friends in, start it with:\n"
    "wingmirror play --host 0.0.0.0"
)

# The list of players has at most these rows and columns, which fit in the smallest window.
_LIST_ROWS, _LIST_COLUMNS = 9, 3


class Menus:
    """The stack of open menus, of which only the top one is shown."""

    def __init__(
        self, preferences: Preferences, keys: KeyNames, notify: Callable[[str], None]
    ) -> None:
        self._preferences, self._keys, self._notify = preferences, keys, notify
        self._open: list[Menu] = []
        # The invite by which others can join, if they can. It holds a secret, and is never drawn.
        self.invite: str | None = None
        # It is called to print a line in the terminal.
        self.say: Callable[[str], None] = lambda line: None
        self.quitting = False
        # Whether the game has ended, so that the only choice left is to quit.
        self.is_final = False

    @property
    def top(self) -> Menu | None:
        return self._open[-1] if self._open else None

    def open(self, build_page: Callable[[], Page], *closed_by: str) -> None:
        self._open.append(Menu(build_page, *closed_by))

    def back(self) -> None:
        if self.is_final:
            self.quitting = True
        elif self._open:
            self._open.pop()

    def pause(self, client: Client) -> None:
        """Open the main menu. The game does not stop, since others are playing it."""
        settings = partial(settings_page, self._preferences, self._open_keys, self.back)
        items = [
            MenuItem("Resume", self.back),
            MenuItem("Copy the invite", self._copy_invite),
            MenuItem("Go to a friend", partial(self._open_friends, client)),
            MenuItem("How to play", partial(self.help, client)),
            MenuItem("Settings", partial(self.open, settings)),
            MenuItem("Quit", partial(setattr, self, "quitting", True)),
        ]
        if GoTo not in client.world.game.requests:
            del items[2]
        page = Page("Wingmirror", (MenuColumn(tuple(items)),), width=360)
        self.open(lambda: page)

    def help(self, client: Client) -> None:
        self.open(partial(help_page, self._keys, is_city(client), self.back), "help")

    def end(self, why: str) -> None:
        """Say why the game has ended, and from then on offer only to quit."""
        if not self.is_final:
            self.is_final = True
            self.open(partial(lost_page, why, self.back))

    def _open_keys(self) -> None:
        self.open(KeysPage(self._preferences, self._keys, self.back))

    def _open_friends(self, client: Client) -> None:
        def go_to(character: int) -> None:
            client.request(GoTo(character))
            self._open.clear()

        names = client.world.part(ChatState).names
        self.open(lambda: friends_page(names, client.character, go_to, self.back))

    def _copy_invite(self) -> None:
        if self.invite is None:
            self.open(partial(notice_page, "Playing alone", _ALONE, self.back))
        elif clipboard.copy(self.invite):
            self._notify("Copied. Friends run wingmirror join, and paste it.")
        else:
            self.say(self.invite)
            self._notify(f"{clipboard.MISSING} The invite is in the terminal.")


def help_page(keys: KeyNames, is_city: bool, close: Callback) -> Page:
    def rows(*actions: str) -> list[MenuItem]:
        return [
            MenuItem(ACTIONS[each].label, keys=(key,)) for each in actions if (key := keys.of(each))
        ]

    if keys.on_pad:
        moving = [
            MenuItem("Walk, steer", keys=("Left stick",)),
            MenuItem("Drive, brake", keys=("RT", "LT")),
        ]
    else:
        moving = [MenuItem("Walk, drive", keys=tuple(filter(None, map(keys.of, MOVE_ACTIONS))))]
    moving.append(MenuItem("Look", keys=(keys.either("Mouse", "Right stick"),)))
    moving += rows("sprint", "jump", *(("use", "weapon", "aim", "fire") if is_city else ()))
    more = rows("inventory", "medkit", "nail_strip", "lock", "chat", "players") if is_city else []
    more += [*rows("netcode"), MenuItem("Menu", keys=(keys.either("Esc", "Start"),))]
    text = (
        f"Walk up to a car and press {keys.of('use') or 'Use'} to drive it. "
        "The yellow dots on the map are people with a job for you."
    )
    return Page(
        "How to play",
        (MenuColumn(tuple(moving)), MenuColumn(tuple(more))),
        text if is_city else "",
        (MenuItem("Play", close),),
        width=640,
        variant="table",
    )


def players_page(names: Mapping[int, str], own: int, distances: Mapping[int, int]) -> Page:
    """Return the list of players, which is shown while its key is held."""
    rows = [
        MenuItem(name, value="you" if character == own else _far(distances.get(character)))
        for character, name in _sorted(names)
    ]
    if len(rows) > (most := _LIST_ROWS * _LIST_COLUMNS):
        rows[most - 1 :] = [MenuItem(f"and {len(rows) - most + 1} more")]
    starts = range(0, len(rows), _LIST_ROWS)
    columns = tuple(MenuColumn(tuple(rows[start : start + _LIST_ROWS])) for start in starts)
    title = f"{len(names)} player{'s' * (len(names) != 1)}"
    return Page(title, columns, width=100 + 240 * len(columns), variant="table")


def friends_page(
    names: Mapping[int, str], own: int, go_to: Callable[[int], object], back: Callback
) -> Page:
    rows = tuple(
        MenuItem(name, partial(go_to, character), icon=icon_of("player"))
        for character, name in _sorted(names)
        if character != own
    )
    column = MenuColumn(rows, if_empty="Nobody else is here yet.")
    return Page("Go to a friend", (column,), buttons=(MenuItem("Back", back),))


def lost_page(why: str, close: Callback) -> Page:
    text = why[:1].upper() + why[1:] + "." * (not why.endswith((".", "?")))
    return Page("Disconnected", text=text, buttons=(MenuItem("Quit", close),), width=520)


def notice_page(title: str, text: str, back: Callback) -> Page:
    return Page(title, text=text, buttons=(MenuItem("Back", back),), width=520)


def _sorted(names: Mapping[int, str]) -> list[tuple[int, str]]:
    return sorted(names.items(), key=lambda pair: pair[1].casefold())


def _far(metres: int | None) -> str:
    return "far away" if metres is None else f"{metres} m"
