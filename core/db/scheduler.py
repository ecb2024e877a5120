"""Run the scheduled jobs without a broker: replicas race for a row.

Each job has a thread of its own, so a slow or failing one holds up no other.
"""

import logging
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from threading import Event, Thread
from typing import NamedTuple

from sqlalchemy import Engine, func
from sqlalchemy.dialects.postgresql import insert

from ..discovery import feature_modules
from ..settings import Settings
from .engine import engine_for
from .failures import failure_of, log_failure
from .tables import jobs

_QUERY_SECONDS = 600
LONGEST_WAIT_SECONDS = 60  # between looks at whether a job is due, and before a failed one is tried again

log = logging.getLogger(__name__)


class Job(NamedTuple):
    """Work that one replica does once a period. A feature lists its own as `JOBS`, in `jobs.py`."""

    name: str  # stored, so it never changes
    every: timedelta
    run: Callable[[Engine, Settings, datetime], object]


def all_jobs() -> list[Job]:
    """The jobs of every feature, by name."""
    found = [job for module in feature_modules("toolwatch.core", "jobs") for job in module.JOBS]
    return sorted(found, key=lambda job: job.name)


def claim(engine: Engine, name: str, every: timedelta) -> bool:
    """Take a job's turn if it is due. True for one replica, once a period."""
    statement = (
        insert(jobs)
        .values(name=name, ran_at=func.now())
        .on_conflict_do_update(
            index_elements=["name"], set_={"ran_at": func.now()}, where=jobs.c.ran_at <= func.now() - every
        )
        .returning(jobs.c.name)
    )
    with engine.begin() as connection:
        return connection.scalar(statement) is not None


def _repeat(job: Job, engine: Engine, settings: Settings, stop: Event) -> None:
    wait = min(job.every.total_seconds() / 4, LONGEST_WAIT_SECONDS)
    has_turn = False  # stays true after a failure, so that the job is tried again before its next period
    while not stop.is_set():
        try:
            has_turn = claim(engine, job.name, job.every) or has_turn
            if has_turn:
                job.run(engine, settings, datetime.now(UTC))
            has_turn = False
        except Exception as error:
            failure = failure_of(error)
            if failure and not failure.is_fault:
                log_failure(error)
            else:
                log.exception("the %s job failed", job.name)
        stop.wait(wait)


def engine_for_jobs(settings: Settings) -> Engine:
    """Make an engine for long queries. It keeps few connections, since a pooler in session mode has few to give."""
    assert settings.database_url is not None
    return engine_for(settings.database_url, timeout_seconds=_QUERY_SECONDS, plan_anew=True, idle_connections=3)


def start(scheduled: Sequence[Job], engine: Engine, settings: Settings, stop: Event) -> None:
    """Run the jobs until `stop` is set. They work in transactions, so one that is cut off at exit is not waited for."""
    for job in scheduled:
        Thread(target=_repeat, args=(job, engine, settings, stop), name=job.name, daemon=True).start()
