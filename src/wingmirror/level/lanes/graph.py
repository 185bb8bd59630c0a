"""The finished lanes, and finding the nearest."""

import cmath
from dataclasses import dataclass, field

import numpy as np

from wingmirror.columns import Floats
from wingmirror.errors import WingmirrorError
from wingmirror.level.format import Point


@dataclass(frozen=True, slots=True, eq=False)
class Lane:
    """A line to drive along: a street lane, or a connector through the junction numbered."""

    points: Floats
    length: float
    speed_limit: float
    # The lanes that start where this one ends.
    next: tuple[int, ...]
    junction: int | None = None
    # The connectors whose swept paths cross this one's or merge with it.
    crosses: frozenset[int] = frozenset()
    # How far along the lane each point is.
    stations: Floats = field(init=False, repr=False)

    def __post_init__(self) -> None:
        steps = np.hypot(*np.diff(self.points, axis=0).T)
        object.__setattr__(self, "stations", np.concatenate([[0.0], steps.cumsum()]))

    def point_at(self, s: float) -> Point:
        """The point `s` along the lane, which stops at its ends."""
        x, y = self.points.T
        return float(np.interp(s, self.stations, x)), float(np.interp(s, self.stations, y))


class LaneGraph:
    """Street lanes, followed by the connectors between them."""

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
        """The nearest street lane, and the distance along it to its nearest point.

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
