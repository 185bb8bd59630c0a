"""Shows what the server's mods have put on the screen: text, objectives, tables, markers, menus."""

import math
from collections.abc import Iterable, Iterator
from functools import partial

from wingmirror.chat import ChatState, Say, printable
from wingmirror.city.presentation.effects.mod_markers import colour_of, place_of
from wingmirror.city.presentation.ui.hud import CityHud
from wingmirror.city.presentation.ui.minimap import MapLine, MapPin
from wingmirror.city.rules.modding import screen
from wingmirror.city.rules.modding.inbox import Pick
from wingmirror.city.rules.modding.screen import Screen
from wingmirror.engine import TICK_RATE, Client
from wingmirror.level.ground import ground_height
from wingmirror.presentation import Marker, Panel, Table, Text
from wingmirror.presentation.hud import HudElement
from wingmirror.viewer.plugins import RenderedFrame, UiPlugin
from wingmirror.viewer.ui import style
from wingmirror.viewer.ui.game_ui import GameUi
from wingmirror.viewer.ui.menu import Menu, MenuColumn, MenuItem, Page

# Text of up to so many characters is set this large, as a countdown is.
_SHORT_TEXT, _SHORT_SIZE = 4, 72
# The screen has room for only so many of each thing. The newest are shown.
_MOST_STACKED, _MOST_ROWS, _MOST_MARKERS, _MOST_SHORTCUTS = 2, 8, 12, 16
# A marker's label floats this high (m) above the ground.
_LABEL_HEIGHT = 3.0

_Point = tuple[float, float]


class ModScreens(UiPlugin):
    def __init__(self, ui: GameUi) -> None:
        self._ui, self._minimap = ui, ui.plugin(CityHud).minimap
        self._client: Client | None = None
        # The slot of the menu that is open, or that was answered and has yet to be taken away.
        self._slot: int | None = None

    def pause_items(self, client: Client) -> Iterable[MenuItem]:
        for each in client.world.part(Screen).every(screen.ShowShortcut)[:_MOST_SHORTCUTS]:
            # The server must not be able to make a player say just anything.
            if each.command.startswith("/"):
                yield MenuItem(printable(each.label), partial(self._say, client, each.command))

    def _say(self, client: Client, command: str) -> None:
        client.request(Say(command))
        self._ui.menus.close_all()

    def show(self, rendered: RenderedFrame, dt: float) -> None:
        self._client = client = rendered.client
        shown = client.world.part(Screen)
        menu = shown.menu
        if menu is None:
            self._slot = self.menu = None
        elif menu.slot != self._slot:
            self._slot, self.menu = menu.slot, Menu(partial(self._page, shown, menu))

    def _page(self, shown: Screen, menu: screen.ShowMenu) -> Page:
        rows = []
        for index, cells in enumerate(shown.rows(menu)):
            label, value, *_ = (*map(printable, cells), "", "")
            rows.append(MenuItem(label, partial(self._pick, index), value))
        return Page(
            printable(menu.title),
            (MenuColumn(tuple(rows)),),
            printable(menu.text),
            (MenuItem("Close", self.close_menu),),
            width=460,
        )

    def _pick(self, option: int | None) -> None:
        if self._client is not None and self._slot is not None and self.menu is not None:
            self._client.request(Pick(self._slot, option))
        self.menu = None

    def close_menu(self) -> None:
        self._pick(None)

    def hud(self, rendered: RenderedFrame) -> Iterator[HudElement]:
        client = rendered.client
        shown = client.world.part(Screen)
        for text in shown.every(screen.ShowText)[-_MOST_STACKED:]:
            size = _SHORT_SIZE if len(text.text) <= _SHORT_TEXT else style.TITLE
            yield Text(printable(text.text), "top", size=size)
        for each in shown.every(screen.ShowObjective)[-_MOST_STACKED:]:
            yield Panel(printable(each.title), printable(each.text), note=_clock(each, client.tick))
        name = client.world.part(ChatState).names.get(client.character)
        tables = shown.every(screen.ShowTable)[-_MOST_STACKED:]
        for table in tables if sum(each.rows for each in tables) <= _MOST_ROWS else tables[-1:]:
            rows = [tuple(map(printable, row)) for row in shown.rows(table)]
            own = next((index for index, row in enumerate(rows) if name in row), None)
            yield Text(
                printable(table.title), "top right", size=style.BODY, colour=style.ACCENT[:3]
            )
            yield Table(rows, "top right", heading=[*map(printable, table.columns)], highlight=own)
        here = rendered.target.position[:2].tolist()
        markers = [
            (each, place_of(each, rendered.frame)) for each in shown.every(screen.ShowMarker)
        ]
        markers.sort(key=lambda pair: math.dist(pair[1], here))
        for marker, at in markers[:_MOST_MARKERS]:
            is_own = marker.target in (client.character, rendered.target.id)
            if not is_own and (marker.target >= 0 or math.dist(at, here) > marker.metres):
                yield _label(rendered, marker, at, math.dist(at, here))
        self._mark_the_map(shown, markers)

    def _mark_the_map(self, shown: Screen, markers: list[tuple[screen.ShowMarker, _Point]]) -> None:
        self._minimap.lines["mods"] = [
            MapLine(route.points, (*colour_of(route.colour), 1.0))
            for route in shown.every(screen.ShowRoute)[-_MOST_STACKED:]
        ]
        self._minimap.pins["mods"] = [
            MapPin(at, (*colour_of(marker.colour), 1.0), printable(marker.label))
            for marker, at in markers
        ]


def _label(rendered: RenderedFrame, marker: screen.ShowMarker, at: _Point, away: float) -> Marker:
    label = printable(marker.label)
    if away > 30:
        label = f"{label}  {round(away, -1):.0f} m".strip()
    colour = colour_of(marker.colour)
    if marker.target in rendered.frame:
        return Marker(marker.target, label, colour=colour)
    z = float(ground_height(rendered.client.world.level.terrain, *at)) + _LABEL_HEIGHT
    return Marker((*at, z), label, colour=colour)


def _clock(objective: screen.ShowObjective, tick: int) -> str:
    if objective.until_tick is not None:
        seconds = math.ceil((objective.until_tick - tick) / TICK_RATE)
    elif objective.since_tick is not None:
        seconds = (tick - objective.since_tick) // TICK_RATE
    else:
        return ""
    return "{}:{:02}".format(*divmod(max(seconds, 0), 60))
