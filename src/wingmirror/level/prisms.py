"""Builds walls, lintels and roofs as upright convex prisms.

The viewer draws the same prisms that bodies collide with, so what is seen is exactly what is solid.
"""

import cmath
import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
import shapely

from wingmirror.columns import Floats
from wingmirror.level.format import (
    DOOR_HEIGHT,
    DOOR_SLACK,
    DOOR_WIDTH,
    Building,
    LevelData,
    Point,
    Terrain,
    Wall,
)
from wingmirror.level.ground import creases, ground_height, heights_under, triangulate

# The thickness of a hollow building's walls and roof, which lie inside its outline.
SHELL = 0.3
# Solids reach this many metres into the ground, so that nothing is squeezed out underneath them.
FOOTING = 1.0
# Walls are cut into hulls of at most this many metres, as longer ones lose precision in float32.
LONGEST_WALL = 64.0
# Anything thinner than this is left out, since a hull needs some volume.
_SLIVER = 0.01

Role = Literal["wall", "lintel", "roof"]


class Prism(NamedTuple):
    """One convex piece of a wall or a hollow building. A lintel is the piece above a doorway."""

    role: Role
    part: Building | Wall
    # The bottom corners, anticlockwise, and then the top ones. Walls and lintels have four of each.
    # In a building's wall or lintel, the first two corners span the outer face.
    points: Floats


def prisms_of(level: LevelData) -> list[Prism]:
    """Return the prisms of every hollow building and every wall, with the doorways left open."""
    doorways = _Doorways(level)
    prisms: list[Prism] = []
    for building in level.buildings:
        if building.hollow:
            prisms += _shell(level.terrain, building, doorways)
    for wall in level.walls:
        prisms += _wall(level.terrain, wall, doorways)
    return prisms


def prism(corners: Floats, bottom: Floats | float, top: Floats | float) -> Floats:
    """Return a prism's 3D corners, bottom first, from its 2D corners and its two heights."""
    points = np.empty((2, len(corners), 3))
    points[:, :, :2] = corners
    points[0, :, 2], points[1, :, 2] = bottom, top
    return points.reshape(-1, 3)


def extents(terrain: Terrain, buildings: Sequence[Building]) -> Iterator[tuple[float, float]]:
    """Yield the heights of the bottom of each building's footing and of the top of its roof."""
    x, y = np.reshape([corner for each in buildings for corner in each.outline], (-1, 2)).T
    ground, end = np.asarray(ground_height(terrain, x, y)).tolist(), 0
    for building in buildings:
        start, end = end, end + len(building.outline)
        xs, ys = zip(*building.outline, strict=True)
        lowest = heights_under(terrain, (min(xs), min(ys), max(xs), max(ys)))[0].min()
        yield lowest - FOOTING, max(ground[start:end]) + building.height


def convex_parts(footprint: shapely.Polygon) -> list[list[Point]]:
    """Decompose a polygon into convex parts, by the Hertel-Mehlhorn method.

    The polygon is triangulated, and then each diagonal is removed whose two sides make a convex
    whole.
    """
    parts = {
        index: [(x, y) for x, y in triangle]
        for index, triangle in enumerate(triangulate(footprint).tolist())
    }
    owners = {edge: index for index, part in parts.items() for edge in pairwise(part + part[:1])}
    for a, b in [(a, b) for a, b in owners if a < b and (b, a) in owners]:
        left, right = parts[owners[a, b]], parts[owners[b, a]]
        # Rotate each side into a path without the diagonal: from b to a, and from a to b.
        left = left[left.index(b) :] + left[: left.index(b)]
        right = right[right.index(a) :] + right[: right.index(a)]
        if _is_convex(left[-2], a, right[1]) and _is_convex(right[-2], b, left[1]):
            del parts[owners[b, a]]
            parts[owners[a, b]] = left + right[1:-1]
            owners.update(dict.fromkeys(pairwise(right), owners[a, b]))
    return list(parts.values())


def _is_convex(a: Point, b: Point, c: Point) -> bool:
    return (b[0] - a[0]) * (c[1] - b[1]) - (b[1] - a[1]) * (c[0] - b[0]) > -1e-9


