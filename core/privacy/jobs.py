"""Workers expire what they analysed. This finds what they could not."""

from datetime import datetime, timedelta

from sqlalchemy import Engine

from ..db.scheduler import Job
from ..settings import Settings
from .retention import enlist_unanalysed


def _enlist(engine: Engine, settings: Settings, now: datetime) -> None:
    enlist_unanalysed(engine, settings)


JOBS = (Job("retention", timedelta(days=1), _enlist),)
