"""Small pictures, made of strokes inside a square of 26 points."""

from wingmirror.view.screens.canvas import Canvas
from wingmirror.view.screens.style import Colour

# A line is (x, y, x, y, thickness), and a ring is (x, y, radius, thickness).
_ICONS: dict[str, tuple[tuple[float, ...], ...]] = {
    "player": ((0, -5, 4.5, 0), (-4, 6, 4, 6, 8)),
    "gun": ((-9, -5, 10, -5, 5.5), (-6, -3, -8, 7, 5.5), (-1, 0, 3.5, 1.5)),
    "rocket": ((-4, 4, 7, -7, 7), (-4, 0, -10, 2, 3), (0, 4, -2, 10, 3), (-8, 8, -10, 10, 2.5)),
    "key": ((-6, 0, 6, 3), (0, 0, 11, 0, 3), (6, 0, 6, 5, 2.5), (10.5, 0, 10.5, 5, 2.5)),
    "box": ((-9, -7, 9, -7, 4), (-8, -3, -8, 8, 2), (8, -3, 8, 8, 2), (-8, 8, 8, 8, 2)),
}


def draw_icon(
    canvas: Canvas, name: str, x: float, y: float, colour: Colour, scale: float = 1.0
) -> None:
    for stroke in _ICONS.get(name, _ICONS["box"]):
        a, b, c, d, *thick = (scale * each for each in stroke)
        if thick:
            canvas.line((x + a, y + b), (x + c, y + d), thick[0], colour)
        else:
            canvas.disc(x + a, y + b, c, colour, d)
