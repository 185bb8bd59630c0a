"""What a mod shows, to one player or to all, and how a client is kept up to date with it.

Showing something only changes a table here. A few times a second, each client is sent the
difference from what it has. So a mod may show the same thing in every tick at no cost in traffic,
a slow link skips what is already out of date, and a player who reconnects gets it all again.
"""

import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from msgspec.structs import replace

from wingmirror.chat import CHAT, printable
from wingmirror.city.rules.modding import screen
from wingmirror.city.rules.modding.actions import SendScreen
from wingmirror.city.rules.modding.screen import PLACE_STEP, ScreenEvent
from wingmirror.engine import TICK_RATE, Entity
from wingmirror.engine.server.session import Phase
from wingmirror.errors import WingmirrorError
from wingmirror.mods.callbacks import Callback, ticks_of
from wingmirror.mods.city import City, Presence
from wingmirror.mods.routes import Route, simplified
from wingmirror.mods.values import Where, number, point

COLOURS = {
    "yellow": 0xFFC83C,
    "orange": 0xFF8C28,
    "red": 0xF0463C,
    "green": 0x50D264,
    "blue": 0x46A0FF,
    "purple": 0xB478F0,
    "white": 0xFFFFFF,
}
MOST_MARKERS, MOST_TABLE_ROWS, MOST_LINES = 64, 16, 8
# A client is sent changes at most this often, and only while it has fewer events outstanding.
_SEND_TICKS, _MOST_OUTSTANDING = 6, 12
# A marker that follows something is sent again when that has moved this far (m). Within sight, the
# client moves the marker itself.
_FOLLOW_DISTANCE = 10.0

Slots = dict[int, tuple[ScreenEvent, ...]]


@dataclass(slots=True)
class Shown:
    """One thing that a mod shows: the events for its slot, with the heading last."""

    slot: int
    events: tuple[ScreenEvent, ...]
    until_tick: int | None = None
    # For a marker that follows: this returns the entity, or None once it is gone.
    target: Callable[[], Entity | None] | None = None
    # For a menu: what each option calls.
    options: Sequence[Callback | None] = ()


def clipped(value: object, most_characters: int, most_bytes: int) -> str:
    """Return a value as one line of plain text, cut short with "…" if it is over a limit."""
    text = " ".join(printable(str(value)[: 4 * most_characters]).split())
    if len(text) <= most_characters and len(text.encode()) <= most_bytes:
        return text
    return text[: most_characters - 1].encode()[: most_bytes - 3].decode(errors="ignore") + "…"


def lines_of(text: object) -> list[str]:
    """Return a text as lines that each fit the chat."""
    paragraphs = str(text)[:4000].splitlines()
    lines = chain.from_iterable(textwrap.wrap(each, CHAT.most_characters) for each in paragraphs)
    return [clipped(line, CHAT.most_characters, 380) for line in islice(lines, MOST_LINES)]


def _colour(colour: str) -> int:
    if isinstance(colour, str) and re.fullmatch("#[0-9a-fA-F]{6}", colour):
        return int(colour[1:], 16)
    if not (isinstance(colour, str) and colour in COLOURS):
        raise WingmirrorError(
            f"there is no colour {colour!r:.40}: give {', '.join(COLOURS)}, or one like '#ff8800'"
        )
    return COLOURS[colour]


def _steps(metres: float) -> int:
    return round(metres / PLACE_STEP)


def _cells(row: object) -> tuple[str, ...]:
    cells = list(row) if isinstance(row, Iterable) and not isinstance(row, str) else [row]
    if len(cells) > screen.MOST_COLUMNS:
        raise WingmirrorError(
            f"a table has {len(cells)} columns: give {screen.MOST_COLUMNS} at most"
        )
    return tuple(clipped(cell, 32, 54) for cell in cells)


