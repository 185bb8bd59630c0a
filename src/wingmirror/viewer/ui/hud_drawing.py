"""Lays out and draws the HUD's elements, in a stack at each place, and the notices."""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from wingmirror.presentation import Bar, Panel, Table, Text
from wingmirror.presentation.checks import Colour
from wingmirror.viewer.ui import style
from wingmirror.viewer.ui.canvas import LEFT, MIDDLE, RIGHT, Canvas
from wingmirror.viewer.ui.style import MARGIN, PLATE, SMALL, Rgba

Stacked = Text | Bar | Panel | Table

_SIDE_WIDTH, _BAR_WIDTH, _GAP = 320, 220, 6
# In a window narrower than this many points, the top stack goes under those beside it.
WIDE = 1100
# The key hints take this many points at the top right.
HINTS_HEIGHT = 42
_MOST_LINES, _ROW, _CELL_GAP = 4, 24, 16


class _Block(NamedTuple):
    """An element that has been measured, and the function that draws it at a top left corner."""

    width: float
    height: float
    draw: Callable[[float, float], None]


def opaque(colour: Colour | None, otherwise: Rgba) -> Rgba:
    return otherwise if colour is None else (colour[0], colour[1], colour[2], 1.0)


def bottom_lift(height: float) -> float:
    """Return the points by which the stack at the bottom is raised, in a window this tall."""
    return max(height - 480, 0) * 0.2


def _bottom_line(canvas: Canvas) -> float:
    return round(canvas.height - MARGIN - 6 - bottom_lift(canvas.height))


def draw_stack(
    canvas: Canvas, anchor: str, elements: Sequence[tuple[Stacked, str]], inset: float
) -> float:
    """Draw elements, each with the label of its key, and return the height that they take.

    They start `inset` points from their edge, and those for which there is no room are left out.
    """
    align = LEFT if anchor.endswith("left") else RIGHT if anchor.endswith("right") else MIDDLE
    widest = canvas.width - 2 * MARGIN
    if anchor == "top left":
        widest = min(_SIDE_WIDTH, widest - 210)
    elif align != MIDDLE:
        widest = min(_SIDE_WIDTH, widest * 0.36)
    elif canvas.width >= WIDE:
        widest -= 2 * (_SIDE_WIDTH + 10)
    room, blocks = canvas.height - 2 * MARGIN - inset, []
    for element, key in elements:
        if (block := _block(canvas, element, key, widest, room)).height <= room:
            blocks.append(block)
            room -= block.height + _GAP
    height = sum(block.height + _GAP for block in blocks) - _GAP
    if anchor.startswith("top"):
        y = MARGIN + inset
    elif anchor == "middle":
        y = max(round(canvas.height * 0.38 - height / 2), MARGIN)
    else:
        edge = _bottom_line(canvas) if anchor == "bottom" else canvas.height - MARGIN - 6
        y = edge - inset - height
    for block in blocks:
        block.draw(MARGIN + (canvas.width - 2 * MARGIN - block.width) * align, y)
        y += block.height + _GAP
    return height + _GAP


def _block(canvas: Canvas, element: Stacked, key: str, widest: float, room: float) -> _Block:
    match element:
        case Text():
            plate = PLATE if element.background is None else (*element.background, 0.92)
            ink = opaque(element.colour, style.INK)
            return _text(canvas, str(element.text), key, element.size, ink, plate, widest)
        case Bar():
            return _bar(canvas, element, min(_BAR_WIDTH, widest))
        case Panel():
            return _panel(canvas, element, min(_SIDE_WIDTH, widest))
    return _table(canvas, element, widest, room)


def _text(
    canvas: Canvas, text: str, key: str, size: float, ink: Rgba, plate: Rgba, widest: float
) -> _Block:
    cap, pitch = canvas.key_width(key) + 5 if key else 0, round(size * 1.3)
    lines = canvas.wrap(text, widest - 32 - cap, size)[:_MOST_LINES]
    inner = max(canvas.measure(line, size) for line in lines)
    width, height = cap + inner + 32, 13 + pitch * len(lines)

    def draw(x: float, y: float) -> None:
        canvas.box(x, y, width, height, plate, 10)
        if key:
            canvas.key(x + 11, y + height / 2, key, style.ACCENT)
        for number, line in enumerate(lines):
            middle = x + 16 + cap + inner / 2, y + 6.5 + pitch * (number + 0.5)
            canvas.text(*middle, line, size, ink, align=MIDDLE)

    return _Block(width, height, draw)


