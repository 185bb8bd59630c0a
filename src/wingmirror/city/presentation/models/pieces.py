"""The models of street furniture and trees, each sized to fit its collision box."""

from collections.abc import Callable

import numpy as np

from wingmirror.city.presentation import palette
from wingmirror.city.rules.pieces import PIECE_SIZES, PieceSize
from wingmirror.viewer.render.models import (
    Finish,
    JointMotion,
    MeshBuilder,
    MeshPart,
    Model,
    Pivot,
    circle,
    either_side,
)

# A tree has one of these crowns, chosen by an option bit. A crown is made of ellipsoids, each (x,
# y, z, radius, height / width).
_CROWNS = (
    ((0, 0, 5.0, 1.9, 0.9), (1.3, 0.4, 4.0, 1.35, 0.85), (-1.0, -0.8, 4.2, 1.3, 0.9)),
    ((0, 0, 5.3, 1.4, 1.8), (0.5, 0.6, 3.9, 1.1, 1.1)),
    ((0.2, 0, 4.4, 1.6, 0.9), (-0.7, 0.6, 5.3, 1.3, 0.9), (-0.6, -1.1, 3.8, 1.0, 0.9)),
)
CROWNS = len(_CROWNS)
# The number of a tree's joint angle.
CROWN_TURN = 1


def piece_model(name: str) -> Model:
    size, mesh = PIECE_SIZES[name], MeshBuilder()
    _MAKERS[name](mesh, size)
    if name != "tree":
        return Model(size.height / 2, mesh)
    far = MeshBuilder()
    _tree(far, size, fine=False)
    return Model(size.height / 2, mesh, far)


def _turn(
    mesh: MeshBuilder, part: MeshPart, size: PieceSize, *profile: tuple[float, float]
) -> None:
    """Add a solid of revolution, from (radius, height) pairs that are fractions of the piece's."""
    mesh.solid(part, [circle(r * size.width / 2, z * size.height, 6) for r, z in profile])


def _post(mesh: MeshBuilder, size: PieceSize) -> None:
    iron = MeshPart(palette.IRON)
    _turn(mesh, iron, size, (1, 0), (0.55, 0.2), (0.45, 0.89))
    _turn(mesh, MeshPart(palette.HEADLAMP, Finish.LAMP), size, (1, 0.89), (1.8, 0.97))
    _turn(mesh, iron, size, (2.3, 0.97), (0.3, 1))


def _bin(mesh: MeshBuilder, size: PieceSize) -> None:
    _turn(mesh, MeshPart(palette.BIN), size, (0.85, 0), (1, 0.85))
    _turn(mesh, MeshPart(palette.TRIM), size, (1.1, 0.85), (1.1, 0.92), (0.6, 1))


def _cone(mesh: MeshBuilder, size: PieceSize) -> None:
    orange = MeshPart(palette.HAZARD)
    mesh.box(orange, either_side(size.length / 2), either_side(size.width / 2), (0, 0.05))
    _turn(mesh, orange, size, (0.8, 0), (0.15, 1))
    _turn(mesh, MeshPart(palette.PANEL), size, (0.54, 0.45), (0.39, 0.68))


def _hydrant(mesh: MeshBuilder, size: PieceSize) -> None:
    red = MeshPart(palette.RED, Finish.GLOSS)
    _turn(mesh, red, size, (0.9, 0), (0.65, 0.1), (0.65, 0.75), (0.9, 0.78), (0.2, 1))
    height = (0.52 * size.height, 0.65 * size.height)
    mesh.box(MeshPart(palette.STEEL), either_side(0.05), either_side(size.width / 2), height)


def _fence(mesh: MeshBuilder, size: PieceSize) -> None:
    timber, half = MeshPart(palette.TIMBER), size.length / 2
    for x in (0.05 - half, half - 0.05):
        mesh.box(timber, (x - 0.05, x + 0.05), either_side(size.width / 2), (0, size.height))
    for z in np.array((0.3, 0.58, 0.86)) * size.height:
        mesh.box(timber, either_side(half), either_side(0.02), (z - 0.07, z + 0.07))


def _bollard(mesh: MeshBuilder, size: PieceSize) -> None:
    _turn(mesh, MeshPart(palette.IRON), size, (1, 0), (0.85, 0.92), (0.4, 1))
    _turn(mesh, MeshPart(palette.PANEL), size, (0.95, 0.7), (0.92, 0.8))


def _tree(mesh: MeshBuilder, size: PieceSize, fine: bool = True) -> None:
    """Add a tree. Only its trunk collides, so the crown starts above cars and the camera."""
    _turn(mesh, MeshPart(palette.BARK), size, (1.3, 0), (0.9, 0.1), (0.6, 0.9))
    turn = (Pivot(angle=CROWN_TURN, motion=JointMotion.SWIVEL),)
    for option, lumps in enumerate(_CROWNS):
        for number, (x, y, z, radius, tall) in enumerate(lumps):
            tone = 1.0 - 0.09 * number
            leaves = MeshPart((tone, tone, tone), tint=1, joints=turn, option=1 << option)
            mesh.lump(leaves, (x, y, z), (radius, radius, radius * tall), fine and not number)
            if fine and number:
                bough = MeshPart(palette.BARK, joints=turn, option=1 << option)
                mesh.strut(bough, (0, 0, 2.3), (x, y, z), 0.1)


_MAKERS: dict[str, Callable[[MeshBuilder, PieceSize], None]] = {
    "post": _post,
    "bin": _bin,
    "cone": _cone,
    "hydrant": _hydrant,
    "fence": _fence,
    "bollard": _bollard,
    "tree": _tree,
}
