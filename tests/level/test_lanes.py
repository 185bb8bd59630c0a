import math

import numpy as np
import pytest
from msgspec.structs import replace

from wingmirror import Level, WingmirrorError
from wingmirror.level.format import Road
from wingmirror.level.lanes import lane_graph

WEST, EAST, SOUTH, NORTH = (-100, 0), (100, 0), (0, -100), (0, 100)
CROSSROADS = [Road((end, (0, 0))) for end in (WEST, EAST, SOUTH, NORTH)]
ODD_ROADS = [
    Road(((0, 0), (40, 5), (80, 30), (90, 70)), 2, 1),
    Road(((0, 0), (-60, 70)), 1, 1, lane_width=3),
    Road(((0, 0), (-20, -90)), 2, 2),
    Road(((90, 70), (-60, 70)), 1, 0),
    Road(((-20, -90), (-60, -130), (-20, -170), (20, -130), (-20, -90)), 1, 0),
]


def graph_of(roads):
    return lane_graph(replace(Level.flat(), roads=tuple(roads)))


def headings(lane):
    steps = np.diff(lane.points, axis=0)
    return steps[:, 0] + 1j * steps[:, 1]


def connector(graph, start, end):
    """The way through the crossroads from one arm to another."""
    source, _ = graph.nearest(start[0] / 2, start[1] / 2, math.atan2(-start[1], -start[0]))
    target, _ = graph.nearest(end[0] / 2, end[1] / 2, math.atan2(end[1], end[0]))
    return next((i for i in graph.lanes[source].next if graph.lanes[i].next == (target,)), None)


def test_traffic_keeps_right():
    graph = graph_of([Road((WEST, EAST), 2, 1, lane_width=3)])
    streets = [lane for lane in graph.lanes if lane.junction is None]
    ways = [(round(lane.points[0, 1], 6), headings(lane)[0].real > 0) for lane in streets]
    assert sorted(ways) == [(-3, True), (0, True), (3, False)]


def test_the_nearest_lane_is_one_that_goes_the_way_asked():
    graph = graph_of(CROSSROADS)
    index, s = graph.nearest(50, 1)
    assert graph.lanes[index].point_at(s) == pytest.approx((50, 1.75))
    index, s = graph.nearest(50, 1, heading=0.3)
    assert graph.lanes[index].point_at(s) == pytest.approx((50, -1.75))


def test_a_point_beyond_the_end_of_a_lane_is_its_end():
    lane = graph_of(CROSSROADS).lanes[0]
    assert lane.point_at(-5) == tuple(lane.points[0])
    assert lane.point_at(lane.length + 5) == tuple(lane.points[-1])


def test_turns_are_slower_than_going_straight_on():
    graph = graph_of(CROSSROADS)
    right, left, on = (graph.lanes[connector(graph, WEST, end)] for end in (SOUTH, NORTH, EAST))
    assert 3 < right.speed_limit < left.speed_limit < on.speed_limit == 13.9


def test_only_a_dead_end_has_a_u_turn():
    graph = graph_of(CROSSROADS)
    assert connector(graph, WEST, WEST) is None
    (turn,) = graph.lanes[graph.nearest(50, 0, heading=0)[0]].next
    assert graph.lanes[turn].next == (graph.nearest(50, 0, heading=math.pi)[0],)


def test_connectors_cross_when_their_paths_cross_or_merge():
    graph = graph_of(CROSSROADS)
    crosses = graph.lanes[connector(graph, WEST, EAST)].crosses
    for start, end in ((SOUTH, NORTH), (EAST, SOUTH), (SOUTH, EAST)):
        assert connector(graph, start, end) in crosses
    for start, end in ((EAST, WEST), (EAST, NORTH), (WEST, NORTH)):
        assert connector(graph, start, end) not in crosses


def test_a_one_way_road_that_leads_nowhere_is_left_out():
    graph = graph_of([*CROSSROADS[:3], Road(((0, 0), NORTH), 1, 0)])
    assert max(lane.points[:, 1].max() for lane in graph.lanes) < 20


def test_a_level_without_roads_has_no_lanes():
    graph = graph_of([])
    assert graph.lanes == []
    with pytest.raises(WingmirrorError, match="no lanes"):
        graph.nearest(0, 0)


@pytest.mark.parametrize("roads", [CROSSROADS, ODD_ROADS, Level.city(blocks=3).roads])
def test_lanes_join_smoothly_and_always_lead_on(roads):
    lanes = graph_of(roads).lanes
    for index, lane in enumerate(lanes):
        steps = headings(lane)
        assert lane.next
        assert lane.length == pytest.approx(np.abs(steps).sum())
        for onward in (lanes[i] for i in lane.next):
            assert (onward.points[0] == lane.points[-1]).all()
            assert (onward.junction is None) != (lane.junction is None)
            assert abs(np.angle(headings(onward)[0] / steps[-1])) < 0.3
        for other in lane.crosses:
            assert index in lanes[other].crosses
            assert lanes[other].junction == lane.junction
        if lane.junction is not None:
            bends = np.abs(np.angle(steps[1:] / steps[:-1]))
            assert (bends < np.abs(steps[1:] + steps[:-1]) / 2 / 4).all(), "a radius of 4 m"
