"""The ground under the town: a level plain, a hill in the north-east, the sea in the south."""

import math
from dataclasses import dataclass
from random import Random

from wingmirror.level.city.plan import Plan
from wingmirror.level.format import Point, Ring, Terrain, Wall, Water

_CELL = 16.0
# From the outermost streets to the boundary wall, and to the quay.
_OUTSKIRTS, _PROMENADE = 44.0, 24.0
_SEA_WIDTH, _SEA_DEPTH = 4 * _CELL, 5.0
_BOUNDARY_HEIGHT = 3.0


@dataclass(frozen=True, slots=True)
class Land:
    """Every edge and bend lies on a cell line, or on the diagonals that split the cells."""

    west: float
    quay: float
    east: float
    north: float
    hill_foot: Point
    # The hill climbs at this grade for this distance, to a plateau.
    grade: float
    climb: float

    def uphill(self, at: Point) -> float:
        """How far past the foot of the hill a point is. It is negative on the plain."""
        return min(at[0] - self.hill_foot[0], at[1] - self.hill_foot[1])

    def is_planar(self, at: Point, radius: float) -> bool:
        uphill = self.uphill(at)
        if uphill < -radius or uphill > self.climb + radius:
            return True
        off_ridge = abs(at[0] - self.hill_foot[0] - at[1] + self.hill_foot[1]) / math.sqrt(2)
        return radius < uphill < self.climb - radius and off_ridge > radius

    def outline(self, inset: float) -> Ring:
        """The dry land, anticlockwise from the west end of the quay."""
        west, east = self.west + inset, self.east - inset
        south, north = self.quay + inset, self.north - inset
        return (west, south), (east, south), (east, north), (west, north)

    def terrain(self) -> Terrain:
        west, south = self.west - _CELL, self.quay - _SEA_WIDTH - _CELL
        xs = [west + _CELL * i for i in range(round((self.east - west) / _CELL) + 2)]
        ys = [south + _CELL * i for i in range(round((self.north - south) / _CELL) + 2)]
        heights = tuple(tuple(self._height(x, y) for x in xs) for y in ys)
        return Terrain((west, south), _CELL, heights)

    def sea(self) -> Water:
        south = self.quay - _SEA_WIDTH - _CELL
        west, east = self.west - _CELL, self.east + _CELL
        return Water(((west, south), (east, south), (east, self.quay), (west, self.quay)))

    def walls(self) -> tuple[Wall, ...]:
        """The quay, the boundary on land, and the breakwater that completes it."""
        south_west, south_east, north_east, north_west = self.outline(0)
        far = self.quay - _SEA_WIDTH
        breakwater = (south_west, (self.west, far), (self.east, far), south_east)
        return (
            Wall(self.outline(0.5)[:2], 1.2, 1.0),
            Wall((south_east, north_east, north_west, south_west), _BOUNDARY_HEIGHT, 2.0),
            Wall(breakwater, _SEA_DEPTH + 0.5, 2.0),
        )

    def _height(self, x: float, y: float) -> float:
        if y < self.quay:
            return -_SEA_DEPTH
        return round(self.grade * min(max(0.0, self.uphill((x, y))), self.climb), 2)


def shape_land(random: Random, plan: Plan) -> Land:
    xs, ys = zip(*plan.nodes.values(), strict=True)

    def up(value: float) -> float:
        return math.ceil(value / _CELL) * _CELL

    east, north = up(max(xs) + _OUTSKIRTS), up(max(ys) + _OUTSKIRTS)
    foot = (up(plan.hill_foot[0]), up(plan.hill_foot[1]))
    climb = up(min(0.55 * min(east - foot[0], north - foot[1]), 300))
    west, quay = -up(_OUTSKIRTS - min(xs)), -up(_PROMENADE - min(ys))
    return Land(west, quay, east, north, foot, random.choice((0.08, 0.09, 0.1)), climb)
