import json
import math
import os
import re
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
import zstandard
from msgspec.structs import replace

from wingmirror import Level, WingmirrorError
from wingmirror.files import write_atomically
from wingmirror.level import decoding
from wingmirror.level.checks import MAX_BYTES, MAX_PARTS
from wingmirror.level.format import Bay, Door, Signal, Spawn
from wingmirror.level.packing import pack, unpack

SAMPLE = Path(__file__).parent / "samples" / "version_3.json"
TEXT = SAMPLE.read_text(encoding="utf-8")


def refusal(action, *arguments, **keywords):
    with pytest.raises(WingmirrorError) as caught:
        action(*arguments, **keywords)
    message = str(caught.value)
    assert re.fullmatch(r".+; .+", message), "one line: the cause, then the fix"
    return message


def edited(place, value):
    level = part = json.loads(TEXT)
    *steps, last = (int(step) if step.isdigit() else step for step in place.split("."))
    for step in steps:
        part = part[step]
    part[last] = value
    return level


def test_a_version_1_file_still_loads():
    level = Level.load(SAMPLE.with_name("version_1.json"))
    assert (level.name, level.traffic, level.crowd) == ("Café corner", 2, 3)
    assert level.lots[0].bays == (Bay((5, -15), 1.571, "van"),)
    newer = Level.load(SAMPLE.with_name("version_2.json"))
    added = dict.fromkeys(("doors", "cameras", "terminals", "containers", "missions"), ())
    solid = tuple(replace(building, hollow=False) for building in newer.buildings)
    assert level == replace(newer, credit="", drive_on="right", buildings=solid, **added)


def test_a_version_2_file_still_loads():
    old = SAMPLE.with_name("version_2.json")
    level = Level.load(old)
    # A recording holds its level packed.
    assert unpack(zstandard.compress(msgspec.msgpack.encode(json.loads(old.read_bytes())))) == level
    saved = msgspec.to_builtins(level)
    for key, value in (json.loads(old.read_bytes()) | {"version": 3}).items():
        assert json.loads(json.dumps(saved[key])) == value
    assert (level.credit, level.drive_on, level.buildings[0].hollow) == ("© A survey", "left", True)
    assert level.doors == (Door((-15, 10), -1.571, "keypad", "vault"),)
    assert level.missions[0].start == Spawn((-5, 35), 3.142)


def test_a_version_3_file_loads():
    level = Level.load(SAMPLE)
    assert (level.roads[0].name, level.buildings[0].roof) == ("Große Straße", "gabled")
    assert level.signals == (Signal((24, 7), 3.142, cycle=40, start=20, green=15),)
    assert (level.signs[0].text, level.places[0].name) == ("Café Kulis", "Market Square")
    assert (level.railways[0].kind, level.walls[0].kind) == ("tram", "hedge")


def test_a_level_that_was_loaded_or_unpacked_is_not_checked_again(monkeypatch):
    loaded = Level.load(SAMPLE)
    unpacked = unpack(pack(loaded))
    checked = []
    monkeypatch.setattr(decoding, "checked_level", lambda *arguments: checked.append(arguments))
    for level in (loaded, unpacked):
        assert type(level) is Level
        decoding.check_level(level)
    assert not checked
    decoding.check_level(replace(loaded, name="Changed"))
    assert len(checked) == 1


def test_saving_writes_the_layout_of_the_sample(tmp_path):
    Level.load(SAMPLE).save(str(tmp_path / "copy.json"))
    assert (tmp_path / "copy.json").read_text(encoding="utf-8") == TEXT


