"""Paint on the tarmac: lane lines, crossings, stop lines and bays."""

from collections import defaultdict

import numpy as np
import shapely

from wingmirror.game.builds import BUILDS
from wingmirror.level import Level
from wingmirror.level.format import Point, Road, Terrain
from wingmirror.level.ground import ground_height
from wingmirror.view import palette
from wingmirror.view.palette import Colour
from wingmirror.view.scenery.layer import Layer

_LIFT = 0.04
_LINE = 0.13
# Strokes are no longer than this, so that they follow the terrain's bends.
_STROKE = 3.0
_CROSSING = 3.0


def add_markings(layer: Layer, level: Level) -> None:
    meeting: defaultdict[Point, list[float]] = defaultdict(list)
    for road in level.roads:
        for end in (road.points[0], road.points[-1]):
            meeting[end].append(_half_width(road))
    # Where three roads or more meet, the paint stops clear of the widest.
    clear = {end: max(widths) + 3.0 for end, widths in meeting.items() if len(widths) > 2}
    for road in level.roads:
        _mark_road(layer, level.terrain, road, clear)
    _mark_bays(layer, level)


def _half_width(road: Road) -> float:
    return (road.lanes_forward + road.lanes_backward) * road.lane_width / 2


def _mark_road(layer: Layer, terrain: Terrain, road: Road, clear: dict[Point, float]) -> None:
    points, half = np.array(road.points), _half_width(road)
    steps = np.diff(points, axis=0)
    lengths = np.maximum(np.linalg.norm(steps, axis=1), 1e-9)
    reached = np.concatenate([[0], np.cumsum(lengths)])
    lefts = steps[:, ::-1] * (-1, 1) / lengths[:, None]

    def place(along: np.ndarray, left: np.ndarray) -> np.ndarray:
        leg = np.clip(np.searchsorted(reached, along) - 1, 0, len(steps) - 1)
        share = (along - reached[leg]) / lengths[leg]
        places: np.ndarray = points[leg] + steps[leg] * share[:, None] + lefts[leg] * left[:, None]
        return places

    def paint(
        start: np.ndarray | float,
        end: np.ndarray | float,
        left: np.ndarray | float,
        width: float,
        colour: Colour = palette.WHITE_LINE,
    ) -> None:
        start, end, left = np.broadcast_arrays(np.atleast_1d(start), end, left)
        _strokes(layer, terrain, place(start, left), place(end, left), width, colour)

    first, last = clear.get(road.points[0], 0.0), reached[-1] - clear.get(road.points[-1], 0.0)
    if last - first < 6 * _CROSSING:
        return
    # Traffic keeps to the right, so the forward lanes lie right of this offset.
    divide = road.lanes_forward * road.lane_width - half
    zebra = np.arange(0.5 - half, half - 0.25, 1.0)
    if road.points[0] in clear:
        paint(first, first + _CROSSING, zebra, 0.5)
        first += _CROSSING + 1.5
        paint(first - 0.4, first, (half + divide) / 2, half - divide)
    if road.points[-1] in clear:
        paint(last - _CROSSING, last, zebra, 0.5)
        last -= _CROSSING + 1.5
        paint(last, last + 0.4, (divide - half) / 2, half + divide)

    stops = np.linspace(first, last, 3 * int((last - first) / (3 * _STROKE) + 1) + 1)
    for lane in range(1, road.lanes_forward + road.lanes_backward):
        left = lane * road.lane_width - half
        if lane == road.lanes_forward:
            for side in (_LINE, -_LINE):
                paint(stops[:-1], stops[1:], left + side, _LINE * 0.8, palette.YELLOW_LINE)
        else:
            paint(stops[1:-1:3], stops[2::3], left, _LINE)


def _mark_bays(layer: Layer, level: Level) -> None:
    for lot in level.lots:
        if lot.use == "driveway" or not lot.bays:
            continue
        middles = np.array([bay.at for bay in lot.bays])
        headings = np.array([bay.heading for bay in lot.bays])
        forward = np.column_stack([np.cos(headings), np.sin(headings)])
        axes = [forward, forward[:, ::-1] * (-1, 1)]
        builds = [BUILDS[bay.vehicle] for bay in lot.bays]
        halves = [
            np.array([[max(build.length / 2, 2.4)] for build in builds]),
            np.array([[max(build.width / 2 + 0.35, 1.3)] for build in builds]),
        ]
        if lot.use == "street":
            axes, halves = axes[::-1], [np.ones_like(halves[1]), halves[0] + 0.6]
        # Neighbours share a line, so that each gap holds one line and not two.
        aside = halves[1]
        if len(middles) > 1:
            points = np.asarray(shapely.points(middles))
            _, gaps = shapely.STRtree(points).query_nearest(
                points, exclusive=True, return_distance=True
            )
            if len(gaps) and gaps.min() < 2.8 * aside.max():
                aside = np.full_like(aside, gaps.min() / 2)
        colour = palette.YELLOW_LINE if lot.use == "loading_dock" else palette.WHITE_LINE
        for side in (1, -1):
            line = middles + side * aside * axes[1]
            for end in (1, -1):
                _strokes(layer, level.terrain, line, line + end * halves[0] * axes[0], 0.1, colour)


def _strokes(
    layer: Layer,
    terrain: Terrain,
    starts: np.ndarray,
    ends: np.ndarray,
    width: float,
    colour: Colour,
) -> None:
    along = ends - starts
    length = np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-9)
    left = along[:, ::-1] * (-1, 1) * (width / 2 / length)
    corners = np.stack([starts - left, ends - left, ends + left, starts + left], axis=1)
    heights = ground_height(terrain, corners[..., 0], corners[..., 1]) + _LIFT
    layer.add_quads(np.dstack([corners, heights]), colour, (0.2, 0, 0))
