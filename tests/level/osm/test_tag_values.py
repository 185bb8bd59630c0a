import pytest

from wingmirror.level.osm import Bounds, Summary, tag_values
from wingmirror.level.osm.roads import profile_of


@pytest.mark.parametrize(
    ("text", "metres"),
    [
        *(
            (text, 12)
            for text in ("12", "12 m", "12m", " 12 Metres", "12.", "~12", "12;15", "12-15")
        ),
        *((text, 12.5) for text in ("12,5", "12.5 m", "1250 cm")),
        *((text, 12.192) for text in ("40'", "40 ft", "40\u2019", "39'12\"")),
        *((text, None) for text in ("", "tall", "-3", "nan", "1e999", "12 storeys", "1,234.5")),
    ],
)
def test_lengths_are_read_as_mappers_write_them(text, metres):
    assert tag_values.metres(text) == pytest.approx(metres)


@pytest.mark.parametrize(
    ("text", "kmh"),
    [
        *((text, 50) for text in ("50", "50 km/h", "50;30", "DE:urban", "FI:zone50")),
        *((text, 48.28) for text in ("30 mph", "30mph", "GB:zone30")),
        *((text, 60) for text in ("RU:urban", "ZA:urban")),
        *((text, 100) for text in ("DE:rural", "AT:rural")),
        *((text, 30) for text in ("DE:30", "BE-BRU:urban", "DE:zone:30")),
        ("PT:rural", 90),
        ("walk", 7),
    ],
)
def test_speed_limits_are_read_as_mappers_write_them(text, kmh):
    assert tag_values.speed(text) * 3.6 == pytest.approx(kmh, abs=0.01)


@pytest.mark.parametrize(
    ("tags", "lanes"),
    [
        ({}, (1, 1)),
        ({"lanes": "1"}, (1, 1)),
        ({"lanes": "2;3"}, (1, 1)),
        ({"lanes": "4"}, (2, 2)),
        ({"lanes": "3", "lanes:backward": "2"}, (1, 2)),
        ({"lanes": "3", "lanes:both_ways": "1"}, (1, 1)),
        ({"oneway": "yes", "lanes": "3"}, (3, 0)),
        ({"oneway": "-1"}, (0, 1)),
        ({"motor_vehicle:forward": "no"}, (0, 1)),
        ({"junction": "roundabout"}, (1, 0)),
        ({"highway": "motorway"}, (2, 0)),
        ({"highway": "motorway_link", "oneway": "no"}, (1, 1)),
    ],
)
def test_a_street_has_the_lanes_that_its_tags_ask_for(tags, lanes):
    summary = Summary()
    assert profile_of({"highway": "primary", **tags}, summary)[:2] == lanes
    assert not summary.adjusted


@pytest.mark.parametrize(
    ("key", "value"),
    [("lanes", "many"), ("lanes", "1.5"), ("lanes", "99"), ("maxspeed", "0"), ("oneway", "often")],
)
def test_a_value_that_makes_no_sense_falls_back_and_is_counted(key, value):
    summary = Summary()
    plain = profile_of({"highway": "primary"}, summary)
    assert profile_of({"highway": "primary", key: value}, summary) == plain
    assert summary.adjusted == {f"{key} values not understood: a default is used": 1}


def test_a_street_with_no_limit_takes_that_of_its_zone():
    tags = {"highway": "primary", "maxspeed:type": "DE:rural", "source:maxspeed": "sign"}
    assert profile_of(tags, Summary()).speed_limit == pytest.approx(100 / 3.6, abs=0.01)


@pytest.mark.parametrize(
    ("tags", "use"),
    [
        ({"access": "destination"}, "street"),
        ({"access": "private"}, "closed"),
        ({"access": "no", "motor_vehicle": "yes"}, "street"),
        ({"access": "yes", "motorcar": "no"}, "closed"),
        ({"vehicle": "agricultural;forestry"}, "closed"),
        ({"highway": "busway"}, "closed"),
        ({"highway": "motorway_link"}, "motorway"),
        ({"motorroad": "yes"}, "motorway"),
        ({"expressway": "yes"}, "motorway"),
        ({"expressway": "yes", "sidewalk": "right"}, "street"),
        ({"foot": "no", "sidewalk": "no"}, "motorway"),
        ({"foot": "no"}, "street"),
        ({"highway": "trunk", "foot": "no"}, "motorway"),
        ({"highway": "trunk", "foot": "no", "sidewalk:both": "separate"}, "street"),
        ({"highway": "motorway", "access": "no", "hov": "designated"}, "closed_motorway"),
        ({"oneway": "reversible"}, "closed"),
        ({"access": "no", "motor_vehicle:forward": "yes"}, "street"),
    ],
)
def test_the_most_specific_access_tag_decides_who_may_drive(tags, use):
    assert profile_of({"highway": "primary", **tags}, Summary()).use == use


@pytest.mark.parametrize(
    ("text", "colour"),
    [("#B4C9B3", "#b4c9b3"), ("#fa0", "#ffaa00"), ("Light_Grey", "#d3d3d3"), ("drab", None)],
)
def test_colours_are_read_as_mappers_write_them(text, colour):
    assert tag_values.colour(text) == colour


def test_degrees_become_true_metres():
    # The length of a degree at 60° N on the WGS 84 ellipsoid.
    assert Bounds(24, 59.5, 25, 60.5).size == pytest.approx((55_800, 111_412), abs=1)
