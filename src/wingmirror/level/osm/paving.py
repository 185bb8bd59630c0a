"""What the ground is made of: tarmac where vehicles go, and pavement beside it."""

import math
from collections.abc import Iterator

import shapely
from shapely import Polygon

from wingmirror.level.lanes import LaneGraph
from wingmirror.level.osm.buildings import Mass
from wingmirror.level.osm.features import Features
from wingmirror.level.osm.highways import Highway, is_underground
from wingmirror.level.osm.settings import TOWN
from wingmirror.level.osm.shapes import Shape, closed, grown, polygons, simplified, union

# Metres. Gaps up to twice this between streets and town buildings are paved, not lawn.
_FORECOURT = 7.0
# Metres of height, or square metres, from which a building belongs to a town and not a garden.
_TALL, _LARGE = 9.0, 400.0
# Metres across, and square metres, of the least island between roads that is not tarmac.
_THINNEST_ISLAND, _ISLET = 1.2, 45.0
# Square metres. Ground that is shut in by all those, up to this size, is a yard and is paved.
_YARD = 600.0
_BUILT_UP = ("commercial", "retail")
_SQUARES = ("pedestrian", "footway", "path", "platform")


def sweeps_of(graph: LaneGraph) -> Iterator[Shape]:
    """The ground that turning vehicles cover."""
    for lane in graph.lanes:
        if lane.junction is not None:
            line = shapely.LineString(lane.points).simplify(0.05)
            straight = lane.length < 1.002 * math.dist(lane.points[0], lane.points[-1])
            yield line.buffer(
                TOWN.narrow_lane / 2 if straight else TOWN.swept, quad_segs=2, cap_style="flat"
            )


def tarmac_of(shapes: list[Shape]) -> Shape:
    """Their union, without the islands that are too small to stand on."""
    return simplified(_filled(closed(union(shapes), _THINNEST_ISLAND / 2), _ISLET), 0.06)


def _filled(shape: Shape, area: float) -> Shape:
    """Without its holes of up to this area."""
    return union(
        Polygon(part.exterior, [hole for hole in part.interiors if Polygon(hole).area > area])
        for part in polygons(shape)
    )


def path_strip(way: Highway) -> Shape:
    wide = way.tags["highway"] == "pedestrian"
    width = TOWN.promenade_width if wide else TOWN.path_width
    return way.shape.simplify(0.3).buffer(width / 2, quad_segs=1)


def paved_ground(
    features: Features, tarmac: Shape, paths: list[Highway], masses: list[Mass], soft: Shape
) -> Shape:
    """All that would be pavement if nothing else were there. `soft` is water and greenery."""
    areas = [area for area in features.areas if not is_underground(area.tags)]
    squares = [area.shape for area in areas if area.tags.get("highway") in _SQUARES]
    blocks = [area.shape for area in areas if area.tags.get("landuse") in _BUILT_UP]
    tall = [mass.shape for mass in masses if mass.height >= _TALL or mass.shape.area >= _LARGE]
    beside = grown(tarmac, TOWN.pavement_width)
    forecourts = closed(simplified(union([beside, *tall, *squares]), 0.3), _FORECOURT)
    open_ground = _filled(union([forecourts, *blocks, *squares]), _YARD).difference(soft)
    return closed(union([beside, open_ground, *map(path_strip, paths)]), 0.8)
