"""The player's waypoint, and the route to it over the lanes."""

import math
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property

import shapely

from wingmirror.level import Level
from wingmirror.level.format import Point
from wingmirror.level.lanes import lane_graph
from wingmirror.level.lanes.routes import RouteFinder

# The waypoint is reached within the first distance (m). A player who strays from the route by more
# than the second, and has moved that far since it was found, is given a new one.
_ARRIVAL, _STRAYING = 12.0, 20.0


class Waypoint:
    """A place that the player has picked. Routes are found in a thread, to keep frames short."""

    def __init__(self, level: Level) -> None:
        self.at: Point | None = None
        # What is left of the way there, or nothing while that is not known.
        self.route: list[Point] = []
        self._level, self._thread = level, ThreadPoolExecutor(1, "route")
        self._search: Future[list[Point]] | None = None
        self._searched_from: Point | None = None

    @property
    def metres(self) -> float:
        return sum(map(math.dist, self.route, self.route[1:]))

    def set(self, at: Point | None) -> None:
        if self._search is not None:
            self._search.cancel()
        self.at, self.route, self._search, self._searched_from = at, [], None, None

    def follow(self, position: Sequence[float]) -> None:
        """Shorten the route as the player goes along it, and ask for another when they leave it."""
        here = (position[0], position[1])
        if self.at is None or math.dist(here, self.at) < _ARRIVAL:
            self.set(None)
            return
        if self._search is not None and self._search.done():
            self.route, self._search = self._search.result(), None
        has_strayed = not self.route or self._trim(here) > _STRAYING
        has_moved = not self._searched_from or math.dist(here, self._searched_from) > _STRAYING
        if has_strayed and has_moved and self._search is None:
            self._search, self._searched_from = self._thread.submit(self._find, here, self.at), here

    def _trim(self, here: Point) -> float:
        """Drop what lies before the nearest point of the route's start. Return the gap to that."""
        # Only the start counts, since a route that turns round passes the player twice.
        line, spot = shapely.LineString(self.route), shapely.Point(here)
        ahead = shapely.LineString([line.interpolate(m) for m in range(0, int(2 * _STRAYING), 4)])
        along = float(ahead.project(spot))
        start = line.interpolate(along)
        while len(self.route) > 2 and along >= (leg := math.dist(*self.route[:2])):
            along -= leg
            del self.route[0]
        self.route = [(start.x, start.y), *self.route[1:]]
        return float(start.distance(spot))

    @cached_property
    def _finder(self) -> RouteFinder:
        return RouteFinder(lane_graph(self._level))

    def _find(self, start: Point, end: Point) -> list[Point]:
        line = shapely.LineString([start, *self._finder.through([start, end]), end]).simplify(0.5)
        return [(x, y) for x, y in shapely.get_coordinates(line).tolist()]
