"""Builds railway tracks, with their ballast and sleepers, and the rails of tram lines."""

import numpy as np
import shapely
from numpy.typing import ArrayLike

from wingmirror.city.presentation import palette
from wingmirror.city.presentation.scenery.buildings import counted, touched
from wingmirror.city.presentation.scenery.static_mesh import StaticMesh
from wingmirror.level import Level
from wingmirror.level.format import KERB_HEIGHT
from wingmirror.level.ground import ground_height
from wingmirror.level.shapes import dots, lines_of, places_of, polygons_of, xy
from wingmirror.viewer.render.colours import Colour

_GAUGE, _RAIL, _GROOVE, _BED = 1.435, 0.09, 0.24, 6.0
_SLEEPER_PITCH, _SLEEPER = 0.8, (0.28, 2.5)
# Track is laid in straight pieces of this many metres. Pieces and sleepers get further apart if
# there would be more than these many.
_PIECE, _MAX_PIECES, _MAX_SLEEPERS = 3.0, 100_000, 200_000
# Ballast and sleepers lie under any road that crosses them, and rails over its paint.
_BED_LIFT, _SLEEPER_LIFT, _GROOVE_LIFT, _RAIL_LIFT = 0.012, 0.02, 0.045, 0.055
_ROUGH = (0.45, 0.0, 0.0, 0.0)


def add_railways(mesh: StaticMesh, level: Level) -> None:
    if not level.railways:
        return
    lines = lines_of(level.railways)
    pieces = shapely.segmentize(lines, max(_PIECE, shapely.length(lines).sum() / _MAX_PIECES))
    points, track_of = places_of(pieces), shapely.get_coordinates(pieces, return_index=True)[1]
    firsts = np.flatnonzero(track_of[1:] == track_of[:-1])
    starts, ends = points[firsts], points[firsts + 1]
    along = np.exp(1j * np.angle(ends - starts))
    # Neighbouring pieces share the direction across their joint, so that a bend has no gaps.
    sums = np.zeros(len(points), complex)
    sums[firsts] += along
    sums[firsts + 1] += along
    left = 1j * np.exp(1j * np.angle(sums))
    is_rail = np.array([track.kind == "rail" for track in level.railways])[track_of[firsts]]
    kerbs = KERB_HEIGHT * touched(dots((starts + ends) / 2), polygons_of(level.pavements))

    def add(corners: np.ndarray, lift: ArrayLike, colour: Colour, pattern: ArrayLike = 0.0) -> None:
        heights = ground_height(level.terrain, corners.real, corners.imag) + np.reshape(
            lift, (-1, 1)
        )
        mesh.add(np.dstack([xy(corners), heights]), colour, pattern)

    def strip(middle: float, width: float) -> np.ndarray:
        low, high = (points + left * (middle + side * width / 2) for side in (-1, 1))
        return np.stack([low[firsts], low[firsts + 1], high[firsts + 1], high[firsts]], axis=1)

    for middle in (-_GAUGE / 2, _GAUGE / 2):
        add(strip(middle, _RAIL), kerbs + _RAIL_LIFT, palette.STEEL)
        add(strip(middle, _GROOVE), kerbs + _GROOVE_LIFT, palette.TRIM)
    lengths = np.abs(ends - starts) * is_rail
    counts = np.round(lengths / max(_SLEEPER_PITCH, lengths.sum() / _MAX_SLEEPERS))
    which, numbers = counted(counts)
    middles = starts[which] + (ends - starts)[which] * (numbers + 0.5) / counts[which]
    outline = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * _SLEEPER @ (0.5, 0.5j)
    add(middles[:, None] + along[which, None] * outline, _SLEEPER_LIFT, palette.SLEEPER)
    add(strip(0, _BED)[is_rail], _BED_LIFT, palette.BALLAST, _ROUGH)
