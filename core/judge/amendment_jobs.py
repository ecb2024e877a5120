"""Turn new verdicts into flags, and have stored ones follow the threshold."""

from datetime import datetime, timedelta

from sqlalchemy import Engine

from ..db.scheduler import Job
from ..settings import Settings
from .amendments import apply_outstanding, store_threshold
from .service import threshold

_RECENT = timedelta(minutes=10)


def apply_new_verdicts(engine: Engine, settings: Settings, now: datetime) -> None:
    """It runs with the judge off too, since a command may judge with settings of its own."""
    apply_outstanding(engine, settings, judged_since=now - _RECENT)


def follow_threshold(engine: Engine, settings: Settings, now: datetime) -> None:
    """With the judge off, the last threshold stays."""
    if settings.judge_model or settings.judge_confidence is not None:
        with engine.begin() as connection:
            store_threshold(connection, threshold(connection, settings))
    apply_outstanding(engine, settings)


JOBS = (
    Job("judge flags", timedelta(seconds=1), apply_new_verdicts),
    Job("judge threshold", timedelta(minutes=2), follow_threshold),
)
