"""Delete content that is older than the settings allow. Figures, outcomes and verdicts stay."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection, Engine, bindparam, delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from ..calls.blocks import sweep
from ..calls.bodies import delete_bodies
from ..calls.content import without_content
from ..calls.facts import delete_facts, joined_digests, load_heads, span_digest, unanalysed_traces, unpacked_sizes
from ..calls.queue import enqueue
from ..calls.rows import insert_calls, load_calls
from ..calls.tables import calls, links, queue, traces
from ..calls.traces import states_of, update_traces
from ..db.bulk import among
from ..db.citus import keep_in_step
from ..db.locks import try_lock_traces
from ..review.store import expire_items
from ..settings import Settings
from .verdicts import strip_reasons

BATCH = 300  # traces; about as long a transaction as a worker's own
_LINKS_AT_ONCE = 20_000

# A trace arrives in pieces, and is whole only when it has gone quiet. A slow model or tool pauses it for minutes.
SETTLING = timedelta(minutes=10)
# A call that waits for a person's approval may run days later, in another trace. Only a link says that it is the same.
SHORTEST_LIFE_OF_LINKS = timedelta(days=7)

_EXPIRE = (
    update(traces)
    .where(traces.c.trace_id == bindparam("id"))
    .values(expired=True, seen_spans=bindparam("seen"), settled_calls=None, recheck_at=None)
)


def _days(days: float | None) -> timedelta | None:
    return None if days is None else timedelta(days=min(days, 365_000))


def _now(connection: Connection) -> datetime:
    return connection.execute(select(func.now())).scalar_one()


def content_lasts(settings: Settings) -> timedelta | None:
    """How long after its last span a trace keeps its content. None is for ever."""
    lasts = _days(settings.retention_days)
    return lasts if settings.keep_content else min(lasts or SETTLING, SETTLING)


def _lock_due(connection: Connection, before: datetime) -> list[str]:
    due = select(traces.c.trace_id).where(~traces.c.expired, traces.c.received_at < before)
    oldest = connection.scalars(due.order_by(traces.c.received_at).limit(BATCH)).all()
    locked = try_lock_traces(connection, oldest) if oldest else []
    if not locked:
        return []
    keep_in_step(connection)
    # What was acknowledged is analysed first, and a worker may have renewed a trace just before the lock.
    queued = set(connection.scalars(select(queue.c.trace_id).where(among(queue.c.trace_id, locked))))
    return list(connection.scalars(due.where(among(traces.c.trace_id, set(locked) - queued))))


def _strip(connection: Connection, trace_ids: Sequence[str]) -> None:
    """Delete the traces' content, and remember their spans, so that one which is sent again is not counted again."""
    emptied = [without_content(call) for call in load_calls(connection, trace_ids)]
    connection.execute(delete(calls).where(among(calls.c.trace_id, trace_ids)))
    insert_calls(connection, emptied)
    strip_reasons(connection, trace_ids)
    seen = {trace_id: state.seen_spans for trace_id, state in states_of(connection, trace_ids).items()}
    for trace_id, heads in load_heads(connection, trace_ids):
        digests = (span_digest(fact.span, fact.start, fact.end) for fact in heads.facts)
        seen[trace_id] = joined_digests(seen[trace_id], digests)
    delete_facts(connection, trace_ids)
    delete_bodies(connection, trace_ids)
    connection.execute(_EXPIRE, [{"id": trace_id, "seen": digests} for trace_id, digests in seen.items()])


def _queue_rechecks(engine: Engine) -> None:
    """Queue the traces in which erasure left spans waiting for a parent."""
    with engine.begin() as connection:
        now = _now(connection)
        due = connection.scalars(select(traces.c.trace_id).where(traces.c.recheck_at < now).limit(BATCH)).all()
        locked = try_lock_traces(connection, due) if due else []
        # A worker clears this. If none can analyse the trace, it is tried again in a day.
        update_traces(connection, locked, recheck_at=now + timedelta(days=1))
        enqueue(connection, locked)


def expire(engine: Engine, settings: Settings) -> int:
    """Do one batch, and return how many traces and review items it held."""
    _queue_rechecks(engine)
    count = _expire_batch(engine, settings)
    sweep(engine)
    return count


def _expire_batch(engine: Engine, settings: Settings) -> int:
    lasts = content_lasts(settings)
    items_last = _days(settings.review_retention_days) if settings.keep_content else timedelta()
    if lasts is None and items_last is None:
        return 0
    with engine.begin() as connection:
        now = _now(connection)
        due = [] if lasts is None else _lock_due(connection, now - lasts)
        if due:
            _strip(connection, due)
        expired_items = 0 if items_last is None else expire_items(connection, now - items_last)
        return len(due) + expired_items


def enlist_unanalysed(engine: Engine, settings: Settings) -> None:
    """Make old facts that no worker could analyse due, so that they expire too. This reads all the facts' keys."""
    if (lasts := content_lasts(settings)) is None:
        return
    with engine.begin() as connection:
        before = _now(connection) - lasts
        strays = {trace_id: newest for trace_id, newest in unanalysed_traces(connection).items() if newest < before}
    for trace_id, newest in strays.items():
        with engine.begin() as connection:
            row = insert(traces).values(trace_id=trace_id, received_at=newest)
            connection.execute(row.on_conflict_do_update(index_elements=traces.primary_key, set_={"expired": False}))


def prune_links(engine: Engine, settings: Settings) -> None:
    """Delete the links of traces that are erased or long expired. No index leads to them, so this reads all."""
    if (lasts := content_lasts(settings)) is None:
        return
    page = select(links.c.key, links.c.trace_id).order_by(links.c.key).limit(_LINKS_AT_ONCE)
    query = page
    while True:
        with engine.begin() as connection:
            rows = connection.execute(query).all()
            if not rows:
                return
            before = _now(connection) - max(lasts, SHORTEST_LIFE_OF_LINKS)
            old_ids = {row.trace_id for row in rows}
            recent = select(traces.c.trace_id).where(~traces.c.expired | (traces.c.received_at >= before))
            old_ids.difference_update(connection.scalars(recent.where(among(traces.c.trace_id, old_ids))))
            old_ids.difference_update(unpacked_sizes(connection, old_ids))  # a worker may be storing these just now
            on_page = links.c.key.between(rows[0].key, rows[-1].key)
            connection.execute(delete(links).where(on_page, among(links.c.trace_id, old_ids)))
        query = page.where(links.c.key > rows[-1].key)
