"""Draws what the server's mods mark in the world: rings, and arrows along a route."""

import math

import numpy as np

from wingmirror.city.presentation.effects.decals import LIFT
from wingmirror.city.rules.modding.screen import Screen, ShowMarker, ShowRoute
from wingmirror.engine import Frame
from wingmirror.viewer.plugins import SceneFrame, ScenePlugin, Stage
from wingmirror.viewer.render.colours import from_hex
from wingmirror.viewer.render.quads import quad_rows

# The nearest so many rings are drawn, each as a fence of light this high (m).
_MOST_RINGS, _FENCE = 24, 1.3
_CIRCLE = np.exp(1j * np.linspace(0, math.tau, 49))
# Arrows lie this far (m) apart, and fade out at this distance. A very long route has fewer.
_ARROW_GAP, _ARROW_RANGE, _MOST_ARROWS = 6.0, 110.0, 10_000
# The corners of an arrow's two arms, as complex numbers with the way ahead along the real axis.
_ARM = np.array([0.6, 0.1, -0.7 + 0.7j, -0.2 + 0.7j])
_ARROW = np.stack([_ARM, _ARM.conj()])


def colour_of(rgb: int) -> tuple[float, float, float]:
    """Return a colour of the form 0xRRGGBB as three shares."""
    return (rgb >> 16) / 255, (rgb >> 8 & 255) / 255, (rgb & 255) / 255


def place_of(marker: ShowMarker, frame: Frame) -> tuple[float, float]:
    """Return where a marker is: where its target is drawn, or else where the server last said."""
    drawn = frame.get(marker.target) if marker.target >= 0 else None
    return marker.at if drawn is None else (drawn.position[0], drawn.position[1])


class ModMarkers(ScenePlugin):
    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self._arrows: dict[ShowRoute, np.ndarray] = {}

    def update(self, shot: SceneFrame) -> None:
        # A recording does not say what was shown to whom.
        if shot.client is None or self.stage.floor_height is None:
            return
        shown, focus = shot.client.world.part(Screen), shot.focus[:2].tolist()
        rings = [(each, place_of(each, shot.frame)) for each in shown.every(ShowMarker)]
        rings.sort(key=lambda ring: math.dist(ring[1], focus) - ring[0].metres)
        for marker, at in rings[:_MOST_RINGS]:
            if marker.radius and math.dist(at, focus) - marker.metres < shot.draw_distance:
                foot = self._on_the_floor(complex(*at) + _CIRCLE * marker.metres)
                top = np.add(foot, (0, 0, _FENCE * (1 + 0.2 * math.sin(3 * shot.seconds))))
                fence = np.stack([foot[:-1], top[:-1], top[1:], foot[1:]], axis=1)
                colour = from_hex(f"{marker.colour:06x}")
                self.stage.lines.add(quad_rows(fence, colour, (0.8, 0, 0, 0.8)))
        routes = shown.every(ShowRoute)[-2:]
        self._arrows = {
            each: self._arrows[each] if each in self._arrows else self._arrows_along(each)
            for each in routes
        }
        for route, quads in self._arrows.items():
            nearness = 1 - np.hypot(*(quads[:, 0, :2] - focus).T) / _ARROW_RANGE
            opacity = np.minimum(2 * nearness[nearness > 0, None], 0.75)
            colour = from_hex(f"{route.colour:06x}")
            self.stage.lines.add(quad_rows(quads[nearness > 0], colour, opacity))

    def _on_the_floor(self, places: np.ndarray) -> np.ndarray:
        assert self.stage.floor_height is not None
        x, y = places.real.ravel(), places.imag.ravel()
        z = self.stage.floor_height(x, y) + LIFT
        return np.column_stack([x, y, z]).reshape(*places.shape, 3)

    def _arrows_along(self, route: ShowRoute) -> np.ndarray:
        """Return the corners of the quads of a route's arrows."""
        corners = np.array([complex(*point) for point in route.points] or [0j])
        stations = np.append(0, np.abs(np.diff(corners)).cumsum())
        metres = np.arange(0, stations[-1], max(_ARROW_GAP, stations[-1] / _MOST_ARROWS))
        if not len(metres):
            return np.zeros((0, 4, 3))
        at, ahead = (np.interp(metres + lead, stations, corners) for lead in (0, 1))
        ways = np.exp(1j * np.angle(ahead - at))
        return self._on_the_floor(at[:, None, None] + ways[:, None, None] * _ARROW).reshape(
            -1, 4, 3
        )
