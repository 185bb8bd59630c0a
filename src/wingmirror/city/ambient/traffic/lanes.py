"""The lane graph as tracks, with speed limits and crossings, and the drivers' tuning values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wingmirror.city.ambient.plane import Points
from wingmirror.city.ambient.tracks import Tracks, padded
from wingmirror.columns import Floats, Ints
from wingmirror.level import Signal
from wingmirror.level.lanes import Lane, LaneGraph
from wingmirror.level.signals import SignalTimes, signals_of_lanes


@dataclass(frozen=True, slots=True)
class DrivingSettings:
    # The highest speed (m/s) from which a driver can stop comfortably within `look_ahead`.
    top_speed: float = 15.0
    # How far (m) a driver looks along the route, and the distance between sample points. The step
    # is less than a car's width, so that nobody is missed between two points.
    look_ahead: float = 56.0
    look_step: float = 2.0
    # The slowest driver's share of the speed limit, so that the traffic does not move as one.
    slowest_pace: float = 0.82
    # In m/s²: the acceleration that even a truck manages, planned braking, and emergency braking.
    acceleration: float = 2.0
    braking: float = 3.5
    hard_braking: float = 8.0
    # The lateral acceleration (m/s²) in a bend.
    cornering: float = 3.0
    # The time (s) to make up a difference in speed, and the time gap (s) to the car ahead. With the
    # second about four times the first, a queue stops without overshooting.
    response: float = 0.25
    headway: float = 0.9
    # The space (m) left to a stopped car ahead, and to each side of the bodywork.
    queue_gap: float = 2.5
    side_margin: float = 0.25
    # Anything slower than this (m/s) counts as stopped, and a driver stops rather than creeps.
    standing_speed: float = 0.3
    # A driver steers at a point `aim_distance` (m) plus `aim_seconds` of travel ahead. With less
    # the car weaves, and with more it cuts corners.
    aim_distance: float = 3.5
    aim_seconds: float = 0.3


DRIVING = DrivingSettings()
# A lane's curvature is measured over this many stations, which smooths the corners of its line.
_BEND_SPAN = 6


def safe_speed(gap: Floats, speed_beyond: Floats | float = 0.0) -> Floats:
    """Return the speed that leaves the time gap, and room to brake, behind an obstacle.

    The obstacle is `gap` metres ahead, and moves away at `speed_beyond`.
    """
    lag = DRIVING.braking * DRIVING.headway
    squared = lag**2 + speed_beyond**2 + 2 * DRIVING.braking * gap
    speed: Floats = np.sqrt(np.maximum(squared, lag**2)) - lag
    return speed


class LaneTracks(Tracks):
    """The level's lanes as tracks. A *connector* is a lane that leads through a junction."""

    def __init__(self, graph: LaneGraph, signals: Sequence[Signal] = ()) -> None:
        lanes = graph.lanes
        lines = [lane.points[:, 0] + 1j * lane.points[:, 1] for lane in lanes]
        super().__init__(lines, [lane.next for lane in lanes])
        self.is_connector = np.array([lane.junction is not None for lane in lanes], bool)
        self.crosses = padded([sorted(lane.crosses) for lane in lanes])
        # The traffic lights, and for each lane the index of the one at its end, or -1.
        self.lights, self.light_of = SignalTimes(signals), signals_of_lanes(signals, lanes)
        # For each entry of `crosses`, how far along the connector a car's tail stops blocking it.
        self.releases = _release_distances(self, lanes, self.crosses)
        # For each station, the speed from which every bend in the rest of the lane can be taken.
        self.limits = np.zeros(len(self.points))
        for lane, start in zip(lanes, self.starts, strict=True):
            count = int(lane.length) + 1
            # A connector's own limit is that of its tightest part, and the rest of it is quicker.
            street = lane if lane.junction is None else lanes[lane.next[0]]
            limits = np.full(count, min(street.speed_limit, DRIVING.top_speed))
            if len(lane.points) > 2:
                limits = self._slowed_for_bends(self.tangents[start : start + count], limits)
            self.limits[start : start + count] = limits

    @staticmethod
    def _slowed_for_bends(tangents: Points, limits: Floats) -> Floats:
        along = np.arange(len(limits))
        before, after = (
            tangents[(along + shift).clip(0, along[-1])]
            for shift in (-_BEND_SPAN // 2, _BEND_SPAN // 2)
        )
        curvature = np.abs(np.angle(after / before)) / _BEND_SPAN + 1e-9
        slack = 2 * DRIVING.braking * along
        squares = np.minimum(limits**2, DRIVING.cornering / curvature) + slack
        slowed: Floats = np.sqrt(np.minimum.accumulate(squares[::-1])[::-1] - slack)
        return slowed


# A junction is large if a connector is longer than this (m). A smaller one is crossed so soon that
# a car keeps its reservations to the end.
_LARGE = 55.0
# Cars on two lines may touch within `_TOUCHING` (m). Within `_FOLLOWING` (m) the lines have merged.
_TOUCHING, _FOLLOWING = 4.0, 0.8
# A car's tail must be this far (m) past the last place where they may touch.
_MARGIN = 2.0


def _release_distances(tracks: Tracks, lanes: Sequence[Lane], crosses: Ints) -> Floats:
    """Return how far (m) along each connector a car blocks each connector that crosses it.

    The result has the shape of `crosses`. It is infinite except in large junctions, such as
    roundabouts.
    """
    found = np.full(crosses.shape, np.inf)
    large = {lane.junction for lane in lanes if lane.length > _LARGE} - {None}

    def stations(track: int) -> slice:
        return slice(tracks.starts[track], tracks.starts[track] + int(tracks.lengths[track]) + 1)

    for number in (n for n, lane in enumerate(lanes) if lane.junction in large):
        points, tangents = tracks.points[stations(number)], tracks.tangents[stations(number)]
        for column, other in enumerate(crosses[number, : len(lanes[number].crosses)].tolist()):
            apart = np.abs(points[:, None] - tracks.points[stations(other)])
            gaps, theirs = apart.min(axis=1), tracks.tangents[stations(other)][apart.argmin(axis=1)]
            near = gaps < _TOUCHING
            # Once two lines have merged, the car behind keeps its distance as on any lane.
            merged = (gaps < _FOLLOWING) & ((tangents * theirs.conj()).real > 0.95)
            along = np.arange(len(points))
            last_merged, last_apart = (np.maximum.accumulate(along * m) for m in (merged, ~near))
            barring = along[near & (last_merged <= last_apart)]
            if len(barring):
                found[number, column] = barring[-1] + _MARGIN
    return found
