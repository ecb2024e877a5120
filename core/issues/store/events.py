"""The history of issues."""

from dataclasses import asdict, fields
from datetime import datetime

from sqlalchemy import Connection, insert, select

from ..model import Event
from ..tables import issue_events

_EVENTS = select(*(issue_events.c[field.name] for field in fields(Event))).order_by(issue_events.c.id)


def add_event(connection: Connection, event: Event) -> None:
    connection.execute(insert(issue_events).values(asdict(event)))


def history_of(connection: Connection, issue_id: int) -> list[Event]:
    """Oldest first."""
    return [Event(*row) for row in connection.execute(_EVENTS.where(issue_events.c.issue_id == issue_id))]


def events_between(connection: Connection, start: datetime, end: datetime) -> list[Event]:
    """Of all issues, oldest first."""
    query = _EVENTS.where(issue_events.c.time >= start, issue_events.c.time < end)
    return [Event(*row) for row in connection.execute(query)]
