"""Measures a level's parts in bulk, so that `budgets` can estimate their cost without building.

A *box* is an axis-aligned bounding box, stored as a row of west, south, east and north. A *field*
is the name of one of a level's lists of parts, such as "roads".
"""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from wingmirror.columns import Floats
from wingmirror.level import shapes
from wingmirror.level.box_overlaps import Edges
from wingmirror.level.format import (
    AREA_FIELDS,
    FITTING_FIELDS,
    LINE_FIELDS,
    VEHICLE_EXTENTS,
    LevelData,
    Point,
    Road,
)
from wingmirror.level.ground import half_width
from wingmirror.level.lanes.graph import LANES
from wingmirror.level.shapes import places

# The viewer draws a lot this many metres larger on every side.
_LOT_MARGIN = 0.3


class LevelMeasures:
    """A level's edges, boxes and positions as arrays. Its types and ranges must be valid."""

    def __init__(self, level: LevelData) -> None:
        self.level = level
        self.edges = {
            field: Edges.of([(a.outline, *a.holes) for a in getattr(level, field)], closed=True)
            for field in AREA_FIELDS
        } | {
            field: Edges.of([(line.points,) for line in getattr(level, field)], closed=False)
            for field in LINE_FIELDS
        }
        self.lane_counts = np.array(
            [r.lanes_forward + r.lanes_backward for r in level.roads], float
        )
        # How far each part reaches beyond its edges.
        self.margins = {field: np.zeros(len(getattr(level, field))) for field in self.edges}
        self.margins["roads"] += [half_width(road) for road in level.roads]
        self.margins["walls"] += [wall.thickness / 2 for wall in level.walls]
        self.margins["lots"] += _LOT_MARGIN
        self.bays = [bay for lot in level.lots for bay in lot.bays]
        self.positions = {
            "bays": places(bay.at for bay in self.bays),
            "pieces": places(piece.at for piece in level.pieces),
            "fittings": places(
                each.at for field in FITTING_FIELDS for each in getattr(level, field)
            ),
            "spawns": places(spawn.at for spawn in level.spawns),
            "signals": places(signal.at for signal in level.signals),
            "signs": places(sign.at for sign in level.signs),
        }

    def per_part(self, field: str, values: Floats | None = None) -> Floats:
        """Return, for each part, the sum of `values` over its edges, or else its edge count."""
        owners, count = self.edges[field].owners, len(getattr(self.level, field))
        return np.bincount(owners, values, count).astype(float)

    def lengths(self, field: str) -> Floats:
        """Return the length of each part's line or outline, in metres."""
        return self.per_part(field, self.edges[field].lengths)

    def _edge_boxes(self, field: str) -> Floats:
        edges = self.edges[field]
        return edges.boxes(self.margins[field][edges.owners])

    @cached_property
    def boxes(self) -> dict[str, Floats]:
        """Return the boxes of the parts, by field."""
        found = {}
        for field, edges in self.edges.items():
            boxes, firsts = self._edge_boxes(field), np.diff(edges.owners, prepend=-1).nonzero()[0]
            low, high = np.minimum.reduceat(boxes, firsts), np.maximum.reduceat(boxes, firsts)
            found[field] = np.hstack([low[:, :2], high[:, 2:]])
        return found

    @cached_property
    def vehicles(self) -> shapes.Shapes:
        """Return each parked vehicle's outline, shrunk so that close neighbours do not overlap."""
        back, front, width = np.reshape([VEHICLE_EXTENTS[b.vehicle] for b in self.bays], (-1, 3)).T
        facing = np.exp(1j * np.array([bay.heading for bay in self.bays]))
        return shapes.boxes(self.positions["bays"], facing, back + 0.2, front - 0.2, width - 0.4)

    @cached_property
    def hollow(self) -> shapes.Mask:
        """Return whether each building is hollow."""
        return np.array([building.hollow for building in self.level.buildings], bool)

    def convex_part_counts(self) -> Floats:
        """Estimate each building's number of convex parts: one, plus one for each reflex corner."""
        edges = self.edges["buildings"]
        steps = edges.ends - edges.starts
        # Find the edge before each edge. For the first edge of a ring, that is the ring's last.
        firsts = np.diff(edges.owners, prepend=-1) != 0
        firsts |= edges.starts != np.roll(edges.ends, 1)
        before = np.arange(len(steps)) - 1
        before[firsts] = np.append(firsts.nonzero()[0], len(steps))[1:] - 1
        turns = (steps * steps[before].conj()).imag
        left, right = (
            self.per_part("buildings", (s * turns > 1e-9).astype(float)) for s in (1, -1)
        )
        has_holes = np.array([bool(building.holes) for building in self.level.buildings], bool)
        return 1 + np.where(has_holes, (left + right) / 2, np.minimum(left, right))


def turns_at_junctions(roads: Sequence[Road], metres: Floats) -> Counter[Point]:
    """Estimate the number of ways through each junction, keyed by one of its points.

    As in the lane graph, a road that is too short to queue on merges the junctions at its ends.
    They are merged with a union-find.
    """
    widest: dict[Point, float] = {}
    for road in roads:
        for end in (road.points[0], road.points[-1]):
            widest[end] = max(widest.get(end, 0.0), half_width(road))
    leaders = {end: end for end in widest}
    spans = {end: (*end, *end) for end in widest}

    def leader(end: Point) -> Point:
        while leaders[end] != end:
            leaders[end] = leaders[leaders[end]]
            end = leaders[end]
        return end

    inner: list[Road] = []
    outer: list[Road] = []
    for number in metres.argsort(kind="stable").tolist():
        road = roads[number]
        first, last = road.points[0], road.points[-1]
        trims = 2 * LANES.corner_room + widest[first] + widest[last]
        if metres[number] < LANES.shortest_lane + trims:
            first, last = leader(first), leader(last)
            wests, souths, easts, norths = zip(spans[first], spans[last], strict=True)
            span = min(wests), min(souths), max(easts), max(norths)
            if math.dist(span[:2], span[2:]) <= LANES.widest_junction:
                leaders[last], spans[first] = first, span
                inner.append(road)
                continue
        outer.append(road)
    arms: Counter[Point] = Counter()
    lanes: Counter[Point] = Counter()
    for road in outer:
        for end in (leader(road.points[0]), leader(road.points[-1])):
            arms[end] += 1
            lanes[end] += road.lanes_forward + road.lanes_backward
    turns = Counter({end: arms[end] * lanes[end] // 2 for end in arms})
    # Each road within a junction is searched for ways through it.
    turns.update(leader(road.points[0]) for road in inner)
    return turns
