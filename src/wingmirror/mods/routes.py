"""Routes: lines to drive along."""

from collections.abc import Iterable
from math import atan2, inf

import numpy as np
import shapely

from wingmirror.city.rules.modding.actions import LONGEST_ROUTE
from wingmirror.errors import WingmirrorError
from wingmirror.level.format import Point
from wingmirror.mods.values import Where, number, point


class Route:
    """A line through some points. A place on it is given in metres from its start."""

    __slots__ = ("_corners", "_stations", "length", "points")

    def __init__(self, points: Iterable[Where]) -> None:
        every = [point(each) for each in points]
        self.points = tuple(p for i, p in enumerate(every) if not i or p != every[i - 1])
        self._corners = np.array([complex(*each) for each in self.points])
        self._stations = np.append(0, np.abs(np.diff(self._corners)).cumsum())
        self.length = float(self._stations[-1])
        if not 0 < self.length <= LONGEST_ROUTE:
            raise WingmirrorError(
                f"a route cannot be {self.length:.0f} m long: give two or more different points, "
                f"over {LONGEST_ROUTE:.0f} m at most"
            )

    def __repr__(self) -> str:
        return f"<Route of {self.length:.0f} m>"

    def point_at(self, metres: float) -> Point:
        """Return the point so far along, or the nearer end if that is off the route."""
        at = complex(np.interp(number(metres, "metres"), self._stations, self._corners))
        return at.real, at.imag

    def heading_at(self, metres: float) -> float:
        """Return the direction of travel so far along."""
        metres = min(max(number(metres, "metres"), 0.0), self.length)
        (ax, ay), (bx, by) = self.point_at(metres - 2), self.point_at(metres + 2)
        return atan2(by - ay, bx - ax)

    def part(self, start: float, end: float) -> "Route":
        """Return the stretch between two distances along this route."""
        inside = np.flatnonzero((self._stations > start) & (self._stations < end)).tolist()
        return Route([self.point_at(start), *(self.points[i] for i in inside), self.point_at(end)])

    def progress(self, where: Where, start: float = 0.0, end: float = inf) -> float:
        """Return how far along the route comes nearest to a place, between two distances."""
        start, end = (min(max(each, 0.0), self.length) for each in (start, end))
        metres = np.append(np.arange(start, end), end)
        gaps = np.abs(np.interp(metres, self._stations, self._corners) - complex(*point(where)))
        return float(metres[gaps.argmin()])


def simplified(route: Route, most_points: int) -> list[Point]:
    """Return few of a route's points, within 0.25 m of it if so many are enough for that."""
    line, tolerance = shapely.LineString(route.points), 0.25
    while len((simple := line.simplify(tolerance)).coords) > most_points:
        tolerance *= 2
    return [(x, y) for x, y in shapely.get_coordinates(simple).tolist()]
