"""The round minimap, which turns with the camera.

The level is rasterised from above once, into a texture that a shader pans, zooms and turns.
"""

import math
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely
from panda3d.core import PTA_LVecBase4f, SamplerState, Texture

from wingmirror.city.presentation.shaders import fragment_source
from wingmirror.level import Level
from wingmirror.level.format import Point
from wingmirror.level.ground import half_width
from wingmirror.level.shapes import lines_of, polygons_of
from wingmirror.viewer.ui import style
from wingmirror.viewer.ui.canvas import MIDDLE, Canvas
from wingmirror.viewer.ui.layers import UiRoot, ui_program

# The map's radius in metres at rest, and the metres that are added for each m/s of speed.
_RANGE, _RANGE_AT_SPEED = 85.0, 2.5
_ZOOM_RATE = 1.5
_GROUND = (0.74, 0.76, 0.7, 0.96)
# Points that are left under the map for the health bar.
_BELOW = 18

# The image has this many metres per pixel, unless the level is too large for that.
_FINEST = 1.0
_MAX_PIXELS = 2048
_LOT_SHADE = 0.35
# A railway is a line this many metres wide, in a paler shade of the buildings' colour.
_RAIL_WIDTH, _RAIL_SHADE = 1.6, 0.75
# Edge crossings are computed in batches of this size, to bound the memory that long outlines take.
_MARKS_AT_ONCE = 500_000


class MapMarker(Enum):
    FRIEND = auto()
    CONTACT = auto()
    GOAL = auto()


class MapLine(NamedTuple):
    points: Sequence[Point]
    colour: style.Rgba


class MapPin(NamedTuple):
    """A dot. Only the full map shows its label."""

    at: Point
    colour: style.Rgba
    label: str = ""


class MapGround:
    """A layer that shows a piece of the level's image."""

    def __init__(self, ui_root: UiRoot, texture: Texture) -> None:
        self.layer = ui_root.layer()
        # The west and south edges of the image, and the length of its side.
        self.square = (0.0, 0.0, 1.0)
        self._outlook = PTA_LVecBase4f.empty_array(1)
        self.layer.shapes.set_shader(ui_program(fragment_source("map")))
        self.layer.shapes.set_shader_inputs(image=texture, outlook=self._outlook)

    def look(self, at: Sequence[float], reach: float, yaw: float) -> None:
        """Centre it on a point, with `reach` metres from there to its right edge, and `yaw` up."""
        west, south, side = self.square
        middle, share = ((at[0] - west) / side, (at[1] - south) / side), reach / side
        self._outlook.set_element(0, (*middle, math.sin(yaw) * share, -math.cos(yaw) * share))

    def show_area(self, area: Sequence[float], at: Point, metres: float) -> None:
        """Fill a rectangle of the window, so many metres wide and round a point, with north up."""
        self.look(at, metres / 2, math.pi / 2)
        self.layer.show(Canvas.box, *area, (*_GROUND[:3], 1.0))


def minimap_circle(width: float, height: float) -> tuple[float, float, float]:
    """Return the minimap's centre and radius, on a canvas of this size."""
    radius = 88 if width >= 800 and height >= 560 else 62
    return style.MARGIN + radius, round(height - style.MARGIN - _BELOW - radius), radius


