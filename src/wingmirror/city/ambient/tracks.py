"""Paths as look-up tables, so that many agents can follow them at once.

A *track* is a lane or one direction of a footway. A *station* is a sample point on a track, and
there is one every metre. A *route* is a row of track numbers: the one that an agent is on, and
those that it takes next.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from wingmirror.city.ambient.plane import Points, unit
from wingmirror.columns import Floats, Ints

# A route has enough tracks to see across a junction to the stop line of the next one.
ROUTE_LENGTH = 4
# `nearest` prefers a track that runs the right way to one at right angles by this much (m).
_TURN_COST = 5.0


def padded(rows: Sequence[Sequence[int]]) -> Ints:
    """Return rows of different lengths as one table, padded with -1."""
    table = np.full((len(rows), max([1, *map(len, rows)])), -1)
    for cells, row in zip(table, rows, strict=True):
        cells[: len(row)] = row
    return table


class Tracks:
    """A network of tracks, made from each one's line and the numbers of those that follow it."""

    # The generator with which routes are chosen. The user of the tracks sets it.
    rng: np.random.Generator

    def __init__(self, lines: Sequence[Points], onward: Sequence[Sequence[int]]) -> None:
        # The successors of all tracks are in one flat array, so that one large junction does not
        # widen a table for all the others.
        self._onward = np.fromiter(chain.from_iterable(onward), np.int64)
        self._choices = np.array([len(tracks) for tracks in onward], np.int64)
        self._first_choices = self._choices.cumsum() - self._choices
        distances = [np.concatenate(([0.0], np.abs(np.diff(line)).cumsum())) for line in lines]
        self.lengths: Floats = np.array([distance[-1] for distance in distances])
        counts = self.lengths.astype(np.int64) + 1
        # Each track's first station, and each station's track and distance along it.
        self.starts: Ints = counts.cumsum() - counts
        self.track_of: Ints = np.repeat(np.arange(len(lines)), counts)
        self.along_of: Floats = np.arange(counts.sum(), dtype=float) - self.starts[self.track_of]
        self.points: Points = np.zeros(counts.sum(), complex)
        self.tangents: Points = np.zeros_like(self.points)
        for line, distance, start, count in zip(lines, distances, self.starts, counts, strict=True):
            points = np.interp(np.arange(-1, count + 1), distance, line)
            steps = np.diff(points)
            self.points[start : start + count] = points[1:-1]
            # A track of a whole number of metres has nothing left after its last station.
            self.tangents[start : start + count] = unit(steps[1:] + 1e-6 * steps[:-1])
        self._counts, self._middles = counts, self.points[self.starts + counts // 2]

    def spaced(self, metres: int) -> Ints:
        """Return stations that are so far apart, and at least half as far from a track's ends."""
        stations = np.flatnonzero(self.along_of.astype(np.int32) % metres == metres // 2)
        ends = self.lengths[self.track_of[stations]]
        return stations[self.along_of[stations] < ends - metres / 2]

    def choose_onward(self, tracks: Ints) -> Ints:
        """Return a random successor for each of these tracks."""
        picks = (self.rng.random(len(tracks)) * self._choices[tracks]).astype(np.int64)
        onward: Ints = self._onward[self._first_choices[tracks] + picks]
        return onward

    def routes_from(self, tracks: Ints) -> Ints:
        """Return a random route that starts with each of these tracks."""
        steps = [tracks]
        while len(steps) < ROUTE_LENGTH:
            steps.append(self.choose_onward(steps[-1]))
        return np.column_stack(steps)

    def advance(self, routes: Ints, along: Floats) -> Ints:
        """Move agents that are past the end of their track to the next, and return their rows."""
        rows = np.flatnonzero(along > self.lengths[routes[:, 0]])
        left = routes[rows]
        along[rows] -= self.lengths[left[:, 0]]
        routes[rows] = np.column_stack((left[:, 1:], self.choose_onward(left[:, -1])))
        return rows

    def stations(self, routes: Ints, along: Floats) -> Floats:
        """Return the fractional stations at a row of distances along each route."""
        shift = self.starts[routes[:, :1]].astype(float)
        end = self.lengths[routes[:, :1]]
        for leg in range(1, ROUTE_LENGTH):
            if not (beyond := along > end).any():
                break
            track = routes[:, leg, None]
            shift = np.where(beyond, self.starts[track] - end, shift)
            end = end + self.lengths[track]
        # The nudge keeps rounding from putting the start of a track on the one before it.
        stations: Floats = np.minimum(along, end) + (shift + 1e-9)
        return stations

    def at(self, stations: Floats) -> tuple[Points, Points]:
        """Return the points at fractional stations, and the directions there."""
        whole = stations.astype(np.int64)
        tangents = self.tangents[whole]
        return self.points[whole] + tangents * (stations - whole), tangents

    def nearest(self, point: complex, facing: complex) -> Ints:
        """Return the nearest station that runs about the way of `facing`, as an array of one."""
        # A track's stations are all within half its length of its middle, so skip distant tracks.
        to_middles = np.abs(self._middles - point)
        tracks = to_middles - self._counts / 2 < to_middles.min() + 2 * _TURN_COST + 1
        starts, counts = self.starts[tracks], self._counts[tracks]
        stations = np.arange(counts.sum()) + np.repeat(starts - counts.cumsum() + counts, counts)
        offsets = self.points[stations] - point
        squares = offsets.real**2 + offsets.imag**2
        near = np.flatnonzero(squares < (np.sqrt(squares.min()) + 2 * _TURN_COST) ** 2)
        agreement = (self.tangents[stations[near]] * facing.conjugate()).real
        best: Ints = stations[near[[np.argmin(np.sqrt(squares[near]) - _TURN_COST * agreement)]]]
        return best
