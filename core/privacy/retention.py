"""Delete content that is older than the settings allow. Figures, outcomes and verdicts stay."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection, Engine, delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from ..calls.facts import delete_facts
from ..calls.rows import CALL_COLUMNS, call_from, insert_calls
from ..calls.tables import calls, facts, queue, traces
from ..db.bulk import among
from ..db.citus import keep_in_step
from ..db.locks import try_lock_traces
from ..review.store import expire_items
from ..settings import Settings
from .content import without_content

BATCH = 300  # traces; about as long a transaction as a worker's own

# A trace arrives in pieces, and is whole only when it has gone quiet. A slow model or tool pauses it for minutes.
SETTLING = timedelta(minutes=10)


def _days(days: float | None) -> timedelta | None:
    return None if days is None else timedelta(days=min(days, 365_000))


def content_lasts(settings: Settings) -> timedelta | None:
    """How long after its last span a trace keeps its content. None is for ever."""
    lasts = _days(settings.retention_days)
    return lasts if settings.keep_content else min(lasts or SETTLING, SETTLING)


def _lock_due(connection: Connection, before: datetime) -> list[str]:
    due = select(traces.c.trace_id).where(~traces.c.expired, traces.c.received_at < before)
    oldest = connection.scalars(due.order_by(traces.c.received_at).limit(BATCH)).all()
    if not (locked := try_lock_traces(connection, oldest) if oldest else []):
        return []
    keep_in_step(connection)
    # What was acknowledged is analysed first, and a worker may have renewed a trace just before the lock.
    queued = set(connection.scalars(select(queue.c.trace_id).where(among(queue.c.trace_id, locked))))
    return list(connection.scalars(due.where(among(traces.c.trace_id, set(locked) - queued))))


def _strip(connection: Connection, trace_ids: Sequence[str]) -> None:
    removed = connection.execute(delete(calls).where(among(calls.c.trace_id, trace_ids)).returning(*CALL_COLUMNS))
    insert_calls(connection, [without_content(call_from(row)) for row in removed])
    delete_facts(connection, trace_ids)
    connection.execute(update(traces).where(among(traces.c.trace_id, trace_ids)).values(expired=True, body=None))


def expire(engine: Engine, settings: Settings) -> int:
    """Do one batch, and return how many traces and review items it held."""
    lasts = content_lasts(settings)
    items_last = _days(settings.review_retention_days) if settings.keep_content else timedelta()
    if lasts is None and items_last is None:
        return 0
    with engine.begin() as connection:
        now: datetime = connection.execute(select(func.now())).scalar_one()
        if due := [] if lasts is None else _lock_due(connection, now - lasts):
            _strip(connection, due)
        return len(due) + (0 if items_last is None else expire_items(connection, now - items_last))


def enlist_unanalysed(engine: Engine, settings: Settings) -> None:
    """Give a row to old traces that no worker could analyse, so that they expire too. This reads all the facts."""
    if (lasts := content_lasts(settings)) is None:
        return
    newest = func.max(facts.c.received_at)
    strays = (
        select(facts.c.trace_id, newest)
        .select_from(facts.outerjoin(traces, traces.c.trace_id == facts.c.trace_id))
        .where(traces.c.trace_id.is_(None))
        .group_by(facts.c.trace_id)
        .having(newest < func.now() - lasts)
    )
    with engine.begin() as connection:
        connection.execute(insert(traces).from_select(["trace_id", "received_at"], strays).on_conflict_do_nothing())
