"""Counts without the problems whose issues are muted or dismissed.

A call can have several problems, and rollups do not say which go together. So a tool with a quiet problem is given the
sum of its other problems, up to its true count. That can count a call twice, but never hides one.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any, get_args

from sqlalchemy import ColumnElement, Connection, and_

from ...calls.conditions import conditions
from ...calls.rollup_tables import call_counts, error_counts, flag_counts
from ...calls.tally import tally
from ...figures.model import FAILED_OUTCOMES
from ...figures.problems import Problem, ProblemKey
from ...filters import Filter
from ...model import Failure
from ..rules import Location

Rows = list[dict[str, Any]]

_FAILURE_MEASURES = {failure: f"failure_{failure}" for failure in get_args(Failure)}


def _with_tool(by: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(["service", "tool", *by]))


def _group_of(row: dict[str, Any], by: Sequence[str]) -> tuple[Any, ...]:
    return row.get("bucket"), *(row[name] for name in by)


class QuietProblems:
    """Its rows are those of `tally`, and are also split by service and tool."""

    def __init__(self, connection: Connection, keys: Sequence[ProblemKey]) -> None:
        self._connection = connection
        self._keys = set(keys)

    def has(self, service: str, tool: str, kind: str, parameter: str | None = None, rule: str | None = None) -> bool:
        return ProblemKey(service, tool, kind, parameter, rule, None) in self._keys

    def at(self, location: Location) -> list[ProblemKey]:
        return [key for key in self._keys if (key.service, key.tool) == (location.service, location.tool)]

    def call_conditions(self, location: Location) -> list[ColumnElement[bool]]:
        """What a call must meet to have none of the tool's quiet problems."""
        problems = [Problem(**key._asdict(), calls=0, tool_calls=0) for key in self.at(location)]
        filters = [problem.calls_within(Filter()) for problem in problems if problem.kind != "replaced"]
        return [and_(*conditions(where)).is_not(True) for where in filters]

    def error_rows(self, where: Filter, by: Sequence[str], step: int | None = None) -> Rows:
        """`calls` by parameter and rule."""
        by = _with_tool([*by, "parameter", "rule"])
        rows = tally(self._connection, error_counts, where, by=by, step=step, measures=["calls"])
        return [
            row for row in rows if not self.has(row["service"], row["tool"], "invalid", row["parameter"], row["rule"])
        ]

    def outcome_rows(self, where: Filter, by: Sequence[str], step: int | None = None) -> Rows:
        """`calls`, and those of each failed outcome."""
        by = _with_tool(by)
        measures = ["calls", *FAILED_OUTCOMES, *(_FAILURE_MEASURES.values() if self._keys else ())]
        rows = tally(self._connection, call_counts, where, by=by, step=step, measures=measures)
        if not self._keys:
            return rows
        with_quiet_invalid = {(key.service, key.tool) for key in self._keys if key.kind == "invalid"}
        other_invalid = Counter[tuple[Any, ...]]()
        for row in self.error_rows(where, by, step) if with_quiet_invalid else ():
            other_invalid[_group_of(row, by)] += row["calls"]
        for row in rows:
            service, tool = row["service"], row["tool"]
            if (service, tool) in with_quiet_invalid:
                row["invalid"] = min(row["invalid"], other_invalid[_group_of(row, by)])
            if self.has(service, tool, "unknown_tool"):
                row["unknown_tool"] = 0
            for failure, measure in _FAILURE_MEASURES.items():
                if self.has(service, tool, "error", rule=failure):
                    row["error"] -= row[measure]
        return rows

    def flag_rows(self, where: Filter, by: Sequence[str], step: int | None = None) -> Rows:
        """`calls` by kind of flag."""
        by = _with_tool([*by, "kind"])
        measures = ["calls", "calls_of_kind"]
        groups: dict[tuple[Any, ...], dict[str, Any]] = {}
        for row in tally(self._connection, flag_counts, where, by=[*by, "parameter"], step=step, measures=measures):
            group = groups.setdefault(_group_of(row, by), {**row, "calls": 0, "calls_of_kind": 0})
            group["calls_of_kind"] += row["calls_of_kind"]
            if not self.has(row["service"], row["tool"], row["kind"], row["parameter"]):
                group["calls"] += row["calls"]
        return [{**group, "calls": min(group["calls"], group["calls_of_kind"])} for group in groups.values()]
