"""Decides, tile by tile, where the ground is tarmac and where it is pavement."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import shapely
from shapely import Polygon

from wingmirror.level.lanes import LaneGraph
from wingmirror.level.osm.footways import FROM_KERB
from wingmirror.level.osm.highways import Highway
from wingmirror.level.osm.settings import TOWN
from wingmirror.level.osm.shape_ops import (
    Shape,
    ShapeIndex,
    closed,
    grown,
    opened,
    polygons,
    simplified,
    union,
)
from wingmirror.level.osm.tiles import Tile

# Gaps of up to twice this many metres between streets and town buildings are paved, not lawn.
_FORECOURT = 7.0
# An island between roads becomes tarmac if it is under this width in metres or this area in m².
_THINNEST_ISLAND, _ISLET = 1.2, 45.0
# Ground of up to this many square metres that is enclosed by paving or town buildings is paved too.
_YARD = 600.0
# A strip of pavement that is narrower than this many metres is left out.
_THINNEST_PAVEMENT = 0.5
# The ground at a point depends on nothing that is further away than this many metres.
REACH = 30.0


class Ground(NamedTuple):
    """The surfaces of a tile."""

    pavement: Shape
    # The tarmac of service ways, and that which streets have beyond their lanes and their bays.
    drives: Shape
    aprons: Shape
    # The ground between the streets, whose outlines the crowd walks along.
    blocks: Shape


@dataclass(frozen=True, slots=True)
class GroundPlan:
    """All that decides what the ground is made of."""

    # The ground within the level's wall.
    inside: Polygon
    # The roads' lanes with the bays beside them, and the ground that turning vehicles sweep.
    streets: ShapeIndex
    sweeps: ShapeIndex
    # Of those, what belongs to a motorway.
    motorways: ShapeIndex
    services: ShapeIndex
    trams: ShapeIndex
    rails: ShapeIndex
    paths: ShapeIndex
    # Squares and town buildings, which pave the gaps beside them, and shopping districts.
    frontages: ShapeIndex
    districts: ShapeIndex
    # Water and greenery, which only streets and paths are laid across.
    soft: ShapeIndex
    # Buildings and lots, which are never paved.
    taken: ShapeIndex

    def lay(self, tile: Tile) -> Ground:
        """Return the surfaces within a tile."""
        streets, soft = union(tile.near(self.streets)), union(tile.near(self.soft))
        driven = _without_islands(union([streets, *tile.near(self.sweeps)]))
        tarmac = driven
        if trams := tile.near(self.trams):
            tarmac = _without_islands(union([driven, union(trams).difference(soft)]))
        drives = union(tile.near(self.services)).difference(tarmac)
        aprons = opened(tarmac.difference(streets), 0.05).buffer(0.2, quad_segs=1)
        bare = [tarmac, drives, aprons, *tile.near(self.taken)]
        if motorways := tile.near(self.motorways):
            bare.append(grown(union(motorways), TOWN.pavement_width))
            tarmac = opened(tarmac.difference(grown(union(motorways), 1.0)), 1.0)
        paved = self._paved(tile, tarmac, soft).intersection(self.inside)
        return Ground(
            tile.own(opened(paved.difference(union(bare)), _THINNEST_PAVEMENT / 2)),
            tile.own(drives),
            tile.own(aprons),
            tile.own(tile.window.difference(grown(driven, FROM_KERB))),
        )

    def _paved(self, tile: Tile, tarmac: Shape, soft: Shape) -> Shape:
        """Return the ground to pave, before anything is cut from it."""
        beside, frontages = grown(tarmac, TOWN.pavement_width), union(tile.near(self.frontages))
        forecourts = closed(simplified(union([beside, frontages]), 0.15), _FORECOURT)
        open_ground = _filled(union([forecourts, frontages, *tile.near(self.districts)]), _YARD)
        open_ground = open_ground.difference(union([soft, *tile.near(self.rails)]))
        return closed(union([beside, open_ground, *tile.near(self.paths)]), 0.8)


def _without_islands(tarmac: Shape) -> Shape:
    """Return the tarmac without the islands that are too small to stand on."""
    return simplified(_filled(closed(tarmac, _THINNEST_ISLAND / 2), _ISLET), 0.06)


def sweeps_of(graph: LaneGraph) -> Iterator[Shape]:
    """Yield the ground that vehicles cover on each connector through a junction."""
    for lane in graph.lanes:
        if lane.junction is not None:
            line = shapely.LineString(lane.points).simplify(0.05)
            straight = lane.length < 1.002 * math.dist(lane.points[0], lane.points[-1])
            yield line.buffer(
                TOWN.narrow_lane / 2 if straight else TOWN.swept, quad_segs=2, cap_style="flat"
            )


def _filled(shape: Shape, area: float) -> Shape:
    """Return a shape without its holes of up to `area` square metres."""
    return union(
        Polygon(part.exterior, [hole for hole in part.interiors if Polygon(hole).area > area])
        for part in polygons(shape)
    )


def path_strip(way: Highway) -> Shape:
    """Return the ground that a path covers."""
    wide = way.tags.get("highway") == "pedestrian"
    width = TOWN.promenade_width if wide else TOWN.path_width
    return way.shape.simplify(0.3).buffer(width / 2, quad_segs=1)
