"""Compare how two groups of conversations ended. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import fmean
from typing import NamedTuple

from ..statistics import Z_95, Interval
from .model import GoodDirection

FEWEST_CONVERSATIONS = 5  # scored ones, on each side


class Endings(NamedTuple):
    """The scores of a sample of conversations, one for each."""

    values: Sequence[float]
    sampled_share: float = 1.0  # of all such conversations


@dataclass(frozen=True)
class Range:
    """An estimate with its 95% interval."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Effect:
    """How the conversations with a problem ended by one score, against others that used the tool. An association."""

    name: str
    good: GoodDirection
    is_rate: bool  # every value was 0 or 1
    conversations: int  # the scored ones with the problem that were compared
    other_conversations: int
    mean: float
    other_mean: float
    worse_by: Range  # in the score's own unit; negative if they ended better
    lost: Range  # scored conversations, counting one that goes from the best ending to the worst as one
    sampled: bool  # `lost` was scaled up from a sample

    @property
    def ends_worse(self) -> bool:
        return self.worse_by.low > 0


def _padded_mean(values: Sequence[float], lowest: float, highest: float) -> tuple[float, float]:
    """The mean and its variance, with one made-up conversation at each end of the scale.

    For a rate this is Agresti and Caffo's adjustment. It keeps a few equal values from looking certain.
    """
    padded = [*values, lowest, highest]
    mean = fmean(padded)
    return mean, fmean((value - mean) ** 2 for value in padded) / len(padded)


def _shortfall(affected: Sequence[float], others: Sequence[float], lowest: float, highest: float) -> Interval:
    """How far the mean of `affected` lies below that of `others`."""
    affected_mean, affected_variance = _padded_mean(affected, lowest, highest)
    other_mean, other_variance = _padded_mean(others, lowest, highest)
    centre = other_mean - affected_mean
    reach = Z_95 * sqrt(affected_variance + other_variance)
    estimate = fmean(others) - fmean(affected)
    width = highest - lowest
    return Interval(estimate, max(-width, min(estimate, centre - reach)), min(width, max(estimate, centre + reach)))


def compare_endings(name: str, good: GoodDirection, affected: Endings, others: Endings) -> Effect | None:
    """None if either side has too few conversations."""
    if min(len(affected.values), len(others.values)) < FEWEST_CONVERSATIONS:
        return None
    seen = {*affected.values, *others.values}
    lowest, highest = min(seen), max(seen)
    if lowest >= 0 and highest <= 1:
        lowest, highest = 0.0, 1.0
    if good == "higher":
        worse_by = _shortfall(affected.values, others.values, lowest, highest)
    else:
        worse_by = _shortfall(others.values, affected.values, lowest, highest)
    conversations_per_unit = len(affected.values) / affected.sampled_share / (highest - lowest or 1)
    return Effect(
        name=name,
        good=good,
        is_rate=seen <= {0, 1},
        conversations=len(affected.values),
        other_conversations=len(others.values),
        mean=fmean(affected.values),
        other_mean=fmean(others.values),
        worse_by=Range(*worse_by),
        lost=Range(*(bound * conversations_per_unit for bound in worse_by)),
        sampled=affected.sampled_share < 1,
    )


def surest_loss(effects: Sequence[Effect]) -> Effect | None:
    """The effect that loses most conversations at the low end of its interval, if any clearly loses some."""
    return max((effect for effect in effects if effect.ends_worse), key=lambda effect: effect.lost.low, default=None)


def loss_rank(effects: Sequence[Effect]) -> float:
    """Higher is worse. Without a clear loss it is 0, so a stable sort keeps the rest in their order."""
    surest = surest_loss(effects)
    return surest.lost.low if surest else 0.0
