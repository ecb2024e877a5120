"""Keep each tool's findings fresh, for the list of all schemas."""

from datetime import datetime, timedelta

from sqlalchemy import Engine

from ...core.schemas.inspection import refresh_inspections
from ...core.settings import Settings

EVERY = timedelta(seconds=30)


def run(engine: Engine, settings: Settings, now: datetime) -> None:
    refresh_inspections(engine, now)
