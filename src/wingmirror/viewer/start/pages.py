"""The start screen's pages, and the choice that the player makes on them.

Nothing here draws or connects. The keyboard's letters always go to a text field, so only the
arrows, Tab, the mouse and a gamepad move the cursor.
"""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.request import url2pathname

from wingmirror.engine.protocol.messages import MAX_NAME_LENGTH
from wingmirror.engine.protocol.names import checked_name
from wingmirror.engine.transport.invite import (
    Invite,
    checked_host,
    mentions_an_invite,
    without_secrets,
)
from wingmirror.errors import WingmirrorError
from wingmirror.viewer import clipboard
from wingmirror.viewer.settings import Preferences
from wingmirror.viewer.start.recent_servers import RecentServers
from wingmirror.viewer.start.text_field import TextField
from wingmirror.viewer.ui import style
from wingmirror.viewer.ui.menu import BACK_BUTTONS, Callback, Menu, MenuColumn, MenuItem, Page

_MAX_TEXT = 1024
_WIDTH = 520


class Outfit(NamedTuple):
    """One choice of looks, with the colours in which the start screen draws it."""

    name: str
    shirt: style.Rgba
    trousers: style.Rgba
    skin: style.Rgba
    hair: style.Rgba


class Audience(StrEnum):
    """Who can reach a game that the player hosts."""

    NETWORK = "My own network"
    INTERNET = "The internet"
    FORWARDED = "A port that I forward"
    NOBODY = "Only me"


_ABOUT = {
    Audience.NETWORK: "Friends on the same Wi-Fi or cable can join.",
    Audience.INTERNET: "Your router is asked by UPnP to open the port, until you stop playing.",
    Audience.FORWARDED: "Give the public or overlay address by which friends reach this machine.",
    Audience.NOBODY: "Nobody else can join.",
}


@dataclass(frozen=True, slots=True)
class HostChoice:
    audience: Audience
    level: Path | None = None
    port: int = 0
    # The address for the invite, with `Audience.FORWARDED`.
    address: str | None = None
    public: bool = False


# The player joins by an invite, or hosts.
Choice = Invite | HostChoice


