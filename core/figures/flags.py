"""Flagged calls, counted by kind and by parameter. A call counts once in each."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection

from ..calls.rollup_tables import call_counts, flag_counts
from ..calls.tally import tally
from ..checks.check import FlagKind
from ..checks.registry import flag_kinds
from ..filters import Filter
from .model import ToolKey, rank


@dataclass
class SuspectParameter:
    """The calls with a flag of any kind on one parameter."""

    service: str
    tool: str
    parameter: str
    calls: int
    tool_calls: int


def flag_kind(name: str) -> FlagKind:
    """The kind of a stored flag. Its check may have been removed since the call was analysed."""
    retired = FlagKind(
        name,
        "model",
        name.replace("_", " ").capitalize(),
        "The check that raised this flag no longer exists.",
        "Run `toolwatch reanalyse` to check these calls again.",
    )
    return flag_kinds().get(name, retired)


def flag_kinds_by_tool(connection: Connection, where: Filter) -> dict[ToolKey, Counter[str]]:
    """For each tool that has flags, its calls with each kind."""
    found: dict[ToolKey, Counter[str]] = defaultdict(Counter)
    for row in tally(connection, flag_counts, where, by=["service", "tool", "kind"], measures=["calls_of_kind"]):
        found[ToolKey(row["service"], row["tool"])][row["kind"]] = row["calls_of_kind"]
    return dict(found)


def corrections_by_tool(connection: Connection, where: Filter) -> Counter[ToolKey]:
    """Each tool's flagged calls and retries that no longer count. Figures that were kept are stale once it changes."""
    rows = tally(connection, call_counts, where, by=ToolKey._fields, measures=["flags_rejected", "retries_rejected"])
    return Counter(
        {ToolKey(row["service"], row["tool"]): row["flags_rejected"] + row["retries_rejected"] for row in rows}
    )


def suspect_parameters(connection: Connection, where: Filter, bases: Mapping[ToolKey, int]) -> list[SuspectParameter]:
    """The worst first."""
    found = []
    by = ["service", "tool", "parameter"]
    for row in tally(connection, flag_counts, where, by=by, measures=["calls_of_parameter"]):
        key, calls = ToolKey(row["service"], row["tool"]), row["calls_of_parameter"]
        if row["parameter"]:
            found.append(SuspectParameter(*key, row["parameter"], calls, max(calls, bases.get(key, 0))))
    return sorted(found, key=lambda suspect: rank(suspect.calls, suspect.tool_calls), reverse=True)
