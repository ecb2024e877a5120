"""What each service sends, what is missing from it, and what was refused."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import get_args

from sqlalchemy import Connection

from ..filters import Filter
from ..model import Gap
from .counters import totals
from .coverage import LACKS, REFUSALS, fix_for
from .rollup_tables import call_counts
from .tally import tally


@dataclass
class GapCount:
    """The calls whose telemetry lacks one thing, what that costs, and the setting that brings it."""

    gap: Gap
    calls: int
    cost: str
    fix: str


@dataclass
class Arrivals:
    """Calls are those of the period. Records are counted from the start."""

    service: str
    calls: int = 0
    records_read: int = 0
    records_ignored: int = 0
    last_received_at: datetime | None = None
    instrumentations: list[str] = field(default_factory=list)
    missing: list[GapCount] = field(default_factory=list)


@dataclass
class Refused:
    service: str
    reason: str
    count: int
    last_at: datetime
    advice: str


def arrivals(connection: Connection, where: Filter) -> list[Arrivals]:
    """What each service has sent, the busiest first."""
    found: dict[str, Arrivals] = {}

    def of(service: str) -> Arrivals:
        return found.setdefault(service, Arrivals(service))

    for labels, value, updated_at in totals(connection, "records"):
        service = of(labels["service"])
        service.records_read += value if labels["use"] == "read" else 0
        service.records_ignored += value if labels["use"] == "ignored" else 0
        service.last_received_at = max(updated_at, service.last_received_at or updated_at)
    for total in sorted(totals(connection, "instrumentations"), key=lambda total: -total.value):
        of(total.labels["service"]).instrumentations.append(total.labels["name"])
    gaps: tuple[Gap, ...] = get_args(Gap)
    measures = ["calls", *(f"gap_{gap}" for gap in gaps)]
    for row in tally(connection, call_counts, where, by=["service"], measures=measures):
        service = of(row["service"])
        service.calls = row["calls"]
        service.missing = [
            GapCount(gap, row[f"gap_{gap}"], LACKS[gap].cost, fix_for(gap, service.service, service.instrumentations))
            for gap in gaps
            if row[f"gap_{gap}"]
        ]
    wanted = (each for each in found.values() if where.service in (None, each.service))
    return sorted(wanted, key=lambda each: (-each.calls, each.service))


def refusals(connection: Connection) -> list[Refused]:
    """What was refused, by service and reason, the latest first."""
    found = [
        Refused(labels["service"], labels["reason"], value, updated_at, REFUSALS.get(labels["reason"], ""))
        for labels, value, updated_at in totals(connection, "refusals")
    ]
    return sorted(found, key=lambda each: each.last_at, reverse=True)
