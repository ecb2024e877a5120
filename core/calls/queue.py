"""The queue of traces that await analysis."""

from collections.abc import Collection
from hashlib import blake2b
from typing import NamedTuple

from sqlalchemy import Connection, Engine, LargeBinary, extract, func, select, text
from sqlalchemy.dialects.postgresql import array_agg

from ..db.bulk import among, by_column, insert_many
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


def vacuum_queue(engine: Engine) -> None:
    """Let new rows take the room of those that are gone. Autovacuum may come only once a minute."""
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.execute(text("vacuum (skip_locked, truncate false) queue"))  # truncating would wait for a lock


def conversation_key(conversation: str) -> bytes:
    """What the queue keeps of a session id."""
    return blake2b(conversation.encode(), digest_size=8).digest()


def queued_in(connection: Connection, conversations: Collection[str], most: int) -> dict[str, list[str]]:
    """For each conversation, up to `most` of the traces whose queued facts name it. It reads the whole queue, once."""
    keys = {conversation: conversation_key(conversation) for conversation in conversations}
    named = select(queue.c.trace_id, func.unnest(queue.c.conversations, type_=LargeBinary).label("key")).subquery()
    trace_ids = array_agg(named.c.trace_id.distinct())[1:most]
    query = select(named.c.key, trace_ids).where(among(named.c.key, keys.values())).group_by(named.c.key)
    found: dict[bytes, list[str]] = dict(connection.execute(query).all()) if keys else {}
    return {conversation: found.get(key, []) for conversation, key in keys.items()}
