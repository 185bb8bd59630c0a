"""The whole UI of a game in progress, which also decides what part of it gets each button."""

import math
from collections.abc import Callable
from typing import TypeVar

from panda3d.core import GraphicsOutput

from wingmirror.chat import ChatState, Say
from wingmirror.engine import Client, Game
from wingmirror.presentation import Axis, Move, Presentation
from wingmirror.presentation.bindings import actions_in
from wingmirror.presentation.buttons import MENU_BUTTONS, is_pad
from wingmirror.viewer import clipboard, netcode_overlay
from wingmirror.viewer.camera import CameraRig
from wingmirror.viewer.controls import Controls, KeyNames
from wingmirror.viewer.plugins import RenderedFrame, UiPlugin, plugins_of
from wingmirror.viewer.settings import Preferences
from wingmirror.viewer.ui import screens
from wingmirror.viewer.ui.chat import Chat, draw_chat
from wingmirror.viewer.ui.hud import Hud
from wingmirror.viewer.ui.hud_drawing import draw_notice
from wingmirror.viewer.ui.layers import UiRoot
from wingmirror.viewer.ui.menu import BACK_BUTTONS, Menu, draw_page
from wingmirror.viewer.ui.menus import Exit, Menus
from wingmirror.viewer.ui.player_list import players_page

# A notice stays for the first number of seconds, plus the second for each character.
_NOTICE_SECONDS, _READING_SECONDS = 2.5, 0.05
_PASTE = "\x16"
_LEGEND_HEIGHT = 170

P = TypeVar("P", bound=UiPlugin)


