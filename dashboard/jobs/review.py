"""Draw last week's samples."""

from datetime import datetime, timedelta

from sqlalchemy import Engine

from ...core.review.sampling import draw_weekly
from ...core.settings import Settings

EVERY = timedelta(minutes=30)


def run(engine: Engine, settings: Settings, now: datetime) -> None:
    draw_weekly(engine, settings, now)
