"""What differs when the large tables are sharded. On plain Postgres it costs two queries for each new connection."""

import time

import psycopg
from sqlalchemy import Connection, text
from sqlalchemy.exc import OperationalError

SHARDS_PER_NODE = 4  # by default: room for more nodes, though each shard adds to the cost of a statement

# Citus would let one transaction at a time change a table's shards, where the traces' locks are enough. And an insert
# of many rows takes a connection for each shard: opening them anew was most of the cost of ingest.
# Without Citus the second setting reads as null, or as '' on a connection that a pooler has reset.
SESSION = """
    select set_config('citus.enable_deadlock_prevention', 'off', false),
        set_config(name, greatest(%s, nullif(current_setting(name, true), '')::int)::text, false)
    from (values ('citus.max_cached_conns_per_worker')) as setting (name)
"""

_COMMIT_SECONDS = 10  # a commit takes milliseconds, unless a node failed in the middle of it
_UNFINISHED = "select string_agg(gid, ' ') from pg_prepared_xacts where database = current_database()"


def sharded_tables(connection: Connection) -> set[str]:
    """Return the names of the sharded tables. It asks each time, since tables can be sharded while processes run."""
    if "citus" not in connection.info:  # loading it takes a restart, which no connection outlives
        connection.info["citus"] = connection.scalar(text("select current_setting('citus.version', true)"))
    if not connection.info["citus"] or not connection.scalar(text("select to_regclass('pg_dist_partition')")):
        return set()
    return set(connection.scalars(text("select logicalrelid::text from pg_dist_partition where partmethod = 'h'")))


def ask_nodes(connection: Connection, query: str) -> list[str]:
    """Each worker node's answer to a query for one value."""
    answers = connection.execute(text("select * from run_command_on_workers(:query)"), {"query": query}).all()
    for host, port, success, answer in answers:
        if not success:
            raise _outage(f"the Citus node {host}:{port} did not answer: {answer}")
    return [row.result for row in answers]


def _outage(cause: str) -> OperationalError:
    return OperationalError(None, None, psycopg.OperationalError(cause))


def _unfinished_commits(connection: Connection) -> set[str]:
    return set(" ".join(ask_nodes(connection, _UNFINISHED)).split())


def keep_in_step(connection: Connection) -> None:
    """Wait until the shards show what the coordinator does. Call it between claiming traces and reading them.

    Citus commits on the coordinator first, so for a moment a trace is queued while its facts cannot be seen. This
    waits for the commits under way. It also makes this transaction durable: were the coordinator to lose a commit
    that the shards kept, the rollups would differ from the calls for good.
    """
    if not sharded_tables(connection):
        return
    connection.execute(text("set local synchronous_commit = on"))
    deadline, pause = time.monotonic() + _COMMIT_SECONDS, 0.002
    unfinished = _unfinished_commits(connection)
    while unfinished:
        if time.monotonic() > deadline:
            raise _outage("a commit is still unfinished on a Citus node")
        pause = min(2 * pause, 1)
        time.sleep(pause)
        unfinished &= _unfinished_commits(connection)
