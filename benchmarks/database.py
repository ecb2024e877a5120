"""A scratch Postgres, with the settings that `toolwatch serve` gives its own."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from sqlalchemy import NullPool, create_engine, make_url, text

from toolwatch.core.db import embedded


def scalar(url: str, query: str) -> int:
    with create_engine(url, isolation_level="AUTOCOMMIT", poolclass=NullPool).connect() as connection:
        result = connection.execute(text(query))
        return result.scalar_one() if result.returns_rows else 0


@contextmanager
def scratch_postgres() -> Iterator[Callable[[], str]]:
    """Gives a function that makes an empty database and returns its URL."""
    numbers = count()
    with tempfile.TemporaryDirectory() as folder, embedded.running(Path(folder)) as url:

        def new_database() -> str:
            name = f"benchmark_{next(numbers)}"
            scalar(url, f"create database {name}")
            return make_url(url).set(database=name).render_as_string(hide_password=False)

        yield new_database
