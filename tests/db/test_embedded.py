import os
import shutil
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import psutil
import pytest
from sqlalchemy import create_engine, text
from sqlalchemy.exc import OperationalError
from sqlalchemy.pool import NullPool

from tests.support.product import is_alive
from tests.support.servers import wait_until
from toolwatch.core.db import embedded
from toolwatch.core.errors import UserError

HOLDER = """
import pathlib, sys
from toolwatch.core.db import embedded
with embedded.running(pathlib.Path(sys.argv[1])) as url:
    print(url, flush=True)
    sys.stdin.read()
"""


def ask(url, statement="select count(*) from notes"):
    with create_engine(url, poolclass=NullPool).begin() as connection:
        result = connection.execute(text(statement))
        return result.scalar() if result.returns_rows else None


def answers(url):
    try:
        return ask(url) == 1
    except OperationalError:
        return False


def processes(data_dir):
    """The keeper, the postmaster and the rest."""
    postmaster = psutil.Process(int((data_dir / "postgres/data/postmaster.pid").read_text().split()[0]))
    return [postmaster.parent(), postmaster, *postmaster.children()]


@contextmanager
def held_elsewhere(data_dir):
    with subprocess.Popen([sys.executable, "-c", HOLDER, data_dir], stdin=-1, stdout=-1, text=True) as holder:
        yield holder, holder.stdout.readline().strip()


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    private = tmp_path_factory.mktemp("private")
    private.chmod(0o700)
    folder = private / ("a long name, " * 8) / """it's "odd": $é%41"""

    def start(_):
        with embedded.running(folder) as url:
            return ask(url, "select 1")

    with ThreadPoolExecutor() as pool:  # the first start is a race
        assert list(pool.map(start, range(3))) == [1, 1, 1]
    with embedded.running(folder) as url:
        ask(url, "create table notes as select 'kept' as note")
    yield folder
    shutil.rmtree(private)


def test_it_is_durable_and_private(data_dir):
    with embedded.running(data_dir) as url:
        assert ask(url, "show server_version").startswith("18.")
        assert [ask(url, f"show {name}") for name in ("fsync", "synchronous_commit")] == ["on", "on"]
        assert ask(url, "show listen_addresses") == ""
        for folder in (data_dir.parent.parent, data_dir, data_dir / "postgres"):
            assert stat.S_IMODE(folder.stat().st_mode) == 0o700
            assert folder.stat().st_uid == os.geteuid()


def test_the_last_user_out_stops_it(data_dir):
    with held_elsewhere(data_dir) as (holder, _), embedded.running(data_dir) as url:
        started = processes(data_dir)
        holder.communicate()
        assert answers(url)
    assert not any(map(is_alive, started[1:]))
    wait_until(lambda: not is_alive(started[0]))


def test_it_stops_when_its_only_user_is_killed(data_dir):
    with held_elsewhere(data_dir) as (holder, url):
        assert answers(url)
        started = processes(data_dir)
        holder.kill()
    wait_until(lambda: not any(map(is_alive, started)))


def test_it_starts_after_a_power_cut_although_its_process_id_is_taken(data_dir):
    with held_elsewhere(data_dir) as (holder, _):
        pid_file = data_dir / "postgres/data/postmaster.pid"
        stale = pid_file.read_text().partition("\n")[2]
        for process in [holder, *processes(data_dir)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    with subprocess.Popen(["sleep", "60"], user=pid_file.stat().st_uid) as stranger:
        pid_file.write_text(f"{stranger.pid}\n{stale}")
        with embedded.running(data_dir) as url:
            assert answers(url)
        assert stranger.poll() is None
        stranger.kill()


@pytest.mark.parametrize("victim", [0, 1], ids=["keeper", "postmaster"])
def test_it_comes_back_and_still_stops(data_dir, victim):
    with embedded.running(data_dir) as url, embedded.revived(data_dir):
        started = processes(data_dir)
        started[victim].kill()
        wait_until(lambda: not is_alive(started[victim]) and answers(url))
        started += processes(data_dir)[1:]
    wait_until(lambda: not any(map(is_alive, started)))


def test_a_server_that_cannot_start_says_why(data_dir):
    own_settings = data_dir / "postgres/data/postgresql.auto.conf"
    own_settings.write_text("shared_buffers = plenty\n")
    try:
        with pytest.raises(UserError, match=r"did not start: .*contains errors"), embedded.running(data_dir):
            pass
    finally:
        own_settings.write_text("")


def test_a_file_in_place_of_the_folder_is_named(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(UserError, match=r"taken: Not a directory"), embedded.running(tmp_path / "taken"):
        pass
