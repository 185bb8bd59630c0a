"""The rule by which the client and the server both work out the prediction set."""

from math import inf

import numpy as np
import pytest

from wingmirror.engine import reach
from wingmirror.engine.sim import prediction_set


@pytest.mark.parametrize(("speed", "expected"), [(0, [1]), (1, [1, 2, 3, 4])])
def test_a_row_is_taken_whole_only_while_it_is_being_shoved(speed, expected):
    row = np.array([(x, 0, 0, 2, speed * (x == 0)) for x in (0, 4.2, 8.4, 12.6, 16.8, 22)])
    ranks, found = np.array([0, *[inf] * 5]), np.arange(6)
    count = prediction_set.rank_second_hand(row, ranks, found, 1, 0.2)
    assert found[1:count].tolist() == expected


def test_the_best_ranked_are_taken_in_order_and_each_once():
    ranks, among = np.array([0.0, 3, 1, inf, 2]), np.array([1, 2, 3, 4])
    assert [prediction_set.take_best(ranks, among) for _ in among] == [2, 4, 1, -1]


def test_reach_is_two_metres_and_the_travel_of_both_for_numbers_and_arrays():
    assert reach(10.0, 20.0, 0.25) == 9.5
    assert reach(np.array([0.0, 4.0]), np.array([0.0, 4.0]), 0.5).tolist() == [2, 6]
