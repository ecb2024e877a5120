"""Check the alert rules, and send what they queue."""

from datetime import timedelta

from ..db.scheduler import Job
from .delivery import deliver
from .watch import check

JOBS = (
    Job("alerts", timedelta(seconds=30), check),
    # Apart from the rules, so that a channel that hangs delays no check.
    Job("notifications", timedelta(seconds=10), deliver),
)
