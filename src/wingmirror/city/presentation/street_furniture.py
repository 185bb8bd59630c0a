"""Draws the level's street furniture and trees.

A piece that still stands is not an entity, so it is drawn from the level. Once it is knocked loose
it is hidden here, and drawn as an entity.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from panda3d.core import NodePath

from wingmirror.city.presentation import palette
from wingmirror.city.presentation.models.pieces import CROWN_TURN, CROWNS, piece_model
from wingmirror.city.rules.pieces import PIECE_SIZES
from wingmirror.level.format import Piece
from wingmirror.viewer.camera import CameraView
from wingmirror.viewer.render.instancing import (
    FIRST_ANGLE,
    OPTIONS,
    POSITION,
    ROTATION,
    ModelBatches,
    blank_rows,
    tint_columns,
)
from wingmirror.viewer.render.posing import PoseBatch, pick
from wingmirror.viewer.render.rotations import about_z

# In metres: the draw distance of small pieces, that of trees, and the range of trees' full detail.
_RANGE, _TREE_RANGE, _TREE_DETAIL = 220.0, 520.0, 90.0
# Pieces are culled again only when the eye has moved this far or turned this much. The culling
# leaves a margin for both.
_STEP, _TURN = 4.0, math.radians(9)
# A piece within this many metres of the view may cast its shadow into it.
_MARGIN = 12.0


def _set_crowns(rows: np.ndarray, numbers: np.ndarray) -> None:
    """Choose each tree's crown from its number in the level, so that it keeps it as an entity."""
    mixed = numbers.astype(np.int64) * 2654435761 >> 12
    rows[:, OPTIONS] = 1 << mixed % CROWNS
    rows[:, FIRST_ANGLE + CROWN_TURN] = mixed % 7
    rows[:, tint_columns(1)] = pick(palette.LEAVES, mixed // CROWNS)


def pose_loose_pieces(batch: PoseBatch) -> None:
    _set_crowns(batch.rows, batch.field("piece"))


class StandingPieces:
    def __init__(
        self, root: NodePath, pieces: Sequence[Piece], ground_z: Callable[[float, float], float]
    ) -> None:
        names = sorted({piece.kind for piece in pieces})
        self._batches = ModelBatches(root, [piece_model(name) for name in names])
        self._model_numbers = np.array([names.index(piece.kind) for piece in pieces], np.intp)
        self._draw_distances = np.array(
            [_TREE_RANGE if p.kind == "tree" else _RANGE for p in pieces]
        )
        self._positions = np.reshape(
            [(*p.at, ground_z(*p.at) + PIECE_SIZES[p.kind].height / 2) for p in pieces], (-1, 3)
        )
        self._rows = blank_rows(len(pieces))
        self._rows[:, POSITION] = self._positions
        self._rows[:, ROTATION] = about_z([piece.heading for piece in pieces])
        _set_crowns(self._rows, np.arange(len(pieces)))
        self._chosen_for: tuple[CameraView, float, list[int]] | None = None

    def update(self, view: CameraView, half_angle: float, loose: np.ndarray) -> None:
        """Draw the pieces in view, except those whose numbers are in `loose`.

        `half_angle` is the angle from the centre of the view to its corners.
        """
        if self._chosen_for is not None:
            last, widest, was_loose = self._chosen_for
            turned = math.acos(min(last.forward @ view.forward, 1.0))
            moved = math.dist(last.eye, view.eye)
            if moved < _STEP and half_angle + turned < widest and was_loose == loose.tolist():
                return
        self._chosen_for = view, half_angle + _TURN, loose.tolist()
        distances, shown = view.cull(self._positions, half_angle + _TURN, _MARGIN + _STEP)
        shown &= distances < self._draw_distances
        shown[loose[(loose >= 0) & (loose < len(shown))]] = False
        distances = distances[shown]
        self._batches.show(
            self._rows[shown], self._model_numbers[shown], distances, distances > _TREE_DETAIL
        )
