"""The checks of the level benchmark, on levels small enough to be quick."""

from itertools import combinations

import numpy as np
import pytest
from maps import Map, circle, square
from msgspec.structs import replace

from wingmirror import Level
from wingmirror.bench import level as bench
from wingmirror.city.ambient.scheduler import AmbientLife
from wingmirror.lab import Match
from wingmirror.level import Bay, Building, Lot
from wingmirror.level.shapes import rectangle


def awkward_town(side):
    """A roundabout, a dual carriageway that is cut off, a jog, a dead end and a one-way exit."""
    town, ring = Map(130), circle(13)
    town.street(*ring[::side], junction="roundabout")
    town.street((-13, 0), (-120, 0), parking__both="lane")
    town.street(
        (0, 13), (0, 70), (8, 70), (70, 70), (70, 5), (70, -5), (70, -70), (0, -70), (0, -13)
    )
    town.street((8, 70), (8, 120), oneway="yes")
    town.street((0, 70), (-60, 70))
    town.way(square(-75, 60, 12, 20), building="yes")
    town.street((13, 0), (30, 0))
    town.street((30, 0), (45, -5 * side), (70, -5 * side), (125, -5 * side), oneway="yes")
    town.street((125, 5 * side), (70, 5 * side), (45, 5 * side), (30, 0), oneway="yes")
    return town


@pytest.mark.parametrize(("drive_on", "side"), [("right", 1), ("left", -1)])
def test_traffic_and_the_crowd_flow_through_awkward_streets(tmp_path, drive_on, side):
    level, _ = awkward_town(side).imported(tmp_path, drive_on=drive_on)
    # There are only eight cars, so a shorter run would measure one queue at the roundabout.
    flow = bench.flow(level, minutes=2, bots=0)
    assert flow.last_speed_m_s > 4
    assert flow.last_stuck_share == 0
    assert flow.last_walking_share > 0.9


def test_cars_share_a_roundabout_without_touching(tmp_path):
    level, _ = awkward_town(1).imported(tmp_path)
    match = Match(replace(level, traffic=16, crowd=0))
    cars, shared = match.world.part(AmbientLife).cars, 0
    for _ in range(150):
        match.run(0.4)
        boxes, here = cars.boxes(), cars.routes[:, 0]
        for a, b in combinations(np.flatnonzero(np.abs(boxes.at) < 20), 2):
            shared += here[b] in cars.tracks.crosses[here[a]]
            first, second = (
                rectangle(
                    boxes.at[n], boxes.facing[n], 2 * boxes.half_length[n], 2 * boxes.half_width[n]
                )
                for n in (a, b)
            )
            assert not first.intersects(second)
    assert shared > 10


def test_imported_cars_settle_where_they_stand(tmp_path):
    parked = bench.parking(awkward_town(1).imported(tmp_path)[0])
    assert parked.vehicles > 20
    assert (parked.awake_after_5_s, parked.touching_a_wall) == (0, 0)
    assert parked.most_drift_m < 0.02
    assert parked.dozed_again_s < 5.5


@pytest.mark.parametrize("second", [(3, 0.5), (0, 9.15)], ids=["in a car", "in a wall"])
def test_a_bad_bay_is_noticed(second):
    lot = Lot(square(-9, -9, 19)[:-1], bays=(Bay((0, 0)), Bay(second)))
    house = Building(square(-9, 10, 19)[:-1])
    parked = bench.parking(replace(Level.flat(100), lots=(lot,), buildings=(house,)))
    assert parked.touching_a_wall or parked.most_drift_m > bench.MOST_DRIFT
