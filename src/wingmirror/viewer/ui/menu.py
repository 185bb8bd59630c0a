"""Menus: what a page holds, how it is laid out and drawn, and how its cursor moves.

A `Page` is plain data that is rebuilt whenever it is needed, so it always shows the game's current
state. A `Menu` keeps the cursor, and takes input from keys, the mouse or a gamepad.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from wingmirror.presentation.buttons import CLICK
from wingmirror.viewer.ui import style
from wingmirror.viewer.ui.canvas import MIDDLE, RIGHT, Canvas, Icon, draw_icon
from wingmirror.viewer.ui.style import DIM, Rgba

Callback = Callable[[], object]
# The column number that stands for the row of buttons at the foot of a page.
FOOTER = -1

_EDGE, _PADDING = 10, 22
_TITLE, _LINE, _HEADING, _DISPLAY, _FOOTER = 44, 23, 28, 58, 52
_ROW_HEIGHTS = {"list": 42, "table": 32, "keypad": 46}
_COLUMN_GAPS = {"list": 18, "table": 28, "keypad": 6}
_ROW_GAP = 5

DOWN = dict.fromkeys(("arrow_down", "s", "pad_down", "stick_down", "tab"), 1)
DOWN |= dict.fromkeys(("arrow_up", "w", "pad_up", "stick_up"), -1)
ACROSS = dict.fromkeys(("arrow_right", "d", "pad_right", "stick_right"), 1)
ACROSS |= dict.fromkeys(("arrow_left", "a", "pad_left", "stick_left"), -1)
_WHEEL = {"wheel_down": 1, "wheel_up": -1}
CHOOSE = ("enter", "space", "pad_a")
BACK_BUTTONS = ("escape", "pad_b")
# A click within this many points of a row's right end raises its value, and any other lowers it.
_UP_ARROW = 40


@dataclass(frozen=True, slots=True)
class MenuItem:
    """A row or a button. At its right end go a value or key caps, and then any `extra` button."""

    label: str
    on_select: Callback | None = field(default=None, compare=False)
    value: str = ""
    value_colour: Rgba = DIM
    keys: tuple[str, ...] = ()
    icon: Icon = ()
    # It is called with -1 for left and 1 for right.
    on_adjust: Callable[[int], object] | None = field(default=None, compare=False)
    extra: "MenuItem | None" = None


@dataclass(frozen=True, slots=True)
class MenuColumn:
    rows: tuple[MenuItem, ...]
    heading: str = ""
    if_empty: str = ""


@dataclass(frozen=True, slots=True)
class Page:
    """The content of a menu: a title, some text, columns of items, and buttons at the foot."""

    title: str
    columns: tuple[MenuColumn, ...] = ()
    text: str = ""
    buttons: tuple[MenuItem, ...] = ()
    width: float = 400
    # A table has denser rows than a list, and a keypad has a display over its keys.
    variant: Literal["list", "table", "keypad"] = "list"
    display: str = ""
    # This many rows are shown even if empty, so that nothing moves from under the pointer.
    slots: int = 0
    text_colour: Rgba = DIM
    # It is offered each button before the menu is, and returns whether it has used it.
    on_button: Callable[[str], bool] | None = field(default=None, compare=False)

    def rows(self, column: int) -> tuple[MenuItem, ...]:
        if column == FOOTER:
            return self.buttons
        return self.columns[column].rows if column < len(self.columns) else ()


class Cursor(NamedTuple):
    column: int
    row: int
    on_extra: bool = False


def _item_at(page: Page, cursor: Cursor) -> MenuItem | None:
    rows = page.rows(cursor.column)
    if cursor.row >= len(rows):
        return None
    return rows[cursor.row].extra if cursor.on_extra else rows[cursor.row]


def _nearest_cursor(page: Page, cursor: Cursor | None) -> Cursor:
    """Return the nearest place to the cursor that still exists, or else the first active item."""
    if cursor is not None and (rows := page.rows(cursor.column)):
        row = min(cursor.row, len(rows) - 1)
        return Cursor(cursor.column, row, cursor.on_extra and rows[row].extra is not None)
    if cursor is not None and page.buttons:
        # The cursor's column is now empty. It goes to the last button, so that one press too many
        # does not act on the next column.
        return Cursor(FOOTER, len(page.buttons) - 1)
    for column in (*range(len(page.columns)), FOOTER):
        for row, item in enumerate(page.rows(column)):
            if item.on_select or item.on_adjust or item.extra:
                return Cursor(column, row)
    return Cursor(FOOTER, 0)


def _moved_down(page: Page, cursor: Cursor, step: int) -> Cursor:
    """Return the cursor moved up or down. It wraps round through the page's buttons."""
    filled = (number for number, column in enumerate(page.columns) if column.rows)
    column = next(filled, FOOTER) if cursor.column == FOOTER else cursor.column
    if column == FOOTER:
        return _moved_across(page, cursor, step)
    count = len(page.rows(column))
    row = (count if cursor.column == FOOTER else cursor.row) + step
    row %= count + bool(page.buttons)
    return (
        Cursor(FOOTER, 0)
        if row == count
        else _nearest_cursor(page, Cursor(column, row, cursor.on_extra))
    )


