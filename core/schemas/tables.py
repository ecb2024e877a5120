"""What was found in each tool's traffic. It holds no conversation text or values, so erasure leaves it alone."""

from sqlalchemy import BigInteger, Column, Table, Text

from ..db.metadata import Moment, Name, metadata

# What a job last found in each tool's traffic, so that the list of all tools reads no calls.
inspections = Table(
    "inspections",
    metadata,
    Column("service", Name, primary_key=True),
    Column("tool", Name, primary_key=True),
    Column("version", Name, nullable=False),
    Column("calls", BigInteger, nullable=False),  # all that the version had then
    Column("inspected_at", Moment, nullable=False),
    Column("body", Text, nullable=False),
)
