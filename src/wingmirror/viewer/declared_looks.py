"""Draws the models and shapes that a game declares, and the colliders of whatever is left."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from math import hypot
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from panda3d.core import NodePath

from wingmirror.engine import Frame, Game, Geometry, Kind
from wingmirror.gltf.reader import read_gltf
from wingmirror.presentation import Clip, DrawnEntity, Model, Shape, Slide, Turn
from wingmirror.presentation.checks import check_colour, check_number, require
from wingmirror.presentation.declaration import presentation_of
from wingmirror.presentation.models import Amount, Look, Tint, pieces_of
from wingmirror.vectors import NO_TURN, ZERO, Vec
from wingmirror.viewer.plugins import SceneFrame, ScenePlugin, Stage
from wingmirror.viewer.render import instancing, models
from wingmirror.viewer.render.colours import from_srgb
from wingmirror.viewer.render.gltf_level import add_geometry
from wingmirror.viewer.render.gltf_model import GltfModel
from wingmirror.viewer.render.lighting import add_sky
from wingmirror.viewer.render.rotations import axes_of
from wingmirror.viewer.render.skeleton import Animator, NodeMotion, WheelNodes

# A client knows of nothing beyond 200 m. To avoid popping, entities shrink to nothing over the last
# sixth of this range.
RANGE, SHRINK_SHARE = 192.0, 1 / 6
# An entity within this many metres of the view may cast a shadow into it.
VIEW_MARGIN = 8.0
# The speed (m/s) is a field as far as a model is concerned.
_SPEED = "speed"


def check_files(game: Game) -> None:
    """Read every model and texture, so that a bad file is reported before a window opens."""
    presentation, level = presentation_of(game), game.level
    if presentation.level is None and isinstance(level, Geometry) and level.gltf is not None:
        level.gltf.check_images()
    for look in (*presentation.models.values(), presentation.level, presentation.scenery):
        for piece in pieces_of(look):
            if isinstance(piece, Model):
                read_gltf(Path(piece.file)).check_images()


class _Copies:
    """The entities of one kind that are drawn in a frame, or with no kind one piece of scenery."""

    def __init__(
        self,
        kind: Kind | None,
        frame: Frame,
        indices: np.ndarray,
        scales: np.ndarray,
        highlights: np.ndarray | None = None,
        steps: Mapping[int, Vec] | None = None,
    ) -> None:
        self._kind, self._frame, self._indices = kind, frame, indices
        self.scales, self.highlights, self.steps = scales, highlights, steps
        self.ids = frame.ids[indices] if kind else indices
        self.poses = frame.poses[indices] if kind else np.array([(*ZERO, *NO_TURN)])

    @cached_property
    def entities(self) -> Sequence[DrawnEntity | None]:
        if self._kind is None:
            return [None]
        return [DrawnEntity(self._kind, self._frame, each) for each in self._indices.tolist()]

    def amounts(self, amount: Amount) -> np.ndarray:
        if not isinstance(amount, str):
            values = [amount(each) for each in self.entities]
            for value in values:
                check_number(f"the result of {_name_of(amount)}", value)
            return np.array(values, float)
        if amount == _SPEED and self._kind and _SPEED not in self._kind.replicated:
            return self._frame.speeds.take(self._indices)
        return self._frame.fields_of(self._indices)(amount)

    def tints(self, tint: Tint) -> np.ndarray:
        """Return each one's tint in linear light."""
        colours = [tint(each) if callable(tint) else tint for each in self.entities]
        for colour in colours if callable(tint) else ():
            check_colour(f"the result of {_name_of(tint)}", colour)
        return np.reshape([from_srgb(each) for each in colours], (-1, 3))


def _name_of(function: object) -> str:
    code = getattr(function, "__code__", None)
    where = f" in {Path(code.co_filename).name}, line {code.co_firstlineno}," if code else ""
    return f"the function{where}"


