"""Replace what is stored of analysed traces."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, case, delete, func, select, update

from ..db.bulk import among, by_column, insert_many
from ..model import Call, Trace
from . import rollups
from .bodies import Lender, packed
from .counters import CounterKey, increment
from .rows import FlagKey, faults, insert_calls, tool_group
from .tables import HAS_FLAGS, calls, traces

_IDS_AT_ONCE = 5000


class Analysed(NamedTuple):
    trace: Trace
    conversation: str | None
    user_id: str | None
    received_at: datetime
    lender: Lender | None = None  # the blocks of its stored facts


class TraceState(NamedTuple):
    """The columns of `traces` with these names."""

    conversation: str | None
    user_id: str | None
    labels: list[str] | None
    received_at: datetime
    expired: bool
    continued_in: str | None
    seen_spans: bytes | None
    settled_calls: bytes | None
    recheck_at: datetime | None


class _Counted(NamedTuple):
    """What the counters have already seen of some calls."""

    outcomes: set[str]  # the ids of the calls whose outcome was counted
    flags: dict[str, set[str]]  # the kinds of flag, by the call's id


_STATES = select(traces.c.trace_id, *(traces.c[name] for name in TraceState._fields)).where(
    among(traces.c.trace_id, (), "ids")
)


def states_of(connection: Connection, trace_ids: Collection[str]) -> dict[str, TraceState]:
    """Those of the traces that have been analysed before."""
    rows = connection.execute(_STATES, {"ids": list(trace_ids)}) if trace_ids else ()
    return {trace_id: TraceState(*state) for trace_id, *state in rows}


def outdate_analysis(connection: Connection, trace_id: str) -> None:
    """Date a trace's analysis before its newest facts, so that a worker can tell that they have been rewritten."""
    # Read first, since Citus refuses an update that computes a time from a column.
    if state := states_of(connection, [trace_id]).get(trace_id):
        update_traces(connection, [trace_id], received_at=state.received_at - timedelta(microseconds=1))


def update_traces(connection: Connection, trace_ids: Collection[str], **columns: object) -> None:
    if trace_ids:
        connection.execute(update(traces).where(among(traces.c.trace_id, trace_ids)).values(columns))


def label_list(pairs: Iterable[tuple[str, str]]) -> list[str]:
    """A value for `traces.labels`, from pairs of conversation and user."""
    labels: set[str] = set()
    for conversation, user in pairs:
        if conversation:
            labels.add(f"conversation:{conversation}")
        if user:
            labels.add(f"user:{user}")
    return sorted(labels)


def span_of_calls(connection: Connection, trace_ids: Collection[str]) -> tuple[int, datetime | None, datetime | None]:
    """How many calls these traces have, and the times of the first and the last."""
    total = 0
    times: list[datetime] = []
    ids = list(trace_ids)
    query = select(func.count(), func.min(calls.c.time), func.max(calls.c.time))
    for at in range(0, len(ids), _IDS_AT_ONCE):
        some = among(calls.c.trace_id, ids[at : at + _IDS_AT_ONCE])
        count, first, last = connection.execute(query.where(some)).one()
        if count:
            total += count
            times += [first, last]
    return total, min(times, default=None), max(times, default=None)


def replace_traces(connection: Connection, analysed: Sequence[Analysed], stale: Sequence[str]) -> None:
    """Remove the calls of the `stale` traces and store these, with their share of the rollups and counters."""
    before = rollups.share_of(connection, stale)
    counted = _remove_calls(connection, stale)
    if analysed:
        _store_rows(connection, analysed)
        insert_calls(connection, (call for each in analysed for call in each.trace.calls))
    after = rollups.share_of(connection, [each.trace.id for each in analysed if each.trace.calls])
    increments = _count_what_is_new(connection, [each.trace for each in analysed], counted)
    rollups.move(connection, before, after)
    increment(connection, increments)


def replace_calls(connection: Connection, trace_ids: Sequence[str], kept: Iterable[Call]) -> None:
    """Leave these traces with just these calls. The rollups follow, and the counters stay as they are."""
    before = rollups.share_of(connection, trace_ids)
    _remove_calls(connection, trace_ids)
    insert_calls(connection, kept)
    rollups.move(connection, before, rollups.share_of(connection, trace_ids))


def _remove_calls(connection: Connection, trace_ids: Sequence[str]) -> _Counted:
    """Delete the traces' calls, and return what the counters have seen of them."""
    counted = _Counted(set(), {})
    if not trace_ids:
        return counted
    columns = calls.c.id, calls.c.outcome, case((HAS_FLAGS, calls.c.flag_keys)), calls.c.withdrawn_flags
    removed = connection.execute(delete(calls).where(among(calls.c.trace_id, trace_ids)).returning(*columns))
    for call_id, outcome, flag_keys, withdrawn in removed:
        if outcome != "unknown":
            counted.outcomes.add(call_id)
        if flag_keys or withdrawn:
            keys = map(FlagKey._make, flag_keys or ())
            counted.flags[call_id] = {key.kind for key in keys if key.basis == "rule"}.union(withdrawn or ())
    return counted


def _count_what_is_new(connection: Connection, stored: Sequence[Trace], counted: _Counted) -> Counter[CounterKey]:
    """Count the outcomes and flags of live calls that the counters have not seen, under this id or a former one."""
    increments: Counter[CounterKey] = Counter()
    for trace in stored:
        for former_id, call_id in trace.aliases.items():
            if former_id in counted.outcomes:
                counted.outcomes.add(call_id)
            if former_id in counted.flags:
                counted.flags.setdefault(call_id, set()).update(counted.flags[former_id])
    for trace in stored:
        for call in trace.calls:
            if call.imported:
                continue
            if call.outcome != "unknown" and call.id not in counted.outcomes:
                increments.update(_counters_of(call))
            if call.flags or call.id in counted.flags:
                kinds = {flag.kind for flag in call.flags if flag.is_counted}
                counted_kinds = counted.flags.get(call.id, set())
                increments.update(("flags", (call.service, tool_group(call), kind)) for kind in kinds - counted_kinds)
                _keep_withdrawn_flags(connection, call, counted_kinds - kinds)
    return increments


def _keep_withdrawn_flags(connection: Connection, call: Call, kinds: set[str]) -> None:
    if kinds:
        this_call = (calls.c.trace_id == call.trace_id) & (calls.c.id == call.id)
        connection.execute(update(calls).where(this_call).values(withdrawn_flags=sorted(kinds)))


def _store_rows(connection: Connection, analysed: Sequence[Analysed]) -> None:
    columns = traces.c.trace_id, traces.c.conversation, traces.c.user_id, traces.c.received_at, traces.c.body
    rows = []
    for trace, conversation, user_id, received_at, lender in analysed:
        body = packed(trace, lender) if trace.calls or trace.aliases else None
        rows.append((trace.id, conversation, user_id, received_at, body))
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
