"""The names of scores, and how each issue's conversations ended."""

from sqlalchemy import BigInteger, Column, Table
from sqlalchemy.dialects.postgresql import JSONB

from ..db.metadata import Moment, Name, metadata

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
