"""Draws a frame's entities: it culls them, has each category posed, and picks levels of detail."""

from collections.abc import Callable, Container, Mapping

import numpy as np
import shapely
from panda3d.core import NodePath

from wingmirror.city.game import CITY
from wingmirror.city.presentation.animation import fittings
from wingmirror.city.presentation.animation.figures import FigurePoser
from wingmirror.city.presentation.animation.vehicles import VehiclePoser
from wingmirror.city.presentation.model_registry import ModelCategory, model_for
from wingmirror.city.presentation.street_furniture import StandingPieces, pose_loose_pieces
from wingmirror.engine import Frame, World
from wingmirror.level import Level
from wingmirror.level.shapes import polygons_of
from wingmirror.vectors import Vec
from wingmirror.viewer.camera import CameraView, Raycast
from wingmirror.viewer.declared_looks import RANGE, SHRINK_SHARE, VIEW_MARGIN
from wingmirror.viewer.plugins import Highlighter
from wingmirror.viewer.render.instancing import HIGHLIGHT, INDOORS, SCALE, ModelBatches, blank_rows
from wingmirror.viewer.render.posing import AnimationMemory, PoseBatch
from wingmirror.viewer.render.shaders import DETAIL_RANGE

# The city's small fixed entities, which are mostly indoors, have a much shorter range.
_SMALL_RADIUS, _SMALL_RANGE = 0.9, 80.0
# A person nearer to the eye than this many metres is hidden, or they would fill the view.
_IN_THE_WAY = 1.15

_UNSEEN = ModelCategory.UNSEEN.value


class EntityRenderer:
    def __init__(
        self, root: NodePath, world: World, raycast: Raycast, wanted: Container[int] | None = None
    ) -> None:
        """Draw those of the `wanted` kinds, given by index, for which the city has a model."""
        kinds, level = world.game.kinds, world.level
        looks = {
            number: look
            for number, kind in enumerate(kinds)
            if (wanted is None or number in wanted) and (look := model_for(kind))
        }
        # The indices of the kinds that it draws.
        self.kinds = set(looks)
        self._categories = np.full(len(kinds), _UNSEEN)
        self._categories[list(looks)] = [category for category, _ in looks.values()]
        self._model_numbers = np.zeros(len(kinds), np.intp)
        self._model_numbers[list(looks)] = range(len(looks))
        is_small = [k.fixed and k.solid.radius < _SMALL_RADIUS and k in CITY.kinds for k in kinds]
        self._draw_distances = np.where(is_small, _SMALL_RANGE, RANGE)
        self.vehicles = VehiclePoser(kinds, raycast)
        self.figures = FigurePoser(kinds)
        self._posers: dict[ModelCategory, Callable[[PoseBatch], None]] = {
            ModelCategory.PLAIN: lambda _: None,
            ModelCategory.VEHICLE: self.vehicles.pose,
            ModelCategory.FIGURE: self.figures.pose,
            ModelCategory.PIECE: pose_loose_pieces,
            ModelCategory.DOOR: fittings.pose_doors,
            ModelCategory.CAMERA: fittings.pose_cameras,
            ModelCategory.CONTAINER: fittings.pose_containers,
            ModelCategory.PILE: fittings.pose_piles,
            ModelCategory.ROCKET: lambda _: None,
        }
        self._batches = ModelBatches(root, [model for _, model in looks.values()])
        pieces, buildings = (
            (level.pieces, level.buildings) if isinstance(level, Level) else ((), ())
        )
        self._standing_pieces = StandingPieces(root, pieces, world.ground_z)
        self._memory = AnimationMemory()
        self._rooms = shapely.union_all(polygons_of([b for b in buildings if b.hollow]))
        shapely.prepare(self._rooms)

    def show_each(self) -> None:
        """Draw one instance of every model until the next update, to warm up the driver."""
        self._batches.show_each()

    def update(
        self,
        frame: Frame,
        view: CameraView,
        half_angle: float,
        focus: np.ndarray,
        seconds: float,
        highlighter: Highlighter | None,
        hidden: int = -1,
        steps: Mapping[int, Vec] | None = None,
    ) -> dict[ModelCategory, PoseBatch]:
        """Pose and draw the entities in view and in range of `focus`, and return them by category.

        `half_angle` is the angle from the centre of the view to its corners, and `hidden` is the id
        of an entity to leave out. Those on moving floors have made the `steps` over them.
        """
        self._memory.begin(frame, seconds, steps or {})
        positions, categories = frame.poses[:, :3], self._categories[frame.kinds]
        loose = frame.fields_of(np.flatnonzero(categories == ModelCategory.PIECE.value))("piece")
        self._standing_pieces.update(view, half_angle, loose.astype(np.intp))

        left = 1 - np.hypot(*(positions[:, :2] - focus[:2]).T) / self._draw_distances[frame.kinds]
        scales = np.minimum(left / SHRINK_SHARE, 1)
        distances, shown = view.cull(positions, half_angle, VIEW_MARGIN)
        shown &= (scales > 0) & (
            (distances > _IN_THE_WAY) | (categories != ModelCategory.FIGURE.value)
        )
        if hidden >= 0:
            shown &= frame.ids != hidden
        batches = {}
        categories = np.where(shown, categories, _UNSEEN)
        for number, count in enumerate(np.bincount(categories).tolist()[:_UNSEEN]):
            if count:
                category, indices = ModelCategory(number), np.flatnonzero(categories == number)
                batch = batches[category] = PoseBatch(
                    frame, indices, distances[indices], self._memory
                )
                self._posers[category](batch)
                self._set_scale_and_lighting(batch, scales[indices])
                batch.save()

        rows = np.concatenate([blank_rows(0), *(batch.rows for batch in batches.values())])
        indices = np.concatenate([frame.ids[:0], *(batch.indices for batch in batches.values())])
        distances = distances[indices]
        if highlighter is not None:
            rows[:, HIGHLIGHT] = highlighter(frame, indices)
        models = self._model_numbers[frame.kinds[indices]]
        self._batches.show(rows, models, distances, distances > DETAIL_RANGE)
        return batches

    def _set_scale_and_lighting(self, batch: PoseBatch, scales: np.ndarray) -> None:
        """Set each instance's scale, and whether indoor lighting applies to it."""
        batch.rows[:, SCALE] = scales
        near = batch.distances < DETAIL_RANGE
        batch.rows[near, INDOORS] = shapely.contains_xy(self._rooms, *batch.positions[near, :2].T)
