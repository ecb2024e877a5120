"""Keep each tool's findings fresh, for the list of all schemas."""

from datetime import datetime, timedelta

from sqlalchemy import Engine

from ..db.scheduler import Job
from ..settings import Settings
from .inspection import refresh_inspections


def _refresh(engine: Engine, settings: Settings, now: datetime) -> None:
    refresh_inspections(engine, now)


JOBS = (Job("findings", timedelta(seconds=30), _refresh),)
