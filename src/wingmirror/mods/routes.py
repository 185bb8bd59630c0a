"""Routes: lines to drive along, and the search for one over a level's lanes."""

from collections.abc import Iterable, Sequence
from heapq import heappop, heappush
from math import atan2, inf

import numpy as np
import shapely

from wingmirror.city.rules.modding.actions import LONGEST_ROUTE
from wingmirror.errors import WingmirrorError
from wingmirror.level.format import Point
from wingmirror.level.lanes import LaneGraph
from wingmirror.mods.values import Where, number, point

# A metre between a place and the lane that serves it costs as much as this many on the lanes.
_OFF_ROAD_COST = 15.0
# A turn of more than `_U_TURN` radians costs as much as a detour of `_U_TURN_COST` metres.
_U_TURN, _U_TURN_COST = 2.4, 400.0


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


class RouteFinder:
    """Finds the shortest way over a level's lanes, in their direction of travel."""

    def __init__(self, graph: LaneGraph) -> None:
        self._lanes = lanes = graph.lanes
        streets = [lane for lane in lanes if lane.junction is None]
        self._streets = np.array([shapely.LineString(lane.points) for lane in streets], object)
        self._costs = []
        for lane in lanes:
            steps = np.diff(lane.points[:, 0] + 1j * lane.points[:, 1])
            turn = abs(np.angle(steps[1:] * steps[:-1].conj()).sum())
            is_u_turn = lane.junction is not None and turn > _U_TURN
            self._costs.append(lane.length + _U_TURN_COST * is_u_turn)

    def through(self, places: Sequence[Point]) -> Route | None:
        """Return a route that passes each place in turn, as closely as the lanes allow."""
        if not len(self._streets):
            return None
        spot = shapely.Point(places[0])
        lane = int(shapely.distance(self._streets, spot).argmin())
        along = float(self._streets[lane].project(spot))
        points = [self._lanes[lane].point_at(along)]
        for place in places[1:]:
            chain, end = self._leg(lane, along, place)
            for position, index in enumerate(chain):
                each = self._lanes[index]
                first = along if position == 0 else 0.0
                last = end if position == len(chain) - 1 else each.length
                inside = each.points[(each.stations > first) & (each.stations < last)]
                points += [*((x, y) for x, y in inside.tolist()), each.point_at(last)]
            lane, along = chain[-1], end
        return Route(points) if len(set(points)) > 1 else None

    def _leg(self, first: int, along: float, goal: Point) -> tuple[list[int], float]:
        """Return the lanes that lead to a goal, and where on the last to stop. It is Dijkstra's."""
        spot = shapely.Point(goal)
        stops = shapely.line_locate_point(self._streets, spot)
        rest = (stops + _OFF_ROAD_COST * shapely.distance(self._streets, spot)).tolist()
        # The first lane is -1 here, so that a route can come round to an earlier part of it.
        best = (rest[first] - along if stops[first] >= along else inf, -1)
        before: dict[int, int] = {}
        queue = [(self._lanes[first].length - along, each, -1) for each in self._lanes[first].next]
        queue.sort()
        while queue and queue[0][0] < best[0]:
            cost, index, source = heappop(queue)
            if index not in before:
                before[index] = source
                if index < len(rest):
                    best = min(best, (cost + rest[index], index))
                for onward in self._lanes[index].next:
                    heappush(queue, (cost + self._costs[index], onward, index))
        chain = [best[1]]
        while chain[-1] != -1:
            chain.append(before[chain[-1]])
        chain = [first, *chain[-2::-1]]
        return chain, max(float(stops[chain[-1]]), along if len(chain) == 1 else 0.0)
