"""The problems that have an issue. Figures, findings and alerts read this table; only `core.issues` writes it."""

from sqlalchemy import BigInteger, Boolean, Column, Identity, Table, Text, false
from sqlalchemy.dialects.postgresql import JSONB

from ..db.metadata import Moment, Name, metadata

issues = Table(
    "issues",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    Column("digest", Name, nullable=False, unique=True),  # of the six columns that name the problem
    Column("service", Name, nullable=False),
    Column("tool", Name, nullable=False),
    Column("kind", Name, nullable=False),
    Column("parameter", Name),
    Column("rule", Name),
    Column("replacement", Name),
    Column("state", Name, nullable=False),
    Column("opened_at", Moment, nullable=False),
    Column("changed_at", Moment, nullable=False),  # when it entered its state
    Column("owner", Text),
    Column("assigned", Boolean, nullable=False, server_default=false()),  # by a person, so no rule changes the owner
    Column("muted_until", Moment),
    Column("watch", JSONB(none_as_null=True)),  # this and the next two are the classes of `issues.model`
    Column("counts", JSONB, nullable=False),
    Column("reach", JSONB(none_as_null=True)),
)
