"""Chooses which entities and planted pieces to draw, and in how much detail."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from panda3d.core import NodePath

from wingmirror.client.frame import Frame
from wingmirror.engine import Kind
from wingmirror.game.builds import BUILDS
from wingmirror.game.people import Person
from wingmirror.game.piece_sizes import PIECE_SIZES
from wingmirror.game.pieces import PIECE_KINDS
from wingmirror.game.vehicles import Vehicle
from wingmirror.level.format import Piece
from wingmirror.view.batches import POSITION, ROTATION, SCALE, Batch, blank_rows
from wingmirror.view.camera import View
from wingmirror.view.models.figures import dog_design, person_design
from wingmirror.view.models.model import Design
from wingmirror.view.models.pieces import piece_design
from wingmirror.view.models.solids import solid_design
from wingmirror.view.models.vehicles import vehicle_design
from wingmirror.view.posing import Poser
from wingmirror.view.shaders import DETAIL_RANGE

# A client knows of nothing beyond 200 m, so things dwindle away before that instead of popping.
_DWINDLE = (160.0, 192.0)
# Anything this near the edge of the view may reach into it, or throw a shadow that does.
_VIEW_MARGIN = 8.0


def _model_name(kind: Kind) -> str:
    """Empty if there is no model: another game's own "car" or "post" is not the city's."""
    if issubclass(kind.cls, Vehicle | Person) or kind is PIECE_KINDS.get(kind.name):
        return kind.name
    return ""


def _design(name: str, kind: Kind) -> Design:
    if name in BUILDS:
        return vehicle_design(BUILDS[name])
    if name == "person":
        return person_design()
    if name == "dog":
        return dog_design()
    return piece_design(name) if name in PIECE_SIZES else solid_design(kind)


class Entities:
    def __init__(
        self,
        root: NodePath,
        kinds: Sequence[Kind],
        pieces: Sequence[Piece],
        ground_z: Callable[[float, float], float],
    ) -> None:
        # A level's pieces are drawn even in a game that cannot knock them loose.
        kinds = [*kinds, *(kind for kind in PIECE_KINDS.values() if kind not in kinds)]
        names = [_model_name(kind) for kind in kinds]
        self._poser = Poser(names)
        self._is_piece = np.array([name in PIECE_SIZES for name in names])

        self._batches: list[Batch] = []
        # For each kind, the index of its near batch and of its far one.
        self._batch_of = np.empty((len(names), 2), np.intp)
        for number, (name, kind) in enumerate(zip(names, kinds, strict=True)):
            design, first = _design(name, kind), len(self._batches)
            self._batches.append(Batch(root, design, near=True))
            if design.far:
                self._batches.append(Batch(root, design, near=False))
            self._batch_of[number] = first, len(self._batches) - 1

        self._planted_kinds = np.array([names.index(piece.kind) for piece in pieces], np.intp)
        self._planted = blank_rows(len(pieces))
        for row, piece in zip(self._planted, pieces, strict=True):
            row[POSITION] = *piece.at, ground_z(*piece.at) + PIECE_SIZES[piece.kind].height / 2
            row[ROTATION] = 0, 0, math.sin(piece.heading / 2), math.cos(piece.heading / 2)

    def update(
        self, frame: Frame, view: View, aspect: float, player: np.ndarray, seconds: float
    ) -> None:
        planted = self._still_planted(frame, player)
        rows = np.concatenate([self._poser.rows(frame, seconds), self._planted[planted]])
        kinds = np.concatenate([frame.kinds, self._planted_kinds[planted]])

        rows[:, SCALE] = np.interp(np.hypot(*(rows[:, :2] - player[:2]).T), _DWINDLE, (1, 0))
        rays = rows[:, POSITION] - view.eye
        ranges = np.linalg.norm(rays, axis=1)
        shown = np.flatnonzero((rows[:, SCALE] > 0) & _in_cone(rays, ranges, view, aspect))

        batches = self._batch_of[kinds[shown], (ranges[shown] > DETAIL_RANGE).astype(np.intp)]
        # Nearest first within a batch, so that hidden pixels fail the depth test early.
        ordered = rows[shown[np.lexsort((ranges[shown], batches))]]
        ends = np.cumsum(np.bincount(batches, minlength=len(self._batches))).tolist()
        for batch, start, end in zip(self._batches, [0, *ends], ends, strict=False):
            batch.show(ordered[start:end])

    def _still_planted(self, frame: Frame, player: np.ndarray) -> np.ndarray:
        """The indices of the nearby pieces that no entity stands for."""
        standing = np.hypot(*(self._planted[:, :2] - player[:2]).T) < _DWINDLE[1]
        loose = frame.field("piece")[self._is_piece[frame.kinds]].astype(np.intp)
        standing[loose[(loose >= 0) & (loose < len(standing))]] = False
        return np.flatnonzero(standing)


def _in_cone(rays: np.ndarray, ranges: np.ndarray, view: View, aspect: float) -> np.ndarray:
    """Which points are in, or near, the cone through the corners of the view."""
    corner = math.atan(math.tan(view.field_of_view / 2) * math.hypot(1, aspect))
    ahead = rays @ view.forward
    aside = np.sqrt(np.maximum(ranges**2 - ahead**2, 0))
    inside: np.ndarray = aside * math.cos(corner) - ahead * math.sin(corner) < _VIEW_MARGIN
    return inside
