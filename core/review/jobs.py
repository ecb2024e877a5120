"""Draw last week's samples."""

from datetime import timedelta

from ..db.scheduler import Job
from .sampling import draw_weekly

JOBS = (Job("review", timedelta(minutes=30), draw_weekly),)
