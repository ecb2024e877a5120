"""Make and send the report of each week that has ended."""

from datetime import datetime, timedelta

from sqlalchemy import Engine

from ..db.scheduler import Job
from ..settings import Settings


def _publish(engine: Engine, settings: Settings, now: datetime) -> None:
    from .archive import publish  # it brings pandas, which a process that only lists the jobs should not load

    publish(engine, settings, now)


JOBS = (Job("reports", timedelta(minutes=1), _publish),)
