"""Other players' names, over their heads."""

from collections.abc import Mapping

import numpy as np

from wingmirror.client.client import Client
from wingmirror.client.frame import Frame
from wingmirror.view.camera import View
from wingmirror.view.scene import Scene
from wingmirror.view.screens import style
from wingmirror.view.screens.canvas import MIDDLE, Canvas
from wingmirror.view.screens.layers import Glass

# The nearest so many, within so many metres. More would hide the street.
_MOST, _RANGE = 12, 90.0
_OVERHEAD = (0.0, 0.0, 1.15)
_HEIGHT, _WIDEST = 22, 170


class Tags:
    def __init__(self, glass: Glass) -> None:
        self._glass = glass
        self.layers = [glass.layer() for _ in range(_MOST)]
        self._shown: dict[int, int] = {}

    def show(
        self, client: Client, frame: Frame, scene: Scene, view: View, names: Mapping[int, str]
    ) -> None:
        placed: dict[int, tuple[float, float]] = {}
        if names:
            rows = np.searchsorted(frame.ids, list(names)) % len(frame.ids)
            ids = frame.ids[rows].tolist()
            heads = frame.poses[rows, :3] + _OVERHEAD
            spots, seen = scene.project(heads)
            ways = heads - view.eye
            distances, eye = np.sqrt((ways**2).sum(axis=1)), tuple(view.eye.tolist())
            for index in np.argsort(distances).tolist():
                if len(placed) == _MOST or distances[index] > _RANGE:
                    break
                way = tuple(ways[index].tolist())
                if ids[index] not in names or ids[index] in placed:
                    # It is not in this frame, and the search found its neighbour.
                    continue
                if seen[index] and client.world.static_distance(eye, way, 1.0) == 1.0:
                    placed[ids[index]] = self._clear_of(placed, *spots[index].tolist())
        self._place(placed, names)

    def clear(self) -> None:
        self._place({}, {})

    def _clear_of(
        self, placed: dict[int, tuple[float, float]], right: float, up: float
    ) -> tuple[float, float]:
        """Stacks the names of players who are close together, as in one car."""
        x, y = (1 + right) / 2 * self._glass.width, (1 - up) / 2 * self._glass.height
        for other_x, other_y in sorted(placed.values(), key=lambda spot: -spot[1]):
            if abs(x - other_x) < _WIDEST / 2 and abs(y - other_y) < _HEIGHT:
                y = other_y - _HEIGHT - 2
        return x, y

    def _place(self, placed: dict[int, tuple[float, float]], names: Mapping[int, str]) -> None:
        """A player keeps their layer, so that the name is laid out only once."""
        for gone in self._shown.keys() - placed.keys():
            self.layers[self._shown.pop(gone)].clear()
        for character, spot in placed.items():
            if character not in self._shown:
                self._shown[character] = min(set(range(_MOST)) - set(self._shown.values()))
            layer = self.layers[self._shown[character]]
            layer.show(_draw_tag, names[character])
            layer.move(*spot)


def _draw_tag(canvas: Canvas, name: str) -> None:
    y = -_HEIGHT / 2
    wide = canvas.text(0, y, name, style.SMALL, style.FRIEND, bold=True, align=MIDDLE, most=_WIDEST)
    canvas.box(-wide / 2 - 9, -_HEIGHT, wide + 18, _HEIGHT, style.PLATE, _HEIGHT)
