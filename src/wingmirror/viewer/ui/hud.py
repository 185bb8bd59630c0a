"""The HUD: it asks the game and its plugins for elements, and draws them with the name tags."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

import numpy as np

from wingmirror.engine import Entity
from wingmirror.presentation import Crosshair, Marker, Presentation, Table, Text
from wingmirror.presentation.checks import require
from wingmirror.presentation.hud import Anchor, HudElement
from wingmirror.viewer.controls import KeyNames
from wingmirror.viewer.plugins import RenderedFrame, UiPlugin
from wingmirror.viewer.ui import hud_drawing as drawing
from wingmirror.viewer.ui import style
from wingmirror.viewer.ui.canvas import Canvas
from wingmirror.viewer.ui.layers import UiLayer, UiRoot
from wingmirror.viewer.ui.name_tags import NameTags

# Seconds between readings of the game. Only markers and name tags move in every frame.
_READING_INTERVAL = 1 / 12
_MAX_MARKERS = 16
# A marker keeps this many points from the sides of the window, and from its top and bottom.
_MARKER_MARGINS = (60, 44)
# The stack at the top comes last, since it may have to go under those beside it.
_ANCHORS = sorted(get_args(Anchor), key=lambda anchor: anchor == "top")


class Hud:
    def __init__(self, ui_root: UiRoot, keys: KeyNames, presentation: Presentation) -> None:
        self._ui_root, self._keys, self._presentation = ui_root, keys, presentation
        self._tags = NameTags(ui_root)
        self.stacks = {anchor: ui_root.layer() for anchor in _ANCHORS}
        self._marker_layers: list[UiLayer] = []
        self._markers: list[Marker] = []
        self.crosshair = ui_root.layer()
        # The points that plugins' own layers take at each place, which its stack keeps clear of.
        self.reserved = dict.fromkeys(_ANCHORS, 0.0)
        self._heights = dict.fromkeys(_ANCHORS, 0.0)
        self._since_reading = math.inf

    def height_at(self, anchor: str) -> float:
        """Return the points that are taken at a place, by its stack and by plugins."""
        height, ui_root = self.reserved[anchor] + self._heights[anchor], self._ui_root
        if anchor == "bottom left" and ui_root.width < drawing.WIDE and self._heights["bottom"]:
            # In a narrow window, the stack at the bottom reaches into this corner.
            return max(height, self._heights["bottom"] + drawing.bottom_lift(ui_root.height))
        return height

    def show(
        self,
        rendered: RenderedFrame,
        dt: float,
        plugins: Sequence[UiPlugin],
        hidden: Iterable[str],
        covered: bool,
    ) -> None:
        """Update the HUD, but for the `hidden` places. It is `covered` while a menu is open."""
        self._since_reading += dt
        # A screenshot is drawn with no time passing, and needs a fresh reading too.
        if self._since_reading >= _READING_INTERVAL or not dt:
            self._since_reading = 0.0
            elements = list(self._elements(rendered, plugins))
            self._show_stacks(elements, {*hidden, *(("middle", "bottom") if covered else ())})
            elements *= not covered
            self.crosshair.show_if(Crosshair() in elements, drawing.draw_crosshair)
            self._choose_markers([each for each in elements if isinstance(each, Marker)])
            client, world = rendered.client, rendered.client.world
            others = {
                other.id: (player.name, other.position, other.spec)
                for player in (() if covered else world.profiles)
                if (other := player.character) is not None and other.id != client.character
            }
            self._tags.choose(rendered.view, world.static_distance, others)
        self._tags.show(rendered.frame, rendered.project)
        if self._markers:
            self._move_markers(rendered)

    def _elements(
        self, rendered: RenderedFrame, plugins: Sequence[UiPlugin]
    ) -> Iterator[HudElement]:
        client, world = rendered.client, rendered.client.world
        character, hud = world[client.character], self._presentation.hud
        if client.reconnecting:
            yield Text("The server is not answering. Reconnecting…", background=style.ALERT[:3])
        sources = [plugin.hud(rendered) for plugin in plugins]
        if world.game.caption and (caption := world.game.caption(world, character)):
            sources.append([Text(caption)])
        sources.append((hud and hud(world, character)) or ())
        fix = "return or yield any number of Text, Bar, Panel, Table, Marker and Crosshair"
        for source in sources:
            is_several = isinstance(source, Iterable) and not isinstance(source, str)
            for element in source if is_several else [source]:
                require(isinstance(element, HudElement | None), "a part of the HUD", element, fix)
                if isinstance(element, HudElement):
                    yield element

    def _show_stacks(self, elements: list[HudElement], hidden: set[str]) -> None:
        stacks = defaultdict[str, list[tuple[drawing.Stacked, str]]](list)
        for each in elements:
            if isinstance(each, Table) and not (each.rows or each.heading):
                continue
            if isinstance(each, drawing.Stacked) and each.at not in hidden:
                action = each.key if isinstance(each, Text) else None
                stacks[each.at].append((each, self._keys.of(action.name) if action else ""))
        for anchor, layer in self.stacks.items():
            if anchor in stacks:
                layer.show(self._draw_stack, anchor, stacks[anchor], self._inset(anchor))
            else:
                layer.clear()
                self._heights[anchor] = 0.0

    def _inset(self, anchor: str) -> float:
        inset = self.reserved[anchor] + drawing.HINTS_HEIGHT * (anchor == "top right")
        if anchor == "top" and self._ui_root.width < drawing.WIDE:
            right = self.height_at("top right") + drawing.HINTS_HEIGHT
            return inset + max(self.height_at("top left"), right)
        return inset

    def _draw_stack(
        self, canvas: Canvas, anchor: str, stack: list[tuple[drawing.Stacked, str]], inset: float
    ) -> None:
        self._heights[anchor] = drawing.draw_stack(canvas, anchor, stack, inset)

    def _choose_markers(self, markers: list[Marker]) -> None:
        for layer in self._marker_layers[len(markers) : len(self._markers)]:
            layer.clear()
        self._markers = markers[:_MAX_MARKERS]
        while len(self._marker_layers) < len(self._markers):
            self._marker_layers.append(self._ui_root.layer())

    def _move_markers(self, rendered: RenderedFrame) -> None:
        half = np.array((self._ui_root.width, -self._ui_root.height)) / 2
        limits = 1 - _MARKER_MARGINS / np.abs(half)
        for marker, layer in zip(self._markers, self._marker_layers, strict=False):
            point = _point_of(marker, rendered)
            layer.show_if(
                point,
                drawing.draw_marker,
                marker.label,
                drawing.opaque(marker.colour, style.ACCENT),
            )
            if point:
                [place], _ = rendered.project(np.array(point))
                if np.dot(np.subtract(point, rendered.view.eye), rendered.view.forward) <= 0:
                    # What is behind the camera is shown along the bottom, on its own side.
                    place = np.array((place[0], -max(abs(place[1]), 1)))
                place /= max(*np.abs(place) / limits, 1)
                layer.move(*(np.abs(half) + place * half).tolist())


def _point_of(marker: Marker, rendered: RenderedFrame) -> Sequence[float] | None:
    """Return the point that a marker is on, which is just above an entity, if that is drawn."""
    target = marker.target
    if not isinstance(target, Entity | int):
        return tuple(target)
    if (drawn := rendered.frame.get(target if isinstance(target, int) else target.id)) is None:
        return None
    (x, y, z), bounds = drawn.position, rendered.client.world.game.kind(drawn.kind).solid.bounds
    return x, y, z + bounds.centre[2] + bounds.half[2] + 0.5
