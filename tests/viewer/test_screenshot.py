"""This has a module to itself, because a second OpenGL context spoils another's pictures."""

from io import BytesIO

import numpy as np
import pytest

pytest.importorskip("panda3d", reason="the view extra is not installed")

from PIL import Image

from wingmirror import Level, WingmirrorError
from wingmirror.city.game import CITY
from wingmirror.lab import Match
from wingmirror.viewer.screenshot import Screenshotter


def test_a_screenshot_of_a_city_is_a_whole_png():
    try:
        screenshotter = Screenshotter(CITY)
    except WingmirrorError as error:
        pytest.skip(str(error))
    match = Match(Level.city(blocks=2), seed=1)
    ann = match.join("ann")
    match.run(0.5)
    pixels = np.array(Image.open(BytesIO(screenshotter.png(ann.client)), formats=["PNG"]))
    assert pixels.shape == (720, 1280, 3)
    assert len(np.unique(pixels[::8, ::8].reshape(-1, 3) // 16, axis=0)) > 50
