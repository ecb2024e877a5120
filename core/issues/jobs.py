"""Open and measure issues, watch the resolved and muted ones, send what that queues, and update tickets."""

from datetime import datetime, timedelta

from sqlalchemy import Engine

from ..db.scheduler import Job
from ..settings import Settings
from .delivery import deliver
from .opening import open_issues
from .reach import refresh_reach
from .trackers.rounds import update_tickets
from .watching import watch_issues


def refresh_issues(engine: Engine, settings: Settings, now: datetime) -> None:
    open_issues(engine, settings, now)
    refresh_reach(engine, now)


JOBS = (
    Job("issues", timedelta(seconds=30), refresh_issues),
    Job("regressions", timedelta(seconds=30), watch_issues),
    Job("issue messages", timedelta(seconds=10), deliver),
    Job("tickets", timedelta(seconds=10), update_tickets),
)
