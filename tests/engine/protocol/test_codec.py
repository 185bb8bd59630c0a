import math
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from wingmirror import Input
from wingmirror.engine.protocol import delta_compression, delta_decoding, messages
from wingmirror.engine.protocol.baselines import (
    MAX_AGE_TICKS,
    Baselines,
    drift,
    extrapolate,
    find_row,
)
from wingmirror.engine.protocol.inputs import MAX_INPUTS, InputCodec, unpack
from wingmirror.engine.sim.quantisation import (
    MOTION_COLUMNS,
    dequantise,
    dequantise_into,
    quantise,
    quantise_into,
    snap,
)
from wingmirror.errors import ProtocolError
from wingmirror.vectors import from_heading, rotate

WIDTH = 27
CODEC = InputCodec(Input)


def floats(limit):
    return st.floats(-limit, limit)


QUATERNIONS = (
    st.tuples(*[floats(1)] * 4)
    .filter(lambda q: math.hypot(*q) > 0.1)
    .map(lambda q: tuple(part / math.hypot(*q) for part in q))
)
STATES = st.builds(
    lambda position, q, motion: position + q + motion,
    st.tuples(*[floats(8000)] * 3),
    QUATERNIONS,
    st.tuples(*[floats(200)] * 6),
)


@given(st.lists(st.integers(-(2**52), 2**52), min_size=1))
def test_numbers_survive_as_nibbles(numbers):
    spelt, end = np.zeros(9 * len(numbers), np.uint8), 0
    for value in map(delta_compression.zigzag, numbers):
        start, end = end, delta_compression.write_varint(spelt, end, value)
        assert end - start == delta_compression.varint_nibbles(value)
    back = np.empty(end + 1, np.int64)
    count = delta_decoding.read_varints(spelt[: (end + 1) // 2], back)
    assert list(map(delta_decoding.unzigzag, back[:count])) == numbers + [0] * (end % 2)


@given(STATES)
def test_quantisation_keeps_every_corner_of_a_car_within_a_centimetre(state):
    back = dequantise(quantise(np.array([state])))[0]
    corner = (2.2, 0.9, 0.9)
    true, kept = (np.add(s[:3], rotate(s[3:7], corner)) for s in (state, back))
    assert math.dist(true, kept) < 0.01
    assert back[7:] == pytest.approx(state[7:], abs=1 / 64)


@given(STATES)
def test_a_snapped_state_crosses_the_wire_without_loss(state):
    snapped = snap([state])
    assert snapped[0][7:] == (0,) * 6
    assert dequantise(quantise(np.array(snapped))).tolist() == [list(snapped[0])]


@given(STATES | st.tuples(*[st.floats(width=32)] * 13))
def test_a_kernel_quantises_a_state_as_numpy_does(state):
    motion = np.zeros(12, np.int64)
    with np.errstate(all="ignore"):
        changed = quantise_into(motion, np.array(state))
        assert motion.tolist() == quantise(np.array([state]))[0].tolist()
    assert changed == motion.any()


@given(STATES)
def test_a_kernel_dequantises_a_row_as_numpy_does(state):
    motion, back = quantise(np.array([state])), np.empty(13)
    dequantise_into(back, motion[0])
    assert back.tolist() == dequantise(motion)[0].tolist()


def extrapolated(baselines, tick, number, age):
    stored = baselines.stored
    expected = np.zeros(stored.rows.shape[1], np.int64)
    if age:
        expected += stored.rows[find_row(stored, tick - age, number)]
        extrapolate(expected, age)
    return expected


def written(tick, baselines, news):
    """The count and the body for some of (id, fate, age, row)."""
    entries, out = (
        delta_compression.Entries.allocate(len(news), WIDTH),
        np.full(4000, 255, np.uint8),
    )
    for at, (number, fate, age, row) in enumerate(news):
        entries.ids[at] = number
        delta_compression.set_delta(
            entries, at, row, extrapolated(baselines, tick, number, age), age
        )
        if fate == "removed":
            delta_compression.set_removal(entries, at)
        entries.listed[at] = fate != "unlisted"
        entries.sent[at] = fate in ("delta", "removed")
    count, size = delta_compression.encode(entries, len(news), out)
    assert size == (delta_compression.body_nibbles(entries, len(news)) + 1) // 2
    return count, out[:size].tobytes()


def row_of(**columns):
    row = np.zeros(WIDTH, np.int64)
    for name, value in columns.items():
        row[(*MOTION_COLUMNS, "first_field").index(name)] = value
    return row


ROWS = arrays(np.int64, WIDTH, elements=st.integers(-(2**30), 2**30), fill=st.just(0))
CORNERING = st.builds(
    row_of, **dict.fromkeys(("x", "y", "rz", "vx", "vy", "wz", "rx", "ry"), st.integers(-9, 9))
)
FATES = st.sampled_from(["delta", "delta", "delta", "removed", "left out", "unlisted"])
AGES = st.sampled_from([0, 10, MAX_AGE_TICKS]) | st.sampled_from(range(0, MAX_AGE_TICKS, 2))


@given(
    st.dictionaries(
        st.integers(0, 20) | st.integers(0, 65535),
        st.tuples(FATES, AGES, ROWS, ROWS | CORNERING),
        max_size=12,
    ),
    st.sampled_from([100, 2**45]),
)
def test_a_client_decodes_what_was_encoded_for_it(told, tick):
    ids, baselines, news = sorted(told), Baselines(WIDTH), []
    then = np.array([told[number][2] for number in ids]).reshape(-1, WIDTH)
    for age in range(MAX_AGE_TICKS, 0, -2):
        baselines.add(tick - age, np.array(ids, np.int64), then + age)
    for number in ids:
        fate, age, _, change = told[number]
        news.append((number, fate, age, extrapolated(baselines, tick, number, age) + change))
    changes = delta_decoding.decode(tick, *written(tick, baselines, news), baselines, WIDTH)
    assert changes.rows.tolist() == [row.tolist() for _, fate, _, row in news if fate == "delta"]
    found = {"delta": changes.ids, "removed": changes.removed, "left out": changes.left_out}
    for fate, numbers in found.items():
        assert numbers.tolist() == [number for number in ids if told[number][0] == fate]


def at_rest(ids):
    """Baselines for tick 100, of every age."""
    baselines = Baselines(WIDTH)
    for tick in range(0, 100, 2):
        baselines.add(tick, np.array(ids), np.zeros((len(ids), WIDTH), np.int64))
    return baselines


def test_a_body_is_spelt_as_the_protocol_says():
    news = [
        (1, "delta", 10, row_of(x=-1, ry=4)),
        (2, "removed", 0, row_of()),
        (3, "delta", 10, row_of(x=1, rz=10, vx=3, wz=3)),
        (6, "left out", 10, row_of(x=1)),
        (7, "delta", 0, row_of(z=1, first_field=-2)),
    ]
    heads, codes, ages, differences = "700812", "1a50a8c1", "50", "075512"
    count, body = written(100, at_rest([1, 3, 6]), news)
    assert (count, body) == (5, bytes.fromhex("0001 81" + heads + codes + ages + differences))


@pytest.mark.parametrize("count", [1, 256, 300])
def test_a_cornering_body_takes_three_nibbles_beside_its_differences(count):
    row, baselines = row_of(rx=1, ry=1), at_rest(range(count))
    _, body = written(100, baselines, [(number, "delta", 10, row) for number in range(count)])
    assert len(body) == 2 + (count * (3 + 2) + 2) // 2
    assert (delta_decoding.decode(100, count, body, baselines, WIDTH).rows == row).all()


def test_no_news_takes_no_bytes():
    assert written(100, at_rest([1]), [(1, "unlisted", 10, row_of(x=1))]) == (0, b"")


def test_a_pose_that_follows_from_an_even_change_of_speed_is_the_drift():
    # In a fifth of a second from rest, with a heading at which the mean gain holds.
    before, after = (
        quantise(
            np.array(
                [
                    (
                        2.5 * t * t,
                        -5 * t * t,
                        0,
                        *from_heading(1.86 + t * t),
                        5 * t,
                        -10 * t,
                        0,
                        0,
                        0,
                        2 * t,
                    )
                ]
            )
        )[0]
        for t in (0, 0.2)
    )
    change = after - before
    assert abs(change[:3]).min() > 10
    assert abs(change[:3] - [drift(change[3 + axis], 12, axis) for axis in range(3)]).max() <= 1


@pytest.mark.parametrize(
    ("count", "body", "why"),
    [
        (1, "", "shorter"),
        (2, "0000 00", "shorter"),
        (1, "0000 22", "shorter"),
        (1, "0000 12", "bytes of masks"),
        (1, "0001 00 02", "bytes of masks"),
        (1, "ffff 00 10", "bytes of masks"),
        (0, "0001 00", "bytes of masks"),
        (1, "0001 07 10", "length"),
        (1, "0000 02 00", "length"),
        (1, "0000 09", "cut short"),
        (1, "0000 88 88 88 12", "out of range"),
        (1, "0000 22 84", "out of range"),
        (1, "0000 22 50", "never stored"),
    ],
)
def test_a_malformed_body_is_refused(count, body, why):
    with pytest.raises(ProtocolError, match=why):
        delta_decoding.decode(100, count, bytes.fromhex(body), at_rest([1]), WIDTH)


def test_baselines_keep_a_second_of_rows_and_no_more():
    baselines, ids = Baselines(WIDTH), np.arange(50)
    for tick in range(2, 2000, 2):
        rows = np.zeros((50, WIDTH), np.int64)
        rows[:, -1] = tick
        baselines.add(tick, ids, rows)
        age = min(MAX_AGE_TICKS, tick)
        for number in (0, 17, 49):
            assert extrapolated(baselines, tick + 2, number, age)[-1] == tick + 2 - age
    with pytest.raises(LookupError):
        extrapolated(baselines, 2000, 17, 1000)


LEADS = st.sampled_from([b"", b"\0\0", b"\0\1", b"\0\2"])


@given(st.integers(0, 3) | st.integers(0, 30), LEADS, st.binary(max_size=60))
def test_any_bytes_decode_as_a_body_or_are_refused(count, lead, rest):
    with suppress(ProtocolError):
        changes = delta_decoding.decode(100, count, lead + rest, Baselines(WIDTH), WIDTH)
        assert len(changes.ids) + len(changes.removed) + len(changes.left_out) == count


INPUTS = st.builds(
    Input, throttle=st.floats(), steer=st.sampled_from([-1, 0, 1]), handbrake=st.booleans()
)


def unpacked(numbers):
    inputs = np.zeros((MAX_INPUTS, len(CODEC.fields)), np.int64)
    count = unpack(np.array(numbers, np.int64), CODEC.fields, MAX_INPUTS, inputs)
    return None if count < 0 else list(map(tuple, inputs[:count].tolist()))


@given(st.lists(INPUTS, max_size=MAX_INPUTS), st.integers(0, 1000))
def test_any_run_of_inputs_survives_packing(values, presses):
    run = [CODEC.to_steps(value, {"jump": presses, "use": 0, "fire": 0}) for value in values]
    assert unpacked(CODEC.pack(run)) == run
    assert all(-1 <= CODEC.to_input(steps, steps).throttle <= 1 for steps in run)


def test_an_unchanging_input_is_packed_once():
    steps = CODEC.to_steps(Input(throttle=1), dict.fromkeys(CODEC.presses, 0))
    assert CODEC.pack([steps] * 20) == [1, 64, -19]


@pytest.mark.parametrize("numbers", [[1, 65], [1], [-MAX_INPUTS - 1], [1 << 14, 0], [16, -1]])
def test_inputs_that_are_out_of_range_or_cut_short_are_refused(numbers):
    assert unpacked(numbers) is None


def test_a_stream_message_is_taken_only_when_it_is_whole():
    data = messages.framed(messages.Goodbye("so long"))
    stream = bytearray(data[:-1])
    assert messages.take_message(stream, 100) is None
    stream += data[-1:] + data[:2]
    assert messages.take_message(stream, 100) == messages.Goodbye("so long")
    assert stream == data[:2]


def test_an_overlong_message_is_refused_before_it_arrives():
    with pytest.raises(ProtocolError, match="longer"):
        messages.take_message(bytearray(b"\xff\xff\xff\xff"), 100)


@pytest.mark.parametrize("heading", [0.0, 1.0, -2.5])
def test_a_steady_turn_is_expected_to_within_a_few_steps(heading):
    def row(seconds):
        angle, radius, rate = heading + 0.75 * seconds, 12, 0.75
        place = (radius * math.sin(angle), -radius * math.cos(angle), 0)
        velocity = (radius * rate * math.cos(angle), radius * rate * math.sin(angle), 0)
        return quantise(np.array([(*place, *from_heading(angle), *velocity, 0, 0, rate)]))

    baselines, ids = Baselines(12), np.array([3])
    baselines.add(100, ids, row(0))
    assert abs(extrapolated(baselines, 112, 3, 12) - row(0.2)).max() <= 2
