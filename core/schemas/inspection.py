"""Read one tool's traffic, and keep what was found for the list of all tools."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from time import monotonic

import msgspec
from sqlalchemy import Connection, Engine

from ..filters import Filter
from ..model import Definition
from .findings import findings_in
from .history import current_definitions, current_of, versions_of
from .model import Counts, Figures, Finding, ToolKey, Version
from .store import inspections as kept
from .store.samples import load_messages, sample_calls
from .store.versions import counts_by_version, daily_totals
from .traffic import Traffic

SAMPLED_CALLS = 500
SAMPLED_FAILURES = 150
_STALE = timedelta(minutes=10)
_SECONDS_PER_ROUND = 5  # the job shares its process with the pages


@dataclass(frozen=True)
class Inspection:
    """The current version's latest week of traffic."""

    version: str
    start: datetime
    end: datetime
    figures: Figures
    findings: list[Finding]


def latest_week(last_day: datetime) -> tuple[datetime, datetime]:
    return last_day - timedelta(days=6), last_day + timedelta(days=1)


def unsampled(key: ToolKey, definition: Definition | None, counts: Counts) -> Traffic:
    return Traffic(definition or Definition(key.tool, ""), counts, [], [], {})


def sampled(connection: Connection, where: Filter, traffic: Traffic) -> Traffic:
    """`where` names a period, a service, a tool and a version."""
    days = {day: totals for (_, day), totals in daily_totals(connection, where).items()}
    sample = sample_calls(connection, where, {day: totals["calls"] for day, totals in days.items()}, SAMPLED_CALLS)
    failed = {day: totals["invalid"] + totals["error"] for day, totals in days.items()}
    failures = sample_calls(connection, where, failed, SAMPLED_FAILURES, failed=True)
    messages = load_messages(connection, {call.trace_id for call in failures})
    return replace(traffic, sample=sample, failures=failures, messages=messages)


def inspect(connection: Connection, key: ToolKey, version: Version, definition: Definition | None) -> Inspection | None:
    """None for a version that was never called."""
    if version.last_day is None:
        return None
    start, end = latest_week(version.last_day)
    where = Filter(start=start, end=end, service=key.service, tool=key.tool, version=version.id)
    counts = counts_by_version(connection, where).get(key, {}).get(version.id, Counts())
    findings = findings_in(sampled(connection, where, unsampled(key, definition, counts)))
    return Inspection(version.id, start, end, counts.figures, findings)


def kept_inspections(connection: Connection, service: str | None) -> dict[tuple[ToolKey, str], Inspection]:
    """By tool and version. Their findings have no examples and no fixes."""
    return {
        (ToolKey(row.service, row.tool), row.version): msgspec.json.decode(row.body, type=Inspection)
        for row in kept.load(connection, service)
    }


def _is_due(row: kept.Kept | None, version: Version, now: datetime) -> bool:
    if row is None or row.version != version.id or abs(version.calls - row.calls) > row.calls / 20:
        return True
    # With the same calls, a reanalysis or a pair marked as expected can still change the result.
    return now - row.inspected_at >= (_STALE if version.calls != row.calls else 6 * _STALE)


def _due(connection: Connection, now: datetime) -> dict[ToolKey, Sequence[Version]]:
    rows = {ToolKey(row.service, row.tool): row for row in kept.load(connection, None)}
    tools = {key: found for key, found in versions_of(connection, Filter()).items() if current_of(found).calls}
    kept.forget(connection, rows.keys() - tools.keys())
    due = [key for key, versions in tools.items() if _is_due(rows.get(key), current_of(versions), now)]
    due.sort(key=lambda key: rows[key].inspected_at.timestamp() if key in rows else -current_of(tools[key]).calls)
    return {key: tools[key] for key in due}


def refresh_inspections(engine: Engine, now: datetime) -> None:
    """Inspect the tools whose traffic has changed, longest waiting first, for a few seconds at most."""
    deadline = monotonic() + _SECONDS_PER_ROUND
    with engine.begin() as connection:
        due = _due(connection, now)
        definitions = current_definitions(connection, due)
    for key, versions in due.items():
        version = current_of(versions)
        with engine.begin() as connection:
            if found := inspect(connection, key, version, definitions.get(key)):
                bare = replace(found, findings=[replace(one, examples=[], fix=None) for one in found.findings])
                kept.keep(
                    connection, kept.Kept(*key, version.id, version.calls, now, msgspec.json.encode(bare).decode())
                )
        if monotonic() > deadline:
            return
