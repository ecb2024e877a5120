"""A rate and its 95% interval from weighted labels.

Flagged and unflagged calls are estimated apart and then combined. Taken together, twenty unflagged calls without an
error would add no variance, although they stand for most of the traffic.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from math import hypot, sqrt
from typing import NamedTuple

from ..statistics import Z_95, Interval, wilson
from .model import Case, Vote, deciding
from .weights import Weighted

FEWEST_LABELS = 10
FEWEST_EFFECTIVE_LABELS = 5  # ten labels, of which two carry nearly all the weight, are still too few
NEGLIGIBLE_SHARE = 0.02  # so few calls may lack labels; the interval then allows them to be all right or all wrong
_DOUBT = 5  # pairs of calls in one conversation that are taken to have gone wrong together, before any is seen

IsWrong = Callable[[Case, Vote], bool]


@dataclass(frozen=True)
class Rate:
    """A share of calls with its 95% interval."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Estimate:
    rate: Rate | None  # None: too few labels
    labels: int  # items judged correct or wrong
    wrong: int  # those that a reviewer found wrong
    unclear: int
    calls: int  # that the samples stand for


class _Judged(NamedTuple):
    weight: float
    wrong: float  # the share of its reviewers who found it so


class _Side(NamedTuple):
    """The flagged calls, or the others."""

    calls: float = 0
    decidable: float = 0  # calls that a reviewer could judge
    rate: Interval = Interval(0, 0, 1)
    effective_labels: float = 0
    labels: int = 0
    wrong: int = 0
    unclear: int = 0


def _score_interval(rate: float, size: float) -> Interval:
    """Wilson's, whose bound next to one or two events is too tight, so there the Poisson bound takes over."""

    def poisson_bound(events: float) -> float:
        shape = events + 0.5  # Wilson and Hilferty's approximation of the gamma quantile
        return shape * max(0.0, 1 - 1 / (9 * shape) - Z_95 / (3 * sqrt(shape))) ** 3 / size

    _, low, high = wilson(rate * size, size)
    low = min(low, poisson_bound(rate * size)) if rate * size < 4 else low
    high = max(high, 1 - poisson_bound((1 - rate) * size)) if (1 - rate) * size < 4 else high
    return Interval(rate, low, high)


def _effective_size(clusters: Collection[Sequence[_Judged]], rate: float) -> float:
    """How many independent labels of equal weight would say as much."""
    weights = [sum(each.weight for each in cluster) for cluster in clusters]
    wrongs = [sum(each.weight * each.wrong for each in cluster) for cluster in clusters]
    apart = sum(each.weight**2 for cluster in clusters for each in cluster)
    together = sum(weight**2 for weight in weights)
    # How often a call is wrong when another in its conversation is. Always, until the labels show otherwise.
    counts = [(len(cluster), sum(each.wrong > 0 for each in cluster)) for cluster in clusters if len(cluster) > 1]
    likewise = (_DOUBT + sum(k * (k - 1) for _, k in counts)) / (_DOUBT + sum(k * (n - 1) for n, k in counts))
    correlation = max(0.0, likewise - rate) / (1 - rate) if rate < 1 else 1
    # Kish's size is the limit: a small variance may only mean that no heavy item has been wrong yet.
    squares = apart + correlation * (together - apart)
    if 0 < rate < 1:
        residuals = sum((wrong - rate * weight) ** 2 for weight, wrong in zip(weights, wrongs, strict=True))
        squares = max(squares, residuals / (rate * (1 - rate)))
    return sum(weights) ** 2 / squares


def _side(items: Sequence[Weighted], is_wrong: IsWrong) -> _Side:
    calls, labelled = sum(item.drawn for item in items), [item for item in items if item.labelled]
    clusters: dict[Hashable, list[_Judged]] = defaultdict(list)
    for item in labelled:
        votes = deciding(item.case.votes)
        if verdicts := [is_wrong(item.case, vote) for vote in votes if vote.judgement != "unclear"]:
            # Reviewers share an item's weight, so a double label counts once and an open disagreement counts half.
            weight = item.labelled * len(verdicts) / len(votes)
            clusters[item.cluster].append(_Judged(weight, sum(verdicts) / len(verdicts)))
    judged = [each for cluster in clusters.values() for each in cluster]
    if not judged:
        return _Side(calls, calls, unclear=len(labelled))
    decided = sum(each.weight for each in judged)
    rate = sum(each.weight * each.wrong for each in judged) / decided
    size = _effective_size(clusters.values(), rate)
    decidable = calls * decided / sum(item.labelled for item in labelled)
    wrong = sum(each.wrong > 0 for each in judged)
    return _Side(calls, decidable, _score_interval(rate, size), size, len(judged), wrong, len(labelled) - len(judged))


