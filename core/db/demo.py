"""What only the demo does to its own database."""

from collections.abc import Iterable
from datetime import timedelta

from sqlalchemy import Engine, func, insert, text, update

from .tables import jobs


def empty_database(engine: Engine) -> None:
    """Drop every table, whichever release made it."""
    with engine.begin() as connection:
        connection.execute(text("drop schema public cascade"))
        connection.execute(text("create schema public"))


def hold_jobs(engine: Engine, names: Iterable[str]) -> None:
    """Make these scheduled jobs not due until they are released."""
    with engine.begin() as connection:
        for name in names:
            connection.execute(insert(jobs).values(name=name, ran_at=func.now() + timedelta(days=1)))


def release_jobs(engine: Engine) -> None:
    """Let every job go on as if it had just run."""
    with engine.begin() as connection:
        connection.execute(update(jobs).values(ran_at=func.now()))
