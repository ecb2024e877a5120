"""Toolwatch behind a real PgBouncer."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest
from sqlalchemy import make_url, select

from tests.support.product import Product
from tests.support.servers import free_port, wait_until
from tests.support.telemetry import execution, new_trace, request
from toolwatch.core.db.engine import open_database
from toolwatch.core.db.keeper import leave_root
from toolwatch.core.db.scheduler import all_jobs
from toolwatch.core.db.tables import jobs
from toolwatch.core.errors import UserError
from toolwatch.core.settings import Settings

CONFIGURATION = """
[databases]
pooled = {server}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = {mode}
server_round_robin = {round_robin}
"""


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def pgbouncer(database_url, folder, mode, round_robin=0):
    """Run PgBouncer, with its default pool size, before this database. Gives the URL that leads through it."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("install PgBouncer to run this test")
    url, port = make_url(database_url), free_port()
    address = {"host": url.host or url.query["host"], "port": url.port or url.query.get("port")}
    address |= {"dbname": url.database, "user": url.username, "password": url.password}
    server = " ".join(f"{name}={value}" for name, value in address.items() if value)
    configuration = folder / "pgbouncer.ini"
    configuration.write_text(CONFIGURATION.format(server=server, port=port, mode=mode, round_robin=round_robin))
    as_postgres_does = leave_root if os.geteuid() == 0 else None  # PgBouncer refuses to run as root too
    with subprocess.Popen([program, "--quiet", configuration], cwd=folder, preexec_fn=as_postgres_does) as process:
        try:
            wait_until(lambda: process.poll() is not None or is_listening(port))
            yield f"postgresql+psycopg://toolwatch@127.0.0.1:{port}/pooled"
        finally:
            process.kill()


def test_in_session_mode_it_migrates_ingests_and_runs_its_jobs_over_several_starts(new_database, tmp_path):
    direct = new_database(empty=True)
    with pgbouncer(direct, tmp_path, "session") as url, open_database(Settings(database_url=url)) as pooled:

        def every_job_has_run():
            with pooled.connect() as connection:
                return set(connection.scalars(select(jobs.c.name))) == {job.name for job in all_jobs()}

        product = Product(tmp_path / "data", database_url=url, workers=2)
        for start in (1, 2):
            with product.running():
                assert product.post(request(execution(new_trace(), "find", {}))).status_code == 200
                product.settle()
                assert product.status()["calls"] == start
                wait_until(every_job_has_run)
            assert "ERROR" not in product.log
            assert "WARNING" not in product.log


@pytest.mark.parametrize("round_robin", [0, 1])
def test_in_transaction_mode_every_start_says_that_it_cannot(settings, tmp_path, round_robin):
    with pgbouncer(settings.database_url, tmp_path, "transaction", round_robin) as url:
        for _start in range(3):
            with pytest.raises(UserError, match="pool_mode = session"), open_database(Settings(database_url=url)):
                pass
