"""The store, with no file behind it."""

import copy
import json
from dataclasses import dataclass

import numpy as np
import pytest

from wingmirror import WingmirrorError
from wingmirror.engine import Store


@dataclass(frozen=True)
class Lap:
    seconds: float
    splits: tuple[float, ...] = ()


def written(store):
    return {key: data and json.loads(data) for (_, key), data in store.take_changes().items()}


def test_a_table_is_a_dict_over_what_was_saved_and_hands_over_only_what_changed():
    store = Store({"t": {"b": b"2", "c": b"[3]", "d": b"4"}})
    table = store.table("t")
    table["a"] = (1, np.float32(0.5))
    table["b"] += 1
    del table["d"]
    assert list(table.items()) == [("a", [1, 0.5]), ("b", 3), ("c", [3])]
    assert written(store) == {"a": [1, 0.5], "b": 3, "d": None}
    assert (written(store), "d" in table, len(table), table.get("d")) == ({}, False, 3, None)


@pytest.mark.parametrize(
    "change",
    [
        "v['wins']['ann'] += 1",
        "v['laps'].append([5])",
        "v['laps'] += [7]",
        "v['laps'] *= 2",
        "v['laps'].insert(-1, 9)",
        "v['laps'].sort()",
        "v['laps'].pop()",
        "del v['wins']['ann']",
        "v.setdefault('new', []).append(1)",
        "v.update(more={}); take(); v['more']['x'] = 1",
        "v['laps'][:1] = [[1]]; take(); v['laps'][0].clear()",
    ],
)
def test_a_change_inside_a_value_is_saved_even_long_after_it_was_read(change):
    plain = {"wins": {"ann": 1}, "laps": [3, 1]}
    store = Store({"t": {"v": json.dumps(plain).encode()}})
    live = store.table("t")["v"]
    assert written(store) == {}
    exec(change, {"v": plain, "take": int})
    exec(change, {"v": live, "take": store.take_changes})
    assert written(store) == {"v": plain}


def test_a_copy_of_a_value_is_plain_and_has_nothing_to_do_with_the_store():
    store = Store({"t": {"v": b'{"a": [1]}'}})
    copy.deepcopy(store.table("t")["v"])["a"].append(object())
    assert written(store) == {}


def test_what_json_cannot_hold_is_refused_where_it_is_put_and_changes_nothing():
    store, loop = Store({"t": {"v": b"[]"}}), []
    loop.append(loop)
    table = store.table("t")
    for bad in (float("nan"), 2**70, {1: 2}, {1}, b"x", "\ud800", [object()], loop):
        with pytest.raises(WingmirrorError, match="store"):
            table["v"] = bad
        with pytest.raises(WingmirrorError, match="store"):
            table["v"].append(bad)
    for key in (1, "a\0", "k" * 1001):
        with pytest.raises(WingmirrorError, match="cannot be a key"):
            table[key] = 1
    assert (dict(table), written(store)) == ({"v": []}, {})


def test_a_typed_table_checks_both_ways_and_skips_a_value_that_is_no_different():
    store = Store({"laps": {"old": b'{"seconds": 61}', "bad": b'{"seconds": "soon"}'}})
    laps = store.table("laps", Lap)
    assert laps["old"] == Lap(61)
    laps["old"], laps["new"] = Lap(61), Lap(5, (2, 3))
    assert written(store) == {"new": {"seconds": 5, "splits": [2, 3]}}
    with pytest.raises(WingmirrorError, match="'bad' of the table 'laps' cannot be read"):
        laps["bad"]
    with pytest.raises(WingmirrorError, match="matches its annotations"):
        laps["new"] = Lap(float("nan"))
    with pytest.raises(WingmirrorError, match="other arguments"):
        store.table("laps")
    with pytest.raises(WingmirrorError, match="frozen"):
        store.table("lists", list)


def test_what_was_read_is_enough_to_give_the_same_answers_again_and_is_no_more():
    def look(store):
        table = store.table("t")
        return table["a"], "b" in table, "z" in table, list(store.table("u"))

    saved = {"t": {"a": b"1", "b": b"2", "c": b"3"}, "u": {"k": b"4"}, "mine": {"m": b"5"}}
    store, again = Store(saved), Store()
    answers = look(store)
    assert store.table("mine", recorded=False)["m"] == 5
    reads = store.take_reads()
    assert reads == [("t", "a", b"1"), ("t", "b", b""), ("u", "k", b"")]
    again.supply(reads)
    assert look(again) == answers
