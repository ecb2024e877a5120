"""Intervals for rates, which stay honest with few calls and with rates near 0 or 1."""

from math import hypot, sqrt
from typing import NamedTuple

Z_95 = 1.959964


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


def wilson(hits: float, total: float, z: float = Z_95) -> Interval:
    """A rate with its Wilson score interval. `total` may be an effective sample size; with none, anything is possible.

    Rank by `low`, so that a ratio from a handful of calls does not come first.
    """
    if total <= 0:
        return Interval(0.0, 0.0, 1.0)
    rate = min(1.0, max(0.0, hits / total))
    pull = z * z / total
    centre = (rate + pull / 2) / (1 + pull)
    reach = z * sqrt((rate * (1 - rate) + pull / 4) / total) / (1 + pull)
    return Interval(rate, 0.0 if rate == 0 else centre - reach, 1.0 if rate == 1 else centre + reach)


def difference(before: Interval, after: Interval) -> Interval:
    """`after` less `before`, for independent rates, by Newcombe's method. It is a real change if it excludes 0."""
    change = after.estimate - before.estimate
    down = hypot(after.estimate - after.low, before.high - before.estimate)
    up = hypot(after.high - after.estimate, before.estimate - before.low)
    return Interval(change, change - down, change + up)
