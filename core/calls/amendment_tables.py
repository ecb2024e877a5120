"""What the judge and reviewers have changed of the rules' findings."""

from sqlalchemy import Boolean, Column, Integer, Table, Text

from ..db.metadata import Moment, Name, metadata
from .tables import BY_TRACE

amendments = Table(
    "amendments",
    metadata,
    Column("trace_id", Name, primary_key=True),
    Column("call", Name, primary_key=True),
    Column("source", Name, primary_key=True),
    Column("body", Text, nullable=False),  # an `Amendment` as JSON
    info=BY_TRACE,
)

# Kinds of flag that reviewers keep rejecting on one tool, or once did.
set_aside_kinds = Table(
    "set_aside_kinds",
    metadata,
    Column("service", Name, primary_key=True),
    Column("tool", Name, primary_key=True),
    Column("kind", Name, primary_key=True),
    Column("labelled", Integer, nullable=False),  # the sampled calls that the test last read
    Column("rejected", Integer, nullable=False),  # those of them whose flag was rejected
    Column("discredited", Boolean, nullable=False),  # what the test says
    Column("kept", Boolean, nullable=False),  # an admin has it counted all the same
    Column("changed_at", Moment),  # null once the stored calls have followed the change
)

IS_SET_ASIDE = set_aside_kinds.c.discredited & ~set_aside_kinds.c.kept
