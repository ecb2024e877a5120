"""A failure of the database is named for what it is, and never held against a trace."""

import signal
import subprocess
import sys
from datetime import timedelta

import httpx
import pytest
from sqlalchemy import func, select, text, update

from tests.support.servers import serving
from tests.support.telemetry import execution, new_trace, request
from toolwatch.collector import worker
from toolwatch.collector.otlp.handler import Handler
from toolwatch.collector.server import create_app
from toolwatch.core.calls import leases
from toolwatch.core.calls.tables import queue
from toolwatch.core.db import failures
from toolwatch.core.db.engine import engine_for
from toolwatch.core.db.failures import DATABASE_ERRORS, Failure
from toolwatch.core.db.readiness import why_not_ready

PROTOBUF = {"content-type": "application/x-protobuf"}


@pytest.fixture(autouse=True)
def _nothing_logged_yet(monkeypatch):
    monkeypatch.setattr(failures, "_logged_at", {})


def execute(engine, *statements):
    with engine.begin() as connection:
        for statement in statements:
            connection.execute(text(statement) if isinstance(statement, str) else statement)


def end_leases(engine):
    execute(engine, update(queue).values(due_at=func.now()))


def post_span(url):
    body = request(execution(new_trace(), "find", {})).SerializeToString()
    return httpx.post(f"{url}/v1/traces", content=body, headers=PROTOBUF)


def test_a_full_disk_fails_readiness_and_is_named_once(engine, settings, caplog):
    execute(
        engine,
        "create function no_room() returns trigger language plpgsql as 'begin raise disk_full; end'",
        "create trigger no_room before insert on queue execute function no_room()",
    )
    with serving(create_app(Handler(engine, settings), engine)) as url:
        for answer in (post_span(url), post_span(url), httpx.get(f"{url}/readyz")):
            assert (answer.status_code, "disk is full" in answer.text) == (503, True)
    assert caplog.messages == ["the database's disk is full (SQLSTATE 53100)"]


def test_the_readiness_probe_writes_to_the_disk(engine):
    assert why_not_ready(engine, writes=False) is None
    execute(engine, "set temp_file_limit = '16kB'")
    assert why_not_ready(engine, writes=False) is not None


def test_a_read_only_database_is_ready_only_for_readers(engine):
    execute(engine, "set default_transaction_read_only = on")
    assert why_not_ready(engine, writes=True) is Failure.READ_ONLY
    assert why_not_ready(engine, writes=False) is None


def test_a_fault_in_sql_is_logged_as_one_with_its_place(engine, settings, caplog):
    execute(engine, "alter table queue rename to elsewhere")
    with serving(create_app(Handler(engine, settings), engine)) as url:
        assert post_span(url).status_code == 503
    assert caplog.messages == ["a fault in an SQL statement (SQLSTATE 42P01)"]
    assert "append_facts" in caplog.text


@pytest.mark.parametrize("limit", ["timeout_seconds", "lock_timeout_seconds"])
def test_a_lock_that_outlasts_every_timeout_sets_no_trace_aside(pipeline, limit):
    pipeline.send(execution(new_trace(), "find", {}))
    hasty = engine_for(pipeline.settings.database_url, **{limit: 0.1})
    waiting = worker.Worker(hasty, pipeline.settings)
    with pipeline.engine.begin() as index_builder:
        index_builder.execute(text("lock table calls in share mode"))
        for _ in range(worker.MOST_ATTEMPTS + 2):
            with pytest.raises(DATABASE_ERRORS):
                waiting.step(timedelta())
            end_leases(pipeline.engine)
    hasty.dispose()
    assert (len(pipeline.calls()), pipeline.counted("refusals")) == (1, {})


def test_leases_that_run_out_while_their_workers_wait_set_no_trace_aside(pipeline):
    pipeline.send(execution(new_trace(), "find", {}))
    for _ in range(2 * worker.MOST_ATTEMPTS):
        with pipeline.engine.begin() as connection:
            assert leases.lease(connection, 1, timedelta())
        end_leases(pipeline.engine)
    assert (len(pipeline.calls()), pipeline.counted("refusals")) == (1, {})


def test_an_attempt_that_could_not_be_given_back_at_once_is_given_back_later(pipeline, monkeypatch):
    pipeline.send(execution(new_trace(), "find", {}))
    interrupted = worker.Worker(pipeline.engine, pipeline.settings)

    def lose_the_queue(*_):
        execute(pipeline.engine, "alter table queue rename to elsewhere")
        execute(pipeline.engine, select(queue))

    monkeypatch.setattr(worker, "try_lock_traces", lose_the_queue)
    for _ in range(worker.MOST_ATTEMPTS + 2):
        with pytest.raises(DATABASE_ERRORS):
            interrupted.step(timedelta())
        execute(pipeline.engine, "alter table elsewhere rename to queue")
    monkeypatch.undo()
    assert interrupted.step(timedelta()) == 1
    assert (len(pipeline.calls()), pipeline.counted("refusals")) == (1, {})


WAITS_THEN_SPINS = """
import sys, time
from toolwatch.collector import worker
from toolwatch.core.settings import Settings

def step(self):
    time.sleep(0.5)
    print("waited", flush=True)
    while True:
        pass

worker._HUNG_CPU_SECONDS = 0.2
worker.Worker.step = step
worker.run(Settings(database_url=sys.argv[1]))
"""


def test_the_watchdog_ends_a_worker_that_spins_but_not_one_that_waits(settings):
    command = [sys.executable, "-c", WAITS_THEN_SPINS, settings.database_url]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.returncode) == ("waited\n", -signal.SIGPROF)
    assert "in step" in done.stderr
