"""Street furniture, each piece within its box."""

from collections.abc import Callable

import numpy as np

from wingmirror.game.piece_sizes import PIECE_SIZES, PieceSize
from wingmirror.view import palette
from wingmirror.view.models.model import Design, Finish, Model, Part, circle, either_side


def piece_design(name: str) -> Design:
    size, model = PIECE_SIZES[name], Model()
    _MAKERS[name](model, size)
    return Design(size.height / 2, model)


def _turn(model: Model, part: Part, size: PieceSize, *profile: tuple[float, float]) -> None:
    """A round solid, from (radius, height) pairs that are shares of the piece's own."""
    model.solid(part, [circle(r * size.width / 2, z * size.height, 6) for r, z in profile])


def _post(model: Model, size: PieceSize) -> None:
    iron = Part(palette.IRON)
    _turn(model, iron, size, (1, 0), (0.55, 0.2), (0.45, 0.89))
    _turn(model, Part(palette.HEADLAMP, Finish.LAMP), size, (1, 0.89), (1.8, 0.97))
    _turn(model, iron, size, (2.3, 0.97), (0.3, 1))


def _bin(model: Model, size: PieceSize) -> None:
    _turn(model, Part(palette.BIN), size, (0.85, 0), (1, 0.85))
    _turn(model, Part(palette.TRIM), size, (1.1, 0.85), (1.1, 0.92), (0.6, 1))


def _cone(model: Model, size: PieceSize) -> None:
    orange = Part(palette.HAZARD)
    model.box(orange, either_side(size.length / 2), either_side(size.width / 2), (0, 0.05))
    _turn(model, orange, size, (0.8, 0), (0.15, 1))
    _turn(model, Part(palette.PANEL), size, (0.54, 0.45), (0.39, 0.68))


def _hydrant(model: Model, size: PieceSize) -> None:
    red = Part(palette.RED, Finish.GLOSS)
    _turn(model, red, size, (0.9, 0), (0.65, 0.1), (0.65, 0.75), (0.9, 0.78), (0.2, 1))
    height = (0.52 * size.height, 0.65 * size.height)
    model.box(Part(palette.STEEL), either_side(0.05), either_side(size.width / 2), height)


def _fence(model: Model, size: PieceSize) -> None:
    timber, half = Part(palette.TIMBER), size.length / 2
    for x in (0.05 - half, half - 0.05):
        model.box(timber, (x - 0.05, x + 0.05), either_side(size.width / 2), (0, size.height))
    for z in np.array((0.3, 0.58, 0.86)) * size.height:
        model.box(timber, either_side(half), either_side(0.02), (z - 0.07, z + 0.07))


_MAKERS: dict[str, Callable[[Model, PieceSize], None]] = {
    "post": _post,
    "bin": _bin,
    "cone": _cone,
    "hydrant": _hydrant,
    "fence": _fence,
}
