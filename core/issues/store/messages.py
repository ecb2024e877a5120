"""The outbox: messages to teams, and how their delivery has gone."""

from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, delete, exists, insert, select, update

from ...alerts.channels import Notice
from ...db.locks import take_turn
from ..tables import issue_messages as messages

_SAME_PRESS = timedelta(minutes=1)


class Recipient(NamedTuple):
    """One of the two is set."""

    team: str | None = None
    channel: str | None = None  # the id of a channel in the settings


class Queued(NamedTuple):
    id: int
    recipient: Recipient
    notice: Notice
    queued_at: datetime
    failures: int


def queue(connection: Connection, recipient: Recipient, notice: Notice, now: datetime) -> None:
    connection.execute(
        insert(messages).values(**recipient._asdict(), notice=notice._asdict(), queued_at=now, due_at=now)
    )


def queue_once(connection: Connection, recipient: Recipient, notice: Notice, now: datetime) -> bool:
    """Queue a message, unless one with its title and link is waiting or was just queued. Returns whether it did."""
    take_turn(connection, "issue messages")
    is_same = exists().where(
        messages.c.team.is_not_distinct_from(recipient.team),
        messages.c.channel.is_not_distinct_from(recipient.channel),
        messages.c.notice["title"].astext == notice.title,
        messages.c.notice["link"].astext == notice.link,
        messages.c.due_at.is_not(None) | (messages.c.queued_at > now - _SAME_PRESS),
    )
    if connection.scalar(select(is_same)):
        return False
    queue(connection, recipient, notice, now)
    return True


def due_recipients(connection: Connection, now: datetime) -> list[Recipient]:
    query = select(messages.c.team, messages.c.channel).where(messages.c.due_at <= now).distinct()
    return [Recipient(*row) for row in connection.execute(query)]


def claim_next(connection: Connection, recipient: Recipient, now: datetime) -> Queued | None:
    """The recipient's oldest message that is due. No other replica gets it until the transaction ends."""
    query = select(messages).filter_by(**recipient._asdict()).where(messages.c.due_at <= now)
    row = connection.execute(query.order_by(messages.c.id).limit(1).with_for_update(skip_locked=True)).first()
    return Queued(row.id, recipient, Notice(**row.notice), row.queued_at, row.failures) if row else None


def mark(connection: Connection, message_id: int, **changes: object) -> None:
    connection.execute(update(messages).where(messages.c.id == message_id).values(changes))


def forget_finished(connection: Connection, queued_before: datetime) -> None:
    connection.execute(delete(messages).where(messages.c.due_at.is_(None), messages.c.queued_at < queued_before))


def last_errors(connection: Connection) -> dict[str, str]:
    """For each team whose latest attempted message did not arrive, why not."""
    was_tried = messages.c.sent_at.is_not(None) | messages.c.error.is_not(None)
    query = select(messages.c.team, messages.c.error).where(messages.c.team.is_not(None), was_tried)
    latest = {row.team: row.error for row in connection.execute(query.order_by(messages.c.id))}
    return {team: error for team, error in latest.items() if error}