class Minimap:
    def __init__(self, ui_root: UiRoot) -> None:
        self._ui_root = ui_root
        # What plugins add to this map and to the full one, each under a key of its own.
        self.lines: dict[str, list[MapLine]] = {}
        self.pins: dict[str, list[MapPin]] = {}
        self._texture = Texture("plan")
        self._texture.set_wrap_u(SamplerState.WM_clamp)
        self._texture.set_wrap_v(SamplerState.WM_clamp)
        self._texture.set_minfilter(SamplerState.FT_linear_mipmap_linear)
        self._grounds: list[MapGround] = []
        self._ground = self.ground_layer()
        self._marks, self._arrow, self._north = (ui_root.layer() for _ in range(3))
        # The map's radius, in metres.
        self._range = _RANGE

    def ground_layer(self) -> MapGround:
        """Add a layer that shows the level's image too."""
        self._grounds.append(MapGround(self._ui_root, self._texture))
        return self._grounds[-1]

    def load_level(self, level: Level) -> None:
        image = map_image_of(level)
        count = len(image.pixels)
        self._texture.setup_2d_texture(count, count, Texture.T_unsigned_byte, Texture.F_rgba8)
        self._texture.set_ram_image(image.pixels[..., (2, 1, 0, 3)].tobytes())
        for ground in self._grounds:
            ground.square = image.west, image.south, image.side

    def mark(self, at: Sequence[float], marks: Iterable[tuple[MapMarker, Sequence[float]]]) -> None:
        """Place the markers round a player at the point `at`, with north up. `show` turns them."""
        radius = minimap_circle(self._ui_root.width, self._ui_root.height)[2]

        def on_map(place: Sequence[float]) -> Point:
            east, north = place[0] - at[0], place[1] - at[1]
            # What is off the map stays on its rim, to show the way.
            scale = radius / max(math.hypot(east, north), self._range)
            return round(2 * east * scale) / 2, round(-2 * north * scale) / 2

        lines = []
        for line in (each for some in self.lines.values() for each in some if each.points[1:]):
            disc = shapely.Point(at[:2]).buffer(self._range)
            for part in shapely.get_parts(shapely.LineString(line.points).intersection(disc)):
                corners = shapely.get_coordinates(part).tolist()
                lines.append(MapLine([*map(on_map, corners)], line.colour))
        pins = [MapPin(on_map(pin.at), pin.colour) for some in self.pins.values() for pin in some]
        placed = [(mark, *on_map(place)) for mark, place in marks]
        self._marks.show(_draw_marks, radius, lines, pins, placed)

    def show(
        self, at: Sequence[float], yaw: float, heading: float, speed: float, dt: float
    ) -> None:
        """Draw the map with the camera's `yaw` up, and an arrow for the player's `heading`."""
        wanted = _RANGE + _RANGE_AT_SPEED * speed
        self._range += (wanted - self._range) * (1 - math.exp(-_ZOOM_RATE * dt))
        x, y, radius = minimap_circle(self._ui_root.width, self._ui_root.height)
        self._ground.look(at, self._range, yaw)
        self._ground.layer.show(Canvas.disc, x, y, radius, _GROUND)
        self._marks.move(x, y, math.pi / 2 - yaw)
        self._arrow.show(draw_arrow)
        self._arrow.move(x, y, heading - yaw)
        self._north.show(_draw_north)
        self._north.move(x - math.cos(yaw) * radius, y - math.sin(yaw) * radius)


def _draw_marks(
    canvas: Canvas,
    radius: float,
    lines: list[MapLine],
    pins: list[MapPin],
    marks: list[tuple[MapMarker, float, float]],
) -> None:
    for points, colour in lines:
        for start, end in pairwise(points):
            canvas.line(start, end, 3.5, colour)
    canvas.disc(0, 0, radius + 3, style.PLATE, stroke=3.5)
    for (x, y), colour, _ in pins:
        canvas.disc(x, y, 7, style.DARK)
        canvas.disc(x, y, 5.5, colour)
    for mark, x, y in marks:
        size = 7 if mark is MapMarker.GOAL else 4.5
        canvas.disc(x, y, size + 1.5, style.DARK)
        canvas.disc(x, y, size, style.FRIEND if mark is MapMarker.FRIEND else style.ACCENT)
        if mark is MapMarker.GOAL:
            canvas.disc(x, y, 2.5, style.DARK)


