"""Level files as people write them: short, checked by an editor, and with mistakes in them."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
import shapely
from msgspec.structs import replace

from wingmirror import Level
from wingmirror.city.rules.vehicles.vehicle import Vehicle
from wingmirror.lab import Match
from wingmirror.level import Bay, Building, Lot, Road, Spawn, Wall, Water
from wingmirror.level.decoding import MAX_FAULTS, LevelError
from wingmirror.level.ground import ground_height
from wingmirror.level.lint import warnings_about
from wingmirror.level.schema import json_schema
from wingmirror.level.storage import read_level, repeated_keys

DOCS = Path(__file__).parents[2] / "docs"
SAMPLES = sorted((Path(__file__).parent / "samples").glob("*.json"))
SHORT = re.search(r"```json\n(.*?)```", (DOCS / "levels.md").read_text("utf-8"), re.DOTALL)[1]
BLOCK = [[-10, -10], [10, -10], [10, 10], [-10, 10]]


def written(folder, **fields):
    (folder / "level.json").write_text(json.dumps({"version": 2, **fields}))
    return folder / "level.json"


def faults(path):
    with pytest.raises(LevelError) as caught:
        read_level(path, thorough=True)
    return caught.value.faults


def test_the_manual_s_short_level_can_be_played(tmp_path):
    level = Level.load(written(tmp_path, **json.loads(SHORT)))
    assert not list(warnings_about(level))
    match = Match(level)
    player = match.join("ann")
    match.run(3)
    assert 0.5 < match.world[player.character].position[2] < 1.5
    speeds = sorted(vehicle.speed for vehicle in match.world.every(Vehicle))
    assert speeds[0] == 0 < 2 < speeds[-1]


def test_a_version_alone_is_a_level_of_flat_ground(tmp_path):
    level = Level.load(written(tmp_path))
    assert (level.name, level.spawns, level.terrain.grid.any()) == ("Untitled", (), False)


def test_whole_numbers_may_be_written_with_a_point(tmp_path):
    level = Level.load(written(tmp_path, version=2.0, traffic=3.0))
    assert (type(level.traffic), level.traffic) == (int, 3)
    assert "upgrade" in faults(written(tmp_path, version=4.0))[0]


def test_a_comment_is_named_as_the_fault(tmp_path):
    (tmp_path / "level.json").write_text('{"version": 2,\n// The pier\n"name": "Pier"}')
    assert re.match("line 2, .*no comments", faults(tmp_path / "level.json")[0])


def test_the_default_ground_covers_everything_and_is_dug_under_water(tmp_path):
    pond = [[x + 50, y] for x, y in BLOCK]
    level = Level.load(written(tmp_path, waters=[{"outline": pond}], spawns=[{"at": [-7990, 0]}]))
    assert level.terrain.bounds[0] == -8000
    level = Level.load(written(tmp_path, waters=[{"outline": pond}]))
    assert ground_height(level.terrain, 50, 0) < -3 < ground_height(level.terrain, 30, 0) == 0


def test_players_do_not_start_in_a_building_that_stands_on_the_origin(tmp_path):
    (spawn,) = Level.load(written(tmp_path, buildings=[{"outline": BLOCK}])).spawns
    assert 1 < shapely.Polygon(BLOCK).distance(shapely.Point(spawn.at)) < 10


def test_every_fault_is_listed_by_its_place(tmp_path):
    path = written(
        tmp_path,
        trafic=3,
        roads=[{"points": [[0, 0]], "lane_width": "wide"}, {"points": [[1, 1], [1, 1]]}],
        buildings=[{"heigth": 3}, {"outline": BLOCK}, {"outline": BLOCK, "clearance": 10}],
        lots=[{"outline": BLOCK, "bays": [{"at": [0, 0]}, {"at": [0, 0], "vehicle": "tank"}]}],
        pieces={},
    )
    expected = [
        "top level: .*`trafic`; write `traffic`",
        r"roads\[0\].points: .*length >= 2",
        r"roads\[0\].lane_width: expected `float`, got `str`",
        r"buildings\[0\]: .*`heigth`; write `height`",
        r"buildings\[0\]: .*missing.*`outline`; add it",
        r"lots\[0\].bays\[1\].vehicle: .*write one of car, ",
        "pieces: expected `array`",
        r"roads\[1\].points\[1\] repeats",
        r"buildings\[2\].clearance is not below",
    ]
    for pattern, fault in zip(expected, faults(path), strict=True):
        assert re.match(pattern, fault)


def test_the_list_of_faults_has_an_end(tmp_path):
    assert len(faults(written(tmp_path, spawns=[{}] * 500))) == MAX_FAULTS


def test_a_key_that_is_given_twice_is_warned_of(tmp_path):
    (tmp_path / "level.json").write_text('{"version": 2, "roads": [], "roads": []}')
    assert "`roads` is given 2 times" in repeated_keys(tmp_path / "level.json")[0]


def lot(*places):
    return (Lot(BLOCK, bays=tuple(map(Bay, places))),)


ROAD = Road(((-50, 0), (50, 0)))


@pytest.mark.parametrize(
    ("parts", "warning"),
    [
        ({"buildings": (Building(BLOCK),), "lots": lot((0, 10.5))}, "bays[0] is in buildings[0]"),
        ({"lots": lot((0, 0), (4, 1))}, "lots[0].bays[0] overlaps lots[0].bays[1]"),
        ({"roads": (ROAD,), "lots": lot((0, 4))}, "lots[0].bays[0] is on roads[0]"),
        ({"roads": (ROAD,), "walls": (Wall(((5, -9), (5, 9))),)}, "walls[0] is across roads[0]"),
        ({"roads": (ROAD,), "buildings": (Building(BLOCK, clearance=2),)}, "is across roads[0]"),
        ({"roads": (ROAD, Road(((0, -9), (0, 9))))}, "roads[0] meets roads[1] at (0.0, 0.0)"),
        ({"buildings": (Building(BLOCK),), "spawns": ()}, "where players start, is in buildings"),
        ({"waters": (Water(BLOCK),)}, "waters[0] is hidden"),
        ({"roads": (Road(ROAD.points, 1, 0),), "traffic": 1}, "traffic has no lanes"),
        ({"crowd": 1}, "crowd has nowhere"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_overlap_is_warned_of_by_its_places(parts, warning):
    (found,) = warnings_about(replace(Level.flat(200), **{"spawns": (Spawn((50, 50)),), **parts}))
    assert warning in found


def test_a_generated_city_draws_no_warning():
    assert not list(warnings_about(Level.city(blocks=3)))


def test_the_published_schema_is_current():
    published = json.loads((DOCS / "level.schema.json").read_text("utf-8"))
    assert published == json.loads(json_schema()), (
        "wingmirror level schema > docs/level.schema.json"
    )


def test_the_schema_accepts_level_files_and_catches_mistakes():
    validator = jsonschema.Draft202012Validator(json.loads(json_schema()))
    validator.check_schema(validator.schema)
    for text in (SHORT, *(sample.read_text("utf-8") for sample in SAMPLES)):
        validator.validate(json.loads(text))
    for mistake in ({"version": 4}, {"raods": []}, {"pieces": [{"kind": "bus", "at": [0, 0]}]}):
        assert not validator.is_valid({"version": 2, **mistake})
