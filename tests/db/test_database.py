import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import make_url, text

from tests.support.servers import free_port
from toolwatch.core.db.engine import engine_for, open_database
from toolwatch.core.db.migrate import alembic_config, known_formats, migrate, stored_format
from toolwatch.core.errors import UserError
from toolwatch.core.settings import Settings


def refusal(url):
    with pytest.raises(UserError) as refused, open_database(Settings(database_url=url)):
        pass
    return str(refused.value)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgres://ann:hunter2@127.0.0.1:{port}/db", "Connection refused"),
        ("postgresql://ann@127.0.0.1:{port}/db?password=hunter2", "Connection refused"),
        ("postgresql://ann:hunter2@127.0.0.1:five/db", "check the port"),
        ("postgresql://ann:hunter2/db", "check the port"),
        ("postgresql://ann:a@127.0.0.1:{port}/hunter2@127.0.0.1:{port}/db", "%40"),
        ("postgresql://ann:hunter2@127.0.0.1:{port}/db?sslmod=require", "sslmod"),
    ],
)
def test_a_bad_address_gets_one_line_without_the_password(url, cause):
    message = refusal(url.format(port=free_port()))
    assert cause in message
    assert "hunter2" not in message
    assert "\n" not in message


def test_a_missing_database_is_named(postgres_url):
    url = make_url(postgres_url).set(database="absent").render_as_string(hide_password=False)
    assert 'database "absent" does not exist' in refusal(url)


@pytest.mark.parametrize(("revision", "advice"), [("9999", "upgrade Toolwatch"), ("ae1027a6acf", "of its own")])
def test_an_unknown_format_is_refused(settings, engine, revision, advice):
    with engine.begin() as connection:
        connection.execute(text("update alembic_version set version_num = :to"), {"to": revision})
    assert advice in refusal(settings.database_url)


def test_processes_that_start_together_migrate_once(new_database):
    engine, together = engine_for(new_database(empty=True)), threading.Barrier(3)

    def start(_):
        together.wait()
        migrate(engine)

    with ThreadPoolExecutor() as pool:
        list(pool.map(start, range(3)))
    with engine.connect() as connection:
        assert stored_format(connection) == known_formats()[-1]
    engine.dispose()


def test_an_upgrade_names_each_step_once_and_a_new_database_none(new_database, caplog):
    from alembic import command

    new, old = engine_for(new_database(empty=True)), engine_for(new_database(empty=True))
    migrate(new)
    assert caplog.messages == []

    with old.begin() as connection:
        command.upgrade(alembic_config(connection), "0001")
    migrate(old)
    migrate(old)
    steps = len(known_formats()) - 1
    assert len(caplog.messages) == steps + 1
    assert f"step 1 of {steps}: Give calls flags" in caplog.messages[0]
    with old.connect() as connection:
        assert connection.scalar(text("select last_analyze from pg_stat_user_tables where relname = 'calls'"))
    new.dispose()
    old.dispose()


def test_migrations_are_named_after_their_revisions(engine):
    from alembic.script import ScriptDirectory

    with engine.connect() as connection:
        scripts = ScriptDirectory.from_config(alembic_config(connection)).walk_revisions()
    assert [script.revision for script in scripts][::-1] == known_formats()


def test_commits_are_durable_whatever_the_default_and_the_urls_options_hold(settings):
    url = make_url(settings.database_url).update_query_dict({"options": "-c synchronous_commit=off -c work_mem=7MB"})
    engine = engine_for(url.render_as_string(hide_password=False), timeout_seconds=3)
    with engine.connect() as connection:
        connection.rollback()
        names = ("synchronous_commit", "work_mem", "statement_timeout")
        assert [connection.scalar(text(f"show {name}")) for name in names] == ["on", "7MB", "3s"]
    engine.dispose()


def test_a_query_that_is_repeated_can_be_planned_anew_each_time(settings):
    engine = engine_for(settings.database_url, plan_anew=True)
    with engine.connect() as connection:
        for number in range(20):
            connection.execute(text("select count(*) from calls where tool = :tool"), {"tool": str(number)})
        plans = "select sum(custom_plans) > 5, sum(generic_plans) from pg_prepared_statements"
        assert tuple(connection.execute(text(plans)).one()) == (True, 0)
    engine.dispose()