class _Doorways:
    """The doors of a level, as openings to cut out of its walls."""

    def __init__(self, level: LevelData) -> None:
        self._at = np.array([door.at for door in level.doors], dtype=np.float64).reshape(-1, 2)
        self._headings = np.array([door.heading for door in level.doors])
        self._heads = ground_height(level.terrain, self._at[:, 0], self._at[:, 1]) + DOOR_HEIGHT

    def stretches(
        self, start: Floats, along: Floats, stops: list[float]
    ) -> Iterator[tuple[float, float, float | None]]:
        """Cut a straight wall at the distances in `stops` and at both sides of each doorway.

        Yield each piece's start and end distance, with the height of the top of its doorway, or
        None if the piece is not in one.
        """
        x, y = (self._at - start).T
        middles = x * along[0] + y * along[1]
        in_line = np.abs(y * along[0] - x * along[1]) <= DOOR_SLACK + _SLIVER
        # A wall that is parallel to a door's heading stands beside the doorway, not across it.
        across = np.abs(np.cos(self._headings - math.atan2(along[1], along[0]))) < 0.7
        across &= (middles > stops[0] - DOOR_WIDTH) & (middles < stops[-1] + DOOR_WIDTH)
        middles, heads = middles[in_line & across], self._heads[in_line & across]
        jambs = np.add.outer(middles, (-DOOR_WIDTH / 2, DOOR_WIDTH / 2)).clip(stops[0], stops[-1])
        for low, high in pairwise(sorted({*stops, *jambs.ravel().tolist()})):
            over = heads[np.abs(middles - (low + high) / 2) < DOOR_WIDTH / 2]
            steps = np.linspace(low, high, math.ceil((high - low) / LONGEST_WALL) + 1)
            for a, b in pairwise(steps.tolist()):
                if b - a > _SLIVER / 10:
                    yield a, b, float(over.max()) if len(over) else None


def _shell(terrain: Terrain, building: Building, doorways: _Doorways) -> Iterator[Prism]:
    """Yield the walls, the lintels and the roof of a hollow building."""
    footprint = shapely.Polygon(building.outline, building.holes)
    footprint = shapely.orient_polygons(shapely.remove_repeated_points(footprint, _SLIVER / 10))
    [(bottom, roof)] = extents(terrain, [building])
    ceiling = roof - min(SHELL, building.height / 2)
    for ring in shapely.get_rings(footprint):
        corners = shapely.get_coordinates(ring)
        steps = [complex(*step) for step in np.diff(corners, axis=0)]
        # How much shorter the inner face is than the outer at each corner, within a limit.
        turns = [cmath.phase(step / steps[index - 1]) for index, step in enumerate(steps)]
        mitres = [round(max(math.tan(turn / 2), -4) * SHELL, 6) for turn in turns]
        for index, step in enumerate(steps):
            start, length = corners[index], abs(step)
            along = np.array([step.real, step.imag]) / length
            inward = np.array([-along[1], along[0]]) * SHELL
            first, last = mitres[index], length - mitres[(index + 1) % len(steps)]
            for low, high, head in doorways.stretches(start, along, [0.0, length]):
                near = min(first if low == 0 else low, high - _SLIVER)
                far = max(last if high == length else high, near + _SLIVER)
                quad = start + np.array([low, high, far, near])[:, None] * along
                quad[2:] += inward
                if head is None:
                    yield Prism("wall", building, prism(quad, bottom, ceiling))
                elif head < ceiling - _SLIVER:
                    yield Prism("lintel", building, prism(quad, head, ceiling))
    for part in convex_parts(footprint):
        yield Prism("roof", building, prism(np.array(part), ceiling, roof))


def _wall(terrain: Terrain, wall: Wall, doorways: _Doorways) -> Iterator[Prism]:
    """Yield the prisms of a wall, cut wherever the terrain bends so that it follows the ground."""
    for start, end in pairwise(np.array(wall.points, dtype=np.float64)):
        line = shapely.LineString([start, end])
        along = (end - start) / line.length
        across = np.array([-along[1], along[0]]) * wall.thickness / 2
        near = creases(terrain, line.bounds)
        # A slanting wall has far more creases in its box than it crosses.
        near = near[np.abs((near[:, 0] - start) @ (-along[1], along[0])) < 2 * terrain.cell]
        cuts = np.empty(0)
        if len(near):
            bends = shapely.get_coordinates(line.intersection(shapely.multilinestrings(near)))
            cuts = np.unique(((bends - start) * along).sum(axis=1).round(2))
        # Both ends overshoot by half the thickness, which closes the corners between segments.
        stops = [-wall.thickness / 2, *cuts[(cuts > 0) & (cuts < line.length)]]
        stops.append(line.length + wall.thickness / 2)
        for low, high, head in doorways.stretches(start, along, stops):
            a, b = start + low * along, start + high * along
            corners = np.array([a + across, a - across, b - across, b + across])
            x, y = np.array([a, a, b, b]).T
            ground = np.asarray(ground_height(terrain, x, y))
            if head is None:
                yield Prism("wall", wall, prism(corners, ground - FOOTING, ground + wall.height))
            elif head < ground.min() + wall.height - _SLIVER:
                yield Prism("lintel", wall, prism(corners, head, ground + wall.height))
