"""What fuzzing levels has found."""

import json
import tracemalloc

import msgspec
import pytest
import zstandard

from fuzz import levels
from wingmirror import Level, WingmirrorError
from wingmirror.lab import Match
from wingmirror.level import Terrain, Wall, packing

FLAT = msgspec.to_builtins(Level.flat(10))
LONG_WALKS = {"footways": [{"points": [[1, 1]] * 5000}] * 320}


def peak_bytes_to_refuse(read, data):
    tracemalloc.start()
    try:
        with pytest.raises(WingmirrorError):
            read(data)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_frame_is_never_expanded_past_the_limit_whatever_size_it_declares():
    bombs = levels.bombs()
    assert len(set(bombs)) == 3
    for bomb in bombs:
        assert peak_bytes_to_refuse(packing.unpack, bomb) < 1_000_000


@pytest.mark.parametrize("part", [LONG_WALKS, {"version": [[]] * 1_000_000}])
def test_a_tiny_packed_level_cannot_become_many_times_its_declared_size(part):
    plain = msgspec.msgpack.encode(FLAT | part)
    assert peak_bytes_to_refuse(packing.unpack, zstandard.compress(plain)) < 2 * len(plain)


def test_a_file_of_too_many_points_is_refused_before_they_are_built(tmp_path):
    path = tmp_path / "level.json"
    path.write_text(json.dumps(FLAT | LONG_WALKS, separators=(",", ":")))
    assert peak_bytes_to_refuse(Level.load, path) < 5 * path.stat().st_size


def test_a_wall_too_thin_for_its_length_to_have_a_hull_is_still_solid():
    cliff = Terrain((-50.0, -50.0), 50.0, ((0.0, 0.0, -1000.0),) * 3)
    wall = Wall(((-49.0, 49.0), (49.0, 49.0)), height=2.0, thickness=0.5)
    world = Match(Level("Cliff", cliff, walls=(wall,))).world
    assert world.static_distance((25, 45, -499), (0, 1, 0), 10) == pytest.approx(3.75, abs=0.01)
