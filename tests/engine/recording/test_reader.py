"""Files that are cut short, damaged, or made to do harm."""

import os
import struct
import zlib

import msgspec
import numpy as np
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st
from processes import needs_posix
from recordings import SAMPLE, opened

from wingmirror import WingmirrorError
from wingmirror.city.game import CITY
from wingmirror.engine.recording import chunks
from wingmirror.engine.recording.format import MAX_SECOND_BYTES
from wingmirror.engine.recording.playback import Playback
from wingmirror.engine.recording.reader import open_recording
from wingmirror.engine.recording.snapshots import pack_ints, packed_length, unpack_ints

DATA = SAMPLE.read_bytes()
BODIES = chunks.bodies(DATA)
ENDS = [len(chunks.join(BODIES[:count])) for count in range(1, 6)]
SHORT = chunks.join(BODIES[:5])


def altered(index, **changes):
    kind, body = BODIES[index]
    values = msgspec.msgpack.decode(body)
    for name, value in changes.items():
        (values if name in values else values["snapshots"])[name] = value
    return chunks.join(
        [*BODIES[:index], (kind, msgspec.msgpack.encode(values)), *BODIES[index + 1 :]]
    )


def watch(data):
    playback = Playback(opened(data), CITY)
    for seconds in (0, 0.51, 1.5):
        playback.frame(seconds, (0, 0))
        for character in playback.players(seconds):
            playback.motion(seconds, character)
    playback.effects_and_events(0, 2)


def test_a_recording_cut_at_any_byte_opens_up_to_its_last_whole_second():
    for length in range(ENDS[1], ENDS[3] + 20):
        recording = opened(SHORT[:length])
        whole = sum(end <= length for end in ENDS[1:])
        assert (recording.ticks, recording.complete, recording.damage) == (60 * whole, False, None)


def test_zeros_left_by_a_power_cut_are_the_end():
    recording = opened(SHORT + bytes(4096))
    assert (recording.seconds, recording.damage) == (4, None)


def test_any_changed_byte_is_noticed_and_what_comes_before_it_is_kept():
    for at in range(ENDS[2], ENDS[3]):
        recording = opened(SHORT[:at] + bytes([SHORT[at] ^ 16]) + SHORT[at + 1 :])
        assert recording.seconds == 2
        assert recording.damage


def test_a_missing_second_is_noticed():
    recording = opened(SHORT[: ENDS[1]] + SHORT[ENDS[2] :])
    assert (recording.seconds, recording.damage) == (1, "a chunk does not begin where it should")


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"", "is not a recording. Make one"),
        (DATA.replace(b"\r\n", b"\n"), "is not a recording"),
        (chunks.MAGIC + b"\2\0\0\0" + DATA[12:], "of version 2, and this Wingmirror reads"),
        (DATA[:100], "damaged in its header: it is cut short"),
        (SHORT[: ENDS[0]], "holds not one tick"),
        (altered(0, tick_rate=0), "damaged in its header.*tick_rate"),
        (altered(0, snapshot_ticks=7), "do not divide a second"),
        (altered(0, position_step=float("nan")), "position_step"),
        (altered(1, ticks=59), "at 0:00: it has the wrong number of ticks"),
        (altered(1, rows=1 << 20), "at 0:00.*rows"),
        (altered(1, key=None), "a key snapshot is missing"),
        (altered(2, rows=0), "at 0:01: a snapshot does not follow"),
        (altered(2, changes=b"\1"), "wrong length"),
        (altered(2, cells=pack_ints(np.array([10**8], np.int32))), "outside its snapshot"),
        (altered(1, effects=[(0, "crash", 0, 1.0)] * 30_000), "effects"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_line_that_says_what_is_wrong_and_where(data, said):
    with pytest.raises(WingmirrorError, match=said):
        watch(data)


@pytest.mark.parametrize("declared", [True, False])
def test_a_chunk_cannot_expand_past_its_limit(declared):
    bomb = zstandard.ZstdCompressor(write_content_size=declared).compress(
        bytes(MAX_SECOND_BYTES + 1)
    )
    head = struct.pack("<cII", b"S", len(bomb), zlib.crc32(bomb))
    seal = struct.pack("<I", zlib.crc32(head + struct.pack("<Q", ENDS[0])))
    with pytest.raises(WingmirrorError, match="does not declare a size within"):
        opened(SHORT[: ENDS[0]] + head + seal + bomb)


@needs_posix
def test_only_a_file_is_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, said in (("pipe", "not a file"), ("", "not a file"), ("gone", "No such file")):
        with pytest.raises(WingmirrorError, match=said):
            open_recording(tmp_path / name)


@settings(max_examples=60)
@given(st.integers(0, 2**32))
def test_snapshots_of_nonsense_are_drawn_without_error(seed):
    random, stored = np.random.default_rng(seed), msgspec.msgpack.decode(BODIES[1][1])["snapshots"]
    size = packed_length(stored["key"])
    key = random.integers(-2, 8, size) * random.choice([1, 1, 1, 2**28], size)
    watch(altered(1, key=pack_ints(key.astype(np.int32))))


@given(st.lists(st.integers(-(2**31), 2**31 - 1)))
def test_any_numbers_survive_packing(numbers):
    packed = pack_ints(np.array(numbers, np.int32))
    assert unpack_ints(packed, len(numbers)).tolist() == numbers