def _mix_variance(items: Sequence[Weighted], effects: Sequence[float]) -> float:
    """What the rate owes to the estimated share of flagged calls. Nothing, where whole strata are asked about."""
    totals: dict[tuple[Hashable, float], dict[Hashable, float]] = defaultdict(lambda: defaultdict(float))
    for item in items:
        uncertain = sqrt(max(0.0, 1 - 1 / item.drawn))
        totals[item.stratum, item.stratum_size][item.cluster] += item.drawn * uncertain * effects[item.case.flagged]
    return sum(
        max(0.0, sum(total**2 for total in clusters.values()) - sum(clusters.values()) ** 2 / size)
        for (_, size), clusters in totals.items()
    )


def _sides(items: Sequence[Weighted], is_wrong: IsWrong) -> list[_Side]:
    return [_side([item for item in items if item.case.flagged == flagged], is_wrong) for flagged in (False, True)]


def _shares(sides: Sequence[_Side], flagged_share: float) -> list[float]:
    """Each side's share of the calls. One that no sample drew from still exists, if the traffic says so."""
    total = sum(side.decidable for side in sides)
    if all(side.calls for side in sides):
        return [side.decidable / total for side in sides]
    missing = flagged_share if sides[0].calls else 1 - flagged_share
    return [1 - missing if side.calls else missing for side in sides]


def _rate(items: Sequence[Weighted], sides: Sequence[_Side], flagged_share: float) -> Rate | None:
    if sum(side.labels for side in sides) < FEWEST_LABELS:
        return None
    parts = list(zip(_shares(sides, flagged_share), sides, strict=True))
    if any(share > NEGLIGIBLE_SHARE and not side.labels for share, side in parts):
        return None
    if sum(share**2 / side.effective_labels for share, side in parts if side.labels) > 1 / FEWEST_EFFECTIVE_LABELS:
        return None
    rate = sum(share * side.rate.estimate for share, side in parts)
    total = sum(side.calls for side in sides)
    mix = Z_95 * sqrt(_mix_variance(items, [(side.rate.estimate - rate) / total for side in sides]))
    # Each side's own margins, added as independent errors are.
    down = hypot(mix, *(share * (side.rate.estimate - side.rate.low) for share, side in parts))
    up = hypot(mix, *(share * (side.rate.high - side.rate.estimate) for share, side in parts))
    return Rate(rate, max(0.0, rate - down), min(1.0, rate + up))


def _with_counts(rate: Rate | None, sides: Sequence[_Side]) -> Estimate:
    labels, wrong, unclear, calls = (
        round(sum(getattr(side, name) for side in sides)) for name in ("labels", "wrong", "unclear", "calls")
    )
    return Estimate(rate, labels, wrong, unclear, calls)


def judged_wrong(_case: Case, vote: Vote) -> bool:
    return vote.judgement == "wrong"


def estimate(items: Sequence[Weighted], flagged_share: float, is_wrong: IsWrong = judged_wrong) -> Estimate:
    """The share of wrong calls among those that a reviewer could judge. `flagged_share` is that of all the traffic."""
    sides = _sides(items, is_wrong)
    return _with_counts(_rate(items, sides, flagged_share), sides)


def precision(items: Sequence[Weighted]) -> Estimate:
    """The share of flagged calls that are wrong."""
    return estimate([item for item in items if item.case.flagged], flagged_share=1)


def _least_share(part: float, part_margin: float, rest: float, rest_margin: float) -> float:
    """The smallest part / (part + rest) that the two margins together allow."""
    low, high = 0.0, part / (part + rest)
    for _ in range(30):
        share = (low + high) / 2
        allowed = (1 - share) * part - share * rest <= hypot((1 - share) * part_margin, share * rest_margin)
        low, high = (low, share) if allowed else (share, high)
    return low


def recall(items: Sequence[Weighted], flagged_share: float) -> Estimate:
    """The share of wrong calls that were flagged."""
    sides = _sides(items, judged_wrong)
    if _rate(items, sides, flagged_share) is None or sum(side.wrong for side in sides) < FEWEST_EFFECTIVE_LABELS:
        return _with_counts(None, sides)
    missed, caught = (
        Interval(*(share * bound for bound in side.rate))
        for share, side in zip(_shares(sides, flagged_share), sides, strict=True)
    )
    rate = Rate(
        caught.estimate / (caught.estimate + missed.estimate),
        _least_share(caught.estimate, caught.estimate - caught.low, missed.estimate, missed.high - missed.estimate),
        1 - _least_share(missed.estimate, missed.estimate - missed.low, caught.estimate, caught.high - caught.estimate),
    )
    return _with_counts(rate, sides)
