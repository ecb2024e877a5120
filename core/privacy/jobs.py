"""Workers expire the traces that they analysed. This job deletes what they cannot reach."""

from datetime import datetime, timedelta

from sqlalchemy import Engine

from ..db.scheduler import Job
from ..settings import Settings
from .name_store import forget_old_sightings
from .retention import enlist_unanalysed, prune_links


def _sweep(engine: Engine, settings: Settings, now: datetime) -> None:
    prune_links(engine, settings)
    with engine.begin() as connection:
        forget_old_sightings(connection)


def _enlist(engine: Engine, settings: Settings, now: datetime) -> None:
    enlist_unanalysed(engine, settings)


def _enlist_soon(engine: Engine, settings: Settings, now: datetime) -> None:
    """Without `keep_content` there are few facts to read, and none may stay for a day."""
    if not settings.keep_content:
        enlist_unanalysed(engine, settings)


JOBS = (
    Job("retention", timedelta(days=1), _enlist),
    Job("retention without content", timedelta(minutes=1), _enlist_soon),
    Job("old links and names", timedelta(days=1), _sweep),
)