def _moved_across(page: Page, cursor: Cursor, step: int) -> Cursor:
    if cursor.column == FOOTER:
        places = [Cursor(FOOTER, row) for row in range(len(page.buttons))]
    else:
        filled = (number for number, column in enumerate(page.columns) if column.rows)
        near = (Cursor(number, cursor.row, extra) for number in filled for extra in (False, True))
        places = sorted({_nearest_cursor(page, place) for place in near})
    if cursor not in places:
        return cursor
    return places[min(max(places.index(cursor) + step, 0), len(places) - 1)]


class Rect(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    def holds(self, x: float, y: float) -> bool:
        return 0 <= x - self.x < self.width and 0 <= y - self.y < self.height


class PageLayout(NamedTuple):
    """Where each item was drawn, for the mouse, and the first row that is scrolled into view."""

    areas: dict[Cursor, Rect]
    first_row: int


def draw_page(
    canvas: Canvas,
    page: Page,
    cursor: Cursor | None = None,
    first_row: int = 0,
    hints: tuple[tuple[str, str], ...] = (),
) -> PageLayout:
    """Draw a page in the middle of the window, and return its layout.

    It scrolls from `first_row` as far as is needed to show the cursor. A page with no cursor is
    read-only, and does not dim the scene.
    """
    width = min(page.width, canvas.width - 2 * _EDGE)
    left, inner = round((canvas.width - width) / 2) + _PADDING, width - 2 * _PADDING
    pitch = _ROW_HEIGHTS[page.variant]
    count = max((max(len(column.rows), page.slots, 1) for column in page.columns), default=0)
    fixed = 2 * _PADDING + _TITLE + _DISPLAY * (page.variant == "keypad") - _ROW_GAP
    fixed += _HEADING * any(column.heading for column in page.columns)
    fixed += _FOOTER * bool(page.buttons or hints)
    room = canvas.height - 2 * _EDGE - fixed
    lines = canvas.wrap(page.text, inner) if page.text else []
    lines = lines[: int((room - min(count, 2) * pitch) // _LINE)]
    words = len(lines) * _LINE + 12 * bool(lines)
    shown = min(page.slots or count, max(int((room - words) // pitch), 1))
    if cursor is not None and cursor.column != FOOTER:
        first_row = min(max(first_row, cursor.row - shown + 1), cursor.row)
    first_row = min(first_row, count - shown)

    height = fixed + words + shown * pitch
    y = round((canvas.height - height) / 2)
    if cursor is not None:
        canvas.box(-2, -2, canvas.width + 4, canvas.height + 4, style.SHADE, 0)
    canvas.box(left - _PADDING, y, width, height, style.PANEL, 12)
    canvas.box(left - _PADDING, y, width, height, style.WELL, 12, stroke=1)
    canvas.text(left, y + _PADDING + 13, page.title, 24, bold=True, max_width=inner)
    y += _PADDING + _TITLE
    for number, line in enumerate(lines):
        canvas.text(left, y + (number + 0.4) * _LINE, line, colour=page.text_colour)
    y += words
    if page.variant == "keypad":
        canvas.box(left, y, inner, _DISPLAY - 10, (0.0, 0.0, 0.0, 0.55))
        middle = left + inner / 2, y + _DISPLAY / 2 - 5
        canvas.text(*middle, page.display, style.TITLE, style.GOOD, bold=True, align=MIDDLE)
        y += _DISPLAY
    y += _HEADING * any(column.heading for column in page.columns)

    body = Rect(left, y, inner, shown * pitch)
    areas = _draw_columns(canvas, page, cursor, body, range(first_row, first_row + shown))
    if shown < count:
        tall = body.height - _ROW_GAP
        canvas.box(left + inner + 9, y, 4, tall, style.WELL)
        canvas.box(
            left + inner + 9, y + tall * first_row / count, 4, tall * shown / count, style.DIM
        )
    footer = Rect(left, y + body.height + 10, inner, 37)
    return PageLayout(areas | _draw_footer(canvas, page, cursor, footer, hints), first_row)


def _draw_columns(
    canvas: Canvas, page: Page, cursor: Cursor | None, body: Rect, rows: range
) -> dict[Cursor, Rect]:
    areas, gap, pitch = {}, _COLUMN_GAPS[page.variant], _ROW_HEIGHTS[page.variant]
    wide = (body.width + gap) / max(len(page.columns), 1) - gap
    for number, column in enumerate(page.columns):
        x = round(body.x + number * (wide + gap))
        canvas.text(
            x, body.y - 17, column.heading, style.SMALL, style.ACCENT, bold=True, max_width=wide
        )
        for row in rows if page.slots else ():
            if row >= len(column.rows):
                top = body.y + (row - rows.start) * pitch
                canvas.box(x, top, wide, pitch - _ROW_GAP, style.WELL, stroke=1)
        if not column.rows:
            middle = body.y + (pitch - _ROW_GAP) / 2
            canvas.text(x + 12, middle, column.if_empty, colour=style.DIM, max_width=wide - 24)
        for row, item in zip(rows, column.rows[rows.start :], strict=False):
            area = Rect(x, body.y + (row - rows.start) * pitch, wide, pitch - _ROW_GAP)
            if item.extra is not None:
                taken = canvas.measure(item.extra.label, style.SMALL) + 24
                place = Cursor(number, row, True)
                areas[place] = area._replace(x=x + wide - taken, width=taken)
                _draw_button(canvas, item.extra, areas[place], cursor == place, style.SMALL)
                area = area._replace(width=wide - taken - _ROW_GAP)
            place = Cursor(number, row)
            areas[place] = area
            if page.variant == "keypad":
                _draw_button(canvas, item, area, cursor == place, style.LARGE)
            else:
                _draw_row(canvas, item, area, cursor == place, page.variant == "table")
    return areas


def _draw_row(canvas: Canvas, item: MenuItem, area: Rect, chosen: bool, dense: bool) -> None:
    lit = chosen and bool(item.on_select or item.on_adjust)
    if dense:
        area = Rect(area.x - 6, area.y - 2, area.width + 12, area.height + 4)
    if chosen or not dense:
        canvas.box(*area, style.ACCENT if lit else style.TRACK if chosen else style.WELL)
    inset = 6 if dense else 12
    left, right, y = area.x + inset, area.x + area.width - inset, area.y + area.height / 2
    ink, value_colour = (style.DARK, style.DARK) if lit else (style.INK, item.value_colour)
    if item.icon:
        draw_icon(canvas, item.icon, left + 13, y, ink)
        left += 36
    for label in reversed(item.keys):
        if right - canvas.key_width(label) > left + area.width / 4:
            right -= canvas.key(right - canvas.key_width(label), y, label, ink) + 4
    if item.value:
        value = f"\u2039  {item.value}  \u203a" if item.on_adjust and chosen else item.value
        max_width = (right - left) * 0.55
        right -= canvas.text(
            right, y, value, style.SMALL + 1, value_colour, align=RIGHT, max_width=max_width
        )
    size = style.BODY - 1 if dense else style.BODY
    canvas.text(left, y, item.label, size, ink, max_width=right - left - 6)


def _draw_button(canvas: Canvas, item: MenuItem, area: Rect, chosen: bool, size: float) -> None:
    canvas.box(*area, style.ACCENT if chosen else (1.0, 1.0, 1.0, 0.12))
    middle = area.x + area.width / 2, area.y + area.height / 2
    ink = style.DARK if chosen else style.INK
    canvas.text(*middle, item.label, size, ink, align=MIDDLE, max_width=area.width - 6)


def _draw_footer(
    canvas: Canvas,
    page: Page,
    cursor: Cursor | None,
    footer: Rect,
    hints: tuple[tuple[str, str], ...],
) -> dict[Cursor, Rect]:
    """Draw the buttons on the right, and as many key hints as fit on the left."""
    areas, right = {}, footer.x + footer.width
    for row, button in reversed(list(enumerate(page.buttons))):
        wide = max(canvas.measure(button.label) + 32, 84)
        place = Cursor(FOOTER, row)
        areas[place] = footer._replace(x=right - wide, width=wide)
        _draw_button(canvas, button, areas[place], cursor == place, style.BODY)
        right -= wide + 8
    x, y = footer.x, footer.y + footer.height / 2
    for key, meaning in hints:
        if x + canvas.key_width(key) + canvas.measure(meaning, style.SMALL) + 12 < right:
            x += canvas.key(x, y, key, style.TRACK) + 6
            x += canvas.text(x, y, meaning, style.SMALL, style.DIM) + 14
    return areas


class Menu:
    """An open page, with its cursor and its scroll position."""

    def __init__(self, build_page: Callable[[], Page], *closed_by: str) -> None:
        """`build_page` returns the page as it is now. The actions in `closed_by` close it."""
        self.build_page, self.closed_by = build_page, closed_by
        self.layout = PageLayout({}, 0)
        self._cursor: Cursor | None = None
        self._pointer = (-1.0, -1.0)
        self._pressed: set[str] = set()

    def state(self) -> tuple[Page, Cursor]:
        page = self.build_page()
        self._cursor = _nearest_cursor(page, self._cursor)
        return page, self._cursor

    def draw(
        self, canvas: Canvas, page: Page, cursor: Cursor, hints: tuple[tuple[str, str], ...]
    ) -> None:
        self.layout = draw_page(canvas, page, cursor, self.layout.first_row, hints)

    def point(self, x: float, y: float) -> None:
        """Move the cursor to the item under the pointer, if there is one."""
        self._pointer = x, y
        self._cursor = self._pointed_at() or self._cursor

    def press(self, button: str, repeated: bool = False) -> bool:
        """Handle a button, and return whether the menu has used it."""
        # Ignore the repeats of a button that was already held when the menu opened.
        if repeated and button not in self._pressed:
            return False
        self._pressed.add(button)
        page, cursor = self.state()
        if not repeated and page.on_button is not None and page.on_button(button):
            return True
        item = _item_at(page, cursor)
        if button in DOWN:
            self._cursor = _moved_down(page, cursor, DOWN[button])
        elif button in _WHEEL:
            self._scroll(page, cursor, _WHEEL[button])
        elif button in ACROSS and item is not None and item.on_adjust is not None:
            item.on_adjust(ACROSS[button])
        elif button in ACROSS:
            self._cursor = _moved_across(page, cursor, ACROSS[button])
        elif button in CHOOSE and not repeated:
            self._choose(page, cursor, 1)
        elif button == CLICK and (pointed := self._pointed_at()) is not None:
            area, self._cursor = self.layout.areas[pointed], pointed
            is_up = self._pointer[0] > area.x + area.width - _UP_ARROW
            self._choose(page, pointed, 1 if is_up else -1)
        else:
            return False
        return True

    def _scroll(self, page: Page, cursor: Cursor, step: int) -> None:
        """Scroll by one row, by moving the cursor just past the rows that are shown."""
        column = max(cursor.column, 0)
        if shown := [place.row for place in self.layout.areas if place.column == column]:
            row = max(shown) + 1 if step > 0 else min(shown) - 1
            self._cursor = _nearest_cursor(page, Cursor(column, max(row, 0)))

    def _pointed_at(self) -> Cursor | None:
        areas = self.layout.areas
        return next((place for place in areas if areas[place].holds(*self._pointer)), None)

    def _choose(self, page: Page, cursor: Cursor, step: int) -> None:
        if (item := _item_at(page, cursor)) is None:
            return
        if item.on_select is not None:
            item.on_select()
        elif item.on_adjust is not None:
            item.on_adjust(step)
