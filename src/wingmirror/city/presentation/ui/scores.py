"""Shows the player's cash, who killed whom, the scores, and the host's announcements."""

import math
from collections.abc import Iterator

from wingmirror.city.rules.items.bags import Item, count_of
from wingmirror.city.rules.messages import private_state
from wingmirror.city.rules.players.hosting import Announced
from wingmirror.city.rules.players.records import Score, Scoreboard
from wingmirror.engine import TICK_RATE, Client
from wingmirror.presentation import Text
from wingmirror.viewer.plugins import PlayerScores, RenderedFrame, UiPlugin
from wingmirror.viewer.ui import style
from wingmirror.viewer.ui.game_ui import GameUi
from wingmirror.viewer.ui.player_list import names_of

# A death, an announcement and a change of cash are shown for so many ticks.
_KILL_TICKS, _ANNOUNCEMENT_TICKS, _CHANGE_TICKS = 7 * TICK_RATE, 8 * TICK_RATE, 3 * TICK_RATE


class Scores(UiPlugin):
    def __init__(self, ui: GameUi) -> None:
        self._cash: int | None = None
        # Each is what to show, and the client's tick until which to show it.
        self._change, self._announcement = (0, -math.inf), ("", -math.inf)

    def on_event(self, client: Client, event: object) -> None:
        if isinstance(event, Announced):
            self._announcement = event.text, client.tick + _ANNOUNCEMENT_TICKS

    def scores(self, client: Client) -> PlayerScores:
        known = client.world.part(Scoreboard).scores
        rows = {number: known.get(number, Score()) for number in names_of(client.world)}
        return PlayerScores(Score._fields, rows)

    def hud(self, rendered: RenderedFrame) -> Iterator[Text]:
        client = rendered.client
        for tick, line in client.world.part(Scoreboard).kills:
            if client.tick - tick < _KILL_TICKS:
                yield Text(line, "top right", size=style.BODY - 1)
        text, until = self._announcement
        if client.tick < until:
            yield Text(text, size=style.TITLE, colour=style.ACCENT[:3])
        yield self._read_cash(client)

    def _read_cash(self, client: Client) -> Text:
        cash = count_of(private_state(client.world).pockets.stacks, Item.CASH)
        if self._cash not in (None, cash):
            self._change = cash - (self._cash or 0), client.tick + _CHANGE_TICKS
        self._cash, (change, until) = cash, self._change
        if client.tick >= until:
            return Text(f"${cash:,}", "bottom right", size=style.LARGE)
        colour = style.GOOD if change > 0 else style.BAD
        return Text(f"{change:+,}   ${cash:,}", "bottom right", size=style.LARGE, colour=colour[:3])