class _Drawer(Protocol):
    # The radius about the origin that holds what it draws.
    radius: float

    def show(self, copies: _Copies, dt: float) -> None: ...


class _MeshDrawer:
    """Draws a mesh that was built in code, some of which may take a tint."""

    def __init__(
        self, root: NodePath, mesh: models.MeshBuilder, radius: float, tint: Tint | None = None
    ) -> None:
        self.radius, self._tint = radius, tint
        self._batches = instancing.ModelBatches(root, [models.Model(0.0, mesh)])

    def show(self, copies: _Copies, dt: float) -> None:
        rows = instancing.blank_rows(len(copies.poses))
        rows[:, instancing.POSITION], rows[:, instancing.ROTATION] = np.hsplit(copies.poses, [3])
        rows[:, instancing.SCALE] = copies.scales
        if self._tint is not None:
            rows[:, instancing.tint_columns(1)] = copies.tints(self._tint)
        if copies.highlights is not None:
            rows[:, instancing.HIGHLIGHT] = copies.highlights
        zeros = np.zeros(len(rows), np.intp)
        self._batches.show(rows, zeros, zeros, zeros)


class _ModelDrawer:
    """Draws a glTF model, moving its nodes and playing its animations as it declares."""

    def __init__(self, root: NodePath, declared: Model, kind: Kind | None) -> None:
        self._declared = declared
        self._model = model = GltfModel(
            root,
            Path(declared.file),
            scale=declared.scale,
            offset=declared.offset or ZERO,
            heading=declared.heading,
            moving=[*declared.wheels, *declared.nodes],
            tinted=declared.tinted,
        )
        # The model is raised by this much along the entity's own z, to stand where its kind does.
        is_stood = declared.offset is None
        self._lift = -kind.stand_height - float(model.low[2]) if kind and is_stood else 0.0
        self.radius = model.radius + abs(self._lift)
        self._wheels = WheelNodes(model, declared.wheels) if declared.wheels else None
        self._animator = None if declared.animation is None else Animator(model.skeleton)
        # A wrong name is reported now, and not in play when the first of its kind appears.
        if not callable(declared.animation) and (clip := _clip(declared.animation, None)):
            model.skeleton.length(clip.name)

    def show(self, copies: _Copies, dt: float) -> None:
        declared, playing = self._declared, None
        motions = {name: _motion(each, copies) for name, each in declared.nodes.items()}
        if self._wheels is not None:
            steering = copies.amounts(declared.steering) if declared.steering else 0 * copies.scales
            motions = (
                self._wheels.motions(copies.ids, copies.poses, steering, copies.steps) | motions
            )
        if self._animator is not None:
            clips = [_clip(declared.animation, each) for each in copies.entities]
            playing = self._animator.advance(
                copies.ids,
                [clip.name if clip else None for clip in clips],
                dt,
                speeds=[clip.speed if clip else 1.0 for clip in clips],
                loops=[clip.loops if clip else True for clip in clips],
            )
        tints = None if declared.tint is None else copies.tints(declared.tint)
        poses = copies.poses.copy()
        poses[:, :3] += axes_of(poses[:, 3:])[:, 2] * (self._lift * copies.scales[:, None])
        self._model.show(
            poses,
            scales=copies.scales,
            tints=tints,
            highlights=copies.highlights,
            motions=motions,
            playing=playing,
        )


def _motion(declared: Any, copies: _Copies) -> NodeMotion:
    amounts = copies.amounts(declared.amount)
    if isinstance(declared, Turn):
        axis, halves = np.divide(declared.axis, hypot(*declared.axis)), amounts * declared.scale / 2
        return NodeMotion(turn=np.column_stack([np.outer(np.sin(halves), axis), np.cos(halves)]))
    if isinstance(declared, Slide):
        return NodeMotion(shift=np.outer(amounts, declared.along))
    return NodeMotion(scale=(amounts != 0).astype(float))


