"""The search for a route over a level's lanes, for a race or for a waypoint."""

from collections.abc import Sequence
from heapq import heappop, heappush
from math import inf

import numpy as np
import shapely

from wingmirror.level.format import Point
from wingmirror.level.lanes.graph import LaneGraph

# A metre between a place and the lane that serves it costs as much as this many on the lanes.
_OFF_ROAD_COST = 15.0
# A turn of more than `_U_TURN` radians costs as much as a detour of `_U_TURN_COST` metres.
_U_TURN, _U_TURN_COST = 2.4, 400.0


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

    def through(self, places: Sequence[Point]) -> list[Point]:
        """Return the points of a route as near to each place in turn as lanes allow, or none."""
        if not len(self._streets):
            return []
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
        return points if len(set(points)) > 1 else []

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
