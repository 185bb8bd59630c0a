"""Turns a map's streets into roads that run from junction to junction.

Mappers split streets wherever it suits them. So the streets are first cut wherever two meet, and
then joined up again between junctions. Each road gets the lanes and the speed limit of its tags, as
far as they fit between its neighbours.
"""

import cmath
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely
from shapely import LineString

from wingmirror.level.format import Point, Road, RoadUse
from wingmirror.level.lanes.curves import arc
from wingmirror.level.osm import tag_values
from wingmirror.level.osm.highways import CLOSED, STREETS, Highway, class_of, open_way, use_of
from wingmirror.level.osm.settings import TOWN
from wingmirror.level.osm.shape_ops import (
    GRID,
    Shape,
    ShapeIndex,
    lines,
    points_of,
    polylines,
    spot,
)
from wingmirror.level.osm.summary import Summary
from wingmirror.level.osm.tag_values import Tags
from wingmirror.level.shapes import places_of

_MOST_LANES = 8
_SERVICE_KMH = 20
_LIMIT_KEYS = ("maxspeed", "maxspeed:forward", "maxspeed:backward")
# These may name the zone that a limit comes from, such as `DE:urban`.
_ZONE_KEYS = ("maxspeed:type", "source:maxspeed", "zone:maxspeed", "zone:traffic")
_MINOR = ("residential", "living_street", "service", "track")

# A road may stray these metres from its way, and a bend under these radians is left unrounded.
_TOLERANCE, _GENTLE = 0.25, 0.3
# A road's room is not measured within this many metres of a junction, where others must be near.
_JUNCTION = 12.0
# Elsewhere it is measured at intervals of this many metres.
_PITCH = 6.0


class RoadProfile(NamedTuple):
    """A road's lanes, speed limit, use and name, in the order of `Road`'s fields."""

    forward: int
    backward: int
    lane_width: float
    speed_limit: float
    use: RoadUse
    name: str

    def reversed(self) -> "RoadProfile":
        return self._replace(forward=self.backward, backward=self.forward)

    @property
    def lane_counts(self) -> tuple[int, int]:
        return self.forward, self.backward

    @property
    def flow(self) -> tuple[bool, bool, RoadUse]:
        """Return whether traffic runs forwards, whether it runs backwards, and the road's use."""
        return self.forward > 0, self.backward > 0, self.use

    @property
    def half_width(self) -> float:
        return (self.forward + self.backward) * self.lane_width / 2


