"""The lanes of a level as a directed graph, for whatever drives itself. Traffic keeps right."""

import cmath
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import shapely

from wingmirror.columns import Floats
from wingmirror.errors import WingmirrorError
from wingmirror.level.curves import REVERSING, STRAIGHT, Path, connect
from wingmirror.level.format import Point, Road
from wingmirror.level.level import Level

# A lane ends at least this far short of the tarmac of the roads that it meets.
_CORNER_ROOM = 6.0
# A footway across a road within this distance of its end is that junction's crossing.
_CROSSING_REACH = 35.0
_SHORT_OF_CROSSING = 2.5
# However close its junctions are, this share of a road is trimmed from each end at most.
_MOST_TRIMMED = 0.45
# The sideways acceleration, in m/s², that sets the speed limit of a turn.
_COMFORT = 3.0
# Half the width that a vehicle sweeps, as a share of its lane's. A turning one cuts the corner.
_SWEEP_STRAIGHT, _SWEEP_TURNING = 0.37, 0.48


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


@dataclass(slots=True, eq=False)
class _Track:
    """A lane while the graph is being joined up."""

    path: Path
    speed_limit: float
    width: float
    junction: int | None = None
    next: list["_Track"] = field(default_factory=list)
    crosses: list["_Track"] = field(default_factory=list)

    def direction(self, at_end: bool) -> complex:
        step = complex(self.path[-1] - self.path[-2] if at_end else self.path[1] - self.path[0])
        return step / abs(step)


# The lanes of one direction of a road, from the leftmost to the kerb.
_Carriageway = list[_Track]


def lane_graph(level: Level) -> LaneGraph:
    arriving: dict[Point, list[_Carriageway]] = defaultdict(list)
    leaving: dict[Point, list[_Carriageway]] = defaultdict(list)
    tracks: list[_Track] = []
    for road, centre in zip(level.roads, _trimmed_roads(level), strict=True):
        first, last = road.points[0], road.points[-1]
        for path, count, start, end in (
            (centre, road.lanes_forward, first, last),
            (centre[::-1], road.lanes_backward, last, first),
        ):
            if count:
                carriageway = _carriageway(road, path, count)
                leaving[start].append(carriageway)
                arriving[end].append(carriageway)
                tracks += carriageway
    for junction, (point, entries) in enumerate(arriving.items()):
        tracks += _connectors(junction, entries, leaving[point])
    return LaneGraph(_numbered(_without_dead_ends(tracks)))


def _trimmed_roads(level: Level) -> Iterator[Path]:
    """Each road's centre line, cut back from the junctions at its ends."""
    arms: dict[Point, list[tuple[complex, float]]] = defaultdict(list)
    for road in level.roads:
        for points in (road.points, road.points[::-1]):
            arms[points[0]].append((complex(*points[1]) - complex(*points[0]), _half_width(road)))
    footways = shapely.STRtree([shapely.LineString(way.points) for way in level.footways])
    for road in level.roads:
        line = shapely.LineString(road.points)
        crossings = shapely.intersection(footways.geometries[footways.query(line, "crosses")], line)
        crossed = np.array(
            [line.project(shapely.Point(p)) for p in shapely.get_coordinates(crossings)]
        )
        trims = []
        for points, distances in (
            (road.points, crossed),
            (road.points[::-1], line.length - crossed),
        ):
            outward = complex(*points[1]) - complex(*points[0])
            trim = _clear_of(arms[points[0]], outward, _half_width(road))
            near = distances[distances < min(_CROSSING_REACH, line.length / 2)]
            trim = max(trim, near.max(initial=0) + _SHORT_OF_CROSSING)
            trims.append(min(trim, _MOST_TRIMMED * line.length))
        path = np.array([complex(*point) for point in road.points])
        stations = _stations(path)
        start, end = trims[0], line.length - trims[1]
        # A corner very near a cut would leave a stub that points the wrong way once offset.
        kept = [start, *stations[(stations > start + 1) & (stations < end - 1)], end]
        yield np.interp(kept, stations, path)


def _half_width(road: Road) -> float:
    return (road.lanes_forward + road.lanes_backward) * road.lane_width / 2


def _stations(path: Path) -> Floats:
    return np.concatenate([[0.0], np.abs(np.diff(path)).cumsum()])


def _clear_of(arms: list[tuple[complex, float]], outward: complex, half_width: float) -> float:
    """How far from its junction a road is clear of the other arms, with room to turn."""
    overlap = 0.0
    for direction, other_half_width in arms:
        angle = abs(cmath.phase(direction / outward))
        if 0 < angle < math.pi - STRAIGHT:
            reach = other_half_width + half_width * math.cos(angle)
            overlap = max(overlap, reach / max(math.sin(angle), 0.3))
    return overlap + _CORNER_ROOM


