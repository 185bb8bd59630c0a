import math
from random import Random

import pytest
import shapely
from maps import Map, bays, circle, count, covered, main_street, square, village

from wingmirror import Level
from wingmirror.level.ground import ground_height
from wingmirror.level.lanes import lane_graph
from wingmirror.level.lint import warnings_about
from wingmirror.level.osm import tiles
from wingmirror.level.packing import pack, unpack
from wingmirror.level.shapes import bay_outline

Point = shapely.Point


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    return village().imported(tmp_path_factory.mktemp("village"))


def standing(level):
    return covered(building for building in level.buildings if not building.clearance)


def test_a_map_becomes_a_valid_level_that_credits_it(imported, tmp_path):
    level, summary = imported
    level.save(tmp_path / "town.json")
    assert Level.load(tmp_path / "town.json") == level
    assert not list(warnings_about(level))
    assert (level.name, level.drive_on) == ("Town", "right")
    assert "OpenStreetMap contributors" in level.credit
    assert summary.taken["buildings"] == 2
    assert summary.taken["parked vehicles"] == len(bays(level))
    assert min(level.traffic, level.crowd, len(level.missions)) > 0


def test_a_map_that_is_worked_on_in_tiles_has_the_same_ground(imported, tmp_path, monkeypatch):
    monkeypatch.setattr(tiles, "_TILE", 70.0)
    level = village().imported(tmp_path)[0]
    assert len(level.footways) == len(imported[0].footways)
    whole, tiled = imported[0].pavements, level.pavements
    assert len(tiled) == len(whole)
    assert covered(tiled).symmetric_difference(covered(whole)).buffer(-0.2).is_empty


def test_players_start_together_beside_parked_cars(imported):
    level, _ = imported
    for spawn in level.spawns[:8]:
        assert min(math.dist(spawn.at, bay.at) for bay in bays(level)) < 6
        assert math.dist(spawn.at, level.spawns[0].at) < 50


def test_a_relation_keeps_its_courtyard(imported):
    solid = standing(imported[0])
    assert solid.contains(Point(-55, 30))
    assert not solid.contains(Point(-40, 30))


def test_the_crowd_has_pavements_to_walk_on_and_crosses_only_at_the_junction(imported):
    level, _ = imported
    ways = shapely.union_all([shapely.LineString(way.points) for way in level.footways])
    assert ways.buffer(0.01).geom_type == "Polygon", "one network"
    bare = ways.difference(covered(level.pavements))
    assert bare.length > 4 * 6
    assert Point(0, 0).buffer(12).contains(bare)


def test_water_is_level_with_its_shore_and_deep_in_the_middle(imported):
    level, _ = imported
    (water,) = level.waters
    assert 0 < water.surface < 0.1
    assert ground_height(level.terrain, -60, -60) < -3
    assert {ground_height(level.terrain, *corner) for corner in water.outline} == {0}


def test_the_sea_lies_to_the_right_of_a_coastline_that_is_cut_off(tmp_path):
    town = main_street()
    town.way([(-130, -50), (0, -40)], natural="coastline")
    town.way([(0, -40), (130, -50)], natural="coastline")
    sea = covered(town.imported(tmp_path)[0].waters)
    assert sea.contains(Point(0, -150))
    assert not sea.contains(Point(0, -30))


def test_buildings_have_the_heights_that_are_given_or_else_a_guess(tmp_path):
    town = main_street()
    tags = [{"height": "12,5"}, {"height": "40'"}, {"building__levels": 5}, {"height": "tall"}]
    for number, more in enumerate(tags):
        town.way(square(20 * number, 20, 10), building="yes", **more)
    level, summary = town.imported(tmp_path)
    heights = [b.height for b in sorted(level.buildings, key=lambda b: min(b.outline))]
    assert heights == [12.5, 12.19, 16, 6.4]
    assert count(summary.adjusted, "height values not understood") == 1


def test_broken_polygons_are_mended_or_counted(tmp_path):
    town = main_street()
    town.way([(0, 20), (20, 40), (20, 20), (0, 40), (0, 20)], building="yes")
    town.way(square(30, 20, 10)[:-1], building="yes")
    town.way([(50, 20), (60, 20), (50, 20)], building="yes")
    town.way(square(70, 20, 10), building="yes")
    town.root.remove(town.nodes[80, 30])
    town.relation([square(0, 60, 10)], building="yes")[-1].set("ref", "999")
    level, summary = town.imported(tmp_path)
    assert covered(level.buildings).area == pytest.approx(200 + 100 + 50, abs=1)
    assert count(summary.adjusted, "mended") == 2
    assert count(summary.skipped, "broken polygons") == 2


