"""Draws traffic lights: their poles as scenery, and in each frame the lamps that are lit."""

import numpy as np

from wingmirror.city.presentation import palette
from wingmirror.city.presentation.scenery.static_mesh import StaticMesh, boxes
from wingmirror.level import Level
from wingmirror.level.format import POLE_HEIGHT, POLE_WIDTH
from wingmirror.level.ground import ground_height
from wingmirror.level.signals import Aspect, SignalTimes
from wingmirror.viewer.render.quads import quad_rows, rectangles

# The head's depth, width and height, and a lamp's diameter, in metres.
_HEAD, _LAMP = (0.3, 0.46, 1.25), 0.3
# By aspect: the height of the lamp's middle above the ground, and its colour.
_HEIGHTS = POLE_HEIGHT - _HEAD[2] + np.array([0.24, 0.625, 1.01])
_COLOURS = np.array([palette.GO_LAMP, palette.AMBER_LAMP, palette.STOP_LAMP])
# Lamps are lit within this many metres of the eye.
_RANGE = 250.0


def _poses(level: Level) -> tuple[np.ndarray, np.ndarray]:
    """Return the foot of each light's pole, and the direction that the light faces."""
    at = np.reshape([signal.at for signal in level.signals], (-1, 2))
    headings = np.array([signal.heading for signal in level.signals])
    feet = np.column_stack([at, ground_height(level.terrain, at[:, 0], at[:, 1])])
    return feet, np.column_stack([np.cos(headings), np.sin(headings), np.zeros(len(at))])


def add_poles(mesh: StaticMesh, level: Level) -> None:
    """Add the poles and the heads, with every lamp dark."""
    feet, facing = _poses(level)
    along, below_head = facing[:, :2], POLE_HEIGHT - _HEAD[2]
    mesh.add_solids(boxes(feet, along, (POLE_WIDTH, POLE_WIDTH, below_head)), palette.STEEL)
    mesh.add_solids(boxes(np.add(feet, (0, 0, below_head)), along, _HEAD), palette.RUBBER)
    for aspect in Aspect:
        lenses = feet + facing * _HEAD[0] / 2 + (0, 0, _HEIGHTS[aspect] - 0.4 * _LAMP)
        mesh.add_solids(
            boxes(lenses, along, (0.02, 0.8 * _LAMP, 0.8 * _LAMP)), _COLOURS[aspect] / 25
        )


class LitLamps:
    """The lamps of a level's traffic lights."""

    def __init__(self, level: Level) -> None:
        self._times = SignalTimes(level.signals)
        feet, self._facing = _poses(level)
        self._fronts = feet + self._facing * (_HEAD[0] / 2 + 0.05)
        up = np.broadcast_to((0.0, 0.0, 1.0), feet.shape)
        self._halves = np.stack([np.cross(up, self._facing), up], axis=1) * 0.75 * _LAMP

    def __bool__(self) -> bool:
        return bool(self._times)

    def quads(self, tick: int, eye: np.ndarray) -> np.ndarray:
        """Return the rows, for a `QuadBatch`, of the lamps that are lit and face the eye."""
        offsets = eye - self._fronts
        distances = np.sqrt((offsets * offsets).sum(axis=1))
        seen = np.flatnonzero((distances < _RANGE) & ((offsets * self._facing).sum(axis=1) > 0))
        aspects = self._times.aspects(tick)[seen]
        middles = self._fronts[seen]
        middles[:, 2] += _HEIGHTS[aspects]
        # A far lamp glows larger, or it would be under a pixel when a driver must brake for it.
        halves = self._halves[seen] * np.maximum(distances[seen] / 45, 1)[:, None, None]
        return quad_rows(rectangles(middles, halves), 1.5 * _COLOURS[aspects], 1.0, 0.55)
