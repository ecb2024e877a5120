"""What running Toolwatch needs to remember about itself."""

from sqlalchemy import BigInteger, Column, Table

from .metadata import Moment, Name, metadata

# The database's size, hour by hour, to tell its growth.
disk_samples = Table(
    "disk_samples",
    metadata,
    Column("time", Moment, primary_key=True),
    Column("bytes", BigInteger, nullable=False),
)

# When each scheduled job last ran, on any replica.
jobs = Table(
    "jobs",
    metadata,
    Column("name", Name, primary_key=True),
    Column("ran_at", Moment, nullable=False),
)
