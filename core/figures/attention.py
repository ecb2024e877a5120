"""What needs attention: problems that have just got worse, then the worst standing ones."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from typing import Literal

from msgspec.structs import replace
from sqlalchemy import Connection

from ..calls.listing import list_calls
from ..calls.rollup_tables import call_counts, error_counts
from ..calls.tally import tally
from ..filters import Filter, floor_time
from ..model import UNKNOWN_TOOL
from ..periods import Axis
from ..statistics import difference, wilson
from .changes import Change, changes_of
from .counts import (
    HANDFUL,
    Fault,
    ToolCounts,
    calls_by_service,
    counts_by_tool,
    faults_of,
    suspects_of,
    totals_of,
    weight,
)
from .retries import pairs_of

Kind = Literal["invalid", "error", "unknown_tool", "replaced", "suspect"]

_MOST_RISES = 3
_MOST_RISES_CHECKED = 6
_SAMPLE = 100  # failures read to tell a looping conversation from a rise
_MOST_FOR_A_TOOL = 2
_SURE = 3.3  # standard deviations: among a thousand steady parameters, about one seems to rise by chance


@dataclass
class Finding:
    kind: Kind
    service: str
    tool: str
    calls: int
    tool_calls: int
    parameter: str | None = None
    rule: str | None = None
    replacement: str | None = None
    since: datetime | None = None  # set for a rise; the counts are then those since this time
    rate_before: float | None = None
    change: Change | None = None  # the release or schema version that the rise followed

    @property
    def key(self) -> tuple[str | None, ...]:
        return self.kind, self.service, self.tool, self.parameter, self.rule, self.replacement


def _failures(tools: Sequence[ToolCounts], faults: Sequence[Fault]) -> Iterator[Finding]:
    for fault in faults:
        yield Finding("invalid", fault.service, fault.tool, fault.calls, fault.tool_calls, fault.parameter, fault.rule)
    service_calls = calls_by_service(totals_of(tools))
    for tool in tools:
        if tool.error:
            yield Finding("error", tool.service, tool.tool, tool.error, tool.calls)
        if tool.unknown_tool:
            yield Finding("unknown_tool", tool.service, tool.tool, tool.unknown_tool, service_calls[tool.service])


def _recent_start(axis: Axis) -> datetime:
    length = axis.end - axis.start
    if length <= timedelta(hours=12):
        return max(axis.start, floor_time(axis.end - length / 4, 300))
    return floor_time(axis.end - timedelta(hours=3 if length <= timedelta(days=10) else 24), 3600)


def _clumping(connection: Connection, where: Filter, finding: Finding) -> float:
    """How many of these failures make one piece of evidence, when those of one trace in one minute come together."""
    own = replace(where, service=finding.service, tool=finding.tool, parameter=finding.parameter, rule=finding.rule)
    calls = list_calls(connection, replace(own, outcome=finding.kind), limit=_SAMPLE).calls
    sizes = Counter((call.trace_id, floor_time(call.time, 60)) for call in calls).values()
    return sum(size * size for size in sizes) / len(calls) if calls else 1


def _excess(whole: Finding, calls: int, tool_calls: int, clumping: float = 1) -> float:
    """By how many calls, at least, the last part of the period is worse than the rest; 0 if it is not clearly so."""
    before = wilson((whole.calls - calls) / clumping, (whole.tool_calls - tool_calls) / clumping, _SURE)
    after = wilson(calls / clumping, tool_calls / clumping, _SURE)
    doubled = calls / clumping >= HANDFUL and after.estimate >= 2 * before.estimate
    return max(0, difference(before, after).low * tool_calls) if doubled else 0


def _rise(
    connection: Connection, where: Filter, whole: Finding, recent: Finding, since: datetime, lead: timedelta
) -> Finding:
    """The rise, counted from the tool's latest change where that divides the period more sharply."""
    own = replace(where, service=whole.service, tool=whole.tool)
    calls, tool_calls, cause = recent.calls, recent.tool_calls, None
    changes = [] if whole.kind == "unknown_tool" else changes_of(connection, replace(own, start=since - lead))
    if changes and (where.start is None or changes[-1].time > where.start):
        after = replace(own, start=changes[-1].time)
        counts = tally(connection, call_counts, after, measures=["calls", "error"])[0]
        hits = counts["error"]
        if whole.kind == "invalid":
            hits = tally(connection, error_counts, replace(after, parameter=whole.parameter, rule=whole.rule))[0][
                "calls"
            ]
        if _excess(whole, hits, counts["calls"]) >= 0.9 * _excess(whole, calls, tool_calls):
            calls, tool_calls, cause, since = hits, counts["calls"], changes[-1], changes[-1].time
    rate_before = max(0, whole.calls - calls) / max(1, whole.tool_calls - tool_calls)
    return Finding(
        whole.kind,
        whole.service,
        whole.tool,
        calls,
        tool_calls,
        whole.parameter,
        whole.rule,
        None,
        since,
        rate_before,
        cause,
    )


def needs_attention(
    connection: Connection, where: Filter, axis: Axis, tools: Sequence[ToolCounts], faults: Sequence[Fault], limit: int
) -> list[Finding]:
    """`tools` and `faults` are those of `where`, which every caller has already."""
    standing = {finding.key: finding for finding in _failures(tools, faults)}

    since = _recent_start(axis)
    lately = replace(where, start=since)
    recent_tools = counts_by_tool(connection, lately)
    recent_faults = faults_of(connection, lately, totals_of(recent_tools))
    rising = [
        (excess, whole, recent)
        for recent in _failures(recent_tools, recent_faults)
        if (whole := standing.get(recent.key)) and (excess := _excess(whole, recent.calls, recent.tool_calls))
    ]
    rising.sort(key=lambda rise: -rise[0])
    lead = 4 * (axis.end - since)
    borne_out = (
        _rise(connection, where, whole, recent, since, lead)
        for _, whole, recent in rising[:_MOST_RISES_CHECKED]
        if _excess(whole, recent.calls, recent.tool_calls, _clumping(connection, lately, recent))
    )
    chosen = list(islice(borne_out, _MOST_RISES))
    for rise in chosen:
        del standing[rise.key]

    totals = totals_of(tools)
    others = list(standing.values())
    for suspect in suspects_of(connection, where, totals):
        others.append(
            Finding("suspect", suspect.service, suspect.tool, suspect.calls, suspect.tool_calls, suspect.parameter)
        )
    for pair in pairs_of(connection, where, totals):
        if not pair.expected and pair.tool != UNKNOWN_TOOL:
            others.append(
                Finding("replaced", pair.service, pair.tool, pair.calls, pair.tool_calls, replacement=pair.replacement)
            )
    for finding in sorted(others, key=lambda finding: weight(finding.calls, finding.tool_calls), reverse=True):
        if len(chosen) >= limit:
            break
        if sum((one.service, one.tool) == (finding.service, finding.tool) for one in chosen) < _MOST_FOR_A_TOOL:
            chosen.append(finding)
    return chosen[:limit]