class GameUi:
    """Owns the HUD, the chat, the menus, the game's UI plugins and the netcode overlay's graphs."""

    def __init__(
        self,
        output: GraphicsOutput,
        game: Game,
        presentation: Presentation,
        preferences: Preferences,
        camera: CameraRig,
    ) -> None:
        self.game, self.presentation, self.preferences = game, presentation, preferences
        self.camera, self.controls = camera, Controls(preferences)
        self.ui_root = ui_root = UiRoot(output)
        self.keys = KeyNames(preferences)
        self.hud = Hud(ui_root, self.keys, presentation)
        self.menus = Menus(game, presentation, preferences, self.keys, self.notify)
        self.chat = Chat()
        self.netcode = False
        self.client: Client | None = None
        # A line for the corner of the window, which says whose the level is.
        self.credit = ""
        self.plugins: list[UiPlugin] = []
        for plugin in plugins_of(presentation, UiPlugin):
            self.plugins.append(plugin(self))
        self._credit, self._chat = ui_root.layer(), ui_root.layer()
        self._graphs, self._legend = ui_root.layer(), ui_root.layer()
        self._loading, self._page_layer, self._notice_layer = (ui_root.layer() for _ in range(3))
        self._deeds = {action.name: deed for action, deed in presentation.actions.items()}
        ways = (b for b in presentation.bindings_for(game).values() if isinstance(b, Axis | Move))
        self._moves = {action.name for binding in ways for action in actions_in(binding)}
        self._seconds = 0.0
        self._notice = ("", -math.inf)
        self._is_listing = False
        # The character that the key which just opened the chat may still type, which is dropped.
        self._opener = ""
        # What is to be done with the line that is being typed, if it is not chat.
        self._take_line: Callable[[str], None] | None = None

    @property
    def visible(self) -> bool:
        return self.ui_root.region.is_active()

    @visible.setter
    def visible(self, visible: bool) -> None:
        self.ui_root.region.set_active(visible)

    @property
    def menu(self) -> Menu | None:
        """The menu or panel that has the keys and the pointer, if one is open."""
        return self.menus.top or next((each.menu for each in self.plugins if each.menu), None)

    def plugin(self, cls: type[P]) -> P:
        """Return the plugin of a class, which must come earlier in the list than one that asks."""
        return next(each for each in self.plugins if isinstance(each, cls))

    @property
    def busy(self) -> bool:
        """Whether a menu or the chat is taking the player's buttons from the game."""
        return self.menu is not None or self.chat.draft is not None

    def notify(self, text: str) -> None:
        """Show a notice for a few seconds."""
        self._notice = text, self._seconds + _NOTICE_SECONDS + _READING_SECONDS * len(text)

    def compose(self, take_line: Callable[[str], None]) -> None:
        """Let the player type a line in the chat's box, and give it to a function."""
        self.chat.draft, self._take_line = "", take_line

    def point(self, x: float, y: float) -> None:
        """Tell the open menu that the pointer has moved to this pixel."""
        if (menu := self.menu) is not None:
            menu.point(x / self.ui_root.scale, y / self.ui_root.scale)

    def type(self, text: str) -> None:
        opener, self._opener = self._opener, ""
        if self.chat.draft is not None and text.upper() != opener:
            if text == _PASTE:
                text = " ".join(clipboard.paste()[:500].split())
            self.chat.type(text)

    def release(self, button: str | None = None) -> None:
        """Handle the release of a button, or of all buttons if none is given."""
        if button is None or button in self.preferences.bindings["players"]:
            self._is_listing = False

    def press(self, button: str, repeated: bool = False) -> bool:
        """Handle a button, and return whether the UI has taken it from the game."""
        self.keys.on_pad = is_pad(button) or button.startswith("stick_")
        bindings, client = self.preferences.bindings, self.client
        action = next((each for each in bindings if button in bindings[each]), None)
        if (menu := self.menu) is not None:
            is_back = button in BACK_BUTTONS or button in MENU_BUTTONS or action in menu.closed_by
            if not menu.press(button, repeated) and is_back and not repeated:
                owner = next((each for each in self.plugins if each.menu is menu), None)
                (self.menus.back if owner is None else owner.close_menu)()
        elif client is None:
            if button in MENU_BUTTONS:
                self.menus.leave(Exit.START_SCREEN)
            return False
        elif self.chat.draft is not None:
            self._edit(client, self.chat.draft, button, repeated)
        elif repeated:
            # The button may have been held since a menu took it, so a repeat must not use or fire.
            return action not in self._moves
        elif button in MENU_BUTTONS:
            self.menus.pause(item for each in self.plugins for item in each.pause_items(client))
        else:
            return self._act(client, action, button)
        return True

    def _edit(self, client: Client, draft: str, button: str, repeated: bool) -> None:
        if button == "backspace":
            self.chat.draft = draft[:-1]
        elif button in ("enter", *BACK_BUTTONS) and not repeated:
            take_line, self._take_line, self.chat.draft = self._take_line, None, None
            if button == "enter" and draft.strip():
                (take_line or (lambda line: client.request(Say(line))))(draft)

    def _act(self, client: Client, action: str | None, button: str) -> bool:
        if action is None:
            return False
        if any(plugin.act(client, action) for plugin in self.plugins):
            return True
        match action:
            case "help":
                self.menus.help()
            case "chat" if Say in self.game.requests:
                self.chat.draft, self._opener = "", self.keys.printed.get(button, button.upper())
            case "players":
                self._is_listing = True
            case "netcode":
                self.netcode = not self.netcode
            case "remotes":
                client.remotes = "interpolated" if client.remotes == "predicted" else "predicted"
                self.notify(f"Remotes are now {client.remotes}.")
            case _:
                self._do(client, self._deeds.get(action))
                # The action may be bound to a field as well.
                return False
        return True

    def _do(self, client: Client, deed: object) -> None:
        if callable(deed):
            if isinstance(notice := deed(client), str) and notice:
                self.notify(notice)
        elif deed is not None:
            client.request(deed)

    def show_loading(self, stage: str, share: float) -> None:
        self.ui_root.fit(self.preferences.settings.window.scale)
        title = self.presentation.title_for(self.game)
        self._loading.show(screens.draw_loading, title, stage, round(share, 2))
        self._show_page()

    def show(self, client: Client, rendered: RenderedFrame | None, dt: float) -> None:
        """Update the UI for a frame. If `rendered` is None, the HUD stays as it was."""
        ui_root, hud, settings = self.ui_root, self.hud, self.preferences.settings
        self.client, self._opener = client, ""
        client.input_delay_ticks = settings.network.input_delay_ticks
        self._seconds += dt
        ui_root.fit(settings.window.scale)
        self._loading.clear()
        # The overlay takes the top right, and in a small window the top left too.
        crowded = self.netcode and netcode_overlay.is_small_window(ui_root.width, ui_root.height)
        if rendered is not None:
            for plugin in self.plugins:
                plugin.show(rendered, dt)
            hidden = ("top right",) * self.netcode + ("top left",) * crowded
            hud.show(rendered, dt, self.plugins, hidden, self.menu is not None)
        self._credit.show_if(self.credit, screens.draw_credit, self.credit)
        lines = self.chat.lines(client.world.part(ChatState), self._seconds)
        above = _LEGEND_HEIGHT if crowded else hud.height_at("top left")
        self._chat.show(draw_chat, lines, self.chat.draft, above, hud.height_at("bottom left"))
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
            self._graphs.show(screens.draw_hints, tuple(hint for hint in hints if hint[0]))

    def _show_page(self) -> None:
        menu, client, either = self.menu, self.client, self.keys.either
        if menu is not None:
            hints = (either("Enter", "A"), "Choose"), (either("Esc", "B"), "Back")
            self._page_layer.show(menu.draw, *menu.state(), () if self.menus.is_final else hints)
        elif self._is_listing and client is not None:
            scores = next(filter(None, (each.scores(client) for each in self.plugins)), None)
            self._page_layer.show(draw_page, players_page(client, scores))
        else:
            self._page_layer.clear()
        text, until = self._notice
        self._notice_layer.show_if(self._seconds < until, draw_notice, text, menu is not None)
