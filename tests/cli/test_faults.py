"""Whatever happens to a process or to the database, every call that was acknowledged is stored, once."""

import re
import shutil
import signal
import socket
import threading
from contextlib import contextmanager, suppress

import httpx
import psutil
import pytest
from sqlalchemy import func, select, text, update

from tests.support.product import Product, http, is_alive
from tests.support.servers import wait_until
from tests.support.stored import assert_rollups_equal_a_recount
from tests.support.telemetry import asks, chat, execution, new_trace, request, user
from toolwatch.cli.supervisor import roles_for
from toolwatch.collector.worker import drain
from toolwatch.core.calls.tables import calls, queue
from toolwatch.core.db import embedded
from toolwatch.core.db.engine import engine_for
from toolwatch.core.settings import Settings

WORDS = "confidential-quince"


class Load:
    """Steady traffic that is never retried."""

    def __init__(self, *collectors):
        self.collectors, self.acknowledged, self.refusals = collectors, set(), []

    def send(self, count=3):
        """The requests for some calls go to the first collector, and their tool spans to the last."""
        made = {f"call_{new_trace().hex()}": new_trace() for _ in range(count)}
        asked = [chat(trace, [user(WORDS)], asks((id, "find", {"q": WORDS}))) for id, trace in made.items()]
        ran = [execution(trace, "find", {"q": WORDS}, WORDS, id) for id, trace in made.items()]
        with suppress(httpx.TransportError):
            for collector, spans in ((self.collectors[0], asked), (self.collectors[-1], ran)):
                if (answer := collector.post(request(*spans))).status_code != 200:
                    self.refusals.append(answer)
                    return
            self.acknowledged.update(made)

    @contextmanager
    def running(self):
        done = threading.Event()

        def send_on():
            while not done.wait(0.02):
                self.send()

        thread = threading.Thread(target=send_on)
        thread.start()
        try:
            self.await_more()
            yield self
        finally:
            done.set()
            thread.join()

    def await_more(self):
        before = len(self.acknowledged)
        wait_until(lambda: len(self.acknowledged) > before + 10)

    def assert_all_stored(self, engine):
        def is_analysed():
            with engine.begin() as connection:
                connection.execute(update(queue).values(due_at=func.now()).where(queue.c.id.in_(leased)))
                return not connection.scalar(select(func.count()).select_from(queue))

        # A dead worker's leases are ended here, to spare the suite their ten seconds.
        leased = select(queue.c.id).where(queue.c.attempts == 1).with_for_update(skip_locked=True)
        wait_until(is_analysed)
        with engine.connect() as connection:
            stored = connection.scalars(select(calls.c.call_id).where(calls.c.outcome == "ok")).all()
        assert self.acknowledged <= set(stored)
        assert len(stored) == len(set(stored))
        assert all(answer.status_code == 503 and "retry-after" in answer.headers for answer in self.refusals)
        assert_rollups_equal_a_recount(engine)


def process_of(product, role):
    return psutil.Process(int(re.findall(rf"the {role} runs as process (\d+)", product.log)[-1]))


def postmaster_of(product):
    return psutil.Process(int((product.settings["data_dir"] / "postgres/data/postmaster.pid").read_text().split()[0]))


@contextmanager
def engine_of(product):
    with embedded.running(product.settings["data_dir"]) as url:
        engine = engine_for(url)
        yield engine
        engine.dispose()


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    yield (folder := tmp_path_factory.mktemp("faults"))
    shutil.rmtree(folder)


