"""Gather one week's report."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace
from sqlalchemy import Connection, Engine

from ..calls.rollup_tables import call_counts
from ..calls.tally import tally
from ..checks.lint import Problem
from ..filters import Filter
from ..model import UNKNOWN_TOOL, Definition
from ..phrases import joined, percent, plural
from ..review.store import review_results
from ..schemas.findings import findings_in
from ..schemas.history import current_definitions, current_of, steps_of, successions, versions_of
from ..schemas.inspection import sampled, unsampled
from ..schemas.model import Counts, Figures, Finding, ToolKey, Version
from ..schemas.overview import lint_tools
from ..schemas.store.versions import MEASURES, counts_by_version
from ..settings import Settings
from . import rankings
from .model import Coverage, LocalDay, Report, ReviewedTool, SchemaChange
from .week import Week

LOOK_BACK_WEEKS = 4  # for schema changes and reviewers' labels, both of which take weeks to show
_MOST_SAMPLED_TOOLS = 25  # the ones with most failures; the others' findings come from counts alone
_MOST_SCHEMA_CHANGES = 8


class _Period(NamedTuple):
    where: Filter
    versions: dict[ToolKey, list[Version]]  # as of its end
    definitions: dict[ToolKey, Definition]
    problems: dict[ToolKey, list[Problem]]
    by_version: dict[ToolKey, dict[str, Counts]]
    by_tool: dict[ToolKey, Counts]
    total: Counts  # with the calls to unknown tools


def _period(connection: Connection, settings: Settings, week: Week, service: str | None) -> _Period:
    where = Filter(start=week.start, end=week.end, service=service)
    versions = versions_of(connection, replace(where, start=None))
    definitions = current_definitions(connection, versions)
    by_version = counts_by_version(connection, where)
    by_tool, total = {key: Counts() for key in by_version}, Counts()
    for key, parts in by_version.items():
        for part in parts.values():
            by_tool[key].add(part)
            total.add(part)
    known = {key: counts for key, counts in by_tool.items() if key.tool != UNKNOWN_TOOL}
    problems = lint_tools(definitions, None, settings.lint_ignore)
    return _Period(where, versions, definitions, problems, by_version, known, total)


def _findings(connection: Connection, period: _Period) -> dict[ToolKey, list[Finding]]:
    """For the version that was current when the week ended: the others have been changed already."""
    traffic = {}
    for key in period.by_tool:
        version = current_of(period.versions[key]).id
        if counts := period.by_version[key].get(version):
            traffic[key] = version, unsampled(key, period.definitions.get(key), counts)

    def trouble(key: ToolKey) -> tuple[int, int]:
        figures = traffic[key][1].figures
        return figures.invalid + figures.suspect + figures.other_errors, figures.calls

    for key in sorted(traffic, key=trouble, reverse=True)[:_MOST_SAMPLED_TOOLS]:
        version, counted_only = traffic[key]
        where = replace(period.where, service=key.service, tool=key.tool, version=version)
        traffic[key] = version, sampled(connection, where, counted_only)
    return {key: findings_in(own) for key, (_, own) in traffic.items()}


def _schema_changes(
    connection: Connection, week: Week, versions: Mapping[ToolKey, list[Version]]
) -> list[SchemaChange]:
    """Each tool's latest change, for the busiest tools."""
    since = week.shifted(1 - LOOK_BACK_WEEKS).start - timedelta(days=1)
    latest = {
        key: (old, new)
        for key, found in versions.items()
        for old, new in successions(found)
        if old.calls and new.first_day and new.first_day > since
    }
    busiest = sorted(latest, key=lambda key: -latest[key][1].calls)[:_MOST_SCHEMA_CHANGES]
    changes = [SchemaChange(*key, steps_of(connection, key, [latest[key]], week.end)[0]) for key in busiest]
    return sorted(changes, key=lambda change: change.step.day, reverse=True)


