"""The worker: take traces off the queue and analyse them. No trace can wedge it."""

import faulthandler
import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from datetime import timedelta

import psycopg
from sqlalchemy import Engine, text
from sqlalchemy.exc import SQLAlchemyError

from ..core.calls import leases
from ..core.calls.counters import increment
from ..core.calls.leases import Lease
from ..core.db.engine import engine_for
from ..core.db.locks import try_lock_traces
from ..core.garbage import collect_seldom
from ..core.privacy import retention
from ..core.settings import Settings
from .analysis import Analyst

logger = logging.getLogger(__name__)

BATCH = 500
MOST_ATTEMPTS = 4
QUIET = timedelta(seconds=0.25)
_IDLE_SECONDS = 0.1
_EXPIRY_SECONDS = 5
_NICENESS = 5  # exporters and people are waiting for the other processes; the queue can wait
_HUNG_SECONDS = 300
_LONG_TRACE = 500  # facts
_REST_PER_FACT = 0.001  # seconds, about ten times the cost of assembling it
# Classes of SQLSTATE that blame the database and not the data: connection, read-only, rollback, privilege, resources.
_OUTAGES = ("08", "25", "40", "42", "53", "55", "57P", "58")
# If a commit is lost, so is its removal from the queue, and the work is done again. Every statement finds a few rows
# by key: parallel workers would only cost their start, and a scan planned for small tables would be kept as they grow.
_BATCH_SETTINGS = text(
    "select set_config('synchronous_commit', 'off', true), set_config('enable_seqscan', 'off', true),"
    " set_config('max_parallel_workers_per_gather', '0', true)"
)


def _is_outage(error: Exception) -> bool:
    cause = getattr(error, "orig", error)
    if not isinstance(cause, psycopg.Error):
        return False
    return cause.sqlstate.startswith(_OUTAGES) if cause.sqlstate else isinstance(cause, psycopg.OperationalError)


class Worker:
    def __init__(self, engine: Engine, settings: Settings) -> None:
        self._engine = engine
        self._analyst = Analyst(engine, settings)
        self._resting: dict[str, float] = {}

    def step(self, quiet: timedelta = QUIET) -> int:
        """Work through one batch, and return its size."""
        with self._engine.begin() as connection:
            connection.execute(_BATCH_SETTINGS)
            taken = leases.lease(connection, BATCH, quiet)
        # A long trace that keeps growing is left to rest, or it would be reread whole for each span.
        now = time.monotonic()
        self._resting = {trace_id: until for trace_id, until in self._resting.items() if until > now and quiet}
        leases.give_back(self._engine, [each for each in taken if each.trace_id in self._resting], timedelta(seconds=1))
        taken = [each for each in taken if each.trace_id not in self._resting]
        # A trace that has been tried before may be what killed a worker, so the last tries are made alone.
        batches = [[each for each in taken if each.attempts <= 2], *([each] for each in taken if each.attempts > 2)]
        try:
            for batch in filter(None, batches):
                self._isolating(batch)
        except Exception:
            leases.give_back(self._engine, taken)  # an outage is not held against the traces
            raise
        return len(taken)

    def _isolating(self, batch: Sequence[Lease]) -> None:
        try:
            self._analyse(batch, give_up=batch[0].attempts > MOST_ATTEMPTS)
        except Exception as error:
            if _is_outage(error):
                raise
            if len(batch) > 1:
                self._isolating(batch[: len(batch) // 2])
                self._isolating(batch[len(batch) // 2 :])
            else:
                logger.exception("trace %s cannot be analysed", batch[0].trace_id)
                self._analyse(batch, give_up=True)

    def _analyse(self, batch: Sequence[Lease], *, give_up: bool) -> None:
        with self._engine.begin() as connection:
            connection.execute(_BATCH_SETTINGS)
            locked = set(try_lock_traces(connection, {each.trace_id for each in batch}))
            queued = leases.dequeue(connection, locked)
            if give_up and queued:  # its facts stay, for `toolwatch reanalyse`
                increment(connection, {("refusals", ("", "a trace could not be analysed")): 1})
            elif queued:
                sizes = self._analyst.analyse(connection, queued)
                now = time.monotonic()
                self._resting |= {key: now + size * _REST_PER_FACT for key, size in sizes.items() if size > _LONG_TRACE}
        leases.give_back(self._engine, [each for each in batch if each.trace_id not in locked])


def drain(engine: Engine, settings: Settings, progress: Callable[[int], None] = lambda _: None) -> None:
    """Analyse what is queued now, alongside any running workers. `progress` is told how much is left."""
    worker = Worker(engine, settings)
    for _ in ("the queue", "the traces that it continues"):
        with engine.connect() as connection:
            last = leases.last_queued(connection)
        while True:
            with engine.connect() as connection:
                left = leases.count_queued(connection, last)
            progress(left)
            if not left:
                break
            if not worker.step(timedelta()):
                time.sleep(_IDLE_SECONDS)


def run(settings: Settings, probes: bool = False) -> None:
    """Work until SIGTERM. What is left stays in the queue."""
    assert settings.database_url is not None
    engine = engine_for(settings.database_url)
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    if probes:
        from .probes import serve_probes

        serve_probes(engine, settings)
    worker, next_expiry = Worker(engine, settings), 0.0
    os.nice(_NICENESS)
    collect_seldom()
    while not stopping.is_set():
        faulthandler.dump_traceback_later(_HUNG_SECONDS, exit=True)
        try:
            busy = worker.step() >= BATCH // 2
            if time.monotonic() >= next_expiry:
                expired = retention.expire(engine, settings)
                next_expiry = 0 if expired else time.monotonic() + _EXPIRY_SECONDS
                busy |= bool(expired)
        except (SQLAlchemyError, psycopg.Error) as error:
            logger.warning("the database is not available (%s); trying again", type(error).__name__)
            stopping.wait(1)
        else:
            stopping.wait(0 if busy else _IDLE_SECONDS)
    faulthandler.cancel_dump_traceback_later()