def profile_of(tags: Tags, summary: Summary) -> RoadProfile:
    """Return the lanes and the speed limit that a street's tags ask for."""

    def count(key: str, least: int = 0) -> int:
        return int(
            tag_values.read(tags, key, tag_values.whole, (least, 2 * _MOST_LANES), summary) or 0
        )

    direction = tag_values.read(tags, "oneway", tag_values.direction, (-1, 1), summary)
    if direction is None:
        circular = tags.get("junction") in ("roundabout", "circular")
        direction = circular or class_of(tags) == "motorway"
    direction = direction or open_way(tags)
    total = count("lanes", least=1)
    if direction:
        lanes = total or (2 if tags["highway"] in ("motorway", "trunk") else 1)
        forward, backward = (lanes, 0) if direction > 0 else (0, lanes)
    else:
        forward, backward = count("lanes:forward"), count("lanes:backward")
        total -= count("lanes:both_ways")
        forward = forward or max(total - backward if backward else (total + 1) // 2, 1)
        backward = backward or max(total - forward, 1)
    width = TOWN.narrow_lane if class_of(tags) in _MINOR else TOWN.lane_width
    key = next((key for key in _LIMIT_KEYS if key in tags), "maxspeed")
    limit = tag_values.read(tags, key, tag_values.speed, (1, 70), summary)
    for key in _ZONE_KEYS:
        if not limit and ":" in tags.get(key, "") and (zone := tag_values.speed(tags[key])):
            limit = min(max(zone, 1), 70)
    return RoadProfile(
        min(forward, _MOST_LANES),
        min(backward, _MOST_LANES),
        TOWN.single_lane if forward + backward == 1 else width,
        round(limit or STREETS.get(class_of(tags), _SERVICE_KMH) / 3.6, 2),
        use_of(tags),
        tag_values.name(tags, "name", "ref"),
    )


class StreetIndex:
    """Finds the mapped street at a place, for its tags, once the roads are cut and joined."""

    def __init__(self, streets: list[Highway]) -> None:
        self.all = streets
        self._legs = [(way, a, b) for way in streets for a, b in pairwise(way.shape.coords)]
        self._tree = shapely.STRtree([LineString((a, b)) for _, a, b in self._legs])

    def at(self, point: complex, facing: complex) -> tuple[Highway, bool]:
        """Return the nearest street, and whether it runs along `facing` rather than against it."""
        way, a, b = self._legs[int(self._tree.query_nearest(spot(point)).min())]
        return way, ((complex(*b) - complex(*a)) / facing).real > 0


@dataclass(slots=True, eq=False)
class _Stretch:
    """A length of street with one profile and no junction in it."""

    points: tuple[Point, ...]
    profile: RoadProfile
    length: float

    def reversed(self) -> "_Stretch":
        return _Stretch(self.points[::-1], self.profile.reversed(), self.length)


def roads_of(
    streets: StreetIndex, buildings: ShapeIndex, roadblocks: ShapeIndex, summary: Summary
) -> list[Road]:
    """Return the roads of a map, with their bends rounded and their lanes fitted to the room."""
    noded = _noded(streets, summary)
    _close_blocked(noded, roadblocks, summary)
    stretches = [part for chain in _chains(noded) for part in _evened(chain)]
    centres = [_rounded(LineString(stretch.points)) for stretch in stretches]
    others, roads = shapely.STRtree(centres), []
    for number, (stretch, line) in enumerate(zip(stretches, centres, strict=True)):
        profile = _fitted(stretch.profile, _room(line, number, others, buildings))
        if profile.lane_counts != stretch.profile.lane_counts:
            summary.adjusted["roads too wide for their place: given fewer lanes"] += 1
        roads += [Road(points, *profile) for points in polylines(line)]
    return roads


def _noded(streets: StreetIndex, summary: Summary) -> list[_Stretch]:
    """Return the streets cut wherever two meet or cross, since all are at ground level now."""
    profiles = {way: profile_of(way.tags, summary) for way in streets.all}
    stretches = []
    for line in lines(shapely.union_all([way.shape for way in streets.all], grid_size=GRID)):
        a, b = max(pairwise(places_of(line).tolist()), key=lambda leg: abs(leg[1] - leg[0]))
        way, along = streets.at((a + b) / 2, b - a)
        stretch = _Stretch(points_of(line)[:: 1 if along else -1], profiles[way], line.length)
        stretches.append(stretch)
    return sorted(stretches, key=lambda stretch: stretch.points)


def _close_blocked(stretches: list[_Stretch], roadblocks: ShapeIndex, summary: Summary) -> None:
    """Close each stretch that has a roadblock on it, other than in the middle of a junction."""
    arms = Counter(stretch.points[end] for stretch in stretches for end in (0, -1))
    for stretch in stretches:
        inner = [point for point in stretch.points if arms[point] < 3]
        if stretch.profile.use not in CLOSED or not inner:
            continue
        if len(roadblocks.tree.query(shapely.MultiPoint(inner), "dwithin", 2 * GRID)):
            stretch.profile = stretch.profile._replace(use=CLOSED[stretch.profile.use])
            summary.adjusted["roads closed by a barrier: no traffic"] += 1


def _chains(stretches: list[_Stretch]) -> Iterator[list[_Stretch]]:
    """Yield runs of stretches that have no junction between them and allow the same directions."""
    ending: dict[Point, list[_Stretch]] = defaultdict(list)
    for stretch in stretches:
        ending[stretch.points[0]].append(stretch)
        ending[stretch.points[-1]].append(stretch)
    unused = set(stretches)
    for first in (stretch for stretch in stretches if stretch in unused):
        unused.remove(first)
        chain = [first]
        for _ in range(2):
            while len(there := ending[end := chain[-1].points[-1]]) == 2:
                if (other := next((each for each in there if each in unused), None)) is None:
                    break
                onward = other if other.points[0] == end else other.reversed()
                if onward.profile.flow != chain[-1].profile.flow:
                    break
                unused.remove(other)
                chain.append(onward)
            chain = [stretch.reversed() for stretch in reversed(chain)]
        yield chain


def _evened(chain: list[_Stretch]) -> list[_Stretch]:
    """Join neighbours that have one profile, and then merge short stretches into longer ones."""
    for shortest in (0, TOWN.shortest_stretch):
        evened = chain[:1]
        for stretch in chain[1:]:
            last = evened[-1]
            # A change of name alone is not worth a junction.
            alike = last.profile._replace(name=stretch.profile.name) == stretch.profile
            if alike or min(last.length, stretch.length) < shortest:
                profile = max(last, stretch, key=lambda each: each.length).profile
                points = last.points + stretch.points[1:]
                evened[-1] = _Stretch(points, profile, last.length + stretch.length)
            else:
                evened.append(stretch)
        chain = evened
    return chain


def _rounded(line: LineString) -> LineString:
    """Return a line simplified, and with its sharp corners replaced by arcs."""
    path = places_of(line.simplify(_TOLERANCE)).tolist()
    points = path[:1]
    for before, corner, after in zip(path, path[1:], path[2:], strict=False):
        turn = cmath.phase((after - corner) / (corner - before))
        half = math.tan(min(abs(turn), 3) / 2)
        reach = min(
            TOWN.bend_radius * half, 0.45 * abs(corner - before), 0.45 * abs(after - corner)
        )
        if abs(turn) < _GENTLE or reach < 1:
            points.append(corner)
        else:
            facing = (corner - before) / abs(corner - before)
            start = corner - facing * reach
            points += arc(start + 1j * facing * math.copysign(reach / half, turn), start, turn)
    return LineString([(at.real, at.imag) for at in (*points, path[-1])])


def _room(line: LineString, number: int, others: shapely.STRtree, buildings: ShapeIndex) -> float:
    """Return the half width in metres that a road has room for along most of its length."""
    stops = np.arange(_JUNCTION, line.length - _JUNCTION, _PITCH)
    if not len(stops):
        return math.inf
    points = np.asarray(shapely.line_interpolate_point(line, stops))[:, None]
    near = [n for n in others.query(line, "dwithin", 3 * _JUNCTION).tolist() if n != number]
    beside = np.asarray(shapely.distance(points, others.geometries[near]))
    walls: list[Shape] = [buildings.shapes[n] for n in buildings.tree.query(line, "dwithin", 15)]
    to_walls = np.asarray(shapely.distance(points, [w for w in walls if not w.intersects(line)]))
    room = np.minimum(beside.min(axis=1, initial=99) / 2 + 0.3, to_walls.min(axis=1, initial=99))
    return float(np.percentile(room, 40))


def _fitted(profile: RoadProfile, room: float) -> RoadProfile:
    """Return the profile with narrower lanes, and then fewer, until it fits or has one each way."""
    if profile.half_width > room:
        profile = profile._replace(lane_width=TOWN.narrow_lane)
    while profile.half_width > room and max(profile.lane_counts) > 1:
        if profile.forward > profile.backward:
            profile = profile._replace(forward=profile.forward - 1)
        else:
            profile = profile._replace(backward=profile.backward - 1)
    return profile
