"""Scheduled work without a broker: replicas race for a row."""

from datetime import timedelta

from sqlalchemy import Engine, func
from sqlalchemy.dialects.postgresql import insert

from .tables.telemetry import jobs


def claim(engine: Engine, name: str, every: timedelta) -> bool:
    """True for one replica, once a period."""
    statement = (
        insert(jobs)
        .values(name=name, ran_at=func.now())
        .on_conflict_do_update(
            index_elements=["name"], set_={"ran_at": func.now()}, where=jobs.c.ran_at <= func.now() - every
        )
        .returning(jobs.c.name)
    )
    with engine.begin() as connection:
        return connection.scalar(statement) is not None
