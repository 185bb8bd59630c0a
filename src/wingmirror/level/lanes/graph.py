"""The finished lane graph, and the settings that shape its lanes and junctions."""

import cmath
from dataclasses import dataclass, field

import numpy as np

from wingmirror.columns import Floats
from wingmirror.errors import WingmirrorError
from wingmirror.level.format import Point


@dataclass(frozen=True, slots=True, eq=False)
class Lane:
    """A line to drive along: a street lane or, if `junction` is set, a connector through one."""

    points: Floats
    length: float
    speed_limit: float
    # The indices of the lanes that start where this one ends.
    next: tuple[int, ...]
    junction: int | None = None
    # The connectors whose swept paths cross this one's or merge with it.
    crosses: frozenset[int] = frozenset()
    # The street lanes that run side by side, in one direction of one road, share this number.
    carriageway: int | None = None
    # The distance along the lane to each point, in metres.
    stations: Floats = field(init=False, repr=False)

    def __post_init__(self) -> None:
        steps = np.hypot(*np.diff(self.points, axis=0).T)
        object.__setattr__(self, "stations", np.concatenate([[0.0], steps.cumsum()]))

    def point_at(self, s: float) -> Point:
        """Return the point `s` metres along the lane, clamped to the lane's ends."""
        x, y = self.points.T
        return float(np.interp(s, self.stations, x)), float(np.interp(s, self.stations, y))


class LaneGraph:
    """All the lanes of a level. `lanes` lists the street lanes first, and then the connectors."""

    def __init__(self, lanes: list[Lane]) -> None:
        self.lanes = lanes
        segments = [
            (index, lane.stations[i], complex(*lane.points[i]), complex(*lane.points[i + 1]))
            for index, lane in enumerate(lanes)
            if lane.junction is None
            for i in range(len(lane.points) - 1)
        ]
        owners, stations, self._starts, ends = np.array(segments, np.complex128).reshape(-1, 4).T
        self._owners, self._stations = owners.real, stations.real
        self._lengths = np.abs(ends - self._starts)
        self._directions = (ends - self._starts) / self._lengths

    def nearest(self, x: float, y: float, heading: float | None = None) -> tuple[int, float]:
        """Return the nearest street lane's index, and the metres along it to its nearest point.

        With a heading, lanes that run within a right angle of it come before all others.
        """
        if not self.lanes:
            raise WingmirrorError("the level has no lanes to drive on; use one that has roads")
        offsets = (complex(x, y) - self._starts) / self._directions
        along = offsets.real.clip(0, self._lengths)
        distances = np.abs(offsets - along)
        if heading is not None:
            agreement = (self._directions * cmath.rect(1, -heading)).real
            # Of two lanes that are about as near, the one that points the same way wins.
            distances += 1 - agreement + np.where(agreement > 0, 0, distances.max() + 2)
        best = distances.argmin()
        return int(self._owners[best]), float(self._stations[best] + along[best])


@dataclass(frozen=True, slots=True)
class LaneSettings:
    """The numbers that shape lanes and junctions. Lengths are in metres."""

    # A lane ends this far short of the tarmac of the roads that it meets.
    corner_room: float = 6.0
    # It also ends this far short of a footway that crosses it within `crossing_reach` of its end.
    short_of_crossing: float = 2.5
    crossing_reach: float = 35.0
    # Roads that part at less than this angle, in radians, share tarmac for up to `longest_fork`.
    fork_angle: float = 1.0
    longest_fork: float = 50.0
    # A truck cannot wait on a shorter lane without blocking the junction behind it, so the
    # junctions at its ends are merged, up to `widest_junction`. A larger one would admit too few
    # cars.
    shortest_lane: float = 11.0
    widest_junction: float = 70.0
    # The share of its road that a lane keeps, however close its junctions are.
    least_share: float = 0.1
    # The sideways acceleration, in m/s², that sets the speed limit of a turn.
    comfort: float = 3.0
    # The turning radius that a truck can follow, and the smallest that a car can.
    easy_radius: float = 6.0
    least_radius: float = 4.0
    # How far the line of a turn may cut the corner of the tarmac.
    corner_cut: float = 2.0
    # Half the width that a vehicle sweeps, as a share of its lane's. A turning one cuts the corner.
    sweep_straight: float = 0.37
    sweep_turning: float = 0.48
    # Vehicles on two lines that are closer than this cannot pass each other.
    passing_room: float = 2.3
    # Two lanes may be that close for this length, which is enough to cross but not to coincide.
    longest_overlap: float = 8.0
    # A U-turn needs this much room on each side, free of buildings, walls, water and bays.
    turning_room: float = 2.0
    # A U-turn joins the cut ends of a dual carriageway if they are at most this far apart.
    widest_median: float = 35.0
    # A circuit with less lane than this is left out, as cars would only go round and round it.
    least_circuit: float = 100.0


LANES = LaneSettings()
