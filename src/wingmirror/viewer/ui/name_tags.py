"""Draws other players' names over their heads."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from wingmirror.engine import Frame, Kind
from wingmirror.viewer.camera import CameraView, Raycast
from wingmirror.viewer.ui import style
from wingmirror.viewer.ui.canvas import MIDDLE, Canvas
from wingmirror.viewer.ui.layers import UiRoot

# Only this many of the nearest players get a tag, within this many metres. More would hide the
# scene.
_MAX_TAGS, _RANGE = 12, 90.0
# A tag is this many metres over its character's collider, and at least the second over its origin.
_HEADROOM, _LOWEST = 0.25, 1.15
_HEIGHT, _WIDEST = 22, 170

# Each player's name, position and kind, by the id of their character.
Players = Mapping[int, tuple[str, Sequence[float], Kind]]
# Given points (n, 3), it returns where each is drawn, from -1 to 1, and which are in view.
Projection = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class NameTags:
    def __init__(self, ui_root: UiRoot) -> None:
        self._ui_root = ui_root
        self._layers = [ui_root.layer() for _ in range(_MAX_TAGS)]
        self._chosen: dict[int, str] = {}
        self._offsets: list[tuple[float, float, float]] = []
        self._shown: dict[int, int] = {}

    def choose(self, view: CameraView, raycast: Raycast, players: Players) -> None:
        """Choose the nearest players who are in front of the camera and not behind a wall."""
        (x, y, z), forward, near = view.eye.tolist(), view.forward.tolist(), []
        for character, (name, at, kind) in players.items():
            bounds = kind.solid.bounds
            height = max(bounds.centre[2] + bounds.half[2] + _HEADROOM, _LOWEST)
            way = at[0] - x, at[1] - y, at[2] + height - z
            is_ahead = way[0] * forward[0] + way[1] * forward[1] > 0
            far = math.hypot(*way)
            if is_ahead and far < _RANGE and raycast((x, y, z), way, 1.0) == 1.0:
                near.append((far, character, name, height))
        near = sorted(near)[:_MAX_TAGS]
        self._chosen = {character: name for _, character, name, _ in near}
        self._offsets = [(0.0, 0.0, height) for *_, height in near]

    def show(self, frame: Frame, project: Projection) -> None:
        """Move the chosen players' tags to where this frame has drawn them."""
        placed: dict[int, tuple[float, float]] = {}
        if self._chosen:
            rows = frame.ids.searchsorted(list(self._chosen)) % len(frame.ids)
            spots, seen = project(frame.poses[rows, :3] + self._offsets)
            columns = self._chosen, frame.ids[rows].tolist(), spots.tolist(), seen.tolist()
            for character, found, spot, is_seen in zip(*columns, strict=True):
                if is_seen and found == character:
                    placed[character] = self._clear_of(placed, *spot)
        if placed or self._shown:
            self._place(placed)

    def _clear_of(
        self, placed: dict[int, tuple[float, float]], right: float, up: float
    ) -> tuple[float, float]:
        """Return a tag's place on screen, stacked above any tags that it would overlap."""
        x, y = (1 + right) / 2 * self._ui_root.width, (1 - up) / 2 * self._ui_root.height
        for other_x, other_y in sorted(placed.values(), key=lambda spot: -spot[1]):
            if abs(x - other_x) < _WIDEST / 2 and abs(y - other_y) < _HEIGHT:
                y = other_y - _HEIGHT - 2
        return x, y

    def _place(self, placed: dict[int, tuple[float, float]]) -> None:
        """Show the tags. Each player keeps the same layer, so that a name is laid out only once."""
        for gone in self._shown.keys() - placed.keys():
            self._layers[self._shown.pop(gone)].clear()
        for character, spot in placed.items():
            if character not in self._shown:
                self._shown[character] = min(set(range(_MAX_TAGS)) - set(self._shown.values()))
            layer = self._layers[self._shown[character]]
            layer.show(_draw_tag, self._chosen[character])
            layer.move(*spot)


def _draw_tag(canvas: Canvas, name: str) -> None:
    y = -_HEIGHT / 2
    wide = canvas.text(
        0, y, name, style.SMALL, style.FRIEND, bold=True, align=MIDDLE, max_width=_WIDEST
    )
    canvas.box(-wide / 2 - 9, -_HEIGHT, wide + 18, _HEIGHT, style.PLATE, _HEIGHT)
