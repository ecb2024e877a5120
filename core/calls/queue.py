"""The queue of traces that await analysis."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, extract, func, select

from ..db.bulk import by_column, insert_many
from .tables import queue

_ENQUEUE = insert_many([queue.c.trace_id, queue.c.new_facts])


class Backlog(NamedTuple):
    pending: int  # 0 exactly when everything acknowledged has been analysed
    age_seconds: float


def backlog(connection: Connection) -> Backlog:
    age = func.coalesce(extract("epoch", func.now() - func.min(queue.c.queued_at)), 0)
    pending, age_seconds = connection.execute(select(func.count(), age).select_from(queue)).one()
    return Backlog(pending, max(0.0, float(age_seconds)))


def enqueue(connection: Connection, trace_ids: Collection[str], *, new_facts: bool = False) -> None:
    if trace_ids:
        connection.execute(_ENQUEUE, by_column((trace_id, new_facts) for trace_id in trace_ids))
