"""Indexes what already stands in a level, so that new things can be placed clear of it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from msgspec.structs import replace

from wingmirror.level.format import VEHICLE_EXTENTS, LevelData, Point, Road
from wingmirror.level.ground import ground_height, half_width, tarmac_of
from wingmirror.level.lanes.graph import LANES
from wingmirror.level.shapes import (
    Mask,
    Places,
    Shapes,
    boxes,
    dots,
    lines_of,
    places,
    places_of,
    polygons_of,
    xy,
)

# Metres that stay free ahead of a parked vehicle, and before and after a ramp.
_PULL_OUT, _RUN_UP = 6.0, 55.0
# Turning vehicles leave a road's tarmac by up to these metres at a junction, and at a dead end.
_JUNCTION_SWEEP, _DEAD_END_SWEEP = 4.0, 11.0
# The steepest grade that anything is placed on, and the steepest that a person is sent across.
_LEVEL_ENOUGH, _WALKABLE = 0.15, 0.5

# The width of a railway's or a tram's track, and the distance that missions keep from a motorway.
_TRACK, FROM_MOTORWAYS = 3.2, 20.0
# A way off a road keeps this many metres from the road's ends, where lanes turn into a junction.
_JUNCTION_ROOM = 12.0


class ShapeLayer:
    """A set of shapes with a spatial index."""

    def __init__(self, *groups: Sequence[Any] | Shapes) -> None:
        self.shapes: Shapes = np.array([s for group in groups for s in group], dtype=object)
        self._tree = shapely.STRtree(self.shapes)

    def count(self, shapes: Shapes, margin: float = 0.0) -> Any:
        """Return how many of the layer's shapes are within `margin` of each given shape."""
        if margin:
            pairs = self._tree.query(shapes, "dwithin", margin)
        else:
            pairs = self._tree.query(shapes, "intersects")
        return np.bincount(pairs[0], minlength=len(shapes))

    def clear(self, shapes: Shapes, margin: float = 0.0) -> Mask:
        """Return which of the given shapes have none of the layer's within `margin`."""
        return np.asarray(self.count(shapes, margin) == 0)


class SiteSurvey:
    """A level's obstacles, as layers of shapes, and the room that has been claimed since."""

    def __init__(self, level: LevelData) -> None:
        self.level = level
        west, south, east, north = level.terrain.bounds
        self._land = shapely.box(west + 1, south + 1, east - 1, north - 1)
        shapely.prepare(self._land)
        # Players of a level that has no spawn start at the origin.
        self.home = complex(*level.spawns[0].at) if level.spawns else 0j
        self.streets = DrivableStreets(level, self.home)
        self.buildings = polygons_of(level.buildings)
        self.lots = ShapeLayer(polygons_of(level.lots))
        self.kerbs = ShapeLayer(shapely.boundary(polygons_of(level.pavements)))
        self.footways = ShapeLayer(lines_of(level.footways))
        self.roads = _roads(level)

        ramps = _poses(level.ramps)
        length, width = np.array([(r.length, r.width) for r in level.ramps]).reshape(-1, 2).T
        walls = [
            shapely.linestrings(wall.points).buffer(wall.thickness / 2, quad_segs=1)
            for wall in level.walls
        ]
        standing = self.buildings[[not building.clearance for building in level.buildings]]
        fast = [road for road in level.roads if road.is_motorway]
        self.motorways = ShapeLayer(tarmac_of(fast))
        # Nobody is sent across a motorway or along a railway, so those count as solid.
        rails = lines_of([track for track in level.railways if track.kind == "rail"])
        self.solids = ShapeLayer(
            standing,
            walls,
            polygons_of(level.waters),
            boxes(*ramps, 0, length, width),
            self.motorways.shapes,
            shapely.buffer(rails, _TRACK / 2, quad_segs=1),
        )

        bays = [bay for lot in level.lots for bay in lot.bays]
        self.bays = _poses(bays)
        tail, nose, beam = np.array([VEHICLE_EXTENTS[bay.vehicle] for bay in bays]).reshape(-1, 3).T
        fences = [piece for piece in level.pieces if piece.kind == "fence"]
        small = [piece.at for piece in level.pieces if piece.kind != "fence"]
        for parts in (level.spawns, level.containers, level.terminals, level.doors, level.signals):
            small += [part.at for part in parts]
        small += [spot.at for job in level.missions for spot in (job.contact, job.start)]
        # Props are the small things that a person walks round and a driver would hit.
        self.props = ShapeLayer(
            boxes(*self.bays, tail, nose, beam),
            boxes(*_poses(fences), -1.0, 1.0, 0.2),
            boxes(places(small), 1, -0.3, 0.3, 0.6),
        )
        # Clearways are open ground that must stay drivable: ahead of parked vehicles and around
        # ramps.
        self.clearways = ShapeLayer(
            boxes(*self.bays, nose, nose + _PULL_OUT, beam),
            boxes(*ramps, -_RUN_UP, length + _RUN_UP, width),
            shapely.buffer(lines_of(level.railways), _TRACK / 2, quad_segs=1),
        )
        # Claims are what has been placed since the survey, with the room that it needs.
        self.claims = ShapeLayer()

    def claim(self, shapes: Shapes) -> None:
        self.claims = ShapeLayer(self.claims.shapes, shapes)

    def on_land(self, shapes: Shapes) -> Mask:
        """Return which shapes lie wholly over the terrain."""
        return np.asarray(shapely.contains(self._land, shapes))

    def is_level(self, at: Places, radius: float) -> Mask:
        """Return which places have nearly level ground within `radius` metres."""
        ring = at[:, None] + radius * np.array([0, 1, 1j, -1, -1j])
        heights = ground_height(self.level.terrain, ring.real, ring.imag)
        return np.asarray(np.abs(heights - heights[:, :1]).max(axis=1) <= _LEVEL_ENOUGH * radius)

    def is_even(self, footprint: shapely.Polygon, fall: float) -> bool:
        """Return whether a footprint's ground is nearly level, and falls at most `fall` metres."""
        west, south, east, north = footprint.bounds
        grid = np.add.outer(np.linspace(west, east, 9), 1j * np.linspace(south, north, 9)).ravel()
        at = np.append(
            grid[shapely.contains_xy(footprint, grid.real, grid.imag)], places_of(footprint)
        )
        heights = ground_height(self.level.terrain, at.real, at.imag)
        return bool(np.ptp(heights) <= fall and self.is_level(at, 1.0).all())

    def can_walk(self, start: Places, end: Places) -> Mask:
        """Return which straight paths are free of solids, and nowhere too steep."""
        lines = np.asarray(shapely.linestrings(xy(np.stack([start, end + 1e-3], axis=1))))
        steps = 16
        way = np.linspace(start, end, steps + 1, axis=1, dtype=np.complex128)
        rises = np.abs(np.diff(ground_height(self.level.terrain, way.real, way.imag))).max(axis=1)
        gentle = rises <= _WALKABLE * np.abs(end - start) / steps
        return np.asarray(gentle & self.solids.clear(lines, 0.6))


