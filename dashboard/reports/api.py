"""The weekly reports."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Query, Response

from ...core.access import audit
from ...core.filters import Filter, without_content
from ...core.reports.archive import report_for
from ...core.reports.model import Report
from ...core.reports.rendering import MEDIA_TYPES, SUFFIXES, Form, render
from ...core.reports.store import ALL_SERVICES, list_reports
from ...core.reports.week import Week
from ..web.context import current
from ..web.routes import filter_of

router = APIRouter(tags=["reports"])

Service = Annotated[Filter, filter_of("service")]


@dataclass
class KeptReport:
    week: str
    made_at: datetime
    calls: int
    headline: str
    sent_to: list[str]
    not_sent_to: dict[str, str]  # each channel, and why


@dataclass
class KeptReports:
    reports: list[KeptReport]
    next_cursor: str | None


@router.get("/reports")
def reports(where: Service, cursor: str | None = None, limit: Annotated[int, Query(ge=1, le=500)] = 100) -> KeptReports:
    """The reports that were made on schedule, newest first. Without `service`, those for all services."""
    context = current()
    before = cursor and Week.named(cursor, context.settings.time_zone).name
    with context.engine.connect() as connection:
        rows = list_reports(connection, where.service or ALL_SERVICES, limit + 1, before)
    found = [
        KeptReport(
            row.week,
            row.made_at,
            row.calls,
            row.headline,
            [name for name, failure in row.delivery.values() if not failure],
            {name: failure for name, failure in row.delivery.values() if failure},
        )
        for row in rows[:limit]
    ]
    return KeptReports(found, found[-1].week if len(rows) > limit else None)


@router.get("/reports/{week}", response_model=Report)
def report(
    week: str,
    where: Service,
    format: Form = "json",
    fresh: Annotated[bool, Query(description="Make it now, even if one is kept.")] = False,
    download: Annotated[bool, Query(description="As a file, with links that work from anywhere.")] = False,
) -> Response:
    """One ISO week's report, such as 2027-W01: the kept one, or else one made now."""
    context = current()
    wanted = Week.named(week, context.settings.time_zone)
    made = report_for(context.engine, context.settings, wanted, where.service or None, datetime.now(UTC), fresh=fresh)
    if download:
        with context.engine.begin() as connection:
            audit.record(connection, context.user, "export report", {"week": wanted.name, **without_content(where)})
    url = "" if format == "html" and not download else context.settings.url
    name = f"toolwatch-{wanted.name}.{SUFFIXES[format]}"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'} if download else {}
    return Response(render(made, format, url), media_type=MEDIA_TYPES[format], headers=headers)
