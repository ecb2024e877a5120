"""Apply the labels that could not be applied at once, and restate the calls of kinds that were set aside."""

from datetime import datetime, timedelta

from sqlalchemy import Engine

from ..calls.set_aside import restate_calls
from ..db.scheduler import Job
from ..settings import Settings
from .corrections import apply_labels


def _apply_labels(engine: Engine, settings: Settings, now: datetime) -> None:
    apply_labels(engine)


def _restate_calls(engine: Engine, settings: Settings, now: datetime) -> None:
    restate_calls(engine)


JOBS = (
    Job("labels", timedelta(seconds=5), _apply_labels),
    Job("set aside", timedelta(seconds=10), _restate_calls),
)
