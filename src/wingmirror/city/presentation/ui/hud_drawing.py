"""Draws the city's own gauges: speed, weapon and health."""

from wingmirror.city.presentation.ui.icons import icon_of
from wingmirror.city.presentation.ui.minimap import minimap_circle
from wingmirror.viewer.ui import style
from wingmirror.viewer.ui.canvas import RIGHT, Canvas, draw_icon
from wingmirror.viewer.ui.style import MARGIN, PLATE, SMALL, Rgba

_CORNER_WIDTH, _CORNER_HEIGHT = 140, 66
# The points that the speed or the weapon takes, with a gap above it.
CORNER_ROOM = _CORNER_HEIGHT + 6


def _corner(canvas: Canvas) -> tuple[float, float]:
    """Draw the background for the speed or the weapon, and return its top left corner."""
    x, y = canvas.width - MARGIN - _CORNER_WIDTH, canvas.height - MARGIN - _CORNER_HEIGHT - 6
    canvas.box(x, y, _CORNER_WIDTH, _CORNER_HEIGHT, PLATE, 12)
    return x, y


def _health_colour(share: float) -> Rgba:
    return style.GOOD if share > 0.5 else style.ACCENT if share > 0.25 else style.BAD


def draw_speed(canvas: Canvas, speed: int, units: str, health: float | None) -> None:
    x, y = _corner(canvas)
    middle = y + (_CORNER_HEIGHT / 2 if health is None else 27)
    canvas.text(x + 86, middle, str(speed), 40, bold=True, align=RIGHT)
    canvas.text(x + 92, middle + 9, units, SMALL, style.DIM)
    if health is not None:
        canvas.bar(x + 14, y + 53, 112, health, _health_colour(health), style.TRACK)


def draw_weapon(canvas: Canvas, icon: str, name: str, rounds: int) -> None:
    x, y = _corner(canvas)
    draw_icon(canvas, icon_of(icon), x + 32, y + _CORNER_HEIGHT / 2, style.INK, 1.5)
    right, ink = x + _CORNER_WIDTH - 14, style.INK if rounds else style.BAD
    canvas.text(right, y + 25, str(min(rounds, 9999)), style.TITLE, ink, bold=True, align=RIGHT)
    canvas.text(right, y + 49, name, SMALL, style.DIM, align=RIGHT, max_width=74)


def draw_health(canvas: Canvas, share: float) -> None:
    x, y, radius = minimap_circle(canvas.width, canvas.height)
    left, middle, colour = x - radius, y + radius + 19, _health_colour(share)
    canvas.box(left, middle - 9, 2 * radius, 18, PLATE, 9)
    canvas.box(left + 7, middle - 1.5, 10, 3, colour, 0)
    canvas.box(left + 10.5, middle - 5, 3, 10, colour, 0)
    canvas.bar(left + 22, middle, 2 * radius - 28, share, colour, style.TRACK)