class TestUnderOneServe:
    @pytest.fixture(scope="class")
    @classmethod
    def served(cls, data_dir):
        with Product(data_dir, workers=2, log_level="debug").running() as product:
            yield product
        assert product.process.returncode == 0
        assert WORDS not in product.log + (data_dir / "postgres/postgres.log").read_text()

    @pytest.fixture
    def load(self, served):
        load = Load(served)
        with load.running():
            yield load
            served.await_ready()
            load.await_more()
        with engine_of(served) as engine:
            load.assert_all_stored(engine)

    def test_each_killed_process_is_started_again(self, served, load):
        for role in ("worker", "collector", "dashboard", "jobs"):
            victim = process_of(served, role)
            victim.kill()
            wait_until(lambda role=role: f"the {role} stopped with signal 9" in served.log)

    @pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT], ids=["killed", "stopped"])
    def test_the_database_is_started_again(self, served, load, ending):
        victim = postmaster_of(served)
        victim.send_signal(ending)
        wait_until(lambda: not is_alive(victim))

    def test_while_the_database_is_away_everything_says_so(self, served, load):
        with engine_of(served) as engine, altered(engine, "allow_connections false", "allow_connections true"):
            wait_until(lambda: load.refusals)
            for address in (f"{served.url}/readyz", f"{served.otlp_url}/readyz", f"{served.url}/api/v1/status"):
                answer = http.get(address)
                assert (answer.status_code, "database" in answer.text) == (503, True)
            assert http.get(f"{served.url}/healthz").status_code == 200

    def test_a_database_that_refuses_writes_gets_nothing_acknowledged(self, served, load):
        read_only = "default_transaction_read_only"
        with engine_of(served) as engine, altered(engine, f"set {read_only} = on", f"reset {read_only}"):
            wait_until(lambda: len(load.refusals) > 10)
            assert served.status()["calls"] > 0

    def test_an_error_that_quotes_a_row_reaches_no_log(self, served):
        with engine_of(served) as engine, engine.begin() as connection:
            connection.execute(text("alter table calls add check (tool <> 'bad' or cast(arguments as int) > 0)"))
        assert served.post(request(execution(new_trace(), "bad", {"q": WORDS}))).status_code == 200
        served.settle()
        assert "SQLSTATE 22P02" in served.log
        assert WORDS not in served.log


@contextmanager
def altered(engine, change, undoing):
    """Alter the database for a while. Its sessions are ended both times, so that the change holds for all."""
    server = engine_for(engine.url.set(database="postgres").render_as_string())
    with server.connect().execution_options(isolation_level="AUTOCOMMIT") as admin:

        def alter(how):
            admin.execute(text(f"alter database toolwatch {how}"))
            admin.execute(text("select pg_terminate_backend(pid) from pg_stat_activity where datname = 'toolwatch'"))

        alter(change)
        try:
            yield
        finally:
            alter(undoing)
    server.dispose()


def test_serve_leaves_nothing_behind_after_kill_or_sigterm_with_a_backlog(data_dir):
    product = Product(data_dir, workers=1, log_level="debug")
    load = Load(product)
    for ending in ("kill", "terminate"):
        with product.running(), load.running():
            wait_until(lambda: product.otlp_url in product.log)
            everything = product.process.children(recursive=True)
            load.send(500)
            getattr(product.process, ending)()
            product.process.wait(60)
    assert product.process.returncode == 0
    assert not any(map(is_alive, everything))
    with engine_of(product) as engine:
        with engine.begin() as connection:
            assert connection.execute(update(queue).values(due_at=func.now())).rowcount > 0
        drain(engine, Settings())
        load.assert_all_stored(engine)


def test_replicas_share_the_work_and_overload_is_refused_until_they_catch_up(settings, engine):
    def replica(**more):
        return Product(settings.data_dir, database_url=settings.database_url, **more)

    with replica(max_backlog=150).running("collector") as first, replica().running("collector") as second:
        with Load(first, second).running() as load:
            wait_until(lambda: load.refusals)
        with replica().running("worker"), replica().running("worker"):
            with load.running():
                load.await_more()
            load.assert_all_stored(engine)


def test_serve_gives_up_on_a_process_that_keeps_dying(settings, engine):
    with engine.begin() as connection:
        connection.execute(text("drop table mask_keys"))
    done = Product(settings.data_dir, database_url=settings.database_url, workers=1).attempt("serve")
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("toolwatch: the collector keeps stopping")


def test_a_busy_port_is_named_even_if_it_could_be_shared(tmp_path):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as stranger:
        port = stranger.getsockname()[1]
        done = Product(tmp_path, otlp_grpc_port=port).attempt("serve")
    assert done.returncode == 1
    assert done.stderr == f"toolwatch: port {port} is in use: stop what holds it, or set TOOLWATCH_OTLP_GRPC_PORT\n"


@pytest.mark.parametrize(("cores", "workers"), [(1, 1), (2, 2), (8, 4), (64, 6)])
def test_processes_follow_the_cores(cores, workers):
    assert roles_for(Settings(), cores).count("worker") == workers
