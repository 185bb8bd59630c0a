"""The whole UI of a game in progress, which also decides what part of it gets each button."""

import math
from functools import partial

from panda3d.core import GraphicsOutput

from wingmirror.chat import ChatState, Say, printable
from wingmirror.city.presentation.bindings import MOVE_ACTIONS
from wingmirror.city.presentation.scene import RenderedFrame, is_city
from wingmirror.city.presentation.ui import hud_drawing, menus
from wingmirror.city.presentation.ui.chat import Chat, draw_chat
from wingmirror.city.presentation.ui.hud import Hud
from wingmirror.city.presentation.ui.menus import Menus
from wingmirror.city.presentation.ui.panels import (
    QUICK_ACTIONS,
    Panels,
    inventory_page,
    request_quick_action,
)
from wingmirror.engine import Client
from wingmirror.viewer import clipboard, netcode_overlay
from wingmirror.viewer.buttons import MENU_BUTTONS, is_pad
from wingmirror.viewer.controls import KeyNames
from wingmirror.viewer.settings import Preferences
from wingmirror.viewer.ui.layers import UiRoot
from wingmirror.viewer.ui.menu import BACK_BUTTONS, Menu, Page, draw_page

# A notice stays for the first number of seconds, plus the second for each character.
_NOTICE_SECONDS, _READING_SECONDS = 2.5, 0.05
_PASTE = "\x16"


