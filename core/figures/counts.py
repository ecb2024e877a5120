"""How calls ended: in all, over time, and for each tool, model, parameter and rule."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from math import sqrt
from typing import Any, Literal

from msgspec.structs import replace
from sqlalchemy import Connection

from ..calls.rollup_tables import Rollup, call_counts, error_counts, flag_counts
from ..calls.tally import counting_of, tally
from ..filters import EARLIEST, Filter
from ..model import UNKNOWN_TOOL
from ..periods import Axis, coarser
from ..statistics import wilson

HANDFUL = 10
Dimension = Literal["service", "environment", "model", "release", "version"]
Tool = tuple[str, str]  # service and name: two services' tools of one name are different tools


@dataclass(kw_only=True)
class Counts:
    """The five outcomes add up to `calls`. `accepted` is part of `invalid`; `replaced` and `suspect` cut across."""

    calls: int = 0
    ok: int = 0
    invalid: int = 0
    unknown_tool: int = 0
    error: int = 0
    unknown: int = 0
    accepted: int = 0
    replaced: int = 0
    suspect: int = 0

    @property
    def problems(self) -> int:
        """A call can have more than one, so this ranks and is never shown."""
        return min(self.calls, self.invalid + self.unknown_tool + self.error + self.replaced + self.suspect)


MEASURES = tuple(field.name for field in fields(Counts))


@dataclass
class Bucket(Counts):
    bucket: datetime


@dataclass
class ToolCounts(Counts):
    service: str
    tool: str


@dataclass
class Group(Counts):
    name: str


@dataclass
class Fault:
    """The calls in which one parameter broke one rule."""

    service: str
    tool: str
    parameter: str
    rule: str
    calls: int
    accepted: int
    fixed: int
    gave_up: int
    looped: int
    tool_calls: int


@dataclass
class Suspect:
    """The calls in which one parameter's value is suspect."""

    service: str
    tool: str
    parameter: str
    calls: int
    tool_calls: int


def weight(hits: int, total: int) -> tuple[int, float]:
    """Ranks by how sure and how common a problem is. Less than a handful comes last, by its count alone."""
    return min(hits, HANDFUL), wilson(hits, total).low * sqrt(hits)


def summed(rows: Iterable[Mapping[str, Any]]) -> dict[str, int]:
    rows = list(rows)
    return {measure: sum(row[measure] for row in rows) for measure in MEASURES}


def total_counts(connection: Connection, where: Filter) -> Counts:
    return Counts(**tally(connection, call_counts, where, measures=MEASURES)[0])


def previous_counts(connection: Connection, where: Filter, now: datetime) -> Counts | None:
    """For the period of the same length just before, if the filter has a start."""
    if where.start is None:
        return None
    start = max(EARLIEST, where.start - ((where.end or max(now, where.start)) - where.start))
    return total_counts(connection, replace(where, start=start, end=where.start))


def counts_over_time(connection: Connection, where: Filter, axis: Axis) -> list[Bucket]:
    found = {row["bucket"]: row for row in tally(connection, call_counts, where, step=axis.step, measures=MEASURES)}
    return [Bucket(**found.get(bucket, {"bucket": bucket})) for bucket in axis.buckets]


def totals_of(tools: Iterable[ToolCounts]) -> dict[Tool, int]:
    return {(tool.service, tool.tool): tool.calls for tool in tools}


def calls_by_service(totals: Mapping[Tool, int]) -> Counter[str]:
    """What calls of unknown tools are measured against, since every one of those fails."""
    services = Counter[str]()
    for (service, _), calls in totals.items():
        services[service] += calls
    return services


def counts_by_tool(connection: Connection, where: Filter) -> list[ToolCounts]:
    """The worst first."""
    rows = tally(connection, call_counts, where, by=["service", "tool"], measures=MEASURES)
    tools = [ToolCounts(**row) for row in rows]
    services = calls_by_service(totals_of(tools))

    def rank(tool: ToolCounts) -> tuple[tuple[int, float], int]:
        return weight(tool.problems, services[tool.service] if tool.tool == UNKNOWN_TOOL else tool.calls), tool.calls

    return sorted(tools, key=rank, reverse=True)


def counts_by(connection: Connection, where: Filter, dimension: Dimension) -> list[Group]:
    """The busiest first."""
    rows = tally(connection, call_counts, where, by=[dimension], measures=MEASURES)
    return sorted((Group(row.pop(dimension), **row) for row in rows), key=lambda group: -group.calls)


def calls_by_tool(connection: Connection, where: Filter, tools: Collection[str] | None = None) -> dict[Tool, int]:
    rows = tally(connection, call_counts, where, by=["service", "tool"], measures=["calls"], tools=tools)
    return {(row["service"], row["tool"]): row["calls"] for row in rows}


def ranked_rows(
    connection: Connection, rollup: Rollup, where: Filter, by: list[str], totals: Mapping[Tool, int]
) -> list[dict[str, Any]]:
    """A rollup's rows for each tool and `by`, with the tool's own calls as `tool_calls`, the worst first."""
    rows = tally(connection, rollup, where, by=["service", "tool", *by])
    for row in rows:  # calls may have arrived since the totals were read
        row["tool_calls"] = max(row["calls"], totals.get((row["service"], row["tool"]), 0))
    services = calls_by_service(totals)

    def rank(row: dict[str, Any]) -> tuple[int, float]:
        return weight(row["calls"], services[row["service"]] if row["tool"] == UNKNOWN_TOOL else row["tool_calls"])

    return sorted(rows, key=rank, reverse=True)


def faults_of(connection: Connection, where: Filter, totals: Mapping[Tool, int]) -> list[Fault]:
    return [Fault(**row) for row in ranked_rows(connection, error_counts, where, ["parameter", "rule"], totals)]


def suspects_of(connection: Connection, where: Filter, totals: Mapping[Tool, int]) -> list[Suspect]:
    rows = ranked_rows(connection, flag_counts, where, ["parameter"], totals)
    return [
        Suspect(row["service"], row["tool"], row["parameter"], row["calls_of_parameter"], row["tool_calls"])
        for row in rows
        if row["parameter"]
    ]


def trends(
    connection: Connection,
    rollup: Rollup,
    where: Filter,
    axis: Axis,
    by: list[str],
    measures: list[str],
    tools: Collection[str],
) -> dict[tuple[str, ...], list[int]]:
    """For each service, tool and `by`, the measures added together in each bucket."""
    places = {bucket: index for index, bucket in enumerate(axis.buckets)}
    names = ["service", "tool", *by]
    found: dict[tuple[str, ...], list[int]] = defaultdict(lambda: [0] * len(places))
    for row in tally(connection, rollup, where, by=names, step=axis.step, measures=measures, tools=tools):
        if row["bucket"] in places:
            found[tuple(row[name] for name in names)][places[row["bucket"]]] = sum(row[one] for one in measures)
    return dict(found)


def failure_trends(
    connection: Connection, where: Filter, axis: Axis, tools: Collection[str]
) -> dict[tuple[str, ...], list[int]]:
    return trends(connection, call_counts, where, coarser(axis), [], ["invalid", "error", "unknown_tool"], tools)


def matching_over_time(connection: Connection, where: Filter, axis: Axis) -> list[int] | None:
    """How many calls match in each bucket, or None where only reading them all would tell."""
    rollup, measure, counted, exact, _ = counting_of(where)
    if not exact:
        return None
    rows = tally(connection, rollup, counted, step=axis.step, measures=[measure])
    found = {row["bucket"]: row[measure] for row in rows}
    return [found.get(bucket, 0) for bucket in axis.buckets]
