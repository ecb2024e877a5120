"""Reach the database."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Engine, create_engine

from ..errors import UserError
from ..settings import Settings
from .migrate import migrate


def engine_for(url: str, *, timeout_seconds: float = 120) -> Engine:
    """An engine whose every statement has a time limit. It connects when first used."""
    options = f"-c statement_timeout={int(timeout_seconds * 1000)} -c timezone=UTC -c jit=off"
    return create_engine(
        url, pool_pre_ping=True, hide_parameters=True, connect_args={"connect_timeout": 5, "options": options}
    )


@contextmanager
def open_database(settings: Settings) -> Iterator[Engine]:
    """The migrated database, for the length of a command."""
    if settings.database_url is None:
        raise UserError("TOOLWATCH_DATABASE_URL is not set")
    engine = engine_for(settings.database_url)
    try:
        migrate(engine)
        yield engine
    finally:
        engine.dispose()
