"""The key of the masks, and what has been erased."""

from sqlalchemy import Column, Integer, LargeBinary, Table, func

from ..db.metadata import Moment, Name, metadata

# One row. Without a key, anybody who sees a mask could try passwords until one gives it.
mask_keys = Table(
    "mask_keys",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("key", LargeBinary, nullable=False),
)

# Conversations, users and traces that were erased, as digests, so that a resend does not bring them back.
erasures = Table(
    "erasures",
    metadata,
    Column("digest", Name, primary_key=True),
    Column("erased_at", Moment, nullable=False, server_default=func.now()),
)
