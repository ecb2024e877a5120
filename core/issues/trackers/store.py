"""The rows of tickets."""

from dataclasses import asdict
from datetime import datetime

from sqlalchemy import Connection, exists, select, update
from sqlalchemy.dialects.postgresql import insert

from ...figures.tables import issues
from ..tables import issue_tickets as tickets
from .model import Ticket, Tracker


def tickets_of(connection: Connection, issue_id: int) -> list[Ticket]:
    query = select(tickets).where(tickets.c.issue_id == issue_id).order_by(tickets.c.tracker)
    return [Ticket(**row) for row in connection.execute(query).mappings()]


def add_ticket(connection: Connection, ticket: Ticket) -> bool:
    """Add it, unless the issue has one in that tracker that was not deleted. Returns whether it did."""
    row = asdict(ticket)
    statement = insert(tickets).values(row)
    statement = statement.on_conflict_do_update(
        index_elements=tickets.primary_key, set_=row, where=tickets.c.state == "deleted"
    )
    return connection.execute(statement.returning(tickets.c.issue_id)).first() is not None


def save_ticket(connection: Connection, ticket: Ticket) -> None:
    connection.execute(update(tickets).filter_by(issue_id=ticket.issue_id, marker=ticket.marker).values(asdict(ticket)))


def is_paused(connection: Connection, tracker: Tracker, now: datetime) -> bool:
    return bool(connection.scalar(select(exists().where(tickets.c.tracker == tracker, tickets.c.paused_until > now))))


def pause(connection: Connection, tracker: Tracker, until: datetime, reason: str) -> None:
    """Hold back all of the tracker's tickets, and have each say why."""
    is_held = (tickets.c.tracker == tracker) & (tickets.c.state != "deleted")
    connection.execute(update(tickets).where(is_held).values(paused_until=until, error=reason))


def due_tickets(connection: Connection, tracker: Tracker, now: datetime) -> list[Ticket]:
    """Those whose time has come or whose issue has changed. New tickets and news come before routine looks."""
    has_news = issues.c.changed_at > tickets.c.reported_at
    is_due = (tickets.c.due_at <= now) | (has_news & (tickets.c.failures == 0))
    query = select(tickets).join(issues).where(tickets.c.tracker == tracker, tickets.c.state != "deleted", is_due)
    query = query.order_by((has_news | (tickets.c.state == "waiting")).desc(), tickets.c.due_at)
    return [Ticket(**row) for row in connection.execute(query).mappings()]
