"""What it takes to keep the calls' flags in line with the judge's verdicts."""

from sqlalchemy import Column, Double, Index, Integer, Table

from ..db.metadata import metadata
from .tables import verdicts

Index("judge_verdicts_by_judged_at", verdicts.c.judged_at)

# One row: the confidence from which a verdict is a flag, on every replica.
thresholds = Table(
    "judge_threshold",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("confidence", Double, nullable=False),
)
