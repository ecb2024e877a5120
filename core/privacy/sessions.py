"""Tell a user's own conversations from session ids that other people have too."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, CompoundSelect, Connection, Table, select

from ..calls.bodies import load_bodies
from ..calls.tables import calls, traces
from ..db.bulk import among
from ..model import Trace
from ..session_ids import is_placeholder
from .search import unanalysed_trees

# Turns without a user id that start afresh, past which a session is taken to be other people's as well.
MOST_FRESH_STARTS = 3
_MOST_TURNS_READ = 2000


def turns_without_user(connection: Connection, conversation: str) -> Sequence[str]:
    """The newest traces of a conversation that name no user."""
    query = select(traces.c.trace_id).where(traces.c.conversation == conversation, traces.c.user_id.is_(None))
    return connection.scalars(query.order_by(traces.c.received_at.desc()).limit(_MOST_TURNS_READ)).all()


def _repeats_history(trace: Trace) -> bool:
    """Whether the model had already spoken before the trace's first call."""
    before = trace.messages[: next((at for at, message in enumerate(trace.messages) if message.call), 0)]
    roles = [message.role for message in before]
    return "result" in roles or ("assistant" in roles and "user" in roles[roles.index("assistant") :])


def _has_many_fresh_starts(connection: Connection, conversation: str, unanalysed: int) -> bool:
    """Count the turns without a user that made calls and repeat no history. An unanalysed one may be such a turn."""
    count = unanalysed
    for trace_id in turns_without_user(connection, conversation):
        if count > MOST_FRESH_STARTS:
            break
        body = load_bodies(connection, [trace_id]).get(trace_id)
        has_calls = connection.scalar(select(1).where(calls.c.trace_id == trace_id).limit(1))
        if has_calls and not (body and _repeats_history(body)):
            count += 1
    return count > MOST_FRESH_STARTS


def _labelled_pairs(condition_on: Callable[[Table], ColumnElement[bool]]) -> CompoundSelect[Any, Any]:
    """Conversations with their users. The two columns of a shared trace may come from different spans."""
    alone = select(traces.c.conversation, traces.c.user_id).where(condition_on(traces), traces.c.labels.is_(None))
    return alone.union(select(calls.c.conversation, calls.c.user_id).where(condition_on(calls)))


def conversations_of(connection: Connection, user: str) -> tuple[set[str], set[str]]:
    """The session ids of a user's traffic: those that are theirs alone, and those that others seem to have too."""
    pairs = {(name, user) for name in connection.scalars(_labelled_pairs(lambda table: table.c.user_id == user))}
    unanalysed_turns: Counter[str] = Counter()
    for _, tree in unanalysed_trees(connection):
        own_pairs = {(span.conversation, span.user) for span in tree.spans.values()}
        pairs |= own_pairs
        if not any(other for _, other in own_pairs):
            unanalysed_turns.update(name for name, _ in own_pairs)
    conversations = {name for name, other in pairs if name and other == user}
    pairs.update(connection.execute(_labelled_pairs(lambda table: among(table.c.conversation, conversations))))
    shared = conversations & {name for name, other in pairs if other and other != user}
    for name in conversations - shared:
        if is_placeholder(name) or _has_many_fresh_starts(connection, name, unanalysed_turns[name]):
            shared.add(name)
    return conversations - shared, shared