class GameUi:
    """Owns the HUD, the chat, the menus, the panels and the netcode overlay's graphs."""

    def __init__(self, output: GraphicsOutput, preferences: Preferences) -> None:
        self.ui_root = ui_root = UiRoot(output, printable)
        self.keys = KeyNames(preferences)
        self.hud = Hud(ui_root, self.keys)
        self.menus = Menus(preferences, self.keys, self.notify)
        self.panels = Panels()
        self.chat = Chat()
        self.netcode = False
        self.client: Client | None = None
        self._preferences = preferences
        self._chat, self._graphs, self._legend = (ui_root.layer() for _ in range(3))
        self._loading, self._page_layer, self._notice_layer = (ui_root.layer() for _ in range(3))
        self._seconds = 0.0
        self._notice = ("", -math.inf)
        self._is_listing = False
        # The character that the key which just opened the chat may still type, which is dropped.
        self._opener = ""

    @property
    def visible(self) -> bool:
        return self.ui_root.region.is_active()

    @visible.setter
    def visible(self, visible: bool) -> None:
        self.ui_root.region.set_active(visible)

    @property
    def menu(self) -> Menu | None:
        """The menu or panel that has the keys and the pointer, if one is open."""
        return self.menus.top or self.panels.menu

    @property
    def busy(self) -> bool:
        """Whether a menu or the chat is taking the player's buttons from the game."""
        return self.menu is not None or self.chat.draft is not None

    def notify(self, text: str) -> None:
        """Show a notice for a few seconds."""
        self._notice = text, self._seconds + _NOTICE_SECONDS + _READING_SECONDS * len(text)

    def point(self, x: float, y: float) -> None:
        """Tell the open menu that the pointer has moved to this pixel."""
        if (menu := self.menu) is not None:
            menu.point(x / self.ui_root.scale, y / self.ui_root.scale)

    def type(self, text: str) -> None:
        opener, self._opener = self._opener, ""
        if self.chat.draft is not None and text.upper() != opener:
            self.chat.type(" ".join(clipboard.paste()[:500].split()) if text == _PASTE else text)

    def release(self, button: str | None = None) -> None:
        """Handle the release of a button, or of all buttons if none is given."""
        if button is None or button in self._preferences.bindings["players"]:
            self._is_listing = False

    def press(self, button: str, repeated: bool = False) -> bool:
        """Handle a button, and return whether the UI has taken it from the game."""
        self.keys.on_pad = is_pad(button) or button.startswith("stick_")
        bindings, client = self._preferences.bindings, self.client
        action = next((each for each in bindings if button in bindings[each]), None)
        if (menu := self.menu) is not None:
            is_back = button in BACK_BUTTONS or button in MENU_BUTTONS or action in menu.closed_by
            if not menu.press(button, repeated) and is_back and not repeated:
                (self.panels.close if menu is self.panels.menu else self.menus.back)()
        elif client is None:
            self.menus.quitting |= button in MENU_BUTTONS
            return False
        elif self.chat.draft is not None:
            self._edit(client, self.chat.draft, button, repeated)
        elif repeated:
            # The button may have been held since a menu took it, so a repeat must not use or fire.
            return action not in MOVE_ACTIONS
        elif button in MENU_BUTTONS:
            self.menus.pause(client)
        else:
            return self._act(client, action, button)
        return True

    def _edit(self, client: Client, draft: str, button: str, repeated: bool) -> None:
        if button == "backspace":
            self.chat.draft = draft[:-1]
        elif button in ("enter", *BACK_BUTTONS) and not repeated:
            self.chat.draft = None
            if button == "enter" and draft.strip():
                client.request(Say(draft))

    def _act(self, client: Client, action: str | None, button: str) -> bool:
        can_talk = Say in client.world.game.requests
        match action:
            case "help":
                self.menus.help(client)
            case "chat" if can_talk:
                self.chat.draft, self._opener = "", self.keys.printed.get(button, button.upper())
            case "players" if can_talk:
                self._is_listing = True
            case "inventory" if is_city(client):
                self.menus.open(partial(inventory_page, client, self.menus.back), "inventory")
            case str() if action in QUICK_ACTIONS and is_city(client):
                if lack := request_quick_action(client, action):
                    self.notify(lack)
            case "netcode":
                self.netcode = not self.netcode
            case "remotes":
                client.remotes = "interpolated" if client.remotes == "predicted" else "predicted"
                self.notify(f"Remotes are now {client.remotes}.")
            case _:
                return False
        return True

    def show_loading(self, stage: str, share: float) -> None:
        self.ui_root.fit(self._preferences.settings.window.scale)
        self._loading.show(hud_drawing.draw_loading, stage, round(share, 2))
        self._show_page()

    def show(self, client: Client, rendered: RenderedFrame | None, dt: float) -> None:
        """Update the UI for a frame. If `rendered` is None, the HUD stays as it was."""
        ui_root, window = self.ui_root, self._preferences.settings.window
        self.client, self._opener = client, ""
        client.input_delay_ticks = self._preferences.settings.network.input_delay_ticks
        self._seconds += dt
        ui_root.fit(window.scale)
        self._loading.clear()
        self.panels.follow(client, self._seconds)
        crowded = self.netcode and netcode_overlay.is_small_window(ui_root.width, ui_root.height)
        if rendered is not None:
            self.hud.show(rendered, dt, window.units, self.menu is not None, crowded)
        lines = self.chat.lines(client.world.part(ChatState), self._seconds)
        self._chat.show(draw_chat, lines, self.chat.draft, crowded)
        self._show_top_right(client)
        self._show_page()

    def _show_top_right(self, client: Client) -> None:
        keys = self.keys
        self._legend.show_if(self.netcode, netcode_overlay.draw_legend)
        if self.netcode:
            bar, key = int(client.stats.now / netcode_overlay.BAR_SECONDS), keys.of("remotes")
            self._graphs.show(netcode_overlay.draw_graphs, client.stats, bar, client.remotes, key)
        elif self.menu is not None:
            self._graphs.clear()
        else:
            hints = (keys.of("help"), "Help"), (keys.either("Esc", "Start"), "Menu")
            self._graphs.show(hud_drawing.draw_hints, tuple(hint for hint in hints if hint[0]))

    def _show_page(self) -> None:
        menu, client, either = self.menu, self.client, self.keys.either
        if menu is not None:
            hints = (either("Enter", "A"), "Choose"), (either("Esc", "B"), "Back")
            self._page_layer.show(menu.draw, *menu.state(), () if self.menus.is_final else hints)
        elif self._is_listing and client is not None:
            self._page_layer.show(draw_page, _players(client))
        else:
            self._page_layer.clear()
        text, until = self._notice
        self._notice_layer.show_if(
            self._seconds < until, hud_drawing.draw_notice, text, menu is not None
        )


def _players(client: Client) -> Page:
    world, names = client.world, client.world.part(ChatState).names
    own = world.get(client.character)
    distances = {
        id: round(math.dist(own.position, world[id].position) / 10) * 10
        for id in names
        if own is not None and id in world
    }
    return menus.players_page(names, client.character, distances)
