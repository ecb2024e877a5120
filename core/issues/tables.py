"""What belongs to issues. Their own table is in `figures.tables`, where the features below this one can read it."""

from sqlalchemy import BigInteger, Column, ForeignKey, Identity, Index, Integer, Table, Text, text
from sqlalchemy.dialects.postgresql import JSONB

from ..db.metadata import Moment, Name, metadata
from ..figures.tables import issues

issue_events = Table(
    "issue_events",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    Column("issue_id", BigInteger, ForeignKey(issues.c.id, ondelete="cascade"), nullable=False, index=True),
    Column("time", Moment, nullable=False, index=True),
    Column("user", Text),  # null for Toolwatch itself
    Column("action", Name, nullable=False),
    Column("text", Text, nullable=False),
)

teams = Table(
    "teams",
    metadata,
    Column("name", Name, primary_key=True),
    Column("rules", JSONB, nullable=False),
    Column("channel_url", Text),  # a secret
    Column("channel_name", Text),
)

# The outbox. A row names a team, or else the id of a channel in the settings.
issue_messages = Table(
    "issue_messages",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    Column("team", Name, ForeignKey(teams.c.name, ondelete="cascade")),
    Column("channel", Name),
    Column("notice", JSONB, nullable=False),
    Column("queued_at", Moment, nullable=False),
    Column("due_at", Moment),  # null once it is sent or given up
    Column("sent_at", Moment),
    Column("failures", Integer, nullable=False, server_default="0"),
    Column("error", Text),
    Index("due_issue_messages", "due_at", postgresql_where=text("due_at is not null")),
)

# The fields of `trackers.model.Ticket`.
issue_tickets = Table(
    "issue_tickets",
    metadata,
    Column("issue_id", BigInteger, ForeignKey(issues.c.id, ondelete="cascade"), primary_key=True),
    Column("tracker", Name, primary_key=True),
    Column("marker", Name, nullable=False),
    Column("state", Name, nullable=False),
    Column("reported_at", Moment, nullable=False),
    Column("due_at", Moment),
    Column("failures", Integer, nullable=False),
    Column("error", Text),
    Column("paused_until", Moment),
    Column("repository", Text),
    Column("attempted_at", Moment),
    Column("number", Integer),
    Column("url", Text),
    Column("etag", Text),
)
