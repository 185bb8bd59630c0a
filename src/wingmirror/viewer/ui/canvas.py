"""A canvas records the shapes and text of a piece of UI as plain data, for a layer to draw.

Coordinates are in points, from the top left.
"""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

from wingmirror.viewer.ui.style import BODY, DARK, INK, RADIUS, SMALL, Rgba

LEFT, MIDDLE, RIGHT = 0.0, 0.5, 1.0
KEY_HEIGHT = 24


class TextItem(NamedTuple):
    """One line of text. `x` is its left end, and `y` is half way up its capital letters."""

    x: float
    y: float
    width: float
    text: str
    size: float
    bold: bool
    colour: Rgba
    # The radians by which it is turned anticlockwise about its left end.
    turn: float = 0.0


class Canvas:
    """A list of shapes and a list of text. Text is always drawn over shapes."""

    def __init__(
        self,
        width: float,
        height: float,
        measure: Callable[[str, float, bool], float],
        printable: Callable[[str], str],
    ) -> None:
        self.width, self.height = width, height
        self._measure, self._printable = measure, printable
        # Each shape is the vertex that `shape.vert` reads: x, y, angle, half width, half height,
        # corner radius, stroke width and RGBA.
        self.shapes: list[tuple[float, ...]] = []
        self.words: list[TextItem] = []

    def box(
        self,
        x: float,
        y: float,
        width: float,
        height: float,
        colour: Rgba,
        radius: float = RADIUS,
        stroke: float = 0.0,
    ) -> None:
        """Add a rounded rectangle, which is filled unless it is given a stroke width."""
        across, down = width / 2, height / 2
        radius = min(radius, across, down)
        self.shapes.append((x + across, y + down, 0.0, across, down, radius, stroke, *colour))

    def disc(self, x: float, y: float, radius: float, colour: Rgba, stroke: float = 0.0) -> None:
        self.shapes.append((x, y, 0.0, radius, radius, radius, stroke, *colour))

    def line(
        self, start: tuple[float, float], end: tuple[float, float], thick: float, colour: Rgba
    ) -> None:
        across, down, half = end[0] - start[0], end[1] - start[1], thick / 2
        middle = start[0] + across / 2, start[1] + down / 2
        sizes = math.hypot(across, down) / 2 + half, half, half
        self.shapes.append((*middle, math.atan2(down, across), *sizes, 0.0, *colour))

    def bar(
        self, x: float, y: float, width: float, share: float, colour: Rgba, track: Rgba
    ) -> None:
        """Add a progress bar that is filled to the fraction `share`."""
        self.box(x, y - 4, width, 8, track)
        if share > 0:
            self.box(x, y - 4, max(width * min(share, 1), 8), 8, colour)

    def measure(self, text: str, size: float = BODY, bold: bool = False) -> float:
        return self._measure(self._printable(text), size, bold)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float = BODY,
        colour: Rgba = INK,
        *,
        bold: bool = False,
        align: float = LEFT,
        max_width: float = math.inf,
        turn: float = 0.0,
    ) -> float:
        """Add a line of text, and return its width. Past `max_width` it ends in an ellipsis."""
        # Panda3D treats \1, \2 and \5 as commands, so all text is cleaned here.
        text = self._printable(text)
        if self._measure(text, size, bold) > max_width:
            text = self._start_of(text, size, bold, max_width - size).rstrip() + "…"
        width = self._measure(text, size, bold)
        if text:
            left = x - width * align * math.cos(turn), y + width * align * math.sin(turn)
            self.words.append(TextItem(*left, width, text, size, bold, colour, turn))
        return width

    def wrap(self, text: str, width: float, size: float = BODY, indent: float = 0.0) -> list[str]:
        """Split text into lines that fit the width. A word too long for any line is broken."""
        if "\n" not in text and self.measure(text, size) <= width - indent:
            # Text that fits on one line keeps its spacing.
            return [self._printable(text)]
        space = self.measure("n n", size) - self.measure("nn", size)
        lines, used = [""], indent
        for word in re.findall(r"\n|[^ \n]+", text):
            if word == "\n":
                lines, used = [*lines, ""], 0.0
                continue
            word = self._printable(word)
            while (wide := self._measure(word, size, False)) > width - used:
                if wide > width and not lines[-1]:
                    lines[-1] = self._start_of(word, size, False, width - used) or word[0]
                    word = word[len(lines[-1]) :]
                lines, used = [*lines, ""], 0.0
            lines[-1] = f"{lines[-1]} {word}".lstrip()
            used += wide + space
        return lines

    def key_width(self, label: str) -> float:
        return max(self.measure(label, SMALL, True) + 14, KEY_HEIGHT)

    def key(self, x: float, y: float, label: str, colour: Rgba = INK) -> float:
        """Add a key cap with its left end at `x` and its centre at `y`, and return its width."""
        width = self.key_width(label)
        self.box(x, y - KEY_HEIGHT / 2, width, KEY_HEIGHT, colour, 5)
        ink = DARK if colour[3] > 0.5 and colour != DARK else INK
        self.text(x + width / 2, y, label, SMALL, ink, bold=True, align=MIDDLE)
        return width

    def _start_of(self, text: str, size: float, bold: bool, max_width: float) -> str:
        """Return the longest prefix of the text that fits the width."""
        low, high = 0, len(text)
        while low < high:
            middle = (low + high + 1) // 2
            if self._measure(text[:middle], size, bold) <= max_width:
                low = middle
            else:
                high = middle - 1
        return text[:low]


# An icon is strokes within a square of 26 points, about its centre. A line is (x, y, x, y,
# thickness), and a ring is (x, y, radius, thickness).
Icon = tuple[tuple[float, ...], ...]


def draw_icon(
    canvas: Canvas, icon: Icon, x: float, y: float, colour: Rgba, scale: float = 1.0
) -> None:
    for stroke in icon:
        a, b, c, d, *thick = (scale * each for each in stroke)
        if thick:
            canvas.line((x + a, y + b), (x + c, y + d), thick[0], colour)
        else:
            canvas.disc(x + a, y + b, c, colour, d)
