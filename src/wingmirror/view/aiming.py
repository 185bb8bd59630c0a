"""Finds what is under the crosshair, among the bodies as they are drawn."""

from collections.abc import Sequence

import numpy as np

from wingmirror.client.frame import Frame
from wingmirror.engine import Kind
from wingmirror.view.camera import Clearance, View
from wingmirror.view.turning import axes_of

_FARTHEST = 200.0
# Metres from the eye. What is nearer is beside the player or behind them.
_NEAREST = 2.5


class Targets:
    def __init__(self, kinds: Sequence[Kind]) -> None:
        self._centres = np.array([kind.solid.bounds.centre for kind in kinds])
        self._halves = np.array([kind.solid.bounds.half for kind in kinds])

    def under_crosshair(
        self, frame: Frame, view: View, clearance: Clearance, ignore: Sequence[int]
    ) -> np.ndarray:
        (x, y, z), (east, north, up) = view.eye.tolist(), view.forward.tolist()
        reach = clearance((x, y, z), (east, north, up), _FARTHEST)
        axes = axes_of(frame.poses[:, 3:])
        starts = (axes @ (view.eye - frame.poses[:, :3])[..., None])[..., 0]
        starts -= self._centres[frame.kinds]
        along, halves = axes @ view.forward + 1e-12, self._halves[frame.kinds]
        middles, spans = -starts / along, halves / np.abs(along)
        enters, leaves = (middles - spans).max(axis=1), (middles + spans).min(axis=1)
        hit = (enters < leaves) & (enters > _NEAREST) & ~np.isin(frame.ids, ignore)
        # Halfway through, so that a shot from beside the eye hits it too.
        depths = (enters[hit] + leaves[hit]) / 2
        point: np.ndarray = view.eye + view.forward * depths.min(initial=reach)
        return point
