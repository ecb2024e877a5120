"""Have stored verdicts follow the threshold."""

from datetime import datetime, timedelta

from sqlalchemy import Engine

from ..db.scheduler import Job
from ..settings import Settings
from .amendments import apply_outstanding, store_threshold
from .service import threshold


def follow_threshold(engine: Engine, settings: Settings, now: datetime) -> None:
    """Store the threshold that the labels give, and apply it. With the judge off, the last one stays."""
    if settings.judge_model or settings.judge_confidence is not None:
        with engine.begin() as connection:
            store_threshold(connection, threshold(connection, settings))
    apply_outstanding(engine, settings)


JOBS = (Job("judge threshold", timedelta(minutes=2), follow_threshold),)