class StartPages:
    """The state of the start screen. `choice` is set once the player has made a valid one."""

    def __init__(
        self,
        title: str,
        name: str,
        preferences: Preferences,
        recent: RecentServers,
        *,
        outfits: Sequence[Outfit],
        levels_folder: Path | None,
        port: int,
    ) -> None:
        """`levels_folder` is None for a game with no level files."""
        self.title, self.quitting = title, False
        self.choice: Choice | None = None
        self.name = TextField(name, MAX_NAME_LENGTH, "What others see")
        self._invite = TextField("", _MAX_TEXT, "Press Ctrl+V, or click Paste", _shown_invite)
        self._level_file = TextField("", _MAX_TEXT, "Paste the path of a level file")
        self._address = TextField("", _MAX_TEXT, "An IP address or a DNS name")
        self._port = TextField(str(port), 5)
        self._fields = {
            "Name": self.name,
            "Invite": self._invite,
            "File": self._level_file,
            "Address": self._address,
            "Port": self._port,
        }
        self._preferences, self._recent, self._outfits = preferences, recent, outfits
        self._levels_folder = levels_folder
        self._levels: list[Path | None] = [None]
        # An index into `_levels`. One past their end stands for a file that is given by its path.
        self._level = 0
        self._audience, self._public = Audience.NETWORK, False
        self._error, self._last_name = "", name
        self._focus: TextField | None = None
        self.menu = Menu(self._main_page)

    @property
    def outfit(self) -> Outfit | None:
        """The looks that the player has chosen, or None to leave them to the server."""
        number = self._preferences.settings.outfit
        return self._outfits[number - 1] if 0 < number <= len(self._outfits) else None

    @property
    def has_outfits(self) -> bool:
        return bool(self._outfits)

    @property
    def is_on_main_page(self) -> bool:
        return self.menu.build_page == self._main_page

    def fields(self) -> dict[int, TextField]:
        """Return the page's text fields by their rows."""
        rows = enumerate(self.menu.build_page().rows(0))
        return {row: self._fields[item.label] for row, item in rows if item.label in self._fields}

    @property
    def focus(self) -> TextField | None:
        """The field that takes typing: the last that the cursor was on, or else the first."""
        fields, (_, cursor) = self.fields(), self.menu.state()
        if cursor.column == 0 and cursor.row in fields:
            self._focus = fields[cursor.row]
        elif not any(each is self._focus for each in fields.values()):
            self._focus = next(iter(fields.values()), None)
        return self._focus

    def press(self, button: str, repeated: bool = False) -> None:
        if button in BACK_BUTTONS and not repeated:
            if not self.is_on_main_page:
                self._open(self._main_page)
        elif len(button) > 1 and button != "space":
            self.menu.press(button, repeated)

    def type(self, character: str) -> None:
        if (field := self.focus) is not None:
            field.type(character)

    def paste(self) -> None:
        """Paste into the field that has the focus. An invite goes to its own, from any page."""
        if not (text := clipboard.paste()).strip():
            self._error = "The clipboard holds no text. Copy it again, and then paste."
        elif mentions_an_invite(text) or self.focus is self._invite:
            self._open(self._join_page)
            try:
                self._invite.replace(str(Invite.find(text)))
            except WingmirrorError as error:
                self._invite.replace("")
                self._error = str(error)
        elif (field := self.focus) is not None:
            field.replace(text)

    def show_failure(self, choice: Choice, why: str) -> None:
        """Return to the page of a choice, to say why it failed and offer it again."""
        if isinstance(choice, Invite):
            self._open(self._join_page)
            self._invite.replace(str(choice))
        self._error = why

    def show_main_page(self) -> None:
        self._open(self._main_page)

    def _open(self, build_page: Callable[[], Page]) -> None:
        self.menu, self._error = Menu(build_page), ""

    def _page(self, title: str, text: str, rows: list[MenuItem], *buttons: MenuItem) -> Page:
        error = without_secrets(self._error)
        if error:
            text = error[:1].upper() + error[1:] + "." * (not error.endswith((".", "?")))
        colour = style.BAD if error else style.DIM
        columns = (MenuColumn(tuple(rows)),)
        return Page(title, columns, text, buttons, _WIDTH, text_colour=colour)

    def _main_page(self) -> Page:
        join = partial(self._open_if_named, self._join_page)
        rows = [MenuItem("Name", partial(self.menu.press, "arrow_down"))]
        if self._outfits:
            looks = "Any" if self.outfit is None else self.outfit.name.partition(",")[0]
            rows.append(MenuItem("Looks", value=looks, on_adjust=self._turn_outfit))
        rows += [
            MenuItem("Join a friend", join),
            MenuItem("Host a game", self._open_host_page),
            MenuItem("Play alone", partial(self._choose, lambda: HostChoice(Audience.NOBODY))),
        ]
        quit_button = MenuItem("Quit", partial(setattr, self, "quitting", True))
        text = self._preferences.problem or ""
        return self._page(self.title, text, rows, quit_button)

    def _join_page(self) -> Page:
        join = partial(self._choose, self._given_invite)
        rows = [MenuItem("Invite", join, extra=MenuItem("Paste", self._paste_invite))]
        for server in self._recent.servers:
            invite = Invite.parse(server.invite)
            forget = MenuItem("Forget", partial(self._recent.forget, invite))
            again = partial(self._choose, partial(Invite.parse, server.invite))
            day = server.joined.date().isoformat()
            rows.append(MenuItem(invite.host_port, again, day, extra=forget))
        text = "Paste the invite that the host sent you"
        text += ", or choose a recent server." if self._recent.servers else "."
        buttons = self._buttons("Try again" if self._error else "Join", join)
        return self._page("Join a friend", self._recent.problem or text, rows, *buttons)

    def _host_page(self) -> Page:
        host, audience = partial(self._choose, self._host_choice), self._audience
        rows = [MenuItem("Who can reach it", value=audience, on_adjust=self._turn_audience)]
        text = _ABOUT[audience]
        if audience is Audience.FORWARDED:
            rows.append(MenuItem("Address", host))
        if audience is not Audience.NOBODY:
            who = "Anyone, with no secret" if self._public else "Those with the invite"
            rows.append(MenuItem("Who may join", value=who, on_adjust=self._turn_public))
            rows.append(MenuItem("Port", host))
        if self._levels_folder is not None:
            names = [
                "The game's own",
                *(each.name for each in self._levels if each),
                "Another file",
            ]
            rows.append(MenuItem("Level", value=names[self._level], on_adjust=self._turn_level))
            if self._level == len(self._levels):
                rows.append(MenuItem("File", host))
                text += f"\nLevels in {self._levels_folder} are listed by name."
        return self._page("Host a game", text, rows, *self._buttons("Host", host))

    def _buttons(self, label: str, go: Callback) -> tuple[MenuItem, MenuItem]:
        return MenuItem(label, go), MenuItem("Back", self.show_main_page)

    def _paste_invite(self) -> None:
        self._focus = self._invite
        self.paste()

    def _open_host_page(self) -> None:
        try:
            files = sorted(self._levels_folder.iterdir()) if self._levels_folder else []
        except OSError:
            files = []
        levels = [None, *(each for each in files if each.is_file() and each.name[0] != ".")]
        if levels != self._levels:
            self._levels, self._level = levels, 0
        self._open_if_named(self._host_page)

    def _open_if_named(self, build_page: Callable[[], Page]) -> None:
        if self._check_name():
            self._open(build_page)

    def _check_name(self) -> bool:
        try:
            self.name.text = checked_name(self.name.text)
        except WingmirrorError as error:
            self._open(self._main_page)
            self._error = str(error)
            return False
        # A name from the command line is for this run alone, until the player changes it.
        if self.name.text != self._last_name:
            self._last_name = self.name.text
            self._preferences.change(None, name=self.name.text)
        return True

    def _choose(self, make: Callable[[], Choice]) -> None:
        if self._check_name():
            try:
                self.choice, self._error = make(), ""
            except WingmirrorError as error:
                self._error = str(error)

    def _given_invite(self) -> Invite:
        if not self._invite.text.strip():
            raise WingmirrorError("First copy the invite that the host sent you, and click Paste.")
        return Invite.find(self._invite.text)

    def _host_choice(self) -> HostChoice:
        if self._level < len(self._levels):
            level = self._levels[self._level]
        # Windows puts quotes around a path that is copied, and Linux's file managers make it a URL.
        elif path := self._level_file.text.strip(" \"'"):
            if path.startswith("file:///"):
                path = url2pathname(path.removeprefix("file://"))
            level = Path(os.path.expanduser(path))  # noqa: PTH111 - an unknown user is no error
        else:
            raise WingmirrorError("Give the path of a level file, or choose another level.")
        if self._audience is Audience.NOBODY:
            return HostChoice(self._audience, level)
        port = self._port.text.strip()
        if not (port.isascii() and port.isdigit() and 0 < int(port) < 65536):
            raise WingmirrorError("The port must be a number from 1 to 65535.")
        address = None
        if self._audience is Audience.FORWARDED:
            address = checked_host(self._address.text.strip(), "The invite")
        return HostChoice(self._audience, level, int(port), address, self._public)

    def _turn_outfit(self, step: int) -> None:
        number = (self._preferences.settings.outfit + step) % (len(self._outfits) + 1)
        self._preferences.change(None, outfit=number)

    def _turn_audience(self, step: int) -> None:
        every = list(Audience)
        self._audience, self._error = every[(every.index(self._audience) + step) % len(every)], ""
        self._focus = self._address

    def _turn_public(self, _step: int) -> None:
        self._public, self._error = not self._public, ""

    def _turn_level(self, step: int) -> None:
        self._level, self._error = (self._level + step) % (len(self._levels) + 1), ""
        self._focus = self._level_file


def _shown_invite(text: str) -> str:
    """Return an invite as far as its address. The rest, which holds the secret, is hidden."""
    if match := re.match(r"(?i)\W*wingmirror://([^/]*)/", text):
        return f"{match[1]}/" + "\u2022" * min(len(text) - match.end(), 8)
    return re.sub(r"(?i)[0-9a-f]{8,}", "\u2022" * 8, text)
