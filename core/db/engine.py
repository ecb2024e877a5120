"""Reach the database."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import psycopg
from sqlalchemy import Engine, create_engine, event, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from ..errors import UserError
from ..settings import Settings
from . import citus, embedded
from .migrate import migrate

OLDEST_POSTGRES = 15

# A server that vanishes without closing its connections is noticed within half a minute.
_PATIENCE = {"connect_timeout": 5, "keepalives_idle": 15, "keepalives_interval": 5, "tcp_user_timeout": 30_000}

# What is acknowledged must be on disk, even on a server whose default says otherwise.
_SESSION = """
    select set_config('statement_timeout', %s, false), set_config('timezone', 'UTC', false),
        set_config('jit', 'off', false),
        set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false)
"""


def engine_for(url: str, *, timeout_seconds: float = 120, plan_anew: bool = False) -> Engine:
    """An engine whose every statement has a time limit. It connects when first used.

    Ask for `plan_anew` where people choose the filters: a plan that is kept for an hour's calls reads a month's whole.
    """
    defaults = {"application_name": "toolwatch", "client_encoding": "utf8", **_PATIENCE}
    unset = {name: value for name, value in defaults.items() if name not in make_url(url).query}
    engine = create_engine(url, pool_pre_ping=True, pool_use_lifo=True, hide_parameters=True, connect_args=unset)

    def set_up_session(connection: psycopg.Connection[Any], _: object) -> None:
        connection.execute(_SESSION, [str(int(timeout_seconds * 1000))])
        connection.execute(citus.SESSION, [citus.SHARDS_PER_NODE])
        if plan_anew:
            connection.execute("set plan_cache_mode = force_custom_plan")
        connection.commit()

    event.listen(engine, "connect", set_up_session, insert=True)
    return engine


def cause_of(error: DBAPIError) -> str:
    """The driver's complaint in one line, without the statement or the rows."""
    first_line = str(error.orig).strip().partition("\n")[0]
    return re.sub(r"^connection (?:failed|is bad): |(?:FATAL|ERROR): +", "", first_line)


def _checked_engine(url: str) -> Engine:
    # With a bare @ in the password, the rest of it is read as the host, which errors quote.
    unreadable = UserError("TOOLWATCH_DATABASE_URL cannot be read: check the port, and write @ in a password as %40")
    try:
        engine = engine_for(url)
        with engine.connect() as connection:
            version = int((connection.dialect.server_version_info or (0,))[0])
            encoding = connection.scalar(text("show server_encoding"))
    except (ArgumentError, ValueError):
        raise unreadable from None
    except DBAPIError as error:
        if url.count("@") > 1:
            raise unreadable from None
        raise UserError(f"cannot reach the database: {cause_of(error)}") from None
    if version >= OLDEST_POSTGRES and encoding == "UTF8":
        return engine
    engine.dispose()
    raise UserError(
        f"the database is Postgres {version} in {encoding}, and Toolwatch needs {OLDEST_POSTGRES} or later in UTF8"
    )


@contextmanager
def reach_database(settings: Settings) -> Iterator[Engine]:
    """The database as it is, started if it is the embedded one."""
    with nullcontext(settings.database_url) if settings.database_url else embedded.running(settings.data_dir) as url:
        engine = _checked_engine(url)
        try:
            yield engine
        except OperationalError as error:
            raise UserError(f"the database failed: {cause_of(error)}") from None
        finally:
            engine.dispose()


@contextmanager
def open_database(settings: Settings) -> Iterator[Engine]:
    """The migrated database, for the length of a command."""
    with reach_database(settings) as engine:
        try:
            migrate(engine)
        except DBAPIError as error:
            raise UserError(f"cannot create or upgrade the tables: {cause_of(error)}") from None
        yield engine


def with_database(settings: Settings, engine: Engine) -> Settings:
    """Settings that lead another process to this engine's database."""
    return settings.model_copy(update={"database_url": engine.url.render_as_string(hide_password=False)})
