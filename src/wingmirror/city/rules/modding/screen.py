"""What mods show on a client: the events that carry it, and the `Screen` that collects them.

Each thing on the screen has a *slot*, and a later event for that slot replaces it. The rows of a
table or a menu travel one by one, before their heading, so that a change sends only its own row.
"""

from typing import Annotated, TypeVar

from msgspec import Meta, Struct

from wingmirror.chat import ChatState
from wingmirror.engine import World

# Places are sent as whole numbers of this many metres, so that each takes three bytes.
PLACE_STEP = 0.25
MOST_PLACE_STEPS = 32_767
MOST_ROUTE_POINTS = 500
MOST_ROWS, MOST_COLUMNS = 32, 5
# A client keeps this many things, whatever its server sends.
MOST_SLOTS = 512

_Steps = Annotated[int, Meta(ge=-MOST_PLACE_STEPS, le=MOST_PLACE_STEPS)]
_Colour = Annotated[int, Meta(ge=0, le=0xFFFFFF)]
_Tick = Annotated[int, Meta(ge=-(1 << 47), le=1 << 47)]
_RowCount = Annotated[int, Meta(ge=0, le=MOST_ROWS)]
_Cells = Annotated[tuple[str, ...], Meta(max_length=MOST_COLUMNS)]


class _ScreenEvent(Struct, frozen=True, array_like=True):
    pass


class ShowText(_ScreenEvent, frozen=True, tag=0):
    """Large text in the middle of the screen."""

    slot: int
    text: str


class ShowMarker(_ScreenEvent, frozen=True, tag=1):
    """A ring on the ground and on the map. It follows the entity `target` while that is in view."""

    slot: int
    label: str
    x: _Steps
    y: _Steps
    radius: Annotated[int, Meta(ge=0, le=MOST_PLACE_STEPS)]
    colour: _Colour
    target: int = -1

    @property
    def at(self) -> tuple[float, float]:
        return self.x * PLACE_STEP, self.y * PLACE_STEP

    @property
    def metres(self) -> float:
        """The radius, in metres."""
        return self.radius * PLACE_STEP


class ShowRoute(_ScreenEvent, frozen=True, tag=2):
    """A line on the map, as the x and y of each point in turn."""

    slot: int
    steps: Annotated[tuple[_Steps, ...], Meta(max_length=2 * MOST_ROUTE_POINTS)]
    colour: _Colour

    @property
    def points(self) -> list[tuple[float, float]]:
        pairs = zip(self.steps[::2], self.steps[1::2], strict=False)
        return [(x * PLACE_STEP, y * PLACE_STEP) for x, y in pairs]


class ShowObjective(_ScreenEvent, frozen=True, tag=3):
    """What to do next, with a clock that counts down to one tick or up from another."""

    slot: int
    title: str
    text: str
    until_tick: _Tick | None = None
    since_tick: _Tick | None = None


class ShowTable(_ScreenEvent, frozen=True, tag=4):
    """The heading of a table, which shows the first `rows` rows of its slot."""

    slot: int
    title: str
    columns: _Cells
    rows: _RowCount


class ShowMenu(_ScreenEvent, frozen=True, tag=5):
    """The heading of a menu, whose options are the first `rows` rows of its slot."""

    slot: int
    title: str
    text: str
    rows: _RowCount


class ShowRow(_ScreenEvent, frozen=True, tag=6):
    """One row of a table, or one option of a menu, with perhaps a value such as a price."""

    slot: int
    index: Annotated[int, Meta(ge=0, lt=MOST_ROWS)]
    cells: _Cells


class ShowShortcut(_ScreenEvent, frozen=True, tag=7):
    """An entry in the game's own menu, which says `command` in the chat."""

    slot: int
    label: str
    command: str


class Hide(_ScreenEvent, frozen=True, tag=8):
    """An event that empties one slot, or with None all of them."""

    slot: int | None


class Tell(_ScreenEvent, frozen=True, tag=9):
    """A line for one player's chat log."""

    text: str


Shown = ShowText | ShowMarker | ShowRoute | ShowObjective | ShowTable | ShowMenu | ShowShortcut
ScreenEvent = Shown | ShowRow | Hide | Tell
EVENTS: tuple[type, ...] = ScreenEvent.__args__

S = TypeVar("S", bound=Shown)


class Screen:
    """A client's `World.part` with all that mods are showing to its player."""

    def __init__(self, world: World) -> None:
        self._shown: dict[int, Shown] = {}
        self._rows: dict[int, dict[int, tuple[str, ...]]] = {}
        # This counts the changes, so that whatever draws the screen can tell when to start again.
        self.version = 0

    def every(self, cls: type[S]) -> list[S]:
        """Return the things of one class that are shown, oldest first."""
        return [shown for _, shown in sorted(self._shown.items()) if isinstance(shown, cls)]

    def rows(self, heading: ShowTable | ShowMenu) -> list[tuple[str, ...]]:
        rows = self._rows.get(heading.slot, {})
        return [rows.get(index, ()) for index in range(heading.rows)]

    @property
    def menu(self) -> ShowMenu | None:
        return next(reversed(self.every(ShowMenu)), None)

    def options(self, menu: ShowMenu) -> list[str]:
        return [" ".join(cells) for cells in self.rows(menu)]

    def handle_event(self, event: object) -> None:
        match event:
            case Hide(None):
                self._shown.clear()
                self._rows.clear()
            case Hide(int(slot)):
                self._shown.pop(slot, None)
                self._rows.pop(slot, None)
            case ShowRow(slot, index, cells) if slot in self._rows or len(self._rows) < MOST_SLOTS:
                self._rows.setdefault(slot, {})[index] = cells
            case _ if isinstance(event, Shown) and (
                event.slot in self._shown or len(self._shown) < MOST_SLOTS
            ):
                self._shown[event.slot] = event
            case _:
                return
        self.version += 1


def told(world: World, event: object) -> None:
    """Update a client's screen, or its chat log, from an event."""
    if isinstance(event, Tell):
        world.part(ChatState).add("", event.text)
    elif isinstance(event, _ScreenEvent):
        world.part(Screen).handle_event(event)