def draw_arrow(canvas: Canvas) -> None:
    tip, tail = (0, -7), (0, 2)
    for thick, colour in ((6, style.DARK), (3, style.INK)):
        for corner in ((-4.5, 5.5), (4.5, 5.5)):
            canvas.line(tip, corner, thick, colour)
            canvas.line(tail, corner, thick, colour)
    canvas.line(tip, tail, 3, style.INK)


def _draw_north(canvas: Canvas) -> None:
    canvas.disc(0, 0, 9, style.DARK)
    canvas.text(0, 0, "N", 12, bold=True, align=MIDDLE)


class MapImage(NamedTuple):
    """A square image, south row first. Its channels are water, grass, tarmac and buildings."""

    pixels: np.ndarray
    west: float
    south: float
    side: float


def map_image_of(level: Level) -> MapImage:
    """Rasterise a level from above."""
    halves = [half_width(road) for road in level.roads]
    roads = np.asarray(shapely.buffer(lines_of(level.roads), halves, quad_segs=2))
    lawns = [park for park in level.parks if park.surface == "grass"]
    tracks = [track for track in level.railways if track.kind == "rail"]
    parts = (level.waters, lawns, level.lots, level.buildings)
    waters, parks, lots, buildings = map(polygons_of, parts)
    west, south, east, north = level.terrain.bounds
    side = max(east - west, north - south)
    is_bare = not (level.roads or tracks or any(parts))
    count = 4 if is_bare else int(np.clip(side / _FINEST // 4 * 4, 4, _MAX_PIXELS))

    def cover(polygons: np.ndarray, shade: float = 1.0) -> np.ndarray:
        shares = _fill(polygons, np.array((west, south)), count / side, count)
        shares *= shade
        shares *= 255
        return shares.astype(np.uint8)

    tarmac = np.maximum(cover(roads), cover(lots, _LOT_SHADE))
    built = cover(buildings)
    if tracks:
        rails = np.asarray(shapely.buffer(lines_of(tracks), _RAIL_WIDTH / 2, quad_segs=1))
        built = np.maximum(built, cover(rails, _RAIL_SHADE))
    pixels = np.stack([cover(waters), cover(parks), tarmac, built], axis=-1)
    return MapImage(pixels, west, south, side)


def _fill(polygons: np.ndarray, corner: np.ndarray, scale: float, count: int) -> np.ndarray:
    """Return the fraction of each pixel that the polygons cover.

    This is a scanline fill with two scanlines for each row. Each edge adds or subtracts, by its
    direction, where it crosses a scanline. A running sum along the row then counts the polygons
    there.
    """
    crossings = np.zeros((count, count + 2), np.float32)
    if len(polygons):
        rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(polygons)))
        points, ring = shapely.get_coordinates(rings, return_index=True)
        points = (points - corner) * (scale, 2 * scale)
        start, end = points[:-1][ring[:-1] == ring[1:]], points[1:][ring[:-1] == ring[1:]]
        first, last = (
            np.clip(np.ceil(pick(start[:, 1], end[:, 1]) - 0.5), 0, 2 * count).astype(int)
            for pick in (np.minimum, np.maximum)
        )
        spans = last - first
        batches = np.flatnonzero(np.diff(spans.cumsum() // _MARKS_AT_ONCE)) + 1
        for some in np.split(np.arange(len(spans)), batches):
            edge = np.repeat(some, spans[some])
            line = first[edge] + np.arange(len(edge)) - edge.searchsorted(edge)
            at, way = start[edge], end[edge] - start[edge]
            x = np.clip(at[:, 0] + (line + 0.5 - at[:, 1]) * way[:, 0] / way[:, 1], 0, count)
            column, weight = x.astype(int), -np.sign(way[:, 1]) / 2
            np.add.at(crossings, (line // 2, column), weight * (1 - x % 1))
            np.add.at(crossings, (line // 2, column + 1), weight * (x % 1))
    np.cumsum(crossings, axis=1, out=crossings)
    return np.clip(crossings, 0, 1, out=crossings)[:, :count]
