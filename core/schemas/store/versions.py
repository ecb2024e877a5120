"""Which versions of which tools there are, and how each fares, from the definitions and the rollups."""

from collections import Counter, defaultdict
from datetime import UTC, datetime

from sqlalchemy import Connection, func, select

from ...calls.definitions import ALL_SERVICES
from ...calls.rollup_tables import DAY, call_counts, error_counts, flag_counts, retry_counts
from ...calls.tables import definitions
from ...calls.tally import counted, tally
from ...filters import Filter, floor_time
from ...model import UNKNOWN_TOOL
from ...review.store import expected_pairs
from ..model import Counts, ToolKey, Version

MEASURES = (
    "calls",
    "invalid",
    "accepted",
    "suspect",
    "silent",
    "replaced",
    "error",
    "slow",
    "fixed",
    "gave_up",
    "looped",
)
_VERSION = ("service", "tool", "version")
_NEVER = datetime.min.replace(tzinfo=UTC)


def _received(connection: Connection, where: Filter) -> dict[tuple[str, str, str], datetime]:
    query = select(definitions.c.service, definitions.c.tool, definitions.c.version, definitions.c.first_received_at)
    if where.service is not None:
        query = query.where(definitions.c.service.in_([where.service, ALL_SERVICES]))
    if where.tool is not None:
        query = query.where(definitions.c.tool == where.tool)
    return {(service, tool, version): time for service, tool, version, time in connection.execute(query)}


def versions_by_tool(connection: Connection, where: Filter) -> dict[ToolKey, list[Version]]:
    """Every version that was called in the filter's period, or ever offered or registered, oldest first."""
    rows = counted(call_counts, where, DAY)
    names = [rows.c[name] for name in _VERSION]
    query = select(*names, func.sum(rows.c.calls), func.min(rows.c.bucket), func.max(rows.c.bucket)).group_by(*names)
    received = _received(connection, where)
    found: dict[ToolKey, dict[str, Version]] = defaultdict(dict)
    for row in connection.execute(query.where(rows.c.tool != UNKNOWN_TOOL)):
        service, tool, version, calls, first, last = list(row)
        time = received.get((service, tool, version)) or received.get((ALL_SERVICES, tool, version))
        days = floor_time(first, DAY), floor_time(last, DAY)
        found[ToolKey(service, tool)][version] = Version(version, int(calls), *days, time)
    in_use = {version for versions in found.values() for version in versions}
    for (service, tool, version), time in received.items():
        if service != ALL_SERVICES or (version not in in_use and where.service in (None, ALL_SERVICES)):
            found[ToolKey(service, tool)].setdefault(version, Version(version, 0, None, None, time))
    return {key: sorted(versions.values(), key=_age) for key, versions in sorted(found.items())}


def _age(version: Version) -> tuple[datetime, datetime, datetime, str]:
    first = version.first_day or version.received_at or _NEVER
    return first, version.last_day or first, version.received_at or _NEVER, version.id


def counts_by_version(connection: Connection, where: Filter) -> dict[ToolKey, dict[str, Counts]]:
    found: dict[ToolKey, dict[str, Counts]] = defaultdict(lambda: defaultdict(Counts))

    def counts_of(row: dict[str, str]) -> Counts:
        return found[ToolKey(row["service"], row["tool"])][row["version"]]

    for row in tally(connection, call_counts, where, by=_VERSION, measures=MEASURES):
        counts_of(row).totals.update({name: row[name] for name in MEASURES})
    for row in tally(connection, error_counts, where, by=(*_VERSION, "parameter", "rule")):
        measures = Counter({name: row[name] for name in error_counts.measures})
        counts_of(row).faults[row["parameter"], row["rule"]] = measures
    for row in tally(connection, flag_counts, where, by=(*_VERSION, "parameter")):
        if row["parameter"]:
            counts_of(row).suspects[row["parameter"]] = row["calls_of_parameter"]
    expected = expected_pairs(connection)
    for row in tally(connection, retry_counts, where, by=(*_VERSION, "replacement")):
        if (row["service"], row["tool"], row["replacement"]) not in expected:
            counts_of(row).replacements[row["replacement"]] = row["calls"]
    return {key: dict(versions) for key, versions in found.items()}


def daily_totals(connection: Connection, where: Filter) -> dict[tuple[str, datetime], Counter[str]]:
    """By version and UTC day."""
    rows = tally(connection, call_counts, where, by=["version"], step=DAY, measures=MEASURES)
    return {(row["version"], row["bucket"]): Counter({name: row[name] for name in MEASURES}) for row in rows}
