"""Note the database's size, to tell its growth."""

from datetime import datetime, timedelta

from sqlalchemy import Engine

from ..settings import Settings
from .disk import record_size
from .scheduler import Job


def _note_size(engine: Engine, settings: Settings, now: datetime) -> None:
    with engine.begin() as connection:
        record_size(connection)


JOBS = (Job("disk", timedelta(hours=1), _note_size),)
