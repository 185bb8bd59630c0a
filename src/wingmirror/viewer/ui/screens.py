"""Draws what the window says for itself: the loading screen, key hints and the level's credit."""

from wingmirror.viewer.ui import style
from wingmirror.viewer.ui.canvas import MIDDLE, RIGHT, Canvas
from wingmirror.viewer.ui.style import MARGIN, PLATE, SMALL


def draw_credit(canvas: Canvas, credit: str) -> None:
    right, y, max_width = canvas.width - 8, canvas.height - 10, canvas.width - 2 * MARGIN - 190
    width = canvas.text(right, y, credit, 12, align=RIGHT, max_width=max_width)
    canvas.box(right - width - 8, y - 10, width + 24, 28, PLATE, 6)


def draw_hints(canvas: Canvas, hints: tuple[tuple[str, str], ...]) -> None:
    width = sum(canvas.key_width(key) + canvas.measure(use, SMALL) + 18 for key, use in hints)
    x, y = canvas.width - MARGIN - width, MARGIN + 17
    canvas.box(x - 5, MARGIN, width + 5, 34, PLATE)
    for key, use in hints:
        x += canvas.key(x, y, key, style.TRACK) + 6
        x += canvas.text(x, y, use, SMALL) + 12


def draw_loading(canvas: Canvas, title: str, stage: str, share: float) -> None:
    x, y = canvas.width / 2, canvas.height / 2
    canvas.box(-2, -2, canvas.width + 4, canvas.height + 4, style.BACKDROP, 0)
    canvas.text(x, y - 46, title, 52, bold=True, align=MIDDLE, max_width=canvas.width - 40)
    canvas.bar(x - 170, y + 16, 340, share, style.ACCENT, style.TRACK)
    canvas.text(x, y + 48, stage, colour=style.DIM, align=MIDDLE)
