"""Forget the fingerprints of secrets."""

from datetime import datetime, timedelta

from sqlalchemy import Engine

from ..db.scheduler import Job
from ..settings import Settings
from .masking_store import forget_old
from .retention import content_lasts


def _forget(engine: Engine, settings: Settings, now: datetime) -> None:
    with engine.begin() as connection:
        forget_old(connection, content_lasts(settings))


JOBS = (Job("fingerprints", timedelta(minutes=5), _forget),)
