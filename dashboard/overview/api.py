"""The figures of the overview, the tools and the retries."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from msgspec.structs import replace
from sqlalchemy import Connection

from ...core.calls.extent import axis_for
from ...core.errors import UserError
from ...core.figures import counts as figures
from ...core.figures.attention import Finding, needs_attention
from ...core.figures.counts import Bucket, Counts, Dimension, Fault, Group, Suspect, ToolCounts
from ...core.figures.retries import Pair, pairs_of
from ...core.filters import Filter
from ...core.periods import Axis, axis_of
from ..web.context import current
from ..web.routes import FIGURE_FIELDS, FigureFilter, Where, download, filter_of
from .attention import sentence_of

router = APIRouter(tags=["figures"])

_MOST_BUCKETS = 2000

Step = Annotated[
    int | None, Query(ge=300, le=10**8, multiple_of=300, description="Seconds; by default, as in the charts.")
]
TableFormat = Annotated[Literal["json", "csv"], Query(alias="format")]


@dataclass
class Summary:
    """`previous` covers as long a period just before, and is null without a `start` or a `range`."""

    start: datetime | None
    end: datetime | None
    counts: Counts
    previous: Counts | None


@dataclass
class Matching:
    bucket: datetime
    calls: int


@dataclass(kw_only=True)
class Attention(Finding):
    sentence: str


def _table(name: str, kind: type, rows: Sequence[Any], form: str, where: Filter) -> Any:
    if form == "json":
        return rows
    own = list(kind.__annotations__)  # names first, then the counts
    columns = own + [field.name for field in fields(kind) if field.name not in own]
    return download(name, map(vars, rows), "csv", where, columns)


def _axis(connection: Connection, where: Filter, step: int | None) -> Axis:
    axis = axis_for(connection, where)
    if step and (axis.end - axis.start).total_seconds() / step > _MOST_BUCKETS:
        raise UserError(f"step is too short for this period: there can be at most {_MOST_BUCKETS:,} buckets")
    return axis_of(axis.start, axis.end, step)


@router.get("/summary")
def summary(where: FigureFilter) -> Summary:
    """The headline counts."""
    with current().engine.connect() as connection:
        before = figures.previous_counts(connection, where, datetime.now(UTC))
        return Summary(where.start, where.end, figures.total_counts(connection, where), before)


@router.get("/timeseries")
def timeseries(where: FigureFilter, step: Step = None, form: TableFormat = "json") -> list[Bucket]:
    """The same counts in each bucket of the period."""
    with current().engine.connect() as connection:
        rows = figures.counts_over_time(connection, where, _axis(connection, where, step))
    return _table("timeseries", Bucket, rows, form, where)


@router.get("/histogram")
def histogram(where: Where, step: Step = None) -> list[Matching]:
    """Matching calls in each bucket: of one outcome, one `parameter` and `rule`, one `replacement`, and so on."""
    with current().engine.connect() as connection:
        axis = _axis(connection, where, step)
        counts = figures.matching_over_time(connection, where, axis)
    if counts is None:
        raise UserError("calls are not counted by this combination of filters; /calls lists them")
    return [Matching(bucket, calls) for bucket, calls in zip(axis.buckets, counts, strict=True)]


@router.get("/attention")
def attention(where: FigureFilter, limit: Annotated[int, Query(ge=1, le=100)] = 10) -> list[Attention]:
    """What has just got worse, then the worst standing problems."""
    with current().engine.connect() as connection:
        tools = figures.counts_by_tool(connection, where)
        faults = figures.faults_of(connection, where, figures.totals_of(tools))
        findings = needs_attention(connection, where, axis_for(connection, where), tools, faults, limit)
    return [Attention(**vars(finding), sentence=sentence_of(finding, UTC)) for finding in findings]


@router.get("/tools")
def tools(where: FigureFilter, form: TableFormat = "json") -> list[ToolCounts]:
    """The counts of each service's tools, the worst first."""
    with current().engine.connect() as connection:
        rows = figures.counts_by_tool(connection, where)
    return _table("tools", ToolCounts, rows, form, where)


@router.get("/breakdown")
def breakdown(where: FigureFilter, by: Dimension, form: TableFormat = "json") -> list[Group]:
    """The counts of each service, environment, model, release or schema version, the busiest first."""
    with current().engine.connect() as connection:
        rows = figures.counts_by(connection, where, by)
    return _table("breakdown", Group, rows, form, where)


@router.get("/errors")
def errors(
    where: Annotated[Filter, filter_of(*FIGURE_FIELDS, "parameter", "rule")], form: TableFormat = "json"
) -> list[Fault]:
    """Validation errors by tool, parameter and rule, the worst first."""
    with current().engine.connect() as connection:
        totals = figures.calls_by_tool(connection, replace(where, parameter=None, rule=None))
        rows = figures.faults_of(connection, where, totals)
    return _table("errors", Fault, rows, form, where)


@router.get("/suspects")
def suspects(where: FigureFilter, form: TableFormat = "json") -> list[Suspect]:
    """Suspect values by tool and parameter, the worst first."""
    with current().engine.connect() as connection:
        rows = figures.suspects_of(connection, where, figures.calls_by_tool(connection, where))
    return _table("suspects", Suspect, rows, form, where)


@router.get("/retries")
def retries(
    where: Annotated[Filter, filter_of(*FIGURE_FIELDS, "replacement")], form: TableFormat = "json"
) -> list[Pair]:
    """Confused pairs of tools, the worst first. The page leaves out those that are `expected`."""
    with current().engine.connect() as connection:
        rows = pairs_of(connection, where, figures.calls_by_tool(connection, replace(where, replacement=None)))
    return _table("retries", Pair, rows, form, where)
