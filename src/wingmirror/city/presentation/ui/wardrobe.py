"""The page of the main menu on which a player chooses their looks."""

from collections.abc import Iterable
from functools import partial

from wingmirror.city.presentation.outfits import LOOKS
from wingmirror.city.rules.people.person import Person
from wingmirror.city.rules.players.looks import Wear
from wingmirror.engine import Client
from wingmirror.viewer.plugins import UiPlugin
from wingmirror.viewer.ui import style
from wingmirror.viewer.ui.canvas import MIDDLE, Canvas
from wingmirror.viewer.ui.game_ui import GameUi
from wingmirror.viewer.ui.menu import Cursor, Menu, MenuColumn, MenuItem, Page, PageLayout, Rect

_WIDTH, _HEIGHT, _ARROW = 460, 56, 60


class Wardrobe(UiPlugin):
    def __init__(self, ui: GameUi) -> None:
        self._ui = ui

    def pause_items(self, client: Client) -> Iterable[MenuItem]:
        if Wear in client.world.game.requests:
            yield MenuItem("Change your looks", partial(self._open, client))

    def _open(self, client: Client) -> None:
        self._ui.menus.close_all()
        if isinstance(person := client.world.get(client.character), Person):
            self.menu = _Strip(client, person.outfit, self)


class _Strip(Menu):
    """One row at the top of the window, which leaves the character in view as it changes."""

    def __init__(self, client: Client, outfit: int, wardrobe: Wardrobe) -> None:
        super().__init__(self._page)
        self._client, self._outfit, self._close = client, outfit, wardrobe.close_menu

    def _page(self) -> Page:
        item = MenuItem(LOOKS[self._outfit], on_adjust=self._turn)
        return Page("Your looks", (MenuColumn((item,)),), on_button=self._on_button)

    def _turn(self, step: int) -> None:
        self._outfit = (self._outfit + step) % len(LOOKS)
        self._client.request(Wear(self._outfit))

    def _on_button(self, button: str) -> bool:
        if is_done := button in ("enter", "space", "pad_a"):
            self._close()
        return is_done

    def draw(
        self, canvas: Canvas, page: Page, cursor: Cursor, hints: tuple[tuple[str, str], ...]
    ) -> None:
        middle, top = canvas.width / 2, style.MARGIN + 40
        area = Rect(middle - _WIDTH / 2, top, _WIDTH, _HEIGHT)
        canvas.box(area.x, top, _WIDTH, _HEIGHT + 34, style.PANEL, 12)
        y, label = top + _HEIGHT / 2, page.rows(0)[0].label
        canvas.text(middle, y, label, align=MIDDLE, bold=True, max_width=_WIDTH - 2 * _ARROW)
        for side, arrow in ((-1, "\u2039"), (1, "\u203a")):
            x = middle + side * (_WIDTH / 2 - 20)
            canvas.text(x, y, arrow, style.TITLE, style.ACCENT, bold=True, align=MIDDLE)
        note = f"{self._outfit + 1} of {len(LOOKS)}  ·  {hints[0][0]} keeps it"
        canvas.text(middle, top + _HEIGHT + 12, note, style.SMALL, style.DIM, align=MIDDLE)
        self.layout = PageLayout({cursor: area}, 0)
