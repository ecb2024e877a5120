"""`db distribute`, and what only a cluster can get wrong. The rest of the suite also runs on one."""

import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import UTC, datetime, timedelta
from importlib.resources import files

import pytest
from msgspec.structs import replace
from sqlalchemy import Column, Table, event, text
from sqlalchemy.exc import IntegrityError, OperationalError

from tests.support.bookings import booking
from tests.support.databases import CITUS_VARIABLE, SHARDS, administer
from tests.support.product import Product
from tests.support.servers import wait_until
from tests.support.stored import assert_rollups_equal_a_recount
from tests.support.telemetry import Pipeline
from toolwatch.collector import masking_writer
from toolwatch.collector.worker import MOST_ATTEMPTS, Worker, drain
from toolwatch.core.calls.listing import list_calls
from toolwatch.core.calls.queue import enqueue
from toolwatch.core.calls.rollup_tables import ROLLUPS
from toolwatch.core.calls.tally import tally
from toolwatch.core.db import citus, migrate, sharding
from toolwatch.core.db.citus import sharded_tables
from toolwatch.core.db.disk import disk_use
from toolwatch.core.db.engine import engine_for, open_database
from toolwatch.core.db.metadata import Name, all_tables
from toolwatch.core.filters import Filter
from toolwatch.core.settings import Settings

on_citus = pytest.mark.skipif(not os.environ.get(CITUS_VARIABLE), reason=f"set {CITUS_VARIABLE}")

LATER_MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9999", "{last}"


def upgrade():
    op.execute("update calls set agent = 'migrated'")
    op.add_column("calls", sa.Column("cost", sa.Integer, nullable=False, server_default="0"))
    op.execute("update calls set cost = length(tool)")
    op.create_index("calls_by_cost", "calls", ["cost"])
    op.alter_column("calls", "cost", type_=sa.BigInteger)
    op.execute("create type colour as enum ('red')")
    op.execute("alter table traces add column colour colour")
    op.add_column("queue", sa.Column("note", sa.Text))
    op.create_table("notes", sa.Column("trace_id", sa.Text(collation="C"), primary_key=True))
    op.execute("insert into notes select trace_id from traces")
"""


def test_a_shard_key_is_in_every_unique_key_and_in_no_foreign_one():
    keys = sharding.shard_keys()
    assert {"calls", "traces", "facts"} <= keys.keys()
    for name, table in all_tables().tables.items():
        assert not any(name in keys or key.column.table.name in keys for key in table.foreign_keys), name
        uniques = [each for each in table.constraints if each.columns] + [one for one in table.indexes if one.unique]
        assert name not in keys or all(keys[name] in unique.columns for unique in uniques), name


def refusal(product):
    done = product.attempt("db", "distribute")
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    return line


def test_without_citus_it_says_so_and_makes_nothing(new_database, tmp_path):
    assert "the embedded database has no Citus" in refusal(Product(tmp_path / "data"))
    assert not (tmp_path / "data").exists()
    url = new_database(empty=True)
    administer(url, "drop extension if exists citus")
    line = refusal(Product(tmp_path, database_url=url))
    assert "has no Citus" in line or "CREATE EXTENSION citus" in line
    assert administer(url, "select to_regclass('calls')") == [(None,)]


@on_citus
def test_it_needs_the_coordinator_and_its_nodes(databases, tmp_path):
    engine = engine_for(url := databases.create(empty=True))
    node = databases.servers[1].set(database=engine.url.database).render_as_string(hide_password=False)
    assert "this is a worker node" in refusal(Product(tmp_path, database_url=node))
    administer(url, "select citus_remove_node(nodename, nodeport) from pg_dist_node order by groupid desc")
    assert "no worker nodes" in refusal(Product(tmp_path, database_url=url))


@on_citus
def test_existing_data_moves_whole_while_ingest_goes_on(new_database, tmp_path):
    settings, stop = Settings(database_url=new_database(empty=True)), threading.Event()
    product = Product(tmp_path, database_url=settings.database_url)
    with open_database(settings) as engine, ThreadPoolExecutor(1) as pool:
        pipeline, sent = Pipeline(engine, settings), []
        pipeline.send(*(span for number in range(20) for span in booking(f"early {number}")))
        before = pipeline.calls()

        def ingest():
            while not stop.wait(0.05):
                sent.append(pipeline.send(*booking("late")))
                drain(engine, settings)

        ingesting = pool.submit(ingest)
        try:
            printed = product.run("db", "distribute", "--shards", 3)
            assert f"Distributed {', '.join(sharding.shard_keys())}: 3 shards each" in printed
            enough = len(sent) + 8  # a statement is prepared at its sixth use
            wait_until(lambda: len(sent) > enough or ingesting.done(), 60)
        finally:
            stop.set()
        ingesting.result()

        after = pipeline.calls()
        assert (after[: len(before)], len(after)) == (before, len(before) + 2 * len(sent))
        assert_rollups_equal_a_recount(engine)
    left = "select sum(pg_relation_size(logicalrelid)) from pg_dist_partition"
    assert administer(settings.database_url, left) == [(0,)]
    assert "distributed already: 3 shards each" in product.run("db", "distribute")
    assert "already have 3 shards" in product.attempt("db", "distribute", "--shards", 5).stderr


@on_citus
def test_a_later_migration_reaches_the_shards_and_shards_its_new_table(engine, settings, tmp_path, monkeypatch):
    pipeline = Pipeline(engine, settings)
    pipeline.send(*(span for number in range(10) for span in booking(f"word {number}")))
    assert len(pipeline.calls()) == 20
    shutil.copytree(files("toolwatch.migrations") / "versions", versions := tmp_path / "versions")
    formats, plain_config = migrate.known_formats(), migrate.alembic_config
    (versions / "9999_later.py").write_text(LATER_MIGRATION.format(last=formats[-1]))

    def later_config(connection):
        config = plain_config(connection)
        config.set_main_option("path_separator", "os")
        config.set_main_option("version_locations", str(versions))
        return config

    monkeypatch.setattr(migrate, "alembic_config", later_config)
    monkeypatch.setattr(migrate, "known_formats", lambda: [*formats, "9999"])
    notes = Table("notes", all_tables(), Column("trace_id", Name), info={"shard_key": "trace_id"})
    try:
        migrate.migrate(engine)
    finally:
        all_tables().remove(notes)

    with engine.connect() as connection:
        assert "notes" in sharded_tables(connection)
        joined = "select count(*) from notes join calls using (trace_id) where cost = 4 and agent = 'migrated'"
        assert connection.scalar(text(joined)) == 20
        assert connection.scalar(text("select count(*) from citus_shards where table_name::text = 'notes'")) == SHARDS
    pipeline.send(*booking("afterwards"))
    assert len(pipeline.calls()) == 22


@on_citus
def test_a_trace_that_is_queued_before_its_facts_show_is_not_lost(databases, engine, settings, monkeypatch):
    """Citus's two-phase commit, held between its two steps."""
    pipeline, rows = Pipeline(engine, settings), []
    monkeypatch.setattr(masking_writer, "append_facts", lambda _, new: rows.extend(new))
    pipeline.send(*booking("in flight"))
    [(trace_id, packed, _)] = rows
    digest, body = packed.digest, packed.body
    place = (
        "select shard_name, nodename, nodeport from citus_shards where shardid = get_shard_id_for_distribution_column"
    )
    [(shard, host, port)] = administer(engine.url, f"{place}('facts', '{trace_id}')")
    node, name = engine.url.set(host=host, port=port), engine.url.database
    row = f"('{trace_id}', {digest}, now(), decode('{body.hex()}', 'hex'))"
    administer(node, "begin", f"insert into {shard} values {row}", f"prepare transaction '{name}'")
    with ThreadPoolExecutor(1) as pool:
        try:
            with engine.begin() as connection:
                enqueue(connection, [trace_id], new_facts=True)
            with monkeypatch.context() as impatient:
                impatient.setattr(citus, "_COMMIT_SECONDS", 0)
                for _ in range(MOST_ATTEMPTS + 1):  # an outage, however long, is not held against the trace
                    with pytest.raises(OperationalError, match="unfinished"):
                        Worker(engine, settings).step(timedelta())
                    administer(engine.url, "update queue set due_at = now()")
            analysing = pool.submit(pipeline.calls)
            wait([analysing], timeout=1)  # ample for a worker that does not wait
        finally:
            administer(node, f"commit prepared '{name}'")
        assert len(analysing.result()) == 2


