"""Store made-up calls directly, for tests of what reads them."""

from datetime import UTC, datetime
from uuid import uuid4

from sqlalchemy import insert

from toolwatch.core.calls import rollups
from toolwatch.core.calls.bodies import packed
from toolwatch.core.calls.rows import insert_calls
from toolwatch.core.calls.tables import traces
from toolwatch.core.checks.value_flags import flag_suspect_values
from toolwatch.core.model import Call, Message, Trace


def make_trace(said="Please help.", **fields):
    """A trace with one call. Keywords set the call's fields."""
    trace_id = uuid4().hex
    defaults = {"time": datetime.now(UTC), "service": "shop", "tool": "search", "outcome": "ok", "arguments": "{}"}
    call = Call(id=f"{trace_id}00000000", trace_id=trace_id, position=1, **defaults | fields)
    flag_suspect_values(call)
    messages = [Message("user", said), Message("call", call.arguments or "", call.tool, call.id)]
    return Trace(id=trace_id, sent_id=trace_id, messages=messages, calls=[call])


def store(engine, made):
    """Store traces with their share of the rollups, and return their calls."""
    made = list(made)
    calls = [call for trace in made for call in trace.calls]
    rows = [
        {
            "trace_id": trace.id,
            "conversation": trace.calls[0].conversation,
            "user_id": trace.calls[0].user_id,
            "received_at": datetime.now(UTC),
            "body": packed(trace),
        }
        for trace in made
    ]
    with engine.begin() as connection:
        connection.execute(insert(traces), rows)
        insert_calls(connection, calls)
        added = rollups.share_of(connection, [trace.id for trace in made])
        rollups.move(connection, rollups.share_of(connection, []), added)
    return calls