def test_a_way_that_leaves_the_map_and_returns_takes_no_short_cut(tmp_path):
    town = Map()
    town.street((-50, 0), (-50, 90), (0, 500), (50, 90), (50, 0))
    town.root.remove(town.nodes[0, 500])
    level, summary = town.imported(tmp_path)
    assert [round(abs(x)) for road in level.roads for x, _ in road.points] == [50] * 4
    assert count(summary.adjusted, "cut off") == 1


def test_ways_are_joined_between_junctions_and_split_at_them(tmp_path):
    town = Map()
    town.street((-100, 0), (-60, 0), oneway="yes", maxspeed="30 mph")
    town.street((-55, 0), (-60, 0), oneway="-1", lanes=2)
    town.street((-55, 0), (0, 0), (100, 0), oneway="yes", maxspeed="30 mph")
    town.street((0, 0), (0, 100))
    level, _ = town.imported(tmp_path)
    assert len(level.roads) == 3
    for road in (road for road in level.roads if not road.lanes_forward * road.lanes_backward):
        eastward = road.points[0] < road.points[-1]
        assert (road.lanes_forward, road.lanes_backward) == ((1, 0) if eastward else (0, 1))
        assert road.speed_limit == 13.41


@pytest.mark.parametrize("tags", [{"tunnel": "building_passage"}, {"tunnel": "yes"}, {}])
def test_a_road_through_a_building_goes_under_an_arch(tmp_path, tags):
    town = Map()
    town.street((-100, 0), (-10, 0))
    town.street((-10, 0), (10, 0), **tags)
    town.street((10, 0), (100, 0))
    town.way(square(-10, -20, 20, 40), building="yes", height=20)
    level, _ = town.imported(tmp_path)
    assert standing(level).distance(shapely.LineString([(-100, 0), (100, 0)])) > 3
    (arch,) = (building for building in level.buildings if building.clearance)
    assert (arch.clearance, arch.height, len(level.roads)) == (4, 20, 1)


def test_long_tunnels_and_underground_car_parks_are_left_out(tmp_path):
    town = main_street()
    town.street((-100, 0), (-100, 50), (100, 50), (100, 0), tunnel="yes")
    town.way(square(-20, -20, 40), amenity="parking", parking="underground", building="yes")
    level, summary = town.imported(tmp_path)
    assert (len(level.roads), level.buildings, bays(level, "car_park")) == (1, (), [])
    assert count(summary.skipped, "tunnels") == count(summary.skipped, "car parks") == 1


def test_a_bridge_meets_the_road_under_it_and_crosses_water_on_a_causeway(tmp_path):
    town = main_street()
    town.street((30, -100), (30, 100), bridge="yes", layer=1)
    town.way(square(-100, 30, 200, 40), natural="water")
    level, _ = town.imported(tmp_path)
    assert (len(level.roads), len(level.waters)) == (4, 2)
    assert ground_height(level.terrain, 30, 50) == 0
    assert not list(warnings_about(level))


@pytest.mark.parametrize(("drive_on", "north_heading"), [("right", math.pi), ("left", 0)])
def test_cars_park_on_the_sides_that_are_tagged_and_face_with_the_traffic(
    tmp_path, drive_on, north_heading
):
    town = Map(250)
    tags = {"parking__lane__left": "parallel", "parking__right": "lane"}
    town.street((-200, 0), (0, 0), parking__right__orientation="perpendicular", **tags)
    town.street((0, 0), (200, 0), parking__both="no")
    level, _ = town.imported(tmp_path, drive_on=drive_on)
    north, south = ([b for b in bays(level) if b.at[1] * side > 0] for side in (1, -1))
    assert max(bay.at[0] for bay in north + south) < 3
    assert [abs(bay.heading) for bay in north] == pytest.approx(
        [north_heading] * len(north), abs=0.01
    )
    assert {round(bay.heading, 1) for bay in south} == {1.6}
    assert len(south) > 2 * len(north) > 30


