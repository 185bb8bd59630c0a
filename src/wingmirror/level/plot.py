"""Draws a level as a map, with Matplotlib."""

import cmath
import io
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path

from wingmirror.level.format import Area, LevelData
from wingmirror.level.ground import road_outline
from wingmirror.level.lanes import lane_graph
from wingmirror.level.shapes import bay_outline, rectangle

_DPI = 100
_GROUND, _INK = "#e6ebd5", "#33302c"
_BAY_STYLES = {
    "street": ("Parked: street", "#f2b705"),
    "car_park": ("Parked: car park", "#f27405"),
    "driveway": ("Parked: driveway", "#19c2a0"),
    "loading_dock": ("Parked: loading dock", "#8c4bd9"),
    "dealer": ("Parked: dealer", "#f25cae"),
}


def plot(level: LevelData, pixels: int, window: tuple[float, float, float, float] | None) -> bytes:
    """Return a PNG of the level, whose map is `pixels` long on its longer side.

    `window` gives the west, south, east and north edges to show, and None shows the whole level.
    """
    west, south, east, north = window or level.terrain.bounds
    inches = (
        np.array([east - west, north - south]) / max(east - west, north - south) * pixels / _DPI
    )
    figure = Figure(tuple(inches), _DPI)
    axes = figure.add_axes((0, 0, 1, 1), facecolor=_GROUND, xlim=(west, east), ylim=(south, north))
    axes.set(xlabel="metres east", ylabel="metres north", autoscale_on=False)
    axes.set_title(level.name, fontsize=16, parse_math=False)
    canvas = _Canvas(axes, min(1.5, max(0.3, 0.25 * pixels / max(east - west, north - south))))
    _draw_ground(canvas, level)
    _draw_ways(canvas, level)
    _draw_things(canvas, level)
    axes.legend(handles=canvas.legend, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)
    axes.annotate(
        level.credit,
        (1, 0),
        (0, -48),
        xycoords="axes fraction",
        textcoords="offset points",
        ha="right",
        parse_math=False,
    )
    png = io.BytesIO()
    with warnings.catch_warnings():
        # Letters that the font lacks are drawn as boxes, which needs no further warning.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(png, format="png", bbox_inches="tight")
    return png.getvalue()


class _Canvas:
    """Draws each layer over the last, and lists in the legend those that are not empty."""

    def __init__(self, axes: Axes, pen: float) -> None:
        self.axes, self._pen = axes, pen
        self.legend: list[Any] = []

    def fill(self, label: str, shapes: Sequence[Any], colour: str, edge: str = "none") -> None:
        paths = [
            Path.make_compound_path(
                *(Path(r.coords, closed=True) for r in shapely.get_rings(shape))
            )
            for shape in shapely.orient_polygons(np.array(shapes, dtype=object))
        ]
        style: dict[str, Any] = {"facecolor": colour, "edgecolor": edge, "linewidth": self._pen / 2}
        self._add(PathCollection(paths, **style), Patch(label=label, **style), paths)

    def stroke(self, label: str, lines: Sequence[Any], colour: str, weight: float = 1) -> None:
        drawn = LineCollection(lines, colors=colour, linewidths=weight * self._pen)
        self._add(drawn, Line2D([], [], color=colour, label=label), lines)

    def mark(
        self, label: str, points: Sequence[Any], marker: str, colour: str, size: float
    ) -> None:
        style: dict[str, Any] = {"marker": marker, "color": colour, "linestyle": "", "mew": 0}
        if points:
            self.axes.plot(*zip(*points, strict=True), markersize=size, zorder=3, **style)
            self.legend.append(Line2D([], [], label=label, **style))

    def _add(self, drawn: Any, entry: Any, contents: Sequence[Any]) -> None:
        if contents:
            drawn.set_zorder(2)
            self.axes.add_collection(drawn, autolim=False)
            self.legend.append(entry)


