"""Findings and weekly reports. Neither holds conversation text or argument values, so erasure leaves them alone."""

from sqlalchemy import BigInteger, Column, Integer, Table, Text, func

from . import Moment, Name, metadata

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

reports = Table(
    "reports",
    metadata,
    Column("week", Name, primary_key=True),
    Column("service", Name, primary_key=True),  # empty for all services
    Column("made_at", Moment, nullable=False, server_default=func.now()),
    Column("calls", BigInteger, nullable=False),
    Column("headline", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("send_at", Moment),  # when the channels that lack it are tried next; null once there is nothing to try
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("delivery", Text, nullable=False, server_default="{}"),  # JSON: each channel's name, and "" or its failure
)
