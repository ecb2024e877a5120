import re
import socket
from contextlib import contextmanager
from datetime import timedelta
from threading import Event

import httpx
from sqlalchemy import create_engine, text
from starlette.responses import PlainTextResponse
from starlette.routing import Router

from tests.support.access import bearer, make_account
from tests.support.servers import serving, wait_until
from toolwatch.core.db import scheduler
from toolwatch.core.db.engine import engine_for
from toolwatch.dashboard.server import create_app


@contextmanager
def database_closed(engine, postgres_url):
    admin, name = create_engine(postgres_url, isolation_level="AUTOCOMMIT"), engine.url.database
    with admin.connect() as connection:
        connection.execute(text(f"alter database {name} allow_connections false"))
        engine.dispose()
        yield
        connection.execute(text(f"alter database {name} allow_connections true"))
    admin.dispose()


def test_beside_a_collector_it_is_ready_only_when_that_is(client_with):
    answer = PlainTextResponse("the database's disk is full", 503)
    with socket.socket() as grpc_listener, serving(Router(default=answer)) as collector:
        grpc_listener.bind(("127.0.0.1", 0))
        ports = {"otlp_http_port": httpx.URL(collector).port, "otlp_grpc_port": grpc_listener.getsockname()[1]}
        client = client_with(with_collector=True, **ports)
        assert (client.get("/healthz").status_code, client.get("/readyz").status_code) == (200, 503)
        assert "nothing listens" in client.get("/readyz").text
        grpc_listener.listen()
        assert client.get("/readyz").text == "the database's disk is full"
        answer.status_code = 200
        assert client.get("/readyz").status_code == 200


def test_a_database_that_is_down_gives_503_and_then_recovers(client, engine, postgres_url):
    assert client.get("/api/v1/status").status_code == 200
    with database_closed(engine, postgres_url):
        assert (client.get("/healthz").status_code, client.get("/readyz").status_code) == (200, 503)
        answer = client.get("/api/v1/status")
        assert (answer.status_code, answer.headers["retry-after"]) == (503, "5")
        assert "toolwatch_database_up 0.0" in client.get("/metrics").text
    assert client.get("/api/v1/status").status_code == 200


def test_a_database_that_is_down_opens_no_door(client, engine, postgres_url):
    make_account(engine, "ada", "admin")
    headers = bearer(engine, "viewer")
    assert client.get("/metrics", headers=headers).status_code == 200
    with database_closed(engine, postgres_url):
        assert client.get("/metrics").status_code == 503
        page = client.get("/", headers={"accept": "text/html"})
        assert page.status_code == 503
        assert "The database is not answering" in page.text


def test_a_slow_query_gives_503_with_advice(engine, settings):
    hasty = engine_for(settings.database_url, timeout_seconds=1)
    with serving(create_app(settings, hasty)) as url, engine.begin() as connection:
        connection.execute(text("lock table alerts"))
        answer = httpx.get(f"{url}/api/v1/alerts", timeout=60)
    hasty.dispose()
    assert answer.status_code == 503
    assert "took too long" in answer.json()["detail"]


def test_mistakes_in_the_api_get_json_answers(client):
    wanted = {"/api/v1/nothing": 404, "/api": 404, "/api/v1/alerts?range=soon": 400, "/api/v1/alerts?limit=0": 422}
    for path, status in wanted.items():
        answer = client.get(path, headers={"accept": "text/html"})
        assert (answer.status_code, list(answer.json())) == (status, ["detail"])
    assert client.delete("/api/v1/status").status_code == 405


def test_scripts_are_compressed_and_cached_and_data_is_not_kept(client):
    page = client.get("/")
    assert "script-src 'self';" in page.headers["content-security-policy"]
    assert page.headers["cache-control"] == client.get("/api/v1/status").headers["cache-control"] == "no-store"
    for pattern in (r'/assets/shell\.js[^"]*', r'/_dash-component-suites/dash/deps/react@[^"]*'):
        script = client.get(re.search(f'src="({pattern})"', page.text)[1])
        assert (script.headers["content-encoding"], "immutable" in script.headers["cache-control"]) == ("gzip", True)
    assert client.get("/assets/logo.svg").headers["cache-control"] == "private, no-cache"


def test_a_job_that_fails_or_hangs_holds_up_no_other_and_replicas_share_the_work(engine, settings, caplog):
    stop, runs = Event(), []

    def job(name, every, work=lambda: None):
        return scheduler.Job(name, every, lambda *_: (runs.append(name), work()))

    often, seldom = timedelta(milliseconds=80), timedelta(days=1)
    jobs = [
        job("hangs", seldom, stop.wait),
        job("fails", often, lambda: 1 / 0),
        job("often", often),
        job("once", seldom),
    ]
    try:
        for _replica in range(2):
            scheduler.start(jobs, engine, settings, stop)
        wait_until(lambda: runs.count("often") >= 3 and runs.count("fails") >= 2 and {"hangs", "once"} <= set(runs))
    finally:
        stop.set()
    assert runs.count("once") == runs.count("hangs") == 1
    assert "the fails job failed" in caplog.text
