"""Note the database's size, to tell its growth."""

from datetime import datetime, timedelta

from sqlalchemy import Engine

from ...core.settings import Settings
from ...core.store.disk import record_size

EVERY = timedelta(hours=1)


def run(engine: Engine, settings: Settings, now: datetime) -> None:
    with engine.begin() as connection:
        record_size(connection)
