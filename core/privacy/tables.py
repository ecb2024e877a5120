"""The key of the masks, what has been erased, and which names from traffic are no longer content."""

from sqlalchemy import BigInteger, Boolean, Column, Integer, LargeBinary, Table, func

from ..db.metadata import Moment, Name, metadata

# One row. Without a key, anybody who sees a mask could try passwords until one gives it.
mask_keys = Table(
    "mask_keys",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("key", LargeBinary, nullable=False),
)

# What was erased, as digests of `erasures.Subject`s, so that a resend does not bring them back.
erasures = Table(
    "erasures",
    metadata,
    Column("digest", Name, primary_key=True),
    Column("erased_at", Moment, nullable=False, server_default=func.now()),
)

# In the tables below, a name and a sender are keyed digests.

# Names that are in no schema and may be shown.
common_names = Table(
    "common_names",
    metadata,
    Column("name", BigInteger, primary_key=True, autoincrement=False),
    Column("certain", Boolean, nullable=False),  # false where senders without user ids may all have been one person
)

# Who has sent each of the other names.
name_senders = Table(
    "name_senders",
    metadata,
    Column("name", BigInteger, primary_key=True, autoincrement=False),
    Column("sender", BigInteger, primary_key=True, autoincrement=False),
    Column("is_user", Boolean, nullable=False),
    Column("sent_at", Moment, nullable=False, server_default=func.now()),
    info={"shard_key": "name"},
)

# The traces to analyse again when one of those names becomes common.
name_traces = Table(
    "name_traces",
    metadata,
    Column("name", BigInteger, primary_key=True, autoincrement=False),
    Column("trace_id", Name, primary_key=True),
    Column("sent_at", Moment, nullable=False, server_default=func.now()),
    info={"shard_key": "name"},
)