def _clip(animation: str | Clip | Callable[[Any], object] | None, entity: object) -> Clip | None:
    chosen = animation(entity) if callable(animation) else animation
    if isinstance(chosen, Clip | None):
        return chosen
    fix = "return the name of an animation, a Clip or None"
    require(isinstance(chosen, str), f"the result of {_name_of(animation)}", chosen, fix)
    return Clip(str(chosen))


def _drawers(root: NodePath, look: Look, kind: Kind | None) -> list[_Drawer]:
    """Return what draws a look: one for each model, and for each way of colouring its shapes."""
    pieces = pieces_of(look)
    drawers: list[_Drawer] = [_ModelDrawer(root, p, kind) for p in pieces if isinstance(p, Model)]
    groups: dict[Any, list[Shape]] = {}
    for piece in pieces:
        if isinstance(piece, Shape):
            groups.setdefault(piece.colour if callable(piece.colour) else None, []).append(piece)
    for tint, shapes in groups.items():
        mesh = models.MeshBuilder()
        for shape in shapes:
            if callable(shape.colour):
                mesh.collider(models.MeshPart(tint=1), shape.part)
            else:
                mesh.collider(models.MeshPart(from_srgb(shape.colour)), shape.part)
        radius = max(np.linalg.norm(s.part.centre) + np.linalg.norm(s.part.half) for s in shapes)
        drawers.append(_MeshDrawer(root, mesh, float(radius), tint))
    return drawers


class _Looks(ScenePlugin):
    """Draws the entities of some kinds that are in view, and some scenery."""

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self._of_kinds: dict[int, list[_Drawer]] = {}
        self._scenery: list[_Drawer] = []
        self._seconds = 0.0

    def update(self, shot: SceneFrame) -> None:
        frame, dt, self._seconds = shot.frame, max(shot.seconds - self._seconds, 0.0), shot.seconds
        for drawer in self._scenery:
            drawer.show(_Copies(None, frame, np.zeros(1, np.intp), np.ones(1)), dt)
        for number, drawers in self._of_kinds.items():
            indices = np.flatnonzero((frame.kinds == number) & (frame.ids != shot.hidden))
            positions, radius = frame.poses[indices, :3], max(each.radius for each in drawers)
            left = 1 - np.hypot(*(positions[:, :2] - shot.focus[:2]).T) / RANGE
            shown = shot.view.cull(positions, shot.half_angle, VIEW_MARGIN + radius)[1] & (left > 0)
            indices, scales = indices[shown], np.minimum(left[shown] / SHRINK_SHARE, 1)
            highlights = None if shot.highlighter is None else shot.highlighter(frame, indices)
            kind = self.stage.world.game.kinds[number]
            copies = _Copies(kind, frame, indices, scales, highlights, shot.steps)
            for drawer in drawers:
                drawer.show(copies, dt)


class DeclaredLooks(_Looks):
    """Draws what the presentation declares."""

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        presentation, game = stage.presentation, stage.world.game
        for name, look in presentation.models.items():
            stage.undrawn_kinds.discard(number := game.kind_numbers[name])
            if drawers := _drawers(stage.root, look, game.kind(name)):
                self._of_kinds[number] = drawers
        for look in (presentation.level, presentation.scenery):
            self._scenery += _drawers(stage.root, look, None)
        if presentation.level is not None:
            stage.is_level_drawn = True
            add_sky(stage.root).set_bin("fixed", 0)


class PlainLooks(_Looks):
    """Draws the level's geometry and the kinds' colliders, where nothing else has been drawn."""

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        game = stage.world.game
        for number in sorted(stage.undrawn_kinds):
            if not (kind := game.kinds[number]).solid.sensor:
                mesh = models.collider_mesh(kind, number)
                self._of_kinds[number] = [_MeshDrawer(stage.root, mesh, kind.solid.radius)]
        if not stage.is_level_drawn:
            add_geometry(stage.root, game.levels.geometry(stage.world.level))
            add_sky(stage.root).set_bin("fixed", 0)
