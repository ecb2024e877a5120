"""Run the scheduled jobs. Each has a thread of its own, so a slow or failing one holds up no other."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime
from threading import Event, Thread
from types import ModuleType

from sqlalchemy import Engine

from ..core.settings import Settings
from ..core.store.jobs import claim

QUERY_SECONDS = 600
LONGEST_WAIT_SECONDS = 60  # between looks at whether a job is due, and before a failed one is tried again

log = logging.getLogger(__name__)


def _repeat(job: ModuleType, engine: Engine, settings: Settings, stop: Event) -> None:
    name = job.__name__.rpartition(".")[2]
    wait = min(job.EVERY.total_seconds() / 4, LONGEST_WAIT_SECONDS)
    failed = False
    while not stop.is_set():
        claimed = False
        try:
            if claimed := claim(engine, name, job.EVERY) or failed:
                job.run(engine, settings, datetime.now(UTC))
            failed = False
        except Exception:
            log.exception("the %s job failed", name)
            failed = failed or claimed
        stop.wait(wait)


def start(jobs: Sequence[ModuleType], engine: Engine, settings: Settings, stop: Event) -> None:
    """Jobs work in transactions, so one that is cut off at exit is not waited for."""
    for job in jobs:
        Thread(target=_repeat, args=(job, engine, settings, stop), name=job.__name__, daemon=True).start()
