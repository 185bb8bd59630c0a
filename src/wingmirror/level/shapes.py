"""Converts a level's points and parts to NumPy arrays and Shapely shapes, in bulk for speed.

A *place* is the point (x, y) as the complex number x + yj. A *direction* is a complex number of
length one, so multiplying by it rotates, and multiplying by 1j turns left.
"""

import cmath
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from shapely import Polygon

from wingmirror.columns import Floats
from wingmirror.level.format import (
    VEHICLE_EXTENTS,
    Area,
    Bay,
    Footway,
    Point,
    Railway,
    Road,
    VehicleKind,
    Wall,
)

Places = NDArray[np.complex128]
Shapes = NDArray[Any]
Mask = NDArray[np.bool_]


def places(points: Iterable[Point]) -> Places:
    return np.array([complex(*point) for point in points], dtype=np.complex128)


def places_of(shapes: Any) -> Places:
    """Return every vertex of some Shapely shapes."""
    x, y = shapely.get_coordinates(shapes).T
    corners: Places = x + 1j * y
    return corners


def point(place: complex) -> Point:
    """Return a place as a level stores it: rounded to the centimetre, with no negative zero."""
    return round(float(place.real), 2) + 0.0, round(float(place.imag), 2) + 0.0


def heading(direction: complex) -> float:
    """Return a direction's angle as a level stores it: rounded to the milliradian."""
    return round(cmath.phase(direction), 3) + 0.0


def xy(place: ArrayLike) -> NDArray[np.float64]:
    """Return places as an array of x and y pairs."""
    place = np.asarray(place)
    return np.stack([place.real, place.imag], axis=-1)


def dots(place: ArrayLike) -> Shapes:
    """Return places as Shapely points."""
    return np.asarray(shapely.points(xy(np.atleast_1d(place))))


def boxes(
    at: ArrayLike, direction: ArrayLike, back: ArrayLike, front: ArrayLike, width: ArrayLike
) -> Shapes:
    """Return rectangles that extend from `back` to `front` metres along `direction` from `at`."""
    at, direction, back, front, side = np.broadcast_arrays(
        np.atleast_1d(at), direction, back, front, np.multiply(width, 0.5j)
    )
    corners = at + direction * np.array([back - side, front - side, front + side, back + side])
    return np.asarray(shapely.polygons(xy(corners.T)))


def vehicle_outline(at: complex, facing: complex, vehicle: VehicleKind, margin: float) -> Polygon:
    """Return a vehicle's rectangle on the ground, grown by `margin` metres on every side."""
    back, front, width = VEHICLE_EXTENTS[vehicle]
    centre = at + facing * (back + front) / 2
    return rectangle(centre, facing, front - back + 2 * margin, width + 2 * margin)


def bay_outline(bay: Bay, margin: float = 0.0) -> Polygon:
    """Return the rectangle of a bay's vehicle, grown by `margin` metres on every side."""
    return vehicle_outline(complex(*bay.at), cmath.rect(1, bay.heading), bay.vehicle, margin)


def rectangle(at: complex, facing: complex, length: float, width: float) -> Polygon:
    """Return a rectangle that is centred on `at`, with its length along `facing`."""
    corners = at + facing / 2 * (
        length * np.array([1, -1, -1, 1]) + 1j * width * np.array([1, 1, -1, -1])
    )
    return Polygon(np.column_stack([corners.real, corners.imag]))


def frame_of(shape: shapely.Geometry) -> tuple[complex, complex, float, float]:
    """Return the centre, long axis, length and width of the smallest rectangle round a shape."""
    a, b, c = places_of(shapely.oriented_envelope(shape))[:3].tolist()
    long, short = sorted((b - a, c - b), key=abs, reverse=True)
    return (a + c) / 2, cmath.rect(1, cmath.phase(long)), abs(long), abs(short)


def polygons_of(areas: Sequence[Area]) -> NDArray[np.object_]:
    """Return the areas as Shapely polygons."""
    if not areas:
        return np.empty(0, object)
    corners, in_ring = _flat([ring for area in areas for ring in (area.outline, *area.holes)])
    in_area = np.repeat(np.arange(len(areas)), [1 + len(area.holes) for area in areas])
    rings = np.asarray(shapely.linearrings(corners, indices=in_ring))
    return np.asarray(shapely.polygons(rings, indices=in_area))


def lines_of(parts: Sequence[Road | Wall | Footway | Railway]) -> NDArray[np.object_]:
    """Return the parts' centre lines as Shapely line strings."""
    if not parts:
        return np.empty(0, object)
    points, in_line = _flat([part.points for part in parts])
    return np.asarray(shapely.linestrings(points, indices=in_line))


def _flat(lines: Sequence[Sequence[Point]]) -> tuple[Floats, NDArray[np.intp]]:
    """Return all the points in one array, and the index of the line that each belongs to."""
    numbers = chain.from_iterable(chain.from_iterable(lines))
    points = np.fromiter(numbers, np.float64).reshape(-1, 2)
    return points, np.repeat(np.arange(len(lines)), [len(line) for line in lines])
