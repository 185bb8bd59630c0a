"""The page of the main menu from which a player travels to a friend."""

from collections.abc import Iterable
from functools import partial

from wingmirror.city.presentation.ui.icons import icon_of
from wingmirror.city.rules.players.social import GoTo
from wingmirror.engine import Client
from wingmirror.viewer.plugins import UiPlugin
from wingmirror.viewer.ui.game_ui import GameUi
from wingmirror.viewer.ui.menu import MenuColumn, MenuItem, Page
from wingmirror.viewer.ui.player_list import by_name, names_of


class Friends(UiPlugin):
    def __init__(self, ui: GameUi) -> None:
        self._menus = ui.menus

    def pause_items(self, client: Client) -> Iterable[MenuItem]:
        if GoTo in client.world.game.requests:
            yield MenuItem("Go to a friend", partial(self._menus.open, partial(self._page, client)))

    def _page(self, client: Client) -> Page:
        rows = tuple(
            MenuItem(name, partial(self._go_to, client, character), icon=icon_of("player"))
            for character, name in by_name(names_of(client.world))
            if character != client.character
        )
        column = MenuColumn(rows, if_empty="Nobody else is here yet.")
        return Page("Go to a friend", (column,), buttons=(MenuItem("Back", self._menus.back),))

    def _go_to(self, client: Client, character: int) -> None:
        client.request(GoTo(character))
        self._menus.close_all()
