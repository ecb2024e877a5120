"""The stored facts of traces."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, delete, select
from sqlalchemy.dialects.postgresql import insert

from .backlog import enqueue
from .bulk import among, as_select
from .tables.telemetry import facts


class StoredFacts(NamedTuple):
    digest: int
    received_at: datetime
    body: bytes


def append_facts(connection: Connection, rows: Sequence[tuple[str, int, bytes]]) -> None:
    """Store rows of trace id, digest and body, and queue the traces of those that are new."""
    columns = facts.c.trace_id, facts.c.digest, facts.c.body
    # In key order, or two copies of a request deadlock.
    statement = insert(facts).from_select(columns, as_select(columns, sorted(rows))).on_conflict_do_nothing()
    changed = connection.scalars(statement.returning(facts.c.trace_id)).all()
    enqueue(connection, changed, new_facts=True)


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
