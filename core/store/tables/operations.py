"""What running Toolwatch needs to remember about itself."""

from sqlalchemy import BigInteger, Column, Integer, LargeBinary, Table

from . import Moment, metadata

# One row. Without a key, anybody who sees a mask could try passwords until one gives it.
mask_keys = Table(
    "mask_keys",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("key", LargeBinary, nullable=False),
)

# The database's size, hour by hour, to tell its growth.
disk_samples = Table(
    "disk_samples",
    metadata,
    Column("time", Moment, primary_key=True),
    Column("bytes", BigInteger, nullable=False),
)
