"""The stored facts of traces."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, Engine, delete, select, true
from sqlalchemy.dialects.postgresql import insert

from ..db.bulk import among, by_column, insert_many
from .tables import facts, queue


class StoredFacts(NamedTuple):
    digest: int
    received_at: datetime
    body: bytes


_new = (
    insert_many([facts.c.trace_id, facts.c.digest, facts.c.body])
    .on_conflict_do_nothing()
    .returning(facts.c.trace_id)
    .cte()
)
_APPEND = insert(queue).from_select(["trace_id", "new_facts"], select(_new.c.trace_id, true()))


def append_facts(engine: Engine, rows: Sequence[tuple[str, int, bytes]]) -> None:
    """Commit rows of trace id, digest and body, and queue the traces of those that are new."""
    # One statement is its own transaction, which halves the round trips of a small request.
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.execute(_APPEND, by_column(sorted(rows)))  # in key order, or two copies of a request deadlock


def load_facts(connection: Connection, trace_ids: Collection[str]) -> dict[str, list[StoredFacts]]:
    """Each trace's rows, oldest first."""
    found: dict[str, list[StoredFacts]] = {}
    if trace_ids:
        query = select(facts).where(among(facts.c.trace_id, trace_ids)).order_by(facts.c.received_at)
        for trace_id, digest, received_at, body in connection.execute(query):
            found.setdefault(trace_id, []).append(StoredFacts(digest, received_at, body))
    return found


def trace_ids_after(connection: Connection, after: str, most: int) -> Sequence[str]:
    query = select(facts.c.trace_id).distinct().where(facts.c.trace_id > after)
    return connection.scalars(query.order_by(facts.c.trace_id).limit(most)).all()


def delete_facts(connection: Connection, trace_ids: Collection[str]) -> None:
    if trace_ids:
        connection.execute(delete(facts).where(among(facts.c.trace_id, trace_ids)))


def move_facts(
    connection: Connection, trace_id: str, old: Sequence[StoredFacts], to: str, new: Sequence[StoredFacts]
) -> None:
    """Replace just these rows. Others may have arrived since they were read."""
    connection.execute(
        delete(facts).where(facts.c.trace_id == trace_id, among(facts.c.digest, (row.digest for row in old)))
    )
    connection.execute(insert(facts).on_conflict_do_nothing(), [{"trace_id": to, **row._asdict()} for row in new])