@on_citus
def test_disk_use_counts_every_node(databases, engine, settings):
    def measured():
        with engine.connect() as connection:
            return disk_use(connection)

    empty, pipeline = measured(), Pipeline(engine, settings)
    pipeline.send(*(span for number in range(200) for span in booking(f"word {number}")))
    pipeline.calls()
    use, size = measured(), f"select pg_database_size('{engine.url.database}')"
    assert use.bytes == pytest.approx(sum(administer(node, size)[0][0] for node in databases.servers), rel=0.05)
    assert all(use.parts[part] > empty.parts[part] + 100_000 for part in ("calls", "conversations"))


def test_facts_are_kept_only_together_with_their_place_in_the_queue(engine, settings):
    """Else the exporter's second try would be taken for a repeat, and never analysed."""
    pipeline, spans = Pipeline(engine, settings), booking("refused at first")
    administer(engine.url, "alter table queue add constraint closed check (false)")
    with pytest.raises(IntegrityError):
        pipeline.send(*spans)
    administer(engine.url, "alter table queue drop constraint closed")
    pipeline.send(*spans)
    assert len(pipeline.calls()) == 2


@on_citus
def test_counts_and_limits_are_worked_out_on_the_shards(engine, settings):
    statements, pipeline, now = [], Pipeline(engine, settings), datetime.now(UTC)
    event.listen(engine, "before_cursor_execute", lambda *call: statements.append(call[2:4]))
    pipeline.send(*(span for number in range(20) for span in booking(f"word {number}")))
    drain(engine, settings)
    with engine.connect() as connection:
        period = Filter(start=now - timedelta(days=3, microseconds=1), end=now + timedelta(microseconds=1))
        for rollup in ROLLUPS:
            tally(connection, rollup, period, by=["tool"])
        list_calls(connection, replace(period, text="word"))
        reads = [each for each in statements if "FROM calls" in each[0]]
        assert len(reads) > 2 * len(ROLLUPS)
        for statement, parameters in reads:
            plan = connection.exec_driver_sql(f"explain (verbose) {statement}", parameters).scalars()
            sent = [line for line in plan if "Query:" in line and "public.calls_" in line]
            assert sent and all("GROUP BY" in query or "LIMIT" in query for query in sent), statement