def _shapes(areas: Iterable[Area]) -> list[shapely.Polygon]:
    return [shapely.Polygon(area.outline, area.holes) for area in areas]


def _draw_ground(canvas: _Canvas, level: LevelData) -> None:
    canvas.fill("Park", _shapes(level.parks), "#b9dba0")
    canvas.fill("Water", _shapes(level.waters), "#9cc7e6")
    grid, (west, south, east, north) = level.terrain.grid.clip(0), level.terrain.bounds
    if np.ptp(grid) > 1:
        xs, ys = np.linspace(west, east, grid.shape[1]), np.linspace(south, north, grid.shape[0])
        canvas.axes.contour(xs, ys, grid, 8, colors="#8a7a55", linewidths=0.5, zorder=2.5)
    canvas.fill("Pavement", _shapes(level.pavements), "#f4f1ea", "#b5b0a6")
    canvas.fill("Lot", _shapes(lot for lot in level.lots if lot.use != "street"), "#a7a9b0")
    kerbside = [lot for lot in level.lots if lot.use == "street"]
    canvas.fill("Road", _shapes([*kerbside, *map(road_outline, level.roads)]), "#62656e")


def _draw_ways(canvas: _Canvas, level: LevelData) -> None:
    lanes = lane_graph(level).lanes
    streets = [lane for lane in lanes if lane.junction is None]
    canvas.stroke(
        "Turn", [lane.points for lane in lanes if lane.junction is not None], "#8fd0f0", 0.5
    )
    # Each lane ends in half an arrowhead.
    barbs = []
    for lane in streets:
        before, end = (complex(*point) for point in lane.points[-2:])
        barb = end + (end - before) / abs(end - before) * complex(-2.5, -0.9)
        barbs.append(np.vstack([lane.points, (barb.real, barb.imag)]))
    canvas.stroke("Traffic lane", barbs, "#cfeeff", 0.8)
    canvas.stroke("Footway", [way.points for way in level.footways], "#d1604f", 0.6)


def _draw_things(canvas: _Canvas, level: LevelData) -> None:
    solid = [b for b in level.buildings if not b.hollow and not b.clearance]
    canvas.fill("Building", _shapes(solid), "#c9b8a6", "#7d6f60")
    canvas.fill(
        "Building to enter", _shapes(b for b in level.buildings if b.hollow), "#e09a8a", _INK
    )
    canvas.fill(
        "Arch or canopy", _shapes(b for b in level.buildings if b.clearance), "#c9b8a660", _INK
    )
    canvas.stroke("Railway", [track.points for track in level.railways], "#7a5c48", 1)
    canvas.stroke("Wall", [wall.points for wall in level.walls], _INK, 2)
    ramps = [
        rectangle(complex(*ramp.at) + facing * ramp.length / 2, facing, ramp.length, ramp.width)
        for ramp in level.ramps
        for facing in [cmath.rect(1, ramp.heading)]
    ]
    canvas.fill("Ramp", ramps, "#ffe94d", _INK)
    for use, (label, colour) in _BAY_STYLES.items():
        bays = [bay for lot in level.lots if lot.use == use for bay in lot.bays]
        canvas.fill(label, [bay_outline(bay) for bay in bays], colour)
    canvas.mark("Tree", [p.at for p in level.pieces if p.kind == "tree"], "o", "#4d8f45", 3)
    canvas.mark("Light piece", [p.at for p in level.pieces if p.kind != "tree"], "o", _INK, 2)
    canvas.mark("Door", [door.at for door in level.doors], "s", "#7a1f12", 4)
    canvas.mark("Spawn", [spawn.at for spawn in level.spawns], "^", "#0a58ff", 6)
    canvas.mark("Contact", [job.contact.at for job in level.missions], "*", "#e00000", 14)
    canvas.mark("Mission's goal", [job.goal for job in level.missions], "X", "#7a00c2", 8)
