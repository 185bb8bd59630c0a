import math
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from wingmirror import Input
from wingmirror.errors import ProtocolError
from wingmirror.vectors import from_heading, rotate
from wingmirror.wire import deltas, messages, nibbles
from wingmirror.wire.baselines import MAX_AGE_TICKS, Baselines, find_row, move_on
from wingmirror.wire.inputs import MAX_INPUTS, InputCodec, unpack
from wingmirror.world.grid import from_grid, put_on_grid, snap, to_grid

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
    for value in map(nibbles.zigzag, numbers):
        start, end = end, nibbles.put(spelt, end, value)
        assert end - start == nibbles.length(value)
    back = nibbles.unzigzag(nibbles.unpack(spelt[: (end + 1) // 2].tobytes()))
    assert back.tolist() == numbers + [0] * (end % 2)


@given(STATES)
def test_the_grid_keeps_every_corner_of_a_car_within_a_centimetre(state):
    back = from_grid(to_grid(np.array([state])))[0]
    corner = (2.2, 0.9, 0.9)
    true, kept = (np.add(s[:3], rotate(s[3:7], corner)) for s in (state, back))
    assert math.dist(true, kept) < 0.01
    assert back[7:] == pytest.approx(state[7:], abs=1 / 64)


@given(STATES)
def test_a_snapped_state_crosses_the_wire_without_loss(state):
    snapped = snap([state])
    assert snapped[0][7:] == (0,) * 6
    assert from_grid(to_grid(np.array(snapped))).tolist() == [list(snapped[0])]


@given(STATES | st.tuples(*[st.floats(width=32)] * 13))
def test_a_kernel_puts_a_state_on_the_grid_as_numpy_does(state):
    motion = np.zeros(12, np.int64)
    with np.errstate(all="ignore"):
        changed = put_on_grid(motion, np.array(state))
        assert motion.tolist() == to_grid(np.array([state]))[0].tolist()
    assert changed == motion.any()


@st.composite
def snapshots(draw):
    """Rows then and now for some ids, and what each of three bodies says of each of them."""
    ids = sorted(draw(st.sets(st.integers(0, 65535), max_size=12)))
    rows = arrays(
        np.int64, (len(ids), WIDTH), elements=st.integers(-(2**30), 2**30), fill=st.just(0)
    )
    fates = st.sampled_from(["whole", "delta", "removed", "left out", "unlisted", "unchanged"])
    told = st.lists(fates, min_size=len(ids), max_size=len(ids))
    return (
        np.array(ids, np.int64),
        draw(rows),
        draw(rows),
        np.array([draw(told) for _ in range(3)], str),
    )


@given(snapshots(), st.integers(1, MAX_AGE_TICKS // 2), st.sampled_from([100, 2**45]))
def test_each_client_decodes_what_was_encoded_for_it(snapshot, intervals, tick):
    ids, then, now, fates = snapshot
    baselines = Baselines(WIDTH)
    baselines.add(tick - 2 * intervals, ids, then)
    for told in fates:
        entries, out = deltas.Entries.room(len(ids), WIDTH), np.zeros(4000, np.uint8)
        places = np.flatnonzero(told != "unchanged").tolist()
        for at, place in enumerate(places):
            fate, entries.ids[at] = told[place], ids[place]
            age = 2 * intervals if fate == "delta" else 0
            expected = np.zeros(WIDTH, np.int64)
            if age:
                stored = baselines.stored
                expected += stored.rows[find_row(stored, tick - age, ids[place])]
                move_on(expected, age)
            if fate == "removed":
                deltas.enter_removal(entries, at)
            else:
                deltas.enter_delta(entries, at, now[place], expected, age)
            entries.listed[at] = fate != "unlisted"
            entries.sent[at] = fate not in ("unlisted", "left out")
        count, size = deltas.encode(entries, len(places), out)
        assert size == (deltas.size_of(entries, len(places)) + 1) // 2
        body = out[:size].tobytes()
        changes = deltas.decode(tick, count, body, baselines, WIDTH)
        sent = (told == "whole") | (told == "delta")
        assert changes.ids.tolist() == ids[sent].tolist()
        assert changes.rows.tolist() == now[sent].tolist()
        assert changes.removed.tolist() == ids[told == "removed"].tolist()
        assert changes.left_out.tolist() == ids[told == "left out"].tolist()


def test_baselines_keep_a_second_of_rows_and_no_more():
    baselines, ids = Baselines(WIDTH), np.arange(50)
    for tick in range(2, 2000, 2):
        rows = np.zeros((50, WIDTH), np.int64)
        rows[:, -1] = tick
        baselines.add(tick, ids, rows)
        age = min(MAX_AGE_TICKS, tick)
        assert (baselines.expected(tick + 2, ids, np.full(50, age))[:, -1] == tick + 2 - age).all()
    with pytest.raises(ProtocolError):
        baselines.expected(2000, ids, np.full(50, 1000))


@given(st.integers(0, 30), st.binary(max_size=60))
def test_any_bytes_decode_as_a_body_or_are_refused(count, body):
    with suppress(ProtocolError):
        changes = deltas.decode(100, count, body, Baselines(WIDTH), WIDTH)
        assert len(changes.ids) + len(changes.removed) + len(changes.left_out) == count


INPUTS = st.builds(
    Input, throttle=st.floats(), steer=st.sampled_from([-1, 0, 1]), handbrake=st.booleans()
)


def unpacked(numbers):
    inputs = np.zeros((MAX_INPUTS, len(CODEC.fields)), np.int64)
    count = unpack(np.array(numbers, np.int64), CODEC.fields, MAX_INPUTS, inputs)
    return None if count < 0 else list(map(tuple, inputs[:count].tolist()))


@given(st.lists(INPUTS, max_size=MAX_INPUTS), st.integers(0, 1000))
def test_any_run_of_inputs_survives_packing(wishes, presses):
    run = [CODEC.to_steps(wish, {"jump": presses, "use": 0, "fire": 0}) for wish in wishes]
    assert unpacked(CODEC.pack(run)) == run
    assert all(-1 <= CODEC.to_input(steps, steps).throttle <= 1 for steps in run)


def test_an_unchanging_input_is_packed_once():
    steps = CODEC.to_steps(Input(throttle=1), dict.fromkeys(CODEC.presses, 0))
    assert CODEC.pack([steps] * 20) == [1, 64, -19]


@pytest.mark.parametrize("numbers", [[1, 65], [1], [-33], [1 << 13, 0], [16, -1]])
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
        return to_grid(np.array([(*place, *from_heading(angle), *velocity, 0, 0, rate)]))

    baselines, ids = Baselines(12), np.array([3])
    baselines.add(100, ids, row(0))
    assert abs(baselines.expected(112, ids, np.array([12])) - row(0.2)).max() <= 2
