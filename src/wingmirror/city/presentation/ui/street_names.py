"""Shows the name of the street that the player is in, and writes the names on the full map."""

import cmath
import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import numpy as np
import shapely

from wingmirror.engine import World
from wingmirror.level import Level
from wingmirror.level.shapes import rectangle
from wingmirror.level.street_names import Label, StreetNames
from wingmirror.presentation import Text
from wingmirror.viewer.plugins import RenderedFrame, UiPlugin
from wingmirror.viewer.ui import style
from wingmirror.viewer.ui.canvas import MIDDLE, Canvas
from wingmirror.viewer.ui.game_ui import GameUi

# A new name must be found this many times running, or it would flicker at every junction.
_STEADY = 6
# In points: the size of a name on the map, the height of its plate, the least width of a letter,
# and the least distance between two of the same name.
_SIZE, _PLATE_HEIGHT, _LETTER, _APART = 12, 15, 4.0, 400
_PLATE = (1.0, 1.0, 0.98, 0.8)
# A name may be this many times as long as the straight stretch that it is written on.
_OVERHANG = 1.2
# Only this many stretches are tried, the longest, which bounds the cost of drawing the map.
_MOST_TRIED = 250


class StreetName(UiPlugin):
    """Shows the name over the minimap."""

    def __init__(self, ui: GameUi) -> None:
        self._names: StreetNames | None = None
        self._shown, self._found, self._times = "", "", 0

    def load_level(self, world: World) -> None:
        self._names = StreetNames(world.level) if isinstance(world.level, Level) else None
        self._shown = ""

    def hud(self, rendered: RenderedFrame) -> Iterator[Text]:
        if not self._names:
            return
        x, y, _ = rendered.target.position.tolist()
        name = self._names.at(x, y)
        self._found, self._times = name, self._times + 1 if name == self._found else 1
        if self._times >= _STEADY or not self._shown:
            self._shown = name
        if self._shown:
            yield Text(self._shown, "bottom left", size=17)


class MapNames:
    """Writes as many names along their streets as the map has room for, longest street first."""

    def __init__(self, level: Level) -> None:
        self._level = level

    @cached_property
    def _labels(self) -> list[Label]:
        return StreetNames(self._level).labels()

    def draw(self, canvas: Canvas, origin: tuple[float, float], scale: float) -> None:
        """Draw the names on a map that has the level's origin at `origin`, and north up."""
        plates: list[shapely.Polygon] = []
        written = defaultdict[str, list[complex]](list)
        for text, start, end in islice(self._in_view(canvas, origin, scale), _MOST_TRIED):
            width, facing = canvas.measure(text, _SIZE), (end - start) / abs(end - start)
            if width > _OVERHANG * abs(end - start):
                continue
            spare = max(abs(end - start) - width, 0)
            for share in (0, -0.25, 0.25, -0.5, 0.5):
                at = (start + end) / 2 + share * spare * facing
                plate = rectangle(at, facing, width + _PLATE_HEIGHT, _PLATE_HEIGHT + 2)
                is_repeat = any(abs(at - other) < _APART for other in written[text])
                if not is_repeat and not np.any(shapely.intersects(plate, plates)):
                    plates.append(plate)
                    written[text].append(at)
                    a, b = (at + side * facing * (width / 2 - 3) for side in (-1, 1))
                    canvas.line((a.real, a.imag), (b.real, b.imag), _PLATE_HEIGHT, _PLATE)
                    turn = -cmath.phase(facing)
                    canvas.text(at.real, at.imag, text, _SIZE, style.DARK, align=MIDDLE, turn=turn)
                    break

    def _in_view(
        self, canvas: Canvas, origin: tuple[float, float], scale: float
    ) -> Iterator[tuple[str, complex, complex]]:
        """Yield each name with the left and right ends of what the canvas shows of its stretch."""
        window = _PLATE_HEIGHT, _PLATE_HEIGHT, canvas.width, canvas.height - _PLATE_HEIGHT
        for text, x, y, heading, length in self._labels:
            least = _LETTER * len(text) / _OVERHANG
            if length * scale < least:
                continue
            at = complex(origin[0] + x * scale, origin[1] - y * scale)
            half = cmath.rect(length * scale / 2, -heading)
            if abs(at - complex(*window[2:]) / 2) > abs(half) + math.hypot(*window[2:]) / 2:
                continue
            line = shapely.LineString([(end.real, end.imag) for end in (at - half, at + half)])
            if (seen := shapely.clip_by_rect(line, *window)).length >= least:
                left, right = sorted(shapely.get_coordinates(seen).tolist())
                yield text, complex(*left), complex(*right)
