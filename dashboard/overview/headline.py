"""The six headline tiles, and outcomes over time."""

from collections.abc import Sequence
from typing import NamedTuple

from dash import html

from ...core.figures.changes import Change
from ...core.figures.counts import Bucket, Counts
from ...core.periods import Axis
from ...core.phrases import points
from ...core.statistics import difference, wilson
from ..components import (
    COLOURS,
    LABELS,
    Mark,
    Series,
    card,
    count,
    percent,
    plural,
    shown,
    sparkline,
    tabs,
    tile,
    tiles,
    time_chart,
)
from ..shell.view import Children, View

_STEADY_CALLS = 100
_DASHES = ("solid", "dot", "solid", "solid", "dash")  # lines cross, so neighbouring hues need a second difference


class Problem(NamedTuple):
    title: str
    filter: dict[str, object]  # what finds its calls
    about: str


PROBLEMS = {
    "invalid": Problem("Invalid", {"outcome": "invalid"}, "The arguments were rejected, or break the schema"),
    "accepted": Problem("Invalid but accepted", {"accepted": True}, "The tool ran although its arguments were invalid"),
    "error": Problem("Other errors", {"outcome": "error"}, "The tool failed for a reason other than its arguments"),
    "replaced": Problem(
        "Wrong-tool retries", {"replaced": True}, "The model gave up on this tool and called a similar one"
    ),
    "suspect": Problem(
        "Suspect values", {"suspect": True}, "The call ran with a value that the user may not have meant"
    ),
}


def _rate_change(measure: str, now: Counts, before: Counts | None) -> Children:
    if before is None or not before.calls or not now.calls:
        return None
    change = difference(wilson(getattr(before, measure), before.calls), wilson(getattr(now, measure), now.calls))
    # Only a change that chance does not explain gets a colour.
    tone = "worse" if change.low > 0 else "better" if change.high < 0 else "faint"
    was = f"{percent(getattr(before, measure) / before.calls)} in the previous period"
    text = f"{points(change.estimate)} pt" if abs(change.estimate) >= 0.0005 else "no change"
    return html.Span(text, className=tone, title=was)


def _volume_change(now: Counts, before: Counts | None) -> Children:
    if before is None or not before.calls:
        return "None in the period before" if before else None
    change = f"{now.calls / before.calls - 1:+,.0%}".replace("-", "−")
    return html.Span(f"{change} on the period before", title=f"{before.calls:,} in the previous period")


def _rate_trend(buckets: Sequence[Bucket], measure: str) -> list[float]:
    """Each bucket's rate, pooled with those before it until a single call cannot draw a spike."""
    rates = []
    for end in range(1, len(buckets) + 1):
        hits = calls = 0
        for bucket in reversed(buckets[:end]):
            hits, calls = hits + getattr(bucket, measure), calls + bucket.calls
            if calls >= _STEADY_CALLS:
                break
        rates.append(hits / max(calls, _STEADY_CALLS))
    first = next((index for index, bucket in enumerate(buckets) if bucket.calls), 0)
    return [rates[max(index, first)] for index in range(len(rates))]  # the first calls are no rise


def headline_tiles(view: View, now: Counts, before: Counts | None, buckets: Sequence[Bucket]) -> Children:
    volume = sparkline([bucket.calls for bucket in buckets[:-1]], COLOURS["neutral"])  # the last is still filling
    return tiles(
        tile("Calls", count(now.calls), _volume_change(now, before), volume, to=view.calls()),
        *(
            tile(
                problem.title,
                percent(getattr(now, measure) / max(1, now.calls)),
                [
                    html.Span(plural(getattr(now, measure), "call"), title=problem.about),
                    _rate_change(measure, now, before),
                ],
                sparkline(_rate_trend(buckets, measure), COLOURS[measure], least_top=0.05),
                meaning=measure,
                to=view.calls(**problem.filter),
            )
            for measure, problem in PROBLEMS.items()
        ),
    )


def change_words(change: Change) -> str:
    if change.release is None:
        return "it went back to an earlier schema" if change.version_restored else "its schema changed"
    release = f"{'the return to ' if change.release_restored else ''}release {shown(change.release, 40)}"
    return release + (" changed its schema" if change.version else "")


def schema_words(change: Change) -> str | None:
    return change.version and ("earlier schema" if change.version_restored else "new schema")


def marks_of(changes: Sequence[Change]) -> list[Mark]:
    def mark(change: Change) -> Mark:
        if change.release_restored:
            return Mark(change.time, f"back to {change.release}")
        return Mark(change.time, ", ".join(filter(None, [change.release, schema_words(change)])))

    return [mark(change) for change in {change.time: change for change in changes}.values()]


def outcomes_card(
    view: View, axis: Axis, buckets: Sequence[Bucket], changes: Sequence[Change], height: int = 260
) -> Children:
    def hits(measure: str) -> list[int]:
        return [getattr(bucket, measure) for bucket in buckets]

    as_rates = view.query.get("outcomes") == "rates"
    if as_rates:
        series = [
            Series(LABELS[measure], COLOURS[measure], hits(measure), view.calls(**problem.filter), hits("calls"), dash)
            for (measure, problem), dash in zip(PROBLEMS.items(), _DASHES, strict=True)
        ]
    else:  # failures stand on the axis, where their heights can be compared
        series = [
            Series(LABELS[outcome], COLOURS[outcome], hits(outcome), view.calls(outcome=outcome))
            for outcome in ("invalid", "error", "unknown_tool", "unknown", "ok")
        ]
    series = [one for one in series if any(one.hits)] or series[:1]
    switch = tabs(
        {"Calls": view.here(outcomes=None), "Rates": view.here(outcomes="rates")}, "Rates" if as_rates else "Calls"
    )
    chart = time_chart(view, "outcomes", axis, series, lines=as_rates, marks=marks_of(changes), height=height)
    return card("Outcomes over time", chart, about="Drag to zoom. Click for the calls.", actions=switch)
