"""What becomes of buildings: their parts, roofs and colours, and what holds them up."""

import math

import pytest
import shapely
from maps import Map, count, square

from wingmirror.level.osm.buildings import buildings_of, masses_of
from wingmirror.level.osm.shape_ops import ShapeIndex
from wingmirror.level.osm.supports import propped


def built(town, folder, obstacles=()):
    features, summary = town.features(folder)
    masses = propped(masses_of(features, summary), ShapeIndex(obstacles), summary)
    return sorted(buildings_of(masses), key=lambda building: building.height), summary


def one(folder, **tags):
    town = Map()
    town.way(square(0, 0, 30, 12), **tags)
    return built(town, folder)[0]


@pytest.mark.parametrize(
    ("tags", "heights"),
    [
        ({"building": "house", "layer": -1}, [6.4]),
        ({"building": "yes", "building__levels": 0}, []),
        ({"building": "yes", "layer": -1, "building__levels__underground": 2}, []),
        ({"building": "yes", "building__levels": 2, "building__levels__underground": 2}, [6.4]),
        ({"building": "yes", "location": "underground"}, []),
        ({"building": "demolished"}, []),
    ],
)
def test_only_what_is_above_the_ground_is_built(tmp_path, tags, heights):
    assert [building.height for building in one(tmp_path, **tags)] == heights


def test_a_height_includes_the_roof_and_a_number_of_storeys_does_not(tmp_path):
    roof = {"building": "yes", "roof__shape": "gabled", "roof__height": 4}
    (measured,) = one(tmp_path, height=13, building__colour="#fff", roof__material="copper", **roof)
    assert (measured.height, measured.roof, measured.roof_height) == (9, "gabled", 4)
    assert (measured.colour, measured.roof_colour) == ("#ffffff", "#7fb09a")
    assert math.sin(measured.roof_heading) == pytest.approx(0, abs=0.01)
    (counted,) = one(tmp_path, building__levels=3, roof__orientation="across", **roof)
    assert (counted.height, counted.storeys) == (9.6, 3)
    assert math.cos(counted.roof_heading) == pytest.approx(0, abs=0.01)


def test_parts_replace_their_outline_and_take_its_look(tmp_path):
    town = Map()
    town.way(square(0, 0, 30, 10), building="church", height=40, building__material="brick")
    town.way(square(0, 0, 10), building__part="yes", height=40)
    town.way(square(10, 0, 20, 10), building__part="yes", height=12)
    found, summary = built(town, tmp_path)
    assert [(b.height, b.use, b.material) for b in found] == [
        (h, "church", "brick") for h in (12, 40)
    ]
    assert summary.taken["buildings"] == 1


def test_what_the_parts_leave_of_an_outline_is_kept_and_a_dome_sits_on_its_tower(tmp_path):
    town = Map()
    town.way(square(0, 0, 40), building="cathedral", height=13)
    town.way(square(5, 5, 6), building__part="yes", height=23)
    town.way(
        square(6, 6, 4), building="church", building__part="yes", min_height=18, roof__shape="dome"
    )
    town.way(square(25, 25, 6), building__part="yes", min_height=16, height=20)
    nave, lantern, tower, dome = built(town, tmp_path)[0]
    assert (nave.height, lantern.clearance) == (13, 13)
    assert (dome.roof, dome.clearance) == ("dome", tower.height)


def test_a_church_that_is_only_an_outline_gets_a_nave_and_a_steeple_of_its_height(tmp_path):
    nave, tower = one(tmp_path, building="church", height=45)
    assert (nave.roof, tower.roof) == ("gabled", "pyramid")
    assert nave.height < 12
    assert tower.height + tower.roof_height == pytest.approx(45)


def test_a_canopy_stands_on_posts_clear_of_the_road_or_is_left_out(tmp_path):
    town = Map()
    town.way(square(0, 0, 20, 12), building="roof")
    road = shapely.box(-50, -2, 50, 5)
    *posts, canopy = built(town, tmp_path, [road])[0]
    assert len(posts) >= 2
    for post in posts:
        assert post.height == canopy.clearance
        assert (
            shapely.Polygon(canopy.outline).difference(road).contains(shapely.Polygon(post.outline))
        )
    found, summary = built(town, tmp_path, [road.buffer(20)])
    assert not found
    assert count(summary.skipped, "no room for posts") == 1


def test_the_arms_of_a_cross_stay_on_its_post(tmp_path):
    town = Map()
    town.way(square(0, 0, 12), building="church", height=30, roof__shape="dome", roof__height=6)
    town.way(square(5.5, 5.5, 1), building__part="yes", min_height=29, height=35)
    town.way(square(4, 5.6, 4, 0.8), building__part="yes", min_height=33, height=33.5)
    drum, *arms, post = built(town, tmp_path)[0]
    assert post.clearance == drum.height
    assert {arm.clearance for arm in arms} == {33}


def test_a_mosque_that_is_only_an_outline_gets_a_dome_within_its_height(tmp_path):
    hall, dome = one(tmp_path, building="mosque", height=14)
    assert (hall.roof, dome.roof, dome.clearance) == ("flat", "dome", hall.height)
    assert dome.height + dome.roof_height == pytest.approx(14, abs=0.02)


@pytest.mark.parametrize(
    ("neighbours", "landuse", "uses"),
    [
        (5, "retail", ["shop", "flats"]),
        (5, "industrial", ["shed", "shed"]),
        (1, "retail", ["any", "any"]),
    ],
)
def test_a_low_building_of_no_stated_use_suits_its_surroundings(
    tmp_path, neighbours, landuse, uses
):
    town = Map()
    town.way(square(-20, -20, 80), landuse=landuse)
    town.way(square(-10, 0, 5), building="yes")
    town.way(square(0, 0, 30), building="yes", building__levels=2)
    for x in (-30, 0, 30):
        town.way(square(x, 70, 25), building="apartments", building__levels=neighbours)
    low = [each for each in built(town, tmp_path)[0] if each.outline[0][1] < 50]
    assert [building.use for building in low] == uses


def test_a_guessed_height_follows_the_houses_nearby_and_not_a_church_or_a_canopy(tmp_path):
    town = Map()
    town.way(square(0, 0, 20), building="office")
    town.way(square(30, 0, 20), building="apartments", height=18)
    town.way(square(0, 30, 20), building="church", height=7)
    town.way(square(30, 30, 20), building="roof", height=5)
    assert [each.height for each in built(town, tmp_path)[0] if each.use == "office"] == [18]


def test_low_buildings_that_stand_wall_to_wall_are_no_warehouses(tmp_path):
    town = Map()
    for x in (0, 30, 80):
        town.way(square(x, 0, 30), building="yes", height=7 + x / 100)
    assert [each.use for each in built(town, tmp_path)[0]] == ["flats", "flats", "any"]
