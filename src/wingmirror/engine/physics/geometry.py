"""The parts of a world that never move, as plain arrays."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import product
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wingmirror.engine.physics.gltf_colliders import colliders_of, fingerprint_of
from wingmirror.errors import WingmirrorError
from wingmirror.gltf.reader import read_gltf
from wingmirror.gltf.scene import Gltf
from wingmirror.gltf.transforms import LEVEL_AXES, row_of
from wingmirror.vectors import Quat, Vec, heading_of


@dataclass(frozen=True, slots=True)
class Heightfield:
    """Ground as a grid of heights.

    `heights[row, column]` stands at `origin + (column, row) * cell`. Each cell is two triangles,
    split from its south-west to its north-east corner.
    """

    origin: tuple[float, float]
    cell: float
    heights: NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Mesh:
    """A hollow surface: vertices (n, 3), and triangles (m, 3), anticlockwise from outside."""

    vertices: NDArray[np.float64]
    triangles: NDArray[np.int64]
    # Such meshes are joined into one surface, on whose seams a sliding body does not snag. Any
    # other is a collider of its own, which is cheaper under thousands of dormant bodies.
    seamless: bool = field(default=True, kw_only=True)


@dataclass(frozen=True, slots=True)
class Locator:
    """A named spot in a level, such as an empty in Blender, with its custom properties."""

    position: Vec
    rotation: Quat = (0.0, 0.0, 0.0, 1.0)
    scale: Vec = (1.0, 1.0, 1.0)
    properties: Mapping[str, Any] = field(default_factory=dict)

    @property
    def heading(self) -> float:
        """The direction of its own x axis, in radians anticlockwise from the level's."""
        return heading_of(self.rotation)

    def above(self, height: float) -> Vec:
        """Return the point this far over it, which is where a body that stands on it belongs."""
        x, y, z = self.position
        return x, y, z + height


@dataclass(frozen=True, slots=True)
class Geometry:
    """A level's static colliders. Each hull is the solid convex hull of its points (n, 3)."""

    ground: Heightfield | None = None
    hulls: Sequence[NDArray[np.float64]] = ()
    meshes: Sequence[Mesh] = ()
    # Hulls, such as arches and canopies, that bodies are stood under rather than on.
    overhead: Sequence[NDArray[np.float64]] = ()
    _: KW_ONLY
    places: Mapping[str, Locator] = field(default_factory=dict)
    # The file that it came from, which a window draws in place of the colliders.
    gltf: Gltf | None = None

    def __post_init__(self) -> None:
        hulls = (*self.hulls, *self.overhead)
        if not all(np.ndim(hull) == 2 and np.shape(hull)[1] == 3 for hull in hulls):
            raise WingmirrorError(
                "hulls must be a list of arrays of points: give [block(...), ...]"
            )

    @classmethod
    def from_gltf(cls, path: str | PathLike[str]) -> "Geometry":
        """Read a level from a .glb or .gltf file, turned from glTF's Y-up to our Z-up.

        Every mesh collides unless its name says otherwise, as docs/gltf.md describes, and each
        named empty becomes one of the `places`.
        """
        gltf = read_gltf(path)
        meshes, hulls = colliders_of(gltf)
        return cls(
            None,
            hulls,
            [Mesh(*mesh) for mesh in meshes],
            places=_places(gltf),
            gltf=gltf,
        )

    @property
    def fingerprint(self) -> str | None:
        """A hash of what collides in its file, by which a client with another file is refused."""
        return None if self.gltf is None else fingerprint_of(self.gltf)

    def places_named(self, name: str) -> list[Locator]:
        """Return the places called `name`, or that and a number, as "spawn.001" is, in order."""
        numbered = re.compile(re.escape(name) + r"(?:[ ._-]?(\d+))?(?:\.(\d+))?")
        found = [match for each in self.places if (match := numbered.fullmatch(each))]
        if not found:
            known = ", ".join(map(repr, list(self.places)[:12])) or "none"
            raise WingmirrorError(
                f"the level has no place named {name!r}: add an empty of that name (it has {known})"
            )
        found.sort(key=lambda match: [int(number) for number in match.groups("-1")])
        return [self.places[match.string] for match in found]


def _places(gltf: Gltf) -> dict[str, Locator]:
    """Return a place for each named empty. A name that is taken gets a number, as in Blender."""
    places: dict[str, Locator] = {}
    empties = [node for node in gltf.nodes if node.is_empty and node.name]
    taken, copies = {node.name for node in empties}, dict[str, int]()
    for node in empties:
        name = node.name
        while name in places or (name != node.name and name in taken):
            copies[node.name] = copies.get(node.name, 0) + 1
            name = f"{node.name}.{copies[node.name]:03}"
        x, y, z, i, j, k, w, *scale = row_of(LEVEL_AXES @ node.matrix @ LEVEL_AXES.T).tolist()
        places[name] = Locator((x, y, z), (i, j, k, w), tuple(scale), node.properties)
    return places


def block(low: Sequence[float], high: Sequence[float]) -> NDArray[np.float64]:
    """Return the hull of the upright box between two opposite corners."""
    if len(low) != 3 or len(high) != 3 or any(a == b for a, b in zip(low, high, strict=True)):
        raise WingmirrorError(
            f"there is no block from {low} to {high}: give corners that differ in x, y and z"
        )
    return np.array(list(product(*zip(low, high, strict=True))), np.float64)
