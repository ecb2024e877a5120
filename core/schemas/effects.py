"""Whether a new version did better than the one before it."""

from dataclasses import dataclass
from typing import Literal

from ..phrases import percent
from ..statistics import difference, wilson
from .model import Figures

Judgement = Literal["better", "worse", "too early to tell"]

FEWEST_COMPARED_CALLS = 20


@dataclass(frozen=True)
class Comparison:
    """A rate before and after. `low` and `high` bound the change with 95% confidence."""

    before: float
    after: float
    low: float
    high: float
    verdict: Judgement


@dataclass(frozen=True)
class Effect:
    before: Figures
    after: Figures
    rejected: Comparison
    silent: Comparison
    harmed: Comparison  # silent mistakes, and errors that the model did not recover from
    verdict: Judgement
    summary: str


def compare(before: int, before_calls: int, after: int, after_calls: int) -> Comparison:
    old, new = wilson(before, before_calls), wilson(after, after_calls)
    change = difference(old, new)
    verdict: Judgement = "too early to tell"
    if min(before_calls, after_calls) >= FEWEST_COMPARED_CALLS and not change.low <= 0 <= change.high:
        verdict = "better" if change.high < 0 else "worse"
    return Comparison(old.estimate, new.estimate, change.low, change.high, verdict)


def effect_of(before: Figures, after: Figures) -> Effect:
    """Harm decides. Where it has not clearly moved, the other rates do, unless they pull both ways."""
    rejected, silent, harmed = (
        compare(getattr(before, measure), before.calls, getattr(after, measure), after.calls)
        for measure in ("rejected", "silent", "harmed")
    )
    clear = [rate for rate in (rejected, silent) if rate.verdict != "too early to tell"]
    is_settled = harmed.verdict != "too early to tell" or len({rate.verdict for rate in clear}) != 1
    verdict = harmed.verdict if is_settled else clear[0].verdict
    return Effect(before, after, rejected, silent, harmed, verdict, _summary(before, after, rejected, silent, harmed))


def _moved(rate: Comparison) -> str:
    return f"{'fell' if rate.verdict == 'better' else 'rose'} from {percent(rate.before)} to {percent(rate.after)}"


def _summary(before: Figures, after: Figures, rejected: Comparison, silent: Comparison, harmed: Comparison) -> str:
    if min(before.calls, after.calls) < FEWEST_COMPARED_CALLS:
        return f"A verdict needs {FEWEST_COMPARED_CALLS} calls on each side, not {before.calls:,} and {after.calls:,}."
    rates = {"silent mistakes": silent, "rejected calls": rejected}
    moves = [f"{name} {_moved(rate)}" for name, rate in rates.items() if rate.verdict != "too early to tell"]
    if not moves and harmed.verdict != "too early to tell":
        moves = [f"calls that ended badly {_moved(harmed)}"]
    if not moves:
        return "No rate has moved by more than chance would explain."
    text = f"{', and '.join(moves).capitalize()}."
    judged = after.recovered + after.unrecovered
    if rejected.verdict == "worse" and judged:
        text += f" The model recovered from {percent(after.recovered / judged)} of those."
        if silent.verdict == "better" and after.recovered > after.unrecovered:
            text = f"It traded silent mistakes for errors that the model recovers from. {text}"
    return text
