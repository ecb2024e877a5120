import random

import pytest

from toolwatch.core.statistics import difference, wilson


@pytest.mark.parametrize(
    ("hits", "total", "low", "high"),
    [(81, 263, 0.2553, 0.3662), (0, 20, 0, 0.1611), (1, 29, 0.0061, 0.1718), (29, 29, 0.8830, 1), (0, 0, 0, 1)],
)
def test_wilson_interval(hits, total, low, high):
    assert wilson(hits, total)[1:] == pytest.approx((low, high), abs=1e-4)


def test_difference_of_two_rates():
    assert difference(wilson(48, 80), wilson(56, 70)) == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)


def test_the_interval_of_a_difference_covers_the_truth_with_rare_errors():
    chance = random.Random(1)

    def observed(rate, calls):
        return wilson(sum(chance.random() < rate for _ in range(calls)), calls)

    intervals = [difference(observed(0.02, 150), observed(0.06, 60)) for _ in range(1000)]
    assert 930 <= sum(interval.low <= 0.04 <= interval.high for interval in intervals) <= 990