def test_each_kind_of_parking_gives_bays_that_fit_and_overlap_nothing(tmp_path):
    town = main_street(parking__both="no")
    town.way(square(-90, 10, 40, 30), amenity="parking")
    town.way(square(-80, 20, 8), building="kiosk")
    town.way([(-30, 0), (-30, 30)], highway="service", service="driveway")
    town.way(square(-36, 25, 12), building="house")
    town.way(square(10, 20, 30), building="warehouse")
    town.node((25, 20), amenity="loading_dock")
    town.way(square(50, -40, 20), building="retail", shop="car")
    town.way(square(-60, -8, 30, 3), amenity="parking", parking="street_side")
    level, _ = town.imported(tmp_path)
    near = {
        "car_park": shapely.box(-91, 9, -49, 41),
        "driveway": shapely.box(-32, 5, -28, 25),
        "loading_dock": shapely.box(23, 10, 27, 20),
        "dealer": shapely.box(30, -60, 90, -5),
        "street": shapely.box(-65, -8, -25, -3),
    }
    for use, area in near.items():
        assert bays(level, use), use
        assert all(area.contains(bay_outline(bay)) for bay in bays(level, use)), use
    assert len(bays(level, "car_park")) > 15
    assert [bay.vehicle for bay in bays(level, "loading_dock")] == ["truck"]
    assert not list(warnings_about(level))
    assert not any(map(covered(level.pavements).intersects, map(bay_outline, bays(level))))


def test_a_map_with_no_parking_is_given_some_and_says_so(tmp_path):
    level, summary = main_street().imported(tmp_path)
    assert 0 < len(bays(level)) <= count(summary.adjusted, "street parking spaces added")


def test_street_furniture_becomes_light_pieces_that_stand_clear_of_the_road(tmp_path):
    town = main_street(parking__both="no")
    town.node((0, 2), highway="street_lamp")
    town.node((10, 5), barrier="bollard")
    town.node((20, 5), emergency="fire_hydrant")
    town.node((30, 5), amenity="waste_basket")
    town.node((40, 1), highway="street_lamp", support="suspended")
    level, summary = town.imported(tmp_path)
    pieces = [piece for piece in level.pieces if piece.kind != "tree"]
    assert [piece.kind for piece in pieces] == ["post", "bollard", "hydrant", "bin"]
    assert min(piece.at[1] for piece in pieces) > 3.4
    assert count(summary.skipped, "lamps") == 1


@pytest.mark.parametrize(("drive_on", "turn"), [("right", 1), ("left", -1)])
def test_traffic_goes_round_a_roundabout_and_not_over_its_island(tmp_path, drive_on, turn):
    town, ring = Map(), circle(13)
    town.street(*ring[::turn], junction="roundabout")
    for x, y in ring[:-1:4]:
        town.street((x, y), (7 * x, 7 * y))
    lanes = lane_graph(town.imported(tmp_path, drive_on=drive_on)[0]).lanes
    within = [
        lane for lane in lanes if math.hypot(*lane.points[0]) < 30 and lane.junction is not None
    ]
    assert len(within) == 12
    for lane in within:
        places = lane.points @ (1, 1j)
        assert abs(places).min() > 10
        middle = len(places) // 2
        assert (places[middle] / places[middle - 1]).imag * turn > 0


def scribble(seed):
    """Return a random map, on a coarse grid so that many of its edges coincide."""
    random, town = Random(seed), Map(80)
    kinds = [
        *({"highway": "primary", "oneway": way, "lanes": 3} for way in ("yes", "-1", "no")),
        {"highway": "residential", "parking__both": "lane"},
        {"highway": "residential", "junction": "roundabout"},
        {"highway": "service", "service": "driveway", "tunnel": "yes"},
        {"highway": "service", "service": "driveway"},
        {"highway": "footway"},
        {"building": "yes", "shop": "car"},
        {"building": "roof"},
        {"building": "yes", "amenity": "loading_dock"},
        {"amenity": "parking"},
        {"natural": "water"},
        {"natural": "coastline"},
        {"leisure": "park"},
        {"barrier": "bollard"},
    ]

    def points():
        step, (x, y) = random.choice((0.01, 1, 10, 30)), random.choices(range(-90, 91, 30), k=2)
        some = [
            (x + step * random.randint(-3, 3), y + step * random.randint(-3, 3)) for _ in range(6)
        ]
        return some[: random.randint(1, 6)] + some[: random.randint(0, 1)]

    town.street((-60, 0), (60, 0))
    for _ in range(20):
        town.way(points(), **random.choice(kinds))
    town.relation([points(), points()], [points()], **random.choice(kinds[-8:]))
    for node in random.sample(list(town.nodes.values())[2:], 3):
        town.root.remove(node)
    return town


@pytest.mark.parametrize("seed", [0, 1, 2, 8, 69, 210])
def test_a_scribble_still_gives_a_sound_level(tmp_path, seed):
    level, _ = scribble(seed).imported(tmp_path)
    assert unpack(pack(level)) == level
    assert not list(warnings_about(level))
