"""Scratch databases, on one Postgres or on every node of a Citus cluster."""

from functools import cache
from uuid import uuid4

from sqlalchemy import create_engine, make_url, text
from sqlalchemy.exc import OperationalError
from sqlalchemy.pool import NullPool
from tenacity import retry, retry_if_exception_type, stop_after_attempt

from toolwatch.core.db.engine import engine_for
from toolwatch.core.db.migrate import migrate
from toolwatch.core.db.sharding import distribute

SERVER_VARIABLE, CITUS_VARIABLE = "TOOLWATCH_TEST_DATABASE_URL", "TOOLWATCH_TEST_CITUS_URL"
SHARDS = 4  # two on each of two nodes; more only slow the tests


def administer(url, *statements):
    """Returns the rows of the last statement."""
    with create_engine(url, isolation_level="AUTOCOMMIT", poolclass=NullPool).connect() as connection:
        results = [connection.execute(text(statement)) for statement in statements]
        return results[-1].all() if results and results[-1].returns_rows else []


@cache
def _kept_engine(server):
    """A new session for each statement would cost a quarter of the time to make and drop a database."""
    return create_engine(server, isolation_level="AUTOCOMMIT", pool_pre_ping=True)


class Databases:
    def __init__(self, url, strategy=""):
        self.servers, self._strategy, self._names = [make_url(url)], strategy, set()
        self._empty = self._empty_template()
        self._migrated = self._template(self._empty, self._make_tables)

    def create(self, empty=False):
        """Make a database, migrated unless `empty`, and return its URL."""
        return self._url(self._copy(self._empty if empty else self._migrated))

    def drop(self, url):
        self._names.discard(name := make_url(url).database)
        self._everywhere(f"drop database if exists {name} with (force)")

    def drop_all(self):
        for name in list(self._names):
            self.drop(self._url(name))

    def _empty_template(self):
        return "template0"

    def _make_tables(self, engine):
        migrate(engine)

    def _template(self, original, fill):
        engine = engine_for(self._url(name := self._copy(original)))
        fill(engine)
        engine.dispose()
        self._close(name)  # a database is copied only while it has no sessions
        return name

    def _close(self, name):
        """End the database's sessions, of which Citus keeps some of its own, and let no new one begin."""
        self._everywhere(f"alter database {name} allow_connections false")
        self._everywhere(f"select pg_terminate_backend(pid) from pg_stat_activity where datname = '{name}'")

    def _copy(self, template):
        self._names.add(name := f"test_{uuid4().hex}")
        self._everywhere(f"create database {name} template {template} {self._strategy}")
        return name

    def _everywhere(self, *statements):
        for server in self.servers:
            with _kept_engine(server).connect() as connection:
                for statement in statements:
                    connection.execute(text(statement))

    def _url(self, name):
        return self.servers[0].set(database=name).render_as_string(hide_password=False)


class ShardedDatabases(Databases):
    """Citus is set up in each database anew, so each is made on every node. An empty one is ready to distribute."""

    # Citus may start its maintenance daemon in the database just as that is being dropped.
    @retry(retry=retry_if_exception_type(OperationalError), stop=stop_after_attempt(3), reraise=True)
    def drop(self, url):
        # Else one node's maintenance daemon may connect to another in the middle of the drop, which then fails.
        if (name := make_url(url).database) in self._names:
            self._close(name)
        super().drop(url)

    def _empty_template(self):
        coordinator = self.servers[0]
        nodes = administer(coordinator, "select nodename, nodeport, groupid from pg_dist_node where isactive")
        self.servers += [coordinator.set(host=host, port=port) for host, port, group in nodes if group]
        assert len(self.servers) > 1, f"the database in {CITUS_VARIABLE} has no worker nodes"

        def join_nodes(engine):
            for server in self.servers:
                administer(server.set(database=engine.url.database), "create extension citus")
            for host, port, group in nodes:
                add = "citus_add_node" if group else "citus_set_coordinator_host"
                administer(engine.url, f"select {add}('{host}', {port})")

        return self._template("template0", join_nodes)

    def _make_tables(self, engine):
        migrate(engine)
        distribute(engine, SHARDS)
