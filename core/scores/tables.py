"""Scores, their names, and how each issue's conversations ended."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Table, text
from sqlalchemy.dialects.postgresql import JSONB

from ..db.metadata import Moment, Name, metadata

# Scores are joined to calls when they are read, so it does not matter which came first.
scores = Table(
    "scores",
    metadata,
    Column("subject", Name, primary_key=True),  # "trace:ID" or "conversation:ID", as erasure spells them
    Column("name", Name, primary_key=True),
    Column("value", JSONB, nullable=False),
    Column("number", Double),  # null for a label that has no known order
    Column("conversation", Name),  # of a trace, where its score named both
    Column("implied", Boolean, nullable=False),  # see `model.Score`
    Column("time", Moment, nullable=False),
    Index(None, "conversation", postgresql_where=text("conversation is not null")),
    info={"shard_key": "subject"},
)

score_names = Table(
    "score_names",
    metadata,
    Column("name", Name, primary_key=True),
    Column("count", BigInteger, nullable=False),  # of its scores that are not implied
    Column("good", Name),  # the direction that an admin chose
)

# A job renews these, and deletes those of issues that are gone. They hold no ids of conversations.
score_effects = Table(
    "score_effects",
    metadata,
    Column("issue_id", BigInteger, primary_key=True, autoincrement=False),
    Column("measured_at", Moment, nullable=False),
    Column("effects", JSONB, nullable=False),
)