def _bar(canvas: Canvas, bar: Bar, width: float) -> _Block:
    height = 54 if bar.label else 28

    def draw(x: float, y: float) -> None:
        canvas.box(x, y, width, height, PLATE, 10)
        canvas.text(x + width / 2, y + 18, bar.label, align=MIDDLE, max_width=width - 20)
        colour = opaque(bar.colour, style.ACCENT)
        canvas.bar(x + 14, y + height - 14.5, width - 28, bar.share, colour, style.TRACK)

    return _Block(width, height, draw)


def _panel(canvas: Canvas, panel: Panel, width: float) -> _Block:
    inner = width - 28
    lines = canvas.wrap(panel.text, inner, 16)[:_MOST_LINES] if panel.text else []
    height = 40 + 21 * len(lines)

    def draw(x: float, y: float) -> None:
        canvas.box(x, y, width, height, PLATE, 10)
        x, colour = x + 14, opaque(panel.colour, style.ACCENT)
        taken = canvas.text(x + inner, y + 19, panel.note, SMALL, align=RIGHT, max_width=inner - 40)
        free = inner - taken - 8
        canvas.text(x, y + 19, panel.title, SMALL + 1, colour, bold=True, max_width=free)
        for number, line in enumerate(lines):
            canvas.text(x, y + 42 + 21 * number, line, 16)

    return _Block(width, height, draw)


def _table(canvas: Canvas, table: Table, widest: float, room: float) -> _Block:
    """Lay out as many rows as fit, always with the highlighted one among them."""
    rows = list(enumerate(table.rows))
    most = max(int((room - 16) // _ROW) - bool(table.heading), 1)
    last = [row for row in rows[most:] if row[0] == table.highlight]
    rows = [(-1, table.heading)] * bool(table.heading) + rows[: most - len(last)] + last
    columns = zip_longest(*(cells for _, cells in rows), fillvalue="")
    widths = [max(canvas.measure(str(cell), 16, True) for cell in column) for column in columns]
    free = widest - 28 - _CELL_GAP * (len(widths) - 1)
    # The widest columns are cut short first.
    limit = max(widths, default=0)
    while limit > 24 and sum(min(each, limit) for each in widths) > free:
        limit *= 0.95
    widths = [min(each, limit) for each in widths]
    width, height = sum(widths) + _CELL_GAP * (len(widths) - 1) + 28, 16 + _ROW * len(rows)

    def draw(x: float, y: float) -> None:
        canvas.box(x, y, width, height, PLATE, 10)
        for place, (number, cells) in enumerate(rows):
            is_lit, left, middle = number == table.highlight, x + 14, y + 8 + _ROW * (place + 0.5)
            ink = style.DIM if number < 0 else style.ACCENT if is_lit else style.INK
            for cell, wide in zip(cells, widths, strict=False):
                size = SMALL if number < 0 else 16
                canvas.text(left, middle, str(cell), size, ink, bold=is_lit, max_width=wide + 1)
                left += wide + _CELL_GAP

    return _Block(width, height, draw)


def draw_notice(canvas: Canvas, text: str, over_menu: bool) -> None:
    y = (
        canvas.height - 8
        if over_menu
        else min(_bottom_line(canvas) - 67, canvas.height * 0.68 + 38)
    )
    widest = min(canvas.width - 2 * MARGIN, 620)
    block = _text(canvas, text, "", 19, style.INK, style.NOTICE, widest)
    block.draw((canvas.width - block.width) / 2, y - block.height)


def draw_marker(canvas: Canvas, label: str, colour: Rgba) -> None:
    """Draw a pin at the origin, with its label above it."""
    canvas.disc(0, 0, 9, style.DARK)
    canvas.disc(0, 0, 7, colour)
    canvas.disc(0, 0, 2.5, style.DARK)
    if wide := canvas.text(0, -24, label, SMALL, bold=True, align=MIDDLE, max_width=170):
        canvas.box(-wide / 2 - 9, -35, wide + 18, 22, PLATE, 11)


def draw_crosshair(canvas: Canvas) -> None:
    x, y = canvas.width / 2, canvas.height / 2
    for thick, colour in ((4.5, PLATE), (2, style.INK)):
        canvas.disc(x, y, thick / 2 + 0.7, colour)
        for right, down in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            canvas.line(
                (x + 7 * right, y + 7 * down), (x + 13 * right, y + 13 * down), thick, colour
            )
