"""The weekly reports that were made on schedule, and whom they have reached."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, func, select, update
from sqlalchemy.dialects.postgresql import insert

from .. import jsontext
from .tables import reports

ALL_SERVICES = ""


class Listed(NamedTuple):
    week: str
    service: str
    made_at: datetime
    calls: int
    headline: str
    delivery: dict[str, list[str]]  # by channel id: its name, and "" or why the report did not reach it


class Unsent(NamedTuple):
    week: str
    body: str
    attempts: int
    delivery: dict[str, list[str]]


def try_lock_reports(connection: Connection) -> bool:
    """One replica at a time makes and sends reports. The lock ends with the transaction."""
    return bool(connection.scalar(select(func.pg_try_advisory_xact_lock(func.hashtext("toolwatch reports"), 0))))


def list_reports(connection: Connection, service: str, limit: int, before: str | None = None) -> list[Listed]:
    """Newest first. `before` is the last week of the previous page."""
    query = select(*(reports.c[name] for name in Listed._fields)).filter_by(service=service)
    query = query.where(reports.c.week < before) if before else query
    rows = connection.execute(query.order_by(reports.c.week.desc()).limit(limit))
    return [Listed._make(row)._replace(delivery=jsontext.parse(row.delivery)) for row in rows]


def load_report(connection: Connection, week: str, service: str) -> str | None:
    return connection.scalar(select(reports.c.body).filter_by(week=week, service=service))


def save_report(
    connection: Connection, week: str, service: str, content: dict[str, object], send_at: datetime | None
) -> None:
    """A report that is made again keeps its deliveries, and is not sent again."""
    statement = insert(reports).values(week=week, service=service, send_at=send_at, **content)
    connection.execute(statement.on_conflict_do_update(index_elements=reports.primary_key, set_=content))


def unsent_reports(connection: Connection, now: datetime) -> list[Unsent]:
    query = (
        select(*(reports.c[name] for name in Unsent._fields)).where(reports.c.send_at <= now).order_by(reports.c.week)
    )
    return [Unsent._make(row)._replace(delivery=jsontext.parse(row.delivery)) for row in connection.execute(query)]


def note_delivery(connection: Connection, report: Unsent, retry_at: datetime | None) -> None:
    values = {"attempts": report.attempts + 1, "delivery": jsontext.dump(report.delivery), "send_at": retry_at}
    connection.execute(update(reports).filter_by(week=report.week, service=ALL_SERVICES).values(values))
