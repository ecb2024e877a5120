"""What Prometheus has been shown."""

from sqlalchemy import Column, Table, Text
from sqlalchemy.dialects.postgresql import ARRAY

from ..db.metadata import Name, metadata

# The counters that have a series of their own, and under "NAME services" the services that keep their name past the
# limit. A row never leaves, so no count moves from one series to another.
metric_series = Table(
    "metric_series",
    metadata,
    Column("name", Name, primary_key=True),
    Column("labels", ARRAY(Text), primary_key=True),
)
