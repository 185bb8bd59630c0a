"""The nodes of a glTF model that move, and their matrices for many instances at once.

A node moves if it is animated, is a skin's joint, or follows a wheel or a field. Each has a *slot*.
Any other node is fixed to the nearest slot above it, or to slot 0, which is the model itself. A
*bone* is what the shader moves vertices by: a slot's matrix, times a skin's inverse bind matrix.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import tau
from typing import NamedTuple, Protocol

import numpy as np

from wingmirror.gltf.keyframes import blended, frames_of, length_of
from wingmirror.gltf.limits import MAX_BONES, GltfError, check_limit, quoted
from wingmirror.gltf.scene import Gltf, Part
from wingmirror.gltf.source import blaming
from wingmirror.gltf.transforms import UNMOVED, matrices_of, rotation_matrices
from wingmirror.vectors import Vec
from wingmirror.viewer.render.rotations import about_z, axes_of, compose

# Seconds in which one animation gives way to the next.
_FADE = 0.2
# Metres. An instance that has gone further than this in one frame was teleported.
_TELEPORT = 10.0


class NodeMotion(NamedTuple):
    """How a node is moved about its own origin in each instance, in the entity's axes.

    If its parent is turned, those axes turn with it. A scale of 0 hides it.
    """

    turn: np.ndarray | None = None
    shift: np.ndarray | None = None
    scale: np.ndarray | None = None


class BoundPart(NamedTuple):
    part: Part
    # This moves its vertices into the space that its bones act on.
    matrix: np.ndarray
    triangles: np.ndarray
    # Four bones, for all vertices or for each. With no weights, only the first counts.
    bones: np.ndarray
    weights: np.ndarray | None


def no_such(noun: str, name: object, names: Iterable[str]) -> GltfError:
    known = [quoted(each) for each in dict.fromkeys(names) if each]
    listed = ", ".join(known[:20]) + ", ..." * (len(known) > 20)
    return GltfError(f"has no {noun} {name!r}: " + (f"use one of {listed}" if known else "add one"))


class Skeleton:
    def __init__(self, gltf: Gltf, axes: np.ndarray, moving: Collection[str]) -> None:
        """`axes` takes glTF's axes to the entity's. Raises `GltfError`."""
        self._gltf, self._axes, nodes = gltf, axes, gltf.nodes
        self._numbers = {node.name: i for i, node in reversed(list(enumerate(nodes)))}
        skins = {id(skin): skin for i in gltf.drawn if (skin := nodes[i].skin)}
        moved = {track.node for tracks in gltf.animations.values() for track in tracks}
        moved.update(map(self._number, moving), *(skin.nodes.tolist() for skin in skins.values()))
        self.bone_count = 1 + len(moved) + sum(len(skin.nodes) for skin in skins.values())
        check_limit(len(moved), MAX_BONES, "nodes that move")
        check_limit(self.bone_count - len(moved) - 1, 4 * MAX_BONES, "joints in all its skins")

        # For each node, and last for the model: its slot, and its matrix within that slot.
        self._slots = np.zeros(len(nodes) + 1, np.intp)
        self._within = np.tile(axes, (len(nodes) + 1, 1, 1))
        slotted = [-1]
        for i in sorted(range(len(nodes)), key=lambda i: nodes[i].depth):
            if i in moved:
                self._slots[i], self._within[i] = len(slotted), np.eye(4)
                slotted.append(i)
            else:
                self._slots[i] = self._slots[nodes[i].parent]
                self._within[i] = self._within[nodes[i].parent] @ nodes[i].local_matrix
        parents = [-1, *(nodes[i].parent for i in slotted[1:])]
        self._parents, self._in_parents = self._slots[parents], self._within[parents]
        depths = np.array([-1, *(nodes[i].depth for i in slotted[1:])])
        self._generations = [np.flatnonzero(depths == depth) for depth in np.unique(depths)[1:]]
        # Each slot's translation, rotation and scale when nothing moves it.
        self.rest = np.array([UNMOVED, *(nodes[i].local for i in slotted[1:])])
        self._rest_matrices = matrices_of(self.rest)
        self._moving = {name: self._frame_of(self._number(name)) for name in moving}

        self._first_joints, bone_slots = {}, list(range(len(slotted)))
        for key, skin in skins.items():
            self._first_joints[key] = len(bone_slots)
            bone_slots += self._slots[skin.nodes].tolist()
        self._joint_slots = np.array(bone_slots[len(slotted) :], np.intp)
        self._binds = np.concatenate(
            [np.zeros((0, 4, 4)), *(s.inverse_binds for s in skins.values())]
        )
        # The length of each animation, in seconds.
        self.animations = {name: length_of(tracks) for name, tracks in gltf.animations.items()}
        self._frames: dict[str, np.ndarray] = {}
        self._at_rest = self._bones(self._rest_matrices[None])

    def _number(self, name: str) -> int:
        if name not in self._numbers:
            raise no_such("node", name, (node.name for node in self._gltf.nodes))
        return self._numbers[name]

    def _frame_of(self, number: int) -> tuple[int, np.ndarray, np.ndarray]:
        """Return a node's slot, and matrices from its parent's axes to the entity's and back."""
        parent = self._gltf.nodes[number].parent
        outer = self._axes if parent < 0 else self._axes @ self._gltf.nodes[parent].matrix
        return int(self._slots[number]), outer[:3, :3], np.linalg.pinv(outer[:3, :3])

    def bound_parts(self, number: int) -> Iterator[BoundPart]:
        """Yield each copy of each part of a node, with the bones that move it."""
        node = self._gltf.nodes[number]
        for placed in self._gltf.placed(self._axes, [number]):
            part = placed.part
            if node.skin is not None and part.joints is not None:
                bones = part.joints + self._first_joints[id(node.skin)]
                yield BoundPart(part, np.eye(4), placed.triangles, bones, part.weights)
            else:
                matrix = self._within[number] @ node.instances[placed.instance]
                yield BoundPart(
                    part, matrix, placed.triangles, np.full(4, self._slots[number]), None
                )

    def box_of(self, numbers: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """Return the lowest and the highest corner of these nodes' meshes, at rest."""
        points = np.concatenate([each.positions for each in self._gltf.placed(self._axes, numbers)])
        return points.min(axis=0), points.max(axis=0)

    def node_box(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the box of a node and of all below it, in the entity's axes."""
        nodes = self._gltf.nodes
        with blaming(self._gltf.source.path):
            family = {self._number(name)}
            for i in sorted(range(len(nodes)), key=lambda i: nodes[i].depth):
                if nodes[i].parent in family:
                    family.add(i)
            if not (drawn := sorted(family.intersection(self._gltf.drawn))):
                raise GltfError(f"has no mesh in the node {name!r}: name a node that is drawn")
        return self.box_of(drawn)

    def node_origin(self, name: str) -> np.ndarray:
        origin: np.ndarray = (self._axes @ self._gltf.nodes[self._numbers[name]].matrix)[:3, 3]
        return origin

    def sample(self, animation: str | None, seconds: float) -> np.ndarray:
        """Return each slot's translation, rotation and scale at a time within an animation."""
        if animation is None:
            return self.rest
        if animation not in self._frames:
            tracks = self._gltf.animations[animation]
            self._frames[animation] = frames_of(tracks, self.rest, self._slots)
        frames = self._frames[animation]
        at = seconds / (self.animations[animation] or 1) * (len(frames) - 1)
        before = min(int(at), len(frames) - 2)
        rows: np.ndarray = frames[before] + (at - before) * (frames[before + 1] - frames[before])
        return rows

    def length(self, animation: str | None) -> float:
        if animation is not None and animation not in self.animations:
            with blaming(self._gltf.source.path):
                raise no_such("animation", animation, self.animations)
        return 0.0 if animation is None else self.animations[animation]

    def pose(
        self, count: int, motions: Mapping[str, NodeMotion], playing: np.ndarray | None
    ) -> np.ndarray:
        """Return the bones' matrices for each instance, or once if all of them are at rest."""
        if playing is None and not motions:
            return self._at_rest
        if playing is None:
            matrices = np.tile(self._rest_matrices, (count, 1, 1, 1))
        else:
            matrices = matrices_of(playing)
        for name, (turn, shift, scale) in motions.items():
            slot, outwards, inwards = self._moving[name]
            own = matrices[:, slot, :3]
            if turn is not None:
                own[..., :3] = inwards @ rotation_matrices(turn) @ outwards @ own[..., :3]
            if shift is not None:
                own[..., 3] += shift @ inwards.T
            if scale is not None:
                own[..., :3] *= np.reshape(scale, (-1, 1, 1))
        return self._bones(matrices)

    def _bones(self, local: np.ndarray) -> np.ndarray:
        matrices = self._in_parents @ local
        matrices[:, 0] = np.eye(4)
        for slots in self._generations:
            matrices[:, slots] = matrices[:, self._parents[slots]] @ matrices[:, slots]
        return np.concatenate([matrices, matrices[:, self._joint_slots] @ self._binds], axis=1)


@dataclass(slots=True)
class _Playing:
    animation: str | None
    shown: np.ndarray
    seconds: float = 0.0
    # The pose that it is leaving, and how much of that is left.
    leaving: np.ndarray | None = None
    left: float = 0.0


class Animator:
    """Keeps each entity's time in its animation, and fades from one animation to the next."""

    def __init__(self, skeleton: Skeleton) -> None:
        self._skeleton = skeleton
        self._playing: dict[int, _Playing] = {}

    def advance(
        self,
        ids: Iterable[int],
        names: Sequence[str | None],
        dt: float,
        speeds: Sequence[float] | None = None,
        loops: Sequence[bool] | None = None,
    ) -> np.ndarray:
        """Return the pose of each entity's slots. An entity that is left out is forgotten."""
        skeleton, before, self._playing = self._skeleton, self._playing, {}
        poses = np.empty((len(names), *skeleton.rest.shape))
        for i, (number, name) in enumerate(zip(map(int, ids), names, strict=True)):
            length, now = skeleton.length(name), before.get(number)
            if now is None:
                now = _Playing(name, skeleton.rest)
            elif now.animation != name:
                now = _Playing(name, now.shown, leaving=now.shown, left=1.0)
            now.seconds += dt * (1 if speeds is None else speeds[i])
            if length and (loops is None or loops[i]):
                now.seconds %= length
            now.seconds = min(max(now.seconds, 0.0), length)
            now.shown, now.left = skeleton.sample(name, now.seconds), now.left - dt / _FADE
            if now.leaving is not None and now.left > 0:
                now.shown = blended(now.shown, now.leaving, now.left)
            poses[i], self._playing[number] = now.shown, now
        return poses


class _HasSkeleton(Protocol):
    skeleton: Skeleton


class WheelNodes:
    """Rolls a model's wheels by the distance driven, and steers those ahead of their middle."""

    def __init__(self, model: _HasSkeleton, names: Sequence[str]) -> None:
        self._names, skeleton = names, model.skeleton
        boxes = np.reshape([skeleton.node_box(name) for name in names], (-1, 2, 3))
        hubs = boxes.mean(axis=1)
        self._radii = np.maximum((boxes[:, 1, 2] - boxes[:, 0, 2]) / 2, 1e-3)
        along = hubs[:, 0].tolist()
        middle = (min(along, default=0) + max(along, default=0)) / 2
        self._steers = hubs[:, 0] > middle + self._radii / 2
        # A wheel turns about its hub, wherever the artist has left its origin.
        self._hubs = hubs - np.reshape([skeleton.node_origin(name) for name in names], (-1, 3))
        # For each entity, where it was and how far it had driven.
        self._last: dict[int, list[float]] = {}

    def motions(
        self,
        ids: Iterable[int],
        poses: np.ndarray,
        steering: np.ndarray | None = None,
        steps: Mapping[int, Vec] | None = None,
    ) -> dict[str, NodeMotion]:
        """Return each wheel's motion. Those on moving floors have made the `steps` over them."""
        numbers, places = list(map(int, ids)), poses[:, :3]
        rows = zip(numbers, places.tolist(), strict=True)
        last = np.reshape([self._last.get(number, [*at, 0]) for number, at in rows], (-1, 4))
        moves = places - last[:, :3]
        if steps:
            moves = np.reshape(list(map(steps.get, numbers, moves)), (-1, 3))
        ahead = (moves * axes_of(poses[:, 3:7])[:, 0]).sum(axis=1)
        driven = last[:, 3] + np.where(np.abs(ahead) < _TELEPORT, ahead, 0)
        self._last = dict(zip(numbers, np.column_stack([places, driven]).tolist(), strict=True))

        # These have a row for each wheel of each entity.
        halves = (driven / self._radii[:, None] % tau / 2).ravel()
        rolls = np.zeros((len(halves), 4))
        rolls[:, 1], rolls[:, 3] = np.sin(halves), np.cos(halves)
        angles = np.zeros(len(numbers)) if steering is None else steering
        turns = compose(about_z(np.outer(self._steers, angles).ravel()), rolls)
        turns = turns.reshape(len(self._names), len(numbers), 4)
        hubs = self._hubs[:, None]
        shifts = hubs - (rotation_matrices(turns) @ hubs[..., None])[..., 0]
        return dict(zip(self._names, map(NodeMotion, turns, shifts), strict=True))
