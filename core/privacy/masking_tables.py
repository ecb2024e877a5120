"""What it takes to mask a secret in all of its conversation. A subject is a digest, as in `erasures`."""

from sqlalchemy import Boolean, Column, Table, false, func

from ..db.metadata import Moment, Name, metadata

# The secrets that a trace or a conversation has shown lately. See `masking.strength` for how little each tells.
secret_fingerprints = Table(
    "secret_fingerprints",
    metadata,
    Column("subject", Name, primary_key=True),
    Column("fingerprint", Name, primary_key=True),
    Column("applied", Boolean, nullable=False, server_default=false()),  # to the facts that were stored before it
    Column("seen_at", Moment, nullable=False, server_default=func.now()),
    info={"shard_key": "subject"},
)
