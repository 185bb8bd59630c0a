"""Markers in the world: the beacon on a mission's goal, and security cameras' vision cones."""

import math

import numpy as np

from wingmirror.city.presentation import palette
from wingmirror.city.presentation.effects.decals import LIFT
from wingmirror.city.presentation.models.fittings import LAMP_TINT
from wingmirror.city.rules.buildings.security import SECURITY
from wingmirror.viewer.camera import Raycast
from wingmirror.viewer.render.instancing import tint_columns
from wingmirror.viewer.render.posing import PoseBatch
from wingmirror.viewer.render.quads import QuadBatch, quad_rows, ribbons

_HEIGHT, _RADIUS, _FENCE = 160.0, 3.0, 1.1
_TURN = np.linspace(0, math.tau, 33)
_RING = np.column_stack([np.cos(_TURN), np.sin(_TURN), 0 * _TURN])

_CONE_RANGE, _WEDGES = 45.0, 24
_FAN_ANGLES = np.linspace(-SECURITY.half_angle, SECURITY.half_angle, _WEDGES + 1)
_WAYS = np.column_stack([np.cos(_FAN_ANGLES), np.sin(_FAN_ANGLES)])
_BEAM_LENGTH = 2.2


def beacon(goal: np.ndarray, eye: np.ndarray, seconds: float, draw_distance: float) -> np.ndarray:
    """Return the quads of a column of light on the goal, and of a ring round its foot."""
    away = math.dist(goal, eye)
    # A goal beyond the draw distance is drawn nearer along the same line. Close up, the column is
    # fainter, so that it does not hide the goal.
    foot = (eye + (goal - eye) * min(0.75 * draw_distance / (away + 1e-9), 1))[None]
    strength = 0.8 * min(0.25 + away / 40, 1)
    column = ribbons(foot, np.add(foot, (0, 0, _HEIGHT)), eye, 0.9, 0.012)
    ring = goal + _RING * _RADIUS
    top = np.add(ring, (0, 0, _FENCE * (1 + 0.2 * math.sin(3 * seconds))))
    fence = np.stack([ring[:-1], top[:-1], top[1:], ring[1:]], axis=1)
    return np.concatenate(
        [
            quad_rows(column, palette.MARKER, (strength, 0, 0, strength), -0.7),
            quad_rows(fence, palette.MARKER, (0.75, 0, 0, 0.75)),
        ]
    )


class VisionCones:
    """Shows what each security camera watches, as a fan on the floor that walls cut short."""

    def __init__(self, raycast: Raycast) -> None:
        self._raycast = raycast
        # The fans are cached by the camera's position, since neither it nor the walls move.
        self._fans: dict[tuple[float, ...], np.ndarray] = {}

    def show(self, cameras: PoseBatch, quads: QuadBatch) -> None:
        lamps = cameras.rows[:, tint_columns(LAMP_TINT)]
        for i in np.flatnonzero((cameras.distances < _CONE_RANGE) & lamps.any(axis=1)):
            key = tuple(cameras.positions[i].tolist())
            if key not in self._fans:
                self._fans[key] = self._fan(cameras.positions[i], cameras.axes[i])
            fan = self._fans[key].copy()
            fan[:, 4, :3] = lamps[i]
            quads.add(fan)

    def _fan(self, place: np.ndarray, axes: np.ndarray) -> np.ndarray:
        def floor(x: float, y: float, z: float) -> tuple[float, float, float]:
            return x, y, z - self._raycast((x, y, z), (0.0, 0.0, -1.0), 30.0) + 1.5 * LIFT

        (x, y, z), ways = place.tolist(), _WAYS @ axes[:2]
        reach = [self._raycast((x, y, z), (a, b, c), SECURITY.sight) for a, b, c in ways.tolist()]
        rim = np.array([floor(*end) for end in (place + ways * (np.c_[reach] - 0.05)).tolist()])
        foot = np.broadcast_to(floor(x, y, z), rim[1:].shape)
        wedges = np.stack([foot, rim[:-1], rim[1:], foot], axis=1)
        # A short beam from the lens ties the fan to its camera.
        tips = place + (ways[[0, -1]] - (0, 0, 0.35)) * _BEAM_LENGTH
        beam = np.stack(
            [
                [place, *tips, place],
                [place, tips[0], tips[0] - (0, 0, 1), place],
                [place, tips[1], tips[1] - (0, 0, 1), place],
            ]
        )
        return np.concatenate(
            [quad_rows(wedges, 0, (0.1, 0.3, 0.3, 0.1)), quad_rows(beam, 0, (0.5, 0, 0, 0.5))]
        )
