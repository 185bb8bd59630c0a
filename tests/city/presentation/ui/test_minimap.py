import numpy as np
import pytest
from msgspec.structs import replace

from wingmirror import Level
from wingmirror.city.presentation.ui.minimap import map_image_of
from wingmirror.level.format import Building, Park, Railway


def covered(*buildings, size=200):
    image = map_image_of(replace(Level.flat(size), buildings=buildings))
    return image.pixels[..., 3].sum() / 255 * (image.side / len(image.pixels)) ** 2


def square(low, high):
    return (low, low), (high, low), (high, high), (low, high)


def test_a_shape_covers_its_area_whichever_way_round_its_corners_go():
    triangle = ((0.3, 0.2), (40.3, 10.2), (10.3, 30.2))
    assert covered(Building(triangle)) == pytest.approx(550, rel=0.01)
    assert covered(Building(triangle[::-1])) == pytest.approx(550, rel=0.01)


def test_holes_are_left_out_overlaps_count_once_and_the_edge_cuts():
    assert covered(Building(square(0, 30), (square(10, 20),))) == pytest.approx(800)
    assert covered(Building(square(0, 20)), Building(square(10, 30)[::-1])) == pytest.approx(700)
    assert covered(Building(square(-150, -90)), Building(square(90, 150))) == pytest.approx(200)


def test_the_largest_level_has_a_map_image_of_bounded_size():
    level = replace(Level.flat(16_000), buildings=(Building(square(0, 500)),))
    assert np.size(map_image_of(level).pixels) <= 4 * 2048**2


def test_a_railway_yard_shows_its_tracks_and_is_no_lawn():
    yard, track = Park(square(0, 50), surface="gravel"), Railway(((0, 25), (50, 25)))
    pixels = map_image_of(replace(Level.flat(200), parks=(yard,), railways=(track,))).pixels
    assert not pixels[..., 1].any()
    assert pixels[124:126, 100:150, 3].min() > 100
