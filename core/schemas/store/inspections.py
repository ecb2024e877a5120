"""What the job last found in each tool's traffic."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, delete, select, tuple_
from sqlalchemy.dialects.postgresql import insert

from ..tables import inspections


class Kept(NamedTuple):
    service: str
    tool: str
    version: str
    calls: int
    inspected_at: datetime
    body: str


def load(connection: Connection, service: str | None) -> list[Kept]:
    query = select(inspections) if service is None else select(inspections).filter_by(service=service)
    return [Kept(*row) for row in connection.execute(query)]


def keep(connection: Connection, row: Kept) -> None:
    statement = insert(inspections).values(row._asdict())
    connection.execute(statement.on_conflict_do_update(index_elements=inspections.primary_key, set_=row._asdict()))


def forget(connection: Connection, tools: Collection[tuple[str, str]]) -> None:
    if tools:
        connection.execute(delete(inspections).where(tuple_(*inspections.primary_key).in_(list(tools))))