def _poses(parts: Sequence[Any]) -> tuple[Places, Places]:
    """Return the places and the unit directions of parts that have `at` and `heading`."""
    return places(p.at for p in parts), np.exp(1j * np.array([p.heading for p in parts]))


def _roads(level: LevelData) -> ShapeLayer:
    """Return the roads' tarmac, with the ground that turning vehicles sweep at their ends."""
    lines = lines_of(level.roads)
    halves = [half_width(road) for road in level.roads]
    ends = [road.points[end] for road in level.roads for end in (0, -1)]
    arms = Counter(ends)
    sweeps = [_JUNCTION_SWEEP if arms[end] > 1 else _DEAD_END_SWEEP for end in ends]
    return ShapeLayer(
        shapely.buffer(lines, halves, quad_segs=2),
        shapely.buffer(dots(places(ends)), np.repeat(halves, 2) + sweeps, quad_segs=2),
    )


class DrivableStreets:
    """The streets of the largest network that traffic can go round. All is placed near them."""

    def __init__(self, level: LevelData, home: complex, *, obey_rules: bool = True) -> None:
        """Without `obey_rules`, one-way and closed roads count as open both ways."""
        open_roads = [road for road in level.roads if not road.is_closed]
        network = (obey_rules and _largest_network(open_roads)) or _largest_network(
            [replace(road, lanes_forward=1, lanes_backward=1) for road in level.roads]
        )
        self._roads = shapely.STRtree(lines_of([r for r in network if not r.is_motorway]))
        # In a level with no roads, distances are measured to the footways or to the first spawn.
        self._ways = self._roads
        if not len(self._roads.geometries):
            self._ways = shapely.STRtree(lines_of(level.footways) if level.footways else dots(home))

    def __len__(self) -> int:
        return len(self._roads.geometries)

    def nearest(self, at: Places) -> Places:
        """Return, for each place, the nearest point on a street's centre line."""
        spots = dots(at)
        ways = self._ways.geometries[self._ways.nearest(spots)]
        return places_of(shapely.shortest_line(spots, ways))[1::2]

    def turnings(self, near: shapely.Geometry, within: float, step: float) -> tuple[Places, Places]:
        """Return places along the roads near a shape, and the directions off to each side."""
        middles, sideways = [np.empty(0, complex)], [np.empty(0, complex)]
        for road in self._roads.geometries[np.sort(self._roads.query(near, "dwithin", within))]:
            trim = min(_JUNCTION_ROOM, 0.4 * road.length)
            stations = np.arange(trim, road.length - trim, step)
            here, onward = (
                places_of(shapely.line_interpolate_point(road, stations + ahead))
                for ahead in (0, trim / 20)
            )
            left = 1j * np.exp(1j * np.angle(onward - here))
            middles += [here, here]
            sideways += [left, -left]
        return np.concatenate(middles), np.concatenate(sideways)


def _largest_network(roads: Sequence[Road]) -> list[Road]:
    """Return the roads of the largest strongly connected component of the road graph."""
    onward: dict[Point, list[Point]] = defaultdict(list)
    back: dict[Point, list[Point]] = defaultdict(list)
    for road in roads:
        a, b = road.points[0], road.points[-1]
        for start, end, lanes in ((a, b, road.lanes_forward), (b, a, road.lanes_backward)):
            if lanes:
                onward[start].append(end)
                back[end].append(start)
    # As in the lane graph, a U-turn joins the cut ends of a dual carriageway.
    unfed = [point for point in onward if point not in back]
    starts = shapely.STRtree(dots(places(unfed)))
    for end in [point for point in back if point not in onward]:
        for number in starts.query(shapely.Point(end), "dwithin", LANES.widest_median):
            onward[end].append(unfed[number])
            back[unfed[number]].append(end)
    left, best = set(onward), set[Point]()
    for junction in list(onward):
        if junction in left and len(left) > len(best):
            part = _reached(junction, onward, left) & _reached(junction, back, left)
            left -= part
            best = max(best, part, key=len)
    return [road for road in roads if {road.points[0], road.points[-1]} <= best]


def _reached(start: Point, links: dict[Point, list[Point]], among: set[Point]) -> set[Point]:
    """Return the junctions in `among` that can be reached from `start`."""
    seen, frontier = {start}, [start]
    while frontier:
        fresh = among.intersection(links[frontier.pop()]) - seen
        seen |= fresh
        frontier += fresh
    return seen
