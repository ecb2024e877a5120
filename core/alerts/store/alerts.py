"""Alerts, and what the watch over them remembers between checks."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

import msgspec
from sqlalchemy import Connection, Row, case, func, select, update
from sqlalchemy.dialects.postgresql import insert

from ...db.locks import take_turn
from ...filters import Filter
from ..model import Alert, Place
from ..tables import alert_heartbeats, alert_watch, alerts

LONGEST_PAUSE = timedelta(minutes=5)  # between checks, before the watch counts as broken

_PLACE = (alerts.c.service, alerts.c.environment, alerts.c.tool)


def alert_from(row: Row[Any]) -> Alert:
    own = {"id": row.id, "started_at": row.started_at, "resolved_at": row.resolved_at}
    return msgspec.convert({**row.figures, **own, "place": (row.service, row.environment, row.tool)}, Alert)


def lock_alerts(connection: Connection) -> None:
    take_turn(connection, "alerts")


def list_alerts(
    connection: Connection,
    where: Filter = Filter(),  # noqa: B008
    *,
    firing: bool | None = None,
    before: int | None = None,
    limit: int | None = None,
) -> list[Alert]:
    """Those that fired at some time in the filter's period, newest first. `before` is the last id already seen."""
    query = select(alerts).order_by(alerts.c.id.desc()).limit(limit)
    query = query.where(*(name == value for name in _PLACE if (value := getattr(where, name.key)) is not None))
    if firing is not None:
        query = query.where(alerts.c.resolved_at.is_(None) if firing else alerts.c.resolved_at.is_not(None))
    if where.start is not None:
        query = query.where(alerts.c.resolved_at.is_(None) | (alerts.c.resolved_at >= where.start))
    if where.end is not None:
        query = query.where(alerts.c.started_at < where.end)
    if before is not None:
        query = query.where(alerts.c.id < before)
    return [alert_from(row) for row in connection.execute(query)]


def save_alert(connection: Connection, alert: Alert) -> None:
    figures = msgspec.to_builtins({"signals": alert.signals, "cause": alert.cause, "latest": alert.latest})
    row = {**alert.place._asdict(), "started_at": alert.started_at, "resolved_at": alert.resolved_at}
    statement = update(alerts).where(alerts.c.id == alert.id) if alert.id else insert(alerts)
    connection.execute(statement.values(**row, figures=figures))


def last_resolved(connection: Connection, since: datetime) -> dict[Place, datetime]:
    query = select(*_PLACE, func.max(alerts.c.resolved_at)).where(alerts.c.resolved_at > since).group_by(*_PLACE)
    return {Place(*row[:3]): row[3] for row in connection.execute(query)}


def note_check(connection: Connection, now: datetime) -> datetime:
    """Returns the time since which checks have run without a pause."""
    watch = alert_watch.c
    since = case((watch.checked_at < now - LONGEST_PAUSE, now), else_=watch.unbroken_since)
    statement = insert(alert_watch).values(id=1, unbroken_since=now, checked_at=now)
    statement = statement.on_conflict_do_update(
        index_elements=["id"], set_={"unbroken_since": since, "checked_at": now}
    )
    return connection.execute(statement.returning(watch.unbroken_since)).scalar_one()


def last_check(connection: Connection) -> datetime | None:
    return connection.scalar(select(alert_watch.c.checked_at))


def note_heard(connection: Connection, services: Collection[Place], now: datetime) -> None:
    if rows := [{"service": place.service, "environment": place.environment, "heard_at": now} for place in services]:
        statement = insert(alert_heartbeats)
        again = {"heard_at": statement.excluded.heard_at}
        connection.execute(
            statement.on_conflict_do_update(index_elements=alert_heartbeats.primary_key, set_=again), rows
        )


def heard_since(connection: Connection, since: datetime) -> set[Place]:
    query = select(alert_heartbeats).where(alert_heartbeats.c.heard_at > since)
    return {Place(row.service, row.environment) for row in connection.execute(query)}
