"""Replace what is stored of analysed traces."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, select, update

from ..db.bulk import among, by_column, insert_many
from ..model import Call, Trace
from . import rollups
from .counters import CounterKey, increment
from .rows import faults, insert_calls, packed, tool_group
from .tables import calls, traces

_IDS_AT_ONCE = 5000


class Analysed(NamedTuple):
    trace: Trace
    conversation: str | None
    user_id: str | None
    received_at: datetime


class TraceState(NamedTuple):
    expired: bool
    continued_in: str | None


def states_of(connection: Connection, trace_ids: Collection[str]) -> dict[str, TraceState]:
    """Those of the traces that have been analysed before."""
    query = select(traces.c.trace_id, traces.c.expired, traces.c.continued_in).where(
        among(traces.c.trace_id, trace_ids)
    )
    return {trace_id: TraceState(*state) for trace_id, *state in connection.execute(query)}


def continue_in(connection: Connection, trace_id: str, successor: str) -> None:
    connection.execute(update(traces).where(traces.c.trace_id == trace_id).values(continued_in=successor))


def forget_traces(connection: Connection, trace_ids: Collection[str]) -> None:
    """Leave only a mark, which turns away the facts that are still to come."""
    if trace_ids:
        blank = {"expired": True, "body": None, "conversation": None, "user_id": None}
        connection.execute(update(traces).where(among(traces.c.trace_id, trace_ids)).values(blank))


def span_of_calls(connection: Connection, trace_ids: Collection[str]) -> tuple[int, datetime | None, datetime | None]:
    """How many calls these traces have, and the times of the first and the last."""
    counts, times = 0, list[datetime]()
    ids = list(trace_ids)
    for at in range(0, len(ids), _IDS_AT_ONCE):
        query = select(func.count(), func.min(calls.c.time), func.max(calls.c.time))
        count, *ends = connection.execute(query.where(among(calls.c.trace_id, ids[at : at + _IDS_AT_ONCE]))).one()
        counts, times = counts + count, [*times, *filter(None, ends)]
    return counts, min(times, default=None), max(times, default=None)


def replace_traces(connection: Connection, analysed: Sequence[Analysed], stale: Sequence[str]) -> None:
    """Remove the calls of the `stale` traces and store these, with their share of the rollups and counters."""
    before = rollups.share_of(connection, stale)
    counted = _remove_calls(connection, stale)
    if analysed:
        _store_rows(connection, analysed)
        insert_calls(connection, (call for each in analysed for call in each.trace.calls))
    after = rollups.share_of(connection, [each.trace.id for each in analysed if each.trace.calls])
    increments: Counter[CounterKey] = Counter()
    for trace, *_ in analysed:
        renamed = {now for former, now in trace.aliases.items() if former in counted}
        for call in trace.calls:
            if not (call.imported or call.outcome == "unknown" or call.id in counted or call.id in renamed):
                increments.update(_counters_of(call))
    rollups.move(connection, before, after)
    increment(connection, increments)


def _remove_calls(connection: Connection, trace_ids: Sequence[str]) -> set[str]:
    """Returns the ids of those that the counters have seen."""
    if not trace_ids:
        return set()
    removed = connection.execute(
        delete(calls).where(among(calls.c.trace_id, trace_ids)).returning(calls.c.id, calls.c.outcome)
    )
    return {call_id for call_id, outcome in removed if outcome != "unknown"}


def _store_rows(connection: Connection, analysed: Sequence[Analysed]) -> None:
    columns = traces.c.trace_id, traces.c.conversation, traces.c.user_id, traces.c.received_at, traces.c.body
    rows = [(trace.id, *rest, packed(trace) if trace.calls or trace.aliases else None) for trace, *rest in analysed]
    statement = insert_many(columns)
    changes = {column.name: statement.excluded[column.name] for column in columns[1:]}
    connection.execute(
        statement.on_conflict_do_update(index_elements=traces.primary_key, set_=changes), by_column(rows)
    )


def _counters_of(call: Call) -> Iterator[CounterKey]:
    tool = tool_group(call)
    yield "calls", (call.service, tool, call.outcome)
    for parameter, rule in faults(call) if call.errors else ():
        yield "validation_errors", (call.service, tool, parameter, rule)