def _carriageway(road: Road, centre: Path, count: int) -> _Carriageway:
    steps = np.diff(centre)
    directions = np.exp(1j * np.angle(steps))
    before, after = np.append(directions[:1], directions), np.append(directions, directions[-1:])
    # At a corner the offset is mitred, within a limit.
    half_turns = np.angle(after / before) / 2
    rights = -1j * before * np.exp(1j * half_turns) / np.maximum(np.cos(half_turns), 0.5)
    offsets = (_half_width(road) - (count - lane - 0.5) * road.lane_width for lane in range(count))
    return [
        _Track(centre + rights * offset, road.speed_limit, road.lane_width) for offset in offsets
    ]


def _connectors(
    junction: int, entries: list[_Carriageway], exits: list[_Carriageway]
) -> list[_Track]:
    connectors, sources, sweeps = [], [], []
    for entry in entries:
        for source, target, turn in _movements(entry, exits):
            start, end = complex(source.path[-1]), complex(target.path[0])
            path = connect(
                start, source.direction(at_end=True), end, target.direction(at_end=False)
            )
            limit = min(source.speed_limit, target.speed_limit, _comfortable_speed(path))
            connector = _Track(path, limit, source.width, junction, [target])
            source.next.append(connector)
            connectors.append(connector)
            sources.append(source)
            sweeps.append(
                source.width * (_SWEEP_TURNING if abs(turn) > STRAIGHT else _SWEEP_STRAIGHT)
            )
    lines = np.array([shapely.linestrings(_as_points(c.path)) for c in connectors], dtype=object)
    near = shapely.distance(lines[:, None], lines) < np.add.outer(sweeps, sweeps)
    for a, b in np.argwhere(near | near.T).tolist():
        # Vehicles from one lane are already in a queue, and only part ways here.
        if sources[a] is not sources[b]:
            connectors[a].crosses.append(connectors[b])
    return connectors


def _movements(
    entry: _Carriageway, exits: list[_Carriageway]
) -> list[tuple[_Track, _Track, float]]:
    """Which lane may go to which: left from the leftmost, right from the kerb, or straight on."""
    heading = entry[0].direction(at_end=True)
    turns = [(cmath.phase(way[0].direction(at_end=False) / heading), way) for way in exits]
    turns = [(turn, way) for turn, way in turns if abs(turn) <= REVERSING] or turns
    movements = []
    for turn, way in turns:
        if abs(turn) < STRAIGHT or len(turns) == 1:
            lanes = range(max(len(entry), len(way)))
            pairs = [(entry[min(i, len(entry) - 1)], way[min(i, len(way) - 1)]) for i in lanes]
        else:
            # Into any lane, since nothing changes lanes between junctions.
            pairs = [(entry[0 if turn > 0 else -1], target) for target in way]
        movements += [(source, target, turn) for source, target in pairs]
    for index, source in enumerate(entry):
        if not any(source is movement[0] for movement in movements):
            movements += [(source, way[min(index, len(way) - 1)], turn) for turn, way in turns]
    return movements


def _comfortable_speed(path: Path) -> float:
    steps = np.diff(path)
    # The shorter neighbour, so that a long straight does not hide the arc that follows it.
    lengths = np.maximum(np.minimum(np.abs(steps[1:]), np.abs(steps[:-1])), 1.0)
    curvature = (np.abs(np.diff(np.unwrap(np.angle(steps)))) / lengths).max(initial=1e-6)
    return math.sqrt(_COMFORT / curvature)


def _without_dead_ends(tracks: list[_Track]) -> list[_Track]:
    """Drops each lane from which there is no way on, such as a one-way road off the map."""
    while any(not track.next for track in tracks):
        tracks = [track for track in tracks if track.next]
        alive = set(tracks)
        for track in tracks:
            track.next = [onward for onward in track.next if onward in alive]
    return tracks


def _as_points(path: Path) -> Floats:
    return np.column_stack([path.real, path.imag])


def _numbered(tracks: list[_Track]) -> list[Lane]:
    numbers = {track: number for number, track in enumerate(tracks)}
    return [
        Lane(
            _as_points(track.path),
            float(_stations(track.path)[-1]),
            track.speed_limit,
            tuple(numbers[onward] for onward in track.next),
            track.junction,
            frozenset(numbers[other] for other in track.crosses if other in numbers),
        )
        for track in tracks
    ]
