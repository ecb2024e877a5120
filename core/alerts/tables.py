"""Alerts and their deliveries. Every replica works from these rows, so none repeats what another did."""

from sqlalchemy import BigInteger, Column, ForeignKey, Identity, Index, Integer, Table, Text, text
from sqlalchemy.dialects.postgresql import JSONB

from ..db.metadata import Moment, Name, metadata

# Users' own rules, and their edits of the default ones.
alert_rules = Table(
    "alert_rules",
    metadata,
    Column("id", Name, primary_key=True),
    Column("body", JSONB, nullable=False),
)

alerts = Table(
    "alerts",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    Column("service", Name, nullable=False),
    Column("environment", Name, nullable=False),
    Column("tool", Name, nullable=False),
    Column("flag", Name, nullable=False, server_default=""),  # see `Alert.flag`
    Column("started_at", Moment, nullable=False),
    Column("resolved_at", Moment, index=True),
    Column("figures", JSONB, nullable=False),  # counts and names, never content
    Index(
        "firing_alerts",
        "service",
        "environment",
        "tool",
        "flag",
        unique=True,
        postgresql_where=text("resolved_at is null"),
    ),
)

alert_silences = Table(
    "alert_silences",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    Column("service", Name),
    Column("environment", Name),
    Column("tool", Name),
    Column("until", Moment, nullable=False),
    Column("reason", Text, nullable=False),
    Column("created_by", Text, nullable=False),
)

# What each channel has been told of each alert, or is still to be told.
alert_deliveries = Table(
    "alert_deliveries",
    metadata,
    Column("alert_id", BigInteger, ForeignKey(alerts.c.id, ondelete="cascade"), primary_key=True),
    Column("channel", Name, primary_key=True),
    Column("event", Name, primary_key=True),
    Column("due_at", Moment),  # null once it is sent or given up, and while a silence holds it
    Column("sent_at", Moment),
    Column("tried_at", Moment),
    Column("failures", Integer, nullable=False, server_default="0"),  # in a row
    Column("error", Text),
    Column("incident", Name),  # a pager's key, shared by alerts that were announced together
    Index(None, "channel", "tried_at"),
    Index("due_deliveries", "channel", postgresql_where=text("due_at is not null")),
)

# When each service was last seen to make calls as they happened. Telemetry that came late does not count.
alert_heartbeats = Table(
    "alert_heartbeats",
    metadata,
    Column("service", Name, primary_key=True),
    Column("environment", Name, primary_key=True),
    Column("heard_at", Moment, nullable=False),
)

# One row. A service counts as stopped only if Toolwatch itself was up to hear it.
alert_watch = Table(
    "alert_watch",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("unbroken_since", Moment, nullable=False),
    Column("checked_at", Moment, nullable=False),
)
