"""An effect in words, for pages and reports."""

from ..phrases import code, percent, points
from .estimate import Effect

ASSOCIATION = "This is association, not cause: harder tasks may bring both the problem and the worse ending."


def _conversations(number: float) -> str:
    decimals = 1 if abs(number) < 10 else 0
    return f"{number:,.{decimals}f}".replace("-", "−")


def mean_words(effect: Effect, mean: float) -> str:
    return percent(mean) if effect.is_rate else f"{mean:,.2f}"


def worse_by_words(effect: Effect) -> tuple[str, str]:
    """How much worse, and its interval."""
    worse_by = effect.worse_by
    estimate, low, high = (
        points(bound).removeprefix("+") if effect.is_rate else f"{bound:,.2f}".replace("-", "−")
        for bound in (worse_by.estimate, worse_by.low, worse_by.high)
    )
    return f"{estimate} points" if effect.is_rate else estimate, f"{low} to {high}"


def lost_words(effect: Effect) -> tuple[str, str]:
    """How many conversations were lost, and the interval."""
    lost = effect.lost
    return _conversations(lost.estimate), f"{_conversations(lost.low)} to {_conversations(lost.high)}"


def means_sentence(effect: Effect) -> str:
    with_it, without_it = mean_words(effect, effect.mean), mean_words(effect, effect.other_mean)
    return f"{code(effect.name)} is {with_it} with it, and {without_it} without"
