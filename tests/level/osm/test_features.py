"""How areas are put together, whole and cut off, and which of them are water."""

import pytest
import shapely
from maps import Map, count, main_street, square
from shapely import Point

from wingmirror.level.osm.water import water_of

# This shore runs north of the town, and ends to the south, where a straight line would flood it.
SHORE = [(-900, -500), (-400, 0), (-200, 80), (200, 80), (400, 0), (900, -500)]
FAR_SHORE = [(900, -500), (3000, 3000), (-3000, 3000), (-900, -500)]


def water(town, folder):
    features, summary = town.features(folder)
    return shapely.union_all(water_of(features, summary)), summary


def cut_off(town, relation, *members):
    ways = {way.get("id"): way for way in town.root.iter("way")}
    for member in members:
        town.root.remove(ways[relation.findall("member")[member].get("ref")])


@pytest.mark.parametrize("shore", [SHORE, SHORE[::-1]], ids=["eastwards", "westwards"])
def test_a_lake_that_the_export_cut_is_the_same_as_the_whole_one(tmp_path, shore):
    town = main_street()
    lake = town.relation([shore, FAR_SHORE], natural="water")
    whole, _ = water(town, tmp_path)
    assert whole.contains(Point(0, 120))
    cut_off(town, lake, 1)
    assert water(town, tmp_path)[0].symmetric_difference(whole).area < 1


def test_a_lake_that_is_one_way_with_missing_nodes_does_not_flood_the_town(tmp_path):
    town = main_street()
    town.way(SHORE + FAR_SHORE[1:], natural="water")
    town.root.remove(town.nodes[3000, 3000])
    town.root.remove(town.nodes[-3000, 3000])
    lake, _ = water(town, tmp_path)
    assert lake.contains(Point(0, 120))
    assert not lake.contains(Point(0, 0))


def test_a_river_lies_between_its_two_cut_banks(tmp_path):
    town = main_street()
    banks = [[(-500, y), (500, y)] for y in (40, 110)]
    river = town.relation([*banks, [(900, 0), (900, 9)]], natural="water")
    cut_off(town, river, 2)
    assert water(town, tmp_path)[0].bounds == pytest.approx((-160, 40, 160, 110), abs=0.1)


def test_a_town_on_an_island_is_surrounded_though_the_lake_s_shore_is_missing(tmp_path):
    town = main_street()
    cut_off(
        town,
        town.relation([square(-900, -900, 1800)], [square(-110, -50, 220, 100)], natural="water"),
        0,
    )
    lake, _ = water(town, tmp_path)
    assert lake.contains(Point(0, 100))
    assert not lake.contains(Point(0, 0))


def test_a_cut_lake_with_streets_on_both_sides_is_left_out_and_counted(tmp_path):
    town = main_street()
    town.street((-100, 110), (100, 110))
    cut_off(town, town.relation([SHORE, FAR_SHORE], natural="water"), 1)
    lake, summary = water(town, tmp_path)
    assert lake.is_empty
    assert count(summary.skipped, "side cannot be told") == 1


@pytest.mark.parametrize(
    ("outer", "inner", "area"),
    [
        ([square(0, 0, 90), square(30, 30, 30)], [square(10, 10, 70)], 8100 - 4900 + 900),
        ([square(0, 0, 90)], [square(10, 10, 20), square(30, 10, 20)], 8100 - 800),
        ([square(10, 10, 20)], [square(0, 0, 90)], 8100 - 400),
        (
            [
                [(0, 0), (30, 0), (30, 30)],
                [(30, 30), (60, 30), (60, 60)],
                [(30, 30), (0, 30), (0, 0)],
                [(30, 30), (30, 60), (60, 60)],
            ],
            [],
            1800,
        ),
        (
            [square(0, 0, 90)[:3], square(0, 0, 90)[2:]],
            [[(0, 0), (40, 20), (20, 40), (0, 0)]],
            7500,
        ),
    ],
    ids=[
        "pond on an island",
        "touching holes",
        "wrong roles",
        "touching rings",
        "hole at a corner",
    ],
)
def test_every_valid_multipolygon_has_its_true_area(tmp_path, outer, inner, area):
    town = Map()
    town.relation(outer, inner, natural="water")
    lake, summary = water(town, tmp_path)
    assert lake.area == pytest.approx(area, abs=2)
    assert not +summary.adjusted


@pytest.mark.parametrize(
    ("tags", "is_wet"),
    [
        ({"waterway": "dock"}, True),
        ({"waterway": "dock", "dock": "drydock"}, False),
        ({"landuse": "basin", "basin": "retention"}, True),
        ({"landuse": "basin", "basin": "detention"}, False),
        ({"natural": "water", "water": "basin", "basin": "infiltration"}, False),
        ({"natural": "water", "intermittent": "yes"}, False),
        ({"waterway": "stream", "intermittent": "yes"}, False),
        ({"landuse": "reservoir", "covered": "yes"}, False),
        ({"leisure": "swimming_pool", "location": "roof"}, False),
    ],
)
def test_only_what_is_usually_full_is_water(tmp_path, tags, is_wet):
    town = Map()
    town.way(square(0, 0, 40), **tags)
    assert water(town, tmp_path)[0].area == pytest.approx(1600 * is_wet, abs=1)