class Audience(ABC):
    """Those whom a mod can show things to: one player, or everyone.

    A mod has one text, objective, table and route on each screen. What it shows to one player takes
    the place of what it shows to everyone.
    """

    __slots__ = ("_shown",)

    def __init__(self) -> None:
        self._shown: dict[str, Shown] = {}

    @property
    @abstractmethod
    def _city(self) -> City: ...

    @abstractmethod
    def _presences(self) -> Iterable[Presence]: ...

    def tell(self, text: object) -> None:
        """Add to the chat log."""
        lines = lines_of(text)
        for presence in self._presences():
            presence.lines.extend(lines)
            presence.is_stale = True

    def show_text(self, text: object, seconds: float | None = 3.0) -> None:
        """Show large text in the middle of the screen."""
        slot = self._slot("text")
        self._show("text", slot, [screen.ShowText(slot, clipped(text, 80, 300))], seconds)

    def show_objective(
        self,
        title: object,
        text: object = "",
        *,
        until: float | None = None,
        since: float | None = None,
        seconds: float | None = None,
    ) -> None:
        """Show what to do. A clock counts down `until` a `mod.time`, or up `since` one."""
        slot = self._slot("objective")
        until_tick, since_tick = (
            None if time is None else round(number(time, "a time") * TICK_RATE)
            for time in (until, since)
        )
        event = screen.ShowObjective(
            slot, clipped(title, 40, 90), clipped(text, 120, 260), until_tick, since_tick
        )
        self._show("objective", slot, [event], seconds)

    def show_table(
        self,
        title: object,
        rows: Iterable[object],
        columns: Sequence[object] = (),
        *,
        seconds: float | None = None,
    ) -> None:
        """Show the first 16 rows of a table, each a sequence of cells, or a dict's items."""
        rows = rows.items() if isinstance(rows, Mapping) else rows
        slot = self._slot("table")
        events: list[ScreenEvent] = [
            screen.ShowRow(slot, index, _cells(row))
            for index, row in enumerate(islice(rows, MOST_TABLE_ROWS))
        ]
        events.append(screen.ShowTable(slot, clipped(title, 40, 90), _cells(columns), len(events)))
        self._show("table", slot, events, seconds)

    def show_marker(
        self,
        name: str,
        at: Where,
        *,
        label: object = None,
        radius: float = 3.0,
        colour: str = "yellow",
        seconds: float | None = None,
    ) -> None:
        """Mark a place on the ground and on the map. On a player or a vehicle, it follows them."""
        key = f"marker {name}"
        if key not in self._shown and len(self._shown) >= MOST_MARKERS:
            raise WingmirrorError(
                f"a mod may show {MOST_MARKERS} things at once: hide some markers"
            )
        slot, (x, y), target = self._slot(key), point(at), getattr(at, "_body", None)
        event = screen.ShowMarker(
            slot,
            clipped(name if label is None else label, 40, 120),
            _steps(x),
            _steps(y),
            _steps(number(radius, "radius", 0, 1000)),
            _colour(colour),
            body.id if target and (body := target()) else -1,
        )
        self._show(key, slot, [event], seconds).target = target

    def show_route(
        self,
        route: Route | Iterable[Where],
        *,
        colour: str = "yellow",
        seconds: float | None = None,
    ) -> None:
        """Draw a line on the ground and on the map."""
        route = route if isinstance(route, Route) else Route(route)
        slot, points = self._slot("route"), simplified(route, screen.MOST_ROUTE_POINTS)
        steps = tuple(map(_steps, chain.from_iterable(points)))
        self._show("route", slot, [screen.ShowRoute(slot, steps, _colour(colour))], seconds)

    def hide(self, *names: str) -> None:
        """Hide markers by name, or "text", "objective", "table", "route" or "menu", or else all."""
        keys = [key for name in names for key in (name, f"marker {name}")] or list(self._shown)
        if [self._shown.pop(key) for key in keys if key in self._shown]:
            self._mark_stale()

    def _slot(self, key: str) -> int:
        return self._shown[key].slot if key in self._shown else next(self._city.slots)

    def _show(
        self, key: str, slot: int, events: Sequence[ScreenEvent], seconds: float | None
    ) -> Shown:
        shown = Shown(slot, tuple(events))
        if seconds is not None:
            shown.until_tick = self._city.world.tick + ticks_of(seconds)
        if key not in self._shown or self._shown[key].events != shown.events:
            self._mark_stale()
        self._shown[key] = shown
        return shown

    def _mark_stale(self) -> None:
        for presence in self._presences():
            presence.is_stale = True

    def _update(self, tick: int, *, follow: bool) -> None:
        """Hide what has had its time, and move the markers that follow something."""
        for key, shown in list(self._shown.items()):
            if shown.until_tick is not None and tick >= shown.until_tick:
                self.hide(key)
            elif follow and shown.target is not None:
                if (body := shown.target()) is None:
                    self.hide(key)
                    continue
                (marker,) = shown.events
                assert isinstance(marker, screen.ShowMarker)
                x, y = point(body)
                gap = abs(complex(x, y) - complex(*marker.at))
                if gap > _FOLLOW_DISTANCE or marker.target != body.id:
                    moved = replace(marker, x=_steps(x), y=_steps(y), target=body.id)
                    shown.events = (moved,)
                    self._mark_stale()


def is_due(city: City, presence: Presence) -> bool:
    """Return whether a player's client has changes to be sent, and is ready for them."""
    session = presence.session
    return (
        presence.is_stale
        and city.world.tick >= presence.next_send_tick
        and session.phase is Phase.PLAYING
        and session in city.server.sessions
        and not session.is_away
        and session.reliable.backlog(city.world.tick).messages < _MOST_OUTSTANDING
    )


def send_changes(city: City, presence: Presence, wanted: Slots) -> None:
    """Send a client what turns its screen into the one that is wanted, and its waiting lines."""
    sent = presence.sent or {}
    events: list[ScreenEvent] = [screen.Hide(None)] if presence.sent is None else []
    events += [screen.Hide(slot) for slot in sent if slot not in wanted]
    for slot, parts in wanted.items():
        events += [part for part in parts if part not in sent.get(slot, ())]
    events += map(screen.Tell, presence.lines)
    presence.lines.clear()
    presence.sent, presence.is_stale = wanted, False
    if events:
        presence.next_send_tick = city.world.tick + _SEND_TICKS
        city.act(SendScreen(presence.character.id, tuple(events)))
