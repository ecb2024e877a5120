"""The judge against reviewers' labels."""

from math import inf
from random import Random
from statistics import fmean

import pytest

from tests.judge.simulation import simulate
from toolwatch.core.judge.calibration import DEFAULT_THRESHOLD, Labelled, accuracy, threshold_from
from toolwatch.core.statistics import wilson

RUNS = 100
LEAST_COVERAGE = 0.95 - 2 * (0.95 * 0.05 / RUNS) ** 0.5  # 95%, less the error of so few runs


def labels(wrong, right, confidence):
    return [Labelled(1, confidence)] * wrong + [Labelled(0, confidence)] * right


def test_equal_weights_give_wilsons_intervals():
    found = accuracy(labels(15, 5, 0.9) + labels(10, 70, 0.5))
    assert [*found] == [pytest.approx(wilson(*share)) for share in ((15, 20), (15, 25), (5, 75))]
    assert accuracy([]) == (None, None, None)


def test_weighted_intervals_cover_the_truth_where_flagged_calls_are_drawn_more_often():
    random, covered = Random(0), []
    for _ in range(200):  # a tenth of the calls is flagged, and 60% of those and 5% of the others are wrong
        flagged = [Labelled(random.random() < 0.6, 1, weight=1) for _ in range(100)]
        others = [Labelled(random.random() < 0.05, 0, weight=9) for _ in range(100)]
        recall = accuracy(flagged + others).recall
        covered.append(recall.low <= 0.06 / (0.06 + 0.045) <= recall.high)
    assert fmean(covered) >= 0.92


@pytest.mark.parametrize(
    ("labelled", "threshold"),
    [
        ([], DEFAULT_THRESHOLD),
        (labels(1, 2, 0.8), DEFAULT_THRESHOLD),
        (labels(3, 0, 0.6), DEFAULT_THRESHOLD),
        (labels(30, 1, 0.7) + labels(3, 9, 0.6), 0.7),
        (labels(2, 30, 0.85) + labels(20, 2, 0.95), 0.9),
        (labels(2, 30, 1), inf),
    ],
)
def test_the_threshold_moves_only_on_clear_evidence(labelled, threshold):
    assert threshold_from(labelled) == threshold


@pytest.mark.parametrize("judge", ["good", "biased", "random"])
def test_the_rate_is_covered_and_its_interval_is_no_wider_whatever_the_judge(judge):
    found = simulate(judge, 300, RUNS)
    assert found.coverage >= LEAST_COVERAGE
    assert abs(found.bias) < 0.005
    assert found.width <= found.plain_width


def test_a_good_judge_gives_the_same_interval_with_a_quarter_fewer_labels():
    assert simulate("good", 300, RUNS).width <= simulate("good", 400, RUNS // 4).plain_width
