"""A player in a match, whose screens are drawn offscreen and can be read and worked."""

import pytest
from msgspec.structs import replace

pytest.importorskip("panda3d", reason="the view extra is not installed")

from stories import tap

from wingmirror import Level, WingmirrorError
from wingmirror.city.game import CITY
from wingmirror.city.presentation.reuse import with_city_looks
from wingmirror.lab import Match
from wingmirror.viewer.graphics import open_offscreen
from wingmirror.viewer.renderer import Renderer


class Seat:
    def __init__(self, surface, game=CITY, link=None, **parts):
        self.match = Match(replace(Level.flat(200), **parts), seed=1, game=game)
        self.world = self.match.world
        self.player = self.match.join("ann", link, at=(0, 0))
        self.client, self.character = self.player.client, self.world[self.player.character]
        self.surface, self.renderer = surface, Renderer(surface, with_city_looks(game))
        self.ui, self.preferences = self.renderer.ui, self.renderer.ui.preferences
        self.run(0.3)

    def run(self, seconds=0.3):
        self.match.run(seconds)
        self.renderer.update(self.client, seconds)

    def press(self, *buttons):
        for button in buttons:
            self.ui.press(button)
            self.ui.release(button)
            self.run(0)

    def use(self):
        tap(self.player, "use")
        self.run()

    def click(self, text):
        words = next(each for each in reversed(self.words) if each.text == text)
        scale = self.ui.ui_root.scale
        self.ui.point((words.x + words.width / 2) * scale, words.y * scale)
        self.press("mouse1")

    @property
    def words(self):
        canvases = (layer.canvas for layer in self.ui.ui_root.layers)
        return [words for canvas in canvases if canvas for words in canvas.words]

    @property
    def texts(self):
        return [words.text for words in self.words]

    def says(self, text):
        return text in " ".join(self.texts)


@pytest.fixture(scope="module")
def surfaces():
    """By size. Opening one takes longer than most of these tests."""
    opened = {}
    yield opened
    for surface in opened.values():
        surface.close()


@pytest.fixture
def sit(surfaces):
    seats = []

    def sit(size=(1280, 720), **arguments):
        if size not in surfaces:
            try:
                surfaces[size] = open_offscreen(size)
            except WingmirrorError as error:
                pytest.skip(str(error))
            surfaces[size].high_quality = False
        seats.append(Seat(surfaces[size], **arguments))
        return seats[-1]

    yield sit
    for seat in seats:
        seat.renderer.close()
