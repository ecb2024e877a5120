"""Workers expire what they analysed. This finds what they could not."""

from datetime import datetime, timedelta

from sqlalchemy import Engine

from ...core.settings import Settings
from ...core.store.retention import enlist_unanalysed

EVERY = timedelta(days=1)


def run(engine: Engine, settings: Settings, now: datetime) -> None:
    enlist_unanalysed(engine, settings)