def _reviewed(connection: Connection, week: Week, service: str | None) -> list[ReviewedTool]:
    where = Filter(start=week.shifted(1 - LOOK_BACK_WEEKS).start, end=week.end, service=service)
    tools = [one for one in review_results(connection, where).tools if one.wrong.labels]
    return [
        ReviewedTool(one.tool, one.wrong, {own.parameter: own.wrong for own in one.parameters if own.wrong.wrong})
        for one in tools[: rankings.LONGEST_LIST]
    ]


def _days(connection: Connection, week: Week, service: str | None) -> list[LocalDay]:
    def figures(day: int) -> Figures:
        where = Filter(start=week.midnight(day), end=week.midnight(day + 1), service=service)
        return Figures.of(tally(connection, call_counts, where, measures=MEASURES)[0])

    return [LocalDay(week.monday + timedelta(days=day), figures(day)) for day in range(-7, 7)]


def _coverage(week: Week, days: list[LocalDay], had_calls_before: bool, now: datetime) -> tuple[Coverage, str]:
    busy = [day.day for day in days[7:] if day.figures.calls]
    if not busy:
        return "empty", "This week has not begun." if now < week.start else "No tool calls were recorded in this week."
    notes = []
    if now < week.end:
        notes.append(f"it is not over, and the figures end on {now.astimezone(week.zone):%A at %H:%M}")
    if not had_calls_before and busy[0] > week.monday:
        notes.append(f"the first calls were recorded on {busy[0]:%A}")
    # A day without calls is a gap only where the same day of the week before had some.
    gaps = [
        f"{day.day:%A}"
        for at, (before, day) in enumerate(zip(days[:7], days[7:], strict=True))
        if before.figures.calls >= 10 and not day.figures.calls and week.midnight(at + 1) <= now
    ]
    if gaps:
        notes.append(f"no calls were recorded on {joined(gaps)}")
    return ("partial", f"This is a partial week: {'; '.join(notes)}.") if notes else ("whole", "")


def _headline(figures: Figures, previous: Figures, tools: int) -> str:
    if not figures.calls:
        return "No tool calls."
    last_week = f", against {percent(previous.harmed / previous.calls)} the week before" if previous.calls else ""
    share = percent(figures.harmed / figures.calls)
    return f"{share} of {plural(figures.calls, 'call')} to {plural(tools, 'tool')} ended badly{last_week}."


def build_report(engine: Engine, settings: Settings, week: Week, service: str | None, now: datetime) -> Report:
    # One snapshot, so that the sections agree while calls keep arriving.
    with engine.connect().execution_options(isolation_level="REPEATABLE READ") as connection:
        this, last = (_period(connection, settings, one, service) for one in (week, week.shifted(-1)))
        findings = _findings(connection, this)
        days = _days(connection, week, service)
        reviewed = _reviewed(connection, week, service)
        schema_changes = _schema_changes(connection, week, this.versions)
    had_calls_before = any(version.calls for versions in last.versions.values() for version in versions)
    coverage, notice = _coverage(week, days, had_calls_before, now)
    figures, previous = this.total.figures, last.total.figures
    return Report(
        week=week.name,
        service=service,
        time_zone=week.zone.key,
        start=week.start,
        end=week.end,
        made_at=now,
        coverage=coverage,
        notice=notice,
        headline=_headline(figures, previous, len(this.by_tool)),
        figures=figures,
        previous=previous,
        unknown_tool_calls=figures.calls - sum(counts.totals["calls"] for counts in this.by_tool.values()),
        days=days,
        recommendations=rankings.recommendations(findings, this.problems, this.by_tool),
        tools=rankings.graded_tools(this.by_tool, last.by_tool, this.problems, last.problems),
        parameters=rankings.weak_parameters(this.by_tool),
        new_problems=rankings.new_problems(this.by_tool, last.by_tool),
        fixed_problems=rankings.fixed_problems(this.by_tool, last.by_tool),
        confused_pairs=rankings.confused_pairs(this.by_tool, last.by_tool),
        reviewed=reviewed,
        schema_changes=schema_changes,
    )
