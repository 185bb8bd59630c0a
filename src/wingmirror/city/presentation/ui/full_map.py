"""The map of the whole level, with every player by name, on which a waypoint is set."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise

from wingmirror.city.presentation.ui.hud import CityHud, goal_of, place_of_player
from wingmirror.city.presentation.ui.minimap import MapLine, MapPin, draw_arrow
from wingmirror.city.presentation.ui.street_names import MapNames
from wingmirror.city.presentation.ui.waypoint import Waypoint
from wingmirror.city.rules.players.whereabouts import ANSWER_TICKS, Locate, Whereabouts
from wingmirror.engine import TICK_RATE, Client, World
from wingmirror.level import Level
from wingmirror.level.format import Point
from wingmirror.presentation import Marker
from wingmirror.presentation.buttons import CLICK
from wingmirror.viewer.plugins import RenderedFrame, UiPlugin
from wingmirror.viewer.ui import style
from wingmirror.viewer.ui.canvas import Canvas
from wingmirror.viewer.ui.game_ui import GameUi
from wingmirror.viewer.ui.layers import UiRoot
from wingmirror.viewer.ui.menu import ACROSS, CHOOSE, DOWN, Cursor, Menu, MenuItem, Page, Rect
from wingmirror.viewer.ui.player_list import names_of

WAYPOINT = (0.86, 0.3, 0.9, 1.0)
# The ticks between questions about far players: with the map open, for the minimap alone, and
# after a question that got no answer.
_OPEN_TICKS, _SHUT_TICKS, _LOST_TICKS = ANSWER_TICKS + 10, 3 * TICK_RATE, 10 * TICK_RATE
# With more players than this, the minimap shows only those who are near.
_MOST_ON_THE_RIM = 16

_ZOOM = dict.fromkeys(("wheel_up", "=", "e", "pad_rb", "pad_rt"), 1)
_ZOOM |= dict.fromkeys(("wheel_down", "-", "q", "pad_lb", "pad_lt"), -1)
_CLEAR = ("mouse3", "backspace", "delete", "pad_x")
_ZOOM_STEP, _MOST_POINTS_PER_METRE = 1.5, 4.0
# In points: a key's step, the distance within which a click is on the waypoint, the strip that is
# kept for the hints, and the height of a label.
_STEP, _ON_IT, _FOOT, _LABEL = 20, 12, 44, 19


class FullMap(UiPlugin):
    """Opens the map, and keeps the waypoint and the places of far players up to date."""

    def __init__(self, ui: GameUi) -> None:
        self._ui, self._minimap = ui, ui.plugin(CityHud).minimap
        self._backdrop = ui.ui_root.layer()
        self._ground = self._minimap.ground_layer()
        self._streets, self._marks, self._arrow = (ui.ui_root.layer() for _ in range(3))
        self._names: MapNames | None = None
        self.waypoint: Waypoint | None = None
        self._bounds = (0.0, 0.0, 1.0, 1.0)
        self._asked_at = -math.inf
        self._pins: list[MapPin] = []

    def load_level(self, world: World) -> None:
        if isinstance(world.level, Level):
            self.waypoint, self._bounds = Waypoint(world.level), world.level.terrain.bounds
            self._names = MapNames(world.level)

    def pause_items(self, client: Client) -> Iterable[MenuItem]:
        yield MenuItem("Map", partial(self.act, client, "map"))

    def act(self, client: Client, action: str) -> bool:
        if action != "map" or self.waypoint is None:
            return False
        self._ui.menus.close_all()
        self.menu = MapView(self._ui, self._bounds, self.waypoint)
        self._pins = list(_pins(client))
        return True

    def hud(self, rendered: RenderedFrame) -> Iterator[Marker]:
        client, waypoint, position = rendered.client, self.waypoint, rendered.target.position
        self._ask_where_players_are(client)
        if self.menu is not None:
            self._pins = list(_pins(client))
        if waypoint is None:
            return
        waypoint.follow(position.tolist())
        self._minimap.lines["waypoint"] = [MapLine(tuple(waypoint.route), WAYPOINT)]
        self._minimap.pins["waypoint"] = []
        if (at := waypoint.at) is not None:
            metres = waypoint.metres or math.dist(at, position[:2])
            label = f"{metres / 1000:.1f} km" if metres > 995 else f"{round(metres, -1):.0f} m"
            self._minimap.pins["waypoint"] = [MapPin(at, WAYPOINT, label)]
            yield Marker((*at, client.world.ground_z(*at) + 2), label, colour=WAYPOINT[:3])

    def _ask_where_players_are(self, client: Client) -> None:
        world, names = client.world, names_of(client.world)
        if self.menu is None and len(names) > _MOST_ON_THE_RIM:
            world.part(Whereabouts).places.clear()
            return
        wait = _SHUT_TICKS if self.menu is None else _OPEN_TICKS
        if world.part(Whereabouts).told_at < self._asked_at:
            wait = _LOST_TICKS
        is_due = world.tick - self._asked_at >= wait and Locate in world.game.requests
        if is_due and not all(map(world.__contains__, names)):
            self._asked_at = world.tick
            client.request(Locate())

    def show(self, rendered: RenderedFrame, dt: float) -> None:
        view = self.menu
        if not isinstance(view, MapView) or self._names is None:
            self._streets.clear()
            for layer in (self._backdrop, self._ground.layer, self._marks, self._arrow):
                layer.clear()
            return
        ui_root, minimap = self._ui.ui_root, self._minimap
        self._backdrop.show(
            Canvas.box, -9, -9, ui_root.width + 18, ui_root.height + 18, style.BACKDROP
        )
        area = view.level_area()
        middle = view.to_level(area.x + area.width / 2, area.y + area.height / 2)
        self._ground.show_area(area, middle, area.width / view.scale)
        self._streets.show(self._names.draw, view.to_screen((0, 0)), view.scale)
        lines = [
            (tuple(view.to_screen(point) for point in line.points), line.colour)
            for some in minimap.lines.values()
            for line in some
        ]
        pins = [*(pin for some in minimap.pins.values() for pin in some), *self._pins]
        own = view.to_screen(rendered.target.position.tolist())
        placed = [pin._replace(at=view.to_screen(pin.at)) for pin in pins]
        self._marks.show(_draw_marks, lines, placed)
        self._arrow.show(draw_arrow)
        self._arrow.move(*own, rendered.target.heading - math.pi / 2)


def _pins(client: Client) -> Iterator[MapPin]:
    world = client.world
    for number, name in names_of(world).items():
        if (at := place_of_player(world, number)) is not None:
            is_own = number == client.character
            yield MapPin(at, style.INK if is_own else style.FRIEND, name)
    if (goal := goal_of(client)) is not None:
        yield MapPin((goal[0], goal[1]), style.ACCENT, "Your job")
    else:
        yield from (MapPin(each.contact.at, style.ACCENT, "Job") for each in world.level.missions)


def _draw_marks(
    canvas: Canvas, lines: list[tuple[Sequence[Point], style.Rgba]], pins: list[MapPin]
) -> None:
    for points, colour in lines:
        for start, end in pairwise(points):
            canvas.line(start, end, 4, colour)
    window = Rect(0, 0, canvas.width, canvas.height - _FOOT)
    shown = [pin for pin in pins if window.holds(*pin.at)]
    taken: list[Rect] = []
    for (x, y), colour, label in shown:
        if not label:
            continue
        # Names that would overlap are stacked, and each is tied to its dot by a line.
        wide = min(canvas.measure(label, style.SMALL), 160) + 10
        left = x + 9 if x + 9 + wide < canvas.width else x - 9 - wide
        for row in range(len(taken) + 1):
            top = y - _LABEL / 2 + (row + 1) // 2 * (1 if row % 2 else -1) * (_LABEL + 1)
            if not any(_overlap(Rect(left, top, wide, _LABEL), other) for other in taken):
                break
        taken.append(Rect(left, top, wide, _LABEL))
        canvas.line((x, y), (left if left > x else left + wide, top + _LABEL / 2), 1.5, style.DARK)
        canvas.box(left, top, wide, _LABEL, style.DARK, 5)
        canvas.text(left + 5, top + _LABEL / 2, label, style.SMALL, colour, max_width=wide - 9)
    for (x, y), colour, _ in shown:
        canvas.disc(x, y, 6.5, style.DARK)
        canvas.disc(x, y, 5, colour)


def _overlap(a: Rect, b: Rect) -> bool:
    return -b.width < b.x - a.x < a.width and -b.height < b.y - a.y < a.height


class MapView(Menu):
    """The open map: what part of the level it shows, and its cursor. It starts with all of it."""

    def __init__(self, ui: GameUi, bounds: Sequence[float], waypoint: Waypoint) -> None:
        super().__init__(partial(Page, "Map"), "map")
        self._root: UiRoot = ui.ui_root
        self._keys, self._bounds, self._waypoint = ui.keys, bounds, waypoint
        west, south, east, north = bounds
        self._centre, self._zoom = ((west + east) / 2, (south + north) / 2), 1.0
        # The cursor's offset, in points, from the middle of the map.
        self._offset = (0.0, 0.0)

    @property
    def scale(self) -> float:
        """The points for each metre."""
        west, south, east, north = self._bounds
        wide, tall = self._root.width - 24, self._root.height - _FOOT - 24
        return min(wide / (east - west), tall / (north - south)) * self._zoom

    @property
    def _middle(self) -> Point:
        return self._root.width / 2, (self._root.height - _FOOT) / 2

    @property
    def _crosshair(self) -> Point:
        return self._middle[0] + self._offset[0], self._middle[1] + self._offset[1]

    def to_screen(self, at: Sequence[float]) -> Point:
        (x, y), (east, north), scale = self._middle, self._centre, self.scale
        return round(x + (at[0] - east) * scale), round(y - (at[1] - north) * scale)

    def to_level(self, x: float, y: float) -> Point:
        (across, down), (east, north), scale = self._middle, self._centre, self.scale
        return east + (x - across) / scale, north - (y - down) / scale

    def level_area(self) -> Rect:
        """Return the part of the window that the level covers."""
        west, south, east, north = self._bounds
        (left, top), (right, bottom) = self.to_screen((west, north)), self.to_screen((east, south))
        left, top = max(left, -9), max(top, -9)
        right, bottom = min(right, self._root.width + 9), min(bottom, self._root.height + 9)
        return Rect(left, top, max(right - left, 1), max(bottom - top, 1))

    def _within_level(self, at: Point) -> Point:
        west, south, east, north = self._bounds
        return min(max(at[0], west), east), min(max(at[1], south), north)

    def state(self) -> tuple[Page, Cursor]:
        # The layer draws again whenever this changes.
        x, y = self._crosshair
        return self.build_page(), Cursor(round(x), round(y))

    def point(self, x: float, y: float) -> None:
        self._offset = x - self._middle[0], y - self._middle[1]

    def press(self, button: str, repeated: bool = False) -> bool:
        if button in _ZOOM:
            self._zoom_by(_ZOOM_STEP ** _ZOOM[button])
        elif button in DOWN or button in ACROSS:
            self._step(ACROSS.get(button, 0) * _STEP, DOWN.get(button, 0) * _STEP)
        elif button in _CLEAR:
            self._waypoint.set(None)
        elif button in (CLICK, *CHOOSE) and not repeated:
            old, cursor = self._waypoint.at, self._crosshair
            is_on_it = old is not None and math.dist(self.to_screen(old), cursor) < _ON_IT
            self._waypoint.set(None if is_on_it else self._within_level(self.to_level(*cursor)))
        else:
            return False
        return True

    def _step(self, across: float, down: float) -> None:
        """Move the cursor, or once that is near the window's edge, the map under it."""
        x, y = self._offset[0] + across, self._offset[1] + down
        most_x, most_y = (half - 2 * _STEP for half in self._middle)
        self._offset = min(max(x, -most_x), most_x), min(max(y, -most_y), most_y)
        if self._zoom > 1:
            moved = self._middle[0] + x - self._offset[0], self._middle[1] + y - self._offset[1]
            self._centre = self._within_level(self.to_level(*moved))

    def _zoom_by(self, factor: float) -> None:
        """Zoom about the cursor, until the whole level is in view again."""
        before = self.to_level(*self._crosshair)
        most = max(_MOST_POINTS_PER_METRE * self._zoom / self.scale, 1.0)
        self._zoom = min(max(self._zoom * factor, 1.0), most)
        after, (west, south, east, north) = self.to_level(*self._crosshair), self._bounds
        x, y = (self._centre[axis] + before[axis] - after[axis] for axis in (0, 1))
        whole = (west + east) / 2, (south + north) / 2
        self._centre = whole if self._zoom < 1.01 else self._within_level((x, y))

    def draw(
        self, canvas: Canvas, page: Page, cursor: Cursor, hints: tuple[tuple[str, str], ...]
    ) -> None:
        canvas.disc(cursor.column, cursor.row, 9, style.DARK, stroke=4)
        canvas.disc(cursor.column, cursor.row, 8, WAYPOINT, stroke=2)
        either = self._keys.either
        hints = (
            (either("Click", "A"), "Waypoint"),
            (either("Right click", "X"), "Clear"),
            (either("Wheel", "LB RB"), "Zoom"),
            *hints[1:],
        )
        widths = [canvas.key_width(k) + canvas.measure(m, style.SMALL) + 22 for k, m in hints]
        x, y = (canvas.width - sum(widths)) / 2 + 8, canvas.height - _FOOT / 2
        canvas.box(x - 10, y - 17, sum(widths) + 4, 34, style.PANEL)
        for (key, meaning), width in zip(hints, widths, strict=True):
            canvas.text(
                x + canvas.key(x, y, key, style.TRACK) + 6, y, meaning, style.SMALL, style.DIM
            )
            x += width
