"""What a town's streets get from the map: their side, rules, lights, names and surroundings."""

import math

import pytest
import shapely
from maps import Map, bays, circle, count, covered, main_street, square
from shapely import LineString, Point

from wingmirror.level.lanes import lane_graph
from wingmirror.level.lint import warnings_about
from wingmirror.level.osm.driving_side import driving_side
from wingmirror.level.osm.highways import highways_of
from wingmirror.level.signals import Aspect, SignalTimes, signals_of_lanes
from wingmirror.level.street_names import StreetNames


def lines(parts):
    return shapely.MultiLineString([part.points for part in parts])


def side_of(town, folder, given=None):
    features, summary = town.features(folder)
    return driving_side(features, highways_of(features, summary).streets, given, summary), summary


@pytest.mark.parametrize(("turn", "side"), [(1, "right"), (-1, "left")])
def test_roundabouts_and_dual_carriageways_show_the_side_of_the_road(tmp_path, turn, side):
    round_town, divided = Map(), Map()
    ring = circle(13)[::turn]
    round_town.street(*ring[:9], junction="roundabout")
    round_town.street(*ring[8:], junction="roundabout")
    divided.street((-90, -6 * turn), (90, -6 * turn), oneway="yes", name="High Street")
    divided.street((-90, 6 * turn), (90, 6 * turn), oneway="-1", name="High Street")
    assert side_of(round_town, tmp_path)[0] == side_of(divided, tmp_path)[0] == side


def test_the_summary_says_when_the_side_was_assumed_or_goes_against_the_map(tmp_path):
    town = main_street()
    side, summary = side_of(town, tmp_path)
    assert (side, count(summary.adjusted, "assumed")) == ("right", 1)
    town.street(*circle(13)[::-1], junction="roundabout")
    side, summary = side_of(town, tmp_path, "right")
    assert (side, count(summary.adjusted, "show the left")) == ("right", 1)


@pytest.mark.parametrize("access", ["yes", "no"])
def test_nobody_walks_parks_or_is_sent_beside_a_motorway(tmp_path, access):
    town = main_street(
        highway="motorway", oneway="no", lanes=4, parking__both="lane", access=access
    )
    town.street((0, -100), (0, 0), (0, 100))
    town.way([(50, -60), (50, 60)], highway="footway", bridge="yes")
    level, _ = town.imported(tmp_path)
    motorway = LineString([(-100, 0), (100, 0)]).buffer(6.5)
    assert motorway.distance(lines(level.footways)) > 5
    assert motorway.distance(covered(level.pavements)) > 2
    assert motorway.distance(shapely.MultiPoint([bay.at for bay in bays(level)])) > 5
    places = [at for job in level.missions for at in (job.contact.at, job.start.at, job.goal)]
    assert motorway.distance(shapely.MultiPoint(places)) > 19


def test_a_map_of_nothing_but_a_motorway_starts_its_players_beside_it(tmp_path):
    level, _ = main_street(highway="motorway", oneway="no").imported(tmp_path)
    assert (level.crowd, level.missions, bays(level)) == (0, (), [])
    assert min(abs(spawn.at[1]) for spawn in level.spawns) > 8


def test_missions_start_near_the_players_though_the_best_lot_is_far_off(tmp_path):
    town = Map(800)
    town.street((-60, 0), (100, 0))
    town.street((100, 0), (780, 0), parking__both="no")
    town.way(square(700, 6, 50), shop="car")
    level, _ = town.imported(tmp_path)
    assert {"steal", "haul"} <= {job.kind for job in level.missions}
    assert max(math.dist(job.contact.at, level.spawns[0].at) for job in level.missions) < 360


def test_traffic_keeps_out_of_roads_that_tags_or_bollards_close(tmp_path):
    town = main_street()
    town.street((0, 0), (0, 100), access="private")
    town.node((0, -50), barrier="bollard")
    town.street((0, 0), (0, -50), (0, -100))
    level, _ = town.imported(tmp_path)
    assert sum(road.use == "closed" for road in level.roads) == 2
    assert max(abs(lane.points[:, 1]).max() for lane in lane_graph(level).lanes) < 10


@pytest.fixture(scope="module", params=["right", "left"])
def crossroads(request, tmp_path_factory):
    town = Map()
    town.node((0, 0), highway="traffic_signals")
    parking = {"parking__lane__both": "parallel", "parking__condition__right": "no_stopping"}
    town.street((-100, 0), (0, 0), (100, 0), name="Große\tStraße", **parking)
    town.street((0, -100), (0, 0), (0, 100), ref="B 96", parking__both="no")
    town.way(square(20, 9, 30, 15), building="apartments", height=15)
    town.node((30, 14), shop="bakery", name="Bäckerei")
    town.node((40, 14), shop="books", name="Upstairs", level=3)
    town.way(square(-70, 20, 40), highway="pedestrian", area="yes", name="Markt")
    town.way(square(30, 50, 30), highway="service", area="yes")
    town.way([(-90, 90), (-20, 90)], highway="service", name="Mews")
    town.way([(-110, -60), (110, -60)], railway="rail")
    town.way([(-110, -90), (110, -90)], railway="subway", tunnel="yes")
    town.way([(-60, -30), (60, -30)], barrier="fence", height=2)
    return town.imported(tmp_path_factory.mktemp("crossroads"), drive_on=request.param)[0]


def test_every_way_into_a_junction_has_a_light_and_crossing_ways_never_go_together(crossroads):
    lanes, signals = lane_graph(crossroads).lanes, crossroads.signals
    assert sorted(light for light in signals_of_lanes(signals, lanes) if light >= 0) == [0, 1, 2, 3]
    axes = [round(abs(math.cos(signal.heading))) for signal in signals]
    times = SignalTimes(signals)
    going = {
        frozenset(a for a, shown in zip(axes, times.aspects(t), strict=True) if shown != Aspect.RED)
        for t in range(0, 2400, 10)
    }
    assert going == {frozenset(), frozenset([0]), frozenset([1])}
    assert not list(warnings_about(crossroads))


def test_streets_squares_and_shops_have_their_names(crossroads):
    names = StreetNames(crossroads)
    found = [names.at(*at) for at in ((60, 5), (1, 70), (-50, 40), (-60, 102), (90, 90))]
    assert found == ["Große Straße", "B 96", "Markt", "Mews", ""]
    assert {label.text for label in names.labels()} == {"Große Straße", "B 96", "Markt", "Mews"}
    (sign,) = crossroads.signs
    assert (sign.text, sign.at[1]) == ("Bäckerei", pytest.approx(9, abs=0.02))
    assert sign.heading == pytest.approx(-math.pi / 2, abs=0.01)


def test_a_railway_is_kept_clear_and_a_fence_opens_for_the_street(crossroads):
    (track,) = crossroads.railways
    assert lines([track]).distance(shapely.MultiPoint([p.at for p in crossroads.pieces])) > 2
    fences = [wall for wall in crossroads.walls if wall.kind == "fence"]
    assert [wall.height for wall in fences] == [2, 2]
    assert 5 < lines(fences).distance(Point(0, -30)) < 8


def test_a_yard_is_tarmac_and_no_car_stands_where_stopping_is_banned(crossroads):
    assert covered(crossroads.lots).contains(shapely.box(31, 51, 59, 79))
    assert min(bay.at[1] for bay in bays(crossroads)) > 0
