"""Spread the large tables over the nodes of a Citus cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from psycopg.errors import DeadlockDetected, LockNotAvailable
from sqlalchemy import Connection, Engine, text
from sqlalchemy.exc import DBAPIError

from ..errors import UserError
from .citus import SHARDS_PER_NODE, sharded_tables
from .locks import take_turn
from .metadata import all_tables

_NODES = "select count(*) from pg_dist_node where isactive and shouldhaveshards and groupid <> 0"
_LOCK_ATTEMPTS = 60


class Distribution(NamedTuple):
    moved: list[str]  # the tables that were not sharded before
    shards: int  # of each table
    nodes: int  # that hold shards


def shard_keys() -> dict[str, str]:
    """The column that spreads each large table."""
    found = sorted(all_tables().tables.items())
    return {name: table.info["shard_key"] for name, table in found if "shard_key" in table.info}


def require_cluster(connection: Connection) -> None:
    if not connection.scalar(text("select count(*) from pg_available_extensions where name = 'citus'")):
        raise UserError("this Postgres has no Citus: point TOOLWATCH_DATABASE_URL at a Citus coordinator")
    if not connection.scalar(text("select count(*) from pg_extension where extname = 'citus'")):
        raise UserError("Citus is not enabled in this database: run CREATE EXTENSION citus in it, on every node")
    if connection.scalar(text("select groupid from pg_dist_local_group")):
        raise UserError("this is a worker node of Citus: point TOOLWATCH_DATABASE_URL at the coordinator")
    if not connection.scalar(text(_NODES)):
        raise UserError("this database has no worker nodes: add each with SELECT citus_add_node('HOST', 5432)")


@contextmanager
def changing_tables(engine: Engine) -> Iterator[Connection]:
    """One transaction without a time limit, for which other processes' migrations wait."""
    with engine.begin() as connection:
        connection.execute(text("set local statement_timeout = 0"))
        take_turn(connection, "migration")
        # Citus refuses many kinds of DDL after a transaction has reached a node over several connections.
        connection.execute(text("set local citus.multi_shard_modify_mode = sequential"))
        yield connection


def shard_the_rest(connection: Connection, shards: int | None = None) -> list[str]:
    """Shard the large tables that are not yet. Those with the same key keep a trace's rows on one node."""
    keys, done = shard_keys(), sharded_tables(connection)
    if done & keys.keys():
        shards = _shard_count(connection)
    shards = shards or SHARDS_PER_NODE * connection.execute(text(_NODES)).scalar_one()
    connection.execute(text("select set_config('citus.shard_count', :shards, true)"), {"shards": str(shards)})
    rest = [name for name in keys if name not in done]
    for name in rest:
        partner = next((other for other in keys if other in done and keys[other] == keys[name]), "none")
        names = {"table": name, "key": keys[name], "partner": partner}
        connection.execute(text("select create_distributed_table(:table, :key, colocate_with => :partner)"), names)
        # The rows were only copied. Left on the coordinator, they would outlast retention and erasure.
        connection.execute(text("select truncate_local_data_after_distributing_table(:table)"), names)
        done.add(name)
    return rest


def _shard_count(connection: Connection) -> int:
    query = "select count(*) from pg_dist_shard where logicalrelid::text = any(:tables) group by logicalrelid"
    return max(connection.scalars(text(query), {"tables": list(shard_keys())}))


def _lock_out_others(connection: Connection) -> None:
    """Lock the tables before copying them, so that no deadlock can undo the work. Others go first between tries."""
    for _ in range(_LOCK_ATTEMPTS):
        try:
            with connection.begin_nested():
                connection.execute(text("set local lock_timeout = '500ms'"))
                connection.execute(text("lock table queue in exclusive mode"))  # every writer begins there
                connection.execute(text(f"lock table {', '.join(shard_keys())}"))
                connection.execute(text("set local lock_timeout = 0"))
            return
        except DBAPIError as error:
            if not isinstance(error.orig, LockNotAvailable | DeadlockDetected):
                raise
    raise UserError("the tables stay in use, perhaps by an export or a backup: try again when it has ended")


def distribute(engine: Engine, shards: int | None = None) -> Distribution:
    """Shard the large tables and move their rows, in one transaction. Doing it again changes nothing."""
    with changing_tables(engine) as connection:
        require_cluster(connection)
        done = sharded_tables(connection) & shard_keys().keys()
        if done and shards not in (None, present := _shard_count(connection)):
            raise UserError(f"the tables already have {present} shards: Citus's alter_distributed_table changes that")
        if done != shard_keys().keys():
            _lock_out_others(connection)
        moved = shard_the_rest(connection, shards)
        for name in moved:
            connection.execute(text(f"analyze {name}"))
        holding = "select count(distinct groupid) from pg_dist_placement"
        return Distribution(moved, _shard_count(connection), connection.execute(text(holding)).scalar_one())