def test_numbers_survive_saving_and_packing_exactly(tmp_path):
    for level in (replace(Level.flat(333.3, 1 / 7), name="Pier\xa09"), Level.city(blocks=1)):
        level.save(tmp_path / "level.json")
        assert Level.load(tmp_path / "level.json") == level == unpack(pack(level))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_file_saved_by_a_windows_editor_loads(tmp_path, encoding):
    (tmp_path / "level.json").write_text(TEXT, encoding=encoding, newline="\r\n")
    assert Level.load(tmp_path / "level.json") == Level.load(SAMPLE)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" \n", "is empty"),
        (TEXT[:140].encode(), "line 8, column .*cut short"),
        (b"<osm/>", "not a level"),
        (b'{"version": 0.6, "elements": []}', "level import"),
        (b"[1, 2]", "not a level"),
        (b'{"type": "FeatureCollection"}', "not a level"),
        (b'{"a":' + b"[" * 100_000, "not a level"),
        (TEXT.encode("latin-1"), "byte 32 is not Unicode"),
        (TEXT.replace("12.5", "NaN").encode(), "line 23.*not finite"),
        (TEXT.replace("12.5", "-Infinity").encode(), "line 23.*not finite"),
        (TEXT.replace("12.5", "1e999").encode(), r"buildings\[0\].height"),
        (TEXT.replace('"crowd": 3,', '"crowd": 3').encode(), "line 8.*expected"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused_with_its_cause(tmp_path, data, cause):
    (tmp_path / "level.json").write_bytes(data)
    assert re.search(f"level.json: .*{cause}", refusal(Level.load, tmp_path / "level.json"))


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        ("version", 4, "upgrade"),
        ("buildings.0.colour", "red", 'give it in the form "#b4c9b3"'),
        ("buildings.0.roof_colour", "#b4c9b3\n", "buildings[0].roof_colour"),
        ("buildings.0.roof", "thatched", "write one of any, flat, gabled"),
        ("roads.0.name", "a\x01b", "roads[0].name holds a control character"),
        ("signs.0.text", "a" * 61, "signs[0].text: expected `str` of length <= 60"),
        ("signals.0.green", 38, "signals[0].green and 3 s of amber do not fit"),
        ("signals", [{"at": [0, 0]}] * 17, "17 signals are piled up"),
        ("railways.0.points.1", [60, 0], "railways[0].points: (60, 0) is off the terrain"),
        ("version", None, "version is missing"),
        ("name", "a\x1b[2J", "control character"),
        ("version", 0, "version is missing or unknown"),
        ("credit", "a\nb", "credit holds a control character"),
        ("credit", "a" * 301, "credit: expected `str` of length <= 300"),
        ("drive_on", "middle", "write one of right, left"),
        ("cameras.0.site", "\x07", "cameras[0].site holds a control character"),
        ("containers", [{"at": [0, 0]}] * 2001, "2001 containers; keep at most 2000"),
        ("doors.0.at", [-15, 11], "doors[0] is in no wall"),
        ("buildings.0.hollow", False, "doors[0] is in no wall"),
        ("doors.0.heading", 0, "write 1.571 or 4.712"),
        ("missions.0.goal", [0, 60], "missions[0].goal: (0, 60) is off the terrain"),
        ("missions.0.kind", "race", "write one of steal, haul, break_in"),
        ("traffic", -1, "traffic"),
        ("to\nwers", [], "unknown field `to?wers`"),
        ("terrain.heights.1", [0, 0], "terrain.heights[1] has 2 heights"),
        ("terrain.cell", 0, "terrain.cell"),
        ("terrain.cell", 5000, "limit of 8000 m"),
        ("roads.0.points.1", [8001, 0], "roads[0].points[1][0]"),
        ("roads.0.points.1", [-30, 0], "roads[0].points[1] repeats"),
        ("roads.0", {"points": [[0, 0], [9, 0]], "lanes_forward": 0, "lanes_backward": 0}, "lanes"),
        ("spawns.0.at", [60, 0], "spawns[0].at: (60, 0) is off the terrain"),
        ("spawns", [{"at": [0, 0]}] * (MAX_PARTS + 1), "50001 spawns"),
        ("parks.0.outline", [[0, 0], [1, 1]], "parks[0].outline"),
        ("parks.0.outline", [[0, 0], [1, 1], [2, 2]], "parks[0] encloses no area"),
        ("parks.0.outline", [[0, 0], [2, 2], [2, 0], [0, 2]], "self-intersection at (1 1)"),
        ("buildings.0.holes.0", [[1, 1], [2, 1], [2, 2]], "hole lies outside"),
        ("lots.0.bays.0.vehicle", "tank", "'tank'; write one of car, hatchback"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_a_fault_is_named_with_its_place_in_a_file_and_in_a_pack(tmp_path, place, value, cause):
    level = edited(place, value)
    (tmp_path / "level.json").write_text(json.dumps(level))
    assert cause in refusal(Level.load, tmp_path / "level.json")
    assert cause in refusal(unpack, zstandard.compress(msgspec.msgpack.encode(level)))


def test_a_missing_or_oversized_file_is_refused(tmp_path):
    assert "cannot read" in refusal(Level.load, tmp_path / "level.json")
    assert "cannot read" in refusal(Level.load, tmp_path)
    with (tmp_path / "level.json").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    assert "32 MB" in refusal(Level.load, tmp_path / "level.json")


def test_a_failed_save_leaves_the_old_file(tmp_path):
    level, path = Level.flat(64), tmp_path / "level.json"
    level.save(path)
    broken = replace(level, spawns=(Spawn((math.nan, 0)),))
    assert "spawns[0].at" in refusal(broken.save, path)
    assert "spawns[0].at" in refusal(unpack, pack(broken))
    assert "cannot write" in refusal(level.save, tmp_path / "nowhere" / "level.json")
    assert Level.load(path) == level
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="file modes")
def test_a_private_file_is_for_its_owner_even_where_it_replaces_another(tmp_path):
    write_atomically(tmp_path / "key", b"old")
    write_atomically(tmp_path / "key", b"new", private=True)
    assert (tmp_path / "key").read_bytes() == b"new"
    assert (tmp_path / "key").stat().st_mode & 0o777 == 0o600


def test_a_damaged_pack_is_refused():
    data = pack(Level.load(SAMPLE))
    flipped = data[:99] + bytes([data[99] ^ 1]) + data[100:]
    for damaged in (b"", data[:-1], data + b"x", flipped, zstandard.compress(b"\xc1")):
        assert "damaged" in refusal(unpack, damaged)


def test_a_pack_cannot_expand_beyond_the_limit():
    assert "32 MB" in refusal(unpack, zstandard.compress(bytes(MAX_BYTES + 1), 1))
    undeclared = zstandard.ZstdCompressor(write_content_size=False).compress(b"level")
    assert "32 MB" in refusal(unpack, undeclared)


@pytest.mark.parametrize(
    ("make", "name", "values"),
    [
        (Level.flat, "size", [0, -5, math.nan, math.inf, 16_001, "big"]),
        (Level.flat, "grade", [10, math.nan, None]),
        (Level.city, "blocks", [0, 25, 2.5, True]),
        (Level.city, "seed", [0.5, "one", None]),
    ],
)
def test_a_bad_argument_is_refused_by_name(make, name, values):
    for value in values:
        assert refusal(make, **{name: value}).startswith(f"{name} is {value!r}")


def test_another_process_makes_the_same_city():
    script = (
        "from wingmirror import Level; from wingmirror.level import packing, solids;"
        "level = packing.unpack(packing.pack(Level.city(5, 3))); solids.geometry_of(level);"
        "print(packing.pack(level).hex())"
    )
    environment = {**os.environ, "PYTHONHASHSEED": "7"}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert unpack(bytes.fromhex(output)) == Level.city(5, 3) != Level.city(-5, 3)
